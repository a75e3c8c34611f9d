package sandbox

import (
	"context"
	"errors"
)

// snapshot is a module's state after initialisation, shared by its instances.
//
// A snapshot holds memory, numeric globals and the host's state. Tables, segments and other globals
// cannot be read or written from outside, so the meter sets a flag on any change to them. Compilers
// almost never emit such changes. An instance that sets the flag in a call is discarded.
type snapshot struct {
	memory  region
	spans   []span
	globals []uint64
	host    hostState
	// partial is true if initialisation itself set the flag, so each new instance must repeat the
	// initialisation. Initialisation is deterministic, so it ends in the same state.
	partial bool
}

// span is a run of pages that are either all zero or all not zero.
type span struct {
	start, end int
	zero       bool
}

func takeSnapshot(inst *instance) (*snapshot, error) {
	memory, err := reserve(int64(inst.memory.size))
	if err != nil {
		return nil, err
	}
	inst.variables.shared = true
	s := &snapshot{memory: memory, host: inst.hostState, partial: inst.isTainted()}
	for _, global := range inst.globals {
		s.globals = append(s.globals, global.Get())
	}
	for start := 0; start < len(memory); start += pageBytes {
		page := inst.memory.region[start : start+pageBytes]
		zero := isZero(page)
		if !zero {
			copy(memory[start:], page)
		}
		if len(s.spans) == 0 || s.spans[len(s.spans)-1].zero != zero {
			s.spans = append(s.spans, span{start: start, zero: zero})
		}
		s.spans[len(s.spans)-1].end = start + pageBytes
	}
	return s, nil
}

// prepare makes a new instance ready for restore.
func (s *snapshot) prepare(ctx context.Context, inst *instance) error {
	if s.partial {
		if err := inst.initialise(ctx); err != nil {
			return err
		}
	}
	if !inst.memory.resize(len(s.memory)) {
		return errors.New("the plugin's memory could not be restored")
	}
	return nil
}

// rewind prepares a used instance for restore. It returns false if that is not possible, or if the
// instance is not worth keeping.
func (inst *instance) rewind() bool {
	// The pages of Extism blocks stay mapped, and the next call may spend its whole budget on
	// linear memory as well. So keep the instance only if there are few such pages.
	small := int64(inst.blocks.touched) <= inst.module.limits.Memory/8
	return small && !inst.isTainted() && inst.memory.resize(len(inst.module.snapshot.memory))
}

func (inst *instance) isTainted() bool { return uint32(inst.tainted.Get()) != 0 }

// restore puts inst in the snapshot's state. Memory beyond the snapshot's size
// is out of the guest's reach, and is scrubbed when it grows into it again.
func (s *snapshot) restore(inst *instance) {
	for _, span := range s.spans {
		if pages := inst.memory.region[span.start:span.end]; span.zero {
			scrub(pages)
		} else {
			copyChanged(pages, s.memory[span.start:span.end])
		}
	}
	for i, global := range inst.globals {
		global.Set(s.globals[i])
	}
	inst.tainted.Set(0)
	inst.hostState = s.host
}
