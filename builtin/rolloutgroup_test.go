package builtin_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
)

func TestAGroupIsUpdatedOneSetAfterAnother(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		req := &abi.SelectRequest{Common: abi.Common{Workload: abi.Workload{Kind: "RolloutGroup"}}}
		for _, set := range []string{"a", "b", "c"} {
			for ordinal := range rapid.IntRange(0, 12).Draw(t, "replicas") {
				updated := rapid.IntRange(0, 9).Draw(t, "updated") == 0
				req.Items = append(req.Items, abi.Item{
					Name: fmt.Sprint(set, "-", ordinal), Group: set, Ordinal: ordinal,
					Ready: true, Updated: updated, Candidate: !updated,
				})
			}
		}
		var taken []abi.Item
		for slices.ContainsFunc(req.Items, func(item abi.Item) bool { return item.Candidate }) {
			req.Items = rapid.Permutation(req.Items).Draw(t, "order")
			resp, err := builtin.Select(req)
			if err != nil || len(resp.Names) == 0 {
				t.Fatalf("got %+v, %v", resp, err)
			}
			isFirst := func(item abi.Item) bool { return item.Name == resp.Names[0] }
			next := &req.Items[slices.IndexFunc(req.Items, isFirst)]
			for _, earlier := range taken {
				switched := taken[len(taken)-1].Group != next.Group
				if earlier.Group == next.Group && (switched || earlier.Ordinal < next.Ordinal) {
					t.Fatalf("%s goes after %+v", next.Name, taken)
				}
			}
			next.Candidate, next.Updated = false, true
			taken = append(taken, *next)
		}
	})
}
