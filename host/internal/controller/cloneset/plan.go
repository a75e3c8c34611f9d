package cloneset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
)

type member = podset.Member

// planner holds the state of one plan while the plan is being made.
//
// Desired has one pod for each replica, and the rollout's surge. Surplus has the pods that are to go without a
// successor. Successors that wait for their predecessor to go are in neither.
type planner struct {
	*podset.Planner
	set *v1alpha1.CloneSet
	policy
	status *v1alpha1.CloneSetStatus
	byName map[string]*member

	budget budget
	// successors has the successor of each pod that has one.
	successors map[*member]*member
	// surge counts the pods in Desired that the rollout has created beyond the replicas.
	surge int
	// vacancies are the pods that the set lacks. They have placeholder names until they are created.
	vacancies []*member
	// omitted counts further vacancies, which no reconcile could fill at once.
	omitted int
	// newSurge and newSuccessors are the pods to create beyond the replicas.
	newSurge      int
	newSuccessors []successor
	// unreplaced are the successors that marked pods would need in order to go.
	unreplaced []successor

	// removalWait says why a scale-down has not ended, and createWait why a pod is not created.
	removalWait, createWait string
	// removalIsChosen says that it is a plugin that makes the scale-down wait.
	removalIsChosen bool
}

// plan decides what to do about a snapshot.
func (s *snapshot) plan(ctx context.Context, engine *strategy.Engine) (*podset.Actions, *v1alpha1.CloneSetStatus,
	error) {
	p := &planner{set: s.set, policy: s.policy, status: s.set.Status.DeepCopy()}
	p.Planner = podset.NewPlanner(s.Snapshot, &p.status.WorkloadStatus)
	if p.releaseClaims() {
		return p.Actions, p.status, nil
	}
	if ends, err := p.PlanPreliminaries(); ends || err != nil || p.labelAdopted(s.adopted) {
		return p.Actions, p.status, err
	}
	return p.Actions, p.status, p.planPods(ctx, engine)
}

// labelAdopted plans the labels that adopted pods lack, and reports whether any does.
func (p *planner) labelAdopted(adopted func(*corev1.Pod) *corev1.Pod) bool {
	for _, pod := range p.Pods {
		if to := adopted(pod); to != pod && pods.IsActive(pod) {
			p.Updates = append(p.Updates, podset.MemberWrites{From: pod, To: to})
		}
	}
	return p.hasPreliminaryWrites()
}

// hasPreliminaryWrites reports whether there are writes that the rest of the plan must wait for.
func (p *planner) hasPreliminaryWrites() bool {
	if failure := p.Failures.Update.First(); len(p.Updates) > 0 && failure != "" {
		p.ReportFailure(failure)
	}
	return len(p.Updates) > 0
}

func (p *planner) planPods(ctx context.Context, engine *strategy.Engine) error {
	p.listMembers()
	if hasRevision, err := p.Begin(ctx, engine); !hasRevision {
		p.countReplicas()
		p.SetOrRemove(v1alpha1.ConditionFailedScale, v1alpha1.ReasonInvalidSpec, p.SpecRefusal.Cause)
		return err
	}
	p.findEarlierSelections()
	p.findSuccessors()
	p.openBudget()
	if err := p.scaleDown(ctx); err != nil {
		return err
	}
	p.listVacancies()
	p.replaceMarked()
	if err := p.planUpdates(ctx); err != nil {
		return err
	}
	p.surgeForMarked()
	if err := p.planDrains(ctx); err != nil {
		return err
	}
	granted := p.planWrites()
	p.planCreates(&granted)
	p.planStatus(granted)
	return nil
}

// listMembers examines the pods that are not terminating, oldest first.
func (p *planner) listMembers() {
	p.byName = make(map[string]*member, len(p.Pods))
	all := make([]member, len(p.Pods))
	for i, pod := range slices.SortedFunc(slices.Values(p.Pods), ownership.OldestFirst) {
		if pod.DeletionTimestamp != nil {
			continue
		}
		m := &all[i]
		m.Pod = pod
		p.ExaminePod(m)
		p.Members, p.byName[m.Name] = append(p.Members, m), m
		if !p.takesUpRoom(m) {
			m.Surplus, m.Replaced, m.Action = true, m.IsDelayed() || p.isMarked(m), podset.Remove
			if p.isRejected(m) {
				m.Action = podset.Wait
			}
			p.Surplus = append(p.Surplus, m)
		} else {
			p.Desired = append(p.Desired, m)
		}
	}
}

// takesUpRoom reports whether a pod counts against the replicas and the surge.
func (p *planner) takesUpRoom(m *member) bool {
	return !m.Finished() && (!p.excludePreparingDelete || m.State != lifecycle.PreparingDelete)
}

// findEarlierSelections finds the pods whose update a lifecycle hook has delayed.
func (p *planner) findEarlierSelections() {
	for _, m := range p.Desired {
		m.Assigned = m.Revision
		if p.WasSelected(m) && !p.TargetBlocked && !p.OnDelete {
			m.Assigned, m.Approved = p.Target, p.NeedsUpdate(m)
		}
	}
}

func (p *planner) isUpdated(m *member) bool { return m.Revision == p.Target }

// countRevisions counts the desired pods that are on the target revision, and those that are not.
func (p *planner) countRevisions() (updated, old int) {
	updated = podset.CountFunc(p.Desired, p.isUpdated)
	return updated, len(p.Desired) - updated
}

// oldToKeep returns how many pods stay on an old revision. An abort ignores the partition.
func (p *planner) oldToKeep() int {
	if p.Strategies.Aborted() {
		return 0
	}
	return p.Partition
}
