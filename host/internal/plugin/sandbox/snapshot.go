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
	image   *image
	globals []uint64
	host    hostState
	// partial is true if initialisation itself set the flag, so each new instance must repeat the
	// initialisation. Initialisation is deterministic, so it ends in the same state.
	partial bool
}

func takeSnapshot(inst *instance) (*snapshot, error) {
	image, err := newImage(inst.memory.region[:inst.memory.size])
	if err != nil {
		return nil, err
	}
	inst.variables.shared = true
	s := &snapshot{image: image, host: inst.hostState, partial: inst.isTainted()}
	for _, global := range inst.globals {
		s.globals = append(s.globals, global.Get())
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
	if !inst.memory.resize(len(s.image.memory)) {
		return errors.New("the plugin's memory could not be restored")
	}
	return s.image.attach(inst.memory.region)
}

// rewind prepares a used instance for restore. It returns false if that is not possible, or if the
// instance is not worth keeping.
func (inst *instance) rewind() bool {
	// The pages of Extism blocks stay mapped, and the next call may spend its whole budget on
	// linear memory as well. So keep the instance only if there are few such pages.
	small := int64(inst.blocks.touched) <= inst.module.limits.Memory/8
	return small && !inst.isTainted() && inst.memory.resize(len(inst.module.snapshot.image.memory))
}

func (inst *instance) isTainted() bool { return uint32(inst.tainted.Get()) != 0 }

// restore puts inst in the snapshot's state. Memory beyond the snapshot's size
// is out of the guest's reach, and is scrubbed when it grows into it again.
func (s *snapshot) restore(inst *instance) {
	s.image.restore(inst.memory.region)
	for i, global := range inst.globals {
		global.Set(s.globals[i])
	}
	inst.tainted.Set(0)
	inst.hostState = s.host
}
