// Package strategy turns the answers of the built-in strategy and of a
// workload's plugins into decisions that a controller can act on.
//
// It knows no kind of workload. A controller begins a Pass, describes its
// members as abi items, asks its questions and stores the Outcome before it
// acts. Package rollout decides what the answers mean for the phase. Neither has a
// client or a clock.
package strategy

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Plugin is a loaded module. See guest.Plugin for what the methods promise.
// Values must be comparable: a different one means that the plugin was swapped.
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

// Engine serves the passes of every controller. It remembers each plugin's last
// answers, so that none is asked the same question twice. Losing that memory
// costs only a call: what must survive a restart is in the workload's status.
//
// Passes for different workloads may run at once.
type Engine struct {
	source   Source
	services Services
	trials   trialQueue

	mu        sync.Mutex
	workloads map[Ref]*workloadMemory
	wake      map[string]func(types.NamespacedName)
}

type workloadMemory struct {
	uid     types.UID
	plugins map[string]*pluginMemory
}

// Services are what an engine can do without.
type Services struct {
	// Signals returns the feed of one plugin for one workload, which calls wake
	// when it has something new. It must not call the engine.
	Signals func(plugin string, wake func()) Feed
	// Caller returns the share of the sandbox of one plugin for one workload, which
	// calls wake when a turn that it waits for has come. It must not call the engine.
	Caller func(namespace string, shadow bool, wake func()) Caller
	// Observe is told of each answer and failure that a pass uses, in order and
	// before the pass goes on, and from other goroutines of each call of a shadow.
	// It must not block.
	Observe func(Decision)
	// Cut is told what each Advance made of the answers.
	Cut func(Cutting)
	// NoShadows has plugins in mode Shadow neither looked up nor asked.
	NoShadows bool
	// Go takes the place of the go statement for the shadows' calls. It must return
	// before the work begins.
	Go func(work func())
}

// NewEngine returns an engine that takes its plugins from source.
func NewEngine(source Source) *Engine { return NewEngineWith(source, Services{}) }

// NewEngineWith is NewEngine for an engine with signals or an observer.
func NewEngineWith(source Source, services Services) *Engine {
	e := &Engine{
		source:    source,
		services:  services,
		workloads: map[Ref]*workloadMemory{},
		wake:      map[string]func(types.NamespacedName){},
	}
	source.Subscribe(e.pluginChanged)
	return e
}

// OnPluginChange has wake called for each workload of the kind that lists a
// plugin which appears, changes or goes, gets new signals, gets its turn in the
// sandbox or, as a shadow, has something new to report. It must not block.
func (e *Engine) OnPluginChange(kind string, wake func(types.NamespacedName)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.wake[kind] = wake
}

// Forget drops all that is remembered of a workload.
func (e *Engine) Forget(ref Ref) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.replace(ref, nil)
}

// replace sets a workload's memory, and ends the background work for the plugins
// that it leaves out. The caller holds the lock.
func (e *Engine) replace(ref Ref, next *workloadMemory) {
	if last := e.workloads[ref]; last != nil {
		for name, memory := range last.plugins {
			if next == nil || next.plugins[name] != memory {
				memory.retire()
			}
		}
	}
	if e.workloads[ref] = next; next == nil {
		delete(e.workloads, ref)
	}
}

// waker returns a function that queues a workload.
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
		if wake := e.wake[ref.Kind]; wake != nil && memory.plugins[name] != nil {
			wake(ref.NamespacedName)
		}
	}
}

// recall returns the memory of each plugin that w lists, and drops the rest. It
// runs before the plugins are looked up, so a change in between wakes w.
func (e *Engine) recall(w *Workload) map[string]*pluginMemory {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(w.Plugins) == 0 {
		e.replace(w.Ref, nil)
		return nil
	}
	last := e.workloads[w.Ref]
	plugins := make(map[string]*pluginMemory, len(w.Plugins))
	for _, listed := range w.Plugins {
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
	memory, wake := &pluginMemory{caller: soleCaller{}}, e.waker(w.Ref)
	isShadow := listed.Mode == v1alpha1.PluginModeShadow
	if e.services.Caller != nil {
		memory.caller = e.services.Caller(w.Namespace, isShadow, wake)
	}
	if e.services.Signals != nil {
		memory.feed = e.services.Signals(listed.Name, wake)
	}
	if isShadow {
		use, _ := storedUse(listed.Name, w.Status.Plugins)
		memory.shadow = &shadow{engine: e, name: listed.Name, wake: wake, caller: memory.caller, use: use}
	}
	return memory
}
