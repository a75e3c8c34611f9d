package drains

import (
	"fmt"
	"net/http"
	"testing"
)

// These tests stop the manager, which all tests share. So they become parallel only once it is back.

func startGoverned(t *testing.T, s spec) (all []*app) {
	t.Helper()
	s.plugin, s.drains = "zone-by-zone", govern
	for _, k := range governing {
		all = append(all, create(t, k, s))
	}
	for _, a := range all {
		a.awaitStart()
		a.awaitOpen()
	}
	return all
}

func TestWithTheManagerStoppedDrainsTakeOnlyWhatWasAllowed(t *testing.T) {
	// The budget has room for two pods, but Tack has yet to learn which zone the first is in.
	all := startGoverned(t, spec{zones: "ab", perZone: 2, maxUnavailable: 2})
	drains, finishes := map[*app]func() error{}, map[*app]func(){}
	rig(t).RestartManager(t, func() {
		for _, a := range all {
			a.addNodes(2)
			_, finishes[a] = a.limitOutage(2)
			drains[a] = a.Drain(a.nodes(1))
		}
		for _, a := range all {
			a.Eventually(func() error {
				if codes := a.Evictions(); codes[http.StatusCreated] == 0 {
					return fmt.Errorf("the evictions got %v", codes)
				}
				return nil
			})
			a.awaitLabelled(a.size() - 1)
			// Kubernetes replaces a group's pod. A budget of the user's would then let the next one go.
			if a.kind == group {
				a.awaitImage(firstImage)
			}
			a.awaitBudgets(a.size()-1, 0)
			for _, pod := range a.Pods() {
				a.WantEviction(&pod, http.StatusTooManyRequests)
			}
			if codes := a.Evictions(); codes[http.StatusCreated] != 1 {
				t.Errorf("the evictions of the %s got %v, want one accepted", a.kind.name, codes)
			}
		}
	})

	t.Parallel()
	for _, a := range all {
		a.awaitDrained(drains[a])
		finishes[a]()
	}
}

func TestASettledWorkloadCostsNoWritesUnderGovernEvenAfterARestart(t *testing.T) {
	all := startGoverned(t, spec{perZone: 1})
	before := map[*app]int{}
	for _, a := range all {
		before[a] = len(a.Writes())
	}
	rig(t).RestartManager(t, nil)

	t.Parallel()
	// Once the new manager has seen other workloads through, it has loaded the plugin, reconciled the settled
	// workloads and waited out their timers. The new nodes make it reconcile those again.
	for _, witness := range startGoverned(t, spec{perZone: 1}) {
		witness.setImage("store:2")
		witness.awaitImage("store:2")
	}
	for _, a := range all {
		if writes := a.Writes()[before[a]:]; len(writes) > 0 {
			t.Errorf("the settled %s cost the writes %+v", a.kind.name, writes)
		}
	}
}
