package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/plugin/sandbox/meter"
	"tack.dev/tack/host/internal/util/text"
)

type digest = [sha256.Size]byte

// program is a compiled module. Each has a runtime of its own, because a shared
// one remembers the function types of every module that it has ever seen.
type program struct {
	digest digest
	users  int // guarded by the lock in programs

	runtime  wazero.Runtime
	compiled wazero.CompiledModule
	cache    wazero.CompilationCache // if set, the cache owns the code and the runtime does not

	large bool // whether the module has at least largeModuleBytes

	exports     map[string]meter.Signature
	globals     []string
	memoryBytes int64
	tableBytes  int64
}

// programs holds the programs in use, one for each digest.
type programs struct {
	// compiling admits one compilation at a time, as each can take a core and
	// much memory.
	compiling chan struct{}
	code      codecache.Cache

	mu       sync.Mutex
	byDigest map[digest]*program
	// collection frees the code of closed programs. It is nil until a large one is closed.
	collection *time.Timer
}

func newPrograms(code codecache.Cache) *programs {
	return &programs{compiling: make(chan struct{}, 1), code: code, byDigest: map[digest]*program{}}
}

// acquire returns the program for wasm, which the caller must release.
func (ps *programs) acquire(ctx context.Context, d digest, wasm []byte) (*program, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p := ps.share(d); p != nil {
		return p, nil
	}
	select {
	case ps.compiling <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if p := ps.share(d); p != nil {
		<-ps.compiling
		return p, nil
	}
	metered, err := meter.Rewrite(wasm)
	if err == nil {
		err = checkImports(metered.Imports)
	}
	if err != nil {
		<-ps.compiling
		return nil, loadError(err)
	}

	// The compiler cannot be stopped, but the caller need not wait for it.
	p := &program{digest: d, users: 1, large: len(metered.Wasm) >= largeModuleBytes}
	done := make(chan error)
	go func() {
		defer func() { <-ps.compiling }()
		err := p.build(metered, ps.code)
		if err == nil {
			ps.mu.Lock()
			ps.byDigest[d] = p
			ps.mu.Unlock()
		}
		select {
		case done <- err:
		case <-ctx.Done():
			if err == nil {
				ps.release(p)
			}
		}
	}()
	select {
	case err := <-done:
		if err != nil {
			return nil, loadError(err)
		}
		return p, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// loadError cleans an error that may quote names from the module.
func loadError(err error) error { return errors.New(text.Clean(err.Error(), MaxMessageBytes)) }

func (ps *programs) share(d digest) *program {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byDigest[d]
	if p != nil {
		p.users++
	}
	return p
}

func (ps *programs) release(p *program) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p.users--
	if p.users > 0 {
		return
	}
	delete(ps.byDigest, p.digest)
	p.close()
	if p.large {
		ps.collectSoon()
	}
}

// collectSoon runs the garbage collector once programs have stopped closing. wazero unmaps code only
// in a finalizer, and a process at rest would not collect for minutes.
func (ps *programs) collectSoon() {
	if ps.collection != nil {
		ps.collection.Stop()
	}
	ps.collection = time.AfterFunc(time.Second, debug.FreeOSMemory)
}

// largeModuleBytes is the size below which compiling is about as quick as the disk, and the code
// is not worth a garbage collection.
const largeModuleBytes = 64 << 10

// build loads the code from the cache or compiles it. A problem with the cache never fails a build.
func (p *program) build(metered *meter.Module, code codecache.Cache) error {
	cached := p.large && code.Use(metered.Wasm, func(dir string) error {
		cache, err := wazero.NewCompilationCacheWithDir(dir)
		if err != nil {
			return err
		}
		return p.compile(metered, cache)
	})
	if cached {
		return nil
	}
	return p.compile(metered, nil)
}

func (p *program) compile(metered *meter.Module, cache wazero.CompilationCache) (err error) {
	ctx := context.Background()
	p.exports, p.globals = metered.Exports, metered.Globals
	p.memoryBytes, p.tableBytes = metered.MemoryBytes, metered.TableEntries*tableEntryBytes
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2).WithDebugInfoEnabled(false)
	p.runtime, p.cache = wazero.NewRuntimeWithConfig(ctx, config.WithCompilationCache(cache)), cache
	defer func() {
		// A module that trips a bug in the compiler must not end the process.
		if r := recover(); r != nil {
			err = fmt.Errorf("the module could not be compiled: %v", r)
		}
		if err != nil {
			p.close()
		}
	}()
	p.compiled, err = p.runtime.CompileModule(ctx, metered.Wasm)
	if err != nil {
		return fmt.Errorf("the module is not valid WebAssembly: %w", err)
	}
	for _, body := range functionBodies(p.compiled) {
		*body = nil
	}
	return linkHost(ctx, p.runtime, metered.Imports)
}

// close drops the references to the code. wazero unmaps the code when it is garbage collected, and
// that should not have to wait until nothing refers to the closed Module.
func (p *program) close() {
	_ = p.runtime.Close(context.Background()) // It fails only over open files.
	if p.cache != nil {
		_ = p.cache.Close(context.Background()) // It only drops references.
	}
	p.runtime, p.compiled, p.cache = nil, nil, nil
}

// checkCall checks that the exports that a call names exist and have the right types.
func (p *program) checkCall(call Call) error {
	if call.Buffer != "" {
		if err := p.checkExport(call.Buffer, meter.Signature{Params: i32, Results: i32}); err != nil {
			return err
		}
		return p.checkExport(call.Export, meter.Signature{Results: i64})
	}
	// As on other Extism hosts, a function without a result has succeeded.
	if p.has(call.Export, meter.Signature{}) {
		return nil
	}
	return p.checkExport(call.Export, meter.Signature{Results: i32})
}

func (p *program) has(name string, want meter.Signature) bool {
	got, ok := p.exports[name]
	return ok && got == want
}

func (p *program) checkExport(name string, want meter.Signature) error {
	switch got, ok := p.exports[name]; {
	case !ok:
		return failure(KindTrap, "the plugin does not export %q", name)
	case got != want:
		return failure(KindTrap, "the plugin's export %q has type %s; it must have type %s", name, got, want)
	}
	return nil
}
