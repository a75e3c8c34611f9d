package statefulset_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

// Whatever happens, no reconcile takes a serving pod down beyond the budget, no retained
// claim goes, and the set converges once it is left alone.
func TestAnyHistoryKeepsTheBudgetAndConverges(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		budget, spec := 1, withClaims
		if rapid.Bool().Draw(t, "parallel") {
			budget, spec = rapid.IntRange(1, 3).Draw(t, "budget"), spec+parallel
		}
		spec += rapid.SampledFrom([]string{"", withPlugin}).Draw(t, "plugin")
		spec += rapid.SampledFrom([]string{
			"", "lifecycle: {preDelete: {labelsHandler: {hook: x}}, inPlaceUpdate: {labelsHandler: {hook: x}}}\n",
			"lifecycle: {preDelete: {labelsHandler: {hook: x}, markPodNotReady: true}, " +
				"inPlaceUpdate: {labelsHandler: {hook: x}, markPodNotReady: true}}\n",
		}).Draw(t, "hooks")
		spec += rolling(fmt.Sprintf("maxUnavailable: %d, %s", budget, rapid.SampledFrom([]string{
			"paused: false", inPlace, inPlace + ", inPlaceUpdateStrategy: {gracePeriodSeconds: 2}",
		}).Draw(t, "policy")))
		// While slow is set, each container takes a time of its own, so that nodes report one by one.
		slow := false
		options := simtest.Options{Paced: rapid.Bool().Draw(t, "paced")}
		options.Behavior = func(_ *corev1.Pod, container *corev1.Container) kube.Behavior {
			conduct := kube.Behavior{Unready: container.Image == "bad"}
			if slow {
				delay := rapid.SampledFrom([]time.Duration{0, 0, 0, time.Second})
				conduct.StartUp, conduct.ShutDown = delay.Draw(t, "start-up"), delay.Draw(t, "shutdown")
			}
			return conduct
		}
		f := newFixture(t, options, rapid.IntRange(1, 5).Draw(t, "replicas"), spec).start()
		slow = true
		f.Plugins.Set("p", erratic(t))

		unready := map[int]bool{}
		for range rapid.IntRange(1, 60).Draw(t, "events") {
			f.disturb(t, unready)
			before, claims, excused := f.serving(), len(f.claims()), f.behindAHook()
			f.reconcile()
			if after := f.serving(); after < before && f.replicas()-excused-after > budget {
				t.Fatalf("%d of %d pods were serving and now %d are, with a budget of %d: %v",
					before, f.replicas(), after, budget, f.podWrites())
			}
			owned := slices.ContainsFunc(f.claims(), func(c *corev1.PersistentVolumeClaim) bool {
				return len(c.OwnerReferences) > 0 || c.DeletionTimestamp != nil
			})
			f.equal("a claim is lost or owned", len(f.claims()) < claims || owned, false)
		}

		slow, f.Fault = false, nil
		for ordinal := range 5 {
			f.setUnready(ordinal, false)
		}
		f.Plugins.Set("p", &strategytest.Plugin{})
		simtest.Update(f.Cluster, f.set(), func(set *v1alpha1.StatefulSet) {
			set.Spec.Lifecycle, set.Annotations = nil, nil
		})
		f.edit(rolling("partition: 0, paused: false"))
		f.setImage("last")
		f.Advance(time.Minute)
		t.Logf("the spec began as:\n%s\nthe rollout is %+v", spec, f.status().Rollout)
		for _, pod := range f.pods() {
			t.Logf("%s is %s and ready %t, with %v and %v",
				pod.Name, pod.Status.Phase, pods.IsReady(pod), pod.Labels, pod.Annotations)
		}
		f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
		f.equal("pods, and no requeue", []any{len(f.pods()), f.serving(), f.requeueTime().IsZero()},
			[]any{f.replicas(), len(f.pods()), true})
		for _, pod := range f.pods() {
			f.equal(pod.Name, pod.Status.ContainerStatuses[0].Image, "last")
		}
	})
}

