package statefulset

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/items"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
)

// member is one ordinal: a slot, with or without a pod, or a surplus pod.
type member struct {
	ordinal int
	// rank is a slot's place among all of the spec's.
	rank    int
	name    string
	surplus bool

	pod *corev1.Pod
	// revision is the pod's.
	revision string
	state    lifecycle.State
	progress inplace.Progress
	// refusal is what keeps the API server from accepting the rest of that update.
	refusal dryrun.Refusal
	// unannounced is set if the rest of that update can be sent after all, but the pod has
	// meanwhile been given back to its inPlaceUpdate hook.
	unannounced bool
	// damaged is set if the pod's record of an in-place update cannot be read.
	damaged bool
	// serving is ready with no gate shut. Available is that for long enough, with
	// no hook or update under way.
	serving, available bool
	availableSince     time.Time
	storage            storage

	// assigned is the revision that the slot's next pod would get.
	assigned string
	// seen is set if the slot has had a pod.
	seen bool
	// released is set from the decision to update the pod until that is done.
	released bool
	// unconfirmed is set if that decision is an earlier pass's, and the pod is about to go.
	unconfirmed bool
	// cleared is set if the strategies' gate has checked the update in this plan.
	cleared bool
	// cancelled is set if an update in place is called off during its grace period.
	cancelled bool
	// unreleased is set for an empty slot that can have only the new revision, although
	// nobody has released it.
	unreleased bool
	// fate is what this plan wants of the pod.
	fate fate
}

type fate int

const (
	// keep finishes what is under way, and undoes what no longer has a cause.
	keep fate = iota
	// wait leaves the pod exactly as it is.
	wait
	create
	update
	remove
)

func (m *member) terminating() bool { return m.pod != nil && m.pod.DeletionTimestamp != nil }

func (m *member) finished() bool { return m.pod != nil && !m.terminating() && !pods.IsActive(m.pod) }

// spent reports whether the slot counts against the budget of updates.
func (m *member) spent() bool {
	return !m.available || m.storage.growing || m.released || m.fate == remove
}

// inService reports whether updating the pod would spend budget. One that a hook
// or an earlier update keeps unavailable has done so already, and could otherwise
// block its own fix.
func (m *member) inService() bool {
	return m.serving && (m.progress.Phase == inplace.Done || m.progress.Phase == inplace.Draining) &&
		m.state != lifecycle.PreparingNormal && m.state != lifecycle.Updating && m.state != lifecycle.Updated
}

// leaving reports whether the pod is on its way out of service by Tack's doing: it
// is to be deleted or updated, or its update has a restart still to come.
func (m *member) leaving() bool {
	return m.released || m.fate == remove || m.unannounced || (!m.cancelled && m.progress.WillRestart(m.pod))
}

// owesRestart reports whether the pod's update cannot end without a restart or a new pod.
func (m *member) owesRestart() bool {
	return !m.terminating() && (m.progress.Phase == inplace.Infeasible || m.progress.WillRestart(m.pod))
}

// gather fills in the slots, ascending, and the surplus, descending. Of the slots that have
// never had a pod it takes only as many as one pass can fill, so that memory does not follow
// a size that a quota will never admit.
func (p *planner) gather() {
	byOrdinal := make(map[int]*corev1.Pod, len(p.pods))
	for _, pod := range p.pods {
		ordinal, _ := ordinalOf(pod.Name, p.set.Name)
		if _, wanted := slices.BinarySearch(p.ordinals, ordinal); wanted {
			byOrdinal[ordinal] = pod
		} else {
			p.surplus = append(p.surplus,
				&member{ordinal: ordinal, surplus: true, name: pod.Name, pod: pod, seen: true})
		}
	}
	recorded, unfilled := p.recordedMembers(), 0
	for rank, ordinal := range p.ordinals {
		pod := byOrdinal[ordinal]
		if pod == nil && recorded(ordinal) == "" {
			if unfilled++; unfilled > maxCreates {
				p.omitted++
				continue
			}
		}
		m := &member{ordinal: ordinal, rank: rank, pod: pod, seen: pod != nil}
		if pod != nil {
			m.name = pod.Name
		}
		p.slots = append(p.slots, m)
	}
	slices.SortFunc(p.surplus, func(a, b *member) int { return cmp.Compare(b.ordinal, a.ordinal) })
	p.members = slices.Concat(p.slots, p.surplus)
	for _, m := range p.members {
		if m.pod == nil {
			m.name = podName(p.set, m.ordinal)
		} else {
			p.examine(m)
		}
		m.storage = p.examineStorage(m)
	}
}

// slot returns the slot of an ordinal, or nil.
func (p *planner) slot(ordinal int) *member {
	i, found := slices.BinarySearchFunc(p.slots, ordinal,
		func(m *member, n int) int { return cmp.Compare(m.ordinal, n) })
	if found {
		return p.slots[i]
	}
	return nil
}

func (p *planner) slotNamed(name string) *member {
	ordinal, _ := ordinalOf(name, p.set.Name)
	return p.slot(ordinal)
}

