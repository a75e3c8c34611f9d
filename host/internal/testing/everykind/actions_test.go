package everykind

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

var calls = map[string]string{
	"http": "http: {port: 80}",
	"job":  "job: {spec: {containers: [{name: tool, image: tool}]}}",
}

// cordonEach asks for every candidate to be cordoned, and names them all.
func cordonEach(request *abi.SelectRequest) (response abi.SelectResponse) {
	for _, item := range request.Items {
		if item.Candidate {
			response.Names = append(response.Names, item.Name)
			response.Actions = append(response.Actions, abi.Action{Name: "cordon", Item: item.Name})
		}
	}
	return response
}

// cordonOnly is cordonEach, except that it lets no pod go.
func cordonOnly(request *abi.SelectRequest) abi.SelectResponse {
	return abi.SelectResponse{Actions: cordonEach(request).Actions}
}

func (r *rig) listPlugins(list string) {
	simtest.Update(r.Cluster, r.workload, func(w client.Object) {
		if ds, native := w.(*appsv1.DaemonSet); native {
			ds.Annotations[v1alpha1.AnnotationPlugins] = list
		} else {
			r.Decode("spec: {plugins: "+list+"}", w)
		}
	})
}

// steer lists a plugin that has the action cordon, with an undo.
func (r *rig) steer(call string, choose func(*abi.SelectRequest) abi.SelectResponse) {
	var action v1alpha1.PluginAction
	r.Decode(fmt.Sprintf("{name: cordon, %s, undo: {%[1]s}}", call), &action)
	r.Actions["p"] = []v1alpha1.PluginAction{action}
	r.Plugins.Set("p", &strategytest.Plugin{Select: choose})
	r.listPlugins("[{name: p}]")
	r.Advance(time.Minute)
}

// attempts counts the attempts at actions and at undos.
func (r *rig) attempts() [2]int {
	undos := len(slices.DeleteFunc(slices.Clone(r.Attempts), func(a kube.Action) bool { return !a.Undo }))
	return [2]int{len(r.Attempts) - undos, undos}
}

func (r *rig) preparations() []v1alpha1.Preparation {
	return kinds.Of(r.Store.Latest(r.workload)).Status.Rollout.Preparations
}

func forEachKindAndCall(t *testing.T, test func(t *testing.T, r *rig, call string)) {
	t.Helper()
	for kind, create := range workloads {
		for name, call := range calls {
			t.Run(kind+"/"+name, func(t *testing.T) { test(t, newRig(t, create), call) })
		}
	}
}

func TestAPodIsPreparedThenTakenThenUndone(t *testing.T) {
	forEachKindAndCall(t, func(t *testing.T, r *rig, call string) {
		t.Helper()
		cordoned, most := 0, 0
		r.ActionResult = func(a kube.Action) kube.ActionResult {
			pod := simtest.Get[*corev1.Pod](r.Cluster, a.Pod.Name)
			if pod == nil {
				// A CloneSet's successor has another name, and any new pod may be it.
				for _, other := range simtest.List[*corev1.Pod](r.Cluster) {
					if other.Spec.Containers[0].Image == "v2" && (pod == nil || pods.IsReady(pod)) {
						pod = other
					}
				}
			}
			if updated := pod.Spec.Containers[0].Image == "v2"; updated != a.Undo || !pods.IsReady(pod) {
				t.Errorf("%+v comes at the wrong time", a)
			}
			if a.Undo {
				return kube.ActionResult{After: 3 * time.Second, Effect: func() { cordoned-- }}
			}
			cordoned++
			most = max(most, cordoned)
			return kube.ActionResult{After: 3 * time.Second}
		}
		r.steer(call, cordonEach)
		r.release()
		r.Advance(5 * time.Minute)
		r.expect(4, "Ready/Available", "")
		r.Equal("the actions and undos", r.attempts(), "[4 4]")
		r.Equal("the most pods cordoned at once", most, 3)
		r.Equal("the preparations left", len(r.preparations()), 0)
		r.Equal("the finalizers left", r.Store.Latest(r.workload).GetFinalizers(), "[]")
		r.Equal("the events", []int{r.events("ActionSucceeded"), r.events("UndoSucceeded")}, "[4 4]")
	})
}

