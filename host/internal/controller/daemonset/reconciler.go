// Package daemonset updates the pods of native DaemonSets that opt in with an annotation. Kubernetes creates
// the pods. Tack only deletes old pods or, under the over-the-air (OTA) strategy, sets conditions on them so
// that each node's owner can decide when to upgrade.
package daemonset

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/util/requeue"
)

var ownKind = appsv1.SchemeGroupVersion.WithKind(v1alpha1.KindDaemonSet)

type reconciler struct {
	*controller.Base
	// pods watches the pods of the DaemonSets, and pullPods watches the pods of their pre-pull Jobs.
	pods, pullPods controller.Pods
	memories       controller.StateCache[memory]
}

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	r := &reconciler{Base: controller.NewBase(env, ownKind.Kind)}
	r.pods = r.FollowPods(items.StripPod)
	r.pullPods = r.FollowPods(func(pod *corev1.Pod) { pod.Spec = corev1.PodSpec{} })
	return r, env.Watch(append(slices.Concat(r.WatchBudgets(), r.WatchPolicies()),
		controller.Watch{
			Object: blankMetadata(), MapFunc: controller.EnqueueSelf, Strip: stripMetadata,
			Filter: predicate.And(relevantEvents, r.SkipOwnProgress()),
		},
		r.WatchQuotas(),
		controller.Watch{Object: &corev1.Node{}, MapFunc: r.memories.All, Filter: nodes.Changed},
	)...)
}

// blankMetadata returns an empty object for a DaemonSet's metadata. A watch cannot select by annotation, so
// Tack watches every DaemonSet, but only its metadata. The spec of a managed DaemonSet is read once for each
// generation.
func blankMetadata() *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(ownKind)
	return object
}

// stripMetadata is the cache's transform for the metadata of DaemonSets, where "kubectl
// apply" keeps a copy of the spec.
func stripMetadata(object any) (any, error) {
	if o, ok := object.(metav1.Object); ok {
		o.SetManagedFields(nil)
		delete(o.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

// relevantEvents keeps the events of DaemonSets that are relevant before or after the change.
var relevantEvents = func() predicate.Funcs {
	funcs := predicate.NewPredicateFuncs(func(o client.Object) bool { return isRelevant(o) })
	funcs.UpdateFunc = func(e event.UpdateEvent) bool { return isRelevant(e.ObjectOld) || isRelevant(e.ObjectNew) }
	return funcs
}()

// isRelevant reports whether a DaemonSet has opted in, or still has a status or a finalizer that Tack must remove.
func isRelevant(ds metav1.Object) bool {
	_, marked := ds.GetAnnotations()[v1alpha1.AnnotationStatus]
	return marked || optedIn(ds) || slices.Contains(ds.GetFinalizers(), v1alpha1.FinalizerUndo)
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached := blankMetadata()
	alive, err := r.Load(ctx, request.NamespacedName, cached)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !alive || !isRelevant(cached) {
		r.Forget(request.NamespacedName)
		r.memories.Forget(request.NamespacedName)
		return r.Finalize(ctx, cached, r.UndoPreparations())
	}

	// From here on, a change to a node queues another reconcile.
	memory := r.memories.Of(request.NamespacedName, cached.UID)
	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) { return r.observe(ctx, cached, memory) },
		Plan:    plan,
		Check: func(s *snapshot, a *actions) controller.CacheCheck {
			stored := s.storedStatus()
			return controller.CacheCheck{
				Inherited: stored.Rollout != nil || rollout.Load(stored, s.revisions).Recorded(),
				Writes:    !a.idle() || a.record != nil || a.performs || !equality.Semantic.DeepEqual(stored, a.status),
				Scopes:    s.scopes,
			}
		},
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			err := r.apply(ctx, s, a, memory)
			return a.requeue, err
		},
	}.Run(ctx, r.Base, cached)
}
