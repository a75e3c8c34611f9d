package statefulset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/podset"
)

// member is one ordinal of a set. A desired member is an ordinal that the spec asks for, and may lack a
// pod. A surplus member is a pod whose ordinal the spec does not ask for.
type member struct {
	*podset.Member
	ordinal int
	// rank is the member's position among the desired ordinals, from 0.
	rank    int
	storage storage
	// hadPod says that the member has a pod, or that status records an earlier one.
	hadPod bool
	// needsApproval says that the member has no pod and that the stable revision is gone. The member
	// can start only on the new revision, so it must wait until the judges allow that.
	needsApproval bool
}

// listMembers fills in the desired members in ascending order, and the surplus members in descending
// order. Of the ordinals that have never had a pod, it lists only as many as one reconcile can create.
// A huge replica count that no quota would admit therefore costs little memory.
func (p *planner) listMembers() {
	byOrdinal := make(map[int]*corev1.Pod, len(p.Pods))
	for _, pod := range p.Pods {
		ordinal, _ := ordinalOf(pod.Name, p.set.Name)
		if p.isDesired(ordinal) {
			byOrdinal[ordinal] = pod
		} else {
			p.surplus = append(p.surplus, &member{Member: &podset.Member{Surplus: true, Pod: pod}, ordinal: ordinal})
		}
	}
	recordedRevision, empty := p.recordedRevisions(), 0
	for rank, ordinal := range p.ordinals {
		pod := byOrdinal[ordinal]
		if pod == nil && recordedRevision(ordinal) == "" {
			empty++
			if empty > maxCreates {
				p.omitted++
				continue
			}
		}
		p.desired = append(p.desired, &member{Member: &podset.Member{Pod: pod}, ordinal: ordinal, rank: rank})
	}
	slices.SortFunc(p.surplus, func(a, b *member) int { return b.ordinal - a.ordinal })
	p.members = slices.Concat(p.desired, p.surplus)
	for _, m := range p.members {
		if m.Pod == nil {
			m.Name = podName(p.set, m.ordinal)
		} else {
			p.ExaminePod(m.Member)
		}
		p.examineStorage(m)
		p.Members = append(p.Members, m.Member)
	}
	p.Desired, p.Surplus = p.Members[:len(p.desired)], p.Members[len(p.desired):]
}

// desiredMember returns the desired member of an ordinal, or nil.
func (p *planner) desiredMember(ordinal int) *member {
	i, found := slices.BinarySearchFunc(p.desired, ordinal, func(m *member, n int) int { return m.ordinal - n })
	if found {
		return p.desired[i]
	}
	return nil
}

func (p *planner) memberNamed(name string) *member {
	ordinal, _ := ordinalOf(name, p.set.Name)
	return p.desiredMember(ordinal)
}

// item describes a desired member to the strategies.
func (p *planner) item(m *member) abi.Item {
	if m.Pod == nil {
		// A member that is about to get a pod on the target revision already has its place in the rollout.
		// It is shown as terminating, so that no other member is selected for that place.
		inRollout := m.Assigned == p.Target && p.RolloutInProgress() && (m.hadPod || !p.Pinned) && !m.needsApproval
		return abi.Item{Name: m.Name, Ordinal: m.ordinal, Terminating: inRollout}
	}
	item := p.Item(m.Member)
	item.Ordinal = m.ordinal
	return item
}
