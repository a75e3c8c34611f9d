package faults

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// climate is how bad one history's faults are.
type climate struct {
	// lag is the most that a cache is behind, and skew that a clock is off.
	lag, skew time.Duration
	// odds is the number of writes for each that goes wrong.
	odds int
	// ahead, if set, is a kind whose watch keeps up while every other falls behind.
	ahead string
}

type weather struct {
	climate
	stormy      bool
	managerSkew time.Duration
	nodeSkews   map[string]time.Duration
}

func drawWeather(d dice, f family) weather {
	w := weather{nodeSkews: map[string]time.Duration{}, climate: climate{
		lag:  pick(d, 0, 200*time.Millisecond, time.Second, 4*time.Second, 8*time.Second),
		skew: pick(d, 0, 0, 3*time.Second, 2*time.Minute),
		odds: pick(d, 3, 6, 12, 50),
	}}
	if d.oneIn(3) {
		w.ahead = pick(d, append([]string{"Pod", "Node"}, f.kinds...)...)
	}
	w.managerSkew = w.drawSkew(d)
	return w
}

func (c climate) drawSkew(d dice) time.Duration { return d.upTo(2*c.skew) - c.skew }

// startProcess starts a manager or an agent that is exposed to the weather.
func (r *run) startProcess(options simulation.ManagerOptions) *simulation.Manager {
	for i, kind := range options.Kinds {
		if r.tamper != nil {
			kind = r.tamper(kind)
		}
		options.Kinds[i] = r.timed(kind)
	}
	options.Fault = r.fault
	options.Skew = func() time.Duration { return r.managerSkew }
	options.Lag, options.Stale = r.drawLag, r.drawStaleness
	process := r.StartManager(options)
	r.processes = append(r.processes, process)
	return process
}

func (r *run) drawLag(kind string) time.Duration {
	// Otherwise most changes arrive at once, so that the watches take turns in the lead.
	if !r.stormy || kind == r.ahead || (r.ahead == "" && !r.oneIn(3)) {
		return 0
	}
	return r.upTo(r.lag)
}

// drawStaleness has a cache start as far behind as it may lag.
func (r *run) drawStaleness(kind string) time.Duration {
	if !r.stormy || kind == r.ahead || r.oneIn(2) {
		return 0
	}
	age := r.upTo(r.lag)
	if age > 0 {
		r.journal.note("fault: a cache of %s starts %v behind", kind, age)
	}
	return age
}

// maxReconciles is far more than a history that converges takes.
const maxReconciles = 5000

// timed tells the checker when each of a controller's passes begins. Once a promise is
// broken it makes no more, as they may never end.
func (r *run) timed(kind registry.Controller) registry.Controller {
	build := kind.New
	kind.New = func(env controller.Env) (reconcile.Reconciler, error) {
		inner, err := build(env)
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			r.checker.passes[kind.Name] = r.Now()
			if r.reconciles++; r.reconciles > maxReconciles {
				r.checker.fail(Converges, "there is no end of reconciles")
			}
			if r.checker.violation != nil {
				return reconcile.Result{}, nil
			}
			return inner.Reconcile(ctx, request)
		}), err
	}
	return kind
}

var outcomes = map[simulation.Outcome]string{
	simulation.Succeeds: "is slow", simulation.Refused: "is refused", simulation.Conflicts: "conflicts", simulation.Fails: "fails",
	simulation.TimesOutAfter: "is made but times out", simulation.CrashesBefore: "is lost in a crash", simulation.CrashesAfter: "is made before a crash",
	simulation.TimesOutBefore: "times out and lands later",
}

func (r *run) fault(write apiserver.Write) (fault simulation.Fault) {
	r.checker.attempted(write)
	if !r.stormy || !r.oneIn(r.odds) {
		return fault
	}
	fault = simulation.Fault{Outcome: simulation.Outcome(r.IntN(len(outcomes))), Downtime: r.upTo(5 * time.Second)}
	if fault.Outcome == simulation.Succeeds || r.oneIn(4) {
		fault.Delay = r.upTo(3 * time.Second)
	}
	if fault.Outcome == simulation.TimesOutBefore {
		fault.Late, fault.Landing = r.upTo(maxLateness), r.landingOf(write.Actor)
	}
	r.journal.note("fault: %v %s after %v", write, outcomes[fault.Outcome], fault.Delay)
	return fault
}

// maxLateness is how long after its timeout a write may land. A controller cannot wait
// for ever before it takes the API server's word that a write was not made.
const maxLateness = 1500 * time.Millisecond

// landingOf has the checker hold a late write against the pass that made it.
func (r *run) landingOf(actor string) func(land func()) {
	began := r.checker.passes[actor]
	return func(land func()) {
		latest := r.checker.passes[actor]
		r.checker.passes[actor] = began
		land()
		r.checker.passes[actor] = latest
	}
}

// conduct lets an image say whether it works.
func (r *run) conduct(pod *corev1.Pod, c *corev1.Container) kube.Conduct {
	conduct := kube.Conduct{
		StartUp: pick(r.dice, 0, time.Second, 4*time.Second), ShutDown: pick(r.dice, 0, time.Second, 3*time.Second),
		Crashes: strings.Contains(c.Image, crashing), Unready: strings.Contains(c.Image, unready),
	}
	if !strings.Contains(c.Image, breaking) {
		return conduct
	}
	node := apiserver.Get[*corev1.Node](r.Store, client.ObjectKey{Name: pod.Spec.NodeName})
	switch {
	case strings.Contains(c.Image, inOneZone) && node.Labels[corev1.LabelTopologyZone] != zones[0]:
	case strings.Contains(c.Image, later):
		conduct.BreaksNodeAfter = new(time.Second + r.upTo(12*time.Second))
	default:
		conduct.BreaksNodeAfter = new(time.Duration(0))
	}
	return conduct
}
