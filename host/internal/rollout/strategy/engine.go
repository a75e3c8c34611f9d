// Package strategy asks the built-in strategy and a workload's plugins, and turns their answers
// into decisions that a controller can act on.
//
// The package knows no kind of workload. In each reconcile a controller calls Engine.Begin to get a
// Decider, describes its members as abi items, asks its questions, and stores the Outcome before it
// acts. Package rollout decides what the answers mean for the phase. Neither package has a
// Kubernetes client or a clock.
package strategy

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Plugin is a loaded module. guest.Plugin documents the methods. Values must be comparable, because
// the engine detects a new version of a plugin by comparing them.
type Plugin interface {
	Digest() string
	Serves(abi.Hook, abi.Purpose) bool
	Validate(context.Context, abi.Common) error
	Decide(context.Context, abi.Request) (abi.Response, error)
	Fingerprint(abi.Request) [32]byte
}

// Source finds plugins by name.
type Source interface {
	// Lookup must not block. Its error is ErrPluginNotFound, ErrPluginLoading, or says why no
	// version of the plugin could be loaded.
	Lookup(name string) (Plugin, error)
	// Subscribe registers a function to call whenever the result of Lookup for a name changes.
	Subscribe(func(name string))
}

var (
	// ErrPluginNotFound means that there is no Plugin object with that name.
	ErrPluginNotFound = errors.New("no such Plugin")
	// ErrPluginLoading means that this process has not finished its first attempt to load the
	// plugin, or has not listed the Plugin objects yet.
	ErrPluginLoading = errors.New("the plugin is still loading")
)

// Ref names a workload.
type Ref struct {
	Kind string
	types.NamespacedName
}

// Engine makes the Deciders for every controller. It caches each plugin's last answers, so that no
// plugin is asked the same question twice. Losing the cache costs only a call, because everything
// that must survive a restart is in the workload's status.
//
// Different workloads may be reconciled concurrently.
type Engine struct {
	source      Source
	services    Services
	shadowCalls shadowQueue

	mu        sync.Mutex
	workloads map[Ref]*workloadMemory
	wake      map[string]func(types.NamespacedName)
}

type workloadMemory struct {
	uid     types.UID
	plugins map[string]*pluginMemory
}

// Services are the optional parts of an Engine. Any field may be left unset.
type Services struct {
	// Signals returns the feed of one plugin for one workload. The feed calls wake when a signal
	// changes. Signals must not call the engine.
	Signals func(plugin string, wake func()) Feed
	// Actions returns the actions that a Plugin object declares. It must not block.
	Actions func(plugin string) []v1alpha1.PluginAction
	// Caller returns one workload's share of the sandbox for one plugin. The share calls wake when
	// a turn that it was waiting for has come. Caller must not call the engine.
	Caller func(namespace string, shadow bool, wake func()) Caller
	// Observe is called with each answer and failure that a reconcile uses, synchronously and in
	// order. It is also called from other goroutines after each call of a shadow. It must not
	// block.
	Observe func(Decision)
	// Trace is called at the end of each Advance.
	Trace func(StepTrace)
	// NoShadows makes the engine ignore plugins in mode Shadow.
	NoShadows bool
	// Go replaces the go statement for the calls of shadows, so that a simulation can schedule
	// them. Go must return before the work begins.
	Go func(work func())
}

// NewEngine returns an engine that takes its plugins from source. Each of the services is optional.
func NewEngine(source Source, services Services) *Engine {
	e := &Engine{
		source:    source,
		services:  services,
		workloads: map[Ref]*workloadMemory{},
		wake:      map[string]func(types.NamespacedName){},
	}
	source.Subscribe(e.pluginChanged)
	return e
}

// OnPluginChange registers the function that requeues workloads of a kind. The engine calls wake
// for a workload when one of its plugins is added, changed or removed, gets new signals, gets its
// turn in the sandbox, or is a shadow with something new to report. Wake must not block.
func (e *Engine) OnPluginChange(kind string, wake func(types.NamespacedName)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wake[kind] = wake
}

// Forget discards everything that the engine has cached for a workload.
func (e *Engine) Forget(ref Ref) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.replace(ref, nil)
}

// replace sets a workload's memory, and stops the background work of the plugins that next leaves
// out. A nil next removes the workload. The caller holds the lock.
func (e *Engine) replace(ref Ref, next *workloadMemory) {
	if last := e.workloads[ref]; last != nil {
		for name, memory := range last.plugins {
			if next == nil || next.plugins[name] != memory {
				memory.stop()
			}
		}
	}
	e.workloads[ref] = next
	if next == nil {
		delete(e.workloads, ref)
	}
}

// waker returns a function that requeues a workload.
func (e *Engine) waker(ref Ref) func() {
	return func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if wake := e.wake[ref.Kind]; wake != nil && e.workloads[ref] != nil {
			wake(ref.NamespacedName)
		}
	}
}

func (e *Engine) pluginChanged(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for ref, memory := range e.workloads {
		for listed := range memory.plugins {
			if wake := e.wake[ref.Kind]; wake != nil && objectName(listed) == name {
				wake(ref.NamespacedName)
			}
		}
	}
}

// memoryFor returns the memory of each plugin in w's chain, and discards the memory of any other.
// It must run before the plugins are looked up, so that a plugin which changes in between requeues
// w.
func (e *Engine) memoryFor(w *Workload, chain []v1alpha1.PluginReference) map[string]*pluginMemory {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(chain) == 0 {
		e.replace(w.Ref, nil)
		return nil
	}
	last := e.workloads[w.Ref]
	plugins := make(map[string]*pluginMemory, len(chain))
	for _, listed := range chain {
		var memory *pluginMemory
		if last != nil && last.uid == w.UID {
			memory = last.plugins[listed.Name]
		}
		if memory == nil || (memory.shadow != nil) != (listed.Mode == v1alpha1.PluginModeShadow) {
			memory = e.newMemory(w, listed)
		}
		plugins[listed.Name] = memory
	}
	e.replace(w.Ref, &workloadMemory{uid: w.UID, plugins: plugins})
	return plugins
}

func (e *Engine) newMemory(w *Workload, listed v1alpha1.PluginReference) *pluginMemory {
	wake := e.waker(w.Ref)
	memory := &pluginMemory{
		caller: soleCaller{}, answers: map[question]*answer{}, timeouts: map[question]*fault{},
		absentSince: map[string]time.Time{},
	}
	isShadow := listed.Mode == v1alpha1.PluginModeShadow
	if e.services.Caller != nil {
		memory.caller = e.services.Caller(w.Namespace, isShadow, wake)
	}
	if e.services.Signals != nil {
		memory.feed = e.services.Signals(objectName(listed.Name), wake)
	}
	if isShadow {
		use, _ := storedUse(listed.Name, w.Status.Plugins)
		memory.shadow = &shadow{engine: e, name: listed.Name, wake: wake, caller: memory.caller, use: use}
	}
	return memory
}
