package everykind

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation/kube"
)

func TestTheReasonOfTheLastStepEndsWhileSamplesAreTaken(t *testing.T) {
	for kind, create := range workloads {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, create)
			r.signals.Names = func(string) []string { return []string{"slow"} }
			r.signals.Latency = func() time.Duration { return 4 * time.Second }
			r.signals.Value = func(string, string, *corev1.Pod, time.Time) abi.Signal {
				return abi.Signal{Value: new(1.0)}
			}
			r.ActionResult = func(kube.Action) kube.ActionResult { return kube.ActionResult{After: 10 * time.Second} }
			r.steer(calls["http"], cordonEach)
			r.release()
			for range 60 {
				r.Advance(time.Second)
				if all := r.preparations(); len(all) > 0 && all[0].Phase == v1alpha1.PreparationSucceeded {
					break
				}
			}
			r.Equal("the reason once the actions have ended",
				kinds.Of(r.Store.Latest(r.workload)).Status.Rollout.Reason, "p: its signals are being fetched")
		})
	}
}
