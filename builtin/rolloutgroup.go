package builtin

import (
	"cmp"

	"tack.dev/tack/abi"
)

// selectInGroups orders the pods of a RolloutGroup:
//
//  1. pods that are not ready first;
//  2. those of a set whose update has begun;
//  3. by the name of the set;
//  4. highest ordinal first.
func selectInGroups(req *abi.SelectRequest) abi.SelectResponse {
	begun := map[string]bool{}
	for i := range req.Items {
		if item := &req.Items[i]; item.Updated || item.Terminating {
			begun[item.Group] = true
		}
	}
	rank := func(item *abi.Item) int {
		switch {
		case !item.Ready:
			return 0
		case begun[item.Group]:
			return 1
		}
		return 2
	}
	return inOrder(req, func(a, b *abi.Item) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Group, b.Group), cmp.Compare(b.Ordinal, a.Ordinal))
	})
}
