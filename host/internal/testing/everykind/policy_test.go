package everykind

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

func TestThePolicyTestsCoverEveryKind(t *testing.T) {
	covered := map[*kinds.Kind]bool{}
	for _, create := range coveredKinds {
		kind, _ := kinds.Inspect(create(simtest.New(t, simtest.Options{})))
		covered[kind] = true
	}
	for _, kind := range kinds.All {
		if kind.RollsOut() && !covered[kind] {
			t.Errorf("add a %s to coveredKinds, and have its controller call Base.PolicyPlugins", kind.Kind)
		}
	}
}

func TestNoEditAndNoVerbGetsPastAPolicy(t *testing.T) {
	for _, plugin := range []string{"gate", "judge"} {
		t.Run(plugin, func(t *testing.T) {
			forEachOf(t, coveredKinds, func(r *policyRig) {
				r.require("{name: " + plugin + "}")
				r.setImage("v2")
				r.holds("freeze/" + plugin + ": frozen")
				for _, list := range []string{
					"[{name: %s, settings: open}]", "[{name: %s, mode: Shadow}]",
					"[{name: %s, onFailure: UseBuiltin}]", "[]",
				} {
					r.listPlugins(strings.ReplaceAll(list, "%s", plugin))
					r.runs("v1:4")
					if kinds.Of(r.workload).Plugins != nil {
						r.listPlugins(strings.ReplaceAll(list, "%s", "freeze/"+plugin))
						r.runs("v1:4")
						r.Equal("the plugins in status", len(r.status().Plugins), 1)
					}
				}
				for _, verb := range []v1alpha1.RolloutVerb{"abort", "retry", "pause", "resume", "promote"} {
					r.ask(verb)
					r.Equal("the refusal of "+string(verb), r.status().Rollout.LastRequestError, "")
					r.runs("v1:4")
				}
				r.Restart()
				r.rest()
				r.holds("freeze/" + plugin + ": frozen")

				r.require("{name: " + plugin + ", settings: open}")
				r.completes("v2:4")
			})
		})
	}
}

func TestAPolicyComesAndGoesWithoutARevision(t *testing.T) {
	forEachOf(t, coveredKinds, func(r *policyRig) {
		before := r.status().Rollout
		r.Writes = nil
		r.freeze()
		r.Equal("the plugin in status", r.status().Plugins[0].Name, "freeze/gate")
		r.thaw()
		r.Must(r.Client.Delete(context.Background(), r.policy))
		r.rest()
		r.Equal("the plugins in status", r.status().Plugins, "[]")
		r.Equal("the rollout", r.status().Rollout, before)
		for _, write := range r.Writes {
			_, isPolicy := write.Object().(*v1alpha1.RolloutPolicy)
			if !isPolicy && kinds.Of(write.Object()).Status == nil {
				r.T.Fatalf("the policy has changed %T %s", write.Object(), write.Object().GetName())
			}
		}
	})
}

func TestAPolicyThatMatchesNothingChangesNothing(t *testing.T) {
	forEachOf(t, coveredKinds, func(r *policyRig) {
		mergePatch(r.Cluster, r.namespace, `{metadata: {labels: {tier: dev}}}`)
		r.Writes = nil
		r.freeze()
		for _, write := range r.Writes {
			r.Equal("the object that is written", write.Object().GetName(), "freeze")
		}
		r.setImage("v2")
		r.completes("v2:4")
		r.Equal("the questions", r.purposes, "map[]")
	})
}

func TestAHeldRolloutWakesWhenItIsNoLongerCovered(t *testing.T) {
	forEachOf(t, coveredKinds, func(r *policyRig) {
		r.freeze()
		r.setImage("v2")
		r.Writes, r.gate.Calls = nil, 0
		r.Advance(24 * time.Hour)
		r.Equal("the writes and calls during a hold", len(r.Writes)+r.gate.Calls, 0)
		mergePatch(r.Cluster, r.namespace, `{metadata: {labels: {tier: dev}}}`)
		r.rest()
		r.completes("v2:4")

		mergePatch(r.Cluster, r.namespace, `{metadata: {labels: {tier: prod}}}`)
		r.setImage("v3")
		r.runs("v2:4")
		r.Must(r.Client.Delete(context.Background(), r.policy))
		r.rest()
		r.completes("v3:4")
	})
}

// failures are the ways in which the plugin "gate" can give no answer.
var failures = map[string]func(*policyRig){
	"missing":  func(r *policyRig) { r.Plugins.Fail("gate", strategy.ErrPluginNotFound) },
	"loading":  func(r *policyRig) { r.Plugins.Fail("gate", strategy.ErrPluginLoading) },
	"unloaded": func(r *policyRig) { r.Plugins.Fail("gate", errors.New("no version has loaded")) },
	"failing": func(r *policyRig) {
		r.Plugins.Set("gate", &strategytest.Plugin{Select: r.gate.Select, Err: errors.New("it is broken")})
	},
}

