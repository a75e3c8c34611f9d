package uniteddeployment

import (
	"errors"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/revision"
)

const withPatchedSubset = `{topology: {subsets: [{name: a}, {name: b}, {name: c, patch: {spec: {hostname: c}}}]}}`

func TestSubsetsThatComeAndGoLeaveTheRolloutAsItIs(t *testing.T) {
	for verb, phase := range map[v1alpha1.RolloutVerb]v1alpha1.RolloutPhase{
		v1alpha1.VerbAbort: v1alpha1.RolloutAborted, v1alpha1.VerbPause: v1alpha1.RolloutPaused,
	} {
		t.Run(string(verb), func(t *testing.T) {
			w, _ := oneByOne(t, "")
			w.setImage("bad")
			w.request(verb)
			w.settle(nil)
			w.edit(withPatchedSubset)
			w.settle(nil)
			w.expectImages("v1", "v1", "v1")
			w.ud.Spec.Topology.Subsets = w.ud.Spec.Topology.Subsets[:2]
			w.settle(nil)
			w.expectImages("v1", "v1")
			if w.ud.Status.Rollout.Phase != phase {
				t.Errorf("the rollout is %+v", w.ud.Status.Rollout)
			}
		})
	}
}

func TestASubsetAddedDuringARolloutAlwaysHasItsPatch(t *testing.T) {
	w, p := oneByOne(t, "")
	p.Judge = func(*abi.JudgeRequest) abi.JudgeResponse {
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(3)}
	}
	expect := func(images ...string) {
		t.Helper()
		if w.expectImages(images...); w.workload("c").podTemplate().Spec.Hostname != "c" {
			t.Fatalf("subset c has no patch on %s", images[2])
		}
	}
	w.setImage("v2")
	w.pass()
	w.edit(withPatchedSubset)
	w.pass()
	expect("v2", "v1", "v1")
	w.settle(nil)
	expect("v2", "v2", "v2")
	w.request(v1alpha1.VerbAbort)
	w.settle(nil)
	expect("v1", "v1", "v1")
}

// halfway returns StatefulSets that have the new template but no pod on it.
func halfway(t *testing.T, partitions string) *world {
	w, _ := oneByOne(t, useStatefulSets+`, updateStrategy: {manualUpdate: {partitions: `+partitions+`}}`)
	w.setImage("v2")
	for range 3 {
		w.pass()
		for _, x := range w.workloads {
			if s, _ := x.(statefulSet); s.Status.ObservedGeneration != s.Generation {
				s.Status.ObservedGeneration, s.Status.UpdatedReplicas, s.Status.UpdateRevision = s.Generation, 0, "new"
			}
		}
	}
	return w
}

func TestLoweredPartitionsTakeTurnsToo(t *testing.T) {
	w := halfway(t, `{a: 9, b: 9}`)
	w.expectImages("v2", "v2")
	w.edit(`{updateStrategy: {manualUpdate: null}}`)
	w.pass()
	w.pass()
	a, _ := w.workload("a").partition()
	if b, _ := w.workload("b").partition(); a != 0 || b != 4 {
		t.Errorf("the partitions are %d and %d", a, b)
	}
}

func TestAPauseDeletesNoPodOfTheStableRevision(t *testing.T) {
	w := halfway(t, `{}`)
	w.pods[0].Status.Conditions[0].Status = corev1.ConditionFalse
	w.pods[0].Labels[appsv1.StatefulSetRevisionLabel] = "old"
	rolling := len(w.plan().obstacles)
	w.request(v1alpha1.VerbPause)
	if paused := len(w.plan().obstacles); rolling != 1 || paused != 0 {
		t.Errorf("%d pods go while rolling and %d while paused", rolling, paused)
	}
}

func TestScalingUpDoesNotMakeASubsetYounger(t *testing.T) {
	w, p := oneByOne(t, "")
	w.setImage("v2")
	w.pass()
	var since time.Time
	p.Select = func(r *abi.SelectRequest) abi.SelectResponse {
		since = r.Items[1].AvailableSince
		return abi.SelectResponse{}
	}
	w.settle(nil)
	updated := w.now
	w.now = w.now.Add(time.Hour)
	w.edit(`{replicas: 12}`)
	if w.settle(nil); !since.Equal(updated) {
		t.Errorf("available since %s, want %s", since, updated)
	}
}

func TestUndoingASubsetByHandIsUndone(t *testing.T) {
	w, _ := oneByOne(t, "")
	old := w.workload("a").clone()
	w.setImage("v2")
	w.settle(nil)
	*w.workload("a").podTemplate() = *old.podTemplate()
	w.workload("a").SetAnnotations(old.GetAnnotations())
	w.settle(nil)
	w.expectImages("v2", "v2")
	if label := revisionOf(w.workload("a").podTemplate()); label != w.ud.Status.CurrentRevision {
		t.Errorf("the pods are labelled %s", label)
	}
}

func TestARequestMadeWhileInvalidDoesNotStrikeTheFix(t *testing.T) {
	w, _ := oneByOne(t, "")
	w.edit(`{replicas: -1}`)
	w.request(v1alpha1.VerbAbort)
	if a := w.pass(); a.events[0].Reason != "RolloutRequestIgnored" {
		t.Errorf("the events are %v", a.events)
	}
	w.edit(`{replicas: 7}`)
	w.setImage("v2")
	w.settle(nil)
	w.expectImages("v2", "v2")
}

func TestRestartingPodsDoNotDrainAnAdaptiveSubset(t *testing.T) {
	w, room := newWorld(t, adaptive), map[string]int{"a": 4}
	w.awaitAlarm(w.settle(room), 30*time.Second)
	w.awaitAlarm(w.settle(room), 5*time.Minute)
	w.settle(room)
	d, _ := w.workload("b").(deployment)
	d.Status.ReadyReplicas, w.pods = 3, w.pods[:len(w.pods)-2]
	w.pass()
	w.expectSizes(4, 5)
}

func TestAdaptiveMovesOnWhileAPluginFails(t *testing.T) {
	w, room := newWorld(t, adaptive), map[string]int{"a": 4}
	a := w.settle(room)
	w.edit(`{plugins: [{name: p}]}`)
	w.plugins.Fail("p", errors.New("broken"))
	w.awaitAlarm(a, 30*time.Second)
	w.settle(room)
	w.expectSizes(4, 5)
}

func TestARevisionThatWouldNeverParseCountsAsUnreadable(t *testing.T) {
	stored := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: "web-1"}}
	stored.Data.Raw = []byte(`{"spec":{"template":{"deploymentTemplate":{"spec":{"template":{"spec":{"overhead":{"cpu":"1e-999999999"}}}}}}}}`)
	if got := storedContent(revision.History{stored}, stored.Name); got != nil {
		t.Errorf("got %+v", got)
	}
}
