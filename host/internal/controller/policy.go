package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/policy"
)

// PolicyPlugins returns the plugins that RolloutPolicies add to a workload, for strategy.Workload. No plan may be
// made without them. A cache that has not been filled yet makes the call wait.
func (b *Base) PolicyPlugins(ctx context.Context, workload client.Object) ([]v1alpha1.PluginReference, error) {
	// From here on, a change to a policy or to the namespace queues another reconcile.
	b.stateOf(workload)
	return policy.Reader{Cache: b.Cache, Live: b.Live}.Plugins(ctx, b.kind, workload)
}

// WatchPolicies returns the watches that a controller needs if it calls PolicyPlugins.
func (b *Base) WatchPolicies() []Watch {
	ofKind := func(ctx context.Context, object client.Object) []reconcile.Request {
		if changed, ok := object.(*v1alpha1.RolloutPolicy); ok && !policy.ScopeOf(&changed.Spec).HasKind(b.kind) {
			return nil
		}
		return b.states.All(ctx, object)
	}
	inNamespace := func(_ context.Context, namespace client.Object) []reconcile.Request {
		return b.states.WhereIn(namespace.GetName(), func(*workloadState) bool { return true })
	}
	return []Watch{
		{Object: &v1alpha1.RolloutPolicy{}, MapFunc: ofKind, Filter: predicate.GenerationChangedPredicate{}},
		{Object: policy.EmptyNamespace(), MapFunc: inNamespace, Filter: predicate.LabelChangedPredicate{}},
	}
}
