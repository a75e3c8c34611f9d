package daemonset

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/daemon/daemontest"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

const (
	keyStrategy = v1alpha1.AnnotationUpdateStrategy
	keyBudget   = v1alpha1.AnnotationMaxUnavailable
	keyPlugins  = v1alpha1.AnnotationPlugins
)

func TestWhatAPassDeletes(t *testing.T) {
	taint := func(key string, effect corev1.TaintEffect) func(*world) {
		return func(w *world) { w.nodes[0].Spec.Taints = []corev1.Taint{{Key: key, Effect: effect}} }
	}
	cases := map[string]struct {
		fleet, budget string
		change        func(*world)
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
		"a node with two pods spends the budget":           {"ooo", "1", func(w *world) { w.addPod("n000", "new", true) }, ""},
		"a young ready pod is not taken for broken":        {"ooo", "1", func(w *world) { w.ds.Spec.MinReadySeconds = 300 }, "n000"},
		"a pod whose node is gone stops nothing":           {"boo", "1", func(w *world) { w.nodes = w.nodes[1:] }, "n001"},
		"a pod with no node is left out":                   {"o", "1", func(w *world) { w.addPod("", "old", false) }, "n000"},
		"a pod of the template's generation is new":        {"oo", "2", func(w *world) { w.pods[0].Labels[labelTemplateGeneration] = "3" }, "n001"},
		"a pod with the template's hash is new":            {"no", "2", nil, "n001"},
		"nothing goes before Kubernetes sees the template": {"bo", "2", func(w *world) { w.hash = "" }, ""},
		"a node that the daemon avoids spends nothing":     {"-o", "1", taint("gpu", corev1.TaintEffectNoSchedule), "n001"},
		"a pod that would not be replaced stays":           {"oo", "1", taint("gpu", corev1.TaintEffectNoSchedule), "n001"},
		"a node that has just returned spends the budget":  {"-o", "1", taint(corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule), ""},
		"a pod that Kubernetes will evict is left to it":   {"oo", "1", taint("gpu", corev1.TaintEffectNoExecute), "n001"},
		"the old name works, in any case":                  {"o", "", func(w *world) { w.ds.Annotations[keyStrategy] = "auto" }, "n000"},
		"OTA deletes nothing":                              {"bo", "2", func(w *world) { w.ds.Annotations[keyStrategy] = "ota" }, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.fleet, keyBudget, tc.budget)
			if tc.change != nil {
				tc.change(w)
			}
			w.expectDeletes(strings.Fields(tc.want)...)
		})
	}
}

func TestManyBrokenPodsGoInBatches(t *testing.T) {
	w := newWorld(t, strings.Repeat("b", 600))
	for _, want := range []int{250, 250, 100, 0} {
		deletes := w.pass().deletes
		if len(deletes) != want {
			t.Fatalf("deletes %d, want %d", len(deletes), want)
		}
		for _, pod := range deletes {
			pod.DeletionTimestamp = &metav1.Time{Time: w.now}
		}
	}
}

func TestItWakesWhenAPodBecomesAvailableByItsNodesClock(t *testing.T) {
	w := newWorld(t, "no", keyBudget, "1")
	w.ds.Spec.MinReadySeconds = 10
	w.pods[0].Status.Conditions[0].LastTransitionTime.Time = w.now.Add(5 * time.Second)
	a := w.pass()
	if wait := a.alarm.After(w.now); len(a.deletes) > 0 || wait != 15*time.Second {
		t.Fatalf("deletes %d and waits %s, want none and 15s", len(a.deletes), wait)
	}
	w.now = a.alarm.At()
	w.expectDeletes("n001")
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
			w := newWorld(t, "bo", tc[0], tc[1])
			a := w.pass()
			if !status.IsInvalid(a.status) || !a.idle() || len(a.events) != 1 || !a.events[0].Warning || !strings.Contains(a.events[0].Message, tc[2]) {
				t.Fatalf("got %+v, want only a warning with %q", a, tc[2])
			}
			if again := w.pass(); len(again.events) > 0 {
				t.Errorf("warns again: %v", again.events)
			}
		})
	}
}

