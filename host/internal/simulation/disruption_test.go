package simulation_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

func budget(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s},
  spec: {selector: {matchLabels: {app: a}}, %s}}`, name, spec)
}

// newBudgetWorld has a settled native StatefulSet of four pods, under a budget named pdb.
func newBudgetWorld(t *testing.T, options kube.Options, spec string) *world {
	t.Helper()
	w := newWorld(t, simulation.Options{Options: options})
	w.create(native("StatefulSet", "replicas: 4, podManagementPolicy: Parallel"))
	w.create(budget("pdb", spec))
	w.settle()
	return w
}

func (w *world) budget() *policyv1.PodDisruptionBudget {
	return apiserver.Get[*policyv1.PodDisruptionBudget](w.Store, key("pdb"))
}

func (w *world) budgetStatus() string {
	s := w.budget().Status
	return fmt.Sprintf("expected=%d desired=%d healthy=%d allowed=%d %s %v", s.ExpectedPods, s.DesiredHealthy,
		s.CurrentHealthy, s.DisruptionsAllowed, s.Conditions[0].Reason, slices.Sorted(maps.Keys(s.DisruptedPods)))
}

// evict returns the status code of an eviction.
func (w *world) evict(pod string, options *metav1.DeleteOptions) int32 {
	name := metav1.ObjectMeta{Namespace: "ns", Name: pod}
	err := w.Client.SubResource("eviction").Create(w.Context(), &corev1.Pod{ObjectMeta: name},
		&policyv1.Eviction{ObjectMeta: name, DeleteOptions: options})
	if err == nil {
		return 201
	}
	w.want("a 429 names a budget as its cause",
		apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause), apierrors.IsTooManyRequests(err))
	return err.(apierrors.APIStatus).Status().Code
}

func TestTheStatusOfABudget(t *testing.T) {
	cases := []struct{ kind, workload, budget, want string }{
		{
			"StatefulSet", "replicas: 5", "minAvailable: 3",
			"expected=5 desired=3 healthy=5 allowed=2 SufficientPods []",
		},
		{
			"StatefulSet", "replicas: 5", "minAvailable: 90%",
			"expected=5 desired=5 healthy=5 allowed=0 InsufficientPods []",
		},
		{
			"Deployment", "replicas: 5", "maxUnavailable: 1",
			"expected=5 desired=4 healthy=5 allowed=1 SufficientPods []",
		},
		{
			"Deployment", "replicas: 5", "maxUnavailable: 30%",
			"expected=5 desired=3 healthy=5 allowed=2 SufficientPods []",
		},
		{
			"Deployment", "replicas: 0", "maxUnavailable: 1",
			"expected=0 desired=0 healthy=0 allowed=0 InsufficientPods []",
		},
		{
			"DaemonSet", "minReadySeconds: 0", "minAvailable: 5",
			"expected=6 desired=5 healthy=6 allowed=1 SufficientPods []",
		},
		{
			"DaemonSet", "minReadySeconds: 0", "maxUnavailable: 1",
			"expected=0 desired=0 healthy=0 allowed=0 SyncFailed []",
		},
	}
	for _, tc := range cases {
		w := newWorld(t, simulation.Options{})
		w.create(native(tc.kind, tc.workload))
		w.settle()
		w.create(budget("pdb", tc.budget))
		w.settle()
		w.want(tc.kind+" under "+tc.budget, w.budgetStatus(), tc.want)
	}
}

func TestEvictionsSpendTheBudget(t *testing.T) {
	w := newBudgetWorld(t, kube.Options{}, "maxUnavailable: 1")
	w.want("first, again, second and missing pod",
		[]int32{w.evict("app-0", nil), w.evict("app-0", nil), w.evict("app-1", nil), w.evict("none", nil)},
		"[201 201 429 404]")
	w.want("marked as evicted", apiserver.WasEvicted(w.pod("app-0")), true)
	w.want("at once", w.budgetStatus(), "expected=4 desired=3 healthy=4 allowed=0 InsufficientPods [app-0]")
	w.must(w.RunFor(0))
	w.want("once noticed", w.budgetStatus(), "expected=4 desired=3 healthy=3 allowed=0 InsufficientPods []")
	w.settle()

	w.patch(w.budget().DeepCopy(), "{spec: {maxUnavailable: 2}}")
	w.want("while the status is out of date", w.evict("app-1", nil), 429)
	w.create(budget("other", "maxUnavailable: 2"))
	w.settle()
	w.want("under two budgets", w.evict("app-1", nil), 500)
}

func TestAnEvictionOfTheWrongUIDSpendsTheBudgetForTwoMinutes(t *testing.T) {
	w := newBudgetWorld(t, kube.Options{}, "maxUnavailable: 1")
	w.want("the answer", w.evict("app-0", metav1.NewPreconditionDeleteOptions("other")), 409)
	w.must(w.RunFor(119 * time.Second))
	w.want("before", w.budgetStatus(), "expected=4 desired=3 healthy=3 allowed=0 InsufficientPods [app-0]")
	w.must(w.RunFor(time.Second))
	w.want("after", w.budgetStatus(), "expected=4 desired=3 healthy=4 allowed=1 SufficientPods []")
}

func TestTheEvictionOfUnreadyPods(t *testing.T) {
	for spec, want := range map[string]int32{
		"minAvailable: 3": 201,
		"minAvailable: 4": 429,
		"minAvailable: 4, unhealthyPodEvictionPolicy: AlwaysAllow": 201,
	} {
		w := newBudgetWorld(t, kube.Options{}, spec)
		w.SetProbesFailing(key("app-0"), true)
		w.settle()
		w.want(spec, w.evict("app-0", nil), want)
		w.want(spec+": entries", len(w.budget().Status.DisruptedPods), 0)
	}
}

func TestAPatchOfABudgetsStatusNeedsTheLatestVersion(t *testing.T) {
	w := newBudgetWorld(t, kube.Options{}, "maxUnavailable: 2")
	before := w.budget()
	reserve := func(pod string) error {
		next := before.DeepCopy()
		next.Status.DisruptionsAllowed--
		next.Status.DisruptedPods = map[string]metav1.Time{pod: metav1.NewTime(w.Now())}
		return w.Client.Status().Patch(t.Context(), next,
			client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	w.must(reserve("app-0"))
	w.want("the second patch conflicts", apierrors.IsConflict(reserve("app-1")), true)
	w.must(w.RunFor(0))
	w.want("status", w.budgetStatus(), "expected=4 desired=2 healthy=3 allowed=1 SufficientPods [app-0]")
}

func TestALaggingControllerCountsPodsAsTheyWere(t *testing.T) {
	w := newBudgetWorld(t, kube.Options{DisruptionLag: func() time.Duration { return 3 * time.Second }},
		"maxUnavailable: 1")
	w.SetProbesFailing(key("app-0"), true)
	w.must(w.RunFor(2 * time.Second))
	w.want("after 2 s", w.budget().Status.DisruptionsAllowed, 1)
	w.must(w.RunFor(time.Second))
	w.want("after 3 s", w.budget().Status.DisruptionsAllowed, 0)
}

func TestDrainsTakeTurnsUnderABudget(t *testing.T) {
	w := newBudgetWorld(t, kube.Options{}, "maxUnavailable: 1")
	began := w.Now()
	first, second := w.Drain(w.pod("app-0").Spec.NodeName), w.Drain(w.pod("app-1").Spec.NodeName)
	least := 4
	for w.Step(began.Add(time.Hour)) {
		least = min(least, w.serving(""))
	}
	w.want("done", []bool{first.Done(), second.Done()}, "[true true]")
	w.want("fewest ready pods", least, 3)
	w.want("one retry, a shutdown and a start", w.Now().Sub(began), 7*time.Second)
}

func TestAnEvictionThatConflictsDoesNotLookAtLabelsAgain(t *testing.T) {
	w := newBudgetWorld(t, kube.Options{EvictionConflicts: func() bool { return true }}, "maxUnavailable: 1")
	w.Drain(w.pod("app-0").Spec.NodeName)
	w.must(w.RunFor(400 * time.Millisecond))
	w.want("evicted before the retry", apiserver.WasEvicted(w.pod("app-0")), false)
	w.create(budget("closed", "minAvailable: 100"))
	w.must(w.RunFor(100 * time.Millisecond))
	w.want("evicted by the retry", apiserver.WasEvicted(w.pod("app-0")), true)
}

func TestUnderOnDeleteTheCurrentRevisionNeverAdvances(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	set := w.create(native("StatefulSet", "replicas: 1, updateStrategy: {type: OnDelete}"))
	status := func() appsv1.StatefulSetStatus {
		w.settle()
		return apiserver.Get[*appsv1.StatefulSet](w.Store, key("app")).Status
	}
	first := status().UpdateRevision
	w.setImage(set, "app", "v2")
	w.settle()
	w.want("old pods", w.serving("v1"), 1)
	w.must(w.Client.Delete(t.Context(), w.pod("app-0")))
	w.want("current revision", status().CurrentRevision, first)
	w.want("new pods", w.serving("v2"), 1)

	w.setImage(set, "app", "v1")
	w.want("revision after a rollback", status().UpdateRevision, first)
	stored := apiserver.Get[*appsv1.ControllerRevision](w.Store, key(first))
	w.want("its number and image", []any{stored.Revision, revision.NativeTemplate(stored).Spec.Containers[0].Image},
		"[3 v1]")
}
