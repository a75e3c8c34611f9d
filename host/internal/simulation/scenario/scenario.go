// Package scenario plays one rollout on a simulated cluster and reports on it.
// Its errors name the flags of "tack simulate".
package scenario

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/kube"
)

// MaxSize bounds the nodes of a scenario, and the replicas.
const MaxSize = 10_000

// Scenario is a workload, a change to it, and what happens meanwhile. Times that
// are durations count from the change.
type Scenario struct {
	// From is created first, and To is applied over it. If To is nil, the
	// change is a new image, unless KeepImage is set.
	From, To  *Manifest
	KeepImage bool
	Plugins   simulation.Plugins
	// Rules, if set, is the built-in plugin. It serves for each Plugin object with that source, and
	// under its own name, unless Plugins or a Plugin object has that name.
	Rules strategy.Plugin

	// Nodes is the number of nodes, or zero for the default. Zones is at least
	// one.
	Nodes, Zones int
	// NodeLabels holds label values that are assigned to the nodes round robin.
	NodeLabels map[string][]string
	// PodLabels and PodAnnotations go by the name of a pod, or of its node.
	PodLabels, PodAnnotations map[string]labels.Set

	// Start is when the change is made.
	Start time.Time
	// Pods is how the pods of the new template behave. Old pods are healthy,
	// and take the same time to start and stop.
	Pods    kube.Behavior
	Outages []Outage
	Drains  []Drain
	Scales  []Scale
	Signals []Signal

	// PodSignals, Results and Effects script the application in the pods. An
	// action or an undo takes ActionTime, and succeeds unless Results say
	// otherwise.
	PodSignals []PodSignal
	Results    []ActionScript
	Effects    []Effect
	ActionTime time.Duration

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

// Drain cordons a node and evicts its pods, as kubectl does.
type Drain struct {
	// Node is a node's name, or that of a pod that runs on it when the change is made.
	Node  string
	After time.Duration
}

// Scale sets the workload's replicas, as an autoscaler does.
type Scale struct {
	Replicas int32
	After    time.Duration
}

// UpdatedPods is the PodSignal.Pods that stands for the pods of the new template.
const UpdatedPods = "updated"

// PodSignal is what some pods report under a name, from some time on.
type PodSignal struct {
	// Pods is a pod's name, a node's name, UpdatedPods, or empty for all pods.
	Pods string
	Signal
}

// ActionID names an action or its undo.
type ActionID struct {
	Name string
	Undo bool
}

// Flag returns the flag that scripts the result.
func (id ActionID) Flag() string {
	if id.Undo {
		return "--undo"
	}
	return "--action"
}

// Result is how an attempt at an action or an undo ends.
type Result string

// The results.
const (
	// Succeed takes effect, and says so.
	Succeed Result = "succeed"
	// Fail has no effect, and says so.
	Fail Result = "fail"
	// Hang has no effect, and times out.
	Hang Result = "hang"
	// Unseen takes effect, and times out all the same.
	Unseen Result = "unseen"
)

// ActionScript is the result of the attempts that begin from some time on.
type ActionScript struct {
	ActionID
	After  time.Duration
	Result Result
}

// Effect is a signal that an action or an undo sets on its pod, or on its peer.
type Effect struct {
	ActionID
	OnPeer bool
	Signal Signal
}
