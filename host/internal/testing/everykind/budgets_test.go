package everykind

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestEveryKindKeepsToAUsersBudget(t *testing.T) {
	for kind, create := range workloads {
		t.Run(kind+"/one at a time", func(t *testing.T) {
			r := newRig(t, create, "minAvailable: 3")
			r.release()
			// This is too short for a reservation to expire.
			r.Advance(time.Minute)
			r.expect(4, "Ready/Available", "")
			r.Equal("the fewest ready pods", r.fewestReady, 3)
			r.Equal("the holds", r.events("RolloutHolding"), 0)
		})
		t.Run(kind+"/a drain comes between plan and write", func(t *testing.T) {
			r := newRig(t, create, "minAvailable: 3")
			r.release()
			r.BeforeWrite = func(w apiserver.Write) {
				if w.Kind.Kind == "PodDisruptionBudget" || w.Subresource == "eviction" {
					r.BeforeWrite = nil
					r.Equal("the drain's eviction", r.Evict(simtest.List[*corev1.Pod](r.Cluster)[1].Name), true)
				}
			}
			r.Advance(5 * time.Minute)
			r.Equal("the drain has happened", r.BeforeWrite == nil, true)
			r.expect(4, "Ready/Available", "")
			r.Equal("the fewest ready pods", r.fewestReady, 3)
		})
		t.Run(kind+"/another workload's pod has spent it", func(t *testing.T) {
			r := newRig(t, create, "minAvailable: 4")
			r.Create(&corev1.Pod{}, `
metadata: {name: sibling, labels: {tier: data}}
spec: {nodeSelector: {fits: nowhere}, containers: [{name: db, image: v1}]}`)
			r.release()
			r.Advance(time.Hour)
			r.expect(0, "Reconciling/Holding", "PodDisruptionBudget pdb-0 allows no further disruption")
		})
		t.Run(kind+"/two budgets", func(t *testing.T) {
			r := newRig(t, create, "minAvailable: 1", "minAvailable: 2")
			r.release()
			r.Advance(time.Hour)
			r.expect(0, "Stalled/BudgetsOverlap", "pdb-0, pdb-1")
			r.Remove(simtest.Get[*policyv1.PodDisruptionBudget](r.Cluster, "pdb-0"))
			r.Advance(time.Minute)
			r.expect(4, "Ready/Available", "")
		})
		for _, impossible := range []string{"minAvailable: 4", "minAvailable: 100%", "maxUnavailable: 0"} {
			t.Run(kind+"/"+impossible, func(t *testing.T) {
				r := newRig(t, create, impossible)
				r.release()
				r.Advance(time.Minute)
				r.expect(4, "Ready/Available", "")
				r.Equal("the events", r.events("BudgetPassedOver"), 1)
			})
		}
		t.Run(kind+"/ignored", func(t *testing.T) {
			r := newRig(t, create, "minAvailable: 3")
			simtest.Update(r.Cluster, r.workload, func(w client.Object) {
				if ds, native := w.(*appsv1.DaemonSet); native {
					ds.Annotations[v1alpha1.AnnotationPodDisruptionBudgets] = "ignore"
				} else {
					r.Decode("spec: {disruptionPolicy: {podDisruptionBudgets: Ignore}}", w)
				}
			})
			r.release()
			r.Advance(time.Minute)
			r.Equal("the fewest ready pods", r.fewestReady, 1)
		})
	}
}

func TestAGovernedStatefulSetSharesItsBudgetWithDrains(t *testing.T) {
	for _, policy := range []string{"ReCreate", "InPlaceIfPossible"} {
		t.Run(policy, func(t *testing.T) {
			r := newRig(t, statefulSet(policy))
			simtest.Update(r.Cluster, r.workload, func(w client.Object) {
				r.Decode("spec: {disruptionPolicy: {drains: Govern}}", w)
				r.Decode("spec: {updateStrategy: {rollingUpdate: {maxUnavailable: 2}}}", w)
			})
			r.Advance(time.Minute)
			r.release()
			evictions := 0
			for second := range 60 {
				if pod := fmt.Sprint("db-", second%4); slices.Contains(r.Evictable(), pod) &&
					pods.IsReady(simtest.Get[*corev1.Pod](r.Cluster, pod)) && r.Evict(pod) {
					evictions++
				}
				r.Advance(time.Second)
			}
			r.Advance(time.Minute)
			r.expect(4, "Ready/Available", "")
			r.Equal("some evictions have passed", evictions > 0, true)
			r.Equal("the fewest ready pods", r.fewestReady, 2)
		})
	}
}
