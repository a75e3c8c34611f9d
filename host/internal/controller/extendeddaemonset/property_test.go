package extendeddaemonset_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

// checkedReconcile runs one reconcile, and checks what must hold for every reconcile.
func (f *fixture) checkedReconcile(budget int) {
	f.T.Helper()
	served, held := map[string]bool{}, map[string]bool{}
	for _, node := range f.nodes {
		served[node.Name] = slices.ContainsFunc(f.podsOn(node.Name), serves)
		held[node.Name] = slices.ContainsFunc(f.podsOn(node.Name), func(pod *corev1.Pod) bool {
			return pod.Status.Phase != corev1.PodFailed
		})
	}
	f.log = nil
	f.reconcile()

	status := &f.eds.Status
	var trying []string
	if status.Canary != nil {
		trying = status.Canary.Nodes
	}
	down, taken := 0, 0
	for _, node := range f.nodes {
		if nodes.IsReady(node) && !slices.Contains(trying, node.Name) &&
			!slices.ContainsFunc(f.podsOn(node.Name), serves) {
			down++
			if served[node.Name] {
				taken++
			}
		}
	}
	if taken > 0 && down > budget {
		f.T.Fatalf("%v leaves %d nodes unserved, and the budget is %d", f.log, down, budget)
	}
	for _, entry := range f.log {
		node, image, created := strings.Cut(entry[1:], ":")
		if !created {
			continue
		}
		if held[node] || !nodes.IsReady(f.node(node)) {
			f.T.Fatalf("%s is for a node that has a pod, or is not eligible", entry)
		}
		held[node] = true
		stable := f.set(status.Rollout.StableRevision).Spec.Template.Spec.Containers[0].Image
		if image != stable &&
			(status.State == failed || status.State == paused ||
				(status.Canary != nil && !slices.Contains(trying, node))) {
			f.T.Fatalf("%s in state %s with canary nodes %v", entry, status.State, trying)
		}
	}
}

func TestWhateverHappensTheBudgetHoldsAndTheDaemonConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget, size := rapid.IntRange(1, 3).Draw(t, "budget"), rapid.IntRange(0, 2).Draw(t, "canary")
		specs := []string{rolling(fmt.Sprint("maxUnavailable: ", budget))}
		if size > 0 {
			specs = append(specs, withCanary(fmt.Sprint("duration: 1m, replicas: ", size)))
		}
		if rapid.Bool().Draw(t, "plugin") {
			specs = append(specs, withPlugin)
		}
		f := settled(t, rapid.IntRange(3, 6).Draw(t, "nodes"), specs...)
		anyNode := func() string { return f.nodes[rapid.IntRange(0, len(f.nodes)-1).Draw(t, "node")].Name }
		withPod := func(change func(node string)) {
			if node := anyNode(); len(f.podsOn(node)) == 1 {
				change(node)
			}
		}
		joined := 0
		events := []func(){
			func() { f.runKubelets() },
			func() { f.runKubelets() },
			func() { f.runKubelets() },
			func() { f.setImage(rapid.SampledFrom([]string{"v1", "v2", "v3", "bad"}).Draw(t, "image")) },
			func() { f.Sleep(time.Duration(rapid.IntRange(1, 400).Draw(t, "seconds")) * time.Second) },
			func() { f.removePods(anyNode()) },
			func() { f.setReady(anyNode(), rapid.Bool().Draw(t, "ready")) },
			func() { joined++; f.addNode(fmt.Sprint("new", joined), nil) },
			func() {
				if len(f.nodes) > 3 {
					f.removeNode(anyNode())
				}
			},
			func() { withPod(func(node string) { f.restart(node, rapid.Int32Range(1, 7).Draw(t, "restarts")) }) },
			func() { withPod(func(node string) { f.pod(node).Status.Phase = corev1.PodFailed }) },
			func() { f.node(anyNode()).Annotations[resourcesOn] = `{"requests":{"cpu":"1"}}` },
			func() {
				f.request(rapid.SampledFrom([]v1alpha1.RolloutVerb{"pause", "resume", "promote", "abort",
					"retry"}).Draw(t, "verb"))
			},
			func() { f.rule(abi.VerdictProceed, new(rapid.IntRange(0, 4).Draw(t, "target"))) },
			func() { f.Plugins.Set("p", &strategytest.Plugin{Select: strategytest.First}) },
			func() { f.Plugins.Fail("p", errors.New("broken")) },
			func() { f.Restart() },
		}
		for range rapid.IntRange(10, 60).Draw(t, "steps") {
			events[rapid.IntRange(0, len(events)-1).Draw(t, "event")]()
			f.checkedReconcile(budget)
			f.checkedReconcile(budget)
		}

		f.Plugins.Set("p", &strategytest.Plugin{})
		for _, node := range f.nodes {
			f.setReady(node.Name, true)
		}
		f.wait(time.Hour)
		f.setImage("last")
		f.wait(time.Hour)
		f.expect(strings.TrimSpace(strings.Repeat("last ", len(f.nodes))), running)
		f.expectCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
		f.equal("the replica sets, and whether the requeue is off", fmt.Sprint(len(f.sets), f.requeueTime().IsZero()),
			"1 true")
	})
}
