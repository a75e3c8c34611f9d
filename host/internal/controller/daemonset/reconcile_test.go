package daemonset_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func TestWhatAReconcileDeletes(t *testing.T) {
	taint := func(key string, effect corev1.TaintEffect) func(*fixture) {
		return func(f *fixture) { f.Nodes[0].Spec.Taints = []corev1.Taint{{Key: key, Effect: effect}} }
	}
	cases := map[string]struct {
		fleet, budget string
		change        func(*fixture)
		want          string
	}{
		"the default is a tenth, rounded up":               {strings.Repeat("o", 25), "", nil, "n000 n001 n002"},
		"a budget of zero is the default":                  {strings.Repeat("o", 11), "0%", nil, "n000 n001"},
		"a percentage includes nodes that are not ready":   {"OOOOoooooo", "30%", nil, "n004 n005 n006"},
		"a percentage does not shrink while a pod is gone": {"-oooooooooo", "", nil, "n001"},
		"starting and terminating pods spend the budget":   {"stooooo", "2", nil, ""},
		"broken pods go first and spend the budget":        {"ooooobbb", "2", nil, "n005 n006 n007"},
		"a node that waits for its pod spends the budget":  {"-oo", "1", nil, ""},
		"dead nodes spend nothing":                         {"T_Ooo", "1", nil, "n003"},
		"a node with two pods spends the budget": {
			"ooo", "1", func(f *fixture) { f.addPod("n000", "new", true) }, "",
		},
		"a young ready pod is not taken for broken": {
			"ooo", "1", func(f *fixture) { f.DS.Spec.MinReadySeconds = 300 }, "n000",
		},
		"a pod whose node is gone stops nothing": {
			"boo", "1", func(f *fixture) { f.Nodes = f.Nodes[1:] }, "n001",
		},
		"a pod with no node is left out": {
			"o", "1", func(f *fixture) { f.addPod("", "old", false) }, "n000",
		},
		"a pod of the template's generation is new": {
			"oo", "2", func(f *fixture) { f.Pods[0].Labels["pod-template-generation"] = "3" }, "n001",
		},
		"a pod with the template's hash is new":            {"no", "2", nil, "n001"},
		"nothing goes before Kubernetes sees the template": {"bo", "2", func(f *fixture) { f.hash = "" }, ""},
		"a node that the daemon avoids spends nothing": {
			"-o", "1", taint("gpu", corev1.TaintEffectNoSchedule), "n001",
		},
		"a pod that would not be replaced stays": {
			"oo", "1", taint("gpu", corev1.TaintEffectNoSchedule), "n001",
		},
		"a node that has just returned spends the budget": {
			"-o", "1", taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule), "",
		},
		"a pod that Kubernetes will evict is left to it": {
			"oo", "1", taint("gpu", corev1.TaintEffectNoExecute), "n001",
		},
		"the old name works, in any case": {
			"o", "", func(f *fixture) { f.DS.Annotations[keyStrategy] = "auto" }, "n000",
		},
		"OTA deletes nothing": {
			"bo", "2", func(f *fixture) { f.DS.Annotations[keyStrategy] = "ota" }, "",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tc.fleet, keyBudget, tc.budget)
			if tc.change != nil {
				tc.change(f)
			}
			f.expectDeletes(strings.Fields(tc.want)...)
		})
	}
}

func TestManyBrokenPodsGoInBatches(t *testing.T) {
	f := newFixture(t, strings.Repeat("b", 600))
	for _, want := range []int{250, 250, 100, 0} {
		deletes := f.reconcile().deleted
		if len(deletes) != want {
			t.Fatalf("deletes %d, want %d", len(deletes), want)
		}
	}
}

func TestItRequeuesForWhenAPodBecomesAvailableByItsNodesClock(t *testing.T) {
	f := newFixture(t, "no", keyBudget, "1")
	f.DS.Spec.MinReadySeconds = 10
	f.Pods[0].Status.Conditions[0].LastTransitionTime.Time = f.Now().Add(5 * time.Second)
	a := f.reconcile()
	if len(a.deleted) > 0 || a.requeueAfter != 15*time.Second {
		t.Fatalf("deletes %d and waits %s, want none and 15s", len(a.deleted), a.requeueAfter)
	}
	f.Sleep(a.requeueAfter)
	f.expectDeletes("n001")
}

