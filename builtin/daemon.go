package builtin

import (
	"cmp"

	"tack.dev/tack/abi"
)

// selectNodes orders a daemon's nodes. For an update, or to create pods:
//
//  1. those whose pod is not ready, as replacing it loses nothing;
//  2. by name.
//
// For a canary, first the nodes that are least likely to fail for reasons of their own:
//
//  1. nodes that are ready;
//  2. fewest restarts;
//  3. by name.
func selectNodes(req *abi.SelectRequest) (abi.SelectResponse, error) {
	if req.Purpose == abi.PurposeCanary {
		return inOrder(req, func(a, b *abi.Item) int {
			return cmp.Or(lastIf(a.NodeNotReady)-lastIf(b.NodeNotReady), cmp.Compare(a.Restarts, b.Restarts))
		}), nil
	}
	return inOrder(req, func(a, b *abi.Item) int { return lastIf(a.Ready) - lastIf(b.Ready) }), nil
}

// lastIf ranks the items for which a fact holds after the others.
func lastIf(fact bool) int {
	if fact {
		return 1
	}
	return 0
}
