package statefulset_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func addQuota(c *simulation.Cluster, name corev1.ResourceName, hard string) {
	q := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: string(name)}}
	q.Spec.Hard = corev1.ResourceList{name: resource.MustParse(hard)}
	c.Store.Add(simulation.User, q)
}

func TestAnHourAfterAReleaseMeetsAPolicy(t *testing.T) {
	isNew := func(r apiserver.Review) bool { return r.Old == nil && r.Pod.Spec.Containers[0].Image == "db:v2" }
	cases := map[string]struct {
		policy  v1alpha1.PodUpdatePolicy
		prepare func(*simulation.Cluster)
		release string
		// want has the pod's image and CPU, how often it was deleted, and the rollout's phase and cause.
		want string
	}{
		"a successor that is refused once the pod is gone gives way to the stable revision": {
			v1alpha1.PodUpdateRecreate, func(c *simulation.Cluster) {
				gone := false
				c.Store.Subscribe(func(change apiserver.Change) { gone = gone || change.New == nil })
				c.SetWebhook(func(r apiserver.Review) error {
					if gone && isNew(r) {
						return apierrors.NewBadRequest("the image is not signed")
					}
					return nil
				})
			}, "image: db:v2, resources: {requests: {cpu: 500m}}", "db:v1 500m 1 Holding DryRunRefused",
		},
		"a size that a second quota hid costs the pod only once": {
			v1alpha1.PodUpdateRecreate, func(c *simulation.Cluster) {
				addQuota(c, "pods", "1")
				addQuota(c, "requests.cpu", "550m")
				c.SetWebhook(func(r apiserver.Review) error {
					if sidecar := r.Pod.Spec.Containers[0]; isNew(r) {
						sidecar.Name = "mesh"
						r.Pod.Spec.Containers = append(r.Pod.Spec.Containers, sidecar)
					}
					return nil
				})
			}, "image: db:v2, resources: {requests: {cpu: 500m}}", "db:v1 500m 1 Holding Quota",
		},
		"a pod shrinks in place under a quota that it still exceeds": {
			v1alpha1.PodUpdateInPlaceOnly, func(c *simulation.Cluster) { addQuota(c, "requests.cpu", "200m") },
			"image: db:v1, resources: {requests: {cpu: 300m}}", "db:v1 300m 0 Complete ",
		},
		"a resize that is too large for the node becomes a new pod": {
			v1alpha1.PodUpdateInPlaceIfPossible, func(c *simulation.Cluster) {
				c.SetWebhook(func(r apiserver.Review) error {
					if r.Subresource != "resize" {
						return nil
					}
					err := apierrors.NewForbidden(corev1.Resource("pods"), r.Pod.Name,
						errors.New("the node is too small"))
					err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: "NodeCapacity"}}
					return err
				})
			}, "image: db:v2, resources: {requests: {cpu: 2}}", "db:v2 2 1 Complete ",
		},
	}
	for name, tc := range cases {
		c := simulation.New(simulation.Options{Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})
		c.AddNode("node", nil)
		c.StartManager(simulation.ManagerOptions{})
		set, deletions := &v1alpha1.StatefulSet{}, 0
		c.Store.Subscribe(func(change apiserver.Change) {
			if _, ok := change.Old.(*corev1.Pod); ok && change.New == nil {
				deletions++
			}
		})
		patch := "{spec: {template: {spec: {containers: [{name: db, " + tc.release + "}]}}}}"
		release, err := yaml.YAMLToJSON([]byte(patch))
		err = errors.Join(err, yaml.UnmarshalStrict(fmt.Appendf(nil, `
metadata: {namespace: ns, name: db}
spec:
  selector: {matchLabels: {app: db}}
  updateStrategy: {rollingUpdate: {podUpdatePolicy: %s}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:v1", resources: {requests: {cpu: 500m}}}]}
`, tc.policy), set), c.Client.Create(t.Context(), set), c.Settle(time.Hour))
		tc.prepare(c)
		err = errors.Join(err, c.RunFor(time.Minute),
			c.Client.Patch(t.Context(), set, client.RawPatch(types.MergePatchType, release)),
			c.RunFor(time.Hour), c.Client.Get(t.Context(), client.ObjectKeyFromObject(set), set))
		all := apiserver.List[*corev1.Pod](c.Store)
		if err != nil || len(all) != 1 || !pods.IsReady(all[0]) {
			t.Errorf("%s: got %d pods and error %v, want one that is ready", name, len(all), err)
			continue
		}
		db, r := all[0].Spec.Containers[0], set.Status.Rollout
		got := fmt.Sprint(db.Image, " ", db.Resources.Requests.Cpu(), deletions, " ", r.Phase, " ", r.Cause)
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
