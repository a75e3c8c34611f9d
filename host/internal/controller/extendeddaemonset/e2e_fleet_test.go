package extendeddaemonset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
)

// This test has a cluster of its own, as its nodes would slow the others. It is
// not parallel, as it counts the passes of the whole process.
func TestFiveHundredNodes(t *testing.T) {
	const size, budget = 500, 100
	own, stop := e2e.Shared(options)
	t.Cleanup(stop)
	a := newAgent(t, own(t), size)
	a.Install("waves", "zone-by-zone")
	a.create("rollingUpdate: {maxUnavailable: 20%, slowStartAdditiveIncrease: 50%}")
	a.follow(size)
	a.awaitReady()

	finish := a.keepBudget(size, budget)
	a.abortAtEachWave()
	finish()
	a.rollByZoneWhileNodesComeAndGo(budget)
	a.flush()
	a.ExpectRest("extendeddaemonset", a.node(0))
}

// follow waits for so many up-to-date pods in stages, each with its own deadline.
func (a *agent) follow(total int) {
	a.Helper()
	for stage := range 10 {
		want := int32(total * (stage + 1) / 10)
		a.await(fmt.Sprint(want, " up-to-date pods"), func(s *status) bool { return s.UpToDate >= want })
	}
}

// awaitTag waits until so many nodes are served by the target's tag, and all by
// something. Pods are dear to list, so that waits until the status says so.
func (a *agent) awaitTag(tag string, want, total int) {
	a.Helper()
	a.await(fmt.Sprint(want, " pods on ", tag), func(s *status) bool {
		return int(s.Ready) == total && int(s.UpToDate) == want
	})
	a.Eventually(func() error {
		counts, all := map[string]int{}, a.Pods()
		for _, pod := range all {
			if counts[tagOf(&pod)]++; !serves(&pod) {
				return fmt.Errorf("pod %s is not ready", pod.Name)
			}
		}
		if counts[tag] != want || len(all) != total {
			return fmt.Errorf("the pods are %v, want %d of %d on %s", counts, want, total, tag)
		}
		return nil
	})
}

// soakAt has waves soak for long at the step of that index, if there is one.
func (a *agent) soakAt(index int, morePlugins string) {
	a.Helper()
	steps := []string{"{target: 1}", `{target: "1%"}`, `{target: "10%"}`}
	if index < len(steps) {
		steps[index] = strings.Replace(steps[index], "}", ", soak: 1h}", 1)
	}
	a.Patch(a.eds, fmt.Sprintf(
		"spec: {strategy: {canary: {duration: 0s}}, plugins: [{name: waves, settings: {soak: 0s, steps: [%s]}}, %s]}",
		strings.Join(steps, ", "), morePlugins))
}

func (a *agent) abortAtEachWave() {
	a.Helper()
	for index, want := range []int{1, 5, 50} {
		if a.soakAt(index, ""); index == 0 {
			a.setImage("v2")
		} else {
			a.Request(a.eds, v1alpha1.VerbRetry)
		}
		s := a.awaitCondition(v1alpha1.ConditionReconciling, "Holding",
			fmt.Sprintf("(%d of %d): soaking", want, a.size))
		a.equal("it is still a canary", s.Canary != nil, index == 0)
		a.awaitTag("v2", want, a.size)
		a.Request(a.eds, v1alpha1.VerbAbort)
		a.await("the way back", func(s *status) bool {
			return s.State == v1alpha1.StateCanaryFailed && s.UpToDate == s.Desired
		})
		a.awaitTag("v1", a.size, a.size)
	}
}

// rollByZoneWhileNodesComeAndGo lets the aborted rollout through all its waves.
func (a *agent) rollByZoneWhileNodesComeAndGo(budget int) {
	a.Helper()
	leaving, failing, size := []int{3, 250, 497}, []int{6, 253, 494}, a.size
	zones := map[string]int{}
	for i := range size {
		if !slices.Contains(leaving, i) && !slices.Contains(failing, i) {
			zones[a.node(i)] = i % 3
		}
	}
	// The budget is a share of the nodes, of which there are a few more for a moment.
	finish := a.WatchPods(e2e.OneZoneAtATime(zones, "agent:v1", "agent:v2", budget+1))
	a.soakAt(3, "{name: zone-by-zone}")
	a.Request(a.eds, v1alpha1.VerbRetry)
	a.await("the canary's end", func(s *status) bool { return s.State == v1alpha1.StateRunning })
	for _, i := range failing {
		a.Must(a.SetNodeReady(a.Context(), a.node(i), false))
	}
	for _, i := range leaving {
		a.Must(a.Client.CoreV1().Nodes().Delete(a.Context(), a.node(i), metav1.DeleteOptions{}))
	}
	a.addNodes(len(leaving))
	a.follow(size - len(failing))
	a.await("the nodes that are up", func(s *status) bool {
		return s.Rollout.Phase == v1alpha1.RolloutComplete && int(s.UpToDate) == size-len(failing)
	})
	// Kubernetes would collect these a minute later, and cause passes then.
	for _, i := range leaving {
		a.Must(a.Client.CoreV1().Pods(a.NS).DeleteCollection(a.Context(), *metav1.NewDeleteOptions(0),
			metav1.ListOptions{FieldSelector: "spec.nodeName=" + a.node(i)}))
	}
	for _, i := range failing {
		a.Must(a.SetNodeReady(a.Context(), a.node(i), true))
	}
	a.awaitTag("v2", size, size)
	finish()
	a.await("the end", func(s *status) bool {
		return s.Rollout.Phase == v1alpha1.RolloutComplete && int(s.UpToDate) == size
	})
	a.endWatch()
	a.Eventually(func() error {
		if all := a.replicaSets(); len(all) > 1 || int(all[0].Status.Ready) != size {
			return fmt.Errorf("there are %d replica sets, the first with %+v", len(all), all[0].Status)
		}
		return nil
	})
}
