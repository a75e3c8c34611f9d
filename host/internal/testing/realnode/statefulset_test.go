//go:build linux && realnode

package realnode_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

// member is the only pod of a test's StatefulSet.
const member = "db-0"

func (f fixture) createStatefulSet(policy v1alpha1.PodUpdatePolicy, spec corev1.PodSpec) *v1alpha1.StatefulSet {
	f.Helper()
	labels := map[string]string{"app": "db"}
	set := &v1alpha1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.NS, Name: "db"},
		Spec: v1alpha1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
			UpdateStrategy: v1alpha1.StatefulSetUpdateStrategy{
				RollingUpdate: &v1alpha1.StatefulSetRollingUpdate{PodUpdatePolicy: policy},
			},
		},
	}
	f.Must(f.API.Create(f.Context(), set))
	f.awaitSettled(set)
	return set
}

// change replaces a field of the template's first container.
func (f fixture) change(set *v1alpha1.StatefulSet, field string, value any) {
	f.Helper()
	f.Patch(set, asYAML([]map[string]any{
		{"op": "replace", "path": "/spec/template/spec/containers/0/" + field, "value": value},
	}))
}

// awaitStatus waits for a status of the set's latest generation.
func (f fixture) awaitStatus(set *v1alpha1.StatefulSet, done func(*v1alpha1.StatefulSetStatus) bool) {
	f.Helper()
	f.Eventually(func() error {
		live := &v1alpha1.StatefulSet{}
		f.Must(f.API.Get(f.Context(), f.Key(set.Name), live))
		if live.Status.ObservedGeneration != live.Generation || !done(&live.Status) {
			return fmt.Errorf("generation %d has status %s", live.Generation, asYAML(live.Status))
		}
		return nil
	})
}

func settled(status *v1alpha1.StatefulSetStatus) bool {
	return meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady) &&
		status.UpdatedAvailableReplicas == 1 && status.CurrentRevision == status.UpdateRevision
}

func (f fixture) awaitSettled(set *v1alpha1.StatefulSet) {
	f.Helper()
	f.awaitStatus(set, settled)
}

// watchGate fails the test if, from the moment that a container's image changes, the
// pod's gate is ever open before a new instance runs.
func (f fixture) watchGate(before *corev1.Pod, name string) (finish func()) {
	was, old := pods.LongRunning(before, name)
	return f.WatchPods(func(list []*corev1.Pod) error {
		for _, pod := range list {
			gate, app := pods.Condition(pod, "InPlaceUpdateReady"), container(pod, name)
			replaced := app.State.Running != nil && app.ContainerID != old.ContainerID
			is, _ := pods.LongRunning(pod, name)
			if is.Image != was.Image && !replaced && (gate == nil || gate.Status != corev1.ConditionFalse) {
				return fmt.Errorf("the gate was %+v while the container was: %s", gate, asYAML(app))
			}
		}
		return nil
	})
}

func TestAnImageChangesInPlace(t *testing.T) {
	t.Parallel()
	cases := map[string]struct{ from, to, fromVersion, toVersion string }{
		"to another image": {"changed:v1", "changed:v2", "old", "new"},
		// The kubelet goes on reporting the first name, and the same image ID.
		"to another name for the same image": {"renamed:v1", "renamed:v1b", "same", "same"},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			spec := journaling("app", "other")
			spec.Containers[0].Image = f.push(tc.from, tc.fromVersion)
			set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceIfPossible, spec)
			pod := f.pod(member)
			finish := f.watchGate(pod, "app")

			f.change(set, "image", f.push(tc.to, tc.toVersion))
			f.awaitSettled(set)

			finish()
			f.expectRestarted(pod, "app")
			f.expectEvents(pod, "stop app", "start app")
			if got := f.shell(member, "app", "cat /version"); got != tc.toVersion {
				t.Errorf("the container runs version %q, want %q", got, tc.toVersion)
			}
		})
	}
}

