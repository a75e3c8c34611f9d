package statefulset_test

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func TestAPodReturnsOnTheStableRevisionIfItsSuccessorIsRefusedAfterAll(t *testing.T) {
	cluster := simulation.New(simulation.Options{Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
	cluster.AddNode("node", nil)
	cluster.StartManager(simulation.ManagerOptions{})
	set, deletions := &v1alpha1.StatefulSet{}, 0
	cluster.Store.Subscribe(func(change apiserver.Change) {
		if _, ok := change.Old.(*corev1.Pod); !ok || change.New != nil {
			return
		}
		deletions++
		cluster.Store.Webhook = func(r apiserver.Review) error {
			if r.Pod.Spec.Containers[0].Image == "db:v2" {
				return apierrors.NewBadRequest("the image is not signed")
			}
			return nil
		}
	})
	release := client.RawPatch("application/merge-patch+json",
		[]byte(`{"spec": {"template": {"spec": {"containers": [{"name": "db", "image": "db:v2"}]}}}}`))
	err := errors.Join(
		yaml.UnmarshalStrict([]byte(`
metadata: {namespace: ns, name: db}
spec:
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:v1"}]}}
`), set),
		cluster.Client.Create(t.Context(), set),
		cluster.Settle(time.Hour),
		cluster.Client.Patch(t.Context(), set, release),
		cluster.RunFor(time.Hour),
		cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set),
	)
	all := apiserver.List[*corev1.Pod](cluster.Store)
	if err != nil || len(all) != 1 || !pods.IsReady(all[0]) || deletions != 1 {
		t.Fatalf("got %d pods after %d deletions and error %v, want one that is ready after one", len(all), deletions, err)
	}
	if r := set.Status.Rollout; r.Cause != v1alpha1.CauseDryRunRefused {
		t.Errorf("the rollout is %+v, want it held for the refusal", r)
	}
}
