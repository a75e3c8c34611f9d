package versions

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/testing/e2e"
)

// servesResize reports whether the server has pods/resize, which is on by default from 1.33.
func servesResize(n *e2e.Namespace) bool {
	n.Helper()
	core, err := n.Client.Discovery().ServerResourcesForGroupVersion("v1")
	n.Must(err)
	return slices.ContainsFunc(core.APIResources, func(r metav1.APIResource) bool { return r.Name == "pods/resize" })
}

// enlarge starts a set under a policy, and gives it a new image and a larger size in one edit.
func enlarge(n *e2e.Namespace, policy v1alpha1.PodUpdatePolicy) (a *app, before []corev1.Pod) {
	n.Helper()
	a = start(n, "asts", statefulSet("updateStrategy: {rollingUpdate: {podUpdatePolicy: "+string(policy)+"}}"))
	before = a.Pods()
	a.edit(`{spec: {template: {spec: {containers: [` +
		`{name: app, image: "app:2", resources: {requests: {cpu: 200m}}}]}}}}`)
	return a, before
}

// expectEnlarged waits for the rollout, and checks whether the pods are still the same ones.
func (a *app) expectEnlarged(before []corev1.Pod, inPlace bool) {
	a.Helper()
	a.awaitReady("app:2")
	for i, pod := range a.Pods() {
		if cpu := pod.Spec.Containers[0].Resources.Requests.Cpu(); cpu.MilliValue() != 200 {
			a.Errorf("pod %s requests %s", pod.Name, cpu)
		}
		if kept := pod.UID == before[i].UID; kept != inPlace {
			a.Errorf("pod %s was kept: %t, want %t", pod.Name, kept, inPlace)
		}
	}
}

func TestInPlaceIfPossibleRecreatesAPodOnlyIfTheServerCannotResizeIt(t *testing.T) {
	t.Parallel()
	a, before := enlarge(rig(t).Namespace(t), v1alpha1.PodUpdateInPlaceIfPossible)
	a.expectEnlarged(before, servesResize(a.Namespace))
}

func TestInPlaceOnlyChangesNothingIfTheServerCannotResize(t *testing.T) {
	t.Parallel()
	a, before := enlarge(rig(t).Namespace(t), v1alpha1.PodUpdateInPlaceOnly)
	if servesResize(a.Namespace) {
		a.expectEnlarged(before, true)
		return
	}
	a.await("the set to say that it cannot resize", func(v *workload.View) bool {
		return v.State == v1alpha1.ConditionStalled && strings.Contains(v.Message, "resize")
	})
	for i, pod := range a.Pods() {
		if pod.ResourceVersion != before[i].ResourceVersion {
			t.Errorf("pod %s has changed: it has %v and %v", pod.Name, pod.Spec.Containers[0], pod.Status.Conditions)
		}
	}

	// The image alone still changes in place.
	a.edit(`[{op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 100m}]`)
	a.awaitReady("app:2")
	for i, pod := range a.Pods() {
		if pod.UID != before[i].UID {
			t.Errorf("pod %s was recreated", pod.Name)
		}
	}
}
