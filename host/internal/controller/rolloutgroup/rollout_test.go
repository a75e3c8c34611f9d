package rolloutgroup_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestBothLimitsShapeARollout(t *testing.T) {
	for _, c := range []struct {
		spec, order string
		pods, sets  int
	}{
		{"", "a-2 a-1 a-0 b-2 b-1 b-0", 1, 1},
		{"maxUnavailable: 2", "a-2 a-1 a-0 b-2 b-1 b-0", 2, 1},
		{"maxUnavailable: 10%", "a-2 a-1 a-0 b-2 b-1 b-0", 1, 1},
		{"maxUnavailable: 100%", "a-2 a-1 a-0 b-2 b-1 b-0", 3, 1},
		{"maxUnavailableSets: 2", "a-2 b-2 a-1 b-1 a-0 b-0", 1, 2},
	} {
		t.Run(c.spec, func(t *testing.T) {
			r := newRig(t, c.spec, "a", "b")
			r.expect("Ready/Available", "")
			r.setImage("v2", "b")
			r.Advance(2 * time.Second)
			r.expect("Reconciling/Progressing", "the rest of the change")
			r.setImage("v2", "a")
			r.Advance(10 * time.Minute)
			r.expectTaken(c.order)
			r.Equal("the most pods and sets down", []int{r.mostPods, r.mostSets}, []int{c.pods, c.sets})
			r.expect("Ready/Available", "")
			r.Equal("the counts", r.status().GroupCounts, "{6 6 6}")
			for _, write := range r.Writes {
				if _, isSet := write.Object().(*appsv1.StatefulSet); isSet {
					t.Fatalf("Tack wrote to set %s", write.Object().GetName())
				}
			}
			r.Writes = nil
			r.Restart()
			r.Advance(time.Hour)
			r.Equal("the writes once settled", len(r.Writes), 0)
		})
	}
}

func TestABrokenPodGoesFirstOnTheWayBack(t *testing.T) {
	r := newRig(t, "", "a", "ordered")
	r.setImage("bad", "a", "ordered")
	r.Advance(10 * time.Minute)
	r.expectTaken("a-2")
	r.expect("Reconciling/Progressing", "pod a-2 is not ready")
	r.Request(r.group, v1alpha1.VerbAbort)
	r.Advance(time.Minute)
	r.expect("Stalled/Aborted", "")
	r.expectTaken("a-2")
	r.setImage("v1", "a", "ordered")
	r.Advance(time.Minute)
	r.expectTaken("a-2 a-2")
	r.expect("Ready/Available", "")
}

func TestUnreadyOldPodsCostNoBudgetButObeyAPause(t *testing.T) {
	r := newRig(t, "paused: true", "a", "b", "ordered")
	for _, pod := range []string{"a-0", "b-1", "ordered-0", "ordered-2"} {
		r.SetUnready(pod, true)
	}
	r.setImage("v2", "a", "b", "ordered")
	r.Advance(time.Minute)
	r.expect("Stalled/Paused", "paused: true")
	r.expectTaken("")
	r.editSpec("paused: false")
	r.Advance(time.Minute)
	// ordered-2 would not come back while ordered-0 is unready.
	r.expectTaken("a-0 b-1 ordered-0")
}

func TestAnUnchangedSetIsNoEvidence(t *testing.T) {
	r := newRig(t, "plugins: [{name: canary}]", "a", "b")
	var total int
	r.Plugins.Set("canary", &strategytest.Plugin{Judge: func(request *abi.JudgeRequest) abi.JudgeResponse {
		total = request.Total
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(1)}
	}})
	r.setImage("v2", "b")
	r.Advance(10 * time.Minute)
	r.expectTaken("b-2")
	r.Equal("the members that the judge sees", total, 3)
}

func TestAnAbortOutlastsChangesOfMembership(t *testing.T) {
	r := newRig(t, "paused: true", "a", "b")
	r.setImage("v2", "a", "b")
	r.Advance(time.Minute)
	r.Request(r.group, v1alpha1.VerbAbort)
	r.editSpec("paused: false")
	for _, change := range []func(){
		func() { r.addSet("c", "v1") },
		func() { r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = nil }) },
		func() { r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = map[string]string{"app": "db"} }) },
		func() {
			simtest.Overwrite(r.Cluster, r.group, func(g *v1alpha1.RolloutGroup) {
				g.Status = v1alpha1.RolloutGroupStatus{}
			})
		},
	} {
		r.Advance(time.Minute)
		change()
		r.Advance(time.Minute)
		r.expect("Stalled/Aborted", "")
		r.expectTaken("")
	}
	r.setImage("v1", "a", "b")
	r.Advance(time.Minute)
	r.expect("Ready/Available", "")
	r.expectTaken("")
}

