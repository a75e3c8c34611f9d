// Package faults tests Tack's real controllers and agent on a simulated
// cluster. A seed determines a history: a workload, a user's edits and injected
// faults. A checker verifies Tack's invariants after every change.
//
// Only tests import it.
package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// Invariant is something that must be true in every history.
type Invariant string

// The invariants.
const (
	Budget      Invariant = "Tack makes no more members unavailable than the budget allows"
	OnePod      Invariant = "no member has two pods, and no subset two workloads"
	HandsOff    Invariant = "no retained claim, orphan or foreign object is touched"
	Hooks       Invariant = "no lifecycle hook is skipped"
	OneStop     Invariant = "only an approved container is stopped, and only once"
	WriteAhead  Invariant = "a step is recorded before it is taken"
	Cause       Invariant = "nothing restarts without a cause"
	Containment Invariant = "a revision spreads no further than its checks allow"
	Drains      Invariant = "governed drains take only the pods that the strategies name"
	Undo        Invariant = "every preparation is undone in the end, and none before its time"
	Freshness   Invariant = "no void sample reaches a plugin"
	InService   Invariant = "once faults stop, Tack leaves no healthy pod out of service"
	Converges   Invariant = "the workload converges once faults stop"
	Quiet       Invariant = "a settled workload costs no writes"
)

// Violation is the first invariant that a history broke.
type Violation struct {
	Invariant Invariant
	Detail    string
}

// Result is the outcome of a history.
type Result struct {
	// Kind is the workload's kind, as --controllers spells it.
	Kind string
	// Violation is nil if no invariant was broken.
	Violation *Violation
	// Journal ends at the violation.
	Journal *Journal
}

// Tamper wraps a controller, or one of the agent's loops, in order to break it
// on purpose.
type Tamper func(registry.Controller) registry.Controller

// Play plays the history of a seed. Tamper may be nil.
func Play(seed uint64, tamper Tamper) Result { return play(seed, &run{tamper: tamper}) }

// PlayWithAlteredAnswers is like Play, but alters each answer of a plugin after
// the checker has seen it and before Tack does.
func PlayWithAlteredAnswers(seed uint64, alterAnswer func(abi.Request, abi.Response)) Result {
	return play(seed, &run{alterAnswer: alterAnswer})
}

func play(seed uint64, r *run) Result {
	r.rng = rng{rand.New(rand.NewPCG(seed, 1))}
	r.plugins = strategytest.NewSource()
	r.fixture = fixtures[seed%uint64(len(fixtures))]
	r.faultState = drawFaultState(r.rng, r.fixture)
	r.Cluster = simulation.New(simulation.Options{
		Start: start, Seed: seed,
		Options: kube.Options{
			Behavior: r.behavior, NodeSkew: func(node string) time.Duration { return r.nodeSkews[node] },
			MaxResize: &maxResize, Expansion: r.upTo(8 * time.Second), Orphaning: pick(r.rng, 0, 300*time.Millisecond),
			QuotaDelay:        pick(r.rng, 0, time.Second),
			DisruptionLag:     r.drawDisruptionLag,
			Action:            r.attempt,
			EvictionConflicts: func() bool { return r.injecting && r.oneIn(3) },
		},
	})
	r.journal = &Journal{now: r.Now}
	r.checker = newChecker(r.Cluster, r.journal, r.faultProfile)
	for _, act := range []func(){r.setUp, r.injectFaults, r.recover, r.restartProcesses} {
		if !r.failed() && !r.ended {
			act()
		}
	}
	return Result{r.fixture.controllers[0], r.checker.violation, r.journal}
}

var start = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// run is the state of one history while it plays.
type run struct {
	*simulation.Cluster
	rng
	faultState
	drainState
	actionState
	fixture     kindFixture
	tamper      Tamper
	alterAnswer func(abi.Request, abi.Response)
	journal     *Journal
	checker     *checker
	plugins     *strategytest.Source
	// processes are the manager and then any agents.
	processes []*simulation.Manager
	// workload is the object as it was created, and templates holds every
	// template that it has had.
	workload  client.Object
	templates []corev1.PodTemplateSpec
	// groupTemplate is the template that a group's sets were last given, and
	// absentSets are the sets that are about to be created again.
	groupTemplate corev1.PodTemplateSpec
	absentSets    []*appsv1.StatefulSet
	// makeWay, if set, makes another controller give up the pods that the
	// workload will adopt.
	makeWay func()
	// tainted says that every node has the taint migrating.
	tainted bool
	// honest means that the first plugin judges by the items that it sees, and
	// not at random.
	honest bool
	// writes counts the writes that Tack has sent.
	writes int
	// ended means that the history has no further acts.
	ended bool
	// serial makes names distinct.
	serial int
}

// failed reports whether an invariant is broken.
func (r *run) failed() bool {
	if err := r.Err(); err != nil {
		r.checker.fail(Converges, "%v", err)
	}
	return r.checker.violation != nil
}

// must is for the simulated user's own writes, which cannot be refused.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func (r *run) next() int {
	r.serial++
	return r.serial
}

