// Package scenario plays one rollout on a simulated cluster and reports on it.
// Its errors name the flags of "tack simulate".
package scenario

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/kube"
)

// MaxSize bounds the nodes of a scenario, and the replicas.
const MaxSize = 10_000

// Scenario is a workload, a change to it, and what happens meanwhile. Times that
// are durations count from the change.
type Scenario struct {
	// From is created first, and To is applied over it. If To is nil, the
	// change is a new image.
	From, To *Manifest
	Plugins  simulation.Plugins

	// Nodes is the number of nodes, or zero for the default. Zones is at least
	// one.
	Nodes, Zones int
	// NodeLabels holds label values that are assigned to the nodes round robin.
	NodeLabels map[string][]string
	// PodLabels holds labels by the name of a pod, or of its node.
	PodLabels map[string]labels.Set

	// Start is when the change is made.
	Start time.Time
	// Pods is how the pods of the new template behave. Old pods are healthy,
	// and take the same time to start and stop.
	Pods    kube.Behavior
	Outages []Outage
	Signals []Signal
	// StuckAfter is how long no pod may change before the simulation gives up.
	StuckAfter time.Duration
	// Progress, if set, is called after each instant from the change on, with the
	// number of pods that the workload should have.
	Progress func(step Step, pods int)
}

// Outage takes the nodes of a zone down, or brings them back.
type Outage struct {
	Zone  string
	After time.Duration
	Over  bool
}

// Signal is what every plugin gets under a name, from some time on.
type Signal struct {
	Name  string
	After time.Duration
	abi.Signal
}
