package faults

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/kinds"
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
	options.Lag = r.drawLag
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

// timed tells the checker when each of a controller's passes begins.
func (r *run) timed(kind kinds.Kind) kinds.Kind {
	build := kind.New
	kind.New = func(env controller.Env) (reconcile.Reconciler, error) {
		inner, err := build(env)
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			r.checker.passes[kind.Name] = r.Now()
			return inner.Reconcile(ctx, request)
		}), err
	}
	return kind
}

var outcomes = map[simulation.Outcome]string{
	simulation.Succeeds: "is slow", simulation.Refused: "is refused", simulation.Conflicts: "conflicts", simulation.Fails: "fails",
	simulation.TimesOutAfter: "is made but times out", simulation.CrashesBefore: "is lost in a crash", simulation.CrashesAfter: "is made before a crash",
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
	r.journal.note("fault: %v %s after %v", write, outcomes[fault.Outcome], fault.Delay)
	return fault
}

// conduct lets an image say whether it works.
func (r *run) conduct(_ *corev1.Pod, c *corev1.Container) kube.Conduct {
	return kube.Conduct{
		StartUp: pick(r.dice, 0, time.Second, 4*time.Second), ShutDown: pick(r.dice, 0, time.Second, 3*time.Second),
		Crashes: strings.Contains(c.Image, crashing), Unready: strings.Contains(c.Image, unready),
	}
}
