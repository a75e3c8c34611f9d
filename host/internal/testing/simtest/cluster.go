// Package simtest lets a test run Tack's real reconcilers on a simulated cluster, one step at a time.
//
// Nothing happens between calls. A test changes objects with Create, Update and Overwrite, and then
// says who acts: Reconcile runs one reconcile, RunKubernetes runs everything except Tack, and Settle
// runs both until they are idle. Time passes only in Advance and Sleep. Any error fails the test.
//
// The package imports every controller, so a controller's tests must be in its _test package.
package simtest

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// T is what testing.T, testing.B and rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Options describe a cluster. All may be left out.
type Options struct {
	// Options.Start defaults to midnight on 1 January 2030. Unless Options.Behavior is set, containers
	// start and stop at once, and a container whose image begins with "bad" never becomes ready.
	simulation.Options
	// Paced spaces the status writes that only report progress, as a real manager does.
	Paced bool
	// Services go to the strategy engine, such as the source of signals.
	Services strategy.Services
	// PodSignals, if set, are the signals that the manager samples for each pod.
	PodSignals *simulation.PodSignals
}

// Event is a Kubernetes event that a controller has recorded.
type Event struct{ Type, Reason, Message string }

// Cluster is a simulated cluster with a manager. It begins without nodes: see AddNode.
type Cluster struct {
	*simulation.Cluster
	T       T
	Manager *simulation.Manager
	// Plugins are the plugins that the manager finds. It begins empty.
	Plugins *strategytest.Source
	// Actions has the actions that each plugin declares, unless Options.Services has a function for that. It
	// begins empty.
	Actions map[string][]v1alpha1.PluginAction
	// ActionResult decides how each attempt at an action or an undo ends. It begins as Options.Action, and if
	// it is nil each attempt succeeds after a second.
	ActionResult func(kube.Action) kube.ActionResult

	// Paused are the components of Kubernetes that never run, because the test plays their part.
	Paused kube.Components
	// Fault, if set, decides the outcome of each write and dry run that a controller sends.
	Fault func(apiserver.Write) simulation.Fault
	// BeforeWrite, if set, sees each write and dry run that a controller sends, even one that changes nothing.
	BeforeWrite func(apiserver.Write)
	// AllowErrors lets a reconcile return an error. It is implied while Fault is set.
	AllowErrors bool

	// Writes are the changes that Tack's controllers have made, and Events the events that they have
	// recorded. A test may clear both.
	Writes []apiserver.Change
	Events []Event
	// Attempts are the attempts at actions and undos that have reached a pod or run as a Job.
	Attempts []kube.Action

	unready map[string]bool
}