func (r *run) setUp() {
	for range r.between(r.fixture.nodes/2+1, r.fixture.nodes) {
		r.addNode()
	}
	r.addForeignObjects()
	r.workload = r.fixture.draw(r)
	r.workload.SetNamespace(namespace)
	r.workload.SetName(name)
	r.templates = append(r.templates, *r.templateOf(r.workload))
	r.drawBudgets()
	r.honest = r.oneIn(2)
	if r.oneIn(2) {
		r.installPlugins()
		setPlugins(r.workload, r.drawPlugins())
	}
	r.drawActions()
	r.startProcess(simulation.ManagerOptions{
		Plugins: r.plugins, Services: strategy.Services{Actions: r.actionsOf}, PodSignals: r.podSignals(),
		Kinds: slices.DeleteFunc(registry.All(), func(k registry.Controller) bool {
			return !slices.Contains(r.fixture.controllers, k.Name)
		}),
		Event: func(_ runtime.Object, _, reason, message string) {
			if reason == "UndoAbandoned" {
				r.journal.note("event: %s", message)
				r.checker.abandoned(message)
			}
		},
	})
	if r.makeWay == nil {
		must(r.Client.Create(background, r.workload))
	}
	if isDaemon(r.workload) && r.oneIn(3) {
		r.Store.Subscribe(r.repairNode)
	} else if isDaemon(r.workload) && r.oneIn(3) {
		r.Store.Subscribe(r.resumeRegardless)
	}
	// In most histories the workload is up before the faults begin.
	if !r.oneIn(5) {
		r.RunUntil(r.Now().Add(time.Minute))
	}
	for r.oneIn(4) {
		r.addPolicy()
		r.RunUntil(r.Now().Add(r.upTo(30 * time.Second)))
	}
}

// injectFaults makes edits and causes disruptions, while writes fail and caches
// lag.
func (r *run) injectFaults() {
	r.injecting = true
	r.journal.note("faults begin: caches lag by %v with %q ahead, clocks are off by %v, and 1 write in %d fails",
		r.lag, r.ahead, r.skew, r.odds)
	if r.makeWay != nil {
		r.moveIn()
	} else {
		r.fixture.opening(r)
	}
	for range r.between(1, 5) {
		switch choice := r.IntN(20); {
		case r.failed():
		case choice < 2:
			r.replace()
		case choice < 4:
			r.restore()
		case choice == 4 && !isDaemon(r.workload) && !isGroup(r.workload):
			r.scaleThroughZero()
		case choice == 4:
			r.afterRandomDelay((*run).kubectlReplace)
		default:
			r.afterRandomDelay(pick(r.rng, (*run).disrupt, (*run).editAnyKind, r.fixture.edit))
		}
		if r.hasBudgets && r.oneIn(2) {
			r.afterRandomDelay((*run).editBudgets)
		}
	}
	r.RunUntil(r.Now().Add(r.upTo(20 * time.Second)))
}

// afterRandomDelay calls act after a random delay, unless an invariant is broken by
// then. It uses a timer, so act can run in the middle of a reconcile, while a
// write is in flight.
func (r *run) afterRandomDelay(act func(*run)) {
	at := r.Now().Add(r.upTo(pick(r.rng, time.Second, 5*time.Second, 5*time.Second, 20*time.Second)))
	r.At(at, func() {
		if !r.failed() {
			act(r)
		}
	})
	r.RunUntil(at)
}

// whileInjecting calls act after a delay, unless the faults have stopped by then.
func (r *run) whileInjecting(delay time.Duration, act func()) {
	r.After(delay, func() {
		if r.injecting && !r.failed() {
			act()
		}
	})
}

// recover stops the faults, does only what an operator would have to do, and
// checks that the workload converges.
func (r *run) recover() {
	if (r.hasBudgets || r.actions != nil) && r.oneIn(8) {
		r.deleteForGood()
		return
	}
	r.injecting = false
	r.journal.note("faults end")
	// This check takes minutes of virtual time, during which a bad revision
	// keeps crashing.
	if r.Store.HasPolicies() || r.oneIn(8) {
		r.settle(recovery)
		if !r.failed() {
			r.checker.inService(r.live())
		}
		r.liftPolicies()
	}
	r.removeBudgetBlockers()
	r.removeBlockers()
	settled := false
	for round := range 16 {
		settled = r.settle(20 * time.Second << min(round, 9))
		if r.failed() {
			break
		}
		if acted := r.unblock(settled || r.onlySamples()); settled && !acted {
			break
		}
	}
	if !settled {
		r.checker.fail(Converges, "%v", simulation.ErrNotSettled)
	} else if !r.failed() {
		r.checker.converged(r.live())
	}
}

// onlySamples reports whether nothing has changed for longer than any of Tack's waits, although signals are
// still being sampled.
func (r *run) onlySamples() bool {
	return r.signals != nil && r.Now().Sub(r.checker.lastChange) > recovery
}

// settle is like Cluster.Settle, but stops at a violation. It reports whether
// no work is left.
func (r *run) settle(limit time.Duration) bool {
	for end, more := r.Now().Add(limit), true; more; {
		more = !r.failed() && r.Step(end)
	}
	_, due := r.Next()
	return !due
}

// restartProcesses checks that restarted processes write nothing for a settled
// workload.
func (r *run) restartProcesses() {
	r.journal.note("every process restarts")
	r.checker.settled = true
	for _, process := range r.processes {
		process.Crash(time.Hour)
	}
	if err := r.Settle(2 * time.Hour); err != nil {
		r.checker.fail(Quiet, "%v", err)
	}
}

func (r *run) live() client.Object { return r.Store.Latest(r.workload) }

// change edits the workload as a user does.
func (r *run) change(what string, edit func(client.Object)) {
	r.journal.note("user: %s", what)
	next := apiserver.DeepCopy(r.live())
	edit(next)
	must(r.Client.Update(background, next))
}

func (r *run) addNode() {
	n := r.next()
	r.addNodeIn(zones[n%len(zones)], fmt.Sprint("node-", n))
}

func (r *run) addNodeIn(zone, node string) {
	r.nodeSkews[node] = r.drawSkew(r.rng)
	r.AddNode(node, map[string]string{corev1.LabelTopologyZone: zone})
	if r.tainted {
		r.taint(node)
	}
}