// examine reads the facts about a member from its pod.
func (p *planner) examine(m *member) {
	m.revision, m.state = p.runs(m.pod), lifecycle.StateOf(m.pod)
	var err error
	if m.progress, err = inplace.Read(m.pod); err != nil {
		m.damaged = true
		p.problem(m, err.Error())
	}
	m.progress = m.progress.AsOf(p.now, &p.alarm)
	p.examineRefusal(m)
	m.unannounced = p.hooks.InPlaceUpdate != nil && m.state != lifecycle.Updating &&
		m.progress.Phase != inplace.Draining && m.progress.Finish(m.pod, p.now) != m.pod
	if m.progress.Phase == inplace.Draining {
		p.alarm.Due(m.progress.Due, p.now)
	}

	// A node can overwrite Ready before it has noticed that a gate was shut.
	since, ready := pods.ReadySince(m.pod)
	m.serving = ready && !m.terminating() && !slices.ContainsFunc(m.pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		c := pods.Condition(m.pod, gate.ConditionType)
		return c == nil || c.Status != corev1.ConditionTrue
	})
	if m.progress.Since.After(since) {
		since = m.progress.Since
	}
	m.availableSince = since.Add(p.minReady)
	// Without a wait to time, a node's fast clock must not delay anything.
	m.available = m.serving && m.state == lifecycle.Normal && m.progress.Phase == inplace.Done && !m.damaged &&
		(p.minReady == 0 || p.alarm.Due(m.availableSince, p.now))
}

// problem notes something about a member that only a person can put right.
func (p *planner) problem(m *member, text string) {
	if !m.terminating() && !m.surplus {
		p.problems = append(p.problems, text)
	}
}

// due reports whether the member has a pod that an update would change.
func (p *planner) due(m *member) bool {
	return m.pod != nil && !m.terminating() && (m.revision != p.target || len(m.storage.undersized) > 0)
}

// route returns the way to update a member's pod in place.
func (p *planner) route(m *member) route {
	if cause := p.updateRefusal(m).Invalid(); cause != "" {
		return route{obstacle: cause}
	}
	return p.comparedRoute(m)
}

// updateRefusal returns the outcome of the last try to bring a member's pod to the target in place.
func (p *planner) updateRefusal(m *member) dryrun.Refusal {
	if !p.inPlace {
		return dryrun.Refusal{}
	}
	return p.server.Refusal(updateKey(m.pod, p.target))
}

// staysInPlace reports whether a member's update by a route keeps its pod. One that never
// started has nothing to keep, and may not fit where it is.
func (p *planner) staysInPlace(m *member, r route) bool {
	return p.inPlace && r.obstacle == "" && (m.pod.Status.Phase == corev1.PodRunning || p.inPlaceOnly)
}

// comparedRoute is route as far as the revisions tell, whatever the API server has refused.
func (p *planner) comparedRoute(m *member) route {
	way := leg{revisionOf(m.pod), p.target}
	if p.target == p.revision.Name {
		way.to = ""
	}
	r, known := p.routes[way]
	switch {
	case m.damaged:
		return route{obstacle: "the record of its last update is damaged"}
	case !known:
		return route{obstacle: fmt.Sprintf("its revision %q is not stored", way.from)}
	case p.skipsGracePeriod(m, r) && !p.inPlaceOnly:
		return route{obstacle: "it has no readiness gate to be drained by"}
	}
	return r
}

// skipsGracePeriod reports whether a route would restart a pod that is still in service,
// although the spec asks for a grace period.
func (p *planner) skipsGracePeriod(m *member, r route) bool {
	return p.graceSeconds > 0 && r.obstacle == "" && r.change.CannotDrain(m.pod)
}

// item describes a slot to the strategies.
func (p *planner) item(m *member) abi.Item {
	item := abi.Item{Name: m.name, Ordinal: m.ordinal}
	if m.pod == nil {
		// The slot has its share of the rollout already, and no other may have it.
		item.Terminating = m.assigned == p.target && p.rolling() && (m.seen || !p.steered) && !m.unreleased
		return item
	}
	item = items.New(m.name, m.pod, p.nodes[m.pod.Spec.NodeName])
	item.Ordinal = m.ordinal
	phase := m.progress.Phase
	item.Updated = m.revision == p.target && len(m.storage.undersized) == 0
	item.Terminating = m.terminating() || m.released || m.fate == remove ||
		(item.Updated && (phase == inplace.Draining || phase == inplace.Stopping || phase == inplace.Resizing))
	item.Ready = m.inService()
	if item.Available = !m.spent(); item.Available {
		item.AvailableSince = m.availableSince
	}
	p.describeDelayed(m, &item)
	// Until they are replaced, the containers' troubles are the last revision's.
	if len(p.plugins) > 0 && phase != inplace.Draining && phase != inplace.Stopping {
		items.AddTrouble(&item, m.pod, m.progress.Restarts)
	}
	return item
}
