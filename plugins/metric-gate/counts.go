package main

import "tack.dev/tack/abi"

// counts sums up the members. A subset with no pods says nothing about a revision, so it is left
// out of every count except empty, which counts such subsets that are updated or being updated.
type counts struct {
	members, empty int
	// begun counts the members that are updated or being updated. available counts the members that
	// are updated and available.
	begun, updated, available int
	// pods is how many the subsets have, or 0 for other kinds of member.
	pods int
}

func countMembers(req *abi.JudgeRequest) counts {
	c := counts{members: req.Total}
	for i := range req.Items {
		item := &req.Items[i]
		begun := item.Updated || item.Terminating
		if req.Workload.Kind == "UnitedDeployment" && item.Replicas == 0 {
			c.members--
			if begun {
				c.empty++
			}
			continue
		}
		c.pods += item.Replicas
		if begun {
			c.begun++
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
