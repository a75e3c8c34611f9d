// Zone-by-zone is a Tack plugin that updates one zone at a time, and lets node
// drains take one zone at a time. A zone is the nodes with one value of a label,
// a set of a RolloutGroup, or a subset of a UnitedDeployment. Package zones makes
// the decision.
package main

import (
	"errors"
	"fmt"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

// The values of the setting by.
const (
	byNodeLabel = "nodeLabel"
	byGroup     = "group"
)

type settings struct {
	// Soak is how long a finished zone must stay available before the next one
	// starts. The default is not to wait.
	Soak sdk.Duration `json:"soak"`
	// By says what a zone is: nodeLabel, the default, or group.
	By string `json:"by"`
	// NodeLabel is the key of the node label that names a zone. The default is zones.Label.
	NodeLabel string `json:"nodeLabel"`
}

var plugin = sdk.Plugin[settings]{
	Name:              "zone-by-zone",
	Version:           "1.2.0",
	Purposes:          []abi.Purpose{abi.PurposeUpdate, abi.PurposeEvict},
	Labels:            sdk.None,
	NodeLabels:        []string{zones.Label},
	NodeLabelSettings: []string{"nodeLabel"},
	Validate:          validate,
	Select:            choose,
}

func init() { sdk.Register(plugin) }

func main() {}

func validate(s settings) error {
	switch {
	case s.By != "" && s.By != byNodeLabel && s.By != byGroup:
		return fmt.Errorf("by is %.64q; it must be nodeLabel or group, and a label's key goes in nodeLabel", s.By)
	case s.By == byGroup && s.NodeLabel != "":
		return errors.New("nodeLabel has no effect when by is group; remove one of them")
	case strings.ContainsAny(s.NodeLabel, "=: "):
		return fmt.Errorf("nodeLabel is %.64q; give only the key, as in {nodeLabel: example.com/rack}", s.NodeLabel)
	}
	return nil
}

func choose(req *abi.SelectRequest, s settings) (abi.SelectResponse, error) {
	if s.By == byGroup && req.Workload.Kind != "RolloutGroup" {
		return abi.SelectResponse{}, errors.New("by is group, but only a RolloutGroup has groups; remove that setting")
	}
	if s.NodeLabel != "" && noNodeHas(req.Items, s.NodeLabel) {
		return abi.SelectResponse{}, fmt.Errorf(
			"no member's node has the label %s, so all would be one zone; correct the setting nodeLabel", s.NodeLabel)
	}
	options := zones.Options{Soak: s.Soak.Duration, ByGroup: s.By == byGroup, NodeLabel: s.NodeLabel}
	if req.Purpose == abi.PurposeEvict {
		return zones.Evict(req, options), nil
	}
	return zones.Select(req, options), nil
}

// noNodeHas reports whether some members have nodes, and none of those has a label.
func noNodeHas(items []abi.Item, key string) bool {
	placed := false
	for i := range items {
		if items[i].NodeLabels[key] != "" {
			return false
		}
		placed = placed || items[i].Node != ""
	}
	return placed
}
