package clones

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// startGoverned starts one pod under drains: Govern. It has two nodes of its own, so that a test may drain them.
func (s *set) startGoverned() *set {
	s.Helper()
	pool := map[string]string{"pool": s.NS}
	s.Must(s.AddNodes(s.Context(),
		testcluster.Node{Name: s.NS + "-1", Labels: pool}, testcluster.Node{Name: s.NS + "-2", Labels: pool}))
	s.placement = "nodeSelector: {pool: " + s.NS + "}"
	s.start(1, "disruptionPolicy: {drains: Govern}")
	s.awaitBudget(1)
	return s
}

// awaitBudget waits until Kubernetes counts so many healthy pods under the namespace's one PodDisruptionBudget.
func (s *set) awaitBudget(healthy int32) {
	s.Helper()
	s.Eventually(func() error {
		list := &policyv1.PodDisruptionBudgetList{}
		s.Must(s.API.List(s.Context(), list, client.InNamespace(s.NS)))
		if len(list.Items) != 1 || list.Items[0].Status.CurrentHealthy != healthy {
			return fmt.Errorf("want one budget with %d healthy pods, got %+v", healthy, list.Items)
		}
		return nil
	})
}

func TestADrainMovesTheOnlyPodWithNoDowntime(t *testing.T) {
	s := newSet(t).startGoverned()
	user, old, finish := e2e.NewUser(s.Namespace, nil), s.Pods()[0], s.watch()
	user.WantEviction(&old, http.StatusTooManyRequests)
	s.Eventually(user.Drain([]string{old.Spec.NodeName}))
	s.awaitReady("v1:1")
	h := finish()
	s.equal("the steps", h.steps, "+-")
	s.equal("the fewest ready pods", h.fewestReady, 1)
	s.equal("the pod has moved", s.Pods()[0].Spec.NodeName != old.Spec.NodeName, true)
	s.equal("the accepted evictions", user.Evictions()[http.StatusCreated], 0)
}

// A budget with maxUnavailable: 0 would give the extra pod away, as Kubernetes counts that from the replicas.
func TestNoDrainTakesAPodWhileItsSuccessorWaits(t *testing.T) {
	s := newSet(t).startGoverned()
	user, old := e2e.NewUser(s.Namespace, nil), s.Pods()[0]
	s.edit("minReadySeconds: 3600")
	s.awaitStatus(func(status *v1alpha1.CloneSetStatus) bool { return status.AvailableReplicas == 0 })
	s.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: old.Spec.NodeName}}, "{spec: {unschedulable: true}}")
	s.awaitBudget(2)
	for _, pod := range s.Pods() {
		user.WantEviction(&pod, http.StatusTooManyRequests)
	}
}

func TestARolloutKeepsToAUsersBudget(t *testing.T) {
	t.Parallel()
	// A budget with maxUnavailable makes Kubernetes read the set's scale.
	for _, limit := range []string{"maxUnavailable: 1", "minAvailable: 3"} {
		t.Run(limit, func(t *testing.T) {
			s := newSet(t)
			s.Create(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: mine},
				spec: {selector: {matchLabels: {app: web}}, ` + limit + `}}`)
			s.start(4, `updateStrategy: {maxUnavailable: "100%"}`)
			s.awaitBudget(4)
			finish := s.watch()
			s.release("never-ready")
			s.awaitPods("never-ready!:1 v1:3")
			s.release("v2")
			s.awaitReady("v2:4")
			s.equal("the fewest ready pods", finish().fewestReady, 3)
			evicted := slices.DeleteFunc(s.Writes(), func(w testcluster.Write) bool {
				return w.Subresource != "eviction" || w.DryRun || w.Code != http.StatusCreated
			})
			s.equal("the evictions", len(evicted), 4)
		})
	}
}