func TestMistakesStallAndSayWhy(t *testing.T) {
	cases := map[string][3]string{
		"an unknown strategy":  {keyStrategy, "Rolling", `is "Rolling"; set it to AdvancedRollingUpdate or OTA`},
		"a negative budget":    {keyBudget, "-1", `is "-1"; write a count`},
		"a budget in words":    {keyBudget, "half", `is "half"; write a count`},
		"a bare percent sign":  {keyBudget, "%", `is "%"; write a count`},
		"a bare plugin name":   {keyPlugins, "waves", "write a list such as"},
		"broken JSON":          {keyPlugins, `[{"name":`, "write a list such as"},
		"a misspelt field":     {keyPlugins, "[{name: a, setings: {}}]", "setings"},
		"a nameless plugin":    {keyPlugins, "[{}]", `entry 1 has the name ""`},
		"a repeated plugin":    {keyPlugins, "[{name: a}, {name: a}]", "entry 2 repeats a"},
		"an unknown mode":      {keyPlugins, "[{name: a, mode: Dry}]", `has mode "Dry"`},
		"an unknown policy":    {keyPlugins, "[{name: a, onFailure: Skip}]", `has onFailure "Skip"`},
		"too many plugins":     {keyPlugins, "[" + strings.Repeat("{},", 9) + "]", "over the limit of 8"},
		"two lists of plugins": {keyPlugins, "[]\n---\n[]", "has 2 documents"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "bo", tc[0], tc[1])
			a := f.reconcile()
			warns := len(a.events) == 1 && a.events[0].Type == "Warning" && strings.Contains(a.events[0].Message, tc[2])
			if !status.IsInvalid(f.storedStatus()) || !a.idle() || !warns {
				t.Fatalf("got %+v, want only a warning with %q", a, tc[2])
			}
			if again := f.reconcile(); len(again.events) > 0 {
				t.Errorf("warns again: %v", again.events)
			}
		})
	}
}

func TestAJudgesTargetCountsANodeThatIsBetweenPods(t *testing.T) {
	f := newFixture(t, "-ooo", keyBudget, "4", keyPlugins, "[{name: judge}]")
	f.Plugins.Set("judge", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(2))})
	f.expectDeletes("n001")
	if stable := f.storedStatus().Rollout.StableRevision; stable != "agent-old" {
		t.Errorf("the stable revision is %s, not that of the old pods", stable)
	}
}

func TestAMissingPluginHolds(t *testing.T) {
	newFixture(t, "bo", keyPlugins, "[{name: absent}]").expectDeletes()
	newFixture(t, "bo", keyPlugins, "[{name: absent, onFailure: UseBuiltin}]").expectDeletes("n000")
}

func TestAShadowHasNoSay(t *testing.T) {
	newFixture(t, "bo", keyPlugins, "[{name: absent, mode: Shadow}]").expectDeletes("n000")
}

func TestVerbs(t *testing.T) {
	f := newFixture(t, "noooo", keyBudget, "1", keyPlugins, "[{name: judge}]")
	f.Plugins.Set("judge", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	f.expectDeletes()
	for i, step := range []struct {
		verb  v1alpha1.RolloutVerb
		phase v1alpha1.RolloutPhase
		want  []string
	}{
		{v1alpha1.VerbPromote, v1alpha1.RolloutProgressing, []string{"n001"}},
		{v1alpha1.VerbPause, v1alpha1.RolloutPaused, nil},
		{v1alpha1.VerbResume, v1alpha1.RolloutProgressing, []string{"n002"}},
		{v1alpha1.VerbAbort, v1alpha1.RolloutAborted, nil},
		{v1alpha1.VerbPromote, v1alpha1.RolloutAborted, nil},
		{v1alpha1.VerbRetry, v1alpha1.RolloutHolding, nil},
	} {
		f.request(strconv.Itoa(i), step.verb)
		f.expectDeletes(step.want...)
		if phase := f.storedStatus().Rollout.Phase; phase != step.phase {
			t.Fatalf("after %s the phase is %s, want %s", step.verb, phase, step.phase)
		}
		// Replace the deleted pod, so that the budget is never what keeps the next pod.
		for _, node := range step.want {
			f.removePod(slices.IndexFunc(f.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }))
			f.addPod(node, "new", true)
		}
	}
}

