package main

import (
	"slices"
	"time"

	"tack.dev/tack/abi"
)

// switchover is a request that a leader hand over to a peer.
type switchover struct {
	Item string `json:"item"`
	Peer string `json:"peer"`
}

// settle is how long the roles may stay the same after a switchover that reported success.
const settle = 15 * time.Second

// canSwitchOver reports whether a leader must hand over before it goes.
func (d *decision) canSwitchOver() bool {
	return slices.Contains(d.req.Actions, actionSwitchover) && !d.lone()
}

// switchOver answers for a leader that is to hand over now. Possible is false if that needs a peer
// and there is none.
//
// Only the roles tell whether a switchover has worked. One that worked may fail when it is repeated,
// and one that reports success may have done nothing.
func (d *decision) switchOver(from *abi.Item) (_ abi.SelectResponse, possible bool) {
	switch state := from.Actions[actionSwitchover]; state.Phase {
	case abi.ActionRunning:
		return answer(nil, "waiting for the switchover from "+from.Name), true
	case abi.ActionSucceeded:
		if end := state.Since.Add(min(settle, d.Failover.Duration)); !d.sampledSince(from, end) {
			resp := answer(nil, "waiting for "+from.Name+" to step down after its switchover")
			resp.RequeueAfterSeconds = d.secondsUntilSampled(end)
			return resp, true
		}
		// Tack repeats an action that has succeeded only once an answer has left it out.
		d.memory.Switchover = switchover{}
		resp := answer(nil, from.Name+" still leads after its switchover, which will be tried again")
		resp.RequeueAfterSeconds = 1
		return resp, true
	}
	peer, wanted := d.peer(from)
	if peer == nil {
		return answer(nil, "the leader "+from.Name+" cannot hand over, as no "+wanted+
			" is available, caught up and on a node that is not draining"), false
	}
	d.memory.Switchover = switchover{from.Name, peer.Name}
	resp := answer(nil, "moving the leader from "+from.Name+" to "+peer.Name)
	resp.Actions = []abi.Action{{Name: actionSwitchover, Item: from.Name, Peer: peer.Name}}
	return resp, true
}

// peer chooses the next leader, or returns nil and says what it has looked for. Of the followers that
// are available, caught up and not draining, it takes:
//
//  1. in a rollout only an updated one, so that the leader moves once, unless no member is updated;
//  2. for a drain one on the stable revision, if there is one;
//  3. the one that it chose before;
//  4. the first by name.
//
// If the sets of a RolloutGroup have a leader each, the peer is of the leader's own set.
func (d *decision) peer(from *abi.Item) (_ *abi.Item, wanted string) {
	others := d.members(func(item *abi.Item) bool {
		return item != from && (!d.sharded || item.Group == from.Group)
	})
	wanted = "follower"
	evicting := d.req.Purpose == abi.PurposeEvict
	if updated := filter(others, func(item *abi.Item) bool { return item.Updated }); !evicting && len(updated) > 0 {
		others, wanted = updated, "updated follower"
	}
	fit := filter(others, func(item *abi.Item) bool {
		return d.role(item) == follower && item.Ready && item.Available && d.caughtUp(item) && !item.Draining
	})
	stable := filter(fit, func(item *abi.Item) bool { return item.Updated == d.req.Workload.Rollback })
	if evicting && len(stable) > 0 {
		fit = stable
	}
	if len(fit) == 0 {
		return nil, wanted
	}
	if before := d.find(d.memory.Switchover.Peer); slices.Contains(fit, before) {
		return before, wanted
	}
	return slices.MinFunc(fit, byName), wanted
}

// keepSwitchover adds a switchover that has begun to an answer, with the same peer. Leaving it out
// would be a change of mind, which undoes it and lets it run again.
func (d *decision) keepSwitchover(resp abi.SelectResponse) abi.SelectResponse {
	s := d.memory.Switchover
	if len(resp.Actions) > 0 || s == (switchover{}) {
		return resp
	}
	if item, peer := d.find(s.Item), d.find(s.Peer); d.mayAsk(item, peer) && d.stillWanted(item, peer, resp.Names) {
		resp.Actions = []abi.Action{{Name: actionSwitchover, Item: s.Item, Peer: s.Peer}}
	} else {
		d.memory.Switchover = switchover{}
	}
	return resp
}

// mayAsk reports whether the request allows a switchover between two members.
func (d *decision) mayAsk(item, peer *abi.Item) bool {
	return d.canSwitchOver() && item != nil && peer != nil && item != peer && item.Candidate &&
		(item.Draining || d.req.Purpose != abi.PurposeEvict) && (peer.Ready || !peer.Created.IsZero())
}

func (d *decision) stillWanted(item, peer *abi.Item, chosen []string) bool {
	named := slices.Contains(chosen, item.Name)
	// A prepared member holds a unit of the budget, and must not keep it from one that has to go first.
	inTheWay := !named && slices.ContainsFunc(d.followers, func(follower *abi.Item) bool {
		return serving(follower) && slices.Contains(chosen, follower.Name)
	})
	switch item.Actions[actionSwitchover].Phase {
	case abi.ActionRunning:
		return true
	case abi.ActionSucceeded:
		return !inTheWay
	case abi.ActionFailed:
		// The attempt has made the samples void. Keep its back-off until new ones show what it did.
		unclear := void(item, signalLeader) ||
			d.role(item) == leader && (void(peer, signalLeader) || void(peer, signalCaughtUp))
		return unclear && !named && !inTheWay
	}
	return false
}
