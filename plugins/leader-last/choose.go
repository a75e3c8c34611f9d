package main

import (
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
)

// memory is the state of select.
type memory struct {
	// Seen is true once any member has been the leader. It tells an election in progress from a wrong
	// label in the settings.
	Seen bool `json:"seen,omitempty"`
	// Troubled is when the leader went down or disappeared, or zero.
	Troubled time.Time `json:"troubled,omitzero"`
	// Switchover is what the last answer asked for. Requests do not show an action's peer.
	Switchover switchover `json:"switchover,omitzero"`
	// Blocked is the member that a rollback is waiting for.
	Blocked blocked `json:"blocked,omitzero"`
}

type blocked struct {
	Item  string    `json:"item"`
	Since time.Time `json:"since"`
}

// decision is one call of select.
type decision struct {
	*group
	req    *abi.SelectRequest
	memory memory
}

// choose reads the roles anew in every call, so it follows a leader that moves for any reason.
func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	// Treat unreadable state as no state.
	m, _ := sdk.DecodeState[memory](req)
	d := &decision{group: newGroup(req.Items, req.Now, s), req: req, memory: m}
	if req.Purpose == abi.PurposeEvict {
		resp := d.keepSwitchover(d.evict())
		if d.memory != m {
			resp.State = sdk.EncodeState(d.memory)
		}
		return resp, nil
	}

	d.memory.Seen = m.Seen || d.led
	switch {
	case !d.hasLeaderSignal && !d.memory.Seen && len(req.Items) > 1 && !req.Workload.Rollback:
		// The label may be the wrong one, and then any member that serves could be the leader.
		return answer(d.down(), "no ready member is updated, as "+d.noLeader(req.Workload.Kind)+
			"; correct the settings label and values, or take this plugin off the list"), nil
	case req.Purpose == abi.PurposeCanary && d.leaderUnknown():
		return answer(d.down(), d.noLeader(req.Workload.Kind)), nil
	case req.Purpose == abi.PurposeCanary:
		return answer(slices.Concat(d.followers, d.leaders), ""), nil
	case d.fallen() && req.Workload.Rollback && len(d.down()) == 0:
		return answer(d.leaders[:1], "rolling back the leader "+d.leaders[0].Name+", as it is down"), nil
	}
	resp := d.keepSwitchover(d.update())
	resp.State = sdk.EncodeState(d.memory)
	return resp, nil
}

func answer(items []*abi.Item, reason string) abi.SelectResponse {
	return abi.SelectResponse{Names: names(items), Reason: reason}
}

// fallen reports whether a leader that is still to be updated is down.
func (g *group) fallen() bool { return len(g.leaders) > 0 && !serving(g.leaders[0]) }

// leaderUnknown reports whether the signal shows no leader among several members.
func (g *group) leaderUnknown() bool { return g.hasLeaderSignal && !g.led && !g.lone() }

// update gives a leader that is down or gone the time to recover or be replaced, and then goes on.
func (d *decision) update() abi.SelectResponse {
	m := &d.memory
	if troubled := d.fallen() || d.leaderUnknown() || m.Seen && !d.led; !troubled {
		m.Troubled = time.Time{}
	} else if m.Troubled.IsZero() {
		m.Troubled = d.now
	}
	end := m.Troubled.Add(d.Failover.Duration)
	waiting := !m.Troubled.IsZero() && d.now.Before(end)

	var resp abi.SelectResponse
	switch {
	case d.leaderUnknown() && waiting && !d.req.Workload.Rollback:
		// A member that is down and gives no answer may be the leader.
		resp = answer(filter(d.followers, isDown), d.noLeader(d.req.Workload.Kind))
	case d.leaderUnknown():
		return answer(d.down(), d.noLeader(d.req.Workload.Kind))
	case waiting:
		// Any follower that serves may be about to take over.
		awaited := "a new leader"
		if d.fallen() {
			awaited = "the leader " + d.leaders[0].Name + " to be ready"
		}
		resp = answer(d.down(), "waiting until "+end.UTC().Format(time.RFC3339)+" for "+awaited)
	default:
		return d.next()
	}
	resp.RequeueAfterSeconds = sdk.Seconds(end.Sub(d.now))
	return resp
}

