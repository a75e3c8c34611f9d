package clones

import (
	"slices"
	"strconv"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func TestKubectlScalesTheSet(t *testing.T) {
	s := newSet(t).start(1, "")
	e2e.NewUser(s.Namespace, nil).Run("kubectl", "scale", "clone/web", "--replicas=3")
	s.awaitReady("v1:3")
	scale := &autoscalingv1.Scale{}
	s.Must(s.API.SubResource("scale").Get(t.Context(), s.get(), scale))
	s.equal("the scale", scale.Status, autoscalingv1.ScaleStatus{Replicas: 3, Selector: "app=web"})
}

func TestAScaleDownTakesTheMarkedThenTheUnreadyThenTheCheapPod(t *testing.T) {
	s := newSet(t).start(5, "")
	all := s.Pods()
	marked, unready, cheap := all[3], all[1], all[2]
	s.annotate(cheap, corev1.PodDeletionCost, "-1")
	s.breakPod(unready)
	for _, step := range []struct {
		edit, census string
		victim       corev1.Pod
	}{
		{"replicas: 4, updateStrategy: {maxUnavailable: 1}, scaleStrategy: {podsToDelete: [" + marked.Name + "]}",
			"v1:3 v1!:1", marked},
		{"replicas: 3", "v1:3", unready},
		{"replicas: 2", "v1:2", cheap},
	} {
		before := namesOf(s.Pods()...)
		s.edit(step.edit)
		s.awaitPods(step.census)
		s.equal("the pods after "+step.edit, namesOf(s.Pods()...), without(before, step.victim.Name))
	}
}

func TestLeastBusyRemovesExactlyTheIdlePods(t *testing.T) {
	s := newSet(t)
	s.Install("least-busy")
	s.start(16, "plugins: [{name: least-busy}]")
	var idle []string
	for i, pod := range s.Pods() {
		if s.annotate(pod, "apps.tack.dev/busy", strconv.Itoa(i%4)); i%4 == 0 {
			idle = append(idle, pod.Name)
			// The built-in strategy would keep this pod.
			s.annotate(pod, corev1.PodDeletionCost, "1")
		}
	}
	// Pods' events arrive in order, so a manager that has seen this one has seen the loads.
	last := s.Pods()[1]
	s.breakPod(last)
	s.Patch(&last, "{metadata: {annotations: {"+testcluster.AnnotationUnready+": null}}}")
	s.awaitReady("v1:16")

	finish := s.watch()
	s.edit("replicas: 12")
	s.awaitReady("v1:12")
	h := finish()
	s.equal("the deleted pods", h.deleted, idle)
	s.equal("the steps", h.steps, "----")
}

func without(names []string, gone ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(gone, name) })
}
