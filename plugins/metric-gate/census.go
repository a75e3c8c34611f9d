package main

import "tack.dev/tack/abi"

// census counts the members. A subset with no pods proves nothing, so it counts
// only as hollow, and only once it is released or updated.
type census struct {
	members, hollow int
	// taken counts the members that are released or updated, and available those
	// that are updated and available.
	taken, updated, available int
	// pods is how many the subsets have, or 0 for other kinds of member.
	pods int
}

func takeCensus(req *abi.JudgeRequest) census {
	c := census{members: req.Total}
	for i := range req.Items {
		item := &req.Items[i]
		taken := item.Updated || item.Terminating
		if req.Workload.Kind == "UnitedDeployment" && item.Replicas == 0 {
			c.members--
			if taken {
				c.hollow++
			}
			continue
		}
		c.pods += item.Replicas
		if taken {
			c.taken++
		}
		if item.Updated {
			c.updated++
			if item.Available {
				c.available++
			}
		}
	}
	return c
}