// erratic is a plugin whose answers are legal and otherwise arbitrary.
func erratic(t *rapid.T) *strategytest.Plugin {
	return &strategytest.Plugin{
		Select: func(r *abi.SelectRequest) abi.SelectResponse {
			var names []string
			for _, item := range rapid.Permutation(r.Items).Draw(t, "order") {
				if item.Candidate {
					names = append(names, item.Name)
				}
			}
			return abi.SelectResponse{Names: names}
		},
		Judge: func(*abi.JudgeRequest) abi.JudgeResponse {
			verdicts := append(slices.Repeat([]abi.Verdict{abi.VerdictProceed}, 8), abi.VerdictHold, abi.VerdictAbort)
			return abi.JudgeResponse{Verdict: rapid.SampledFrom(verdicts).Draw(t, "verdict")}
		},
	}
}

func (f *fixture) replicas() int { return int(*f.set().Spec.Replicas) }

// serving counts the wanted ordinals whose pods are ready.
func (f *fixture) serving() (count int) {
	for ordinal := range f.replicas() {
		if pod := f.pod(ordinal); pod != nil && pods.IsReady(pod) && pod.DeletionTimestamp == nil {
			count++
		}
	}
	return count
}

// behindAHook counts the ordinals of an OrderedReady set that cannot be filled while
// a hook keeps a lower pod unavailable after its update. That pod may go again.
func (f *fixture) behindAHook() (count int) {
	held := false
	for ordinal := range f.replicas() {
		if pod := f.pod(ordinal); pod != nil && pod.Status.Phase != corev1.PodFailed {
			held = held || lifecycle.StateOf(pod) == lifecycle.Updated || lifecycle.StateOf(pod) == lifecycle.Updating
		} else if held && f.set().Spec.PodManagementPolicy == "" {
			count++
		}
	}
	return count
}

// disturb makes one thing happen.
func (f *fixture) disturb(t *rapid.T, unready map[int]bool) {
	ordinal := rapid.IntRange(0, 4).Draw(t, "ordinal")
	pod := f.pod(ordinal)
	switch event := rapid.SampledFrom([]string{
		"nodes", "nodes", "nodes", "nodes", "image", "crash", "scale", "partition", "pause", "verb", "time", "refuse",
		"unready", "evict", "fail", "specify", "hook", "unhook",
	}).Draw(t, "event"); {
	case event == "nodes":
		f.RunKubernetes()
	case event == "image" || event == "crash":
		f.setImage(rapid.SampledFrom([]string{"v1", "v2", "v3", "bad"}).Draw(t, "image"))
		if event == "crash" {
			f.reconcileAndCrash()
		}
	case event == "scale":
		f.edit(fmt.Sprint("replicas: ", ordinal+1))
	case event == "partition":
		f.edit(rolling(fmt.Sprint("partition: ", ordinal)))
	case event == "pause":
		f.edit(rolling(fmt.Sprint("paused: ", ordinal == 0)))
	case event == "verb":
		f.Request(f.set(), []v1alpha1.RolloutVerb{
			v1alpha1.VerbAbort, v1alpha1.VerbRetry, v1alpha1.VerbPause, v1alpha1.VerbResume, v1alpha1.VerbPromote,
		}[ordinal])
	case event == "time":
		f.Sleep(3 * time.Second)
	case event == "refuse" && ordinal == 0:
		f.refuseDryRuns()
	case event == "refuse":
		f.Fault = nil
	case pod == nil:
	case event == "unready":
		unready[ordinal] = !unready[ordinal]
		f.setUnready(ordinal, unready[ordinal])
	case event == "evict":
		f.Must(f.Client.Delete(t.Context(), pod))
	case event == "fail":
		f.fail(ordinal)
	case event == "specify":
		f.label(ordinal, v1alpha1.LabelSpecifiedDelete, "")
	case event == "hook":
		f.label(ordinal, "hook", "x")
	case event == "unhook":
		f.unlabel(ordinal, "hook")
	}
}
