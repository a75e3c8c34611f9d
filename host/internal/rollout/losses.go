package rollout

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

const (
	// LossWindow is how long a daemon's new pod must be available before a failure of its node is
	// no longer blamed on the revision. A node that fails sooner is a "loss".
	LossWindow = 5 * time.Minute
	// nodesPerLoss is how many nodes must survive LossWindow to outweigh one loss. This lets a
	// large fleet of spot or edge nodes finish its rollout without an operator.
	nodesPerLoss = 20

	// maxSuspects bounds the revisions that are remembered as suspect.
	maxSuspects = 8
	// maxNamedNodes bounds the nodes that a reason names.
	maxNamedNodes = 10
)

// NodeReport says what has happened to the nodes that received a daemon's new revision.
type NodeReport struct {
	// Lost lists the nodes that went down within LossWindow. Some may be recorded already.
	Lost []v1alpha1.LostNode
	// Returned and Deleted are the nodes in Machine.LostNodes that are ready again, or are gone.
	Returned, Deleted sets.Set[types.UID]
	// Passed counts the nodes whose new pod has been available for LossWindow. Passing has, for
	// each other available new pod, the time at which the pod will reach LossWindow.
	Passed  int
	Passing []time.Time
}

// WatchesNodes reports whether a node that goes down now can count as a loss.
func (m *Machine) WatchesNodes() bool {
	r := &m.state
	if m.RollingBack() || m.spec.Control.manual() {
		return false
	}
	return r.Phase != v1alpha1.RolloutComplete || m.withinWatch()
}

func (m *Machine) withinWatch() bool {
	until := m.state.WatchNodesUntil
	return until != nil && m.now.Before(until.Time)
}

// LostNodes returns all recorded losses, including those that no longer count.
func (m *Machine) LostNodes() []v1alpha1.LostNode { return m.state.LostNodes }

// CountedLosses returns the losses that count against the budget. After an abort none do, so that
// lost nodes cannot block the rollback.
func (m *Machine) CountedLosses() []v1alpha1.LostNode {
	if m.Aborted() {
		return nil
	}
	return Counted(&m.state)
}

// Counted returns a rollout's losses that are in state Counted.
func Counted(r *v1alpha1.Rollout) []v1alpha1.LostNode {
	return slices.DeleteFunc(slices.Clone(r.LostNodes), func(n v1alpha1.LostNode) bool {
		return n.State != v1alpha1.LossCounted
	})
}

// StoppedByLosses reports whether lost nodes keep a rollout from going on.
func StoppedByLosses(r *v1alpha1.Rollout) bool {
	return r.Cause == v1alpha1.CauseNodesLost || r.Cause == v1alpha1.CauseWatchingNodes
}

// NoteNodes updates the recorded losses from a report.
func (m *Machine) NoteNodes(report NodeReport) {
	r := &m.state
	ended := r.Phase == v1alpha1.RolloutComplete && !m.withinWatch()
	if ended {
		m.waiveLosses()
		r.PreviousRevision = ""
	}
	known := sets.Set[types.UID]{}
	r.LostNodes = slices.DeleteFunc(r.LostNodes, func(n v1alpha1.LostNode) bool {
		known.Insert(n.UID)
		noLongerMatters := report.Deleted.Has(n.UID) && (ended || n.State == v1alpha1.LossWaived)
		return report.Returned.Has(n.UID) || noLongerMatters
	})
	for _, n := range report.Lost {
		if !known.Has(n.UID) {
			r.LostNodes = append(r.LostNodes, v1alpha1.LostNode{Name: n.Name, UID: n.UID, State: v1alpha1.LossCounted})
		}
	}
	if (len(r.LostNodes) > 0 || r.PreviousRevision != "") && m.withinWatch() {
		m.requeue.Set(r.WatchNodesUntil.Time)
	}
	if len(m.CountedLosses()) > 0 {
		m.outweighLosses(report)
	}
}

