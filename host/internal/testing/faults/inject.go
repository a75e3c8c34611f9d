package faults

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// faultProfile is the severity of one history's faults.
type faultProfile struct {
	// lag is the most that a cache is behind, and skew is the most that a clock
	// is off.
	lag, skew time.Duration
	// disruptionLag is the most that Kubernetes' disruption controller is behind.
	disruptionLag time.Duration
	// odds means that one in this many writes fails.
	odds int
	// ahead, if set, is a kind whose watch has no lag while all other watches
	// do.
	ahead string
}

type faultState struct {
	faultProfile
	injecting   bool
	managerSkew time.Duration
	nodeSkews   map[string]time.Duration
}

func drawFaultState(d rng, f kindFixture) faultState {
	w := faultState{nodeSkews: map[string]time.Duration{}, faultProfile: faultProfile{
		lag:  pick(d, 0, 200*time.Millisecond, time.Second, 4*time.Second, 8*time.Second),
		skew: pick(d, 0, 0, 3*time.Second, 2*time.Minute),
		odds: pick(d, 3, 6, 12, 50), disruptionLag: pick(d, 0, 0, 300*time.Millisecond, 3*time.Second),
	}}
	if d.oneIn(3) {
		w.ahead = pick(d, append([]string{"Pod", "Node", "PodDisruptionBudget"}, f.kinds...)...)
	}
	w.managerSkew = w.drawSkew(d)
	return w
}

func (c faultProfile) drawSkew(d rng) time.Duration { return d.upTo(2*c.skew) - c.skew }

// startProcess starts a manager or an agent with fault injection.
func (r *run) startProcess(options simulation.ManagerOptions) *simulation.Manager {
	for i, kind := range options.Kinds {
		if r.tamper != nil {
			kind = r.tamper(kind)
		}
		options.Kinds[i] = r.instrument(kind)
	}
	options.Fault = r.fault
	options.Skew = func() time.Duration { return r.managerSkew }
	options.Lag, options.Stale = r.drawLag, r.drawStaleness
	process := r.StartManager(options)
	r.processes = append(r.processes, process)
	return process
}

func (r *run) drawLag(kind string) time.Duration {
	// If no kind is ahead, most changes arrive at once, so that different
	// watches lead at different times.
	if !r.injecting || kind == r.ahead || (r.ahead == "" && !r.oneIn(3)) {
		return 0
	}
	return r.upTo(r.lag)
}

func (r *run) drawDisruptionLag() time.Duration {
	if !r.injecting || r.oneIn(2) {
		return 0
	}
	return r.upTo(r.disruptionLag)
}

// drawStaleness returns the age of a cache's initial list, which is at most the
// lag.
func (r *run) drawStaleness(kind string) time.Duration {
	if !r.injecting || kind == r.ahead || r.oneIn(2) {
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

// maxCacheWait is the longest requeue of a reconcile that is waiting for its caches.
const maxCacheWait = 2 * time.Second

// instrument tells the checker when each of a controller's reconciles begins.
// It skips all reconciles after a violation, because they might never end.
func (r *run) instrument(kind registry.Controller) registry.Controller {
	build := kind.New
	kind.New = func(env controller.Env) (reconcile.Reconciler, error) {
		inner, err := build(env)
		return reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			r.checker.reconcileStart[kind.Name] = r.Now()
			r.checker.reconciling = kind.Name
			r.checker.reconciles++
			if r.checker.reconciles > maxReconciles {
				r.checker.fail(Converges, "the controllers do not stop reconciling")
			}
			if r.checker.violation != nil {
				return reconcile.Result{}, nil
			}
			writes := r.writes
			result, err := inner.Reconcile(ctx, request)
			waits := result.RequeueAfter > 0 && result.RequeueAfter <= maxCacheWait
			if r.hasBudgets && err == nil && !waits && r.writes == writes && request.NamespacedName == workloadKey {
				r.checker.idled(kind.Name)
			}
			return result, err
		}), err
	}
	return kind
}

var outcomes = map[simulation.Outcome]string{
	simulation.Succeeds:       "is slow",
	simulation.Refused:        "is refused",
	simulation.Conflicts:      "conflicts",
	simulation.Fails:          "fails",
	simulation.TimesOutAfter:  "is made but times out",
	simulation.CrashesBefore:  "is lost in a crash",
	simulation.CrashesAfter:   "is made before a crash",
	simulation.TimesOutBefore: "times out and lands later",
}

func (r *run) fault(write apiserver.Write) (fault simulation.Fault) {
	r.checker.attempted(write)
	if !write.DryRun {
		r.writes++
	}
	if r.injecting && r.evictionsLeft > 0 && r.oneIn(8) {
		r.evictSome()
	}
	if !r.injecting || !r.oneIn(r.odds) {
		return fault
	}
	fault = simulation.Fault{Outcome: simulation.Outcome(r.IntN(len(outcomes))), Downtime: r.upTo(5 * time.Second)}
	if fault.Outcome == simulation.Succeeds || r.oneIn(4) {
		fault.Delay = r.upTo(3 * time.Second)
	}
	if fault.Outcome == simulation.TimesOutBefore {
		fault.Late, fault.ApplyLate = r.upTo(maxLateness), r.lateWriteOf(write.Actor)
	}
	r.journal.note("fault: %v %s after %v", write, outcomes[fault.Outcome], fault.Delay)
	return fault
}

// maxLateness is how long after its timeout a write may still be applied. There
// must be a limit, because at some point a controller has to trust a read which
// shows that the write was not applied.
const maxLateness = 1500 * time.Millisecond

// lateWriteOf makes the checker attribute a late write to the reconcile that
// sent it.
func (r *run) lateWriteOf(actor string) func(apply func()) {
	began := r.checker.reconcileStart[actor]
	return func(apply func()) {
		latest := r.checker.reconcileStart[actor]
		r.checker.reconcileStart[actor] = began
		apply()
		r.checker.reconcileStart[actor] = latest
	}
}

// behavior derives a container's behaviour from its image tag.
func (r *run) behavior(pod *corev1.Pod, c *corev1.Container) kube.Behavior {
	behavior := kube.Behavior{
		StartUp: pick(r.rng, 0, time.Second, 4*time.Second), ShutDown: pick(r.rng, 0, time.Second, 3*time.Second),
		Crashes: strings.Contains(c.Image, crashing), Unready: strings.Contains(c.Image, unready),
	}
	if !strings.Contains(c.Image, breaking) {
		return behavior
	}
	node := r.Store.Node(pod.Spec.NodeName)
	switch {
	case strings.Contains(c.Image, inOneZone) && node.Labels[corev1.LabelTopologyZone] != zones[0]:
	case strings.Contains(c.Image, later):
		behavior.BreaksNodeAfter = new(time.Second + r.upTo(12*time.Second))
	default:
		behavior.BreaksNodeAfter = new(time.Duration(0))
	}
	return behavior
}
