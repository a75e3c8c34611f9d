package disruption

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Admit returns why a pod may not be taken out of service now. If it may, Admit counts the pod against its
// budget and returns nil. Asking again about an admitted pod counts nothing.
func (b *Budgets) Admit(pod *corev1.Pod) *strategy.Obstacle {
	if _, admitted := b.admitted[pod.UID]; admitted || b.admitted == nil || !isHealthy(pod) {
		return nil
	}
	pdb, obstacle := b.budgetOf(pod)
	if obstacle == nil && pdb != nil {
		obstacle = b.spend(pdb)
	}
	if obstacle != nil {
		b.delayed.Insert(pod.Name)
		return obstacle
	}
	b.admitted[pod.UID] = pdb
	return nil
}

// Delayed reports whether Admit has refused the named pod.
func (b *Budgets) Delayed(pod string) bool { return b.delayed.Has(pod) }

// Wanted reports whether Admit has been asked about a pod, whatever it answered.
func (b *Budgets) Wanted(pod *corev1.Pod) bool {
	_, admitted := b.admitted[pod.UID]
	return admitted || b.Delayed(pod.Name)
}

// isHealthy reports whether a budget counts a pod as healthy.
func isHealthy(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && pods.IsReady(pod) }

// budgetOf returns the budget that taking a pod must spend, or nil if there is none.
func (b *Budgets) budgetOf(pod *corev1.Pod) (*budget, *strategy.Obstacle) {
	var covering []*budget
	for _, pdb := range b.all {
		if pdb.covers(pod) {
			pdb.consulted = true
			covering = append(covering, pdb)
		}
	}
	isOwn := func(pdb *budget) bool { return pdb.own }
	switch {
	case b.GuardsAll && b.Governs() && len(covering) == 1 && covering[0].own:
		return nil, nil // No drain competes for the pod, so it is simply deleted.
	case slices.ContainsFunc(covering, isOwn):
		if len(covering) > 1 || covering[0].Name != b.freeName() || !b.Governs() {
			return nil, briefly("Tack is changing its own PodDisruptionBudgets")
		}
		return covering[0], nil
	case b.IsGoverning():
		return nil, briefly("Tack is creating its own PodDisruptionBudgets")
	case b.Policy.PodDisruptionBudgets == v1alpha1.BudgetsIgnore:
		return nil, nil
	}
	binding := slices.DeleteFunc(slices.Clone(covering), b.mustPassOver)
	switch {
	case len(binding) == 0:
		return nil, nil
	case len(covering) == 1:
		return covering[0], nil
	}
	var names []string
	for _, pdb := range covering {
		names = append(names, pdb.Name)
	}
	return nil, &strategy.Obstacle{Cause: v1alpha1.CauseBudgetsOverlap, Reason: fmt.Sprintf(
		"PodDisruptionBudgets %s all cover it, and Kubernetes evicts no pod that has more than one; "+
			"delete or narrow all but one", strings.Join(names, ", "))}
}

// briefly returns an obstacle that is an ordinary part of a rollout, and so does not count as a hold.
func briefly(reason string) *strategy.Obstacle {
	return &strategy.Obstacle{Cause: v1alpha1.CauseUpdating, Reason: reason}
}

// spend counts one pod against a budget, or returns why the budget has no room.
func (b *Budgets) spend(pdb *budget) *strategy.Obstacle {
	status := &pdb.Status
	switch {
	case pdb.isCurrent() && status.DisruptionsAllowed > pdb.spent:
		pdb.spent++
		return nil
	case pdb.own:
		return briefly("PodDisruptionBudget " + pdb.Name + " of Tack's own is not open yet")
	case !pdb.isCurrent() || int(status.CurrentHealthy) < b.countHealthy(pdb):
		return briefly("Kubernetes has yet to update the status of PodDisruptionBudget " + pdb.Name)
	}
	return &strategy.Obstacle{Cause: v1alpha1.CauseDisruptionBudget, Reason: fmt.Sprintf(
		"PodDisruptionBudget %s allows no further disruption: it needs %d healthy pods and has %d",
		pdb.Name, status.DesiredHealthy, status.CurrentHealthy)}
}

// countHealthy counts the workload's pods that the budget should count as healthy, now or in a moment.
func (b *Budgets) countHealthy(pdb *budget) (count int) {
	for _, pod := range b.Pods {
		if isHealthy(pod) && pdb.covers(pod) {
			count++
		}
	}
	return count
}

func (b *Budgets) countCovered(pdb *budget) (count int) {
	for _, pod := range b.Pods {
		if pod.DeletionTimestamp == nil && pdb.covers(pod) {
			count++
		}
	}
	return count
}

// A budget counts only the pods that exist, so it looks impossible while another workload's pod is between
// its deletion and its replacement. It must therefore look so for impossibleFor. If it has ever allowed a
// disruption, it must also have allowed none for closedFor.
const (
	impossibleFor = 10 * time.Second
	closedFor     = 2 * time.Minute
	// firstStatusWithin is how soon after its creation a budget is assumed to have got its first status.
	firstStatusWithin = 5 * time.Second
)

