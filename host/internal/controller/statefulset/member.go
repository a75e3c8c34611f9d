package statefulset

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// member is one ordinal of a set. A desired member is an ordinal that the spec asks for, and may lack a
// pod. A surplus member is a pod whose ordinal the spec does not ask for.
type member struct {
	ordinal int
	// rank is the member's position among the desired ordinals, from 0.
	rank int
	// name is the name of the member's pod, whether or not the pod exists.
	name    string
	surplus bool

	// The next fields are facts about the pod and its claims.

	pod *corev1.Pod
	// revision is the revision that the pod is labelled with.
	revision string
	state    lifecycle.State
	// progress is that of the pod's latest in-place update. If the record of that update cannot be read,
	// damaged is set.
	progress inplace.Progress
	damaged  bool
	// completed is the pod with the changes that its in-place update has yet to send. If there are none,
	// it is the same pointer as pod.
	completed *corev1.Pod
	// refusal is why the API server does not accept those changes.
	refusal dryrun.Refusal
	// needsUpdateHook says that those changes are due, but the pod has left the Updating state meanwhile.
	// Its inPlaceUpdate lifecycle hook must agree again before they are sent.
	needsUpdateHook bool
	// serving says that the pod is ready, is not terminating, and has no closed readiness gate.
	serving bool
	// available says that the pod has been serving for minReadySeconds, and that no lifecycle hook or
	// in-place update is in progress.
	available      bool
	availableSince time.Time
	storage        storage

	// The remaining fields are what the plan has decided so far.

	// assigned is the revision that the member's next pod would get.
	assigned string
	// hadPod says that the member has a pod, or that status records an earlier one.
	hadPod bool
	// approved says that the pod may be updated, by a decision of this reconcile or an earlier one, and
	// that the pod has yet to get the update.
	approved bool
	// needsReselection says that the pod's update was delayed, and goes ahead only if the strategies
	// select the pod again. See plan_reselect.go.
	needsReselection bool
	// updateChecked says that this plan has made the dry runs for the pod's update.
	updateChecked bool
	// cancelled says that an in-place update is called off during its grace period.
	cancelled bool
	// needsApproval says that the member has no pod and that the stable revision is gone. The member
	// can start only on the new revision, so it must wait until the judges allow that.
	needsApproval bool
	action        podAction
}

// podAction is what a plan does with a member's pod.
type podAction int

const (
	// keep finishes what is in progress on the pod, and undoes preparations that are no longer needed.
	keep podAction = iota
	// wait leaves the pod exactly as it is.
	wait
	create
	// update moves the pod to the target revision, in place or by deleting it.
	update
	// remove deletes a pod that has finished, is surplus or has the specified-delete label.
	remove
)

func (m *member) terminating() bool { return m.pod != nil && m.pod.DeletionTimestamp != nil }

// hasLivePod reports whether the member has a pod that is not terminating.
func (m *member) hasLivePod() bool { return m.pod != nil && m.pod.DeletionTimestamp == nil }

// finished reports whether the member's pod has succeeded or failed, and has yet to be deleted.
func (m *member) finished() bool { return m.hasLivePod() && !pods.IsActive(m.pod) }

// preparing reports whether a lifecycle hook has been told that the pod is to be updated or deleted.
func (m *member) preparing() bool {
	return m.state == lifecycle.PreparingDelete || m.state == lifecycle.PreparingUpdate
}

// leaving reports whether Tack is about to take the pod down: the pod is selected, is to be deleted, or
// has an in-place update that has yet to restart a container.
func (m *member) leaving() bool {
	return m.approved || m.action == remove || m.needsUpdateHook || (!m.cancelled && m.progress.WillRestart(m.pod))
}

// needsRestart reports whether the pod's in-place update cannot end without a restart or a new pod.
func (m *member) needsRestart() bool {
	return !m.terminating() && (m.progress.Phase == inplace.Infeasible || m.progress.WillRestart(m.pod))
}

// runningRevision returns the revision that the pod's containers run. During a grace period, the pod's
// label already names the next revision.
func (m *member) runningRevision() string { return cmp.Or(m.progress.Origin(), m.revision) }

// deselect calls off the member's update, and assigns the member to a revision.
func (m *member) deselect(revision string) {
	m.assigned = revision
	m.approved = false
	m.cancelled = m.progress.Origin() != ""
}