func TestTheUndoIsOwedWhateverEndsThePreparation(t *testing.T) {
	for name, end := range map[string]func(*rig){
		"an abort":         func(r *rig) { r.Request(r.workload, v1alpha1.VerbAbort) },
		"a change of mind": func(r *rig) { r.Plugins.Set("p", &strategytest.Plugin{Select: selectNothing}) },
		"unlisted": func(r *rig) {
			r.Plugins.Fail("q", strategy.ErrPluginNotFound)
			r.listPlugins("[{name: q}]")
		},
		"a later veto": func(r *rig) {
			r.Plugins.Set("q", &strategytest.Plugin{Select: selectNothing})
			r.listPlugins("[{name: p}, {name: q}]")
		},
		"the Plugin deleted": func(r *rig) {
			delete(r.Actions, "p")
			r.Plugins.Fail("p", strategy.ErrPluginNotFound)
		},
		"the workload deleted": func(r *rig) { r.Must(r.Client.Delete(context.Background(), r.workload)) },
	} {
		t.Run(name, func(t *testing.T) {
			forEachKindAndCall(t, func(_ *testing.T, r *rig, call string) {
				r.steer(call, cordonOnly)
				r.release()
				r.Advance(time.Hour)
				r.Equal("the actions and undos while it waits", r.attempts(), "[3 0]")
				r.Restart()
				end(r)
				r.Advance(time.Minute)
				r.Equal("the actions and undos", r.attempts(), "[3 3]")
				if latest := r.Store.Latest(r.workload); latest != nil {
					r.Equal("the finalizers left", latest.GetFinalizers(), "[]")
				}
			})
		})
	}
}

func selectNothing(*abi.SelectRequest) abi.SelectResponse { return abi.SelectResponse{} }

func TestAFailingActionKeepsItsPodAndBacksOff(t *testing.T) {
	forEachKindAndCall(t, func(t *testing.T, r *rig, call string) {
		t.Helper()
		r.ActionResult = func(kube.Action) kube.ActionResult { return kube.ActionResult{Fails: true} }
		r.steer(call, cordonEach)
		r.release()
		r.Advance(10 * time.Minute)
		r.expect(0, "Reconciling/Holding", "has failed")
		if n := r.attempts()[0]; n < 3*5 || n > 3*10 {
			t.Fatalf("three actions were tried %d times in 10 minutes", n)
		}
		r.ActionResult = nil
		r.Advance(5 * time.Minute)
		r.expect(4, "Ready/Available", "")
	})
}

func TestACrashRepeatsARequestWithTheSameKeyButNoJob(t *testing.T) {
	forEachKindAndCall(t, func(_ *testing.T, r *rig, call string) {
		r.ActionResult = func(kube.Action) kube.ActionResult { return kube.ActionResult{After: 30 * time.Second} }
		r.steer(call, cordonOnly)
		r.release()
		r.Advance(10 * time.Second)
		r.Restart()
		r.Advance(time.Hour)
		keys := map[string]bool{}
		for _, attempt := range r.Attempts {
			keys[attempt.Key] = true
		}
		want := 6
		if strings.HasPrefix(call, "job") {
			want = 3
		}
		r.Equal("the attempts and their keys", []int{len(r.Attempts), len(keys)}, []int{want, 3})
	})
}

func TestADeletionGivesUpOnAnUndoThatKeepsFailing(t *testing.T) {
	forEachKindAndCall(t, func(_ *testing.T, r *rig, call string) {
		r.ActionResult = func(a kube.Action) kube.ActionResult { return kube.ActionResult{Fails: a.Undo} }
		r.steer(call, cordonOnly)
		r.release()
		r.Advance(time.Minute)
		r.Must(r.Client.Delete(context.Background(), r.workload))
		r.Advance(4 * time.Minute)
		r.Equal("deleted after 4 minutes", r.Store.Latest(r.workload) == nil, false)
		r.Advance(2 * time.Minute)
		r.Equal("deleted after 6 minutes", r.Store.Latest(r.workload) == nil, true)
		r.Equal("the warnings", r.events("UndoAbandoned"), 3)
	})
}

func TestADeletionUndoesNothingWhileAWriteMayStillTakeThePod(t *testing.T) {
	forEachKindAndCall(t, func(t *testing.T, r *rig, call string) {
		t.Helper()
		r.steer(call, cordonEach)
		landed := false
		r.ActionResult = func(a kube.Action) kube.ActionResult {
			if a.Undo && !landed {
				t.Errorf("%+v comes before the write", a)
			}
			return kube.ActionResult{}
		}
		r.Fault = func(w apiserver.Write) simulation.Fault {
			if w.Kind.Kind != "Pod" || len(r.Attempts) == 0 || w.DryRun {
				return simulation.Fault{}
			}
			r.Fault, r.AllowErrors = nil, true
			r.After(0, func() { r.Must(r.Client.Delete(context.Background(), r.workload)) })
			land := func(apply func()) {
				apply()
				landed = true
			}
			return simulation.Fault{Outcome: simulation.TimesOutBefore, Late: time.Second, ApplyLate: land}
		}
		r.release()
		// A pod that has gone takes no request, so its undo is given up after 5 minutes.
		r.Advance(6 * time.Minute)
		r.Equal("deleted", r.Store.Latest(r.workload) == nil, true)
		r.Equal("the undos run or given up", r.attempts()[1]+r.events("UndoAbandoned"), 3)
	})
}

