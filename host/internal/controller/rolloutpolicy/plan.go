package rolloutpolicy

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/policy"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// snapshot is everything that a plan may know. The policy is shared with the cache, and must not be modified.
type snapshot struct {
	now       time.Time
	policy    *v1alpha1.RolloutPolicy
	scope     *policy.Scope
	workloads int32
}

func viewOf(cached *v1alpha1.RolloutPolicy) expect.View {
	return expect.View{Objects: []client.Object{cached}, Covers: func(string, metav1.Object) bool { return true }}
}

// actions is the result of a plan.
type actions struct {
	status  *v1alpha1.RolloutPolicyStatus
	requeue requeue.Time
}

// plan has the policy's plugins validate their settings, as they would for a workload, and returns the status.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	decider := engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: v1alpha1.KindRolloutPolicy, NamespacedName: client.ObjectKeyFromObject(s.policy)},
		UID: s.policy.UID, Now: s.now, PolicyPlugins: policy.PluginsOf(s.policy), Status: &v1alpha1.WorkloadStatus{},
	})
	outcome := decider.Outcome(nil)
	a := &actions{status: s.policy.Status.DeepCopy(), requeue: outcome.Requeue}
	a.status.Workloads = s.workloads
	if outcome.Undecided && a.status.ObservedGeneration == s.policy.Generation {
		return a, nil // The condition must not flicker while a new manager loads the plugins.
	}

	ready := outcome.Condition
	switch unused := decider.Unused(s.kinds()); {
	case s.scope.Invalid != nil:
		ready.Status, ready.Reason = metav1.ConditionFalse, v1alpha1.ReasonInvalidSelector
		ready.Message = fmt.Sprintf("A selector selects everything until it is corrected: %v", s.scope.Invalid)
	case ready.Status != metav1.ConditionTrue:
	case unused != "":
		ready.Status, ready.Reason = metav1.ConditionFalse, v1alpha1.ReasonPluginUnused
		ready.Message = fmt.Sprintf("Plugin %q is never asked. A policy asks only about updates, canaries and "+
			"container restarts, and the plugin serves none of those for the policy's kinds.", unused)
	default:
		ready.Reason = v1alpha1.ReasonEnforced
	}
	ready.Type, ready.ObservedGeneration = v1alpha1.ConditionReady, s.policy.Generation
	a.status.ObservedGeneration = s.policy.Generation
	status.SetCondition(&a.status.Conditions, ready, s.now)
	return a, nil
}

// kinds names the kinds that the policy covers.
func (s *snapshot) kinds() (names []string) {
	for _, kind := range kinds.All {
		if s.scope.HasKind(kind.Kind) {
			names = append(names, kind.Kind)
		}
	}
	return names
}
