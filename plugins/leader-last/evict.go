package main

import (
	"slices"

	"tack.dev/tack/abi"
)

// evict lets drains take the followers that can be spared, and never a leader that has another
// member beside it. A leader whose node is draining hands over first, and then goes as a follower.
func (d *decision) evict() abi.SelectResponse {
	if d.lone() {
		return answer(slices.Concat(d.followers, d.leaders), "")
	}
	leaders := d.members(func(item *abi.Item) bool { return d.role(item) == leader })
	if len(leaders) == 0 {
		return answer(nil, "all pods are guarded, as "+d.noLeader(d.req.Workload.Kind))
	}
	// Any follower may be about to take over from such a leader.
	if lost := filter(leaders, func(item *abi.Item) bool { return isDown(item) || item.Terminating }); len(lost) > 0 {
		return answer(nil, "all pods are guarded while the leader "+list(lost)+" is down")
	}

	reason := "the leader " + list(leaders) + " is guarded"
	if draining := filter(d.leaders, func(item *abi.Item) bool { return item.Draining }); len(draining) > 0 {
		reason += " until another member leads"
		if d.canSwitchOver() {
			resp, possible := d.switchOver(slices.MinFunc(draining, byName))
			if possible {
				return resp
			}
			// A follower that is evicted may come back on a node that stays.
			reason = resp.Reason
		}
	}
	followers, obstacle := d.spareFollowers()
	if obstacle != "" {
		reason += "; " + obstacle
	} else if len(d.unknowns) > 0 {
		reason += "; " + noValue(signalLeader, d.unknowns)
	}
	return answer(followers, reason)
}
