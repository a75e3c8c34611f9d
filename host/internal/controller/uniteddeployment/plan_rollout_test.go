package uniteddeployment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

// oneByOne returns a settled world whose plugin updates one subset at a time.
func oneByOne(t failer, more string) (*world, *strategytest.Plugin) {
	w := newWorld(t, `{replicas: 7, topology: {subsets: [{name: a}, {name: b}]}, plugins: [{name: p}], `+more+`}`)
	p := &strategytest.Plugin{Select: strategytest.First}
	w.plugins.Set("p", p)
	w.settle(nil)
	return w, p
}

func TestPartitions(t *testing.T) {
	const listed = `updateStrategy: {manualUpdate: {partitions: {a: 5, b: 1}}}`
	cases := map[string]struct {
		spec string
		want []int
	}{
		"they are clamped to the size": {useStatefulSets, []int{3, 1}},
		"Deployments have none":        {"", []int{-1, -1}},
		"OnDelete gets none written":   {strings.Replace(useStatefulSets, "{spec: {", "{spec: {updateStrategy: {type: OnDelete}, ", 1), []int{-1, -1}},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			w, _ := oneByOne(t, listed+", "+tc.spec)
			w.expectSizes(3, 4)
			for i, x := range w.workloads {
				got, ok := x.partition()
				if ok != (tc.want[i] >= 0) || got != max(tc.want[i], 0) || int(w.ud.Status.SubsetStatuses[i].Partition) != got {
					t.Errorf("subset %s has partition %d, %t", subsetOf(x), got, ok)
				}
			}
		})
	}
}

func TestALowerPartitionWaitsForItsSubsetsTurn(t *testing.T) {
	w, _ := oneByOne(t, useStatefulSets+`, updateStrategy: {manualUpdate: {partitions: {a: 2, b: 2}}}`)
	w.setImage("v2")
	w.edit(`{updateStrategy: {manualUpdate: {partitions: {a: 1, b: 0}}}}`)
	w.pass()
	a, _ := w.workload("a").partition()
	b, _ := w.workload("b").partition()
	w.request(v1alpha1.VerbAbort)
	w.pass()
	if back, _ := w.workload("a").partition(); a != 1 || b != 2 || back != 0 {
		t.Errorf("the partitions are %d and %d, and %d after an abort", a, b, back)
	}
}

func TestAReleaseThatACrashInterruptsIsConfirmed(t *testing.T) {
	w, p := oneByOne(t, "")
	w.setImage("v2")
	w.record(w.plan())
	w.engine = strategy.NewEngine(w.plugins)
	if a := w.plan(); len(a.updates) != 1 || subsetOf(a.updates[0].to) != "a" {
		t.Errorf("after the crash, the plan updates %v", a.updates)
	}
	p.Select = func(*abi.SelectRequest) abi.SelectResponse { return abi.SelectResponse{} }
	w.engine = strategy.NewEngine(w.plugins)
	if a := w.plan(); len(a.updates) != 0 {
		t.Errorf("after a change of mind, the plan updates %v", a.updates)
	}
	w.setImage("v3")
	w.settle(nil)
	w.expectImages("v1", "v1")
}