func TestPluginsMayBeWrittenAsJSONOrYAML(t *testing.T) {
	for _, text := range []string{
		`[{"name":"waves","settings":{"steps":[1,"10%"]}}]`,
		"\ufeff- name: waves\r\n  settings:\r\n    steps: [1, 10%]\r\n",
	} {
		got, err := parsePlugins(text)
		if err != nil || len(got) != 1 || got[0].Name != "waves" || string(got[0].Settings.Raw) != `{"steps":[1,"10%"]}` {
			t.Errorf("%q gives %+v and error %v", text, got, err)
		}
	}
}

func TestAJudgesTargetCountsANodeThatIsBetweenPods(t *testing.T) {
	w := newWorld(t, "-ooo", keyBudget, "4", keyPlugins, "[{name: judge}]")
	w.plugins.Set("judge", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(2))})
	w.expectDeletes("n001")
	if stable := w.storedStatus().Rollout.StableRevision; stable != "agent-old" {
		t.Errorf("the stable revision is %s, not that of the old pods", stable)
	}
}

func TestAMissingPluginHolds(t *testing.T) {
	newWorld(t, "bo", keyPlugins, "[{name: absent}]").expectDeletes()
	newWorld(t, "bo", keyPlugins, "[{name: absent, onFailure: UseBuiltin}]").expectDeletes("n000")
}

func TestAShadowHasNoSay(t *testing.T) {
	newWorld(t, "bo", keyPlugins, "[{name: absent, mode: Shadow}]").expectDeletes("n000")
}

func TestVerbs(t *testing.T) {
	w := newWorld(t, "noo", keyBudget, "1", keyPlugins, "[{name: judge}]")
	w.plugins.Set("judge", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	w.expectDeletes()
	for i, step := range []struct {
		verb  v1alpha1.RolloutVerb
		phase v1alpha1.RolloutPhase
		want  []string
	}{
		{v1alpha1.VerbPromote, v1alpha1.RolloutProgressing, []string{"n001"}},
		{v1alpha1.VerbPause, v1alpha1.RolloutPaused, nil},
		{v1alpha1.VerbResume, v1alpha1.RolloutProgressing, []string{"n001"}},
		{v1alpha1.VerbAbort, v1alpha1.RolloutAborted, nil},
		{v1alpha1.VerbPromote, v1alpha1.RolloutAborted, nil},
		{v1alpha1.VerbRetry, v1alpha1.RolloutHolding, nil},
	} {
		w.request(strconv.Itoa(i), step.verb)
		w.expectDeletes(step.want...)
		if phase := w.storedStatus().Rollout.Phase; phase != step.phase {
			t.Fatalf("after %s the phase is %s, want %s", step.verb, phase, step.phase)
		}
	}
}

func TestARequestMadeWhileInvalidDoesNotStrikeTheFix(t *testing.T) {
	w := newWorld(t, "nn")
	w.pass()
	w.ds.Annotations[keyBudget] = "half"
	w.request("1", v1alpha1.VerbAbort)
	events := w.pass().events
	w.ds.Annotations[keyBudget], w.hash = "1", "newer"
	w.expectDeletes("n000")
	if events[0].Reason != "RolloutRequestIgnored" {
		t.Errorf("the events are %v", events)
	}
}

func TestACopiedStatusIsIgnored(t *testing.T) {
	w := newWorld(t, "oo", keyBudget, "1")
	w.request("1", v1alpha1.VerbAbort)
	w.expectDeletes()
	delete(w.ds.Annotations, v1alpha1.AnnotationRolloutRequest)
	w.ds.UID = "copy"
	w.expectDeletes("n000")
}

func TestAFailingWriteShowsOnlyWhileThereIsOneToMake(t *testing.T) {
	for fleet, want := range map[string]string{"o": v1alpha1.ReasonWriteFailed, "n": v1alpha1.ReasonAvailable} {
		w := newWorld(t, fleet)
		w.failure = "denied"
		if got := meta.FindStatusCondition(w.pass().status.Conditions, v1alpha1.ConditionReady); got.Reason != want {
			t.Errorf("fleet %q has %+v, want reason %s", fleet, got, want)
		}
	}
}

func TestAnyFleetIsUpdatedWithinTheBudgetAndThenLeftAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.IntRange(1, 4).Draw(t, "budget")
		w := newWorld(t, rapid.StringMatching(`[oOObtTns_-]{1,12}`).Draw(t, "fleet"), keyBudget, strconv.Itoa(budget))
		for round := range 60 {
			byNode, down := daemon.ByNode(slices.Clone(w.pods)), 0
			for _, node := range w.nodes {
				if own := byNode[node.Name]; nodes.IsReady(node) && (own == nil || !pods.IsReady(own[0]) || !pods.IsActive(own[0])) {
					down++
				}
			}
			for _, pod := range w.pass().deletes {
				at, _ := strconv.Atoi(pod.Name[1:])
				if pods.IsReady(pod) {
					down++
				}
				if pods.IsReady(pod) && down > budget || hashOf(pod) != "old" || !pods.IsActive(pod) || !nodes.IsReady(w.nodes[at]) {
					t.Fatalf("deletes %s with %d down", pod.Name, down)
				}
				pod.DeletionTimestamp = &metav1.Time{Time: w.now}
			}
			// At first nodes come and go and little happens. Then all is well.
			for _, node := range w.nodes {
				if calm := round >= 10; calm || rapid.IntRange(0, 2).Draw(t, "event") == 0 {
					w.step(node, calm || rapid.Bool().Draw(t, "up"))
				}
			}
		}
		w.now = w.now.Add(rollout.LossWindow)
		w.pass()
		stored := w.ds.Annotations[v1alpha1.AnnotationStatus]
		w.now = w.now.Add(time.Hour)
		if a := w.pass(); !a.idle() || !a.alarm.At().IsZero() || stored != w.ds.Annotations[v1alpha1.AnnotationStatus] ||
			!meta.IsStatusConditionTrue(a.status.Conditions, v1alpha1.ConditionReady) {
			t.Fatalf("not settled: %+v, with status %s", a, stored)
		}
	})
}

