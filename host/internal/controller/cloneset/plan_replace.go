package cloneset

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// annotationReplaces is on a pod that was created before its predecessor went, and names that predecessor.
const annotationReplaces = "apps.tack.dev/replaces"

// successor is a pod to create for a predecessor.
type successor struct{ predecessor, revision string }

// isMarked reports whether a user has asked for a pod to be deleted.
func (p *planner) isMarked(m *member) bool {
	return m.IsSpecifiedForDeletion() || p.podsToDelete.Has(m.Name)
}

// findSuccessors takes the pods that wait for their predecessors out of Desired. A pod whose predecessor need
// not go after all is an ordinary pod.
func (p *planner) findSuccessors() {
	p.successors = map[*member]*member{}
	waiting := sets.Set[*member]{}
	for _, next := range p.Desired {
		m := p.byName[next.Pod.Annotations[annotationReplaces]]
		if m == nil || m == next || m.Surplus || waiting.Has(m) || p.successors[m] != nil || p.successors[next] != nil {
			continue
		}
		// A successor that cannot start must be within the rollout's reach, or it could block its own fix.
		needsFix := !p.isUpdated(next) && (p.IsAbandoned(next.Revision) || p.isMarked(m) && p.isLate(next))
		if (p.isMarked(m) || p.mustMove(m)) && !needsFix && !p.isMarked(next) && !next.Approved {
			p.successors[m] = next
			waiting.Insert(next)
		}
	}
	p.Desired = slices.DeleteFunc(p.Desired, waiting.Has)
}

func (p *planner) isLate(m *member) bool { return !m.Serving && pods.IsLate(m.Pod, p.Now, &p.Requeue) }

// replaceMarked deletes the pods that a user has marked, as far as the budget allows. A pod that the rollout has
// begun to update is left to the rollout.
func (p *planner) replaceMarked() {
	marked := slices.DeleteFunc(slices.Clone(p.Desired), func(m *member) bool { return !p.isMarked(m) || m.Approved })
	for _, begun := range []bool{true, false} {
		for _, m := range marked {
			if isBeingRemoved(m) == begun {
				p.replace(m)
			}
		}
	}
}

func (p *planner) replace(m *member) {
	revision, hasSuccessor := p.revisionOfSuccessor(m), p.successors[m] != nil
	if m.Action == podset.Wait {
		return
	}
	if p.TemplateOf(revision) == nil {
		p.ReportProblem(m, fmt.Sprintf("pod %s is not replaced because revision %s was deleted", m.Name, revision))
		return
	}
	if !hasSuccessor && !p.DryRunReplacement(m, revision) {
		return
	}
	wait := rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: tooFewAvailable}
	if p.fitsBesideActions(m) && (!m.Serving || !p.createsAreThrottled()) {
		obstacle := p.Budgets.Admit(m.Pod)
		if obstacle == nil && p.take(m) {
			m.Action = podset.Remove
			return
		}
		wait = rollout.Wait{Cause: obstacle.Cause, Reason: obstacle.Reason}
	}
	if isBeingRemoved(m) {
		m.Action = podset.Wait
	}
	wait.Reason = "pod " + m.Name + " is not deleted yet, as " + wait.Reason
	p.PodWait = cmp.Or(p.PodWait, wait)
	if !hasSuccessor {
		p.unreplaced = append(p.unreplaced, successor{m.Name, revision})
	}
}

// surgeForMarked gives what the rollout has left of maxSurge to the marked pods that must wait. The rollout comes
// first, as its new pods make room for those too, and may be the only ones that can start.
func (p *planner) surgeForMarked() {
	for _, next := range p.unreplaced {
		if p.surgeRoom() > 0 && !p.byName[next.predecessor].Approved {
			p.newSuccessors = append(p.newSuccessors, next)
		}
	}
}

// revisionOfSuccessor returns the revision of a pod that replaces another outside the rollout.
func (p *planner) revisionOfSuccessor(m *member) string {
	_, old := p.countRevisions()
	switch {
	case p.isUpdated(m) && !p.TargetBlocked:
		return p.Target
	case p.Pinned || p.TargetBlocked || (old-p.surge <= p.oldToKeep() && p.TemplateOf(p.Stable) != nil):
		return p.Stable
	}
	return p.Target
}

// surgeRoom returns how many more pods may be created beyond the replicas. None may while pods are missing, as
// those come first.
func (p *planner) surgeRoom() int {
	if len(p.vacancies) > 0 {
		return 0
	}
	used := len(p.Desired) + p.newSurge + len(p.newSuccessors) - p.replicas + podset.CountFunc(p.Surplus, p.takesUpRoom)
	for m := range p.successors {
		if p.isMarked(m) {
			used++
		}
	}
	return max(p.maxSurge-used, 0)
}
