package cloneset

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Under drains: Govern, a drain may evict no ready pod. Instead, Tack creates a successor for one pod on a
// draining node at a time, and deletes that pod once the successor is available.

// restAfterMove is how long a successor stays if it could have been put on a node that was draining already.
// Otherwise such a pod could be moved over and over.
const restAfterMove = 10 * time.Minute

// mustMove reports whether a pod is to leave a draining node.
func (p *planner) mustMove(m *member) bool {
	node := p.Nodes[m.Pod.Spec.NodeName]
	if node == nil || !nodes.IsDraining(node) || !p.Budgets.IsGoverning() {
		return false
	}
	if m.State == lifecycle.PreparingDelete {
		return true
	}
	mayReturn := p.Template.Spec.NodeName != "" || nodes.ToleratesDrain(m.Pod)
	if mayReturn && metav1.HasAnnotation(m.Pod.ObjectMeta, annotationReplaces) {
		return m.InService() && p.Requeue.Due(m.Pod.CreationTimestamp.Add(restAfterMove), p.Now)
	}
	return m.InService()
}

// planDrains takes the next step of a move, and plans Tack's own PodDisruptionBudget.
func (p *planner) planDrains(ctx context.Context) (err error) {
	message, blocked := "No pod is on a draining node", 0
	for _, m := range p.Members {
		if node := p.Nodes[m.Pod.Spec.NodeName]; node != nil && nodes.IsDraining(node) && m.Serving {
			blocked++
		}
	}
	if p.Budgets.IsGoverning() && (blocked > 0 || len(p.successors) > 0) {
		message, err = p.move(ctx)
	}
	p.Drains = p.Budgets.Guard(func(pod *corev1.Pod) bool {
		m := p.byName[pod.Name]
		return m != nil && m.InService()
	}, blocked, message)
	return err
}

// move continues the move that is under way, or starts the next. It returns what it is waiting for.
func (p *planner) move(ctx context.Context) (string, error) {
	isFree := func(m *member) bool { return !p.isMarked(m) && m.Action == podset.Keep && !m.Leaving() }
	i := slices.IndexFunc(p.Desired, func(m *member) bool { return p.successors[m] != nil && !p.isMarked(m) })
	if i < 0 {
		if len(p.vacancies) > 0 {
			return "No pod is moved while the set lacks pods", nil
		}
		answer, err := p.askToEvict(ctx, false, func(m *member) bool { return isFree(m) && p.mustMove(m) })
		if len(answer.Wanted) == 0 {
			return podset.JoinCauses("No pod may be moved now", answer.Reason), err
		}
		return p.startMove(p.byName[answer.Wanted[0]]), err
	}

	m := p.Desired[i]
	next := p.successors[m]
	waiting := fmt.Sprintf("Pod %s is deleted once its successor %s is available", m.Name, next.Name)
	if !isFree(m) {
		return waiting, nil
	}
	if m.State == lifecycle.PreparingDelete {
		m.Action = podset.Wait
		if p.Hooks.Awaited(m.Pod) != "" {
			return "Pod " + m.Name + " waits for its preDelete hook", nil
		}
	}
	switch {
	case !next.Available && p.isLate(next):
		return waiting + ", which " + pods.WhyUnready(next.Pod), nil
	case !next.Available:
		return waiting, nil
	case !p.fits(m):
		return "Pod " + m.Name + " stays, as " + tooFewAvailable, nil
	}
	answer, err := p.askToEvict(ctx, true, func(other *member) bool { return other == m })
	if len(answer.Items) == 0 || !p.fitsBesideActions(m) {
		return podset.JoinCauses("Pod "+m.Name+" has a successor, but may not go yet", answer.Reason), err
	}
	if obstacle := p.CheckPreDeleteHook(m); obstacle != nil {
		p.ReportObstacle(m, "moved", obstacle)
	} else if p.take(m) {
		m.Action = podset.Remove
	}
	return waiting, err
}

// startMove plans a pod's successor, on the pod's own revision if that is still in use.
func (p *planner) startMove(m *member) string {
	revision := p.revisionOfSuccessor(m)
	if m.Revision == p.Stable && p.TemplateOf(p.Stable) != nil {
		revision = p.Stable
	}
	if p.TemplateOf(revision) == nil {
		return fmt.Sprintf("Pod %s is not moved, as revision %s was deleted", m.Name, revision)
	}
	p.newSuccessors = append(p.newSuccessors, successor{m.Name, revision})
	return "Pod " + m.Name + " is deleted once it has a successor"
}

// askToEvict asks the strategies which of the candidates may leave. Actions start only if mayPrepare is set.
func (p *planner) askToEvict(
	ctx context.Context, mayPrepare bool, isCandidate func(*member) bool,
) (strategy.Evictable, error) {
	items, limits := make([]abi.Item, len(p.Desired)), strategy.Limits{Budget: 1}
	for i, m := range p.Desired {
		item := &items[i]
		*item = p.Item(m)
		if item.Candidate = isCandidate(m); item.Candidate {
			// A pod that has waited for its preDelete hook is shown as it was before.
			item.Ready, item.Available, item.AvailableSince = true, true, m.AvailableSince
			limits.Budget = max(p.budget.spare+p.creditOf(m), 1)
		}
	}
	if !slices.ContainsFunc(items, func(item abi.Item) bool { return item.Candidate }) {
		return strategy.Evictable{}, nil
	}
	if !mayPrepare {
		limits.MayPrepare = func() *strategy.Obstacle { return &strategy.Obstacle{Cause: v1alpha1.CauseUpdating} }
	}
	return p.Strategies.SelectEvictable(ctx, items, limits)
}