func TestAFailingPolicyHoldsButLetsARollbackThrough(t *testing.T) {
	forEachOf(t, coveredKinds, func(r *policyRig) {
		r.thaw()
		for _, name := range slices.Sorted(maps.Keys(failures)) {
			r.Plugins.Set("gate", r.gate)
			r.setImage("v2")
			r.completes("v2:4")
			failures[name](r)
			r.setImage("v3")
			r.runs("v2:4")
			r.setImage("v1")
			r.completes("v1:4")
		}
		r.setImage("v3")
		ready := meta.FindStatusCondition(r.status().Conditions, v1alpha1.ConditionStrategyReady)
		r.Equal("the condition names the policy: "+ready.Message,
			strings.Contains(ready.Message, "RolloutPolicy freeze requires it"), true)
		r.Plugins.Set("gate", r.gate)
		r.rest()
		r.completes("v3:4")
	})
}

func TestOnlyARevisionThatWasStableIsARollback(t *testing.T) {
	forEachOf(t, coveredKinds, func(r *policyRig) {
		r.setImage("v2")
		r.setImage("v3")
		r.freeze()
		r.setImage("never-stable")
		r.setImage("v4")
		r.setImage("never-stable")
		r.runs("v3:4")
		r.setImage("v1")
		r.completes("v1:4")
		for _, undone := range []string{"v2", "v3"} {
			r.setImage(undone)
			r.runs("v1:4")
		}
	})
}

// releaseHalf leaves a frozen rollout with some pods on v2, and returns how many.
func (r *policyRig) releaseHalf() (updated int) {
	r.Plugins.Set("half", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
	r.listPlugins("[{name: half}]")
	r.setImage("v2")
	r.freeze()
	r.listPlugins("[]")
	updated = r.count(func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == "v2" })
	r.Equal("some pods are updated", updated > 0 && updated < 4, true)
	return updated
}

func TestADeletedPodReturnsOnItsRevision(t *testing.T) {
	forEachOf(t, ownKinds, func(r *policyRig) {
		updated := r.releaseHalf()
		r.deletePods("v1", 4)
		r.deletePods("v2", 4)
		r.runs(fmt.Sprintf("v1:%d v2:%d", 4-updated, updated))
		r.ask(v1alpha1.VerbAbort)
		r.runs("v1:4")
	})
}

func TestAnEmptyCanaryNodeNeedsThePolicysConsent(t *testing.T) {
	forEachOf(t, only("daemon with a canary"), func(r *policyRig) {
		closed := r.gate.Select
		r.gate.Select = func(request *abi.SelectRequest) abi.SelectResponse {
			if request.Purpose == abi.PurposeCanary {
				return abi.SelectResponse{Names: []string{request.Items[0].Name}}
			}
			return closed(request)
		}
		r.freeze()
		r.setImage("v2")
		r.deletePods("v1", 4)
		r.runs("v1:4")
		r.thaw()
		r.completes("v2:4")
	})
}

func TestANodeThatOnlyTheNewTemplateFitsNeedsThePolicysConsent(t *testing.T) {
	pooled := patched(workloads["extended daemon"], `{spec: {template: {spec: {affinity: {nodeAffinity: {
		requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
			{matchExpressions: [{key: pool, operator: DoesNotExist}]}]}}}}}}}`)
	r := newPolicyRig(t, pooled)
	r.AddNode("other", map[string]string{"pool": "other"})
	r.freeze()
	for _, pool := range []string{"none", "other"} {
		r.patch(`{spec: {template: {spec: {
			affinity: null, nodeSelector: {pool: ` + pool + `}, containers: [{name: db, image: v2}]}}}}`)
		r.ask(v1alpha1.VerbPromote)
		r.runs("v1:4")
	}
	r.thaw()
	r.completes("v2:1")
}

var scalingKinds = only("recreated", "clones", "clones with a surge", "united sets", "united clones",
	"united deployments")

func TestScalingWorksAndSpreadsNothing(t *testing.T) {
	for name, hold := range map[string]func(*policyRig){"frozen": func(*policyRig) {}, "loading": failures["loading"]} {
		t.Run(name, func(t *testing.T) {
			forEachOf(t, scalingKinds, func(r *policyRig) {
				r.freeze()
				hold(r)
				r.setImage("v2")
				r.scale(8)
				r.runs("v1:8")
				r.scale(0)
				r.ask(v1alpha1.VerbPromote)
				r.runs("")
				r.scale(4)
				r.runs("v1:4")
			})
		})
	}
}

func TestScalingTheOldPodsAwayDoesNotCompleteARollout(t *testing.T) {
	for name, tc := range map[string]struct{ kind, keepsUpdated string }{
		"set":    {"recreated", `{spec: {replicas: 1, ordinals: {start: 3}}}`},
		"clones": {"clones", `{spec: {replicas: 1}}`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newPolicyRig(t, coveredKinds[tc.kind])
			r.releaseHalf()
			r.patch(tc.keepsUpdated)
			r.runs("v2:1")
			r.holds("freeze/gate: frozen")
			r.scale(4)
			r.runs("v1:3 v2:1")
			r.scale(1)
			r.thaw()
			r.completes("v2:1")
		})
	}
}

