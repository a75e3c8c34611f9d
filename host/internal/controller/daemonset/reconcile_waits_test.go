package daemonset_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
)

func (f *fixture) expectState(kind, part string) {
	f.T.Helper()
	if c := status.State(f.storedStatus()); c == nil || c.Type != kind || !strings.Contains(c.Message, part) {
		f.T.Fatalf("the state is %+v, want %s with %q", c, kind, part)
	}
}

func TestAWaitNamesItsPodAndItsCause(t *testing.T) {
	for name, c := range map[string]struct {
		fleet  string
		change func(*corev1.Pod)
		want   string
	}{
		"no pod":          {"-o", nil, "node n000 has no pod"},
		"a silent pod":    {"so", nil, "pod n000-new on node n000 is not ready"},
		"a pod that lags": {"to", nil, "is terminating, and waits for its kubelet"},
		"a finalizer": {
			"to", func(p *corev1.Pod) { p.Finalizers = []string{"a.io/b"} }, "waits for finalizer a.io/b",
		},
		"an image": {"so", func(p *corev1.Pod) {
			waiting := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
			p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "app", State: waiting}}
		}, "has container app in ImagePullBackOff"},
		"no rollout": {"sn", func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, "has failed"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.fleet, keyBudget, "1")
			if c.change != nil {
				c.change(f.Pods[0])
			}
			f.expectDeletes()
			f.expectState(v1alpha1.ConditionReconciling, c.want)
		})
	}
}

func TestASpecThatKubernetesDoesNotSeeIsReported(t *testing.T) {
	f := newFixture(t, "n")
	f.reconcile()
	f.hash = ""
	f.DS.Generation++
	if a := f.reconcile(); a.requeueAfter != 30*time.Second {
		t.Fatalf("it is requeued after %s", a.requeueAfter)
	}
	f.expectState(v1alpha1.ConditionReady, "")
	f.Sleep(31 * time.Second)
	f.reconcile()
	f.expectState(v1alpha1.ConditionReconciling, "has not seen generation 4")
	if got := f.storedStatus().ObservedGeneration; got != 3 {
		t.Errorf("the status claims generation %d", got)
	}
}

func TestATaintedNodeKeepsItsPodUntilItCanGetAnother(t *testing.T) {
	f := newFixture(t, "on")
	f.Nodes[0].Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	f.expectDeletes()
	f.expectState(v1alpha1.ConditionReady, "node n000 keeps its old pod")

	f.DS.Annotations[keyStrategy] = "OTA"
	f.reconcile()
	if c := pods.Condition(f.Pods[0], v1alpha1.PodNeedUpgrade); c.Status != "Unknown" ||
		c.Reason != "UntoleratedTaint" {
		t.Errorf("its upgrade is offered: %+v", c)
	}

	f.DS.Annotations[keyStrategy], f.Nodes[0].Spec.Taints = "Auto", nil
	f.expectDeletes("n000")
}
