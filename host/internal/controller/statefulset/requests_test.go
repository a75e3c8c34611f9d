package statefulset_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func hasOpenGates(pod *corev1.Pod) bool {
	for _, gate := range []corev1.PodConditionType{inplace.Gate, readiness.Gate} {
		if c := pods.Condition(pod, gate); c == nil || c.Status != corev1.ConditionTrue {
			return false
		}
	}
	return true
}

func TestTheReconcileThatCreatesAPodOpensItsGates(t *testing.T) {
	f := unstarted(t, 1, "")
	f.reconcile()
	f.equal("open gates", hasOpenGates(f.pod(0)), true)
}

func TestGatesThatFailToOpenAreReportedAndTriedAgain(t *testing.T) {
	f := unstarted(t, 2, parallel)
	f.FailWrites(simulation.Refused, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" && w.Verb == "patch" })
	for range 3 {
		f.reconcile()
	}
	f.runs("0:v1 1:v1")
	f.stands(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonWriteFailed)

	f.Fault = nil
	f.reconcile()
	f.equal("open gates", hasOpenGates(f.pod(0)) && hasOpenGates(f.pod(1)), true)
}
