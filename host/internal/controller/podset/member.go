package podset

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// Member is a pod of a set, or the place of a pod that the set lacks.
type Member struct {
	// Name is the name of the member's pod, whether or not the pod exists.
	Name string
	// Surplus says that the pod is to go without a successor.
	Surplus bool
	// Replaced says that a surplus pod has had a successor after all, so that PodDisruptionBudgets apply.
	Replaced bool

	// The next fields are facts about the pod and its claims.

	Pod *corev1.Pod
	// Revision is the revision that the pod is labelled with.
	Revision string
	State    lifecycle.State
	// Progress is that of the pod's latest in-place update. If the record of that update cannot be read,
	// damaged is set.
	Progress inplace.Progress
	damaged  bool
	// completed is the pod with the changes that its in-place update has yet to send. If there are none,
	// it is the same pointer as pod.
	completed *corev1.Pod
	// refusal is why the API server does not accept those changes.
	refusal dryrun.Refusal
	// needsUpdateHook says that those changes are due, but the pod has left the Updating state meanwhile.
	// Its inPlaceUpdate lifecycle hook must agree again before they are sent.
	needsUpdateHook bool
	// Serving says that the pod is ready, is not terminating, and has no closed readiness gate.
	Serving bool
	// Available says that the pod has been serving for minReadySeconds, and that no lifecycle hook or
	// in-place update is in progress.
	Available      bool
	AvailableSince time.Time
	Claims         ClaimState

	// The remaining fields are what the plan has decided so far.

	// Assigned is the revision that the member's next pod would get.
	Assigned string
	// Approved says that the pod may be updated, by a decision of this reconcile or an earlier one, and
	// that the pod has yet to get the update.
	Approved bool
	// NeedsReselection says that the pod's update was delayed, and goes ahead only if the strategies
	// select the pod again. See plan_reselect.go.
	NeedsReselection bool
	// Retired says that the pod's successor exists already, so that its update is a deletion whatever the policy.
	Retired bool
	// updateChecked says that this plan has made the dry runs for the pod's update.
	updateChecked bool
	// cancelled says that an in-place update is called off during its grace period.
	cancelled bool
	Action    Action
}

// ClaimState is how far a member's claims are from their templates, in a set that expands claims.
type ClaimState struct {
	// Undersized says that a claim requests less than its template.
	Undersized bool
	// Growing says that a volume is smaller than both its claim and its template request. While more than
	// the file system has yet to grow, Provisioning is set too.
	Growing, Provisioning bool
	// GrowthMessage describes the growing claim for status.
	GrowthMessage string
	// Mismatch describes a difference between a claim and its template that no update can remove.
	Mismatch string
}

// delaysUpdate reports whether a pod's update must wait for its claims.
func (s ClaimState) delaysUpdate() bool { return s.Undersized || s.Provisioning }

// Action is what a plan does with a member's pod.
type Action int

// The actions.
const (
	// Keep finishes what is in progress on the pod, and undoes preparations that are no longer needed.
	Keep Action = iota
	// Wait leaves the pod exactly as it is.
	Wait
	// Create makes the pod.
	Create
	// Update moves the pod to the target revision, in place or by deleting it.
	Update
	// Remove deletes a pod that has finished, is surplus or has the specified-delete label.
	Remove
)

// Terminating reports whether the member has a pod that is being deleted.
func (m *Member) Terminating() bool { return m.Pod != nil && m.Pod.DeletionTimestamp != nil }

// HasLivePod reports whether the member has a pod that is not terminating.
func (m *Member) HasLivePod() bool { return m.Pod != nil && m.Pod.DeletionTimestamp == nil }

// Finished reports whether the member's pod has succeeded or failed, and has yet to be deleted.
func (m *Member) Finished() bool { return m.HasLivePod() && !pods.IsActive(m.Pod) }

// Preparing reports whether a lifecycle hook has been told that the pod is to be updated or deleted.
func (m *Member) Preparing() bool {
	return m.State == lifecycle.PreparingDelete || m.State == lifecycle.PreparingUpdate
}

// Leaving reports whether Tack is about to take the pod down: the pod is selected, is to be deleted, or
// has an in-place update that has yet to restart a container.
func (m *Member) Leaving() bool {
	return m.Approved || m.Action == Remove || m.needsUpdateHook || (!m.cancelled && m.Progress.WillRestart(m.Pod))
}

// NeedsRestart reports whether the pod's in-place update cannot end without a restart or a new pod.
func (m *Member) NeedsRestart() bool {
	return !m.Terminating() && (m.Progress.Phase == inplace.Infeasible || m.Progress.WillRestart(m.Pod))
}

// RunningRevision returns the revision that the pod's containers run. During a grace period, the pod's
// label already names the next revision.
func (m *Member) RunningRevision() string { return cmp.Or(m.Progress.Origin(), m.Revision) }

