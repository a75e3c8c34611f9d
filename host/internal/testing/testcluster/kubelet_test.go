package testcluster

import (
	"fmt"
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPodStartsAndStops(t *testing.T) {
	f := newFixture(t)
	f.createPod("p", f.podSpec("app:v1"), nil)
	pod := f.awaitPod("p", isReady)
	c := pod.Status.ContainerStatuses[0]
	if pod.Status.Phase != corev1.PodRunning || pod.Status.PodIP == "" ||
		c.State.Running == nil || c.RestartCount != 0 || c.ContainerID == "" {
		t.Errorf("a new pod has status %s", &pod.Status)
	}
	if ip, err := netip.ParseAddr(pod.Status.PodIP); err != nil || !ip.IsLoopback() || !f.PodNetwork.Contains(ip) {
		t.Errorf("the pod has address %q, want a loopback address in %s", pod.Status.PodIP, f.PodNetwork)
	}
	f.deletePod("p")
	f.awaitPodGone("p")
}

func TestClustersHaveSeparatePodNetworks(t *testing.T) {
	taken := map[netip.Prefix]bool{}
	for range 40 {
		c := &Cluster{}
		must(t, c.reservePodNetwork(t.Context()))
		t.Cleanup(func() { must(t, c.ports[0].release()) })
		if taken[c.PodNetwork] || c.PodNetwork.Contains(netip.MustParseAddr("127.0.0.1")) {
			t.Fatalf("pod network %s is in use", c.PodNetwork)
		}
		taken[c.PodNetwork] = true
	}
}

func TestFinalizerKeepsAStoppedPod(t *testing.T) {
	f := newFixture(t)
	f.createPod("p", f.podSpec("app:v1"), nil)
	f.awaitPod("p", isReady)
	f.patchPod("p", `{"metadata": {"finalizers": ["example.com/keep"]}}`)
	f.deletePod("p")
	f.awaitPod("p", isUnready)
	f.patchPod("p", `{"metadata": {"finalizers": null}}`)
	f.awaitPodGone("p")
}

func TestImageChangeRestartsOnlyThatContainer(t *testing.T) {
	f := newFixture(t)
	f.createPod("p", f.podSpec("app:v1", "sidecar:v1"), nil)
	before := f.awaitPod("p", isReady)

	f.patchPod("p", fmt.Sprintf(`{"metadata": {"annotations": {%q: "1h"}}, `+
		`"spec": {"containers": [{"name": "c0", "image": "app:v2"}]}}`,
		AnnotationReadyDelay))
	after := f.awaitPod("p", isUnready)
	was, is := before.Status.ContainerStatuses, after.Status.ContainerStatuses
	if is[0].Image != "app:v2" || is[0].Ready || is[0].RestartCount != 1 ||
		is[0].ImageID == was[0].ImageID || is[0].ContainerID == was[0].ContainerID {
		t.Errorf("the changed container went from %s to %s", &was[0], &is[0])
	}
	if is[1].String() != was[1].String() || after.Status.PodIP != before.Status.PodIP {
		t.Errorf("the rest of the pod went from %s to %s", &before.Status, &after.Status)
	}

	f.patchPod("p", `{"metadata": {"annotations": null}}`)
	f.awaitPod("p", isReady)
}

func TestBadImages(t *testing.T) {
	f := newFixture(t)
	f.createPod("p", f.podSpec("app:"+CrashImage, "app:"+NeverReadyImage, "app:v1"), nil)
	pod := f.awaitPod("p", func(pod *corev1.Pod) bool {
		return isUnready(pod) && pod.Status.ContainerStatuses[0].RestartCount >= 2
	})
	c := pod.Status.ContainerStatuses
	if c[0].Ready || c[0].State.Waiting == nil || c[0].State.Waiting.Reason != "CrashLoopBackOff" {
		t.Errorf("the crashing container has status %s", &c[0])
	}
	if c[1].Ready || c[1].State.Running == nil || c[1].RestartCount != 0 {
		t.Errorf("the never-ready container has status %s", &c[1])
	}
	if !c[2].Ready {
		t.Errorf("the sound container has status %s", &c[2])
	}

	f.patchPod("p", `{"spec": {"containers": [{"name": "c0", "image": "app:v2"}, {"name": "c1", "image": "app:v2"}]}}`)
	f.awaitPod("p", isReady)
}

func TestReadinessGateDecidesReady(t *testing.T) {
	f := newFixture(t)
	spec := f.podSpec("app:v1")
	spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/gate"}}
	f.createPod("p", spec, nil)
	pod := f.awaitPod("p", func(pod *corev1.Pod) bool {
		return condition(pod, corev1.ContainersReady) == corev1.ConditionTrue
	})
	if isReady(pod) {
		t.Error("the pod is ready although its gate has no condition")
	}
	f.patchPod("p", `{"status": {"conditions": [{"type": "example.com/gate", "status": "True"}]}}`, "status")
	f.awaitPod("p", isReady)
	f.patchPod("p", `{"status": {"conditions": [{"type": "example.com/gate", "status": "False"}]}}`, "status")
	f.awaitPod("p", isUnready)
}

func TestAnnotationWithholdsReadiness(t *testing.T) {
	f := newFixture(t)
	f.createPod("p", f.podSpec("app:v1"), map[string]string{AnnotationUnready: ""})
	f.awaitPod("p", isUnready)
	f.patchPod("p", `{"metadata": {"annotations": null}}`)
	f.awaitPod("p", isReady)
	f.patchPod("p", fmt.Sprintf(`{"metadata": {"annotations": {%q: "true"}}}`, AnnotationUnready))
	if restarts := f.awaitPod("p", isUnready).Status.ContainerStatuses[0].RestartCount; restarts != 0 {
		t.Errorf("the container restarted %d times", restarts)
	}
}

func TestResizeReachesStatusWithoutARestart(t *testing.T) {
	f := newFixture(t)
	spec := f.podSpec("app:v1")
	spec.Containers[0].Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
	f.createPod("p", spec, nil)
	f.awaitPod("p", isReady)
	f.patchPod("p", `{"spec": {"containers": [{"name": "c0", "resources": {"requests": {"cpu": "250m"}}}]}}`, "resize")
	pod := f.awaitPod("p", func(pod *corev1.Pod) bool {
		return pod.Status.ContainerStatuses[0].Resources.Requests.Cpu().MilliValue() == 250
	})
	if !isReady(pod) || pod.Status.ContainerStatuses[0].RestartCount != 0 {
		t.Errorf("the resized pod has status %s", &pod.Status)
	}
}

func TestNodeGoesDownAndComesBack(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"kept", "deleted"} {
		f.createPod(name, f.podSpec("app:v1"), nil)
		f.awaitPod(name, isReady)
	}
	must(t, f.SetNodeReady(t.Context(), f.name, false))
	node, err := f.Client.CoreV1().Nodes().Get(t.Context(), f.name, metav1.GetOptions{})
	must(t, err)
	if node.Status.Conditions[0].Status != corev1.ConditionFalse || len(node.Spec.Taints) != 2 {
		t.Errorf("the node has conditions %v and taints %v", node.Status.Conditions, node.Spec.Taints)
	}
	f.deletePod("deleted")

	// kwok takes pods in order, so it has passed over those above by the time
	// that a later one is ready elsewhere.
	must(t, f.AddNodes(t.Context(), Node{Name: f.name + "-other"}))
	elsewhere := f.podSpec("app:v1")
	elsewhere.NodeSelector[corev1.LabelHostname] += "-other"
	f.createPod("later", elsewhere, nil)
	f.awaitPod("later", isReady)
	for _, name := range []string{"kept", "deleted"} {
		if pod := f.awaitPod(name, anyPod); !isUnready(pod) || pod.Status.Phase != corev1.PodRunning {
			t.Errorf("on a node that is down, pod %s has status %s", name, &pod.Status)
		}
	}

	for range 2 { // The second call has nothing to do.
		must(t, f.SetNodeReady(t.Context(), f.name, true))
	}
	f.awaitPod("kept", isReady)
	f.awaitPodGone("deleted")
	f.createPod("new", f.podSpec("app:v1"), nil)
	f.awaitPod("new", isReady)
}

func TestFullNodeTakesNoMorePods(t *testing.T) {
	f := newFixture(t)
	labels := map[string]string{"pool": f.name}
	must(t, f.AddNodes(t.Context(), Node{Name: f.name + "-small", Labels: labels, Pods: 1}))
	spec := f.podSpec("app:v1")
	spec.NodeSelector = labels
	f.createPod("first", spec, nil)
	f.awaitPod("first", isReady)
	f.createPod("second", spec, nil)
	f.awaitPod("second", func(pod *corev1.Pod) bool {
		return condition(pod, corev1.PodScheduled) == corev1.ConditionFalse
	})
}
