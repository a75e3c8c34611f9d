package uniteddeployment_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"pgregory.net/rapid"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/uniteddeployment"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

// oneByOne returns a settled fixture whose plugin updates one subset at a time.
func oneByOne(t simtest.T, more string) (*fixture, *strategytest.Plugin) {
	f := newFixture(t, `{replicas: 7, topology: {subsets: [{name: a}, {name: b}]}, plugins: [{name: p}], `+more+`}`)
	p := &strategytest.Plugin{Select: strategytest.First}
	f.Plugins.Set("p", p)
	f.settle(nil)
	return f, p
}

func TestPartitions(t *testing.T) {
	const listed = `updateStrategy: {manualUpdate: {partitions: {a: 5, b: 1}}}`
	cases := map[string]struct {
		spec string
		want []int
	}{
		"they are clamped to the size": {useStatefulSets, []int{3, 1}},
		"Deployments have none":        {"", []int{-1, -1}},
		"OnDelete gets none written": {
			strings.Replace(useStatefulSets, "{spec: {", "{spec: {updateStrategy: {type: OnDelete}, ", 1),
			[]int{-1, -1},
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			f, _ := oneByOne(t, listed+", "+tc.spec)
			f.expectSizes(3, 4)
			f.expectPartitions(tc.want...)
			for i, subset := range f.ud().Status.SubsetStatuses {
				f.Equal("the partition in status", subset.Partition, max(tc.want[i], 0))
			}
		})
	}
}

func TestALowerPartitionWaitsForItsSubsetsTurn(t *testing.T) {
	f, _ := oneByOne(t, useStatefulSets+`, updateStrategy: {manualUpdate: {partitions: {a: 2, b: 2}}}`)
	f.setImage("v2")
	f.edit(`{updateStrategy: {manualUpdate: {partitions: {a: 1, b: 0}}}}`)
	f.reconcile()
	f.expectPartitions(1, 2)
	f.request(v1alpha1.VerbAbort)
	f.reconcile()
	f.Equal("the partition after an abort", f.workload("a").partition, 0)
}

func TestAnApprovalThatACrashInterruptsIsConfirmed(t *testing.T) {
	// crash returns a fixture whose manager has recorded subset a as approved, but has not updated it.
	crash := func() (*fixture, *strategytest.Plugin) {
		f, p := oneByOne(t, "")
		f.setImage("v2")
		f.FailWrites(simulation.CrashesBefore, func(w apiserver.Write) bool {
			return w.Kind.Kind == "Deployment" && !w.DryRun
		})
		f.reconcile()
		f.Fault = nil
		s := f.ud().Status
		f.Equal("the approved subsets", s.Rollout.Members[s.UpdatedRevision], "[a]")
		f.expectImages("v1", "v1")
		return f, p
	}
	selectNothing := func(*abi.SelectRequest) abi.SelectResponse { return abi.SelectResponse{} }

	f, _ := crash()
	f.Equal("after the crash, the writes", f.attempts("Deployment"), []string{"patch " + f.workload("a").GetName()})

	f, p := crash()
	p.Select = selectNothing
	f.Equal("after a change of mind, the writes", f.attempts("Deployment"), "[]")

	f, p = crash()
	p.Select = selectNothing
	f.setImage("v3")
	f.settle(nil)
	f.expectImages("v1", "v1")
}

