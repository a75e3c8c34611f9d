package scenario

import (
	"time"

	"tack.dev/tack/host/api/v1alpha1"
)

// Outcome is how a rollout ends.
type Outcome string

// The outcomes.
const (
	Complete         Outcome = "Complete"
	PartitionReached Outcome = "PartitionReached"
	Paused           Outcome = "Paused"
	Aborted          Outcome = "Aborted"
	Stuck            Outcome = "Stuck"
)

// Finished reports whether the workload has become what its spec asks for.
func (o Outcome) Finished() bool { return o == Complete || o == PartitionReached }

// Report is what "tack simulate -o json" prints. Seconds count from Start.
type Report struct {
	// OnePerNode says that the workload is a daemon.
	OnePerNode bool      `json:"-"`
	Kind       string    `json:"kind"`
	Namespace  string    `json:"namespace"`
	Name       string    `json:"name"`
	Nodes      int       `json:"nodes"`
	Zones      int       `json:"zones"`
	Pods       int       `json:"pods"`
	Start      time.Time `json:"start"`

	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason"`
	// DurationSeconds is when a pod or the phase last changed.
	DurationSeconds float64 `json:"durationSeconds"`
	// Approximate means that a long wait was sampled, and so may have ended
	// late.
	Approximate bool `json:"approximate,omitempty"`
	// WorstUnavailable is the largest number of pods that were unavailable at
	// once, and WorstAtSeconds is when that first happened.
	WorstUnavailable int     `json:"worstUnavailable"`
	WorstAtSeconds   float64 `json:"worstAtSeconds"`

	Plugins  []v1alpha1.PluginUse `json:"plugins,omitempty"`
	Timeline []Step               `json:"timeline"`
}

// Step is the state after all that happened at one instant.
type Step struct {
	Seconds float64 `json:"seconds"`
	// Events are the scenario's own, such as a zone going down.
	Events []string `json:"events,omitempty"`
	// Replaced has the pods that were deleted or began an update in place.
	Replaced []Pod `json:"replaced,omitempty"`
	// Updated counts the pods of the new template, ready or not.
	Updated     int    `json:"updated"`
	Unavailable int    `json:"unavailable"`
	Phase       string `json:"phase"`
	Reason      string `json:"reason"`
}

// Pod identifies a pod and where it runs.
type Pod struct {
	Name    string `json:"name"`
	Node    string `json:"node,omitempty"`
	Zone    string `json:"zone,omitempty"`
	Subset  string `json:"subset,omitempty"`
	InPlace bool   `json:"inPlace,omitempty"`
}
