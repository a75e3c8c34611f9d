package sandbox

import "sort"

const (
	// blockGap lies before each block, so that no handle is zero and running off
	// the end of one block does not land in the next.
	blockGap = 8
	// entryBytes is what the host's record of a block or variable is charged.
	entryBytes = 64
)

// blocks is Extism's memory, in which a guest and the host exchange data. A handle is an address in
// the region. Blocks last for only one call, so they are allocated as a stack: freed space is
// reused once every block above it is free too.
type blocks struct {
	region region
	list   []block // by address
	// recent is the block that was found last, which is nearly always the next block wanted.
	recent block
	// charged is the most memory that this call has needed for blocks. touched is the most of the
	// region that any call has used.
	charged int64
	touched int
}

// block covers the addresses from start up to end. Freeing it makes them equal.
type block struct{ start, end uint32 }

func (b block) holds(address, length uint64) bool {
	return uint64(b.start) <= address && address < uint64(b.end) && length <= uint64(b.end)-address
}

func (b *blocks) reset() { b.list, b.recent, b.charged = nil, block{}, 0 }

// below returns the last block that starts at or before address, or nil.
func (b *blocks) below(address uint64) *block {
	i := sort.Search(len(b.list), func(i int) bool { return uint64(b.list[i].start) > address })
	if i == 0 {
		return nil
	}
	return &b.list[i-1]
}

// length returns the size of the block with that handle, or zero.
func (b *blocks) length(handle uint64) uint64 {
	if found := b.below(handle); found != nil && uint64(found.start) == handle {
		return uint64(found.end - found.start)
	}
	return 0
}

// free ignores an unknown handle, because PDKs free blocks that the host has already freed.
func (b *blocks) free(handle uint64) {
	if found := b.below(handle); found != nil && uint64(found.start) == handle {
		found.end, b.recent = found.start, block{}
	}
	for n := len(b.list); n > 0 && b.list[n-1].start == b.list[n-1].end; n-- {
		b.list = b.list[:n-1]
	}
}

// allocate returns the handle of a new, zeroed block, or zero for an empty one.
func (inst *instance) allocate(length uint64) uint64 {
	inst.checkDeadline()
	if length == 0 {
		return 0
	}
	b := &inst.blocks
	start := int64(blockGap)
	if n := len(b.list); n > 0 {
		start += int64(b.list[n-1].end)
	}
	end := start + int64(min(length, MaxMemory))
	if more := end + int64(len(b.list)+1)*entryBytes - b.charged; more > 0 {
		inst.charge(more, "an Extism block")
		b.charged += more
	}
	clear(b.region[min(int(start), b.touched):min(int(end), b.touched)])
	b.touched = max(b.touched, int(end))
	b.list = append(b.list, block{uint32(start), uint32(end)})
	return uint64(start)
}

// allocateCopy returns the handle of a new block that holds data.
func (inst *instance) allocateCopy(data []byte) uint64 {
	handle := inst.allocate(uint64(len(data)))
	copy(inst.blocks.region[handle:], data)
	return handle
}

// blockRange returns bytes that lie within one block, or stops the call.
func (inst *instance) blockRange(address, length uint64) []byte {
	b := &inst.blocks
	if !b.recent.holds(address, length) {
		found := b.below(address)
		if found == nil || !found.holds(address, length) {
			inst.stop(failure(KindTrap, "the plugin used a range outside its Extism blocks"))
		}
		b.recent = *found
	}
	return b.region[address : address+length]
}

// block returns a whole block, or stops the call. Handle zero is the empty block.
func (inst *instance) block(handle uint64) []byte {
	inst.checkDeadline()
	if handle == 0 {
		return nil
	}
	length := inst.blocks.length(handle)
	if length == 0 {
		inst.stop(failure(KindTrap, "the plugin used an Extism block that does not exist"))
	}
	return inst.blockRange(handle, length)
}
