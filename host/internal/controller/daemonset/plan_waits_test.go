package daemonset

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/status"
)

func (w *world) expectState(kind, part string) {
	w.t.Helper()
	if c := status.State(w.storedStatus()); c == nil || c.Type != kind || !strings.Contains(c.Message, part) {
		w.t.Fatalf("the state is %+v, want %s with %q", c, kind, part)
	}
}

func TestAWaitNamesItsPodAndItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		fleet  string
		change func(*corev1.Pod)
		want   string
	}{
		"no pod":          {"-o", nil, "node n000 has no pod"},
		"a silent pod":    {"so", nil, "pod n000 on node n000 is not ready"},
		"a pod that lags": {"to", nil, "is terminating, and waits for its kubelet"},
		"a finalizer":     {"to", func(p *corev1.Pod) { p.Finalizers = []string{"a.io/b"} }, "waits for finalizer a.io/b"},
		"an image": {"so", func(p *corev1.Pod) {
			waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
			p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: waiting}}
		}, "has container app in ImagePullBackOff"},
		"no rollout": {"sn", func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, "has failed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.fleet, keyBudget, "1")
			if c.change != nil {
				c.change(w.pods[0])
			}
			w.expectDeletes()
			w.expectState(v1alpha1.ConditionReconciling, c.want)
		})
	}
}

func TestASpecThatKubernetesDoesNotSeeIsReported(t *testing.T) {
	w := newWorld(t, "n")
	w.pass()
	w.hash = ""
	w.ds.Generation++
	if a := w.pass(); a.alarm.After(w.now) != controllerPatience {
		t.Fatalf("it wakes after %s", a.alarm.After(w.now))
	}
	w.expectState(v1alpha1.ConditionReady, "")
	w.now = w.now.Add(controllerPatience + time.Second)
	w.pass()
	w.expectState(v1alpha1.ConditionReconciling, "has not seen generation 4")
	if got := w.storedStatus().ObservedGeneration; got != 3 {
		t.Errorf("the status claims generation %d", got)
	}
}

func TestATaintedNodeKeepsItsPodUntilItCanGetAnother(t *testing.T) {
	w := newWorld(t, "on")
	w.nodes[0].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	w.expectDeletes()
	w.expectState(v1alpha1.ConditionReady, "node n000 keeps its old pod")

	w.ds.Annotations[keyStrategy] = "OTA"
	w.pass()
	if c := pods.Condition(w.pods[0], v1alpha1.PodNeedUpgrade); c.Status != "Unknown" || c.Reason != reasonTainted {
		t.Errorf("its upgrade is offered: %+v", c)
	}

	w.ds.Annotations[keyStrategy], w.nodes[0].Spec.Taints = "Auto", nil
	w.expectDeletes("n000")
}