// Deselect calls off the member's update, and assigns the member to a revision.
func (m *Member) Deselect(revision string) {
	m.Assigned = revision
	m.Approved = false
	m.cancelled = m.Progress.Origin() != ""
}

// CountsAsUnavailable reports whether a member counts against maxUnavailable.
func (m *Member) CountsAsUnavailable() bool {
	return !m.Available || m.Claims.Growing || m.Approved || m.Action == Remove
}

// InService reports whether updating the member's pod would use budget. The pod must be serving.
// It is still not in service while an in-place update is past its grace period but unfinished, or while a
// lifecycle hook has yet to accept it after its creation or update. Strategies see this as Item.Ready.
func (m *Member) InService() bool {
	unaccepted := m.State == lifecycle.PreparingNormal || m.State == lifecycle.Updating || m.State == lifecycle.Updated
	return m.Serving && !m.midUpdate() && !unaccepted
}

// midUpdate reports whether an in-place update is past its grace period but unfinished.
func (m *Member) midUpdate() bool {
	return m.Progress.Phase != inplace.Done && m.Progress.Phase != inplace.Draining
}

// ExaminePod fills in the facts about a member's pod.
func (p *Planner) ExaminePod(m *Member) {
	m.Name = m.Pod.Name
	m.Revision = p.canonicalRevision(m.Pod)
	m.State = lifecycle.StateOf(m.Pod)

	progress, err := inplace.Read(m.Pod)
	m.damaged = err != nil
	p.reportError(m, err)
	m.Progress = progress.AsOf(p.Now, &p.Requeue)
	m.completed = m.Progress.Finish(m.Pod, p.Now)
	p.examineRefusal(m)
	if m.Progress.Phase == inplace.Draining {
		p.Requeue.Due(m.Progress.Due, p.Now) // This requeues the set for the end of the grace period.
	} else {
		m.needsUpdateHook = p.Hooks.InPlaceUpdate != nil && m.State != lifecycle.Updating && m.completed != m.Pod
	}

	// The gates are checked as well as Ready, because a kubelet that has not yet noticed a closed gate
	// can set Ready again.
	isClosed := func(gate corev1.PodReadinessGate) bool { return !hasCondition(m.Pod, gate.ConditionType) }
	since, ready := pods.ReadySince(m.Pod)
	m.Serving = ready && !m.Terminating() && !slices.ContainsFunc(m.Pod.Spec.ReadinessGates, isClosed)
	if m.Progress.Since.After(since) {
		since = m.Progress.Since
	}
	m.AvailableSince = since.Add(p.MinReady)
	// Without minReadySeconds no times are compared, so a node whose clock is ahead delays nothing.
	m.Available = m.Serving && m.State == lifecycle.Normal && m.Progress.Phase == inplace.Done && !m.damaged &&
		(p.MinReady == 0 || p.Requeue.Due(m.AvailableSince, p.Now))
}

// hasCondition reports whether a condition of a pod is True.
func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType) bool {
	c := pods.Condition(pod, kind)
	return c != nil && c.Status == corev1.ConditionTrue
}

// IsUpToDate reports whether the member's pod is on the target revision and no claim of it must be expanded.
func (p *Planner) IsUpToDate(m *Member) bool {
	return m.Revision == p.Target && !m.Claims.Undersized
}

// NeedsUpdate reports whether the member has a pod that an update would change.
func (p *Planner) NeedsUpdate(m *Member) bool { return m.HasLivePod() && !p.IsUpToDate(m) }

// Item describes a member that has a pod to the strategies.
func (p *Planner) Item(m *Member) abi.Item {
	item := items.New(m.Name, m.Pod, p.Nodes[m.Pod.Spec.NodeName])
	oldContainersRun := m.Progress.Phase == inplace.Draining || m.Progress.Phase == inplace.Stopping
	updatingInPlace := oldContainersRun || m.Progress.Phase == inplace.Resizing
	item.Updated = p.IsUpToDate(m)
	item.Terminating = m.Terminating() || m.Approved || m.Action == Remove || (item.Updated && updatingInPlace)
	item.Ready = m.InService()
	item.Available = !m.CountsAsUnavailable()
	if item.Available {
		item.AvailableSince = m.AvailableSince
	}
	p.showAsBeforeSelection(m, &item)
	// The crashes of containers that have yet to be replaced say nothing about the new revision.
	if (p.hasPlugins() || p.Kind.Interchangeable) && !oldContainersRun {
		items.AddFailures(&item, m.Pod, m.Progress.Restarts)
	}
	return item
}

// CountFunc returns how many members match.
func CountFunc[M any](members []M, matches func(M) bool) (count int) {
	for _, m := range members {
		if matches(m) {
			count++
		}
	}
	return count
}

// IsSpecifiedForDeletion reports whether a user has asked by a label for the pod to be replaced.
func (m *Member) IsSpecifiedForDeletion() bool {
	return m.HasLivePod() && metav1.HasLabel(m.Pod.ObjectMeta, v1alpha1.LabelSpecifiedDelete)
}
