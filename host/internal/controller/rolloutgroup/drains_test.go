package rolloutgroup_test

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/testing/simtest"
)

const govern = "disruptionPolicy: {drains: Govern}"

func (r *rig) labelled() (names []string) {
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
		if pod.Labels[v1alpha1.LabelEvictable] != "" {
			names = append(names, pod.Name)
		}
	}
	return names
}

func TestDrainsKeepToBothLimits(t *testing.T) {
	r := newRig(t, govern+", maxUnavailable: 2", "a", "b")
	r.Equal("evictable at first", r.Evictable(), "[a-0 a-1 a-2 b-0 b-1 b-2]")
	r.Equal("two evictions at once", []bool{r.Evict("b-0"), r.Evict("a-0")}, "[true false]")
	r.Advance(startUp / 2)
	r.Equal("evictable while b is down", r.Evictable(), "[b-0 b-1 b-2]") // b-0 is not ready yet.
	r.Equal("two more evictions", []bool{r.Evict("b-1"), r.Evict("b-2")}, "[true false]")
	r.Advance(time.Minute)
	r.Equal("evictable at last", len(r.Evictable()), 6)
	r.Equal("status", *r.status().Drains, "{6 1 0}")
	r.Writes = nil
	r.Restart()
	r.Advance(time.Hour)
	r.Equal("the writes once settled", len(r.Writes), 0)
}

func TestOldPodsStayGuardedWhileTheRolloutMayNotGoOn(t *testing.T) {
	r := newRig(t, govern+", plugins: [{name: canary}]", "a", "b")
	canary := &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))}
	r.Plugins.Set("canary", canary)
	r.setImage("v2", "a", "b")
	r.Advance(time.Second)
	r.Equal("evictable while the change settles", r.Evictable(), "[]")
	r.Advance(time.Minute)
	r.expectTaken("a-2")
	r.Equal("evictable at the target", r.Evictable(), "[a-2]")
	r.Request(r.group, v1alpha1.VerbPromote)
	r.Advance(10 * time.Minute)
	r.expect("Ready/Available", "")
	r.Equal("the most pods and sets down", []int{r.mostPods, r.mostSets}, "[1 1]")
}

func TestBudgetsAndLabelsGoWithThePolicy(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"turned off": func(r *rig) { r.editSpec("disruptionPolicy: {drains: Ignore}") },
		"deleted":    func(r *rig) { r.Must(r.Client.Delete(context.Background(), r.group)) },
		"a stranger matches": func(r *rig) {
			r.Create(&appsv1.StatefulSet{}, `
metadata: {name: replica}
spec:
  selector: {matchLabels: {set: a, role: replica}}
  template: {metadata: {labels: {app: db, set: a, role: replica}}, spec: {containers: [{name: db, image: v1}]}}`)
		},
		"overlapped": func(r *rig) {
			r.Create(&policyv1.PodDisruptionBudget{},
				"{metadata: {name: mine}, spec: {maxUnavailable: 1, selector: {matchLabels: {set: a}}}}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, govern, "a", "b")
			r.Equal("the budgets", len(simtest.List[*policyv1.PodDisruptionBudget](r.Cluster)), 3)
			end(r)
			r.Advance(time.Minute)
			r.Equal("the labelled pods", r.labelled(), "[]")
			for _, pdb := range simtest.List[*policyv1.PodDisruptionBudget](r.Cluster) {
				r.Equal("the budget that is left", pdb.Name, "mine")
			}
			if group := simtest.Get[*v1alpha1.RolloutGroup](r.Cluster, "g"); group != nil {
				r.Equal("the finalizers", group.Finalizers, "[]")
			}
		})
	}
}

func TestASetThatLeavesTheGroupLosesItsLabels(t *testing.T) {
	r := newRig(t, govern, "a", "b")
	r.editSet("b", func(set *appsv1.StatefulSet) { set.Labels = nil })
	r.Advance(time.Minute)
	r.Equal("the labelled pods", r.labelled(), "[a-0 a-1 a-2]")
	r.Equal("two evictions at once", []bool{r.Evict("a-0"), r.Evict("a-1")}, "[true false]")
}

func TestADrainDoesNotSpreadAReleaseThatSelectHoldsBack(t *testing.T) {
	r := newRig(t, govern+", plugins: [{name: only-a}]", "a", "b")
	r.Plugins.Set("only-a", &strategytest.Plugin{Select: func(request *abi.SelectRequest) abi.SelectResponse {
		var response abi.SelectResponse
		for _, item := range request.Items {
			if item.Candidate && (item.Group == "a" || request.Purpose == abi.PurposeEvict) {
				response.Names = append(response.Names, item.Name)
			}
		}
		return response
	}})
	r.setImage("v2", "a", "b")
	r.Advance(10 * time.Minute)
	r.Equal("evictable", r.Evictable(), "[a-0 a-1 a-2]")
}

func TestBudgetsStayWhileAPodIsAheadOfItsRecreatedSet(t *testing.T) {
	r := newRig(t, govern, "a", "b")
	simtest.Overwrite(r.Cluster, simtest.Get[*corev1.Pod](r.Cluster, "a-0"), func(pod *corev1.Pod) {
		pod.OwnerReferences[0].UID = "that-of-the-next-set"
	})
	r.Reconcile(r.group)
	r.Equal("the budgets", len(simtest.List[*policyv1.PodDisruptionBudget](r.Cluster)), 3)
}