func TestASubsetIsAvailableOnlyOnceItsPodsSaySoToo(t *testing.T) {
	w, p := oneByOne(t, "")
	w.setImage("v2")
	w.pass()
	old := slices.Clone(w.pods)
	w.now = w.now.Add(time.Hour)
	w.run(w.workload("a"), 3)
	fresh := w.pods

	w.pods = old
	w.pass()
	w.expectImages("v2", "v1")

	var got abi.Item
	p.Select = func(r *abi.SelectRequest) abi.SelectResponse {
		got = r.Items[1]
		return abi.SelectResponse{}
	}
	w.pods = fresh
	w.pods[len(w.pods)-1].Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 2}}
	w.pass()
	got.Labels, got.Annotations = nil, nil
	want := abi.Item{
		Name: "a", Created: w.now.Add(-time.Hour), Updated: true, Ready: true, Available: true, AvailableSince: w.now,
		Restarts: 2, Replicas: 3, ReadyReplicas: 3, UpdatedReplicas: 3,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestANewSubsetIsNoWayAroundAPlugin(t *testing.T) {
	w, _ := oneByOne(t, "")
	w.setImage("v2")
	w.pass()
	w.edit(`{topology: {subsets: [{name: a}, {name: b}, {name: c}]}}`)
	w.pass()
	w.expectImages("v2", "v1", "v1")

	w.settle(nil)
	w.edit(`{topology: {subsets: [{name: a}, {name: b}, {name: c}, {name: d, patch: {spec: {containers: [{name: app, image: arm}]}}}]}}`)
	w.pass()
	w.expectImages("v2", "v2", "v2", "arm")
}

func TestARollbackFindsUntouchedPodsUpToDate(t *testing.T) {
	w, _ := oneByOne(t, "")
	original := w.workload("a").podTemplate().DeepCopy()
	w.edit(`{topology: {subsets: [{name: a}, {name: b, patch: {spec: {hostname: b}}}]}}`)
	w.settle(nil)
	if revisionOf(w.workload("a")) == revisionOf(original) {
		t.Fatal("subset a was not moved to the new revision")
	}
	w.setImage("v2")
	w.pass()
	w.request(v1alpha1.VerbAbort)
	w.pass()
	if diff := cmp.Diff(original, w.workload("a").podTemplate()); diff != "" {
		t.Error(diff)
	}
}

func TestGoingBackToTheStablePodsInAnotherRevisionFindsThemUpToDate(t *testing.T) {
	w, _ := oneByOne(t, "")
	original := w.workload("a").podTemplate().DeepCopy()
	w.setImage("v2")
	w.pass()
	w.setImage("v1")
	w.ud.Spec.Template.DeploymentTemplate.Spec.MinReadySeconds = 1
	w.pass()
	if diff := cmp.Diff(original, w.workload("a").podTemplate()); diff != "" {
		t.Error(diff)
	}
}

func TestAnAbortToADeletedRevisionSaysSo(t *testing.T) {
	w, _ := oneByOne(t, "")
	w.setImage("v2")
	w.pass()
	w.revisions = w.revisions[1:]
	w.request(v1alpha1.VerbAbort)
	w.settle(nil)
	w.expectImages("v2", "v1")
	if c := meta.FindStatusCondition(w.ud.Status.Conditions, v1alpha1.ConditionStalled); !strings.Contains(c.Message, "was deleted") {
		t.Errorf("the condition is %+v", c)
	}
}

func TestRevisionsInUseOutlastTheLimit(t *testing.T) {
	w, _ := oneByOne(t, "revisionHistoryLimit: 0")
	for _, image := range []string{"v2", "v3", "v4"} {
		w.setImage(image)
		w.pass()
		w.pass()
	}
	during := len(w.revisions)
	if w.settle(nil); during != 2 || len(w.revisions) != 1 {
		t.Errorf("%d revisions during the rollout and %d after", during, len(w.revisions))
	}
}

func TestAnotherEncodingOfARevisionIsTheSameRevision(t *testing.T) {
	w, _ := oneByOne(t, "")
	data := string(w.revisions[0].Data.Raw)
	w.revisions[0].Data.Raw = []byte(strings.Replace(data, `"metadata":{`, `"futureField": 1, "metadata": {"creationTimestamp": null, `, 1))
	if a := w.pass(); a.writes() > 0 || data == string(w.revisions[0].Data.Raw) {
		t.Errorf("got %d writes", a.writes())
	}
}

func TestTheSurvivorAndTheFailureMessageDependOnNoOrder(t *testing.T) {
	w, _ := oneByOne(t, "")
	for _, name := range []string{"zz-twin", "aa-younger"} {
		twin := w.workload("a").clone()
		twin.SetName(name)
		w.add(twin)
		w.now = w.now.Add(time.Second)
	}
	for _, x := range w.workloads {
		d, _ := x.(deployment)
		d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "No", Message: d.Name[:5]}}
	}
	for range 2 {
		slices.Reverse(w.workloads)
		a := w.plan()
		failure := meta.FindStatusCondition(a.status.Conditions, v1alpha1.ConditionSubsetFailure)
		if len(a.deletes) != 2 || failure.Message != "subset a: No: web-a; subset b: No: web-b" {
			t.Errorf("got %d deletes and %+v", len(a.deletes), failure)
		}
	}
}

