package random

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
)

var (
	hooks    = []abi.Hook{abi.HookAllocate, abi.HookSelect, abi.HookJudge}
	purposes = []abi.Purpose{
		abi.PurposeUpdate, abi.PurposeRecreate, abi.PurposeCanary, abi.PurposeCreate, abi.PurposeEvict,
		abi.PurposeRemove,
	}
	errCrash = &guest.Error{Reason: guest.ReasonFailed, Message: "panic"}
)

func search(t *testing.T, s Search, ask func(abi.Request) runner.Outcome) Result {
	t.Helper()
	s.Description.Purposes, s.Count = purposes, 600
	s.Ask = func(_ context.Context, req abi.Request) runner.Outcome { return ask(req) }
	result, err := s.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func answer(req abi.Request) runner.Outcome {
	return runner.Outcome{Response: req.Hook().NewResponse()}
}

// illegal returns the first of the ABI's promises that a request breaks.
func illegal(req abi.Request) error {
	data, err := casefile.Case{Request: req}.YAML()
	if err != nil {
		return err
	}
	if _, err := casefile.Read("-", strings.NewReader(string(data)), ""); err != nil {
		return err
	}
	header, items, evicting, removing := req.Header(), guest.Items(req), false, false
	clones := header.Workload.Kind == cloneSet
	switch req := req.(type) {
	case *abi.AllocateRequest:
		standard, err := builtin.Allocate(req)
		for _, s := range req.Subsets {
			if s.Ready > s.Size || s.Reserved > s.Size || s.Max != nil && *s.Max < s.Min ||
				s.Default != standard.Sizes[s.Name] {
				return fmt.Errorf("subset %s contradicts itself", s.Name)
			}
		}
		return errors.Join(err, guest.Check(req, &standard))
	case *abi.SelectRequest:
		if !items[0].Candidate {
			return errors.New("there is nothing to select")
		}
		evicting, removing = req.Purpose == abi.PurposeEvict, req.Purpose == abi.PurposeRemove
		if (evicting || removing) && req.Budget == 0 ||
			len(req.Actions) > 0 && !evicting && req.Purpose != abi.PurposeUpdate {
			return errors.New("the budget or the actions do not fit the purpose")
		}
	case *abi.JudgeRequest:
		if req.Total != len(items) || header.Workload.Rollback {
			return errors.New("the total is wrong, or a rollback is judged")
		}
	}
	for i, item := range items {
		switch {
		case i > 0 && item.Candidate && !items[i-1].Candidate,
			item.Candidate && (item.Terminating || !item.Available && evicting),
			item.Candidate && item.Updated && !evicting && !removing,
			(item.Group != "") != (header.Workload.Kind == rolloutGroup), item.Cordoned && !item.Draining,
			item.Created.IsZero() && len(item.Conditions)+len(item.Actions) > 0,
			item.Available && !item.Ready,
			clones && (item.Ordinal != 0 || item.Created.IsZero() && (item.Node != "" || evicting || removing)),
			clones && evicting && item.Candidate && !item.Draining, removing && item.Terminating,
			item.NodeLost && (!item.NodeNotReady || header.Workload.Rollback || item.Name != item.Node),
			item.Created.IsZero() && (item.Updated || item.Ready),
			item.Created.After(header.Now), item.AvailableSince.After(header.Now),
			item.RequestedRestarts > item.Restarts, item.ReadyReplicas > item.Replicas:
			return fmt.Errorf("item %s contradicts itself", item.Name)
		}
	}
	return nil
}

func TestSomeJudgesHearOfALostNode(t *testing.T) {
	lost := false
	search(t, Search{Hook: abi.HookJudge, Seed: 1}, func(req abi.Request) runner.Outcome {
		items := req.(*abi.JudgeRequest).Items
		lost = lost || slices.ContainsFunc(items, func(item abi.Item) bool { return item.NodeLost })
		return answer(req)
	})
	if !lost {
		t.Error("no item has nodeLost")
	}
}

// A plugin with many signals and actions must not exhaust a row of the genome.
func TestGroupsDrainsSignalsConditionsAndActionsAreDrawn(t *testing.T) {
	example := &abi.SelectRequest{Items: []abi.Item{{Name: "x", Signals: map[string]abi.Signal{}}}}
	for name := range strings.FieldsSeq("a b c d e f g h") {
		example.Actions, example.Items[0].Signals[name] = append(example.Actions, name), abi.Signal{Value: new(7.0)}
	}
	seen, asked := map[string]bool{}, 0
	s := Search{
		Hook: abi.HookSelect, Examples: []abi.Request{example},
		Description: abi.Description{Conditions: []string{"Up"}},
	}
	search(t, s, func(req abi.Request) runner.Outcome {
		if asked++; asked%20 == 0 { // The check is slow for requests this large.
			if err := illegal(req); err != nil {
				t.Fatalf("%v: %+v", err, req)
			}
		}
		for _, item := range guest.Items(req) {
			signal, evicting := item.Signals["a"], req.(*abi.SelectRequest).Purpose == abi.PurposeEvict
			removing := req.(*abi.SelectRequest).Purpose == abi.PurposeRemove
			for what, drawn := range map[string]bool{
				"a second set":                    item.Group == "web-b",
				"an updated pod to drain":         evicting && item.Candidate && item.Updated && item.Draining,
				"a node that an autoscaler takes": item.Draining && !item.Cordoned,
				"an updated pod to remove":        removing && item.Candidate && item.Updated,
				"a missing clone":                 strings.HasPrefix(item.Name, "web-new-"),
				"the example's value":             signal.Value != nil && *signal.Value == 7,
				"a failed sample":                 signal.Error != "" && !signal.SampledAt.IsZero(),
				"a void sample":                   signal.Error != "" && signal.SampledAt.IsZero() && item.Ready,
				"a false condition":               item.Conditions["Up"] == "False",
				"a failed action":                 item.Actions["a"].Phase == abi.ActionFailed,
			} {
				seen[what] = seen[what] || drawn
			}
		}
		return answer(req)
	})
	for what, drawn := range seen {
		if !drawn {
			t.Errorf("no request has %s", what)
		}
	}
}

func TestAnIllegalActionIsFoundAndShrunk(t *testing.T) {
	s := Search{Hook: abi.HookSelect, Examples: []abi.Request{&abi.SelectRequest{Actions: []string{"move"}}}}
	// This plugin forgets that its peer may have no pod.
	result := search(t, s, func(req abi.Request) runner.Outcome {
		resp := &abi.SelectResponse{}
		if r := req.(*abi.SelectRequest); r.Purpose == abi.PurposeUpdate && len(r.Actions) > 0 && len(r.Items) > 1 {
			resp.Actions = []abi.Action{{Name: "move", Item: r.Items[0].Name, Peer: r.Items[1].Name}}
		}
		return runner.Outcome{Response: resp, Err: guest.Check(req, resp)}
	})
	if len(guest.Items(result.Failing)) != 2 || !strings.Contains(result.Failure.Err.Error(), "has no pod") {
		t.Errorf("got %+v", result)
	}
}

func TestRequestsAreLegalAndFollowFromTheSeed(t *testing.T) {
	for _, hook := range hooks {
		t.Run(string(hook), func(t *testing.T) {
			var runs [3][]abi.Request
			for i, seed := range []uint64{1, 1, 2} {
				search(t, Search{Hook: hook, Seed: seed}, func(req abi.Request) runner.Outcome {
					runs[i] = append(runs[i], req)
					return answer(req)
				})
			}
			if len(runs[0]) != 600 || !reflect.DeepEqual(runs[0], runs[1]) || reflect.DeepEqual(runs[0], runs[2]) {
				t.Error("the requests do not follow from the seed and the count")
			}
			for _, req := range runs[0] {
				if err := illegal(req); err != nil {
					t.Fatalf("%v: %+v", err, req)
				}
			}
		})
	}
}

func TestAFailureIsShrunk(t *testing.T) {
	example := &abi.SelectRequest{
		Common: abi.Common{Settings: []byte(`{"a":1}`), Signals: map[string]abi.Signal{"errors": {Value: new(0.5)}}},
		Items:  []abi.Item{{Name: "x", Labels: map[string]string{"role": "primary"}}},
	}
	has := func(match func(abi.Item) bool) func(abi.Request) bool {
		return func(req abi.Request) bool { return slices.ContainsFunc(guest.Items(req), match) }
	}
	for name, tc := range map[string]struct {
		hook    abi.Hook
		crashes func(abi.Request) bool
		members int
	}{
		"on no members":   {abi.HookJudge, func(req abi.Request) bool { return len(guest.Items(req)) == 0 }, 0},
		"on many members": {abi.HookSelect, func(req abi.Request) bool { return len(guest.Items(req)) > 9 }, 10},
		"on an example's label": {abi.HookSelect, has(func(i abi.Item) bool {
			return i.Labels["role"] == "primary"
		}), 1},
		"on a crashing update": {abi.HookJudge, has(func(i abi.Item) bool {
			return i.Updated && !i.Ready && i.Restarts > 0
		}), 1},
		"on a missing signal": {abi.HookJudge, func(req abi.Request) bool {
			return req.Header().Signals["errors"].Value == nil
		}, 0},
		"on its own state": {abi.HookJudge, func(req abi.Request) bool {
			return string(req.Header().State) == "2"
		}, 0},
		"on a blocked subset": {abi.HookAllocate, func(req abi.Request) bool {
			return slices.ContainsFunc(req.(*abi.AllocateRequest).Subsets, func(s abi.Subset) bool { return s.Blocked })
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			result := search(t, Search{Hook: tc.hook, Examples: []abi.Request{example}},
				func(req abi.Request) runner.Outcome {
					if tc.crashes(req) {
						return runner.Outcome{Err: errCrash}
					}
					state := map[string]string{"": "1", "1": "2"}[string(req.Header().State)]
					return runner.Outcome{Response: &abi.JudgeResponse{State: json.RawMessage(state)}}
				})
			req := result.Failing
			if req == nil {
				t.Fatal("nothing was found")
			}
			members := len(guest.Items(req))
			if req, ok := req.(*abi.AllocateRequest); ok {
				members = len(req.Subsets)
			}
			if err := illegal(req); err != nil || !tc.crashes(req) || members != tc.members ||
				string(req.Header().Settings) != `{"a":1}` {
				t.Errorf("got %+v (%v)", req, err)
			}
		})
	}
}

func TestAPluginsOwnErrorIsCountedAndNoFailure(t *testing.T) {
	result := search(t, Search{Hook: abi.HookJudge}, func(abi.Request) runner.Outcome {
		return runner.Outcome{Err: errCrash, Refused: true}
	})
	if result.Failing != nil || result.Refused != 600 || !errors.Is(result.Refusal, errCrash) {
		t.Errorf("got %+v", result)
	}
}

func TestShrinkingWaitsOutFewTimeouts(t *testing.T) {
	timeouts := 0
	result := search(t, Search{Hook: abi.HookSelect}, func(req abi.Request) runner.Outcome {
		if len(guest.Items(req)) < 20 {
			return answer(req)
		}
		timeouts++
		return runner.Outcome{Err: &guest.Error{Reason: guest.ReasonTimedOut}}
	})
	if result.Failing == nil || timeouts > 11 {
		t.Errorf("got %+v after %d timeouts", result, timeouts)
	}
}
