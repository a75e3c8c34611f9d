// Package containerrecreate is the manager's half of a ContainerRecreateRequest. It admits requests and runs
// one at a time for each pod. For each request it drains the pod, approves the containers that the strategies
// select (in status.released), recognises their replacements and enforces every deadline. Package agent is
// the other half, which stops the containers.
package containerrecreate

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/keymutex"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

const ownKind = v1alpha1.KindContainerRecreateRequest

// The cache's indexes, which hold only unfinished requests.
const (
	byPod        = "unfinished.pod"
	byPluginNode = "unfinished.pluginNode"
)

// podLockCount is the number of locks that all pods share.
const podLockCount = 256

type request = v1alpha1.ContainerRecreateRequest

type reconciler struct {
	*controller.Base
	pods controller.Pods
	// podLocks keeps two requests for one pod from starting at once.
	podLocks keymutex.KeyMutex
	// pendingHolds has, for each request, the time until which a timed-out write of its readiness hold may
	// still take effect. The request waits until then, because a hold that arrived after the request had
	// ended would never be removed.
	pendingHolds controller.StateCache[time.Time]
}

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	r := &reconciler{Base: controller.NewBase(env, ownKind), podLocks: keymutex.NewHashed(podLockCount)}
	// This watch only triggers reconciles, which read the pod from the API server, so it keeps no content.
	r.pods = r.FollowPods(func(pod *corev1.Pod) { pod.Spec, pod.Status = corev1.PodSpec{}, corev1.PodStatus{} })

	index := func(name string, key func(*request) string) error {
		extract := func(object client.Object) []string {
			if crr := decode(object); !isOver(crr) && key(crr) != "" {
				return []string{key(crr)}
			}
			return nil
		}
		return env.Indexer.IndexField(context.Background(), stored.New(ownKind), name, extract)
	}
	err := errors.Join(
		index(byPod, func(crr *request) string { return crr.Spec.PodName }),
		index(byPluginNode, func(crr *request) string {
			if len(crr.Spec.Plugins)+len(crr.Status.Plugins) == 0 {
				return ""
			}
			return crr.Status.NodeName
		}),
	)
	if err != nil {
		return nil, err
	}
	forSamePod := func(ctx context.Context, object client.Object) []reconcile.Request {
		return r.Matching(ctx, client.InNamespace(object.GetNamespace()),
			client.MatchingFields{byPod: decode(object).Spec.PodName})
	}
	onNode := func(ctx context.Context, node client.Object) []reconcile.Request {
		return r.Matching(ctx, client.MatchingFields{byPluginNode: node.GetName()})
	}
	return r, env.Watch(append(r.WatchPolicies(),
		controller.Watch{Object: stored.New(ownKind), MapFunc: controller.EnqueueSelf},
		controller.Watch{Object: stored.New(ownKind), MapFunc: forSamePod, Filter: requestEnded},
		controller.Watch{Object: &corev1.Node{}, MapFunc: onNode, Filter: nodes.Changed},
	)...)
}

// requestEnded keeps the events after which another request for the same pod may start.
var requestEnded = predicate.Funcs{
	CreateFunc: func(e event.CreateEvent) bool { return !e.IsInInitialList && isOver(decode(e.Object)) },
	UpdateFunc: func(e event.UpdateEvent) bool { return isOver(decode(e.ObjectNew)) },
}

// decode returns as much of a request as can be decoded. The request's own reconcile reports the error.
func decode(object client.Object) *request {
	crr := &request{}
	if u, ok := object.(*unstructured.Unstructured); ok {
		_ = stored.Decode(u, crr)
	}
	return crr
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, key reconcile.Request) (reconcile.Result, error) {
	// Load would skip a request that is being deleted, and such a request may have a readiness hold to
	// remove.
	cached := stored.New(ownKind)
	if err := r.Cache.Get(ctx, key.NamespacedName, cached, client.UnsafeDisableDeepCopy); apierrors.IsNotFound(err) {
		r.Forget(key.NamespacedName)
		r.pendingHolds.Forget(key.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if until := r.pendingHolds.Find(key.NamespacedName); until != nil {
		// A longer wait means that the clock has been set back.
		if wait := until.Sub(r.Clock.Now()); wait > 0 && wait <= expect.Patience {
			return reconcile.Result{RequeueAfter: wait}, nil
		}
		r.pendingHolds.Forget(key.NamespacedName)
	}
	s := &snapshot{crr: &request{}}
	s.unreadable = stored.Decode(cached, s.crr)
	if isOver(s.crr) {
		r.Forget(key.NamespacedName)
	} else if s.crr.Status.Phase == v1alpha1.RecreatePending {
		pod := key.Namespace + "/" + s.crr.Spec.PodName
		r.podLocks.LockKey(pod)
		defer func() { _ = r.podLocks.UnlockKey(pod) }() // UnlockKey never fails.
	}

	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) { return s, 0, r.observe(ctx, s) },
		Plan:    plan,
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			err := r.apply(ctx, s, a)
			return a.requeue, err
		},
	}.Run(ctx, r.Base, cached)
}
