package disruption

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Tack's own budgets put each pod under exactly one of two:
//
//   - "guarded" has the pods without the label v1alpha1.LabelEvictable, and allows no disruption. A workload
//     has one for each of its selectors.
//   - "free" has the labelled pods. It allows as many disruptions as it has healthy pods above minAvailable.
//
// A new pod has no label, so drains stop by themselves while Tack is down.
//
// Kubernetes sees labels change later than Tack does, and a drain can evict a pod before Tack's cache shows
// it. These rules keep free from ever allowing more than Tack means it to:
//
//  1. minAvailable rises before more pods are labelled. So a pod that was evicted unseen is still counted.
//  2. Pods are labelled, and minAvailable falls, only while free's status counts exactly the labelled pods.
//  3. Free is closed before any label comes off, and opens again only after settleTime. An eviction that loses
//     a race for the budget tries again 0.5 s later, without looking at the pod's labels again.

const (
	// closed is a minAvailable that no workload can exceed. maxUnavailable: 0 would not do, as it allows
	// disruptions while a workload that is scaling down has more pods than replicas.
	closed = 1_000_000
	// settleTime is that of rule 3.
	settleTime = 2 * time.Second
)

// drainWrites are the planned writes of Tack's budgets and labels, in the order in which they are made.
type drainWrites struct {
	budgets        []budgetChange
	unlabel, label []*corev1.Pod
	// sweep removes the label from the pods that are no longer the workload's.
	sweep bool
	// stop removes all budgets and labels.
	stop bool
}

// budgetChange creates a budget if from is nil, and deletes it if to is nil.
type budgetChange struct{ from, to *policyv1.PodDisruptionBudget }

// freeState is what must stay the same for settleTime.
type freeState struct {
	generation int64
	labelled   int
	expected   int32
}

func (b *Budgets) freeName() string { return b.id + "-free" }

func (b *Budgets) isLabelled(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelEvictable] == b.id
}

func withoutLabel(podLabels map[string]string) map[string]string {
	podLabels = maps.Clone(podLabels)
	delete(podLabels, v1alpha1.LabelEvictable)
	return podLabels
}

func (b *Budgets) find(name string) *budget {
	if i := slices.IndexFunc(b.all, func(pdb *budget) bool { return pdb.own && pdb.Name == name }); i >= 0 {
		return b.all[i]
	}
	return nil
}

// render returns one of Tack's budgets. An unready pod may always be evicted, as it serves nobody.
func (b *Budgets) render(name string, selector *metav1.LabelSelector, minAvailable int) *policyv1.PodDisruptionBudget {
	pdb := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: b.Owner.GetNamespace(), Name: name, Labels: map[string]string{v1alpha1.LabelDrainsOf: b.id},
		},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: selector, MinAvailable: new(intstr.FromInt32(int32(minAvailable))),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
	ownership.Own(pdb, b.Owner, b.Kind)
	return pdb
}

func (b *Budgets) renderFree(minAvailable int) *policyv1.PodDisruptionBudget {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{v1alpha1.LabelEvictable: b.id}}
	return b.render(b.freeName(), selector, minAvailable)
}

// guardedBudgets returns the guarded budgets that the workload should have.
func (b *Budgets) guardedBudgets() (all []*budget) {
	for _, selector := range b.Selectors {
		digest := sha256.Sum256([]byte(selector.String()))
		name := fmt.Sprintf("%s-guarded-%x", b.id, digest[:3])
		if slices.ContainsFunc(all, func(pdb *budget) bool { return pdb.Name == name }) {
			continue
		}
		selector = selector.DeepCopy()
		selector.MatchExpressions = append(selector.MatchExpressions,
			// This leaves out other pods with the same labels, such as those of a chart's Jobs.
			metav1.LabelSelectorRequirement{
				Key: cmp.Or(b.PodLabel, appsv1.StatefulSetPodNameLabel), Operator: metav1.LabelSelectorOpExists,
			},
			metav1.LabelSelectorRequirement{
				Key: v1alpha1.LabelEvictable, Operator: metav1.LabelSelectorOpNotIn, Values: []string{b.id},
			})
		all = append(all, &budget{PodDisruptionBudget: b.render(name, selector, closed)})
	}
	return all
}

// ensure plans the write that makes a budget like the wanted one, if it needs any.
func (b *Budgets) ensure(wanted *policyv1.PodDisruptionBudget) {
	have := b.find(wanted.Name)
	if have == nil {
		b.drains.budgets = append(b.drains.budgets, budgetChange{to: wanted})
		return
	}
	if equality.Semantic.DeepEqual(have.Spec, wanted.Spec) && metav1.IsControlledBy(have, b.Owner) {
		return
	}
	next := have.DeepCopy()
	next.Spec, next.OwnerReferences = wanted.Spec, wanted.OwnerReferences
	b.drains.budgets = append(b.drains.budgets, budgetChange{have.PodDisruptionBudget, next})
}