func TestPlacementJoinsEveryTerm(t *testing.T) {
	const x, y, zone = `{key: x, operator: Exists}`, `{key: "y", operator: Exists}`, `{key: zone, operator: Exists}`
	spec := func(tolerations, terms string) string {
		return `{tolerations: ` + tolerations + `, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ` + terms + `}}}}`
	}
	w := newWorld(t, `{topology: {subsets: [{name: a, tolerations: [{key: b}], nodeSelectorTerm: {matchExpressions: [`+zone+`]}}]}}`)
	w.edit(`{template: {deploymentTemplate: {spec: {template: {spec: ` + spec(`[{key: a}]`, `[{matchExpressions: [`+x+`]}, {matchExpressions: [`+y+`]}]`) + `}}}}}`)
	w.pass()
	got := w.workload("a").podTemplate().Spec
	want := corev1.PodSpec{Containers: got.Containers}
	err := yaml.Unmarshal([]byte(spec(`[{key: a}, {key: b}]`, `[{matchExpressions: [`+x+`, `+zone+`]}, {matchExpressions: [`+y+`, `+zone+`]}]`)), &want)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestLongNamesStillFit(t *testing.T) {
	w := newWorld(t, fmt.Sprintf(`{replicas: 2, topology: {subsets: [{name: %[1]s1}, {name: %[1]s2}]}}`, strings.Repeat("s", 62)))
	w.ud.Name = strings.Repeat("a.", 120) + "z"
	w.pass()
	a, b := w.workloads[0].GetName(), w.workloads[1].GetName()
	if a == b || len(a) > 52 || validation.IsDNS1123Label(a) != nil || validation.IsValidLabelValue(w.revisions[0].Name) != nil {
		t.Errorf("got workloads %s and %s, and revision %s", a, b, w.revisions[0].Name)
	}
}

// Whatever happens, sizes add up, no subset gets a template that no strategy
// released, and once the trouble stops everything converges.
func TestAnyHistoryConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, p := oneByOne(t, rapid.SampledFrom([]string{"", useStatefulSets}).Draw(t, "kind"))
		subset := rapid.SampledFrom([]string{"a", "b"})
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			switch rapid.IntRange(0, 6).Draw(t, "event") {
			case 0:
				w.setImage(rapid.SampledFrom([]string{"v1", "v2", "v3"}).Draw(t, "image"))
			case 1:
				w.edit(fmt.Sprintf(`{replicas: %d}`, rapid.IntRange(0, 5).Draw(t, "replicas")))
			case 2:
				w.request(rapid.SampledFrom([]v1alpha1.RolloutVerb{"pause", "resume", "abort", "retry", "promote"}).Draw(t, "verb"))
			case 3:
				lost := w.workload(subset.Draw(t, "lost"))
				w.workloads = slices.DeleteFunc(w.workloads, func(x workload) bool { return x == lost })
			case 4:
				w.run(w.workload(subset.Draw(t, "runs")), rapid.IntRange(0, 9).Draw(t, "ready"))
			case 5:
				w.plugins.Fail("p", errors.New("broken"))
			case 6:
				w.plugins.Set("p", p)
			}
			_, broken := w.plugins.Lookup("p")
			restarts := 0
			for _, c := range w.pass().updates {
				if next := w.workload(subsetOf(c.to)); noteOn(next).UpdatedAt.Equal(w.now) {
					restarts++
				}
			}
			w.now = w.now.Add(time.Second)
			if aborting := w.ud.Status.Rollout.Phase == v1alpha1.RolloutAborted; broken != nil && !aborting && restarts > 0 || broken == nil && restarts > 1 {
				t.Fatalf("%d subsets were restarted at once", restarts)
			}
			if total := w.workload("a").size() + w.workload("b").size(); total != int(*w.ud.Spec.Replicas) {
				t.Fatalf("the sizes add up to %d", total)
			}
		}
		w.plugins.Set("p", p)
		w.setImage("v9")
		// Without a replica there would be nothing to try the template on.
		w.edit(fmt.Sprintf(`{replicas: %d}`, max(*w.ud.Spec.Replicas, 1)))
		w.settle(nil)
		w.expectImages("v9", "v9")
		if !meta.IsStatusConditionTrue(w.ud.Status.Conditions, v1alpha1.ConditionReady) || w.ud.Status.UpdatedReadyReplicas != *w.ud.Spec.Replicas {
			t.Fatalf("the status is %+v", w.ud.Status)
		}
	})
}

func TestOnlyCountsOfPodsMayBeStoredLate(t *testing.T) {
	type state = v1alpha1.UnitedDeploymentStatus
	for name, tc := range map[string]struct {
		change func(*state)
		late   bool
	}{
		"ready pods":           {func(s *state) { s.ReadyReplicas--; s.SubsetStatuses[0].ReadyReplicas-- }, true},
		"updated pods":         {func(s *state) { s.UpdatedReplicas--; s.UpdatedReadyReplicas-- }, true},
		"a subset's size":      {func(s *state) { s.SubsetStatuses[0].Replicas++ }, false},
		"a subset's workload":  {func(s *state) { s.SubsetStatuses[0].Workload = "other" }, false},
		"a subset's release":   {func(s *state) { s.Rollout.Members["next"] = []string{"a"} }, false},
		"the rollout's phase":  {func(s *state) { s.Rollout.Phase = v1alpha1.RolloutHolding }, false},
		"a new generation met": {func(s *state) { s.ObservedGeneration++ }, false},
	} {
		w, _ := oneByOne(t, "")
		next := w.ud.Status.DeepCopy()
		tc.change(next)
		if got := onlyProgress(&w.ud.Status, next); got != tc.late {
			t.Errorf("%s: only progress is %t, want %t", name, got, tc.late)
		}
	}
}

func TestALostSubsetDoesNotStartOnAnAbortedRevision(t *testing.T) {
	w, _ := oneByOne(t, "")
	stable := w.ud.Status.Rollout.StableRevision
	w.setImage("v2")
	w.pass()
	w.request(v1alpha1.VerbAbort)
	w.pass()
	w.revisions = slices.DeleteFunc(w.revisions, func(r *appsv1.ControllerRevision) bool { return r.Name == stable })
	w.workloads = w.workloads[:1]
	if a := w.pass(); len(a.creates) > 0 {
		t.Errorf("it creates %s, with the rollout at %+v", a.creates[0].GetName(), a.status.Rollout)
	}
}
