package random

import (
	"fmt"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
)

// allocateRequest makes a request that a valid UnitedDeployment could send.
func allocateRequest(header abi.Common, example abi.Request, d *chooser, members []*chooser) abi.Request {
	mode := pick(d, abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive, abi.ModeReserve)
	req := &abi.AllocateRequest{Common: header, Mode: mode}
	req.Replicas = d.upTo(12) * pick(d, 1, 1, 1, 1, 1, 7, 1000)

	// Settings may name subsets, so include all of the example's subsets, and usually no others.
	var names []string
	if example, ok := example.(*abi.AllocateRequest); ok {
		for _, subset := range example.Subsets {
			names = append(names, subset.Name)
		}
	}
	if more := d.oneIn(3); !more && len(names) > 0 {
		members = members[:min(len(members), len(names))]
	}
	for i := 0; len(names) < max(len(members), 1); i++ {
		if name := fmt.Sprint("subset-", i); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	// A spec must leave one subset without an exact size or a maximum.
	open, unplaced := d.upTo(len(names)-1), req.Replicas
	for i, name := range names {
		d := member(members, i)
		subset := abi.Subset{Name: name, Size: d.upTo(req.Replicas/2 + 3)}
		subset.Ready = subset.Size - d.upTo(subset.Size)
		limited := d.oneIn(2) && i != open
		switch {
		case req.Mode != abi.ModeEven:
			bound(&subset, req, d, limited)
		case limited:
			subset.Exact = new(d.upTo(unplaced))
			unplaced -= *subset.Exact
		}
		req.Subsets = append(req.Subsets, subset)
	}

	standard, err := builtin.Allocate(req)
	if err != nil {
		panic(fmt.Sprintf("a random request has no answer: %v", err))
	}
	for i := range req.Subsets {
		req.Subsets[i].Default = standard.Sizes[req.Subsets[i].Name]
	}
	return req
}

// member returns a member's chooser. Past the end of the list, it returns a chooser that always
// takes the simplest option.
func member(members []*chooser, i int) *chooser {
	if i < len(members) {
		return members[i]
	}
	return &chooser{row: make([]int, rowLength)}
}

func bound(subset *abi.Subset, req *abi.AllocateRequest, d *chooser, limited bool) {
	subset.Min = d.upTo(req.Replicas/2 + 1)
	if room := d.upTo(req.Replicas/2 + 1); limited {
		subset.Max = new(subset.Min + room)
	}
	subset.Blocked = d.oneIn(3) && req.Mode != abi.ModeBounded
	switch {
	case req.Mode == abi.ModeReserve && subset.Blocked:
		subset.Reserved = d.upTo(subset.Size)
	case req.Mode == abi.ModeAdaptive && subset.Blocked:
		subset.Min = max(subset.Min, subset.Ready)
		subset.Max = new(subset.Min)
	case req.Mode == abi.ModeAdaptive && limited:
		subset.Min = max(subset.Min, min(subset.Ready, *subset.Max))
	case req.Mode == abi.ModeAdaptive:
		subset.Min = max(subset.Min, subset.Ready)
	}
}
