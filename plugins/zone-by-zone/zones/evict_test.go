package zones_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/plugintest"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

func podIn(name, zone string) abi.Item {
	return abi.Item{
		Name: name, Node: "node-" + zone, NodeLabels: map[string]string{zones.Label: zone},
		Candidate: true, Ready: true, Available: true, Draining: true,
	}
}

func evict(t interface{ Fatal(args ...any) }, req *abi.SelectRequest) []string {
	resp := zones.Evict(req, zones.Options{})
	if err := plugintest.Check(req, &resp); err != nil {
		t.Fatal(err)
	}
	if resp.State != nil {
		req.State = resp.State
	}
	return resp.Names
}

func TestDrainsEndAndTakeFromOneZoneAtATime(t *testing.T) {
	anyZone := rapid.SampledFrom([]string{"a", "b", "c"})
	rapid.Check(t, func(t *rapid.T) {
		req := &abi.SelectRequest{Purpose: abi.PurposeEvict}
		for i := range rapid.IntRange(1, 9).Draw(t, "pods") {
			req.Items = append(req.Items, podIn(fmt.Sprint("pod-", i), anyZone.Draw(t, "zone")))
		}
		left := map[int]string{} // the zone that each unavailable member was evicted from
		for slices.ContainsFunc(req.Items, func(item abi.Item) bool { return item.Draining }) {
			named := evict(t, req)
			next := slices.IndexFunc(req.Items, func(item abi.Item) bool {
				return item.Draining && slices.Contains(named, item.Name)
			})
			if next >= 0 && (len(left) == 0 || rapid.Bool().Draw(t, "evict")) {
				zone := req.Items[next].NodeLabels[zones.Label]
				for i, from := range left {
					if now, placed := req.Items[i].NodeLabels[zones.Label]; from != zone || placed && now != zone {
						t.Fatalf("zone %s loses a pod while %+v, from zone %s, is down", zone, req.Items[i], from)
					}
				}
				req.Items[next], left[next] = abi.Item{Name: req.Items[next].Name}, zone
				continue
			}
			if len(left) == 0 {
				t.Fatalf("stuck with state %s and items %+v", req.State, req.Items)
			}
			i := rapid.SampledFrom(slices.Sorted(maps.Keys(left))).Draw(t, "replacement")
			if item := &req.Items[i]; item.Node == "" {
				item.Node, item.NodeLabels = "spare", map[string]string{zones.Label: anyZone.Draw(t, "new zone")}
			} else {
				item.Candidate, item.Ready, item.Available = true, true, true
				delete(left, i)
			}
		}
	})
}

func TestAWorkloadTooLargeToRememberWaitsForEachReplacementsNode(t *testing.T) {
	for _, size := range []int{500, 5000} {
		req := &abi.SelectRequest{Purpose: abi.PurposeEvict}
		for i := range size {
			req.Items = append(req.Items, podIn(fmt.Sprint("ingester-", i), fmt.Sprint(i%2)))
		}
		all := len(evict(t, req))
		req.Items[0] = abi.Item{Name: "ingester-0"}
		absent := len(evict(t, req))
		req.Items[0].Node, req.Items[0].NodeLabels = "spare", map[string]string{zones.Label: "0"}
		if placed := len(evict(t, req)); all != size || absent != 0 || placed != size/2-1 {
			t.Errorf("of %d pods, %d, then %d and then %d may go", size, all, absent, placed)
		}
	}
}
