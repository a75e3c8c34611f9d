package drains

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const govern = v1alpha1.DrainsGovern

// awaitDrains waits until the workload's status says that about drains.
func (a *app) awaitDrains(want v1alpha1.DrainStatus) {
	a.Helper()
	a.Eventually(func() error {
		if status := a.status(); status.Drains == nil || *status.Drains != want {
			return fmt.Errorf("status.drains is %+v, want %+v", status.Drains, want)
		}
		return nil
	})
}

// awaitOpen waits until drains may take any one pod.
func (a *app) awaitOpen() {
	a.Helper()
	a.awaitDrains(v1alpha1.DrainStatus{Evictable: int32(a.size()), Allowed: 1})
	a.awaitLabelled(a.size())
	a.awaitBudgets(a.size(), 1)
}

func isLabelled(pod corev1.Pod) bool { return pod.Labels[v1alpha1.LabelEvictable] != "" }

func (a *app) awaitLabelled(want int) {
	a.Helper()
	a.Eventually(func() error {
		if got := count(a.Pods(), isLabelled); got != want {
			return fmt.Errorf("%d pods are evictable, want %d", got, want)
		}
		return nil
	})
}

// awaitDrained waits for the end of the drains of each zone's node 1. Each pod must have been evicted once.
func (a *app) awaitDrained(drains func() error) {
	a.Helper()
	a.Eventually(func() error {
		a.openGates()
		if err := drains(); err != nil {
			return err
		}
		return a.settledOn(firstImage)
	})
	for _, pod := range a.Pods() {
		if slices.Contains(a.nodes(1), pod.Spec.NodeName) {
			a.Errorf("pod %s is still on node %s", pod.Name, pod.Spec.NodeName)
		}
	}
	if codes := a.Evictions(); codes[http.StatusCreated] != a.size() || codes[http.StatusTooManyRequests] == 0 {
		a.Errorf("the evictions got %v, want %d accepted and some refused", codes, a.size())
	}
}

func TestDrainsOfThreeZonesTakeOnePodAtATime(t *testing.T) {
	forEach(t, governing, spec{perZone: 2, plugin: "zone-by-zone", drains: govern}, func(a *app) {
		a.addNodes(2)
		a.awaitOpen()
		_, finish := a.limitOutage(1)
		a.awaitDrained(a.Drain(a.nodes(1)))
		finish()
	})
}

func TestDrainsOfThreeZonesTakeSeveralPodsOfOneZoneAtATime(t *testing.T) {
	s := spec{perZone: 3, maxUnavailable: 2, plugin: "zone-by-zone", drains: govern, gated: true}
	forEach(t, governing, s, func(a *app) {
		a.addNodes(2)
		a.awaitOpen()
		peak, finish := a.limitOutage(2)
		drains := a.Drain(a.nodes(1))
		// The first replacement stays unready until the drains have taken a second pod.
		a.Eventually(func() error {
			if peak.Load() < 2 {
				return errors.New("fewer than two pods are down")
			}
			return nil
		})
		a.awaitDrained(drains)
		finish()
	})
}

func TestLeaderLastGuardsTheLeaderUntilAnotherPodLeads(t *testing.T) {
	forEach(t, governing, spec{perZone: 1, plugin: "leader-last", drains: govern}, func(a *app) {
		all := a.Pods()
		leader, successor := &all[0], all[1].Name
		a.Run("kubectl", "label", "pod", leader.Name, "role=leader")
		a.addNodes(2)
		a.awaitDrains(v1alpha1.DrainStatus{Evictable: 2, Allowed: 1})
		_, finish := a.limitOutage(1)

		drains := a.Drain(a.nodes(1))
		moved := func(pod corev1.Pod) bool { return isServing(&pod) && slices.Contains(a.nodes(2), pod.Spec.NodeName) }
		a.Eventually(func() error {
			if n := count(a.Pods(), moved); n != 2 {
				return fmt.Errorf("%d followers have moved", n)
			}
			return nil
		})
		a.awaitDrains(v1alpha1.DrainStatus{Evictable: 2, Allowed: 1, Blocked: 1})
		a.awaitBudgets(2, 1)
		a.WantEviction(leader, http.StatusTooManyRequests)

		a.Run("kubectl", "label", "pod", successor, "role=leader")
		a.Run("kubectl", "label", "pod", leader.Name, "role-")
		a.awaitDrained(drains)
		finish()
	})
}

