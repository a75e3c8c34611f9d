package statefulset

import (
	"context"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// planner holds the state of one plan while the plan is being made.
type planner struct {
	*podset.Planner
	set *v1alpha1.StatefulSet
	policy
	status *v1alpha1.StatefulSetStatus
	// members are the desired members followed by the surplus members.
	members, desired, surplus []*member
	// omitted counts the desired ordinals without a pod that listMembers has left out.
	omitted int
	// claimWait says which claim the set is waiting for.
	claimWait string
}

func (s *snapshot) newPlanner() *planner {
	p := &planner{set: s.set, policy: s.policy, status: s.set.Status.DeepCopy()}
	p.Planner = podset.NewPlanner(s.Snapshot, &p.status.WorkloadStatus)
	p.CheckClaims, p.Identify = p.checkClaims, p.withIdentity
	return p
}

// plan decides what to do about a snapshot.
func (s *snapshot) plan(
	ctx context.Context, engine *strategy.Engine,
) (*podset.Actions, *v1alpha1.StatefulSetStatus, error) {
	p := s.newPlanner()
	return p.Actions, p.status, p.plan(ctx, engine)
}

func (p *planner) plan(ctx context.Context, engine *strategy.Engine) error {
	if ends, err := p.PlanPreliminaries(); ends || err != nil {
		return err
	}
	p.listMembers()
	if hasRevision, err := p.Begin(ctx, engine); !hasRevision {
		p.countReplicas()
		p.SetOrRemove(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonInvalidSpec, p.SpecRefusal.Cause)
		return err
	}
	p.Budgets.Missing = p.omitted + podset.CountFunc(p.desired, func(m *member) bool { return m.Pod == nil })
	p.assignRevisions()
	p.scaleUp()
	p.scaleDown()
	if err := p.planUpdates(ctx); err != nil {
		return err
	}
	p.planWrites()
	if err := p.planDrains(ctx); err != nil {
		return err
	}
	p.planStatus()
	return nil
}
