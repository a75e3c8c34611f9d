// Package sandbox runs untrusted Extism modules within limits on time and
// memory.
//
// Every call starts from the state that the module had after initialisation and
// sees nothing but its input, so equal calls give equal results. The guarantees
// and limits are listed in docs/sandbox.md.
package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
)

// Options bounds what all the modules of a Sandbox may use. A field that is not
// positive takes its default.
type Options struct {
	// MaxCalls bounds the calls in flight, apart from callers' long ones. Default 16.
	MaxCalls int
	// MaxCallsPerModule is the same bound for one module. Together with a module's two long calls,
	// it bounds the module's instances, busy or idle. Default 2.
	MaxCallsPerModule int
	// MaxLongCalls bounds the long calls in flight of proven callers (see scheduler), and
	// separately those of all other callers. Default 4.
	MaxLongCalls int
	// MaxIdle bounds the instances kept for later calls. Default 32.
	MaxIdle int
	// MaxIdleBytes bounds the memory that they hold. Default 256 MiB.
	MaxIdleBytes int64
	// IdleTimeout is how long an instance is kept while it, or most of its memory, is unused.
	// Default 1 minute.
	IdleTimeout time.Duration
	// Code keeps compiled modules for later processes. The default keeps none.
	Code codecache.Cache
}

func (o Options) withDefaults() Options {
	return Options{
		MaxCalls:          positiveOr(o.MaxCalls, 16),
		MaxCallsPerModule: positiveOr(o.MaxCallsPerModule, 2),
		MaxLongCalls:      positiveOr(o.MaxLongCalls, 4),
		MaxIdle:           positiveOr(o.MaxIdle, 32),
		MaxIdleBytes:      positiveOr(o.MaxIdleBytes, 256<<20),
		IdleTimeout:       positiveOr(o.IdleTimeout, time.Minute),
		Code:              o.Code,
	}
}

func positiveOr[T ~int | ~int64](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}

// maxStarting bounds the modules that Load initialises at once. With two, a module whose
// initialisation loops for ever does not hold up the rest.
const maxStarting = 2

// Sandbox loads modules and shares out calls among them. It is safe for
// concurrent use.
type Sandbox struct {
	programs  *programs
	gate      *gate
	scheduler *scheduler
	idle      *pool
	starting  chan struct{}

	mu      sync.Mutex
	modules map[*Module]struct{} // nil once closed
}

// New returns an empty Sandbox.
func New(options Options) *Sandbox {
	options = options.withDefaults()
	return &Sandbox{
		programs:  newPrograms(options.Code),
		gate:      &gate{options: options},
		scheduler: &scheduler{options: options},
		idle:      &pool{options: options},
		starting:  make(chan struct{}, maxStarting),
		modules:   map[*Module]struct{}{},
	}
}

// Close closes every module. Calls in flight finish; later calls and loads
// return ErrClosed.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	modules := slices.Collect(maps.Keys(s.modules))
	s.modules = nil
	s.mu.Unlock()
	for _, m := range modules {
		m.Close()
	}
	return nil
}

// Load checks, meters, compiles and initialises a module. Compiling takes
// seconds, so keep Load off any path that must be quick. Modules with the same
// bytes share their compiled code.
//
// If initialisation fails, the error wraps an *Error.
func (s *Sandbox) Load(ctx context.Context, wasm []byte, limits Limits) (*Module, error) {
	limits, err := limits.resolve()
	if err != nil {
		return nil, err
	}
	if len(wasm) > MaxModuleBytes {
		return nil, fmt.Errorf("the module is too large: it has %d bytes and the limit is %s",
			len(wasm), size(MaxModuleBytes))
	}
	if s.closed() {
		return nil, ErrClosed
	}
	program, err := s.programs.acquire(ctx, sha256.Sum256(wasm), wasm)
	if err != nil {
		return nil, err
	}
	m := &Module{sandbox: s, program: program, limits: limits, users: 1}
	if err := s.start(ctx, m); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// start initialises m, takes its snapshot and registers it.
func (s *Sandbox) start(ctx context.Context, m *Module) error {
	select {
	case s.starting <- struct{}{}:
		defer func() { <-s.starting }()
	case <-ctx.Done():
		return ctx.Err()
	}
	inst, err := newInstance(m)
	if err != nil {
		return err
	}
	err = inst.initialise(ctx)
	if err == nil {
		m.snapshot, err = takeSnapshot(inst)
	}
	if err == nil {
		err = m.snapshot.image.attach(inst.memory.region)
	}
	if err != nil {
		inst.close()
		return fmt.Errorf("the module failed to start: %w", err)
	}
	s.idle.put(inst)

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.modules == nil {
		return ErrClosed
	}
	s.modules[m] = struct{}{}
	return nil
}

func (s *Sandbox) closed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.modules == nil
}

func (s *Sandbox) forget(m *Module) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.modules, m)
}
