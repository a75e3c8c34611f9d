package extendeddaemonset

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

func TestAWaitNamesItsCause(t *testing.T) {
	for want, stage := range map[string]func(*world){
		"on node n1 cannot be scheduled": func(w *world) { w.unschedule("n1", time.Second) },
		"waits for reconcileFrequency, which is 1h0m0s": func(w *world) {
			w.edit("strategy: {reconcileFrequency: 1h}")
			w.setImage("v2")
		},
		"node n1 has no pod, as a plugin selects no node to create one on: p: not now": func(w *world) {
			w.plugins.Set("p", &strategytest.Plugin{Select: func(*abi.SelectRequest) abi.SelectResponse {
				var response abi.SelectResponse
				response.Reason = "not now"
				return response
			}})
			w.edit(withPlugin)
			w.lose("n1")
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := settled(t, 2)
			stage(w)
			w.plans()
			w.says(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing), want)
		})
	}
}

func TestAPodThatStaysUnreadyIsNamedUnprompted(t *testing.T) {
	w := settled(t, 2)
	w.setImage("bad")
	w.settle()
	w.wait(2 * time.Minute)
	w.says(v1alpha1.ConditionReconciling, string(v1alpha1.RolloutProgressing), "on node n1 is not ready")
}

// lenient is an API server that admits every pod and has no quotas.
type lenient struct{ client.Client }

func (lenient) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }
func (lenient) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestAPlanRendersNoPodForEachEmptyNode(t *testing.T) {
	const nodes = 500
	// Rendering a pod copies each container's arguments.
	allocations := func(containers int) float64 {
		w := settled(t, nodes, rolling("maxUnavailable: 100%"))
		w.setImage("v2")
		for i := range containers {
			spec := &w.eds.Spec.Template.Spec
			spec.Containers = append(spec.Containers, corev1.Container{Name: fmt.Sprint(i), Args: []string{"-v"}})
		}
		w.pass()
		w.pods = w.pods[:1]
		s := w.snapshot()
		s.quotas = make([]corev1.ResourceQuota, 1)
		return testing.AllocsPerRun(1, func() {
			s.server = admission.NewServer(t.Context(), lenient{}, lenient{}, "ns", &admission.Refusals{}, w.now)
			if a, err := plan(t.Context(), w.engine, s); err != nil || len(a.creates) == 0 || len(a.deletes) != 1 {
				t.Fatalf("the plan takes no step: %v", err)
			}
		})
	}
	if few, many := allocations(0), allocations(1); many-few >= nodes {
		t.Errorf("one more container takes a plan from %v to %v allocations", few, many)
	}
}
