package simulation_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func TestADryRunThatTimesOutMovesNoPodAndBlamesNoSpec(t *testing.T) {
	w, busy := newWorld(t, simulation.Options{}), false
	w.StartManager(simulation.ManagerOptions{Fault: func(write apiserver.Write) (fault simulation.Fault) {
		if busy && write.DryRun {
			fault.Outcome = simulation.TimesOutAfter
		}
		return fault
	}})
	workload := w.createExample("extendeddaemonset")
	w.settle()
	busy = true
	w.setImage(workload, "agent", "v2")
	w.must(w.RunFor(time.Minute))
	eds := &v1alpha1.ExtendedDaemonSet{}
	w.must(w.Client.Get(w.Context(), key("agent"), eds))
	w.want("stalled", meta.IsStatusConditionTrue(eds.Status.Conditions, v1alpha1.ConditionStalled), false)
	w.want("the old pods", w.serving("example.com/agent:v1"), 6)
	busy = false
	w.settle()
	w.want("the new pods", w.serving("v2"), 6)
}

func TestAHeartbeatCausesNoReconcile(t *testing.T) {
	for _, example := range []string{"daemonset", "extendeddaemonset"} {
		w, reconciles := newWorld(t, simulation.Options{}), 0
		var counted []registry.Controller
		for _, kind := range registry.All() {
			build := kind.New
			kind.New = func(env controller.Env) (reconcile.Reconciler, error) {
				r, err := build(env)
				return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
					reconciles++
					return r.Reconcile(ctx, request)
				}), err
			}
			counted = append(counted, kind)
		}
		w.StartManager(simulation.ManagerOptions{Kinds: counted})
		w.createExample(example)
		w.settle()

		reconciles, w.log = 0, nil
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n0"}}
		w.patch(node, "metadata: {labels: {a: b}}")
		w.settle()
		w.want(example+": the reconciles for a label", reconciles, 1)
		for range 10 {
			w.must(w.RunFor(time.Minute))
			node.Status.Conditions[0].LastHeartbeatTime = metav1.NewTime(w.Now())
			w.must(w.Client.Status().Update(w.Context(), node))
		}
		w.settle()
		w.want(example+": the changes, and the reconciles with heartbeats", []int{len(w.log), reconciles}, []int{11, 1})
	}
}
