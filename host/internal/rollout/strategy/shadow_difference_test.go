package strategy

import (
	"testing"

	"tack.dev/tack/abi"
)

func TestHowSelectionsDiffer(t *testing.T) {
	type answer = abi.SelectResponse
	move, flush := abi.Action{Name: "move", Item: "a", Peer: "b"}, abi.Action{Name: "flush", Item: "a"}
	for name, tc := range map[string]struct {
		purpose          abi.Purpose
		shadow, enforced answer
		want             string
	}{
		"the order of an update matters": {
			abi.PurposeUpdate, answer{Names: []string{"a", "b"}}, answer{Names: []string{"b", "a"}},
			"[a b], where now has [b a]",
		},
		"the order of evictions does not": {
			abi.PurposeEvict, answer{Names: []string{"a", "b"}}, answer{Names: []string{"b", "a"}}, "",
		},
		"the order of actions does not": {
			abi.PurposeUpdate, answer{Actions: []abi.Action{move, flush}},
			answer{Actions: []abi.Action{flush, move}}, "",
		},
		"an action in place of a name": {
			abi.PurposeEvict, answer{Actions: []abi.Action{flush}}, answer{Names: []string{"a"}},
			"none with actions [flush(a)], where now has [a] with actions none",
		},
		"another peer": {
			abi.PurposeUpdate, answer{Actions: []abi.Action{{Name: "move", Item: "a", Peer: "c"}}},
			answer{Actions: []abi.Action{move}},
			"none with actions [move(a,c)], where now has none with actions [move(a,b)]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			call := shadowCall{
				question: question{abi.HookSelect, tc.purpose}, enforced: &tc.enforced, counterpart: "now",
			}
			if got := call.difference(&tc.shadow); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