func TestASetThatJoinsWithOldPodsIsJudgedAndCanBeUndone(t *testing.T) {
	for _, others := range [][]string{nil, {"a"}} {
		r := newRig(t, "plugins: [{name: canary}]", others...)
		r.Plugins.Set("canary", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
		r.addSet("late", "v1")
		r.RunKubernetes()
		r.setImage("v2", "late")
		r.Sleep(time.Minute)
		r.RunKubernetes()
		r.Advance(10 * time.Minute)
		r.expectTaken("late-2")
		var stable v1alpha1.GroupRevision
		r.Must(json.Unmarshal(simtest.Get[*appsv1.ControllerRevision](r.Cluster,
			r.status().Rollout.StableRevision).Data.Raw, &stable))
		r.Equal("the stable image", stable.Sets[len(others)].Template.Spec.Containers[0].Image, "v1")
	}
}

func TestSetsThatCannotBeSteeredStallTheGroup(t *testing.T) {
	for name, c := range map[string]struct {
		change         func(*rig)
		state, message string
	}{
		"rolling": {func(r *rig) {
			r.editSet("b", func(set *appsv1.StatefulSet) {
				set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{
					Type: appsv1.RollingUpdateStatefulSetStrategyType,
				}
			})
		}, "Stalled/UnfitSet", "set it to OnDelete"},
		"controlled": {func(r *rig) {
			owner := &corev1.ConfigMap{}
			r.Create(owner, "metadata: {name: operator}")
			r.editSet("b", func(set *appsv1.StatefulSet) {
				set.OwnerReferences = []metav1.OwnerReference{
					*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap")),
				}
			})
		}, "Stalled/UnfitSet", "controlled by ConfigMap operator"},
		"in two groups": {func(r *rig) {
			r.Create(&v1alpha1.RolloutGroup{}, "{metadata: {name: other}, spec: {selector: {matchLabels: {app: db}}}}")
		}, "Stalled/UnfitSet", "also in RolloutGroup other"},
		"none": {func(r *rig) { r.editSpec("selector: {matchLabels: {app: typo}}") }, "Stalled/NoSets", "app=typo"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "", "a", "b")
			c.change(r)
			r.setImage("v2", "a")
			r.Advance(time.Minute)
			r.expect(c.state, c.message)
			r.expectTaken("")
		})
	}
}

func TestAQuotaWithoutRoomKeepsThePods(t *testing.T) {
	r := newRig(t, "", "a")
	r.Create(&corev1.ResourceQuota{}, "{metadata: {name: small}, spec: {hard: {requests.cpu: 1}}}")
	r.editSet("a", func(set *appsv1.StatefulSet) {
		r.Decode("{requests: {cpu: 2}}", &set.Spec.Template.Spec.Containers[0].Resources)
	})
	r.Advance(10 * time.Minute)
	r.expectTaken("")
	r.expect("Reconciling/Holding", "small")
}

func TestDeletingTheGroupTouchesNoPod(t *testing.T) {
	r := newRig(t, "paused: true", "a")
	r.setImage("v2", "a")
	r.Advance(time.Minute)
	before := simtest.List[*corev1.Pod](r.Cluster)
	r.Must(r.Client.Delete(context.Background(), r.group))
	r.Advance(time.Minute)
	r.Equal("the pods", simtest.List[*corev1.Pod](r.Cluster), before)
}

func TestASetThatMissedTheRolloutIsJudgedWhenItReturns(t *testing.T) {
	r := newRig(t, "paused: true, plugins: [{name: canary}]", "a", "b")
	r.Plugins.Set("canary", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, nil)})
	r.setImage("v2", "a", "b")
	r.Advance(time.Minute)
	r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = nil })
	r.editSpec("paused: false")
	r.Advance(10 * time.Minute)
	r.expect("Ready/Available", "")
	r.Plugins.Set("canary", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = map[string]string{"app": "db"} })
	r.Advance(10 * time.Minute)
	r.expectTaken("a-2 a-1 a-0 b-2")
}
