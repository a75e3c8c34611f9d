package builtin

import (
	"cmp"
	"slices"

	"tack.dev/tack/abi"
)

// Select orders all the candidates and leaves none out, because the host applies the budget after
// the last plugin has answered. The order for subsets and containers is:
//
//  1. lowest ordinal first;
//  2. by name.
func Select(req *abi.SelectRequest) (abi.SelectResponse, error) {
	switch req.Workload.Kind {
	case "StatefulSet":
		return selectOrdinals(req)
	case "CloneSet":
		return selectClones(req)
	case "RolloutGroup":
		return selectInGroups(req), nil
	case "DaemonSet", "ExtendedDaemonSet":
		return selectNodes(req)
	}
	return inOrder(req, func(a, b *abi.Item) int { return cmp.Compare(a.Ordinal, b.Ordinal) }), nil
}

// inOrder names every candidate, sorted by compare and then by name.
func inOrder(req *abi.SelectRequest, compare func(a, b *abi.Item) int) abi.SelectResponse {
	var candidates []*abi.Item
	for i := range req.Items {
		if req.Items[i].Candidate {
			candidates = append(candidates, &req.Items[i])
		}
	}
	slices.SortFunc(candidates, func(a, b *abi.Item) int {
		if order := compare(a, b); order != 0 {
			return order
		}
		return cmp.Compare(a.Name, b.Name)
	})
	names := make([]string, len(candidates))
	for i, item := range candidates {
		names[i] = item.Name
	}
	return abi.SelectResponse{Names: names}
}
