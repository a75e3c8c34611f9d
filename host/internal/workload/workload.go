// Package workload is an operator's view of a workload in a cluster: its pods,
// its revisions, and the requests that steer its rollout. The commands use it,
// with the rights of whoever runs them.
package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
)

// The kinds that Tack steers.
var (
	UnitedDeployment         = v1alpha1.GroupVersion.WithKind(v1alpha1.KindUnitedDeployment).GroupKind()
	StatefulSet              = v1alpha1.GroupVersion.WithKind(v1alpha1.KindStatefulSet).GroupKind()
	ExtendedDaemonSet        = v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonSet).GroupKind()
	DaemonSet                = appsv1.SchemeGroupVersion.WithKind(v1alpha1.KindDaemonSet).GroupKind()
	ContainerRecreateRequest = v1alpha1.GroupVersion.WithKind(v1alpha1.KindContainerRecreateRequest).GroupKind()
)

// shortNames are those of the kinds that Tack steers.
var shortNames = map[schema.GroupKind]string{
	UnitedDeployment: "ud", StatefulSet: "asts", ExtendedDaemonSet: "eds", DaemonSet: "ds", ContainerRecreateRequest: "crr",
}

// Workload is an object that has pods, or a pod.
type Workload struct {
	// Object is as it was last read.
	Object *unstructured.Unstructured

	api client.Client
	// owned remembers which controllers of pods belong to the workload.
	owned map[types.UID]bool
	// nodes remembers the labels of nodes, unless the user may not list them.
	nodes       map[string]map[string]string
	nodesHidden bool
}

// Kind returns the workload's group and kind.
func (w *Workload) Kind() schema.GroupKind { return w.Object.GroupVersionKind().GroupKind() }

// Key returns its namespace and name.
func (w *Workload) Key() client.ObjectKey { return client.ObjectKeyFromObject(w.Object) }

func (w *Workload) String() string { return w.Object.GetKind() + " " + w.Object.GetName() }

// Argument returns how a command line names a workload that Tack steers.
func (w *Workload) Argument() string { return shortNames[w.Kind()] + "/" + w.Object.GetName() }

// CheckSteered says why Tack has no say in the workload, if it has none.
func (w *Workload) CheckSteered() error {
	switch kind := w.Kind(); {
	case shortNames[kind] == "":
		return fmt.Errorf("%s is a %s, which Tack does not steer; name a ud, asts, eds, ds or crr", w.Object.GetName(), kind)
	case kind == DaemonSet && w.Object.GetAnnotations()[v1alpha1.AnnotationUpdateStrategy] == "":
		return fmt.Errorf("%s is left to Kubernetes, as it lacks annotation %s; use kubectl rollout", w, v1alpha1.AnnotationUpdateStrategy)
	}
	return nil
}

// CheckRolls is CheckSteered for what only a workload with revisions can do.
func (w *Workload) CheckRolls() error {
	if w.Kind() == ContainerRecreateRequest {
		return fmt.Errorf("%s has no revisions and cannot be steered; delete it to cancel it", w)
	}
	return w.CheckSteered()
}

// refresh reads the object again. Another of the same name does not count.
func (w *Workload) refresh(ctx context.Context, from client.Reader) error {
	latest := &unstructured.Unstructured{}
	latest.SetGroupVersionKind(w.Object.GroupVersionKind())
	err := from.Get(ctx, w.Key(), latest)
	if apierrors.IsNotFound(err) || (err == nil && latest.GetUID() != w.Object.GetUID()) {
		return fmt.Errorf("%s has been deleted", w)
	} else if err != nil {
		return err
	}
	w.Object = latest
	return nil
}

// recorded returns the status that Tack keeps for the workload, as it was last
// read, and whether that describes its spec.
func (w *Workload) recorded() (recorded v1alpha1.WorkloadStatus, current bool) {
	if w.Kind() == DaemonSet {
		recorded = *status.OfDaemonSet(w.Object)
	} else {
		w.decode(&recorded, "status")
	}
	recorded.Rollout, _ = rollout.Migrate(&recorded)
	return recorded, recorded.ObservedGeneration >= w.Object.GetGeneration()
}

// decode reads a part of the object. What does not fit is left zero: the manager
// reports such an object in its conditions.
func (w *Workload) decode(into any, path ...string) {
	if part, ok, _ := unstructured.NestedMap(w.Object.Object, path...); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(part, into)
	}
}
