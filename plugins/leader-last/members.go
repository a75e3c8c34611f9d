package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"tack.dev/tack/abi"
)

// The names that the plugin uses if the Plugin object declares them.
const (
	signalLeader     = "leader"
	signalCaughtUp   = "caughtUp"
	actionSwitchover = "switchover"
)

type role int

const (
	follower role = iota
	leader
	// unknown is the role of a member whose signal has no value. Such a member may be a leader.
	unknown
)

// group is the members of a request, sorted by role.
type group struct {
	settings
	items []abi.Item
	now   time.Time
	// hasLeaderSignal and hasCaughtUpSignal say which signals the Plugin object declares.
	hasLeaderSignal, hasCaughtUpSignal bool

	// followers, leaders and unknowns are the candidates, each in this order:
	//
	//  1. those that are down, because they may be using up the budget;
	//  2. a former leader, because its switchover holds a unit of the budget;
	//  3. those that are not caught up;
	//  4. the youngest;
	//  5. in the request's order.
	followers, leaders, unknowns []*abi.Item
	// led is true if any member is a leader, whether or not it is a candidate.
	led bool
	// sharded is true if there are leaders in several sets of a RolloutGroup.
	sharded bool
	// behind has the members, other than leaders, that are not known to be caught up. It is empty
	// without the signal.
	behind []*abi.Item
	// moving names a member that is being updated or is not available yet after its update. vacant
	// names a member that has no pod, and switching one whose switchover is running. Each is the
	// first such member by name, or empty.
	moving, vacant, switching string
}

func newGroup(items []abi.Item, now time.Time, s settings) *group {
	g := &group{
		settings: s, items: items, now: now,
		hasLeaderSignal: declared(items, signalLeader), hasCaughtUpSignal: declared(items, signalCaughtUp),
	}
	var leadersSet string
	for i := range items {
		item := &items[i]
		role := g.role(item)
		// A leader that is stopping is about to cause an election.
		if role == leader && (!g.hasLeaderSignal || !item.Terminating) {
			g.sharded = g.sharded || g.led && item.Group != leadersSet
			g.led, leadersSet = true, item.Group
		}
		if role != leader && g.hasCaughtUpSignal && !g.lone() && !g.caughtUp(item) {
			g.behind = append(g.behind, item)
		}
		if item.Actions[actionSwitchover].Phase == abi.ActionRunning {
			g.switching = first(g.switching, item.Name)
		}
		g.add(item, role)
	}
	for _, candidates := range [][]*abi.Item{g.followers, g.leaders, g.unknowns} {
		slices.SortStableFunc(candidates, func(a, b *abi.Item) int {
			return cmp.Or(cmp.Compare(g.rank(a), g.rank(b)), b.Created.Compare(a.Created))
		})
	}
	return g
}

func (g *group) add(item *abi.Item, r role) {
	switch {
	case item.Candidate && r == leader:
		g.leaders = append(g.leaders, item)
	case item.Candidate && r == unknown && !g.lone(): // A lone member has no order to keep.
		g.unknowns = append(g.unknowns, item)
	case item.Candidate:
		g.followers = append(g.followers, item)
	case item.Available && !item.Terminating:
	case item.Group != "" && !item.Updated && item.Created.IsZero():
		// A RolloutGroup's member without a pod counts as terminating, even if it waits for another pod.
		g.vacant = first(g.vacant, item.Name)
	case item.Updated || item.Terminating:
		g.moving = first(g.moving, item.Name)
	case item.Created.IsZero():
		g.vacant = first(g.vacant, item.Name)
	}
	// Any other member is an old pod that something else holds back, such as a partition. Waiting for
	// that pod would not make it available.
}

func (g *group) rank(item *abi.Item) int {
	switch {
	case !serving(item):
		return 0
	case len(item.Actions) > 0:
		return 1
	case g.lags(item):
		return 2
	}
	return 3
}

func declared(items []abi.Item, signal string) bool {
	for i := range items {
		if _, ok := items[i].Signals[signal]; ok {
			return true
		}
	}
	return false
}

func (g *group) lone() bool { return len(g.items) == 1 }

func (g *group) role(item *abi.Item) role {
	if !g.hasLeaderSignal {
		if value, ok := item.Labels[g.Label]; ok && slices.Contains(g.Values, value) {
			return leader
		}
		return follower
	}
	switch value := item.Signals[signalLeader].Value; {
	case value == nil:
		return unknown
	case *value != 0:
		return leader
	}
	return follower
}