// withSidecar returns a pod of a native sidecar and two containers.
func withSidecar() corev1.PodSpec {
	spec := journaling("sidecar", "app", "other")
	spec.InitContainers, spec.Containers = spec.Containers[:1:1], spec.Containers[1:]
	sidecar := &spec.InitContainers[0]
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	sidecar.StartupProbe = sidecar.ReadinessProbe.DeepCopy()
	sidecar.StartupProbe.FailureThreshold = 60
	return spec
}

// setImages changes the images of containers such as "initContainers/0" at once.
func (f fixture) setImages(set *v1alpha1.StatefulSet, image string, containers ...string) {
	f.Helper()
	var patch []map[string]any
	for _, c := range containers {
		patch = append(patch, map[string]any{
			"op": "replace", "path": "/spec/template/spec/" + c + "/image", "value": image,
		})
	}
	f.Patch(set, asYAML(patch))
}

func TestANativeSidecarsImageChangesInPlace(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ paths, names []string }{
		"alone":              {[]string{"initContainers/0"}, []string{"sidecar"}},
		"with a container's": {[]string{"initContainers/0", "containers/0"}, []string{"sidecar", "app"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t)
			set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceOnly, withSidecar())
			pod := f.pod(member)
			finish := f.watchGate(pod, "sidecar")

			f.setImages(set, node.Registry.Reference("app:v2"), tc.paths...)
			f.awaitSettled(set)

			finish()
			f.expectRestarted(pod, tc.names...)
			for _, name := range tc.names {
				if got := f.shell(member, name, "cat /version"); got != "v2" {
					t.Errorf("container %s runs version %q", name, got)
				}
			}
		})
	}
}

func TestAnInitContainersNewImageRuns(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := journaling("app")
	spec.InitContainers = []corev1.Container{{
		Name: "setup", Image: spec.Containers[0].Image, VolumeMounts: spec.Containers[0].VolumeMounts,
		Command: []string{"sh", "-c", "cat /version >/journal/setup"},
	}}
	set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceIfPossible, spec)

	f.setImages(set, node.Registry.Reference("app:v2"), "initContainers/0")
	f.awaitSettled(set)

	if got := f.shell(member, "app", "cat /journal/setup"); got != "v2" {
		t.Errorf("the pod was set up by version %q", got)
	}
}

func TestAChangeToLatestPullsTheImage(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	spec := journaling("app")
	spec.Containers[0].Image = f.push("moving:latest", "stale")
	f.startPod("earlier", spec)
	set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceIfPossible, journaling("app"))

	f.change(set, "image", f.push("moving:latest", "fresh"))
	f.awaitSettled(set)

	if got := f.shell(member, "app", "cat /version"); got != "fresh" {
		t.Errorf("the container runs version %q", got)
	}
}

func TestAMissingImageAndTheWayBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	set := f.createStatefulSet(v1alpha1.PodUpdateInPlaceIfPossible, journaling("app", "other"))
	pod := f.pod(member)
	finish := f.watchGate(pod, "app")

	f.change(set, "image", node.Registry.Reference("app:missing"))
	stuck := f.awaitPod(member, func(pod *corev1.Pod) error {
		app := container(pod, "app")
		if app.State.Waiting == nil || !strings.Contains(app.State.Waiting.Reason, "ImagePull") {
			return fmt.Errorf("the pull has not failed: %s", asYAML(app))
		}
		return nil
	})
	f.awaitStatus(set, func(status *v1alpha1.StatefulSetStatus) bool {
		return status.ReadyReplicas == 0 && status.CurrentRevision != status.UpdateRevision &&
			meta.IsStatusConditionFalse(status.Conditions, v1alpha1.ConditionReady)
	})
	finish()

	// The pod's status names the old image all along, while nothing runs.
	finish = f.watchGate(stuck, "app")
	f.change(set, "image", pod.Spec.Containers[0].Image)
	f.awaitSettled(set)

	finish()
	f.expectRestarted(pod, "app")
	f.expectEvents(pod, "stop app", "start app")
}
