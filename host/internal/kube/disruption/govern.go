package disruption

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Drain describes a workload's members to Govern.
type Drain struct {
	// Items are all the members. Govern makes candidates of those that are available.
	Items []abi.Item
	// Budget is how many more pods may become unavailable.
	Budget int
	// Shares, if set, are the budgets of the workload's parts. Limit applies them.
	Shares strategy.Shares
	// Guarded, if set, names further members that must not be evicted.
	Guarded func(*abi.Item) bool
	// Limit, if set, applies the workload's further limits to the pods that are about to become evictable. It
	// returns those that may, and how many of them may go, whichever they are.
	Limit func(names []string) ([]string, int)
	// InService reports whether Tack has finished all that it does to a pod.
	InService func(*corev1.Pod) bool
}

// Report is what governing adds to a workload's status. Both fields are nil unless the workload asks for it.
type Report struct {
	Drains    *v1alpha1.DrainStatus
	Condition *metav1.Condition
	// Undecided says that a plugin is about to answer, so that the stored status should stay.
	Undecided bool
}

// Govern ends the plan of a kind that can govern drains. It asks the strategies which pods may be evicted,
// and plans the writes that bring Tack's budgets and labels in line. Call it after the last call of Admit.
func (b *Budgets) Govern(ctx context.Context, strategies *strategy.Decider, d Drain) (Report, error) {
	b.planReleases(d.InService)
	if !b.Governs() {
		b.StopGoverning()
		return Report{}, nil
	}
	if overlap := b.overlap(); overlap != "" {
		return b.giveWay(overlap), nil
	}

	items, allAvailable := d.markCandidates()
	var evictable strategy.Evictable
	if d.Budget > 0 {
		var err error
		limits := strategy.Limits{Budget: d.Budget, Shares: d.Shares, MayPrepare: b.AdmitPreparation}
		if evictable, err = strategies.SelectEvictable(ctx, items, limits); err != nil {
			return Report{}, err
		}
	}
	names, allowed := d.setAside(b.listEvictable(items, evictable), strategies.Reserved(items))
	if d.Limit != nil {
		var limit int
		names, limit = d.Limit(names)
		allowed = min(allowed, limit)
	}
	// While all is well, the strategies name pods of which any one may go, such as one in any zone.
	if allAvailable {
		allowed = min(allowed, 1)
	}
	allowed = max(min(allowed, len(names)), 0)
	switch {
	case b.preparing:
		allowed = 0
		b.ensure(b.renderFree(closed))
	case d.Budget > 0:
		b.planDrains(sets.New(names...), allowed, evictable.Undecided)
	default:
		b.planDrains(nil, 0, false)
	}
	return report(items, names, allowed, d.Budget, evictable), nil
}

// Guard takes the place of Govern for a workload that sets GuardsAll. Blocked counts its ready pods on draining
// nodes, and message says what it is doing about them.
func (b *Budgets) Guard(inService func(*corev1.Pod) bool, blocked int, message string) Report {
	b.planReleases(inService)
	if !b.Governs() {
		b.StopGoverning()
		return Report{}
	}
	if overlap := b.overlap(); overlap != "" {
		return b.giveWay(overlap)
	}
	b.planGuarded()
	return Report{
		Drains:    &v1alpha1.DrainStatus{Blocked: int32(blocked)},
		Condition: condition(true, v1alpha1.ReasonGoverning, message),
	}
}

// giveWay plans the removal of Tack's budgets, which would overlap as described.
func (b *Budgets) giveWay(overlap string) Report {
	b.StopGoverning()
	return Report{Condition: condition(false, v1alpha1.ReasonBudgetsOverlap, "Drains are not governed, as "+overlap)}
}

// markCandidates returns the items for purpose evict, and whether all of them are available.
func (d *Drain) markCandidates() (items []abi.Item, allAvailable bool) {
	items, allAvailable = slices.Clone(d.Items), true
	for i := range items {
		item := &items[i]
		available := item.Available && !item.Terminating
		item.Candidate = available && (d.Guarded == nil || !d.Guarded(item))
		allAvailable = allAvailable && available
	}
	return items, allAvailable
}

// evictableNames are the pods that the rollout wants to take, and the other pods that drains may take.
type evictableNames struct{ wanted, named []string }

