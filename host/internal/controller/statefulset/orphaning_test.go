package statefulset_test

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// By the time that the manager hears of the deletion, nothing on the set says how it was deleted.
func TestAnOrphanedSetLeavesItsClaims(t *testing.T) {
	cluster, set := simulation.New(simulation.Options{
		Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		Options: kube.Options{Behavior: func(*corev1.Pod, *corev1.Container) kube.Behavior {
			return kube.Behavior{Unready: true}
		}},
	}), &v1alpha1.StatefulSet{}
	cluster.AddNode("node", nil)
	cluster.StartManager(simulation.ManagerOptions{Lag: func(kind string) time.Duration {
		if kind == "PersistentVolumeClaim" {
			return 0
		}
		return time.Second
	}})
	err := errors.Join(
		yaml.UnmarshalStrict([]byte(`
metadata: {namespace: ns, name: db}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: v1}]}}
  volumeClaimTemplates: [{metadata: {name: data}}]
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
`), set),
		cluster.Client.Create(t.Context(), set),
		cluster.Settle(time.Hour),
		cluster.Client.Delete(t.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)),
		cluster.Settle(time.Hour),
	)
	claims := apiserver.List[*corev1.PersistentVolumeClaim](cluster.Store)
	if err != nil || len(claims) != 2 {
		t.Fatalf("got %d claims and error %v, want both claims", len(claims), err)
	}
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil || len(claim.OwnerReferences) > 0 {
			t.Errorf("claim %s was deleted at %v, and has the owners %v", claim.Name, claim.DeletionTimestamp,
				claim.OwnerReferences)
		}
	}
}