// outweighLosses stops counting the losses once nodesPerLoss nodes have passed for each of them.
// Losses that were outweighed earlier still add to the number needed, so a revision that takes down
// more than one node in twenty can never catch up.
func (m *Machine) outweighLosses(report NodeReport) {
	missing := -report.Passed
	for _, n := range m.state.LostNodes {
		if n.State != v1alpha1.LossWaived {
			missing += nodesPerLoss
		}
	}
	switch {
	case missing <= 0:
		m.settleLosses(v1alpha1.LossOutweighed)
	case missing <= len(report.Passing):
		m.watching = true
		m.requeue.Set(slices.SortedFunc(slices.Values(report.Passing), time.Time.Compare)[missing-1])
	}
}

func (m *Machine) waiveLosses() { m.settleLosses(v1alpha1.LossWaived) }

func (m *Machine) settleLosses(state v1alpha1.LossState) {
	for i := range m.state.LostNodes {
		if n := &m.state.LostNodes[i]; n.State == v1alpha1.LossCounted {
			n.State = state
		}
	}
}

// lossesUseUpBudget reports whether the losses alone use up the budget.
func (m *Machine) lossesUseUpBudget(f Facts) bool {
	return len(m.CountedLosses()) >= max(f.MaxUnavailable, 1)
}

// lossesStop reports whether the losses must stop the rollout. They do if they use up the budget.
// They also do if no member is left to update, because the revision would otherwise become stable,
// or pass its canary, with losses that still count.
func (m *Machine) lossesStop(f Facts) bool {
	nothingLeft := m.Unproven() && f.Candidates == 0 && f.Busy == 0
	return m.lossesUseUpBudget(f) || (nothingLeft && len(m.CountedLosses()) > 0)
}

// revokeStability makes the previous revision stable again, when nodes are lost after a rollout has
// completed. Returning to that revision then counts as a rollback, and new nodes get the revision
// that is known to work.
func (m *Machine) revokeStability() {
	if r := &m.state; r.PreviousRevision != "" {
		r.StableRevision, r.PreviousRevision = r.PreviousRevision, ""
	}
}

func (m *Machine) lossWait(f Facts) Wait {
	var names []string
	for _, n := range m.CountedLosses() {
		names = append(names, n.Name)
	}
	slices.Sort(names)
	lost := "node " + names[0] + " stopped being ready after it got"
	if len(names) > 1 {
		some := text.JoinFirst(names, maxNamedNodes)
		lost = fmt.Sprintf("%d nodes (%s) stopped being ready after they got", len(names), some)
	}
	lost += " revision " + m.state.Revision
	if m.lossesUseUpBudget(f) {
		lost += ", which uses up the budget"
	}
	if m.watching {
		return Wait{v1alpha1.CauseWatchingNodes, fmt.Sprintf(
			"%s; the rollout goes on once %d updated nodes for each loss have been available for %.0f minutes",
			lost, nodesPerLoss, LossWindow.Minutes())}
	}
	return Wait{v1alpha1.CauseNodesLost,
		lost + "; go back with `tack rollout undo`, or run `tack rollout resume` if the release is not to blame"}
}

// suspectsAfter returns the suspect revisions for a rollout of next that starts now. A suspect is a
// daemon's revision that was replaced before it was known not to take nodes down.
func (m *Machine) suspectsAfter(next string) []string {
	r := &m.state
	suspects := r.SuspectRevisions
	if m.spec.Daemon && (m.Unproven() || len(r.LostNodes) > 0 || m.withinWatch()) {
		suspects = append(suspects, r.Revision)
	}
	suspects = slices.DeleteFunc(suspects, func(revision string) bool { return revision == next })
	return suspects[max(len(suspects)-maxSuspects, 0):]
}

// SuspectStable adds the stable revision to the suspects.
func (m *Machine) SuspectStable() {
	if r := &m.state; !slices.Contains(r.SuspectRevisions, r.StableRevision) {
		r.SuspectRevisions = append(r.SuspectRevisions, r.StableRevision)
	}
}

// Suspects returns the revisions that may have taken nodes down, other than the target.
func (m *Machine) Suspects() []string {
	suspects := slices.Clone(m.state.SuspectRevisions)
	if m.Aborted() {
		suspects = append(suspects, m.state.Revision)
	}
	return slices.DeleteFunc(suspects, func(revision string) bool { return revision == m.Target() })
}
