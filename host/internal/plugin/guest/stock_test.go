package guest_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	extism "github.com/extism/go-sdk"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/plugintest"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

const zoneByZone = "../../../../plugins/zone-by-zone"

// stockHost is a warm instance on Extism's own Go SDK, with its timeout on.
type stockHost struct{ *extism.Plugin }

func newStockHost(tb testing.TB, wasm []byte) stockHost {
	manifest := extism.Manifest{
		Wasm: []extism.Wasm{extism.WasmData{Data: wasm}}, Timeout: uint64(time.Minute.Milliseconds()),
	}
	plugin, err := extism.NewPlugin(tb.Context(), manifest, extism.PluginConfig{EnableWasi: true}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = plugin.Close(tb.Context()) })
	return stockHost{plugin}
}

func (h stockHost) decide(req abi.Request) (abi.Response, error) {
	input, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	code, output, err := h.Call(string(req.Hook()), input)
	if err != nil || code != 0 {
		return nil, fmt.Errorf("status %d: %w", code, err)
	}
	resp := req.Hook().NewResponse()
	return resp, json.Unmarshal(output, resp)
}

// fleet is a daemon in the middle of a rollout over three zones: the first is
// finished and the second half done. Nodes and pods carry the labels that a
// managed cluster gives them.
func fleet(nodes int) *abi.SelectRequest {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	req := &abi.SelectRequest{Purpose: abi.PurposeUpdate, Budget: max(nodes/20, 1), Common: abi.Common{
		ABI: abi.Version, Now: now, State: []byte(`{"revision":"agent-7d9c6b5f48","zone":"eu-west-1b"}`),
		Workload: abi.Workload{
			Kind: "ExtendedDaemonSet", Namespace: "monitoring", Name: "agent",
			Revision: "agent-7d9c6b5f48", RolloutStarted: now.Add(-time.Hour),
		},
	}}
	var updated []abi.Item
	for i := range nodes {
		node := fmt.Sprintf("ip-10-%d-%d-%d.eu-west-1.compute.internal", i%3, i/250, i%250)
		zone := "eu-west-1" + string(rune('a'+i%3))
		created := now.Add(-time.Duration(600+i) * time.Second)
		item := abi.Item{
			Name: fmt.Sprintf("agent-%05x", i*7919%0xfffff), Node: node, Created: created,
			Ready: true, Available: true, AvailableSince: created.Add(20 * time.Second),
			Labels: map[string]string{
				"app.kubernetes.io/name": "agent", "app.kubernetes.io/instance": "monitoring",
				"app.kubernetes.io/managed-by": "Helm", "controller-revision-hash": "5c8f7d6b94",
			},
			NodeLabels: map[string]string{
				"kubernetes.io/hostname": node, "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux",
				"beta.kubernetes.io/arch": "amd64", "beta.kubernetes.io/os": "linux",
				"node.kubernetes.io/instance-type": "m7i.2xlarge", "beta.kubernetes.io/instance-type": "m7i.2xlarge",
				"topology.kubernetes.io/region": "eu-west-1", zones.Label: zone, "topology.ebs.csi.aws.com/zone": zone,
				"eks.amazonaws.com/nodegroup": fmt.Sprint("pool-", i%7), "eks.amazonaws.com/capacityType": "ON_DEMAND",
			},
		}
		if item.Updated = i%3 == 0 || i%6 == 1; item.Updated {
			updated = append(updated, item)
		} else {
			item.Candidate = true
			req.Items = append(req.Items, item)
		}
	}
	req.Items = append(req.Items, updated...)
	return req
}

func TestAnSDKModuleRunsOnAStockExtismHost(t *testing.T) {
	t.Parallel()
	host := newStockHost(t, plugintest.Build(t, zoneByZone))
	cases, err := casefile.ReadDir(zoneByZone + "/cases")
	if err != nil {
		t.Fatal(err)
	}
	// One instance answers them all, as such a host does not restore memory.
	for _, c := range cases {
		if err := c.Verify(host.decide(c.Request)); err != nil {
			t.Errorf("%s: %v", c.Position, err)
		}
	}
}
