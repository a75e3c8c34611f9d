package simulation_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// examples are the files of testdata, with their pods and how many may be down.
var examples = []struct {
	name         string
	pods, budget int
}{{"statefulset", 5, 1}, {"daemonset", 6, 1}, {"extendeddaemonset", 6, 1}, {"uniteddeployment", 8, 2}}

// playFaults rolls an example out while caches lag and writes go wrong, and then
// lets it converge.
func playFaults(tb testing.TB, seed uint64) *world {
	example, random, faulty := examples[seed%uint64(len(examples))], rand.New(rand.NewPCG(seed, 1)), true
	upTo := func(d time.Duration) time.Duration {
		if !faulty {
			return 0
		}
		return time.Duration(random.Int64N(int64(d)))
	}
	w := newWorld(tb, simulation.Options{Seed: seed})
	w.StartManager(simulation.ManagerOptions{
		Lag: func(string) time.Duration { return upTo(3 * time.Second) },
		Fault: func(apiserver.Write) (fault simulation.Fault) {
			if faulty && random.IntN(4) == 0 {
				fault = simulation.Fault{
					Outcome: simulation.Outcome(random.IntN(int(simulation.CrashesAfter) + 1)),
					Delay:   upTo(time.Second), Downtime: upTo(5 * time.Second),
				}
			}
			return fault
		},
	})
	workload := w.createExample(example.name)
	w.settle()
	w.Store.Subscribe(func(apiserver.Change) {
		if down := example.pods - w.serving(""); down > example.budget {
			tb.Fatalf("seed %d: %d pods of the %s are down after\n%s",
				seed, down, example.name, strings.Join(w.log[max(len(w.log)-30, 0):], "\n"))
		}
	})
	w.setImage(workload, workload.GetName(), "v2")
	w.must(w.RunFor(15 * time.Minute))
	faulty = false
	w.settle()
	w.want(fmt.Sprint("seed ", seed, ": new pods, and all"), []int{w.serving("v2"), len(w.pods())},
		[]int{example.pods, example.pods})
	return w
}

func TestAHistoryOfFaultsRepeatsExactly(t *testing.T) {
	var last []string
	for seed := range uint64(40) {
		first, second := playFaults(t, seed).log, playFaults(t, seed).log
		if !slices.Equal(first, second) || slices.Equal(first, last) {
			t.Fatalf("seed %d: the history does not follow from the seed alone", seed)
		}
		last = first
	}
}

func BenchmarkAHistoryOfFaults(b *testing.B) {
	for seed := uint64(0); b.Loop(); seed++ {
		playFaults(b, seed)
	}
}

// probe returns a controller that calls onReconcile for each change to a
// ConfigMap.
func probe(onReconcile func(context.Context, controller.Env) error) []registry.Controller {
	return []registry.Controller{{Name: "probe", New: func(env controller.Env) (reconcile.Reconciler, error) {
		return reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			return reconcile.Result{}, onReconcile(ctx, env)
		}), env.Watch(controller.Watch{Object: &corev1.ConfigMap{}, MapFunc: controller.EnqueueSelf})
	}}}
}

const trigger = "{apiVersion: v1, kind: ConfigMap, metadata: {name: trigger}}"

func TestWhatEachFaultDoesToAWrite(t *testing.T) {
	cancelled := func(err error) bool { return err != nil && strings.Contains(err.Error(), "canceled") }
	cases := map[simulation.Outcome]struct {
		answer func(error) bool
		// stored says whether the write arrives, and whether the next one does.
		stored string
	}{
		simulation.Succeeds:      {func(err error) bool { return err == nil }, "[first second]"},
		simulation.Refused:       {apierrors.IsForbidden, "[second]"},
		simulation.Conflicts:     {apierrors.IsConflict, "[second]"},
		simulation.Fails:         {apierrors.IsInternalError, "[second]"},
		simulation.TimesOutAfter: {apierrors.IsTimeout, "[first second]"},
		simulation.CrashesBefore: {cancelled, "[]"},
		simulation.CrashesAfter:  {cancelled, "[first]"},
	}
	for outcome, tc := range cases {
		w := newWorld(t, simulation.Options{})
		var stored []string
		w.Store.Subscribe(func(c apiserver.Change) {
			if c.Actor == "probe" {
				stored = append(stored, c.New.GetLabels()["write"])
			}
		})
		var answers []error
		target := w.create("{apiVersion: v1, kind: Secret, metadata: {name: target}}")
		faults := []simulation.Fault{{Outcome: outcome, Downtime: time.Hour}, {}}
		w.StartManager(simulation.ManagerOptions{
			Fault: func(apiserver.Write) simulation.Fault { return faults[len(answers)] },
			Kinds: probe(func(ctx context.Context, env controller.Env) error {
				for _, name := range []string{"first", "second"} {
					patch := client.RawPatch(client.Merge.Type(),
						fmt.Appendf(nil, `{"metadata":{"labels":{"write":%q}}}`, name))
					answers = append(answers, env.Client.Patch(ctx, target, patch))
				}
				return nil
			}),
		})
		w.create(trigger)
		w.must(w.RunFor(time.Minute))
		w.want(fmt.Sprint("writes under outcome ", outcome), stored, tc.stored)
		if !tc.answer(answers[0]) {
			t.Errorf("outcome %d is answered with %v", outcome, answers[0])
		}
	}
}

func TestACrashedManagerComesBackAndListsAgain(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	var reconciles []time.Duration
	manager := w.StartManager(simulation.ManagerOptions{Kinds: probe(func(_ context.Context, env controller.Env) error {
		reconciles = append(reconciles, env.Clock.Since(start))
		return nil
	}), Skew: func() time.Duration { return time.Second }})
	w.create(trigger)
	w.settle()
	manager.Crash(time.Minute)
	w.settle()
	w.want("reconciles, by the manager's clock", reconciles, "[1s 1m1s]")
}

func TestACacheLagsButKeepsItsOrder(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	lags := []time.Duration{time.Second, 5 * time.Second, 0}
	var seen []string
	w.StartManager(simulation.ManagerOptions{
		Lag: func(string) (lag time.Duration) {
			lag, lags = lags[0], lags[1:]
			return lag
		},
		Kinds: probe(func(ctx context.Context, env controller.Env) error {
			var cached, live corev1.ConfigMap
			w.must(env.Cache.Get(ctx, key("trigger"), &cached))
			w.must(env.Live.Get(ctx, key("trigger"), &live))
			seen = append(seen, fmt.Sprintf("%s:%s/%s", env.Clock.Since(start), cached.Data["v"], live.Data["v"]))
			return nil
		}),
	})
	object := w.create(trigger)
	w.patch(object, "{data: {v: b}}")
	w.patch(object, "{data: {v: c}}")
	w.settle()
	w.want("cached and live values", seen, "[1s:/c 5s:c/c]")
}

func TestAControllerThatNeverRestsIsStopped(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	object, n := w.create(trigger), 0
	w.StartManager(simulation.ManagerOptions{Kinds: probe(func(context.Context, controller.Env) error {
		n++
		w.patch(object, fmt.Sprintf("{data: {v: v%d}}", n))
		return nil
	})})
	if err := w.Settle(time.Hour); err == nil || !strings.Contains(err.Error(), "no time passing") {
		t.Errorf("got %v", err)
	}
}
