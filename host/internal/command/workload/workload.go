// Package workload is an operator's view of a workload in a cluster: its pods,
// its revisions, and the requests that control its rollout. The commands use
// it, with the permissions of the user who runs them.
package workload

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/rollout"
)

// Workload is an object that has pods, or a pod.
type Workload struct {
	// Object is the workload as it was last read.
	Object *unstructured.Unstructured

	api client.Client
	// group is nil unless the workload is a RolloutGroup.
	group *group
	// owned remembers which controllers of pods belong to the workload.
	owned map[types.UID]bool
	// nodes remembers the labels of nodes, unless the user may not list them.
	nodes       map[string]map[string]string
	nodesHidden bool
}

// Kind returns the descriptor of the workload's kind. The descriptor is empty if Tack has no
// controller for the kind.
func (w *Workload) Kind() *kinds.Kind {
	return cmp.Or(kinds.Find(w.Object.GroupVersionKind().GroupKind()), &kinds.Kind{})
}

// Key returns the workload's namespace and name.
func (w *Workload) Key() client.ObjectKey { return client.ObjectKeyFromObject(w.Object) }

func (w *Workload) String() string { return w.Object.GetKind() + " " + w.Object.GetName() }

// Argument returns the KIND/NAME argument that names the workload on a command
// line.
func (w *Workload) Argument() string { return w.Kind().ShortName + "/" + w.Object.GetName() }

// CheckManaged returns an error if Tack does not manage the workload.
func (w *Workload) CheckManaged() error {
	switch kind := w.Kind(); {
	case w.Object.GroupVersionKind() == setKind:
		return fmt.Errorf("%s is Kubernetes' own, which Tack steers only through a RolloutGroup; "+
			"name the group, as in rg/NAME", w)
	case kind.ShortName == "":
		return fmt.Errorf("%s is a %s, which Tack does not steer; name one of: %s",
			w.Object.GetName(), w.Object.GroupVersionKind().GroupKind(), kinds.ShortNames(false))
	case kind.IsNative() && w.Object.GetAnnotations()[kind.OptIn] == "":
		return fmt.Errorf("%s is left to Kubernetes, as it lacks annotation %s; use kubectl rollout", w, kind.OptIn)
	}
	return nil
}

// CheckRollsOut is like CheckManaged, but also requires a kind that has
// revisions and rollouts.
func (w *Workload) CheckRollsOut() error {
	err := w.CheckManaged()
	if err == nil && !w.Kind().RollsOut() {
		return fmt.Errorf("%s has no revisions and cannot be steered; delete it to cancel it", w)
	}
	return err
}

// refresh reads the object again. It fails if the object has been deleted, even
// if a new object has the same name.
func (w *Workload) refresh(ctx context.Context, from client.Reader) error {
	latest, err := reread(ctx, from, w.Object)
	if err != nil {
		return err
	}
	w.Object = latest
	return w.refreshSets(ctx, from)
}

func reread(
	ctx context.Context, from client.Reader, object *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	latest := &unstructured.Unstructured{}
	latest.SetGroupVersionKind(object.GroupVersionKind())
	err := from.Get(ctx, client.ObjectKeyFromObject(object), latest)
	if apierrors.IsNotFound(err) || (err == nil && latest.GetUID() != object.GetUID()) {
		return nil, fmt.Errorf("%s %s has been deleted", object.GetKind(), object.GetName())
	}
	return latest, err
}

// recorded returns Tack's status for the workload, as it was last read, and
// whether that status describes the current spec, and a group's current sets.
func (w *Workload) recorded() (recorded v1alpha1.WorkloadStatus, current bool) {
	if w.Kind().IsNative() {
		recorded = *kinds.NativeStatus(w.Object)
	} else {
		w.decode(&recorded, "status")
	}
	recorded.Rollout, _ = rollout.Migrate(&recorded)
	return recorded, recorded.ObservedGeneration >= w.Object.GetGeneration() && w.group.isCurrent()
}

// Preparations returns the actions that are under way, or whose undo is owed.
func (w *Workload) Preparations() []v1alpha1.Preparation {
	if recorded, _ := w.recorded(); recorded.Rollout != nil {
		return recorded.Rollout.Preparations
	}
	return nil
}

// Plugins returns the plugins that the workload's status lists.
func (w *Workload) Plugins() []v1alpha1.PluginUse {
	recorded, _ := w.recorded()
	return recorded.Plugins
}

// decode reads a part of the object. A field that cannot be decoded is left
// zero, because the manager reports that problem in the object's conditions.
func (w *Workload) decode(into any, path ...string) {
	if part, ok, _ := unstructured.NestedMap(w.Object.Object, path...); ok {
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(part, into)
	}
}
