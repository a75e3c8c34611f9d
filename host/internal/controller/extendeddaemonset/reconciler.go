// Package extendeddaemonset runs a pod on every eligible node, and tries each new
// template on a few nodes first. It also keeps the replica sets that hold the
// revisions, and the status of the settings that change resources by node.
package extendeddaemonset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

var (
	ownKind        = v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonSet)
	replicaSetKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonSetReplicaSet)
)

// byReference indexes settings by the name that they refer to.
const byReference = "reference"

type reconciler struct {
	*controller.Base
	// inherited follows the pods of the DaemonSets that are being taken over.
	inherited controller.Pods
	// datadog follows the pods that Datadog's replica sets still own.
	datadog  controller.Pods
	memories controller.StateCache[memory]
}

// New returns the controller.
func New(env controller.Env) (reconcile.Reconciler, error) {
	r := &reconciler{Base: controller.NewBase(env, ownKind.Kind)}
	r.inherited, r.datadog = r.FollowPods(items.StripPod), r.FollowPods(items.StripPod)
	if err := ownership.Index(context.Background(), env.Indexer, &corev1.Pod{}); err != nil {
		return nil, err
	}
	setting := stored.New(v1alpha1.KindExtendedDaemonsetSetting)
	err := env.Indexer.IndexField(context.Background(), setting, byReference, func(o client.Object) []string {
		return []string{referenceOf(o)}
	})
	if err != nil {
		return nil, fmt.Errorf("index settings by reference: %w", err)
	}
	return r, env.Watch(append(slices.Concat(r.WatchBudgets(), r.WatchPolicies()),
		controller.Watch{
			Object: stored.New(ownKind.Kind), MapFunc: controller.EnqueueSelf, Filter: r.SkipOwnProgress(),
		},
		controller.Watch{Object: stored.New(replicaSetKind.Kind), MapFunc: claimant},
		controller.Watch{Object: &corev1.Pod{}, MapFunc: claimant},
		controller.Watch{Object: &corev1.PodTemplate{}, MapFunc: controller.EnqueueSelf},
		controller.Watch{Object: setting, MapFunc: referent},
		r.WatchQuotas(),
		controller.Watch{Object: &corev1.Node{}, MapFunc: r.memories.All, Filter: nodes.Changed},
	)...)
}

// claimant names the ExtendedDaemonSet that owns a pod or replica set, or that could adopt the object.
func claimant(ctx context.Context, object client.Object) []reconcile.Request {
	if owner := controller.EnqueueOwner(ownKind)(ctx, object); owner != nil {
		return owner
	}
	if name, ok := object.GetLabels()[v1alpha1.LabelExtendedDaemonSet]; ok {
		return controller.RequestInNamespace(object, name)
	}
	return nil
}

// referent names the ExtendedDaemonSet that a setting refers to.
func referent(_ context.Context, setting client.Object) []reconcile.Request {
	return controller.RequestInNamespace(setting, referenceOf(setting))
}

// referenceOf returns the name that a setting refers to. That is empty if the setting names nothing or cannot
// be read, and the reconcile of the empty name then reports the mistake in the setting's status.
func referenceOf(object client.Object) string {
	if u, ok := object.(*unstructured.Unstructured); ok {
		return decodeSetting(u).Spec.Reference.Name
	}
	return ""
}

// Reconcile reconciles a name: first the settings that refer to the name, and then the ExtendedDaemonSet if
// it exists.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, cached := request.NamespacedName, stored.New(ownKind.Kind)
	alive, err := r.Load(ctx, key, cached)
	if err != nil {
		return reconcile.Result{}, err
	}
	// From here on, a change to a node queues another reconcile.
	memory := r.memories.Of(key, cached.GetUID())
	s, err := r.observeSettings(ctx, key)
	if err != nil {
		return reconcile.Result{}, err
	}
	settingsErr := r.storeSettingStatuses(ctx, s.settings)
	if !alive {
		r.Forget(key)
		// A setting's status depends on the nodes, and only a name with a memory is queued when a node changes.
		if len(s.settings) == 0 {
			r.memories.Forget(key)
		}
		if settingsErr != nil {
			return r.Result(requeue.Time{}, settingsErr)
		}
		return r.Finalize(ctx, cached, r.UndoPreparations())
	}

	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) {
			wait, err := r.observe(ctx, cached, s, memory)
			return s, wait, err
		},
		Plan: plan,
		Check: func(s *snapshot, a *actions) controller.CacheCheck {
			inherited := s.eds.Status.Rollout != nil
			return controller.CacheCheck{Inherited: inherited, Writes: a.changesAnything(s), Scopes: s.scopes}
		},
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			err := r.apply(ctx, s, a, memory)
			return a.requeue, errors.Join(err, settingsErr)
		},
		KeepsDeadlines: true,
	}.Run(ctx, r.Base, cached)
}
