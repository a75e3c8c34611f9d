package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// MaxDeletes bounds the pods that one reconcile replaces, as in Kubernetes' own
// DaemonSet controller.
const MaxDeletes = 250

// Member is a node that should run the daemon.
type Member struct {
	Node *corev1.Node
	// Pods are the daemon's pods on the node, in the order of ByNode.
	Pods []*corev1.Pod
	// Updated says that the first pod is as the rollout's target would make it.
	Updated bool
	// Approved says that the node's next pod will have the target revision. While the node has no pod, it
	// keeps counting towards a judge's target, as it did while its last pod was terminating.
	Approved bool
	// Stuck says that the rollout has stopped waiting for this node. See IsStuck.
	Stuck bool
}

// Class is the state of a member in a rollout.
type Class int

// The classes. Terminating pods matter only on a node that has no other.
const (
	// NoPod is a node without a pod.
	NoPod Class = iota
	// Terminating is a node whose pods are all terminating.
	Terminating
	// SeveralPods is a node with more than one pod that is not terminating.
	SeveralPods
	// Starting has an updated pod that is not available.
	Starting
	// Available has an updated pod that is available.
	Available
	// OldUnready has an old pod that is not ready. Replacing the pod uses no more of the budget.
	OldUnready
	// OldReady has an old pod that is ready, however briefly. Replacing the pod counts against the budget.
	OldReady
	// Stuck is left alone. Stuck members beyond Rules.ToleratedStuck count against the budget.
	Stuck
	// NodeNotReady is a node that is not ready. It counts against the budget only if it is in Rules.Lost.
	NodeNotReady

	classes
)

// Rules are the settings in which a DaemonSet and an ExtendedDaemonSet differ.
type Rules struct {
	// MaxUnavailable is how many members may be without an available pod.
	MaxUnavailable int
	// MinReady is how long an updated pod must be ready to be available.
	MinReady time.Duration
	// ReplaceOnNotReadyNodes makes an unready old pod a candidate for update even when its node is not ready.
	ReplaceOnNotReadyNodes bool
	// Lost are the nodes that the rollout may have taken down. They count against the budget whether or not
	// they are members.
	Lost []v1alpha1.LostNode
	// UnavailableElsewhere is how many nodes that are not members count against the budget.
	UnavailableElsewhere int
	// ToleratedStuck is how many stuck members do not count against the budget.
	ToleratedStuck int
	// Memo may be nil.
	Memo *ProgressMemo
}

// Fleet is a daemon's members, each with its class.
type Fleet struct {
	// Items are in the order of the members. An item is named after its node, because a member does not
	// always have a pod.
	Items []abi.Item

	members []Member
	classes []Class
	rules   Rules
	counts  [classes]int
	// departed are the nodes that have the target revision but are no longer members.
	departed []abi.Item
}

// NewFleet classifies the members, which must be sorted by node. It requests a requeue for the time at which
// the next pod becomes available.
func NewFleet(members []Member, rules Rules, now time.Time, requeue *requeue.Time) *Fleet {
	f := &Fleet{Items: make([]abi.Item, len(members)), members: members, rules: rules}
	f.classes = make([]Class, len(members))
	lost := sets.Set[string]{}
	for _, n := range rules.Lost {
		lost.Insert(n.Name)
	}
	for i := range members {
		member, item := &members[i], &f.Items[i]
		if len(member.Pods) == 0 {
			*item = items.New(member.Node.Name, nil, member.Node)
			item.Terminating = member.Approved
		} else {
			*item = items.New(member.Node.Name, member.Pods[0], member.Node)
			progress := rules.Memo.Of(member.Pods[0], items.ProgressOf)
			progress.AddTo(item, member.Pods[0], rules.MinReady, now, requeue)
			if progress.Failing {
				items.AddFailures(item, member.Pods[0], nil)
			}
			item.Updated = member.Updated && !item.Terminating
		}
		class := NodeNotReady
		if !item.NodeNotReady {
			class = classifyPods(member, item)
		}
		// Only a node with a single pod counts as available. An updated pod on a node that is not ready does
		// not count either, because the pod may have cut the node off and still be reported as ready.
		if class == SeveralPods || (class == NodeNotReady && item.Updated) {
			item.Available, item.AvailableSince = false, time.Time{}
		}
		item.Candidate = class == OldReady || class == OldUnready
		if class == NodeNotReady && rules.ReplaceOnNotReadyNodes {
			item.Candidate = classifyPods(member, item) == OldUnready
		}
		item.NodeLost = lost.Has(item.Name)
		f.classes[i] = class
		f.counts[class]++
	}
	return f
}