// listEvictable returns the pods to label. While the strategies are undecided, labelled pods stay so.
func (b *Budgets) listEvictable(items []abi.Item, evictable strategy.Evictable) (e evictableNames) {
	named := sets.New[string]()
	for i := range evictable.Items {
		named.Insert(evictable.Items[i].Name)
	}
	for _, pod := range b.Pods {
		if b.Wanted(pod) {
			e.wanted = append(e.wanted, pod.Name)
		} else if evictable.Undecided && b.isLabelled(pod) {
			named.Insert(pod.Name)
		}
	}
	slices.Sort(e.wanted)
	named.Delete(e.wanted...)
	for i := range items {
		if item := &items[i]; item.Candidate && named.Has(item.Name) {
			e.named = append(e.named, item.Name)
		}
	}
	return e
}

// setAside keeps the units of budget that prepared pods hold for those pods. Free has only one counter, so it
// gets either prepared pods or other pods, whichever come first. SetAside returns those, and their budget.
func (d *Drain) setAside(e evictableNames, reserved sets.Set[string]) (names []string, budget int) {
	names = slices.Concat(e.wanted, e.named)
	preparedFirst := slices.ContainsFunc(e.wanted, reserved.Has) ||
		(len(e.wanted) == 0 && slices.ContainsFunc(e.named, reserved.Has))
	names = slices.DeleteFunc(names, func(name string) bool { return reserved.Has(name) != preparedFirst })
	budget = d.Budget
	for name := range reserved.Delete(names...) {
		budget--
		if d.Shares != nil {
			d.Shares.Spend(name, 1)
		}
	}
	return names, budget
}

func report(items []abi.Item, names []string, allowed, budget int, evictable strategy.Evictable) Report {
	drains := &v1alpha1.DrainStatus{Evictable: int32(len(names)), Allowed: int32(allowed)}
	free := sets.New(names...)
	for i := range items {
		if item := &items[i]; item.Draining && item.Ready && (allowed == 0 || !free.Has(item.Name)) {
			drains.Blocked++
		}
	}
	message := fmt.Sprintf("Drains may evict %d of the %d pods that are marked evictable", allowed, len(names))
	switch {
	case budget <= 0:
		message = "Drains may evict no ready pod until more pods are available"
	case allowed == 0:
		message = "Drains may evict no ready pod"
	}
	if evictable.Reason != "" {
		message += "; " + evictable.Reason
	}
	return Report{
		Drains: drains, Condition: condition(true, v1alpha1.ReasonGoverning, message), Undecided: evictable.Undecided,
	}
}

func condition(governed bool, reason, message string) *metav1.Condition {
	c := &metav1.Condition{
		Type: v1alpha1.ConditionDrainsGoverned, Status: metav1.ConditionFalse, Reason: reason, Message: message,
	}
	if governed {
		c.Status = metav1.ConditionTrue
	}
	return c
}

// overlap says why Tack's budgets would put a pod under two budgets, which Kubernetes refuses to evict. It
// returns "" if they would not.
func (b *Budgets) overlap() string {
	for _, pdb := range b.all {
		coversNewPods := func(podLabels map[string]string) bool {
			return pdb.covers(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}})
		}
		if pdb.own {
			continue
		}
		if slices.ContainsFunc(b.TemplateLabels, coversNewPods) || slices.ContainsFunc(b.Pods, pdb.covers) {
			return fmt.Sprintf("PodDisruptionBudget %s already covers these pods. "+
				"Delete it, or set disruptionPolicy.drains to Ignore", pdb.Name)
		}
	}
	guarded := b.guardedBudgets()
	for _, pod := range b.Strangers {
		if slices.ContainsFunc(guarded, func(pdb *budget) bool { return pdb.covers(pod) }) {
			return fmt.Sprintf(
				"a selector also matches pod %s of another workload, which could then never be evicted. "+
					"Give each set a selector that matches only its own pods", pod.Name)
		}
	}
	if len(guarded) == 1 {
		return ""
	}
	for _, pod := range b.Pods {
		// A labelled pod is under none of them now, but could lose its label.
		bare := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: withoutLabel(pod.Labels)}}
		first := slices.IndexFunc(guarded, func(pdb *budget) bool { return pdb.covers(bare) })
		if slices.ContainsFunc(guarded[first+1:], func(pdb *budget) bool { return pdb.covers(bare) }) {
			return fmt.Sprintf("the selectors of two StatefulSets differ and both match pod %s. "+
				"Give each set a selector that matches only its own pods", pod.Name)
		}
	}
	return ""
}
