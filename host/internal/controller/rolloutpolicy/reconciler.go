// Package rolloutpolicy keeps the status of RolloutPolicies. It enforces nothing: each kind's controller reads
// the policies itself, so a policy takes effect whatever its status says.
package rolloutpolicy

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/policy"
	"tack.dev/tack/host/internal/util/requeue"
)

type reconciler struct {
	*controller.Base
	policies policy.Reader
	// counted are the kinds of workload that this manager runs.
	counted []*kinds.Kind
}

// New returns the controller of a manager that runs the given kinds.
func New(env controller.Env, enabled []*kinds.Kind) (reconcile.Reconciler, error) {
	r := &reconciler{
		Base:     controller.NewBase(env, v1alpha1.KindRolloutPolicy),
		policies: policy.Reader{Cache: env.Cache, Live: env.Live},
	}
	watches := []controller.Watch{
		{Object: &v1alpha1.RolloutPolicy{}, MapFunc: controller.EnqueueSelf},
		{Object: policy.EmptyNamespace(), MapFunc: r.everyPolicy, Filter: predicate.LabelChangedPredicate{}},
	}
	for _, kind := range enabled {
		if kind.RollsOut() {
			r.counted = append(r.counted, kind)
			object, _ := cachedForm(kind)
			watches = append(watches, controller.Watch{
				Object: object, MapFunc: r.everyPolicy, Filter: countChanges(kind),
			})
		}
	}
	return r, env.Watch(watches...)
}

func (r *reconciler) everyPolicy(ctx context.Context, _ client.Object) []reconcile.Request {
	policies, err := r.policies.List(ctx)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot find the policies that a change concerns")
	}
	requests := make([]reconcile.Request, len(policies))
	for i := range policies {
		requests[i].Name = policies[i].Name
	}
	return requests
}

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	cached := &v1alpha1.RolloutPolicy{}
	alive, err := r.Load(ctx, request.NamespacedName, cached)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !alive {
		r.Forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	return controller.Steps[*snapshot, *actions]{
		Observe: func() (*snapshot, time.Duration, error) { return r.observe(ctx, cached) },
		Plan:    plan,
		Apply: func(s *snapshot, a *actions) (requeue.Time, error) {
			err := r.apply(ctx, s, a)
			return a.requeue, err
		},
	}.Run(ctx, r.Base, cached)
}

// observe takes a snapshot. If the cache does not show the last status yet, it returns how long to wait instead.
func (r *reconciler) observe(ctx context.Context, cached *v1alpha1.RolloutPolicy) (*snapshot, time.Duration, error) {
	wait, err := r.AwaitWrites(ctx, cached, func() expect.View { return viewOf(cached) })
	if wait > 0 || err != nil {
		return nil, wait, err
	}
	s := &snapshot{now: r.Clock.Now(), policy: cached, scope: policy.ScopeOf(&cached.Spec)}
	s.workloads, err = r.count(ctx, s.scope)
	return s, 0, err
}

// apply writes a status that has changed. The count alone is paced, as workloads often come in batches.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions) error {
	stored := &s.policy.Status
	onlyCount := equality.Semantic.DeepEqual(stored.Conditions, a.status.Conditions)
	if equality.Semantic.DeepEqual(stored, a.status) ||
		!r.Pacer.Admit(client.ObjectKeyFromObject(s.policy), onlyCount, s.now, &a.requeue) {
		return nil
	}
	if _, err := r.Writer(s.policy).SetStatus(ctx, s.policy, s.policy.ResourceVersion, a.status); err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	return nil
}