// planGuarded plans the writes of the guarded budgets, and reports whether none is needed.
func (b *Budgets) planGuarded() bool {
	wanted := sets.New(b.freeName())
	for _, pdb := range b.guardedBudgets() {
		wanted.Insert(pdb.Name)
		b.ensure(pdb.PodDisruptionBudget)
	}
	for _, pdb := range b.all {
		if pdb.own && !wanted.Has(pdb.Name) {
			b.drains.budgets = append(b.drains.budgets, budgetChange{from: pdb.PodDisruptionBudget})
		}
	}
	return len(b.drains.budgets) == 0
}

// planDrains plans the next step towards a free budget that has the named pods, and allows that many of them
// to go. Nil names leave the labels as they are. If onlyTighten is set, the step allows nothing new.
func (b *Budgets) planDrains(names sets.Set[string], allowed int, onlyTighten bool) {
	var kept int
	var add, remove []*corev1.Pod
	for _, pod := range b.Pods {
		has, alive := b.isLabelled(pod), pod.DeletionTimestamp == nil
		switch wanted := names.Has(pod.Name) || (names == nil && has); {
		case !alive:
		case has && wanted:
			kept++
		case has:
			remove = append(remove, pod)
		case wanted:
			add = append(add, pod)
		}
	}

	guarded, free := b.planGuarded(), b.find(b.freeName())
	if free == nil || !guarded || len(remove) > 0 {
		b.ensure(b.renderFree(closed))
		b.drains.unlabel, b.memory.unchanged = remove, freeState{}
		return
	}
	present, wanted := free.minAvailable(), max(kept+len(add)-allowed, 0)
	if names == nil || allowed == 0 && len(add) == 0 {
		wanted = max(wanted, present)
	}
	widens := len(add) > 0 || wanted < present
	if widens && (onlyTighten || !b.mayWiden(free)) {
		wanted, add = max(present, kept-allowed), nil
	}
	if b.drains.sweep {
		wanted, b.memory.unchanged = closed, freeState{}
	}
	b.ensure(b.renderFree(wanted))
	b.drains.label = add
}

// mayWiden applies rules 2 and 3. If free goes on counting more pods than the workload has labelled, mayWiden
// plans a search for the others, and a recount.
func (b *Budgets) mayWiden(free *budget) bool {
	if !free.isCurrent() {
		return false
	}
	labelled := 0
	for _, pod := range b.Pods {
		if b.isLabelled(pod) {
			labelled++
		}
	}
	state := freeState{free.Generation, labelled, free.Status.ExpectedPods}
	if b.memory.unchanged != state {
		b.memory.unchanged, b.memory.unchangedSince = state, b.now
	}
	settled := func() bool { return b.requeue.Due(b.memory.unchangedSince.Add(settleTime), b.now) }
	if int(state.expected) > labelled {
		b.drains.sweep = settled()
	}
	return int(state.expected) == labelled && (free.minAvailable() != closed || settled())
}

func (pdb *budget) minAvailable() int {
	if least := pdb.Spec.MinAvailable; least != nil && least.Type == intstr.Int {
		return least.IntValue()
	}
	return closed
}

// AdmitPreparation returns why no action may start now. An action spends budget that free does not count, so
// free must be closed first.
func (b *Budgets) AdmitPreparation() *strategy.Obstacle {
	free := b.find(b.freeName())
	if free == nil {
		return nil
	}
	b.preparing = true
	if free.minAvailable() == closed && b.mayWiden(free) {
		return nil
	}
	return briefly("Tack is first stopping drains")
}

// IsGoverning reports whether Govern will ask the strategies about drains.
func (b *Budgets) IsGoverning() bool { return b.Governs() && b.overlap() == "" }

// Close plans the write that keeps drains from evicting any ready pod until the next call of Govern. Draining
// counts the ready pods that a drain waits for. The report is undecided if Tack has no budget to close.
func (b *Budgets) Close(draining int) Report {
	if b.find(b.freeName()) == nil {
		return Report{Undecided: true}
	}
	if overlap := b.overlap(); overlap != "" {
		return b.giveWay(overlap)
	}
	b.planDrains(nil, 0, true)
	return Report{
		Drains: &v1alpha1.DrainStatus{Blocked: int32(draining)},
		Condition: condition(true, v1alpha1.ReasonGoverning,
			"Drains may evict no ready pod until the workload can go on"),
	}
}

// StopGoverning plans the removal of Tack's budgets and labels.
func (b *Budgets) StopGoverning() {
	b.drains.stop = (!b.Governs() && b.hasFinalizer()) ||
		slices.ContainsFunc(b.all, func(pdb *budget) bool { return pdb.own }) ||
		slices.ContainsFunc(b.Pods, b.isLabelled)
}

func (b *Budgets) hasFinalizer() bool {
	return slices.Contains(b.Owner.GetFinalizers(), v1alpha1.FinalizerDrains)
}
