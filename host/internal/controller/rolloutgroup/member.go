package rolloutgroup

import (
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/pods"
)

// maxEmptyMembers is how many ordinals without a pod are listed for one set. A huge replica count that no
// quota would admit therefore costs little memory.
const maxEmptyMembers = 1000

// fleet is the members of all sets.
type fleet struct {
	// members are in order of set and ordinal.
	members []*member
	byName  map[string]*member
	shares  []*share
}

// member is one ordinal that a set's spec asks for.
type member struct {
	*share
	// pod is nil if the ordinal has none.
	pod  *corev1.Pod
	item abi.Item
	// bystander says that the member is no part of the rollout, as its set has not changed.
	bystander bool
}

// listMembers describes every ordinal of every set.
func (p *planner) listMembers() {
	p.fleet = &fleet{byName: make(map[string]*member, len(p.pods))}
	stable := p.content(p.strategies.Stable())
	for _, set := range p.sets {
		_, replicas := set.ordinals()
		// The schema allows only numbers and percentages.
		most, _ := intstr.GetScaledValueFromIntOrPercent(
			intstr.ValueOrDefault(p.group.Spec.MaxUnavailable, intstr.FromInt32(1)), replicas, false)
		sh := &share{set: set, maxUnavailable: max(most, 1), unavailable: replicas}
		p.shares = append(p.shares, sh)
		e := entry(stable, set.Name)
		p.listOrdinals(sh, p.strategies.Unproven() && e != nil && e.Revision == set.Status.UpdateRevision)
	}
}

func (p *planner) listOrdinals(sh *share, unchanged bool) {
	set := sh.set
	byName := make(map[string]*corev1.Pod, len(set.pods))
	for _, pod := range set.pods {
		byName[pod.Name] = pod
	}
	first, replicas := set.ordinals()
	inOrder := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	empty, lowerUnavailable, lowerNeedsFix := 0, false, false
	for ordinal := first; ordinal < first+replicas && empty < maxEmptyMembers; ordinal++ {
		name := set.Name + "-" + strconv.Itoa(ordinal)
		m := &member{share: sh, pod: byName[name]}
		m.item = p.item(m, name)
		m.item.Group, m.item.Ordinal = set.Name, ordinal
		m.bystander = unchanged && (m.pod == nil || m.item.Updated)
		// Under OrderedReady, a deleted pod does not come back until all lower pods are available.
		m.item.Candidate = m.pod != nil && !m.item.Updated && !m.item.Terminating && (!inOrder || !lowerUnavailable)
		// A member that waits for a broken old pod has no place in the rollout yet. Otherwise it could use up the
		// judges' target, and so keep that pod from its fix.
		if m.pod == nil && lowerNeedsFix {
			m.item.Terminating = false
		}
		lowerNeedsFix = lowerNeedsFix || (inOrder && m.item.Candidate && !m.item.Ready)
		if m.item.Available {
			sh.unavailable--
		} else {
			lowerUnavailable = true
		}
		if m.pod == nil {
			empty++
		}
		p.members, p.byName[name] = append(p.members, m), m
	}
	p.budgets.Missing += empty
}

func (p *planner) item(m *member, name string) abi.Item {
	if m.pod == nil {
		// Kubernetes makes every pod from the newest template, so the member has its place in the rollout.
		return abi.Item{Name: name, Terminating: true}
	}
	item := items.New(name, m.pod, p.nodes[m.pod.Spec.NodeName])
	items.AddProgress(&item, m.pod, time.Duration(m.set.Spec.MinReadySeconds)*time.Second, p.now, &p.requeue)
	item.Started = time.Time{}
	item.Updated = m.set.isUpdated(m.pod)
	// Kubernetes itself replaces a pod that has finished.
	item.Terminating = !pods.IsActive(m.pod)
	items.AddFailures(&item, m.pod, nil)
	return item
}

func (f *fleet) items() []abi.Item {
	all := make([]abi.Item, len(f.members))
	for i, m := range f.members {
		all[i] = m.item
	}
	return all
}