func TestASubsetIsAvailableOnlyOnceItsPodsSaySoToo(t *testing.T) {
	f, p := oneByOne(t, "")
	f.setImage("v2")
	f.reconcile()
	old := f.pods("a")
	f.Sleep(time.Hour)
	f.run(f.workload("a"), 3)
	fresh := f.pods("a")

	f.setPods("a", old)
	f.reconcile()
	f.expectImages("v2", "v1")

	var got abi.Item
	p.Select = func(r *abi.SelectRequest) abi.SelectResponse {
		got = r.Items[1]
		return abi.SelectResponse{}
	}
	f.setPods("a", fresh)
	simtest.Overwrite(f.Cluster, fresh[2], func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 2}}
	})
	f.reconcile()
	got.Labels, got.Annotations = nil, nil
	want := abi.Item{
		Name: "a", Created: f.Now().Add(-time.Hour), Updated: true, Ready: true, Available: true,
		AvailableSince: f.Now(), Restarts: 2, Replicas: 3, ReadyReplicas: 3, UpdatedReplicas: 3,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestANewSubsetIsNoWayAroundAPlugin(t *testing.T) {
	f, _ := oneByOne(t, "")
	f.setImage("v2")
	f.reconcile()
	f.edit(`{topology: {subsets: [{name: a}, {name: b}, {name: c}]}}`)
	f.reconcile()
	f.expectImages("v2", "v1", "v1")

	f.settle(nil)
	f.edit(`{topology: {subsets: [{name: a}, {name: b}, {name: c},
		{name: d, patch: {spec: {containers: [{name: app, image: arm}]}}}]}}`)
	f.reconcile()
	f.expectImages("v2", "v2", "v2", "arm")
}

func TestARollbackFindsUntouchedPodsUpToDate(t *testing.T) {
	f, _ := oneByOne(t, "")
	original := f.workload("a").template.DeepCopy()
	f.edit(`{topology: {subsets: [{name: a}, {name: b, patch: {spec: {hostname: b}}}]}}`)
	f.settle(nil)
	if revisionOf(f.workload("a")) == revisionOf(original) {
		t.Fatal("subset a was not moved to the new revision")
	}
	f.setImage("v2")
	f.reconcile()
	f.request(v1alpha1.VerbAbort)
	f.reconcile()
	if diff := cmp.Diff(original, f.workload("a").template); diff != "" {
		t.Error(diff)
	}
}

func TestGoingBackToTheStablePodsInAnotherRevisionFindsThemUpToDate(t *testing.T) {
	f, _ := oneByOne(t, "")
	original := f.workload("a").template.DeepCopy()
	f.setImage("v2")
	f.reconcile()
	f.setImage("v1")
	f.edit(`{template: {deploymentTemplate: {spec: {minReadySeconds: 1}}}}`)
	f.reconcile()
	if diff := cmp.Diff(original, f.workload("a").template); diff != "" {
		t.Error(diff)
	}
}

func TestAnAbortToADeletedRevisionSaysSo(t *testing.T) {
	f, _ := oneByOne(t, "")
	f.setImage("v2")
	f.reconcile()
	f.Remove(f.stableRevision())
	f.request(v1alpha1.VerbAbort)
	f.settle(nil)
	f.expectImages("v2", "v1")
	if c := f.condition(v1alpha1.ConditionStalled); !strings.Contains(c.Message, "was deleted") {
		t.Errorf("the condition is %+v", c)
	}
}

func TestRevisionsInUseOutlastTheLimit(t *testing.T) {
	f, _ := oneByOne(t, "revisionHistoryLimit: 0")
	for _, image := range []string{"v2", "v3", "v4"} {
		f.setImage(image)
		f.reconcile()
		f.reconcile()
	}
	during := len(f.revisions())
	f.settle(nil)
	if during != 2 || len(f.revisions()) != 1 {
		t.Errorf("%d revisions during the rollout and %d after", during, len(f.revisions()))
	}
}

func TestAnotherEncodingOfARevisionIsTheSameRevision(t *testing.T) {
	f, _ := oneByOne(t, "")
	original := string(f.stableRevision().Data.Raw)
	other := strings.Replace(original, `"metadata":{`, `"futureField": 1, "metadata": {"creationTimestamp": null, `, 1)
	simtest.Overwrite(f.Cluster, f.stableRevision(), func(r *appsv1.ControllerRevision) { r.Data.Raw = []byte(other) })
	if writes := f.reconcile(); len(writes) > 0 || other == original {
		t.Errorf("got %d writes", len(writes))
	}
}

func TestTheSurvivorAndTheFailureMessageDependOnNoOrder(t *testing.T) {
	// The cache lists workloads by name, so the younger duplicate comes first in one case and last in the other.
	for _, younger := range []string{"aa-younger", "zz-younger"} {
		f, _ := oneByOne(t, "")
		survivor := f.deployment("a")
		for _, name := range []string{"zz-twin", younger} {
			twin := survivor.DeepCopy()
			twin.Name, twin.UID, twin.CreationTimestamp = name, types.UID(name), metav1.NewTime(f.Now())
			f.Put(twin)
			f.Sleep(time.Second)
		}
		for _, d := range simtest.List[*appsv1.Deployment](f.Cluster) {
			simtest.Overwrite(f.Cluster, d, func(d *appsv1.Deployment) {
				d.Status.Conditions = []appsv1.DeploymentCondition{{
					Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue,
					Reason: "No", Message: d.Name[:5],
				}}
			})
		}
		f.reconcile()
		f.Equal("the workloads that are left", len(f.workloads()), 2)
		f.Equal("the survivor", f.workload("a").GetName(), survivor.Name)
		f.Equal("the failure", f.condition(v1alpha1.ConditionSubsetFailure).Message,
			"subset a: No: web-a; subset b: No: web-b")
	}
}

func TestPlacementJoinsEveryTerm(t *testing.T) {
	const x, y, zone = `{key: x, operator: Exists}`, `{key: "y", operator: Exists}`, `{key: zone, operator: Exists}`
	spec := func(tolerations, terms string) string {
		return `{tolerations: ` + tolerations + `, affinity: {nodeAffinity:
			{requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: ` + terms + `}}}}`
	}
	f := newFixture(t, `{topology: {subsets: [
		{name: a, tolerations: [{key: b}], nodeSelectorTerm: {matchExpressions: [`+zone+`]}}, {name: unplaced}]}}`)
	own := spec(`[{key: a}]`, `[{matchExpressions: [`+x+`]}, {matchExpressions: [`+y+`]}]`)
	f.edit(`{template: {deploymentTemplate: {spec: {template: {spec: ` + own + `}}}}}`)
	f.reconcile()
	// The other subset supplies the API server's defaults.
	want := f.workload("unplaced").template.Spec.DeepCopy()
	want.Tolerations, want.Affinity = nil, nil
	f.Decode(spec(`[{key: a}, {key: b}]`,
		`[{matchExpressions: [`+x+`, `+zone+`]}, {matchExpressions: [`+y+`, `+zone+`]}]`), want)
	if diff := cmp.Diff(*want, f.workload("a").template.Spec); diff != "" {
		t.Error(diff)
	}
}

func TestLongNamesStillFit(t *testing.T) {
	f := newNamedFixture(t, strings.Repeat("a.", 120)+"z",
		fmt.Sprintf(`{replicas: 2, topology: {subsets: [{name: %[1]s1}, {name: %[1]s2}]}}`, strings.Repeat("s", 62)))
	f.reconcile()
	a, b, revision := f.workloads()[0].GetName(), f.workloads()[1].GetName(), f.revisions()[0].Name
	if a == b || len(a) > 52 || validation.IsDNS1123Label(a) != nil || validation.IsValidLabelValue(revision) != nil {
		t.Errorf("got workloads %s and %s, and revision %s", a, b, revision)
	}
}

// Whatever happens, sizes add up, no subset gets a template that no strategy
// approved, and once the trouble stops everything converges.
func TestAnyHistoryConverges(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, p := oneByOne(t, rapid.SampledFrom([]string{"", useStatefulSets}).Draw(t, "kind"))
		subset := rapid.SampledFrom([]string{"a", "b"})
		for range rapid.IntRange(1, 12).Draw(t, "steps") {
			switch rapid.IntRange(0, 6).Draw(t, "event") {
			case 0:
				f.setImage(rapid.SampledFrom([]string{"v1", "v2", "v3"}).Draw(t, "image"))
			case 1:
				f.edit(fmt.Sprintf(`{replicas: %d}`, rapid.IntRange(0, 5).Draw(t, "replicas")))
			case 2:
				verbs := []v1alpha1.RolloutVerb{"pause", "resume", "abort", "retry", "promote"}
				f.request(rapid.SampledFrom(verbs).Draw(t, "verb"))
			case 3:
				f.loseWorkload(subset.Draw(t, "lost"))
			case 4:
				f.run(f.workload(subset.Draw(t, "runs")), rapid.IntRange(0, 9).Draw(t, "ready"))
			case 5:
				f.Plugins.Fail("p", errors.New("broken"))
			case 6:
				f.Plugins.Set("p", p)
			}
			_, broken := f.Plugins.Lookup("p")
			restarts := 0
			updatedNow := `"updatedAt":"` + f.Now().UTC().Format(time.RFC3339)
			for _, c := range f.reconcile() {
				if strings.Contains(c.Object().GetAnnotations()[uniteddeployment.AnnotationWritten], updatedNow) {
					restarts++
				}
			}
			f.Sleep(time.Second)
			aborting := f.ud().Status.Rollout.Phase == v1alpha1.RolloutAborted
			if (broken != nil && !aborting && restarts > 0) || (broken == nil && restarts > 1) {
				t.Fatalf("%d subsets were restarted at once", restarts)
			}
			if total := f.workload("a").size + f.workload("b").size; total != int(*f.ud().Spec.Replicas) {
				t.Fatalf("the sizes add up to %d", total)
			}
		}
		f.Plugins.Set("p", p)
		f.setImage("v9")
		// Without a replica there would be nothing to try the template on.
		f.edit(fmt.Sprintf(`{replicas: %d}`, max(*f.ud().Spec.Replicas, 1)))
		f.settle(nil)
		f.expectImages("v9", "v9")
		ready := f.condition(v1alpha1.ConditionReady).Status == metav1.ConditionTrue
		if !ready || f.ud().Status.UpdatedReadyReplicas != *f.ud().Spec.Replicas {
			t.Fatalf("the status is %+v", f.ud().Status)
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
		"a subset's approval":  {func(s *state) { s.Rollout.Members["next"] = []string{"a"} }, false},
		"the rollout's phase":  {func(s *state) { s.Rollout.Phase = v1alpha1.RolloutHolding }, false},
		"a new generation met": {func(s *state) { s.ObservedGeneration++ }, false},
	} {
		f, _ := oneByOne(t, "")
		next := f.ud().Status.DeepCopy()
		tc.change(next)
		if got := uniteddeployment.OnlyProgress(&f.ud().Status, next); got != tc.late {
			t.Errorf("%s: only progress is %t, want %t", name, got, tc.late)
		}
	}
}

func TestALostSubsetDoesNotStartOnAnAbortedRevision(t *testing.T) {
	f, _ := oneByOne(t, "")
	f.setImage("v2")
	f.reconcile()
	f.request(v1alpha1.VerbAbort)
	f.reconcile()
	f.Remove(f.stableRevision())
	f.loseWorkload("b")
	f.reconcile()
	f.Equal("the ready pods of subset b", f.ud().Status.SubsetStatuses[1].ReadyReplicas, 0)
	if len(f.workloads()) != 1 {
		t.Errorf("subset b has a workload again, with the rollout at %+v", f.ud().Status.Rollout)
	}
}
