package everykind

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

// TestNoHistoryGetsANewRevisionPastAPolicy plays seeded histories of a user's edits, failing writes and crashes.
func TestNoHistoryGetsANewRevisionPastAPolicy(t *testing.T) {
	all := maps.Clone(ownKinds)
	for name, create := range onDeleteKinds {
		all[name+" under OnDelete"] = create
	}
	all["in place"], all["clones in place"] = workloads["in place"], workloads["clones in place"]
	all["united deployments"], all["united native sets"] = united("deploymentTemplate"), united("statefulSetTemplate")
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				playFrozen(t, newPolicyRig(t, all[name]), rand.New(rand.NewPCG(seed, uint64(len(name)))))
			})
		}
	}
}

// settings are edits of each kind's spec, other than its template and size. The first of each list undoes the rest.
var settings = map[*kinds.Kind][]string{
	kinds.StatefulSet: {
		`{spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0, paused: false}},
			reserveOrdinals: null, ordinals: null}}`,
		`{spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}}}`,
		`{spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 100}}}}`,
		`{spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {paused: true}}}}`,
		`{spec: {updateStrategy: {type: RollingUpdate, rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}}}}`,
		`{spec: {updateStrategy: {type: OnDelete, rollingUpdate: null}}}`,
		`{spec: {revisionHistoryLimit: 0}}`, `{spec: {reserveOrdinals: [0, 2]}}`, `{spec: {ordinals: {start: 10}}}`,
	},
	kinds.CloneSet: {
		`{spec: {updateStrategy: {type: ReCreate, partition: 0, paused: false}}}`,
		`{spec: {updateStrategy: {partition: 2}}}`, `{spec: {updateStrategy: {partition: 100%}}}`,
		`{spec: {updateStrategy: {paused: true}}}`, `{spec: {updateStrategy: {type: InPlaceIfPossible}}}`,
		`{spec: {updateStrategy: {type: ReCreate, maxSurge: 100%}}}`, `{spec: {updateStrategy: {type: OnDelete}}}`,
		`{spec: {revisionHistoryLimit: 0}}`,
	},
	kinds.ExtendedDaemonSet: {
		`{metadata: {annotations: null}, spec: {strategy: {canary: null}, template: {spec: {nodeSelector: null}}}}`,
		`{spec: {strategy: {canary: {replicas: 100%, duration: 1s, noRestartsDuration: 1s}}}}`,
		`{spec: {strategy: {canary: null}}}`, `{spec: {template: {spec: {nodeSelector: {pool: none}}}}}`,
		`{metadata: {annotations: {` + v1alpha1.AnnotationCanaryValid + `: LATEST}}}`,
		`{metadata: {annotations: {` + v1alpha1.AnnotationCanaryUnpaused + `: "true"}}}`,
		`{metadata: {annotations: {` + v1alpha1.AnnotationRollingUpdatePaused + `: "true"}}}`,
		`{metadata: {annotations: {` + v1alpha1.AnnotationRolloutFrozen + `: "true"}}}`,
	},
	kinds.UnitedDeployment: {
		`{spec: {topology: {subsets: [{name: a}, {name: b}]}}}`,
		`{spec: {topology: {subsets: [{name: c}]}}}`, `{spec: {topology: {subsets: [{name: a}, {name: c}]}}}`,
		`{spec: {topology: {subsets: [{name: a}, {name: c, ` + subsetPatch + `}]}}}`,
		`{spec: {topology: {subsets: [{name: c, ` + subsetPatch + `}]}}}`,
		`{spec: {topology: {subsets: [{name: a}, {name: c, tolerations: [{operator: Exists}], ` + subsetPatch + `}]}}}`,
		`{spec: {revisionHistoryLimit: 0}}`,
	},
}

func playFrozen(t *testing.T, r *policyRig, rng *rand.Rand) {
	t.Helper()
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	kind, _ := kinds.Inspect(r.workload)
	// setImage spells a CloneSet template differently, so a deleted first revision would return under another name.
	ud, _ := r.workload.(*v1alpha1.UnitedDeployment)
	if rng.IntN(2) == 0 && (ud == nil || ud.Spec.Template.CloneSetTemplate == nil) {
		// The freeze begins in the middle of a rollout.
		r.pause = time.Duration(rng.IntN(12_000)) * time.Millisecond
		r.setImage("begun")
		r.pause = 0
	}
	if kind == kinds.UnitedDeployment {
		r.freeze() // A judge has no say about a new subset.
	} else {
		r.require("{name: " + pick("gate", "judge") + "}")
	}
	r.Store.Subscribe(func(change apiserver.Change) {
		pod, ok := change.New.(*corev1.Pod)
		if ok && !slices.Contains([]string{"v1", "begun"}, pod.Spec.Containers[0].Image) {
			t.Fatalf("%s has given pod %s the image %s", change.Actor, pod.Name, pod.Spec.Containers[0].Image)
		}
	})
	outcomes := []simulation.Outcome{simulation.Refused, simulation.CrashesBefore, simulation.CrashesAfter}
	r.Fault = func(apiserver.Write) (fault simulation.Fault) {
		if rng.IntN(8) == 0 {
			fault.Outcome = outcomes[rng.IntN(len(outcomes))]
		}
		return fault
	}
	scales := kinds.Of(r.workload).Replicas != nil
	for range 35 {
		r.pause = time.Duration(rng.IntN(3)*rng.IntN(10_000)) * time.Millisecond
		var did any
		switch choice := rng.IntN(15); {
		case choice < 3:
			image := pick("v1", "v2", "v2", "v3")
			did = image
			r.setImage(image)
		case choice < 5:
			verb := v1alpha1.RolloutVerb(pick("pause", "resume", "promote", "promote", "abort", "retry"))
			did = verb
			r.ask(verb)
		case choice < 7 && scales:
			replicas := rng.IntN(3) * rng.IntN(4)
			did = replicas
			r.scale(replicas)
		case choice < 8:
			list := pick("[]", "[{name: gate, settings: open}]", "[{name: none, onFailure: UseBuiltin}]")
			did = list
			r.listPlugins(list)
		case choice < 12:
			edit := strings.Replace(pick(settings[kind]...), "LATEST", r.status().Rollout.Revision, 1)
			did = edit
			r.patch(edit)
		case choice < 13:
			did = "breaks a pod, or deletes a subset's workload"
			r.damage(rng)
		default:
			did = "deletes pods"
			r.deletePods("v1", 1+rng.IntN(4))
		}
		t.Logf("%v, and %s pass", did, r.pause)
	}

	r.Fault, r.pause = nil, restTime
	r.listPlugins("[]")
	r.patch(settings[kind][0])
	r.setImage("v4") // A new template ends any abort.
	r.setImage("v1")
	if scales {
		r.scale(4)
	}
	r.completes("v1:4")
}

// damage deletes one of the subsets' workloads, or else makes a pod fail.
func (r *policyRig) damage(rng *rand.Rand) {
	r.T.Helper()
	if subsets := r.subsets(); len(subsets) > 0 {
		r.Must(r.Client.Delete(context.Background(), apiserver.DeepCopy(subsets[rng.IntN(len(subsets))])))
	} else if all := simtest.List[*corev1.Pod](r.Cluster); len(all) > 0 {
		r.FailPod(client.ObjectKeyFromObject(all[rng.IntN(len(all))]))
	}
	r.rest()
}