// SetDeparted records nodes that judges must see although they are not members. down are the nodes that have the
// target revision and stopped being members when they went down. Every other lost node is added too.
func (f *Fleet) SetDeparted(down []Member, now time.Time, requeue *requeue.Time) {
	f.departed = NewFleet(down, f.rules, now, requeue).Items
	if len(f.rules.Lost) == 0 {
		return
	}
	seen := sets.Set[string]{}
	for _, m := range slices.Concat(f.members, down) {
		seen.Insert(m.Node.Name)
	}
	for _, n := range f.rules.Lost {
		if !seen.Has(n.Name) {
			seen.Insert(n.Name)
			f.departed = append(f.departed,
				abi.Item{Name: n.Name, Node: n.Name, Updated: true, NodeNotReady: true, NodeLost: true})
		}
	}
}

func classifyPods(member *Member, item *abi.Item) Class {
	switch {
	case member.Stuck:
		return Stuck
	case len(member.Pods) == 0:
		return NoPod
	case item.Terminating:
		return Terminating
	case len(member.Pods) > 1 && member.Pods[1].DeletionTimestamp == nil:
		return SeveralPods
	case item.Updated && item.Available:
		return Available
	case item.Updated:
		return Starting
	case item.Ready:
		return OldReady
	}
	return OldUnready
}

// Member returns the member for a node, or nil.
func (f *Fleet) Member(node string) *Member {
	i, found := slices.BinarySearchFunc(f.members, node,
		func(m Member, name string) int { return cmp.Compare(m.Node.Name, name) })
	if !found {
		return nil
	}
	return &f.members[i]
}

// Count returns how many members are in any of the classes.
func (f *Fleet) Count(of ...Class) int {
	total := 0
	for _, class := range of {
		total += f.counts[class]
	}
	return total
}

// Unavailable returns how many nodes count against the budget.
func (f *Fleet) Unavailable() int {
	stuck := max(f.Count(Stuck)-f.rules.ToleratedStuck, 0)
	down := f.Count(NoPod, Terminating, SeveralPods, Starting, OldUnready)
	return down + stuck + len(f.rules.Lost) + f.rules.UnavailableElsewhere
}

// Budget returns how many more ready pods may be taken down.
func (f *Fleet) Budget() int { return max(f.rules.MaxUnavailable-f.Unavailable(), 0) }

// Step describes the fleet to strategy.Decider.Advance, which approves members by node name.
func (f *Fleet) Step() strategy.Step {
	step := strategy.Step{
		Items: f.Items, Departed: f.departed, Budget: f.Budget(),
		Usage: &strategy.BudgetUsage{MaxUnavailable: f.rules.MaxUnavailable, Spent: f.Unavailable()},
	}
	step.Empty = len(f.Items)+len(f.departed) == 0
	return step
}

// Remark says, for the Ready condition, how many members are nodes that are not ready.
func (f *Fleet) Remark() string {
	if f.Count(NodeNotReady) == 0 {
		return ""
	}
	return fmt.Sprintf("everything is updated and available, apart from the %d of %d nodes that are not ready",
		f.Count(NodeNotReady), len(f.Items))
}

// ChargeReplacementsInProgress charges the gate's quotas for the successors of old pods that are
// terminating or already gone.
func (f *Fleet) ChargeReplacementsInProgress(gate *admission.Gate) {
	for i := range f.Items {
		if item := &f.Items[i]; item.Terminating && !item.NodeNotReady {
			gate.Charge(item.Name)
		}
	}
}

// First returns the first member of any of the classes, or nil.
func (f *Fleet) First(of ...Class) *Member {
	if i := slices.IndexFunc(f.classes, func(class Class) bool { return slices.Contains(of, class) }); i >= 0 {
		return &f.members[i]
	}
	return nil
}
