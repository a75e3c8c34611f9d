package scenario

import (
	"errors"
	"fmt"
	"strings"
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

	Drains []DrainReport `json:"drains,omitempty"`
	// NotGoverned says why drains are not governed, although the workload asks
	// for that.
	NotGoverned string `json:"notGoverned,omitempty"`
	// UndosOwed describes the preparations that were never undone.
	UndosOwed []string `json:"undosOwed,omitempty"`

	Plugins  []v1alpha1.PluginUse `json:"plugins,omitempty"`
	Timeline []Step               `json:"timeline"`
}

// Err returns what has not finished: the rollout, a drain or an undo.
func (r *Report) Err() error {
	if !r.Outcome.Finished() {
		return fmt.Errorf("the rollout is %s", strings.ToLower(string(r.Outcome)))
	}
	for _, drain := range r.Drains {
		if !drain.Drained {
			return fmt.Errorf("the drain of %s is stuck", drain.Node)
		}
	}
	if len(r.UndosOwed) > 0 {
		return errors.New("an undo is still owed")
	}
	return nil
}

// DrainReport says how the drain of a node has gone.
type DrainReport struct {
	Node         string  `json:"node"`
	StartSeconds float64 `json:"startSeconds"`
	// Drained says that the node's pods are gone, and EndSeconds since when.
	// Otherwise Reason says why not.
	Drained    bool    `json:"drained"`
	EndSeconds float64 `json:"endSeconds,omitempty"`
	Reason     string  `json:"reason,omitempty"`
	// Evicted names the pods that the drain has taken. The rollout may have
	// taken others first.
	Evicted []string `json:"evicted,omitempty"`
}

// Step is the state after all that happened at one instant.
type Step struct {
	Seconds float64 `json:"seconds"`
	// Events are the scenario's own, such as a zone going down.
	Events []string `json:"events,omitempty"`
	// Notes say what drains, actions and undos have done. Retries that end in
	// the same way are left out.
	Notes []string `json:"notes,omitempty"`
	// OnlyNotes says that nothing else about the step is worth a line.
	OnlyNotes bool `json:"-"`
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
	// Drained says that a drain took the pod, and not the rollout.
	Drained bool `json:"drained,omitempty"`
}