// next never selects a leader together with a follower. A partition or a judge's target cuts an
// answer short, and so always leaves the leader for later.
func (d *decision) next() abi.SelectResponse {
	down, followers := d.down(), len(d.followers)+len(d.unknowns)
	// An ordinal may stay without a pod until a broken pod before it has been replaced. In a
	// RolloutGroup, a pod that is down holds up the other sets whatever the budget. A CloneSet's
	// budget includes its surge, so it is not 0 even if no ready pod can go.
	exhausted := d.req.Budget == 0 || d.req.Workload.Kind == "RolloutGroup" || d.req.Workload.Kind == "CloneSet"
	stuck := d.moving == "" && len(down) == 0 && (exhausted || followers == 0)
	switch {
	case stuck && d.fallen():
		return answer(d.leaders[:1], "the leader "+d.leaders[0].Name+" is down and holds up the rest")
	case len(d.followers) > 0 || len(down) > 0:
		return d.updateFollowers(down)
	case len(d.unknowns) > 0:
		return d.awaitRoles()
	case len(d.leaders) == 0:
		return abi.SelectResponse{}
	}
	last := d.leaders[0]
	switch {
	case d.moving != "" || d.vacant != "":
		return answer(nil, "waiting for "+first(d.moving, d.vacant)+" to be available; last is "+last.Name)
	case len(d.behind) > 0 && !d.req.Workload.Rollback:
		return answer(nil, d.awaitCatchUp()+"; last is "+last.Name)
	case !d.canSwitchOver():
		return answer(d.leaders[:1], "the followers are done; now the leader "+last.Name)
	}
	resp, _ := d.switchOver(last)
	// The revision that is being rolled back may be why the leader cannot move.
	if d.req.Workload.Rollback && d.switching == "" {
		tried := len(resp.Actions) == 0 || last.Actions[actionSwitchover].Phase == abi.ActionFailed
		if d.overdue(last, &resp) && tried {
			return answer(d.leaders[:1], "rolling back the leader "+last.Name+", which has not handed over in time")
		}
	}
	return resp
}

func (d *decision) updateFollowers(down []*abi.Item) abi.SelectResponse {
	ready, obstacle := d.spareFollowers()
	chosen := slices.Concat(down, ready)
	switch {
	case obstacle != "":
		return answer(chosen, obstacle)
	case !d.led:
		return answer(chosen, d.noLeader(d.req.Workload.Kind))
	case len(d.leaders) == 0:
		return answer(chosen, "updating followers")
	}
	return answer(chosen, "followers first; last is "+d.leaders[0].Name)
}

// spareFollowers returns the serving followers that may go, and why any other may not.
func (d *decision) spareFollowers() (_ []*abi.Item, obstacle string) {
	ready := filter(d.followers, serving)
	rollback := d.req.Workload.Rollback && d.req.Purpose != abi.PurposeEvict
	switch {
	case d.switching != "":
		return nil, "waiting for the switchover from " + d.switching
	case len(d.behind) > 0 && !rollback:
		// A follower that lags protects nothing, and replacing it may be the fix.
		return filter(ready, d.lags), d.awaitCatchUp()
	}
	return ready, ""
}

// awaitRoles keeps the members that serve and may be leaders. A rollback takes them one at a time in
// the end, as their revision may be why they give no answer.
func (d *decision) awaitRoles() abi.SelectResponse {
	resp := answer(nil, "waiting to learn who is a follower: "+noValue(signalLeader, d.unknowns))
	next := slices.MinFunc(d.unknowns, byName)
	if d.req.Workload.Rollback && d.moving == "" && d.switching == "" && d.overdue(next, &resp) {
		return answer([]*abi.Item{next}, "rolling back "+next.Name+", which has not said in time whether it leads")
	}
	return resp
}

// overdue reports whether a member has held up a rollback for as long as a failover may take. That
// time is measured by the samples, so that a void one never ends it. Until then, it sets the timer of
// resp.
func (d *decision) overdue(item *abi.Item, resp *abi.SelectResponse) bool {
	if d.memory.Blocked.Item != item.Name {
		d.memory.Blocked = blocked{item.Name, d.now}
	}
	end := d.memory.Blocked.Since.Add(d.Failover.Duration)
	if len(d.members(func(m *abi.Item) bool { return serving(m) && !d.sampledSince(m, end) })) == 0 {
		return true
	}
	if resp.RequeueAfterSeconds == 0 {
		resp.RequeueAfterSeconds = d.secondsUntilSampled(end)
	}
	return false
}

// resample is how often the plugin looks for newer samples. Tack does not wake it for a sample that
// repeats the last.
const resample = 5 * time.Second

// secondsUntilSampled says when to look for samples that describe the given time.
func (g *group) secondsUntilSampled(t time.Time) int {
	if g.now.Before(t) {
		return sdk.Seconds(t.Sub(g.now))
	}
	return sdk.Seconds(resample)
}
