package guest_test

import (
	"fmt"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

func TestCheckActions(t *testing.T) {
	type actions = []abi.Action
	move := func(item, peer string) abi.Action { return abi.Action{Name: "move", Item: item, Peer: peer} }
	items := []abi.Item{
		{Name: "a", Candidate: true, Ready: true}, {Name: "draining", Candidate: true, Ready: true, Draining: true},
		{Name: "starting", Created: time.Unix(1, 0)}, {Name: "vacant"},
	}
	var many actions
	for i := range abi.MaxActions + 1 {
		items = append(items, abi.Item{Name: fmt.Sprint(i), Candidate: true})
		many = append(many, move(fmt.Sprint(i), ""))
	}
	for name, tc := range map[string]struct {
		purpose abi.Purpose
		actions actions
		want    string
	}{
		"two actions for a named item": {"", actions{move("a", "draining"), {Name: "flush", Item: "a"}}, ""},
		"a peer that is not ready":     {abi.PurposeUpdate, actions{move("a", "starting")}, ""},
		"a draining item":              {abi.PurposeEvict, actions{move("draining", "a")}, ""},
		"as many as the limit":         {"", many[1:], ""},
		"more than the limit":          {"", many, "65 actions, over the limit of 64"},
		"an unknown action": {
			"", actions{{Name: "\x1b", Item: "a"}}, `unknown action "\x1b"; the Plugin declares ["move" "flush"]`,
		},
		"no item":                {"", actions{move("", "")}, `unknown item ""`},
		"an unknown item":        {"", actions{move("z", "")}, `unknown item "z"`},
		"no candidate":           {"", actions{move("starting", "")}, `"starting", which is not a candidate`},
		"an item that may stay":  {abi.PurposeEvict, actions{move("a", "")}, `"a", which is not draining`},
		"an unknown peer":        {"", actions{move("a", "z")}, `unknown peer "z"`},
		"a peer without a pod":   {"", actions{move("a", "vacant")}, `"vacant", which has no pod`},
		"its own peer":           {"", actions{move("a", "a")}, "both its item and its peer"},
		"again for another peer": {"", actions{move("a", "starting"), move("a", "draining")}, `"move" on "a" twice`},
		"for a canary":           {abi.PurposeCanary, actions{move("a", "")}, "for purpose canary"},
		"for a container":        {abi.PurposeRecreate, actions{move("a", "")}, "for purpose recreate"},
	} {
		t.Run(name, func(t *testing.T) {
			req := &abi.SelectRequest{Purpose: tc.purpose, Actions: []string{"move", "flush"}, Items: items}
			wantVerdict(t, guest.Check(req, &abi.SelectResponse{Names: []string{"a"}, Actions: tc.actions}), tc.want)
		})
	}
	t.Run("where none is declared", func(t *testing.T) {
		err := guest.Check(&abi.SelectRequest{Items: items}, &abi.SelectResponse{Actions: actions{move("a", "")}})
		wantVerdict(t, err, "the request offers none")
	})
}