// awaitUngoverned waits until no pod has Tack's label, and only the named budgets are left.
func (a *app) awaitUngoverned(budgets ...string) {
	a.Helper()
	a.awaitLabelled(0)
	a.Eventually(func() error {
		var names []string
		for _, pdb := range a.listBudgets() {
			names = append(names, pdb.Name)
		}
		if !slices.Equal(names, budgets) {
			return fmt.Errorf("the budgets are %v, want %v", names, budgets)
		}
		return nil
	})
}

func TestTurningGovernOffOrDeletingTheWorkloadRemovesBudgetsAndLabels(t *testing.T) {
	forEach(t, governing, spec{perZone: 1, drains: govern}, func(a *app) {
		before := a.Identities()
		a.awaitOpen()
		a.edit("{spec: {disruptionPolicy: {drains: Ignore}}}")
		a.awaitUngoverned()
		a.Eventually(func() error {
			finalizers, drains := a.object().GetFinalizers(), a.status().Drains
			if len(finalizers) > 0 || drains != nil {
				return fmt.Errorf("the workload still has finalizers %v and status.drains %+v", finalizers, drains)
			}
			return nil
		})

		a.edit("{spec: {disruptionPolicy: {drains: Govern}}}")
		a.awaitOpen()
		// The garbage collector then deletes neither the budgets nor the pods.
		a.Run("kubectl", "delete", a.ref, "--cascade=orphan", "--timeout=4m")
		a.awaitUngoverned()
		if now := a.Identities(); !slices.Equal(now, before) {
			a.Errorf("the pods were %q, and are %q", before, now)
		}
	})
}

func TestTackHasNoBudgetsWhileAUsersOverlaps(t *testing.T) {
	forEach(t, governing, spec{perZone: 1, drains: govern}, func(a *app) {
		a.awaitOpen()
		a.addBudget("mine", "maxUnavailable: 1")
		a.Eventually(func() error {
			return e2e.Condition(a.status().Conditions, v1alpha1.ConditionDrainsGoverned,
				v1alpha1.ReasonBudgetsOverlap, "PodDisruptionBudget mine")
		})
		a.awaitUngoverned("mine")

		// Both drains and rollouts go on, under the user's budget.
		_, finish := a.limitOutage(1)
		a.awaitBudgets(a.size(), 1)
		a.WantEviction(&a.Pods()[0], http.StatusCreated)
		a.setImage("store:2")
		a.awaitImage("store:2")
		finish()

		a.Run("kubectl", "delete", "pdb/mine")
		a.awaitOpen()
	})
}

// This is why Tack's guarded budgets have a huge minAvailable, and not maxUnavailable: 0.
func TestAScaleDownOpensABudgetOfZeroButNotTacksGuardedBudget(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		spec          spec
		allowed, code int
	}{
		"maxUnavailable 0": {spec{}, 1, http.StatusCreated},
		// With no leader, the plugin guards every pod.
		"guarded": {spec{plugin: "leader-last", drains: govern}, 0, http.StatusTooManyRequests},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := tc.spec
			s.zones, s.perZone, s.ordered = "a", 4, true
			a := start(t, group, s)
			if s.drains != govern {
				a.addBudget("none", "maxUnavailable: 0")
			}
			a.awaitLabelled(0)
			covering := func(name string) bool { return name == "none" || isGuarded(name) }
			a.awaitCounts(covering, 4, 0)
			first := &a.Pods()[0]
			a.WantEviction(first, http.StatusTooManyRequests)

			// Pod 2 is not wanted any more, but stays healthy for as long as pod 3 takes to stop.
			a.Run("kubectl", "annotate", "pod", "store-a-3", testcluster.AnnotationSlowStop+"=true")
			a.Run("kubectl", "scale", "sts/store-a", "--replicas=2")
			a.awaitCounts(covering, 3, tc.allowed)
			a.WantEviction(first, tc.code)
		})
	}
}
