// Package disruption lets a workload's rollout and the cluster's node drains share PodDisruptionBudgets.
//
// A budget's status holds the one counter that every eviction spends. The files here use it in two ways:
//
//   - honor.go: a rollout spends that counter before it takes a ready pod out of service.
//   - govern.go: Tack keeps budgets of its own, so that drains take only the pods that the strategies name.
//
// The rollout of a governed workload simply honors Tack's own budgets.
package disruption

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/requeue"
)

// Workload describes the pods whose disruptions are decided.
type Workload struct {
	Owner  metav1.Object
	Kind   schema.GroupVersionKind
	Policy v1alpha1.DisruptionPolicy
	Pods   []*corev1.Pod
	// Selectors together match all of the workload's pods. Only a kind that can govern drains sets them.
	Selectors []*metav1.LabelSelector
	// PodLabel is a label that the kind's pods have, and other pods lack. It defaults to that of StatefulSets.
	PodLabel string
	// GuardsAll says that drains may evict no ready pod, as the workload moves its pods itself. See Guard.
	GuardsAll bool
	// TemplateLabels are the labels that its new pods get, for each of those selectors.
	TemplateLabels []map[string]string
	// Strangers are pods of other controllers that the selectors may match too.
	Strangers []*corev1.Pod
}

// ID returns the value of the workload's labels v1alpha1.LabelEvictable and v1alpha1.LabelDrainsOf. It does
// not depend on the UID, so it survives a restore from backup.
func ID(kind, name string) string {
	digest := sha256.Sum256([]byte(kind + "/" + name))
	return fmt.Sprintf("%s-%x", strings.TrimRight(name[:min(len(name), 40)], "-."), digest[:4])
}

// Memory is what one reconcile of a workload leaves for the next. Losing it only causes a delay. The zero
// value is ready for use.
type Memory struct {
	// reserved has the time of each reservation that this process has made, by pod name.
	reserved map[string]time.Time
	// impossibleSince has, by budget, when the budget was first seen to be impossible. See mustPassOver.
	impossibleSince map[types.UID]time.Time
	// passedOver has the revision of the rollout for which each budget was last reported as passed over.
	passedOver map[types.UID]string
	// unchanged is the state of the free budget and its pods that has lasted since unchangedSince.
	unchanged      freeState
	unchangedSince time.Time
}

// Budgets is one reconcile's view of a namespace's PodDisruptionBudgets. The plan calls Admit for each pod
// that it wants to take, and then Govern if its kind can. Apply calls Prepare, then Take or Reserved for each
// pod, and last Finish.
type Budgets struct {
	Workload
	// Missing counts the workload's members that have no pod. The plan sets it before it calls Admit.
	Missing int

	id      string
	now     time.Time
	memory  *Memory
	all     []*budget
	requeue requeue.Time

	// admitted has each pod that Admit has accepted, with the budget that the pod spends or nil.
	admitted map[types.UID]*budget
	// delayed names the pods that Admit has refused.
	delayed sets.Set[string]
	drains  drainWrites
	// preparing says that an action is waiting to start, or is starting.
	preparing bool

	// mu makes evictions take turns, as they would conflict on the budget. It also guards taken.
	mu    sync.Mutex
	taken bool
}

// budget is a PodDisruptionBudget, and what the plan does with it.
type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
	// own says that Tack keeps the budget for this workload, and consulted that the plan depends on it.
	own, consulted, passedOver bool
	// spent counts the admitted pods.
	spent int32
	// reserve and release are the pods to add to status.disruptedPods, and to remove from there.
	reserve, release []*corev1.Pod
	// reserveErr is why the reservations could not be made.
	reserveErr error
}

// New returns the view of one reconcile. The budgets are shared with the cache, and are not modified.
func New(w Workload, all []policyv1.PodDisruptionBudget, memory *Memory, now time.Time) *Budgets {
	b := &Budgets{Workload: w, now: now, memory: memory}
	if len(all) > 0 || w.Selectors != nil {
		b.id = ID(w.Kind.Kind, w.Owner.GetName())
		b.admitted, b.delayed = map[types.UID]*budget{}, sets.Set[string]{}
	}
	if len(all) > 0 && memory.reserved == nil {
		memory.reserved, memory.passedOver = map[string]time.Time{}, map[types.UID]string{}
		memory.impossibleSince = map[types.UID]time.Time{}
	}
	for i := range all {
		pdb := &all[i]
		b.all = append(b.all, &budget{PodDisruptionBudget: pdb, own: pdb.Labels[v1alpha1.LabelDrainsOf] == b.id})
	}
	slices.SortFunc(b.all, func(x, y *budget) int { return strings.Compare(x.Name, y.Name) })
	b.pruneMemory()
	return b
}

// covers reports whether the budget selects a pod. Like Kubernetes, it takes an invalid selector to select
// nothing.
func (pdb *budget) covers(pod *corev1.Pod) bool {
	if pdb.selector == nil {
		var err error
		if pdb.selector, err = metav1.LabelSelectorAsSelector(pdb.Spec.Selector); err != nil {
			pdb.selector = labels.Nothing()
		}
	}
	return pdb.selector.Matches(labels.Set(pod.Labels))
}

// isCurrent reports whether the budget's status describes its spec.
func (pdb *budget) isCurrent() bool { return pdb.Status.ObservedGeneration >= pdb.Generation }

// Governs reports whether the workload asks Tack to govern drains.
func (b *Budgets) Governs() bool { return b.Policy.Drains == v1alpha1.DrainsGovern }

// Consulted names the budgets whose status the plan depends on.
func (b *Budgets) Consulted() (names []string) {
	for _, pdb := range b.all {
		if pdb.consulted || pdb.own {
			names = append(names, pdb.Name)
		}
	}
	return names
}

// Requeue returns when the plan could come out differently although no object has changed.
func (b *Budgets) Requeue() time.Time { return b.requeue.At() }
