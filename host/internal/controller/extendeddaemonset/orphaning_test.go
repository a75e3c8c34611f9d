package extendeddaemonset_test

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func TestANamesakeWaitsForTheCachesToShowItsOrphans(t *testing.T) {
	for name, orphanPods := range map[string]bool{"replica sets": false, "pods": true} {
		t.Run(name, func(t *testing.T) {
			cluster := simulation.New(simulation.Options{Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
			cluster.AddNode("node", nil)
			lagging := map[bool]string{false: v1alpha1.KindExtendedDaemonSetReplicaSet, true: "Pod"}[orphanPods]
			cluster.StartManager(simulation.ManagerOptions{Lag: func(kind string) time.Duration {
				if kind == lagging {
					return 5 * time.Second
				}
				return 0
			}})
			created := 0
			cluster.Store.Subscribe(func(change apiserver.Change) {
				if _, pod := change.New.(*corev1.Pod); pod && change.Old == nil {
					created++
				}
			})

			eds := &v1alpha1.ExtendedDaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "agent"}}
			eds.Spec.Template.Spec.Containers = []corev1.Container{{Name: "agent", Image: "v1"}}
			orphaning := client.PropagationPolicy(metav1.DeletePropagationOrphan)
			err := errors.Join(cluster.Client.Create(t.Context(), eds.DeepCopy()), cluster.Settle(time.Hour),
				cluster.Client.Delete(t.Context(), eds, orphaning))
			if orphanPods {
				err = errors.Join(err,
					cluster.Client.Delete(t.Context(),
						apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](cluster.Store)[0], orphaning))
			}
			err = errors.Join(err, cluster.Client.Create(t.Context(), eds), cluster.Settle(time.Hour))
			pods := apiserver.List[*corev1.Pod](cluster.Store)
			if err != nil || created != 1 || len(pods[0].OwnerReferences) != 1 {
				t.Errorf("got %d creations and error %v, want one pod that is adopted", created, err)
			}
		})
	}
}
