// Package faults plays seeded histories of edits and faults against Tack's
// controllers and agent, and checks Tack's promises after every change.
//
// Only tests import it.
package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

// Promise is something that must hold in every history.
type Promise string

// The promises.
const (
	Budget      Promise = "Tack takes no more than the budget"
	OnePod      Promise = "no slot, node or subset is filled twice"
	HandsOff    Promise = "no retained claim, orphan or foreign object is touched"
	Hooks       Promise = "no hook is passed over"
	OneStop     Promise = "only a released container is stopped, and only once"
	WriteAhead  Promise = "a step is on record before it is taken"
	Cause       Promise = "nothing restarts without a cause"
	Containment Promise = "a release spreads no further than its checks allow"
	InService   Promise = "once faults stop, Tack leaves no healthy pod out of service"
	Converges   Promise = "the workload converges once faults stop"
	Quiet       Promise = "a settled workload costs no writes"
)

// Violation is the first broken promise of a history.
type Violation struct {
	Promise Promise
	Detail  string
}

// Result is how a history went.
type Result struct {
	// Kind is that of the workload, as --controllers knows it.
	Kind string
	// Violation is nil if every promise held.
	Violation *Violation
	// Journal ends at the violation.
	Journal *Journal
}

// Tamper stands in for a controller, or for one of the agent's loops.
type Tamper func(registry.Controller) registry.Controller

// Play plays the history of a seed. Tamper may be nil.
func Play(seed uint64, tamper Tamper) Result { return play(seed, &run{tamper: tamper}) }

// PlayMisheard plays it with each answer of a plugin changed on its way to Tack, after
// the checker has heard it.
func PlayMisheard(seed uint64, mishear func(abi.Response)) Result {
	return play(seed, &run{mishear: mishear})
}

func play(seed uint64, r *run) Result {
	r.dice, r.plugins = dice{rand.New(rand.NewPCG(seed, 1))}, strategytest.NewSource()
	r.family = families[seed%uint64(len(families))]
	r.weather = drawWeather(r.dice, r.family)
	r.Cluster = simulation.New(simulation.Options{
		Start: start, Seed: seed,
		Options: kube.Options{
			Conduct: r.conduct, NodeSkew: func(node string) time.Duration { return r.nodeSkews[node] },
			MaxResize: &maxResize, Expansion: r.upTo(8 * time.Second), Orphaning: pick(r.dice, 0, 300*time.Millisecond),
			QuotaDelay: pick(r.dice, 0, time.Second),
		},
	})
	r.journal = &Journal{now: r.Now}
	r.checker = newChecker(r.Cluster, r.journal, r.climate)
	for _, act := range []func(){r.setUp, r.storm, r.recover, r.rest} {
		if !r.over() {
			act()
		}
	}
	return Result{r.family.controllers[0], r.checker.violation, r.journal}
}

var start = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// run is a history under way.
type run struct {
	*simulation.Cluster
	dice
	weather
	family  family
	tamper  Tamper
	mishear func(abi.Response)
	journal *Journal
	checker *checker
	plugins *strategytest.Source
	// processes are the manager and then any agents.
	processes []*simulation.Manager
	// workload is the object as it was created, and templates all that it has had.
	workload  client.Object
	templates []corev1.PodTemplateSpec
	// makeWay, if set, has another controller let go of the pods that the workload takes over.
	makeWay func()
	// tainted says that every node has the taint migrating.
	tainted bool
	// honest says that the first plugin judges by what it sees, and not at random.
	honest     bool
	reconciles int
	// serial makes names distinct.
	serial int
}

// over reports whether a promise is broken.
func (r *run) over() bool {
	if err := r.Err(); err != nil {
		r.checker.fail(Converges, "%v", err)
	}
	return r.checker.violation != nil
}