// New starts a cluster. When the test ends, it checks that no controller has modified a cached object.
func New(t T, options Options) *Cluster {
	if options.Start.IsZero() {
		options.Start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	if options.Behavior == nil {
		options.Behavior = func(_ *corev1.Pod, container *corev1.Container) kube.Behavior {
			return kube.Behavior{Unready: strings.HasPrefix(container.Image, "bad")}
		}
	}
	c := &Cluster{
		T: t, Plugins: strategytest.NewSource(), Actions: map[string][]v1alpha1.PluginAction{},
		ActionResult: options.Action, unready: map[string]bool{},
	}
	options.Action = c.attempt
	if options.Services.Actions == nil {
		options.Services.Actions = func(plugin string) []v1alpha1.PluginAction { return c.Actions[plugin] }
	}
	c.Cluster = simulation.New(options.Options)
	controllers := map[string]bool{}
	for _, controller := range registry.All() {
		controllers[controller.Name] = true
	}
	c.Store.Subscribe(func(change apiserver.Change) {
		if controllers[change.Actor] {
			c.Writes = append(c.Writes, change)
		}
		if pod, ok := change.New.(*corev1.Pod); ok && change.Old == nil && c.unready[pod.Name] {
			c.SetProbesFailing(key(pod.Name), true)
		}
	})

	originals := map[client.Object]client.Object{}
	t.Cleanup(func() {
		for cached, original := range originals {
			if !reflect.DeepEqual(cached, original) {
				t.Fatalf("the cached %T %s was modified", cached, cached.GetName())
			}
		}
	})
	c.Manager = c.StartManager(simulation.ManagerOptions{
		Plugins:    c.Plugins,
		Services:   options.Services,
		PodSignals: options.PodSignals,
		Unpaced:    !options.Paced,
		Cached: func(object client.Object) {
			if originals[object] == nil {
				originals[object] = apiserver.DeepCopy(object)
			}
		},
		Fault: func(write apiserver.Write) simulation.Fault {
			if c.BeforeWrite != nil {
				c.BeforeWrite(write)
			}
			if c.Fault == nil {
				return simulation.Fault{}
			}
			return c.Fault(write)
		},
		Event: func(_ runtime.Object, kind, reason, message string) {
			c.Events = append(c.Events, Event{kind, reason, message})
		},
		Reconciled: func(controller string, key client.ObjectKey, err error) {
			if err != nil && !c.AllowErrors && c.Fault == nil {
				t.Fatalf("controller %s failed to reconcile %s: %v", controller, key.Name, err)
			}
		},
	})
	c.Manager.SetPaused(true)
	return c
}

func (c *Cluster) attempt(action kube.Action) kube.ActionResult {
	c.Attempts = append(c.Attempts, action)
	if c.ActionResult == nil {
		return kube.ActionResult{After: time.Second}
	}
	return c.ActionResult(action)
}

// Advance runs Tack and Kubernetes while time passes. Only events and requeues cause reconciles.
func (c *Cluster) Advance(d time.Duration) {
	c.T.Helper()
	c.SetPaused(c.Paused)
	c.Manager.SetPaused(false)
	c.Must(c.RunFor(d))
	c.Manager.SetPaused(true)
}

// Settle runs Tack and Kubernetes until both are idle. No time passes.
func (c *Cluster) Settle() {
	c.T.Helper()
	c.Advance(0)
}

// Sleep moves the clock while nothing runs. Whatever falls due meanwhile runs late.
func (c *Cluster) Sleep(d time.Duration) { c.JumpTo(c.Now().Add(d)) }

// RunKubernetes runs Kubernetes until it is idle, while Tack does nothing. No time passes.
func (c *Cluster) RunKubernetes() { c.runWithout(c.Paused) }

// Reconcile runs exactly one reconcile of a workload, on caches that are up to date, while Kubernetes
// does nothing. It reports whether the reconcile changed any object.
func (c *Cluster) Reconcile(workload client.Object) bool {
	c.T.Helper()
	c.runWithout(kube.Everything)
	before := len(c.Writes)
	c.Manager.Reconcile(c.kindOf(workload), key(workload.GetName()))
	c.runWithout(kube.Everything)
	return len(c.Writes) > before
}

// RequeueTime returns when a workload is next reconciled if nothing changes, or zero for never.
func (c *Cluster) RequeueTime(workload client.Object) time.Time {
	return c.Manager.RequeueTime(c.kindOf(workload), key(workload.GetName()))
}

// Restart replaces the manager with a new one, which remembers nothing.
func (c *Cluster) Restart() {
	c.Manager.Crash(0)
	c.runWithout(kube.Everything)
}

// FailWrites gives an outcome, such as simulation.Refused or simulation.CrashesBefore, to each write
// or dry run that matches. It lasts until Fault is set to nil.
func (c *Cluster) FailWrites(outcome simulation.Outcome, matches func(apiserver.Write) bool) {
	c.Fault = func(write apiserver.Write) simulation.Fault {
		if matches(write) {
			return simulation.Fault{Outcome: outcome}
		}
		return simulation.Fault{}
	}
}

// SetUnready makes the readiness probes of a pod fail, or pass again. It also applies to later pods of
// the same name. The pod's status shows the change once Kubernetes has run.
func (c *Cluster) SetUnready(pod string, unready bool) {
	c.unready[pod] = unready
	c.SetProbesFailing(key(pod), unready)
}

// Must fails the test on an error.
func (c *Cluster) Must(err error) {
	c.T.Helper()
	if err != nil {
		c.T.Fatalf("%v", err)
	}
}

// Equal fails the test unless two values print the same.
func (c *Cluster) Equal(what string, got, want any) {
	c.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		c.T.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// runWithout runs all that is due now, except for reconciles and the paused components.
func (c *Cluster) runWithout(paused kube.Components) {
	c.SetPaused(paused)
	c.Must(c.RunFor(0))
}

func (c *Cluster) kindOf(object client.Object) string {
	view, err := apiserver.ViewOf(object)
	c.Must(err)
	return view.Kind
}
