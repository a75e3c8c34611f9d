package everykind

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// TestNoHistoryGetsANewRevisionPastAPolicy plays seeded histories of a user's edits, failing writes and crashes.
func TestNoHistoryGetsANewRevisionPastAPolicy(t *testing.T) {
	all := maps.Clone(ownKinds)
	for name, create := range onDeleteKinds {
		all[name+" under OnDelete"] = create
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		for seed := range uint64(6) {
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				t.Parallel()
				playFrozen(t, newPolicyRig(t, all[name]), rand.New(rand.NewPCG(seed, uint64(len(name)))))
			})
		}
	}
}

func playFrozen(t *testing.T, r *policyRig, rng *rand.Rand) {
	t.Helper()
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	r.require("{name: " + pick("gate", "judge") + "}")
	r.Store.Subscribe(func(change apiserver.Change) {
		if pod, ok := change.New.(*corev1.Pod); ok && pod.Spec.Containers[0].Image != "v1" {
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
	for range 25 {
		r.pause = time.Duration(rng.IntN(3)*rng.IntN(10_000)) * time.Millisecond
		var did any
		switch choice := rng.IntN(10); {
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
		default:
			did = "deletes pods"
			r.deletePods("v1", 1+rng.IntN(4))
		}
		t.Logf("%v, and %s pass", did, r.pause)
	}

	r.Fault, r.pause = nil, restTime
	r.listPlugins("[]")
	r.setImage("v1")
	if scales {
		r.scale(4)
	}
	r.completes("v1:4")
}
