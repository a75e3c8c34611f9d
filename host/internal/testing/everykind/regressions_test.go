package everykind

import (
	"context"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

// These are regression tests for bugs that only a fault or an unlucky order of events shows.

func (r *rig) editSpec(spec string) {
	simtest.Update(r.Cluster, r.workload, func(w client.Object) { r.Decode("spec: {"+spec+"}", w) })
}

// prepareThree leaves three pods cordoned, and none of them taken.
func (r *rig) prepareThree(call string) {
	r.steer(call, cordonOnly)
	r.release()
	r.Advance(time.Minute)
	r.Equal("the actions and undos", r.attempts(), "[3 0]")
}

func TestAPreparedPodStaysSoDuringItsGracePeriod(t *testing.T) {
	r := newRig(t, statefulSet("InPlaceIfPossible, inPlaceUpdateStrategy: {gracePeriodSeconds: 10}"))
	r.steer(calls["http"], cordonEach)
	r.release()
	r.Advance(10 * time.Minute)
	r.expect(4, "Ready/Available", "")
	r.Equal("the actions and undos", r.attempts(), "[4 4]")
}

func TestMorePreparedPodsThanTheBudgetAllowsGoOneByOne(t *testing.T) {
	r := newRig(t, workloads["group"])
	r.prepareThree(calls["http"])
	r.editSpec("maxUnavailable: 1")
	r.Plugins.Set("p", &strategytest.Plugin{Select: cordonEach})
	r.Advance(10 * time.Minute)
	r.expect(4, "Ready/Available", "")
	r.Equal("the fewest pods ready", r.fewestReady, 3)
}

func TestABrokenPodTakesThePlaceOfAPreparedOne(t *testing.T) {
	r := newRig(t, workloads["group"])
	r.editSpec("maxUnavailable: 1")
	r.steer(calls["http"], cordonOnly)
	r.release()
	r.Advance(time.Minute)
	r.SetProbesFailing(client.ObjectKey{Namespace: simtest.Namespace, Name: "db-0"}, true)
	r.Settle()
	r.Plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	r.Advance(time.Minute)
	r.Equal("the image of db-0", simtest.Get[*corev1.Pod](r.Cluster, "db-0").Spec.Containers[0].Image, "v2")
}

func TestASpecifiedDeleteWaitsForPreparedPods(t *testing.T) {
	r := newRig(t, workloads["recreated"])
	r.prepareThree(calls["http"])
	simtest.Update(r.Cluster, simtest.Get[*corev1.Pod](r.Cluster, "db-0"), func(pod *corev1.Pod) {
		pod.Labels[v1alpha1.LabelSpecifiedDelete] = "true"
	})
	r.Advance(time.Minute)
	r.Equal("the fewest pods ready", r.fewestReady, 4)
}

func TestThePodsOfASetThatLeavesItsGroupAreUndone(t *testing.T) {
	r := newRig(t, workloads["group"])
	r.prepareThree(calls["http"])
	other := simtest.Get[*appsv1.StatefulSet](r.Cluster, "db").DeepCopy()
	other.ObjectMeta = metav1.ObjectMeta{Namespace: other.Namespace, Name: "other", Labels: other.Labels}
	other.Spec.Replicas = new(int32(0))
	r.Must(r.Client.Create(context.Background(), other))
	simtest.Update(r.Cluster, simtest.Get[*appsv1.StatefulSet](r.Cluster, "db"), func(set *appsv1.StatefulSet) {
		set.Labels = nil
	})
	r.Advance(2 * time.Minute)
	r.Equal("the actions and undos", r.attempts(), "[3 3]")
}

func TestAWorkloadThatAdoptsItsPredecessorsPodsPreparesThemAgain(t *testing.T) {
	forEachKindAndCall(t, func(_ *testing.T, r *rig, call string) {
		r.prepareThree(call)
		again := apiserver.DeepCopy(r.Store.Latest(r.workload))
		r.Must(r.Client.Delete(context.Background(), again, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
		r.Advance(time.Minute)
		r.Equal("the actions and undos of the deletion", r.attempts(), "[3 3]")
		again.SetResourceVersion("")
		again.SetFinalizers(nil)
		delete(again.GetAnnotations(), v1alpha1.AnnotationStatus)
		r.Must(r.Client.Create(context.Background(), again))
		r.Advance(time.Minute)
		r.Equal("the actions and undos", r.attempts(), "[6 3]")
	})
}

func TestADeletionFindsItsUndosWithoutAStatus(t *testing.T) {
	r := newRig(t, workloads["recreated"])
	r.prepareThree(calls["job"])
	simtest.Overwrite(r.Cluster, r.workload, func(w client.Object) { *kinds.Of(w).Status = v1alpha1.WorkloadStatus{} })
	r.Must(r.Client.Delete(context.Background(), r.workload))
	r.Advance(time.Minute)
	r.Equal("the actions and undos", r.attempts(), "[3 3]")
}

func TestAJobIsTimedByTheManagersClockAlone(t *testing.T) {
	r := newRig(t, workloads["recreated"])
	r.Store.Subscribe(func(change apiserver.Change) {
		if change.Old == nil && change.New.GetLabels()[v1alpha1.LabelAction] != "" {
			change.New.SetCreationTimestamp(metav1.NewTime(r.Now().Add(-time.Hour)))
		}
	})
	r.steer(calls["job"], cordonEach)
	r.release()
	r.Advance(10 * time.Minute)
	r.expect(4, "Ready/Available", "")
}

func TestAShadowCostsASettledWorkloadNoSamples(t *testing.T) {
	r, samples := newRig(t, workloads["group"]), 0
	r.signals.Names = func(string) []string { return []string{"lag"} }
	r.signals.Value = func(string, string, *corev1.Pod, time.Time) abi.Signal {
		samples++
		return abi.Signal{Value: new(0.0)}
	}
	r.Plugins.Set("p", &strategytest.Plugin{Select: selectNothing})
	r.editSpec("disruptionPolicy: {drains: Govern}, plugins: [{name: p, mode: Shadow}]")
	r.Advance(time.Minute)
	r.Equal("the samples", samples, 0)
}

func TestADaemonsPreparedPodCountsBeforeItIsAvailable(t *testing.T) {
	r := newRig(t, workloads["native daemon"])
	r.editSpec("minReadySeconds: 3600")
	r.prepareThree(calls["http"])
}

func TestAPreparedNodeThatIsDownDoesNotDelayCompletion(t *testing.T) {
	for _, kind := range []string{"extended daemon", "native daemon"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, workloads[kind])
			r.prepareThree(calls["http"])
			node := r.preparations()[0].Item
			r.SetNodeReady(node, false)
			r.Plugins.Set("p", &strategytest.Plugin{Select: cordonEach})
			r.Advance(time.Minute)
			r.Request(r.workload, v1alpha1.VerbPromote)
			r.Advance(10 * time.Minute)
			r.Equal("the phase", kinds.Of(r.Store.Latest(r.workload)).Status.Rollout.Phase, v1alpha1.RolloutComplete)
			r.Equal("the undos owed", len(r.preparations()), 1)

			r.SetNodeReady(node, true)
			r.Advance(10 * time.Minute)
			r.expect(4, "Ready/Available", "")
			r.Equal("the preparations left", len(r.preparations()), 0)
		})
	}
}

