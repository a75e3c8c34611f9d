package sandbox

import "github.com/tetratelabs/wazero/experimental"

// tableEntryBytes is what a table entry costs the host: a pointer, what it
// points to, and the copies left behind as the table grows.
const tableEntryBytes = 48

// charge takes n bytes from the memory budget or stops the call.
func (inst *instance) charge(n int64, purpose string) {
	if n > inst.module.limits.Memory-inst.used {
		inst.stop(inst.overBudget(purpose))
	}
	inst.used += n
}

func (inst *instance) overBudget(purpose string) error {
	return failure(KindLimit, "the plugin went over its memory limit of %s, asking for %s",
		size(inst.module.limits.Memory), purpose)
}

// linearMemory backs a guest's memory with a region reserved once, so growing
// never copies. It is its own experimental.MemoryAllocator.
type linearMemory struct {
	instance *instance
	region   region
	size     int
	// touched is the largest size so far. Beyond it the region is still zero.
	touched int
	// held makes Reallocate return the present size, whatever size is asked for. See resize.
	held bool
}

// Allocate implements experimental.MemoryAllocator.
func (m *linearMemory) Allocate(_, _ uint64) experimental.LinearMemory {
	m.size = int(m.instance.module.program.memoryBytes)
	m.touched = m.size
	return m
}

// Reallocate implements experimental.LinearMemory. A guest that goes over its budget is stopped,
// rather than told that the allocation failed. Few guests survive a failed allocation, and their
// crash reports would not name the limit.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if !m.held && size > uint64(m.size) {
		m.instance.charge(int64(size)-int64(m.size), "linear memory")
		m.instance.checkDeadline()
		scrubRegion(m.region[m.size:min(int(size), m.touched)])
		m.size = int(size)
		m.touched = max(m.touched, m.size)
	}
	return m.region[:m.size:m.size]
}

// Free implements experimental.LinearMemory. The instance frees the region.
func (m *linearMemory) Free() {}

// resize sets the size, up or down, and reports whether it could. WebAssembly
// cannot shrink a memory, but wazero takes the size from whatever Reallocate
// returns. That fails only for a memory at the maximum that its module declares.
func (m *linearMemory) resize(size int) bool {
	if size == m.size {
		return true
	}
	m.size, m.touched, m.held = size, max(m.touched, size), true
	memory := m.instance.guest.Memory()
	_, ok := memory.Grow(1)
	m.held = false
	return ok && int(memory.Size()) == size
}

func (m *linearMemory) slice(address, length uint32) ([]byte, bool) {
	end := uint64(address) + uint64(length)
	if end > uint64(m.size) {
		return nil, false
	}
	return m.region[address:end], true
}