// mustPassOver reports whether a user's budget would hold a rollout for ever: either Kubernetes cannot
// compute it, or it would allow no disruption even with every pod healthy.
func (b *Budgets) mustPassOver(pdb *budget) bool {
	pdb.passedOver = b.isImpossible(pdb)
	return pdb.passedOver
}

func (b *Budgets) isImpossible(pdb *budget) bool {
	spec, status := &pdb.Spec, &pdb.Status
	allowed := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
	switch {
	case spec.MaxUnavailable != nil && strings.Trim(spec.MaxUnavailable.String(), "0%") == "",
		spec.MinAvailable != nil && spec.MinAvailable.String() == "100%":
		return true
	case allowed == nil:
		return false
	}
	// Kubernetes does not update observedGeneration when it fails.
	failed := allowed.Reason == policyv1.SyncFailedReason
	if !failed && (!pdb.isCurrent() || status.ExpectedPods > status.DesiredHealthy) {
		return false
	}
	if !failed && (b.Missing > 0 || int(status.ExpectedPods) < b.countCovered(pdb)) {
		// The budget has yet to count all of the workload's own pods.
		delete(b.memory.impossibleSince, pdb.UID)
		return false
	}
	if _, seen := b.memory.impossibleSince[pdb.UID]; !seen {
		b.memory.impossibleSince[pdb.UID] = b.now
	}
	lasted := b.requeue.Due(b.memory.impossibleSince[pdb.UID].Add(impossibleFor), b.now)
	if failed {
		return lasted
	}
	closedAt := allowed.LastTransitionTime.Time
	neverOpen := closedAt.Sub(pdb.CreationTimestamp.Time) <= firstStatusWithin
	return lasted && (neverOpen || b.requeue.Due(closedAt.Add(closedFor), b.now))
}

// pruneMemory forgets the budgets that are gone, and those that have turned out to be possible.
func (b *Budgets) pruneMemory() {
	find := func(uid types.UID) *budget {
		if i := slices.IndexFunc(b.all, func(pdb *budget) bool { return pdb.UID == uid }); i >= 0 {
			return b.all[i]
		}
		return nil
	}
	maps.DeleteFunc(b.memory.passedOver, func(uid types.UID, _ string) bool { return find(uid) == nil })
	maps.DeleteFunc(b.memory.impossibleSince, func(uid types.UID, _ time.Time) bool {
		pdb := find(uid)
		if pdb == nil {
			return true
		}
		c := meta.FindStatusCondition(pdb.Status.Conditions, policyv1.DisruptionAllowedCondition)
		failed := c != nil && c.Reason == policyv1.SyncFailedReason
		return !failed && pdb.Status.ExpectedPods > pdb.Status.DesiredHealthy
	})
	maps.DeleteFunc(b.memory.reserved, func(_ string, at time.Time) bool { return b.now.Sub(at) > 2*reservationTTL })
}

// PassedOver returns a message for each budget that the plan has passed over, once for each revision.
func (b *Budgets) PassedOver(revision string) (messages []string) {
	for _, pdb := range b.all {
		if !pdb.passedOver || len(b.admitted) == 0 || b.memory.passedOver[pdb.UID] == revision {
			continue
		}
		b.memory.passedOver[pdb.UID] = revision
		why := "it would allow no disruption even with every pod healthy"
		c := meta.FindStatusCondition(pdb.Status.Conditions, policyv1.DisruptionAllowedCondition)
		if c != nil && c.Reason == policyv1.SyncFailedReason {
			why = "Kubernetes cannot compute it: " + c.Message
		}
		messages = append(messages,
			fmt.Sprintf("The rollout passes over PodDisruptionBudget %s, as %s.", pdb.Name, why))
	}
	return messages
}

// evictionTimeout is less than the 10 s after which the client would repeat a refused eviction, on a decision
// that is old by then.
const evictionTimeout = 8 * time.Second

// Take evicts a pod that Admit has counted against a budget, and deletes any other pod. If a drain has spent
// the budget since the plan was made, Take returns a conflict. It is safe for concurrent use.
func (b *Budgets) Take(ctx context.Context, w *expect.Writer, pod *corev1.Pod) error {
	pdb := b.admitted[pod.UID]
	if pdb == nil {
		return w.Delete(ctx, pod)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, evictionTimeout)
	defer cancel()
	err := w.Evict(ctx, pod)
	b.taken = b.taken || err == nil
	// A webhook can answer 429 too. That must show in status, as no budget would explain the wait.
	if apierrors.IsTooManyRequests(err) && apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause) {
		return apierrors.NewConflict(policyv1.Resource("poddisruptionbudgets"), pdb.Name, err)
	}
	return err
}