func TestARequestMadeWhileInvalidDoesNotApplyToTheFix(t *testing.T) {
	f := newFixture(t, "nn")
	f.reconcile()
	f.DS.Annotations[keyBudget] = "half"
	f.request("1", v1alpha1.VerbAbort)
	events := f.reconcile().events
	f.DS.Annotations[keyBudget], f.hash = "1", "newer"
	f.DS.Spec.Template.Spec.Containers[0].Image = "app:newer"
	f.DS.Generation++
	f.expectDeletes("n000")
	if events[0].Reason != "RolloutRequestIgnored" {
		t.Errorf("the events are %v", events)
	}
}

func TestACopiedStatusIsIgnored(t *testing.T) {
	f := newFixture(t, "oo", keyBudget, "1")
	f.request("1", v1alpha1.VerbAbort)
	f.expectDeletes()
	copied := newFixture(t, "oo", keyBudget, "1", v1alpha1.AnnotationStatus,
		f.DS.Annotations[v1alpha1.AnnotationStatus])
	copied.DS.UID = "copy"
	copied.expectDeletes("n000")
}

func TestAFailingWriteShowsOnlyWhileThereIsOneToMake(t *testing.T) {
	for fleet, want := range map[string]string{"o": v1alpha1.ReasonWriteFailed, "n": v1alpha1.ReasonAvailable} {
		// Under OTA both fleets have a pod to write to. Afterwards only the old pod needs a write.
		f := newFixture(t, fleet, keyStrategy, "OTA")
		f.FailWrites(simulation.Refused, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" && !w.DryRun })
		f.reconcile()
		f.DS.Annotations[keyStrategy] = "Auto"
		f.reconcile()
		if got := meta.FindStatusCondition(f.storedStatus().Conditions, v1alpha1.ConditionReady); got.Reason != want {
			t.Errorf("fleet %q has %+v, want reason %s", fleet, got, want)
		}
	}
}

func TestAnyFleetIsUpdatedWithinTheBudgetAndThenLeftAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.IntRange(1, 4).Draw(t, "budget")
		f := newFixture(t, rapid.StringMatching(`[oOObtTns_-]{1,12}`).Draw(t, "fleet"), keyBudget, strconv.Itoa(budget))
		for round := range 60 {
			byNode, down := daemon.ByNode(slices.Clone(f.Pods)), 0
			for _, node := range f.Nodes {
				if own := byNode[node.Name]; nodes.IsReady(node) &&
					(own == nil || !pods.IsReady(own[0]) || !pods.IsActive(own[0])) {
					down++
				}
			}
			for _, node := range f.reconcile().deleted {
				at, _ := strconv.Atoi(node[1:])
				pod := byNode[node][0]
				if pods.IsReady(pod) {
					down++
				}
				if pods.IsReady(pod) && down > budget || hashOf(pod) != "old" || !pods.IsActive(pod) ||
					!nodes.IsReady(f.Nodes[at]) {
					t.Fatalf("deletes %s with %d down", pod.Name, down)
				}
			}
			hasOldPod := slices.ContainsFunc(f.Pods, func(pod *corev1.Pod) bool { return hashOf(pod) == "old" })
			if round > 10 && down == 0 && !hasOldPod {
				break
			}
			// At first nodes come and go and little happens. Then all is well.
			for _, node := range f.Nodes {
				if calm := round >= 10; calm || rapid.IntRange(0, 2).Draw(t, "event") == 0 {
					f.step(node, calm || rapid.Bool().Draw(t, "up"))
				}
			}
		}
		f.Sleep(rollout.LossWindow)
		f.reconcile()
		stored := f.DS.Annotations[v1alpha1.AnnotationStatus]
		f.Sleep(time.Hour)
		if a := f.reconcile(); !a.idle() || a.requeueAfter != 0 ||
			stored != f.DS.Annotations[v1alpha1.AnnotationStatus] ||
			!meta.IsStatusConditionTrue(f.storedStatus().Conditions, v1alpha1.ConditionReady) {
			t.Fatalf("not settled: %+v, with status %s", a, stored)
		}
	})
}

// step does the next thing that Kubernetes would do on a node.
func (f *fixture) step(node *corev1.Node, up bool) {
	node.Status.Conditions = nil
	if !up {
		return
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	switch i := slices.IndexFunc(f.Pods, func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node.Name }); {
	case i < 0:
		f.addPod(node.Name, f.hash, false)
	case f.Pods[i].DeletionTimestamp != nil:
		f.removePod(i)
	case hashOf(f.Pods[i]) == f.hash:
		f.Pods[i].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
}
