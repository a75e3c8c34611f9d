package faults

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/pods"
)

// freshness is what the checker knows about the samples of signals.
type freshness struct {
	// samples maps the manager's time of each sample to the true time.
	samples map[int64]time.Time
	// voidBefore is the time of the last disruption or action that Tack itself has made.
	voidBefore time.Time
	// born holds the true time at which each pod was created.
	born map[types.UID]time.Time
	// shown holds the members that a plugin was last shown as ready, and when.
	shown map[string]time.Time
}

func (c *checker) voided(at time.Time) {
	if at.After(c.voidBefore) {
		c.voidBefore = at
	}
}

// checkSamples checks that no value in a request is older than a disruption or an action that Tack has seen.
func (c *checker) checkSamples(items []abi.Item) {
	if len(c.samples) == 0 {
		return
	}
	void, why := c.voidBefore, "its own last disruption or action"
	later := func(at time.Time, what string) {
		if at.After(void) && at.Before(c.horizon(c.reconciling)) {
			void, why = at, what
		}
	}
	for i := range items {
		item := &items[i]
		seen, _ := since[*corev1.Pod](c.podStates[item.Name], c.now())
		if len(seen) > 0 && !item.Created.IsZero() && seen[0].CreationTimestamp.Time.Equal(item.Created) {
			later(c.born[seen[0].UID], "the creation of "+seen[0].Name)
		}
		// The item was ready in an earlier request, and its pod has failed since.
		h := c.health[item.Name]
		if at, was := c.shown[item.Name]; was && !item.Ready && !h.up && h.since.After(at) &&
			!slices.ContainsFunc(seen, func(pod *corev1.Pod) bool { return pods.IsActive(pod) && pods.IsReady(pod) }) {
			later(h.since, "the failure of "+item.Name)
		}
		if item.Ready {
			c.shown[item.Name] = c.now()
		}
	}
	for i := range items {
		for _, signal := range items[i].Signals {
			// The manager has only its own clock to tell a sample's age.
			if at := c.samples[signal.SampledAt.UnixNano()]; signal.Value != nil && at.Add(c.jumps).Before(void) {
				c.fail(Freshness, "a plugin got a sample of %s from %v before %s", items[i].Name, void.Sub(at), why)
			}
		}
	}
}
