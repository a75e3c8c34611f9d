package uniteddeployment_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/simtest"
)

const withPatchedSubset = `{topology: {subsets: [{name: a}, {name: b}, {name: c, patch: {spec: {hostname: c}}}]}}`

func TestSubsetsThatComeAndGoLeaveTheRolloutAsItIs(t *testing.T) {
	for verb, phase := range map[v1alpha1.RolloutVerb]v1alpha1.RolloutPhase{
		v1alpha1.VerbAbort: v1alpha1.RolloutAborted, v1alpha1.VerbPause: v1alpha1.RolloutPaused,
	} {
		t.Run(string(verb), func(t *testing.T) {
			f, _ := oneByOne(t, "")
			f.setImage("bad")
			f.request(verb)
			f.settle(nil)
			f.edit(withPatchedSubset)
			f.settle(nil)
			f.expectImages("v1", "v1", "v1")
			f.change(func(spec *v1alpha1.UnitedDeploymentSpec) { spec.Topology.Subsets = spec.Topology.Subsets[:2] })
			f.settle(nil)
			f.expectImages("v1", "v1")
			if f.ud().Status.Rollout.Phase != phase {
				t.Errorf("the rollout is %+v", f.ud().Status.Rollout)
			}
		})
	}
}

func TestASubsetAddedDuringARolloutAlwaysHasItsPatch(t *testing.T) {
	f, p := oneByOne(t, "")
	p.Judge = func(*abi.JudgeRequest) abi.JudgeResponse {
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(3)}
	}
	expect := func(images ...string) {
		t.Helper()
		f.expectImages(images...)
		if f.workload("c").template.Spec.Hostname != "c" {
			t.Fatalf("subset c has no patch on %s", images[2])
		}
	}
	f.setImage("v2")
	f.reconcile()
	f.edit(withPatchedSubset)
	f.reconcile()
	expect("v2", "v1", "v1")
	f.settle(nil)
	expect("v2", "v2", "v2")
	f.request(v1alpha1.VerbAbort)
	f.settle(nil)
	expect("v1", "v1", "v1")
}

// halfway returns StatefulSets that have the new template but no pod on it.
func halfway(t *testing.T, partitions string) *fixture {
	f, _ := oneByOne(t, useStatefulSets+`, updateStrategy: {manualUpdate: {partitions: `+partitions+`}}`)
	f.setImage("v2")
	for range 3 {
		f.reconcile()
		for _, set := range simtest.List[*appsv1.StatefulSet](f.Cluster) {
			if set.Status.ObservedGeneration != set.Generation {
				simtest.Overwrite(f.Cluster, set, func(s *appsv1.StatefulSet) {
					s.Status.ObservedGeneration = s.Generation
					s.Status.UpdatedReplicas, s.Status.UpdateRevision = 0, "new"
				})
			}
		}
	}
	return f
}

func TestLoweredPartitionsTakeTurnsToo(t *testing.T) {
	f := halfway(t, `{a: 9, b: 9}`)
	f.expectImages("v2", "v2")
	f.edit(`{updateStrategy: {manualUpdate: null}}`)
	f.reconcile()
	f.reconcile()
	f.expectPartitions(0, 4)
}

func TestAPauseDeletesNoPodOfTheStableRevision(t *testing.T) {
	f := halfway(t, `{}`)
	simtest.Overwrite(f.Cluster, f.pods("a")[0], func(pod *corev1.Pod) {
		pod.Status.Conditions[0].Status = corev1.ConditionFalse
		pod.Labels[appsv1.StatefulSetRevisionLabel] = "old"
	})
	rolling := f.attempts("Pod")
	f.request(v1alpha1.VerbPause)
	paused := f.attempts("Pod")
	if !slices.Equal(rolling, []string{"delete " + f.pods("a")[0].Name}) || len(paused) != 0 {
		t.Errorf("the writes to pods are %q while rolling and %q while paused", rolling, paused)
	}
}

func TestScalingUpDoesNotMakeASubsetYounger(t *testing.T) {
	f, p := oneByOne(t, "")
	f.setImage("v2")
	f.reconcile()
	var since time.Time
	p.Select = func(r *abi.SelectRequest) abi.SelectResponse {
		since = r.Items[1].AvailableSince
		return abi.SelectResponse{}
	}
	f.settle(nil)
	updated := f.Now()
	f.Sleep(time.Hour)
	f.edit(`{replicas: 12}`)
	f.settle(nil)
	if !since.Equal(updated) {
		t.Errorf("available since %s, want %s", since, updated)
	}
}

func TestUndoingASubsetByHandIsUndone(t *testing.T) {
	f, _ := oneByOne(t, "")
	old := f.deployment("a").DeepCopy()
	f.setImage("v2")
	f.settle(nil)
	simtest.Update(f.Cluster, f.deployment("a"), func(d *appsv1.Deployment) {
		d.Spec.Template, d.Annotations = old.Spec.Template, old.Annotations
	})
	f.settle(nil)
	f.expectImages("v2", "v2")
	if label := revisionOf(f.workload("a").template); label != f.ud().Status.CurrentRevision {
		t.Errorf("the pods are labelled %s", label)
	}
}

func TestARequestMadeWhileInvalidDoesNotApplyToTheFix(t *testing.T) {
	f, _ := oneByOne(t, "")
	f.edit(`{replicas: -1}`)
	f.request(v1alpha1.VerbAbort)
	f.reconcile()
	if f.Events[0].Reason != "RolloutRequestIgnored" {
		t.Errorf("the events are %v", f.Events)
	}
	f.edit(`{replicas: 7}`)
	f.setImage("v2")
	f.settle(nil)
	f.expectImages("v2", "v2")
}

func TestRestartingPodsDoNotDrainAnAdaptiveSubset(t *testing.T) {
	f, room := newFixture(t, adaptive), map[string]int{"a": 4}
	f.settle(room)
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	f.awaitRequeue(5 * time.Minute)
	f.settle(room)
	simtest.Overwrite(f.Cluster, f.deployment("b"), func(d *appsv1.Deployment) { d.Status.ReadyReplicas = 3 })
	f.setPods("b", f.pods("b")[:3])
	f.reconcile()
	f.expectSizes(4, 5)
}

func TestAdaptiveMovesOnWhileAPluginFails(t *testing.T) {
	f, room := newFixture(t, adaptive), map[string]int{"a": 4}
	f.settle(room)
	f.edit(`{plugins: [{name: p}]}`)
	f.Plugins.Fail("p", errors.New("broken"))
	f.awaitRequeue(30 * time.Second)
	f.settle(room)
	f.expectSizes(4, 5)
}
