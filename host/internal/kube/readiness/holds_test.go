package readiness

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/pods"
)

func readyPod(message string) *corev1.Pod {
	pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionTrue},
		{Type: Gate, Status: corev1.ConditionTrue, Message: message},
	}}}
	Declare(&pod.Spec, Gate)
	return pod
}

func TestTheGateOpensWhenTheLastHolderLetsGo(t *testing.T) {
	const a, b = `{"userAgent":"A","key":"1"}`, `{"userAgent":"B","key":"1"}`
	original := readyPod("")
	pod := original
	for i, step := range []struct {
		edit    func(*corev1.Pod, Hold, time.Time) (*corev1.Pod, error)
		holder  string
		message string
	}{
		{Add, "B", "[" + b + "]"},
		{Add, "A", "[" + a + "," + b + "]"},
		{Add, "A", "[" + a + "," + b + "]"},
		{Remove, "B", "[" + a + "]"},
		{Remove, "A", ""},
	} {
		var err error
		if pod, err = step.edit(pod, Hold{UserAgent: step.holder, Key: "1"}, time.Time{}); err != nil {
			t.Fatal(err)
		}
		gate := pods.Condition(pod, Gate)
		if gate.Message != step.message || (gate.Status == corev1.ConditionTrue) != (step.message == "") ||
			pods.IsReady(pod) {
			t.Fatalf("step %d: want holds %s and an unready pod, got %+v", i, step.message, pod.Status.Conditions)
		}
	}
	if !pods.IsReady(original) {
		t.Error("the pod that was passed in was modified")
	}
}

func TestAListThatCannotBeReadIsLeftAlone(t *testing.T) {
	pod := readyPod("held by hand")
	if got, err := Remove(pod, Hold{}, time.Time{}); err == nil || got != pod {
		t.Errorf("got %+v, %v", got.Status, err)
	}
}
