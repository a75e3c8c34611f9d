package inplace

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/util/requeue"
)

func TestASidecarsUpdateEnds(t *testing.T) {
	start, pod := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), &corev1.Pod{}
	if err := yaml.UnmarshalStrict([]byte(`
spec:
  terminationGracePeriodSeconds: 60
  initContainers: [{name: proxy, image: "proxy:v1", restartPolicy: Always}]
  containers: [{name: db, image: "db:v1"}]
status:
  initContainerStatuses: [{name: proxy, containerID: old, state: {running: {}}}]
  containerStatuses: [{name: db, containerID: db, state: {running: {}}}]`), pod); err != nil {
		t.Fatal(err)
	}
	pod = Progress{}.Begin(pod, Change{Images: map[string]string{"proxy": "proxy:v2"}}, "next", 0, start)
	if got := pod.Spec.InitContainers[0].Image; got != "proxy:v2" {
		t.Fatalf("the sidecar has image %s", got)
	}
	var next requeue.Time
	want := func(after time.Duration, phase Phase, cause string) {
		t.Helper()
		p, err := Read(pod)
		if p = p.AsOf(start.Add(after), &next); err != nil || p.Phase != phase || !strings.Contains(p.Cause, cause) {
			t.Errorf("after %s: got phase %d with cause %q and %v, want %d with %q", after, p.Phase, p.Cause, err,
				phase, cause)
		}
	}

	want(0, Stopping, "")
	if got := next.After(start); got != 6*time.Minute {
		t.Errorf("the node has %s, want the grace period and 5 minutes", got)
	}
	want(6*time.Minute, Infeasible, "does not restart sidecar proxy")

	status := &pod.Status.InitContainerStatuses[0]
	status.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}
	want(time.Hour, Starting, "")
	status.ContainerID, status.State = "new", corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	want(time.Hour, Done, "")
}