// must is for the simulated people's own writes, which nothing can refuse.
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
	for range r.between(r.family.nodes/2+1, r.family.nodes) {
		r.addNode()
	}
	r.addBystanders()
	r.workload = r.family.draw(r)
	r.workload.SetNamespace(namespace)
	r.workload.SetName(name)
	r.templates = append(r.templates, *templateOf(r.workload).DeepCopy())
	if r.honest = r.oneIn(2); r.oneIn(2) {
		r.installPlugins()
		setPlugins(r.workload, r.drawPlugins())
	}
	r.startProcess(simulation.ManagerOptions{Plugins: r.plugins, Kinds: slices.DeleteFunc(registry.All(),
		func(k registry.Controller) bool { return !slices.Contains(r.family.controllers, k.Name) })})
	if r.makeWay == nil {
		must(r.Client.Create(background, r.workload))
	}
	if isDaemon(r.workload) && r.oneIn(3) {
		r.Store.Subscribe(r.repairNode)
	}
	// Most histories spend their faults on a workload that is up.
	if !r.oneIn(5) {
		r.RunUntil(r.Now().Add(time.Minute))
	}
	for r.oneIn(4) {
		r.addPolicy()
		r.RunUntil(r.Now().Add(r.upTo(30 * time.Second)))
	}
}

// storm makes edits and has mishaps, while writes and caches go wrong.
func (r *run) storm() {
	r.stormy = true
	r.journal.note("faults begin: caches lag by %v with %q ahead, clocks are off by %v, and 1 write in %d goes wrong", r.lag, r.ahead, r.skew, r.odds)
	if r.makeWay != nil {
		r.moveIn()
	} else {
		r.family.opening(r)
	}
	for range r.between(1, 5) {
		switch choice := r.IntN(20); {
		case r.over():
		case choice < 2:
			r.replace()
		case choice < 4:
			r.restore()
		case choice == 4 && !isDaemon(r.workload):
			r.scaleThroughZero()
		case choice == 4:
			r.presently((*run).kubectlReplace)
		default:
			r.presently(pick(r.dice, (*run).mishap, (*run).steer, r.family.edit))
		}
	}
	r.RunUntil(r.Now().Add(r.upTo(20 * time.Second)))
}

// presently lets a while pass, and acts unless a promise is broken by then. The
// act is a timer, so it can come while a write is on its way, in mid-pass.
func (r *run) presently(act func(*run)) {
	at := r.Now().Add(r.upTo(pick(r.dice, time.Second, 5*time.Second, 5*time.Second, 20*time.Second)))
	r.At(at, func() {
		if !r.over() {
			act(r)
		}
	})
	r.RunUntil(at)
}

// recover ends the faults, and does only what a person would have to.
func (r *run) recover() {
	r.stormy = false
	r.journal.note("faults end")
	// The check takes minutes, during which a bad release goes on crashing.
	if r.Store.HasPolicies() || r.oneIn(8) {
		if r.settle(recovery); !r.over() {
			r.checker.inService(r.live())
		}
		r.liftPolicies()
	}
	r.relent()
	atRest := false
	for round := range 10 {
		if atRest = r.settle(20 * time.Second << round); r.over() || (!r.unblock(atRest) && atRest) {
			break
		}
	}
	if !atRest {
		r.checker.fail(Converges, "%v", simulation.ErrRestless)
	} else if !r.over() {
		r.checker.converged(r.live())
	}
}

// settle is Settle, but ends at a broken promise. It reports whether nothing more is due.
func (r *run) settle(limit time.Duration) bool {
	for end, more := r.Now().Add(limit), true; more; {
		more = !r.over() && r.Step(end)
	}
	_, due := r.Next()
	return !due
}

// rest has new processes look at the settled workload.
func (r *run) rest() {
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

// change edits the workload as a person does.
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
	r.nodeSkews[node] = r.drawSkew(r.dice)
	r.AddNode(node, map[string]string{corev1.LabelTopologyZone: zone})
	if r.tainted {
		r.taint(node)
	}
}