// caughtUp reports whether a follower could take over. Without the signal, any that serves could.
func (g *group) caughtUp(item *abi.Item) bool {
	value := item.Signals[signalCaughtUp].Value
	return serving(item) && !item.Terminating && (!g.hasCaughtUpSignal || value != nil && *value != 0)
}

// lags reports whether a member says that it is not caught up. One that gives no answer does not.
func (g *group) lags(item *abi.Item) bool {
	value := item.Signals[signalCaughtUp].Value
	return value != nil && *value == 0
}

// void reports whether a member has a signal that has not been sampled since the last disruption.
func void(item *abi.Item, name string) bool {
	signal, ok := item.Signals[name]
	return ok && signal.Value == nil && signal.SampledAt.IsZero()
}

// sampledSince reports whether a member's signals, whether values or errors, all describe that time
// or a later one. A void sample describes no time, and a value without a time describes the present.
func (g *group) sampledSince(item *abi.Item, t time.Time) bool {
	for _, name := range []string{signalLeader, signalCaughtUp} {
		signal, ok := item.Signals[name]
		if undated := signal.Value != nil && signal.SampledAt.IsZero(); ok && !undated && signal.SampledAt.Before(t) {
			return false
		}
	}
	return !g.now.Before(t)
}

// down returns the candidates that are not serving and are not known to lead.
func (g *group) down() []*abi.Item { return filter(slices.Concat(g.followers, g.unknowns), isDown) }

func (g *group) find(name string) *abi.Item {
	for i := range g.items {
		if g.items[i].Name == name {
			return &g.items[i]
		}
	}
	return nil
}

// members returns the members that match, whether or not they are candidates.
func (g *group) members(match func(*abi.Item) bool) (found []*abi.Item) {
	for i := range g.items {
		if match(&g.items[i]) {
			found = append(found, &g.items[i])
		}
	}
	return found
}

// noLeader says where the plugin has looked for a leader without finding one.
func (g *group) noLeader(kind string) string {
	switch {
	case g.hasLeaderSignal:
		silent := g.members(func(item *abi.Item) bool { return serving(item) && g.role(item) == unknown })
		if len(silent) > 0 {
			return "no leader is known: " + noValue(signalLeader, silent)
		}
		followers := g.members(func(item *abi.Item) bool { return g.role(item) == follower })
		if len(followers) > 0 {
			return "no leader is known: the signal leader is 0 for " + list(followers)
		}
		return "no leader is known"
	case kind == "UnitedDeployment":
		return fmt.Sprintf("no subset's workload has the label %s with a value of %q; "+
			"this plugin orders subsets here, and does not see the labels of their pods", g.Label, g.Values)
	}
	return fmt.Sprintf("no member has the label %s with a value of %q", g.Label, g.Values)
}

// awaitCatchUp names the members that are behind, or only those that are known to be if there are any.
func (g *group) awaitCatchUp() string {
	known := filter(g.behind, func(item *abi.Item) bool { return g.lags(item) || !serving(item) || item.Terminating })
	if len(known) > 0 {
		return "waiting for " + list(known) + " to catch up"
	}
	return "waiting for the followers to catch up: " + noValue(signalCaughtUp, g.behind)
}

// noValue names the members that lack a signal, and quotes the error of the first.
func noValue(signal string, items []*abi.Item) string {
	text := "the signal " + signal + " has no value for " + list(items)
	if cause := slices.MinFunc(items, byName).Signals[signal].Error; cause != "" {
		text += " (" + cause + ")"
	}
	return text
}

// maxListed is how many members a reason names.
const maxListed = 5

// list sorts by name, so that a reason does not change with the items' order.
func list(items []*abi.Item) string {
	sorted := names(items)
	slices.Sort(sorted)
	if len(sorted) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(sorted[:maxListed], ", "), len(sorted)-maxListed)
	}
	return strings.Join(sorted, ", ")
}

func serving(item *abi.Item) bool { return item.Ready || item.Available }

func isDown(item *abi.Item) bool { return !serving(item) }

func byName(a, b *abi.Item) int { return strings.Compare(a.Name, b.Name) }

func filter(items []*abi.Item, keep func(*abi.Item) bool) (kept []*abi.Item) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func names(items []*abi.Item) []string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = item.Name
	}
	return list
}

// first picks by name, so that a reason does not change with the items' order.
func first(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return min(a, b)
}