func TestARolloutWhoseLastPodHasGoneCompletesDuringAFreeze(t *testing.T) {
	forEachOf(t, only("recreated", "clones", "clones with a surge", "extended daemon", "group", "native daemon",
		"united deployments"), func(r *policyRig) {
		r.Plugins.Set("soak", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(100))})
		r.listPlugins("[{name: soak}]")
		r.thaw()
		r.setImage("v2")
		r.freeze()
		r.Restart()
		r.listPlugins("[]")
		r.completes("v2:4")
	})
}

func TestUnderOnDeleteAPodIsUpdatedOnlyWhileThePolicyAllows(t *testing.T) {
	for _, plugin := range []string{"gate", "judge"} {
		t.Run(plugin, func(t *testing.T) {
			forEachOf(t, onDeleteKinds, func(r *policyRig) {
				closed, open := "{name: "+plugin+"}", "{name: "+plugin+", settings: open}"
				r.require(closed)
				r.setImage("v2")
				r.holds("freeze/" + plugin + ": frozen")
				r.deletePods("v1", 4)
				r.runs("v1:4")
				r.scale(0)
				r.scale(4)
				r.runs("v1:4")

				r.require(open)
				r.Equal("the cause", r.status().Rollout.Cause, v1alpha1.CauseOnDelete)
				r.deletePods("v1", 2)
				r.runs("v1:2 v2:2")
				r.require(closed)
				r.deletePods("v1", 1)
				r.deletePods("v2", 1)
				r.runs("v1:2 v2:2")

				r.setImage("v1")
				r.deletePods("v2", 2)
				r.completes("v1:4")
				r.require(open)
				r.setImage("v2")
				r.deletePods("v1", 4)
				r.completes("v2:4")
			})
		})
	}
}

func TestUnderOnDeleteAPolicysJudgeLimitsTheUpdatedPods(t *testing.T) {
	forEachOf(t, onDeleteKinds, func(r *policyRig) {
		r.Plugins.Set("one", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))})
		r.require("{name: one}")
		r.setImage("v2")
		r.deletePods("v1", 4)
		r.deletePods("v1", 3)
		r.runs("v1:3 v2:1")
		r.holds("freeze/one: allows 1")
	})
}

func TestAPolicyHasNoSayInSizesCreationsRemovalsOrEvictions(t *testing.T) {
	forEachOf(t, ownKinds, func(r *policyRig) {
		r.gate.Allocate = func(*abi.AllocateRequest) abi.AllocateResponse {
			r.purposes["allocate"] = true
			return abi.AllocateResponse{}
		}
		r.freeze()
		r.AddNode("node-4", nil)
		if kinds.Of(r.workload).Replicas != nil {
			r.scale(6)
			r.scale(5)
		}
		r.rest()
		r.runs("v1:5")
		r.Equal("the questions", r.purposes, "map[]")
	})
	forEachOf(t, only("recreated", "group"), func(r *policyRig) {
		r.patch(`{spec: {disruptionPolicy: {drains: Govern}}}`)
		want := r.Evictable()
		r.freeze()
		r.Equal("the evictable pods", r.Evictable(), want)
		failures["missing"](r)
		r.rest()
		r.Equal("the evictable pods without the plugin", r.Evictable(), want)
		r.Equal("the questions", r.purposes, "map[]")
	})
}

func TestAWorkloadThatAdoptsItsOwnPodsIsStillHeld(t *testing.T) {
	forEachOf(t, only("recreated", "clones", "extended daemon", "united sets"), func(r *policyRig) {
		r.freeze()
		again := apiserver.DeepCopy(r.workload)
		again.SetUID("")
		again.SetResourceVersion("")
		r.Must(r.Client.Delete(context.Background(), r.workload, client.PropagationPolicy("Orphan")))
		r.rest()
		r.Must(kinds.EditTemplate(again, func(t *corev1.PodTemplateSpec) { t.Spec.Containers[0].Image = "v2" }))
		r.Must(r.Client.Create(context.Background(), again))
		r.workload = again
		r.rest()
		r.deletePods("v1", 4)
		r.runs("v1:4")
	})
}

func TestAPolicysPluginCanPrepareAPod(t *testing.T) {
	forEachOf(t, only("recreated", "extended daemon"), func(r *policyRig) {
		r.ActionResult = func(kube.Action) kube.ActionResult { return kube.ActionResult{After: time.Second} }
		r.steer(calls["http"], cordonEach)
		r.listPlugins("[]")
		r.require("{name: p}")
		r.setImage("v2")
		r.completes("v2:4")
		r.Equal("the actions and undos", len(r.Attempts), 8)
	})
}
