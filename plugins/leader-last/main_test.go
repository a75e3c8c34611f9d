package main

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/plugintest"
)

func TestCases(t *testing.T) {
	t.Run("native", func(t *testing.T) { plugintest.RunCasesNatively(t, "cases", plugin.Decide) })
	t.Run("sandbox", func(t *testing.T) { plugintest.Load(t, plugintest.Build(t, ".")).RunCases(t, "cases") })
}

func TestTheLeaderGoesLastWhereverItMoves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := make([]abi.Item, rapid.IntRange(1, 7).Draw(t, "pods"))
		anyPod := rapid.IntRange(0, len(items)-1)
		for i := range items {
			items[i] = abi.Item{
				Name: fmt.Sprint(i), Candidate: true, Ready: true, Available: true,
				Created: time.Unix(int64(anyPod.Draw(t, "age")), 0),
			}
		}
		leader, req := anyPod.Draw(t, "leader"), &abi.SelectRequest{Items: items}
		for slices.ContainsFunc(items, func(item abi.Item) bool { return item.Candidate }) {
			items[leader].Labels = nil
			if next := anyPod.Draw(t, "switchover"); items[next].Available {
				leader = next
			}
			items[leader].Labels = map[string]string{"role": "leader"}
			req.Budget = rapid.IntRange(1, 3).Draw(t, "budget")
			resp, err := plugin.Decide(req)
			if err == nil {
				err = plugintest.Check(req, resp)
			}
			if err != nil {
				t.Fatal(err)
			}
			chosen := resp.(*abi.SelectResponse).Names
			for _, item := range items {
				if slices.Contains(chosen, items[leader].Name) && item.Name != items[leader].Name &&
					(!item.Updated || !item.Available) {
					t.Fatalf("the leader goes before %+v", item)
				}
			}
			if len(chosen) == 0 {
				starting := slices.IndexFunc(items, func(item abi.Item) bool { return !item.Available })
				if starting < 0 {
					t.Fatalf("waiting for nothing: %+v", resp)
				}
				items[starting].Ready, items[starting].Available = true, true
			}
			for i := range items {
				if slices.Contains(chosen[:min(len(chosen), req.Budget)], items[i].Name) {
					items[i] = abi.Item{Name: items[i].Name, Updated: true}
				}
			}
			req.State = resp.Remarks().State
		}
	})
}
