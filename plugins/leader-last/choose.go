package main

import (
	"fmt"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// group is the members of a request, sorted by role.
type group struct {
	// followers and leaders are the candidates. Those that are down come first, because they may be
	// using up the budget. Then come the youngest, and ties keep the request's order.
	followers, leaders []*abi.Item
	// down counts the followers that are down.
	down int
	// led is true if any member is a leader, whether or not it is a candidate.
	led bool
	// moving names a member that is being updated or is not available yet after its update. vacant
	// names a member that has no pod. Each is the first such member by name, or empty.
	moving, vacant string
}

func newGroup(items []abi.Item, s settings) group {
	var g group
	for i := range items {
		item := &items[i]
		leads := s.leads(item)
		g.led = g.led || leads
		switch {
		case item.Candidate && leads:
			g.leaders = append(g.leaders, item)
		case item.Candidate:
			g.followers = append(g.followers, item)
			if !serving(item) {
				g.down++
			}
		case item.Available && !item.Terminating:
		case item.Updated || item.Terminating:
			g.moving = first(g.moving, item.Name)
		case item.Created.IsZero():
			g.vacant = first(g.vacant, item.Name)
		}
		// Any other member is an old pod that something else holds back, such as a partition.
		// Waiting for that pod would not make it available.
	}
	for _, candidates := range [][]*abi.Item{g.followers, g.leaders} {
		slices.SortStableFunc(candidates, func(a, b *abi.Item) int {
			switch {
			case serving(a) == serving(b):
				return b.Created.Compare(a.Created)
			case serving(a):
				return 1
			}
			return -1
		})
	}
	return g
}

// memory is the plugin's state.
type memory struct {
	// Seen is true once any member has had the label. It tells an election in progress from a wrong
	// label in the settings.
	Seen bool `json:"seen,omitempty"`
	// Troubled is when the leader went down or disappeared, or zero.
	Troubled time.Time `json:"troubled,omitzero"`
}

// choose never selects a leader together with a follower. A partition or a judge's target cuts an
// answer short, and so always leaves the leader for later. Roles are read from the labels in every
// call, so a switchover needs no special handling.
func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	g := newGroup(req.Items, s)
	// Treat unreadable state as no state.
	m, _ := sdk.DecodeState[memory](req)
	m.Seen = m.Seen || g.led
	if !m.Seen && len(req.Items) > 1 && !req.Workload.Rollback {
		// The label may be the wrong one, and then any member that serves could be the leader.
		return abi.SelectResponse{Names: names(g.followers[:g.down]), Reason: "no ready member is updated, as " +
			s.noLeader(req) + "; correct the settings label and values, or take this plugin off the list"}, nil
	}
	if req.Purpose == abi.PurposeCanary {
		return abi.SelectResponse{Names: names(append(g.followers, g.leaders...))}, nil
	}
	fallen := len(g.leaders) > 0 && !serving(g.leaders[0])
	if fallen && req.Workload.Rollback && g.down == 0 {
		reason := "rolling back the leader " + g.leaders[0].Name + ", as it is down"
		return abi.SelectResponse{Names: names(g.leaders[:1]), Reason: reason}, nil
	}

	if troubled := fallen || m.Seen && !g.led; !troubled {
		m.Troubled = time.Time{}
	} else if m.Troubled.IsZero() {
		m.Troubled = req.Now
	}

	var resp abi.SelectResponse
	if end := m.Troubled.Add(s.Failover.Duration); !m.Troubled.IsZero() && req.Now.Before(end) {
		// Any follower that serves may be about to take over.
		awaited := "a new leader"
		if fallen {
			awaited = "the leader " + g.leaders[0].Name + " to be ready"
		}
		resp = abi.SelectResponse{
			Names:               names(g.followers[:g.down]),
			Reason:              "waiting until " + end.UTC().Format(time.RFC3339) + " for " + awaited,
			RequeueAfterSeconds: sdk.Seconds(end.Sub(req.Now)),
		}
	} else {
		resp = g.next(req, s)
	}
	resp.State = sdk.EncodeState(m)
	return resp, nil
}

func (g group) next(req *abi.SelectRequest, s settings) abi.SelectResponse {
	switch {
	case !g.led:
		return abi.SelectResponse{Names: names(g.followers), Reason: s.noLeader(req)}
	case len(g.leaders) == 0:
		return abi.SelectResponse{Names: names(g.followers), Reason: "updating followers"}
	}
	leader := g.leaders[0]
	// An ordinal may stay without a pod until a broken pod before it has been replaced.
	stuck := g.moving == "" && g.down == 0 && (req.Budget == 0 || len(g.followers) == 0)
	switch {
	case stuck && !serving(leader):
		reason := "the leader " + leader.Name + " is down and holds up the rest"
		return abi.SelectResponse{Names: []string{leader.Name}, Reason: reason}
	case len(g.followers) > 0:
		return abi.SelectResponse{Names: names(g.followers), Reason: "followers first; last is " + leader.Name}
	case g.moving != "" || g.vacant != "":
		reason := "waiting for " + first(g.moving, g.vacant) + " to be available; last is " + leader.Name
		return abi.SelectResponse{Reason: reason}
	}
	reason := "the followers are done; now the leader " + leader.Name
	return abi.SelectResponse{Names: []string{leader.Name}, Reason: reason}
}

// noLeader says where the plugin has looked for a leader without finding one.
func (s settings) noLeader(req *abi.SelectRequest) string {
	if req.Workload.Kind == "UnitedDeployment" {
		return fmt.Sprintf("no subset's workload has the label %s with a value of %q; "+
			"this plugin orders subsets here, and does not see the labels of their pods", s.Label, s.Values)
	}
	return fmt.Sprintf("no member has the label %s with a value of %q", s.Label, s.Values)
}

func serving(item *abi.Item) bool { return item.Ready || item.Available }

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
