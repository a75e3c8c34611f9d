package sandbox

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"tack.dev/tack/host/internal/plugin/sandbox/meter"
)

// fuelPerVisit is how many instructions a guest may run between visits to the
// host: under a millisecond's worth. Go cannot preempt compiled WebAssembly, so
// this also bounds how long a guest delays the host's garbage collector.
const fuelPerVisit = 1 << 20

// instance is one running copy of a module, used by one goroutine at a time.
type instance struct {
	module *Module
	guest  api.Module

	functions     map[string]*function
	globals       []api.MutableGlobal
	fuel, tainted api.MutableGlobal
	memory        linearMemory
	blocks        blocks
	// lastFilled is when a call last needed at least half of the memory that the instance holds.
	lastFilled time.Time

	hostState
	callState
}

// hostState is what the host holds for a guest and a snapshot must include.
type hostState struct {
	used      int64 // of the memory budget
	variables variables
	random    rand.PCG
	slept     time.Duration
}

// callState is what lasts for one call.
type callState struct {
	ctx       context.Context
	deadline  time.Time
	now       time.Time
	function  *function
	allowance allowance
	// stackCharged is the part of used that is for the call stack.
	stackCharged int64

	input       []byte
	inputHandle uint64
	output      []byte
	refusal     string
	console     console
	// stopped is why the host ended the call.
	stopped error
}

// newInstance instantiates m without running any of its code.
func newInstance(m *Module) (*instance, error) {
	p := m.program
	inst := &instance{module: m, functions: map[string]*function{}, lastFilled: time.Now()}
	inst.used = p.memoryBytes + p.tableBytes
	if inst.used > m.limits.Memory {
		return nil, failure(KindLimit,
			"the plugin needs %s of linear memory and tables to start, and its memory limit is %s",
			size(inst.used), size(m.limits.Memory))
	}
	inst.random.Seed(1, 2)
	inst.memory.instance = inst

	var err error
	inst.memory.region, err = reserve(m.limits.Memory)
	if err == nil {
		inst.blocks.region, err = reserve(m.limits.Memory)
	}
	if err == nil {
		ctx := experimental.WithMemoryAllocator(context.Background(), &inst.memory)
		config := wazero.NewModuleConfig().WithName("").WithStartFunctions()
		inst.guest, err = p.runtime.InstantiateModule(ctx, p.compiled, config)
	}
	if err != nil {
		inst.memory.region.free()
		inst.blocks.region.free()
		return nil, loadError(fmt.Errorf("the module could not be instantiated: %w", err))
	}

	global := func(name string) api.MutableGlobal { return inst.guest.ExportedGlobal(name).(api.MutableGlobal) }
	inst.fuel, inst.tainted = global(meter.Fuel), global(meter.Tainted)
	for _, name := range p.globals {
		inst.globals = append(inst.globals, global(name))
	}
	return inst, nil
}

func (inst *instance) close() {
	_ = inst.guest.Close(context.Background()) // It fails only over open files.
	inst.memory.region.free()
	inst.blocks.region.free()
}

// resident bounds the memory that the instance holds between calls.
func (inst *instance) resident() int64 {
	return int64(inst.memory.touched+inst.blocks.touched) + inst.module.program.tableBytes
}

func (inst *instance) begin(ctx context.Context, now time.Time) {
	inst.callState = callState{ctx: ctx, deadline: time.Now().Add(inst.module.limits.Timeout), now: clampTime(now)}
	inst.fuel.Set(fuelPerVisit)
}

// end clears the call's state, so that an idle instance keeps none of the caller's data alive.
func (inst *instance) end() {
	inst.used -= inst.stackCharged + inst.blocks.charged
	inst.blocks.reset()
	inst.callState = callState{}
}

// initialise runs what Extism runs before a module's first call, under one
// deadline. Like Extism it leaves out _start, after which a WASI command has
// exited.
func (inst *instance) initialise(ctx context.Context) error {
	inst.begin(ctx, time.Time{})
	defer inst.end()
	p := inst.module.program
	var names []string
	if inst.guest.ExportedFunction(meter.Start) != nil {
		names = append(names, meter.Start)
	}
	if p.has("_initialize", meter.Signature{}) {
		names = append(names, "_initialize")
	} else if p.has("__wasm_call_ctors", meter.Signature{}) {
		names = append(names, "__wasm_call_ctors")
	}
	if p.has("hs_init", meter.Signature{Params: i32 + i32}) {
		names = append(names, "hs_init")
	}
	for _, name := range names {
		if _, err := inst.invoke(name, 0); err != nil {
			return err
		}
	}
	return nil
}
