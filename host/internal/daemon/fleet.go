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
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/items"
	"tack.dev/tack/host/internal/strategy"
)

// MaxDeletes bounds the pods that one pass replaces, as in Kubernetes' own
// DaemonSet controller.
const MaxDeletes = 250

// Member is a node that should run the daemon.
type Member struct {
	Node *corev1.Node
	// Pods are the daemon's pods on it, in the order of ByNode.
	Pods []*corev1.Pod
	// Updated says that the first pod is as the rollout's target would make it.
	Updated bool
	// Released says that the node's next pod will be updated. While it has none
	// it then counts towards a judge's target, as it did while the last one stopped.
	Released bool
	// Stuck says that the node is given up on for now. See IsStuck.
	Stuck bool
}

// Class is how a member stands in a rollout.
type Class int

// The classes. Terminating pods matter only on a node that has no other.
const (
	// Empty has no pod.
	Empty Class = iota
	// Leaving has only terminating pods.
	Leaving
	// Crowded has several pods.
	Crowded
	// Starting has an updated pod that is not available.
	Starting
	// Done has an updated pod that is available.
	Done
	// Broken has an old pod that is not ready, and so is free to take.
	Broken
	// Old has an old pod that is ready, however briefly. Taking it costs budget.
	Old
	// Stuck is left alone, and costs budget beyond Rules.ToleratedStuck.
	Stuck
	// Away is a node that is not ready. It costs budget only if it is lost.
	Away

	classes
)

// Rules are where the two kinds of daemon differ.
type Rules struct {
	// MaxUnavailable is how many members may be without an available pod.
	MaxUnavailable int
	// MinReady is how long an updated pod must be ready to be available.
	MinReady time.Duration
	// ReplaceAway offers an old pod that is not ready even if its node is not either.
	ReplaceAway bool
	// Lost are the losses that count against the budget, whether or not they are members.
	Lost []v1alpha1.LostNode
	// Spent is how much of the budget other nodes than the members use up.
	Spent int
	// ToleratedStuck is how many stuck members cost no budget.
	ToleratedStuck int
}

// Fleet is a daemon's members, classed.
type Fleet struct {
	// Items are in the order of the members. An item is named after its node, which
	// unlike a pod is always there.
	Items []abi.Item

	members []Member
	classes []Class
	rules   Rules
	counts  [classes]int
	// departed are the nodes that have the target, but are no members.
	departed []abi.Item
}

// Survey classes the members, which are sorted by node, and sets the alarm for when
// one of them will become available.
func Survey(members []Member, rules Rules, now time.Time, next *alarm.Alarm) *Fleet {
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
			item.Terminating = member.Released
		} else {
			*item = items.New(member.Node.Name, member.Pods[0], member.Node)
			items.AddProgress(item, member.Pods[0], rules.MinReady, now, next)
			items.AddTrouble(item, member.Pods[0], nil)
			item.Updated = member.Updated && !item.Terminating
		}
		class := Away
		if !item.NodeNotReady {
			class = classifyPods(member, item)
		}
		// A kubelet can go on calling a pod ready on a node that the pod has cut off.
		if class == Crowded || (class == Away && item.Updated) {
			item.Available, item.AvailableSince = false, time.Time{}
		}
		item.Candidate = class == Old || class == Broken
		if class == Away && rules.ReplaceAway {
			item.Candidate = classifyPods(member, item) == Broken
		}
		item.NodeLost = lost.Has(item.Name)
		f.classes[i] = class
		f.counts[class]++
	}
	return f
}

// Depart tells the judges of nodes that have the target, but are no members as they
// have gone down, and of the lost nodes that are not even among those.
func (f *Fleet) Depart(down []Member, now time.Time, next *alarm.Alarm) {
	f.departed = Survey(down, f.rules, now, next).Items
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
		return Empty
	case item.Terminating:
		return Leaving
	case len(member.Pods) > 1 && member.Pods[1].DeletionTimestamp == nil:
		return Crowded
	case item.Updated && item.Available:
		return Done
	case item.Updated:
		return Starting
	case item.Ready:
		return Old
	}
	return Broken
}

// Member returns the member on a node, or nil.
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
	return f.Count(Empty, Leaving, Crowded, Starting, Broken) + stuck + len(f.rules.Lost) + f.rules.Spent
}

// Budget returns how many more ready pods may be taken down.
func (f *Fleet) Budget() int { return max(f.rules.MaxUnavailable-f.Unavailable(), 0) }

// Step describes the fleet to strategy.Pass.Advance, which releases node names.
func (f *Fleet) Step() strategy.Step {
	step := strategy.Step{
		Items: f.Items, Departed: f.departed, Budget: f.Budget(),
		Ledger: &strategy.Ledger{MaxUnavailable: f.rules.MaxUnavailable, Spent: f.Unavailable()},
	}
	step.Empty = len(f.Items)+len(f.departed) == 0
	return step
}

// Remark says, for the Ready condition, how many members are on nodes that are down.
func (f *Fleet) Remark() string {
	if f.Count(Away) == 0 {
		return ""
	}
	return fmt.Sprintf("everything is updated and available, apart from the %d of %d nodes that are not ready",
		f.Count(Away), len(f.Items))
}

// ChargeBegun tells a gate of the nodes whose old pod is going or gone.
func (f *Fleet) ChargeBegun(gate *admission.Gate) {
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
