//go:build linux && realnode

package realnode_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	runtimeapi "k8s.io/cri-api/pkg/apis/runtime/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

// outdatedDaemon starts a DaemonSet under OTA, changes its images, and returns
// its pod once that is marked as old.
func (f fixture) outdatedDaemon(initImage, image string) *corev1.Pod {
	f.Helper()
	ds := f.create(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: edge, annotations: {apps.openyurt.io/update-strategy: OTA}}
spec:
  selector: {matchLabels: {app: edge}}
  updateStrategy: {type: OnDelete}
  template:
    metadata: {labels: {app: edge}}
    spec:
      initContainers: [{name: setup, image: "$REGISTRY/app:v1", command: [cat, /version]}]
      containers: [{name: app, image: "$REGISTRY/app:v1"}]`)
	name := f.awaitDaemon("").Name
	f.Patch(ds, fmt.Sprintf(`[
		{op: replace, path: /spec/template/spec/initContainers/0/image, value: %q},
		{op: replace, path: /spec/template/spec/containers/0/image, value: %q}]`, initImage, image))
	return f.awaitPod(name, func(pod *corev1.Pod) error {
		return hasCondition(pod, v1alpha1.PodNeedUpgrade, corev1.ConditionTrue)
	})
}

// awaitDaemon returns a ready pod of the DaemonSet other than the named one.
func (f fixture) awaitDaemon(except string) (found *corev1.Pod) {
	f.Helper()
	f.Eventually(func() error {
		list := &corev1.PodList{}
		f.Must(f.API.List(f.Context(), list, client.InNamespace(f.NS), client.MatchingLabels{"app": "edge"}))
		i := slices.IndexFunc(list.Items, func(pod corev1.Pod) bool { return pod.Name != except && ready(&pod) == nil })
		if i < 0 {
			return errors.New("the DaemonSet has no such pod")
		}
		found = &list.Items[i]
		return nil
	})
	return found
}

// prePull asks for the pod's next images as a node's owner would, and returns the answer.
func (f fixture) prePull(pod *corev1.Pod) *corev1.PodCondition {
	f.Helper()
	asking := pod.DeepCopy()
	asking.Status.Conditions = append(asking.Status.Conditions, corev1.PodCondition{
		Type: v1alpha1.PodImageReady, Status: corev1.ConditionFalse,
		Message: pods.Condition(pod, v1alpha1.PodNeedUpgrade).Message,
	})
	f.Must(f.API.Status().Patch(f.Context(), asking, client.StrategicMergeFrom(pod)))
	return pods.Condition(f.awaitPod(pod.Name, func(pod *corev1.Pod) error {
		if c := pods.Condition(pod, v1alpha1.PodImageReady); c == nil || c.Reason == "" {
			return fmt.Errorf("the request has no answer: %+v", c)
		}
		return nil
	}), v1alpha1.PodImageReady)
}

func (f fixture) expectOnNode(want bool, images ...string) {
	f.Helper()
	for _, image := range images {
		status, err := cri.images.ImageStatus(f.Context(),
			&runtimeapi.ImageStatusRequest{Image: &runtimeapi.ImageSpec{Image: image}})
		f.Must(err)
		if got := status.GetImage() != nil; got != want {
			f.Errorf("the node has %s: %t, want %t", image, got, want)
		}
	}
}

func TestAPrePullLetsADaemonUpgradeWithoutItsRegistry(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	// The names are new to the node even if the test is repeated.
	images := []string{f.push(f.NS+"/setup:v2", f.NS+" setup"), f.push(f.NS+"/app:v2", f.NS+" app")}
	old := f.outdatedDaemon(images[0], images[1])
	f.expectOnNode(false, images...)

	answer := f.prePull(old)
	if answer.Status != corev1.ConditionTrue || answer.Reason != v1alpha1.ReasonPullImageSuccess {
		t.Fatalf("the answer is %+v", answer)
	}
	f.expectOnNode(true, images...)
	if after := f.expectSamePod(old); container(after, "app").ContainerID != container(old, "app").ContainerID {
		t.Error("the pre-pull restarted the daemon")
	}

	for _, image := range images {
		f.Must(node.Registry.Delete(t.Context(), image))
	}
	f.Must(f.API.Delete(t.Context(), old))
	if got := f.shell(f.awaitDaemon(old.Name).Name, "app", "cat /version"); got != f.NS+" app" {
		t.Errorf("the new pod runs version %q", got)
	}
}

func TestAPrePullOfAMissingImageFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	missing := node.Registry.Reference("app:missing")
	old := f.outdatedDaemon(node.Registry.Reference("app:v2"), missing)

	answer := f.prePull(old)

	if answer.Status != corev1.ConditionFalse || answer.Reason != v1alpha1.ReasonPullImageFail ||
		!strings.Contains(answer.Message, missing) {
		t.Errorf("the answer is %+v", answer)
	}
	f.Must(ready(f.expectSamePod(old)))
}