func TestNoSampleFromBeforeADisruptionAllowsTheNext(t *testing.T) {
	// With a grace period the plugin is asked again while the pod is unready, which this signal would forbid.
	for _, kind := range []string{"recreated", "in place", "clones", "group", "extended daemon", "native daemon"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, workloads[kind])
			// The signal is the number of ready pods, and takes long to arrive.
			r.signals.Names = func(string) []string { return []string{"ready"} }
			r.signals.Latency = func() time.Duration { return 4 * time.Second }
			r.signals.Value = func(string, string, *corev1.Pod, time.Time) abi.Signal {
				works := func(p *corev1.Pod) bool { return pods.IsActive(p) && pods.IsReady(p) }
				return abi.Signal{Value: new(float64(r.count(works)))}
			}
			r.steer(calls["http"], func(request *abi.SelectRequest) abi.SelectResponse {
				if first := request.Items[0]; first.Signals["ready"].Value != nil &&
					*first.Signals["ready"].Value == 4 {
					return abi.SelectResponse{Names: []string{first.Name}}
				}
				return abi.SelectResponse{}
			})
			r.release()
			r.Advance(5 * time.Minute)
			r.expect(4, "Ready/Available", "")
			r.Equal("the fewest ready pods", r.fewestReady, 3)
		})
	}
}

func TestADrainWaitsForTheAction(t *testing.T) {
	for _, kind := range []string{"recreated", "group"} {
		t.Run(kind, func(t *testing.T) {
			r := newRig(t, workloads[kind])
			simtest.Update(r.Cluster, r.workload, func(w client.Object) {
				r.Decode("spec: {disruptionPolicy: {drains: Govern}}", w)
			})
			r.ActionResult = func(kube.Action) kube.ActionResult { return kube.ActionResult{After: 20 * time.Second} }
			r.steer(calls["http"], func(request *abi.SelectRequest) (response abi.SelectResponse) {
				for _, item := range request.Items {
					if item.Candidate && item.Draining {
						response.Names, response.Actions = []string{item.Name},
							[]abi.Action{{Name: "cordon", Item: item.Name}}
					}
				}
				return response
			})
			r.SetCordoned(simtest.Get[*corev1.Pod](r.Cluster, "db-1").Spec.NodeName, true)
			r.Advance(15 * time.Second)
			r.Equal("evictable during the action", r.Evictable(), "[]")
			r.Advance(15 * time.Second)
			r.Equal("evictable after it", r.Evictable(), "[db-1]")
			r.Evict("db-1")
			r.Advance(time.Minute)
			r.Equal("the actions and undos", r.attempts(), "[1 1]")
			r.Equal("the preparations left", len(r.preparations()), 0)
		})
	}
}

func TestWaitingForSamplesIsNoChangeOfMind(t *testing.T) {
	r := newRig(t, workloads["group"])
	r.signals.Names = func(string) []string { return []string{"lag"} }
	r.signals.Latency = func() time.Duration { return 40 * time.Second }
	r.signals.Value = func(string, string, *corev1.Pod, time.Time) abi.Signal { return abi.Signal{Value: new(0.0)} }
	r.steer(calls["http"], func(request *abi.SelectRequest) abi.SelectResponse {
		if request.Items[0].Signals["lag"].Value == nil {
			return abi.SelectResponse{}
		}
		return cordonEach(request)
	})
	r.release()
	r.Advance(20 * time.Minute)
	r.expect(4, "Ready/Available", "")
	r.Equal("the actions and undos", r.attempts(), "[4 4]")
}

func TestAGroupUndoesWhatItHasPreparedOnSetsThatItCannotSteer(t *testing.T) {
	for name, change := range map[string]func(*appsv1.StatefulSet){
		"the set leaves": func(set *appsv1.StatefulSet) { set.Labels = nil },
		"the set is unfit": func(set *appsv1.StatefulSet) {
			set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{
				Type:          appsv1.RollingUpdateStatefulSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(4))},
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, workloads["group"])
			r.steer(calls["http"], cordonOnly)
			r.release()
			r.Advance(time.Minute)
			simtest.Update(r.Cluster, simtest.Get[*appsv1.StatefulSet](r.Cluster, "db"), change)
			r.Advance(5 * time.Minute)
			r.Equal("the actions and undos", r.attempts(), "[3 3]")
			r.Equal("the finalizers left", r.Store.Latest(r.workload).GetFinalizers(), "[]")
		})
	}
}
