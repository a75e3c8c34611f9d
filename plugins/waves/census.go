package main

import (
	"time"

	"tack.dev/tack/abi"
)

// census is what the items say about the new revision.
type census struct {
	// taken counts the members that are released or updated, and done those of
	// them that are available.
	taken, done int
	// left counts the others that could still be taken.
	left int
	// members leaves out the subsets with no pods, which prove nothing, and so does
	// every count but hollow: how many of those are released or updated.
	members, hollow int
	// pods is how many the subsets have, or 0 for other kinds of member.
	pods int
	// lost is a node that the revision may have taken down, or nil.
	lost *abi.Item
	// awaited is a member that is taken but not available, or nil.
	awaited *abi.Item
	// crashing is the updated member with the most crashes, or nil.
	crashing *abi.Item

	// The rest leaves out pods that were created during the soak, or a growing
	// fleet would never finish one.

	// watched counts the members that are updated and available.
	watched int
	// relapsed is true if an updated member is not available.
	relapsed bool
	// latest is when the last of them became available, by its node's clock.
	latest time.Time
}

func takeCensus(req *abi.JudgeRequest, soaking time.Time) census {
	c := census{members: req.Total}
	var down *abi.Item
	stranded := 0
	for i := range req.Items {
		item := &req.Items[i]
		if req.Workload.Kind == "UnitedDeployment" && item.Replicas == 0 {
			c.members--
			if item.Updated || item.Terminating {
				c.hollow++
			}
			continue
		}
		c.pods += item.Replicas
		if item.NodeLost {
			c.lost = first(c.lost, item)
		}
		if item.Updated && crashes(item) > 0 && (c.crashing == nil || crashes(item) > crashes(c.crashing) ||
			crashes(item) == crashes(c.crashing) && item.Name < c.crashing.Name) {
			c.crashing = item
		}
		if !item.Updated && !item.Terminating {
			if !item.NodeNotReady {
				c.left++
			}
			continue
		}
		c.taken++
		watched := item.Updated && (soaking.IsZero() || !item.Created.After(soaking))
		switch {
		case item.Available && !item.Terminating:
			c.done++
			if watched {
				c.watched++
				if item.AvailableSince.After(c.latest) {
					c.latest = item.AvailableSince
				}
			}
		case item.NodeNotReady:
			stranded++
			down = first(down, item)
		default:
			c.awaited = first(c.awaited, item)
			c.relapsed = c.relapsed || watched
		}
	}
	// A few dead nodes must not stop a fleet, but when half of the updated ones
	// have gone down, the update may be why.
	if down != nil && 2*stranded >= c.taken {
		c.awaited, c.relapsed = first(c.awaited, down), true
	}
	return c
}

func crashes(item *abi.Item) int { return item.Restarts - item.RequestedRestarts }

// first picks by name, so that a reason does not change with the items' order.
func first(sofar, item *abi.Item) *abi.Item {
	if sofar != nil && sofar.Name < item.Name {
		return sofar
	}
	return item
}
