package zones_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/plugintest"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

// rollout plays the host and the kubelets for a fleet with random faults.
type rollout struct {
	req            abi.SelectRequest
	maxUnavailable int
	soak           time.Duration

	visited     []string // the zones in which serving pods were taken, in order
	lastArrival time.Time
}

func anyRollout(t *rapid.T) *rollout {
	r := &rollout{
		maxUnavailable: rapid.IntRange(1, 3).Draw(t, "maxUnavailable"),
		soak:           rapid.SampledFrom([]time.Duration{0, 10 * time.Minute}).Draw(t, "soak"),
	}
	r.req.Now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	r.req.Workload = abi.Workload{Revision: "v2", RolloutStarted: r.req.Now, Rollback: rapid.Bool().Draw(t, "rollback")}
	for i := range rapid.IntRange(1, 12).Draw(t, "pods") {
		item := abi.Item{
			Name: fmt.Sprint("pod-", i), Node: fmt.Sprint("node-", i), Created: r.req.Now.Add(-time.Hour),
			NodeLabels: map[string]string{zones.Label: rapid.SampledFrom([]string{"a", "b", "c", ""}).Draw(t, "zone")},
		}
		kind := rapid.SampledFrom([]string{"old", "old", "old", "down", "canary"}).Draw(t, "kind")
		item.Updated, item.Candidate = kind == "canary", kind != "canary"
		if kind != "down" {
			item.Ready, item.Available, item.AvailableSince = true, true, item.Created
		}
		r.req.Items = append(r.req.Items, item)
	}
	return r
}

// decide asks once and releases what the budget allows.
func (r *rollout) decide(t *rapid.T) (requeue time.Duration) {
	unavailable := 0
	for _, item := range r.req.Items {
		if !item.Available {
			unavailable++
		}
	}
	r.req.Budget = max(r.maxUnavailable-unavailable, 0)
	resp := zones.Select(&r.req, zones.Options{Soak: r.soak})
	if err := plugintest.Check(&r.req, &resp); err != nil {
		t.Fatal(err)
	}
	if resp.State != nil {
		r.req.State = resp.State
	}
	for i := range r.req.Items {
		item := &r.req.Items[i]
		if !slices.Contains(resp.Names, item.Name) || item.Ready && r.req.Budget == 0 {
			continue
		}
		if item.Ready {
			r.req.Budget--
			r.checkDisruption(t, item)
		}
		item.Candidate, item.Ready, item.Available, item.Terminating = false, false, false, true
	}
	return time.Duration(resp.RequeueAfterSeconds) * time.Second
}

// checkDisruption holds the taking of a serving pod to the plugin's promises.
func (r *rollout) checkDisruption(t *rapid.T, pod *abi.Item) {
	zone := pod.NodeLabels[zones.Label]
	for _, other := range r.req.Items {
		elsewhere := other.NodeLabels[zones.Label] != zone
		if elsewhere && !other.Candidate && other.Terminating && !r.req.Workload.Rollback {
			t.Fatalf("%s goes while %s is being replaced in another zone", pod.Name, other.Name)
		}
	}
	if r.req.Workload.Rollback || len(r.visited) > 0 && r.visited[len(r.visited)-1] == zone {
		return
	}
	if slices.Contains(r.visited, zone) {
		t.Fatalf("zone %q was left unfinished: %q", zone, r.visited)
	}
	if len(r.visited) > 0 && r.req.Now.Sub(r.lastArrival) < r.soak {
		t.Fatalf("zone %q opens after only %v", zone, r.req.Now.Sub(r.lastArrival))
	}
	r.visited = append(r.visited, zone)
}

// replace finishes one released pod, and reports whether there was one.
func (r *rollout) replace(t *rapid.T) bool {
	var released []int
	for i, item := range r.req.Items {
		if item.Terminating {
			released = append(released, i)
		}
	}
	if len(released) == 0 {
		return false
	}
	r.req.Now = r.req.Now.Add(time.Second)
	item := &r.req.Items[rapid.SampledFrom(released).Draw(t, "replaced")]
	item.Terminating, item.Updated, item.Ready, item.Available = false, true, true, true
	item.Created, item.AvailableSince = r.req.Now, r.req.Now
	if len(r.visited) > 0 && item.NodeLabels[zones.Label] == r.visited[len(r.visited)-1] {
		r.lastArrival = r.req.Now
	}
	return true
}

func TestEveryRolloutEndsAndDisturbsOneZoneAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := anyRollout(t)
		for step := 0; slices.ContainsFunc(r.req.Items, func(item abi.Item) bool { return !item.Updated }); step++ {
			requeue := r.decide(t)
			if requeue > 0 && r.req.Workload.Rollback {
				t.Fatal("a rollback soaks")
			}
			if !r.replace(t) && requeue == 0 || step > 100 {
				t.Fatalf("stuck with state %s and items %+v", r.req.State, r.req.Items)
			}
			r.req.Now = r.req.Now.Add(requeue)
		}
	})
}