func TestARestoredWorkloadKeepsTheFinalizerOfItsUndos(t *testing.T) {
	for kind, create := range workloads {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, create)
			r.prepareThree(calls["http"])
			backup := r.BackUp(simtest.Namespace)
			r.Wipe(simtest.Namespace)
			r.Store.Subscribe(func(apiserver.Change) {
				if w := r.Store.Latest(r.workload); w != nil && len(w.GetFinalizers()) == 0 &&
					kinds.Of(w).Status.Rollout == nil {
					t.Fatal("the finalizer was removed before the record was read")
				}
			})
			r.Must(r.RestoreBackup(t.Context(), backup))
			r.Advance(time.Minute)
		})
	}
}

// No event reports the deletion of an orphan that lacks the cache's label.
func TestADaemonGoesOnIfItsOrphansVanishAsItAdoptsThem(t *testing.T) {
	r := newRig(t, workloads["extended daemon"])
	again := apiserver.DeepCopy(r.Store.Latest(r.workload))
	r.Must(r.Client.Delete(t.Context(), again, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	r.Settle()
	for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
		simtest.Overwrite(r.Cluster, pod, func(pod *corev1.Pod) {
			pod.OwnerReferences = nil
			delete(pod.Labels, v1alpha1.LabelManaged)
		})
	}
	r.BeforeWrite = func(write apiserver.Write) {
		if pod := simtest.Get[*corev1.Pod](r.Cluster, write.Key.Name); pod != nil && pod.OwnerReferences == nil {
			r.Remove(pod)
		}
	}
	again.SetResourceVersion("")
	r.Must(r.Client.Create(t.Context(), again))
	r.Advance(5 * time.Minute)
	r.Equal("the pods", len(simtest.List[*corev1.Pod](r.Cluster)), 4)
}