// step does the next thing that Kubernetes would do on a node.
func (w *world) step(node *corev1.Node, up bool) {
	node.Status.Conditions = nil
	if !up {
		return
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	switch i := slices.IndexFunc(w.pods, func(pod *corev1.Pod) bool { return pod.Name == node.Name }); {
	case i < 0:
		w.addPod(node.Name, w.hash, false)
	case w.pods[i].DeletionTimestamp != nil:
		w.pods = slices.Delete(w.pods, i, i+1)
	case hashOf(w.pods[i]) == w.hash:
		w.pods[i].Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	}
}

func TestTheHashIsThatOfTheRevisionWithTheTemplate(t *testing.T) {
	ds := newWorld(t, "").ds
	revision := func(hash, image string, number int64, owner metav1.Object) appsv1.ControllerRevision {
		r := appsv1.ControllerRevision{Revision: number}
		r.Labels = map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: hash}
		r.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, ownKind)}
		r.Data.Raw = []byte(`{"spec":{"template":{"$patch":"replace","spec":{"containers":[{"name":"app","image":"` + image + `"}]}}}}`)
		return r
	}
	got := currentHash(ds, []appsv1.ControllerRevision{
		revision("endless", `app:new","resources":{"limits":{"cpu":"1e-999999999"}},"workingDir":"`, 4, ds),
		revision("right", "app:new", 2, ds), revision("duplicate", "app:new", 1, ds),
		revision("later", "app:next", 3, ds), revision("foreign", "app:new", 9, &metav1.ObjectMeta{UID: "other"}),
	})
	if got != "right" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkPlan plans in the middle of a rollout, with budget to spend.
func BenchmarkPlan(b *testing.B) {
	daemontest.Bench(b, func(b *testing.B, size int) func() {
		w := newWorld(b, strings.Repeat("no", size/2))
		slices.SortFunc(w.nodes, nodes.ByName)
		for i, node := range w.nodes {
			node.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelTopologyZone: strconv.Itoa(i % 3)}
			node.Spec.Taints = []corev1.Taint{{Key: "edge", Effect: corev1.TaintEffectNoSchedule}}
		}
		w.ds.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "linux"}
		w.ds.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: "edge", Operator: corev1.TolerationOpExists}}
		w.pass()
		return func() {
			if a, err := plan(b.Context(), w.engine, &w.snapshot); err != nil || len(a.deletes) == 0 {
				b.Fatal("nothing is deleted:", err)
			}
		}
	})
}

func TestTheCacheKeepsNoCopyOfASpec(t *testing.T) {
	ds := blankMetadata()
	ds.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: "{}", keyStrategy: "OTA"}
	ds.ManagedFields = make([]metav1.ManagedFieldsEntry, 1)
	if _, err := stripMetadata(ds); err != nil || len(ds.Annotations) != 1 || !optedIn(ds) || ds.ManagedFields != nil {
		t.Errorf("kept %+v, with error %v", ds.ObjectMeta, err)
	}
}