// listMembers fills in the desired members in ascending order, and the surplus members in descending
// order. Of the ordinals that have never had a pod, it lists only as many as one reconcile can create.
// A huge replica count that no quota would admit therefore costs little memory.
func (p *planner) listMembers() {
	byOrdinal := make(map[int]*corev1.Pod, len(p.pods))
	for _, pod := range p.pods {
		ordinal, _ := ordinalOf(pod.Name, p.set.Name)
		if p.isDesired(ordinal) {
			byOrdinal[ordinal] = pod
		} else {
			p.surplus = append(p.surplus, &member{ordinal: ordinal, surplus: true, pod: pod})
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
		p.desired = append(p.desired, &member{ordinal: ordinal, rank: rank, pod: pod})
	}
	slices.SortFunc(p.surplus, func(a, b *member) int { return b.ordinal - a.ordinal })
	p.members = slices.Concat(p.desired, p.surplus)
	for _, m := range p.members {
		if m.pod == nil {
			m.name = podName(p.set, m.ordinal)
		} else {
			p.examinePod(m)
		}
		m.storage = p.examineStorage(m)
	}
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

// examinePod fills in the facts about a member's pod.
func (p *planner) examinePod(m *member) {
	m.name = m.pod.Name
	m.revision = p.canonicalRevision(m.pod)
	m.state = lifecycle.StateOf(m.pod)

	progress, err := inplace.Read(m.pod)
	m.damaged = err != nil
	p.reportError(m, err)
	m.progress = progress.AsOf(p.now, &p.requeue)
	m.completed = m.progress.Finish(m.pod, p.now)
	p.examineRefusal(m)
	if m.progress.Phase == inplace.Draining {
		p.requeue.Due(m.progress.Due, p.now) // This requeues the set for the end of the grace period.
	} else {
		m.needsUpdateHook = p.hooks.InPlaceUpdate != nil && m.state != lifecycle.Updating && m.completed != m.pod
	}

	// The gates are checked as well as Ready, because a kubelet that has not yet noticed a closed gate
	// can set Ready again.
	isClosed := func(gate corev1.PodReadinessGate) bool { return !hasCondition(m.pod, gate.ConditionType) }
	since, ready := pods.ReadySince(m.pod)
	m.serving = ready && !m.terminating() && !slices.ContainsFunc(m.pod.Spec.ReadinessGates, isClosed)
	if m.progress.Since.After(since) {
		since = m.progress.Since
	}
	m.availableSince = since.Add(p.minReady)
	// Without minReadySeconds no times are compared, so a node whose clock is ahead delays nothing.
	m.available = m.serving && m.state == lifecycle.Normal && m.progress.Phase == inplace.Done && !m.damaged &&
		(p.minReady == 0 || p.requeue.Due(m.availableSince, p.now))
}

// hasCondition reports whether a condition of a pod is True.
func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	c := pods.Condition(pod, kind)
	return c != nil && c.Status == corev1.ConditionTrue
}

// isUpToDate reports whether the member's pod is on the target revision and no claim of it must be expanded.
func (p *planner) isUpToDate(m *member) bool {
	return m.revision == p.target && len(m.storage.undersized) == 0
}

// needsUpdate reports whether the member has a pod that an update would change.
func (p *planner) needsUpdate(m *member) bool { return m.hasLivePod() && !p.isUpToDate(m) }

// item describes a desired member to the strategies.
func (p *planner) item(m *member) abi.Item {
	if m.pod == nil {
		// A member that is about to get a pod on the target revision already has its place in the rollout.
		// It is shown as terminating, so that no other member is selected for that place.
		inRollout := m.assigned == p.target && p.rolloutInProgress() && (m.hadPod || !p.pinned) && !m.needsApproval
		return abi.Item{Name: m.name, Ordinal: m.ordinal, Terminating: inRollout}
	}
	item := items.New(m.name, m.pod, p.nodes[m.pod.Spec.NodeName])
	oldContainersRun := m.progress.Phase == inplace.Draining || m.progress.Phase == inplace.Stopping
	updatingInPlace := oldContainersRun || m.progress.Phase == inplace.Resizing
	item.Ordinal = m.ordinal
	item.Updated = p.isUpToDate(m)
	item.Terminating = m.terminating() || m.approved || m.action == remove || (item.Updated && updatingInPlace)
	item.Ready = m.inService()
	item.Available = !m.countsAsUnavailable()
	if item.Available {
		item.AvailableSince = m.availableSince
	}
	p.showAsBeforeSelection(m, &item)
	// The crashes of containers that have yet to be replaced say nothing about the new revision.
	if len(p.plugins) > 0 && !oldContainersRun {
		items.AddFailures(&item, m.pod, m.progress.Restarts)
	}
	return item
}

// countFunc returns how many members match.
func countFunc(members []*member, matches func(*member) bool) (count int) {
	for _, m := range members {
		if matches(m) {
			count++
		}
	}
	return count
}
