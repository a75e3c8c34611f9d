package main

import (
	"time"

	"tack.dev/tack/abi"
)

// counts sums up what the items say about the new revision.
type counts struct {
	// begun counts the members that are updated or being updated, and done counts those of them
	// that are available.
	begun, done int
	// left counts the other members that could still be updated.
	left int
	// A subset with no pods says nothing about a revision, so members and the other counts leave it
	// out. empty counts such subsets that are updated or being updated.
	members, empty int
	// pods is how many the subsets have, or 0 for other kinds of member.
	pods int
	// lost is a node that the revision may have taken down, or nil.
	lost *abi.Item
	// awaited is a member whose update has begun but that is not available, or nil.
	awaited *abi.Item
	// crashing is the updated member with the most crashes, or nil.
	crashing *abi.Item

	// The remaining fields leave out pods that were created during the soak. Otherwise a growing
	// fleet would never finish a soak.

	// watched counts the members that are updated and available.
	watched int
	// relapsed is true if an updated member is not available.
	relapsed bool
	// latest is when the last watched member became available, by its node's clock.
	latest time.Time
}

func countMembers(req *abi.JudgeRequest, soaking time.Time) counts {
	c := counts{members: req.Total}
	var down *abi.Item
	stranded := 0
	for i := range req.Items {
		item := &req.Items[i]
		if req.Workload.Kind == "UnitedDeployment" && item.Replicas == 0 {
			c.members--
			if item.Updated || item.Terminating {
				c.empty++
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
		c.begun++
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
	if down != nil && 2*stranded >= c.begun {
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
