package sandbox

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

type errno uint64

const (
	errnoSuccess     errno = 0
	errnoBadFile     errno = 8
	errnoInvalid     errno = 28
	errnoUnsupported errno = 52
)

const (
	// maxVectors bounds the buffers in one write and the events in one poll.
	maxVectors = 1024
	// chunkBytes is how much a host function handles between looks at the deadline.
	chunkBytes = 64 << 10
	// maxSleep is how long a guest may pretend to sleep in total. Go's runtime sleeps for a few
	// milliseconds before it prints a panic. A plugin that sleeps longer really means to wait, and
	// must not be led to believe that it has waited.
	maxSleep = 20 * time.Millisecond
)

// wasiFunctions is all of WASI preview 1, for a world with three standard
// streams, a stopped clock and seeded randomness.
var wasiFunctions = map[string]*hostFunction{
	"args_get":          always(errnoSuccess, "ii"),
	"args_sizes_get":    wasi("ii", noStrings),
	"environ_get":       always(errnoSuccess, "ii"),
	"environ_sizes_get": wasi("ii", noStrings),
	"clock_res_get":     wasi("ii", clockResolution),
	"clock_time_get":    wasi("iIi", clockTime),
	"poll_oneoff":       wasi("iiii", poll),
	"random_get":        wasi("ii", random),
	"sched_yield":       always(errnoSuccess, ""),
	"fd_fdstat_get":     wasi("ii", streamStatus),
	"fd_read":           wasi("iiii", read),
	"fd_write":          wasi("iiii", write),
	"proc_raise":        always(errnoUnsupported, "i"),
	"proc_exit": {i32, "", func(inst *instance, stack []uint64) {
		inst.stop(inst.crashed(fmt.Sprintf("exited with code %d instead of returning", uint32(stack[0]))))
	}},

	"fd_advise":               always(errnoBadFile, "iIIi"),
	"fd_allocate":             always(errnoBadFile, "iII"),
	"fd_close":                always(errnoBadFile, "i"),
	"fd_datasync":             always(errnoBadFile, "i"),
	"fd_fdstat_set_flags":     always(errnoBadFile, "ii"),
	"fd_fdstat_set_rights":    always(errnoBadFile, "iII"),
	"fd_filestat_get":         always(errnoBadFile, "ii"),
	"fd_filestat_set_size":    always(errnoBadFile, "iI"),
	"fd_filestat_set_times":   always(errnoBadFile, "iIIi"),
	"fd_pread":                always(errnoBadFile, "iiiIi"),
	"fd_prestat_dir_name":     always(errnoBadFile, "iii"),
	"fd_prestat_get":          always(errnoBadFile, "ii"),
	"fd_pwrite":               always(errnoBadFile, "iiiIi"),
	"fd_readdir":              always(errnoBadFile, "iiiIi"),
	"fd_renumber":             always(errnoBadFile, "ii"),
	"fd_seek":                 always(errnoBadFile, "iIii"),
	"fd_sync":                 always(errnoBadFile, "i"),
	"fd_tell":                 always(errnoBadFile, "ii"),
	"path_create_directory":   always(errnoBadFile, "iii"),
	"path_filestat_get":       always(errnoBadFile, "iiiii"),
	"path_filestat_set_times": always(errnoBadFile, "iiiiIIi"),
	"path_link":               always(errnoBadFile, "iiiiiii"),
	"path_open":               always(errnoBadFile, "iiiiiIIii"),
	"path_readlink":           always(errnoBadFile, "iiiiii"),
	"path_remove_directory":   always(errnoBadFile, "iii"),
	"path_rename":             always(errnoBadFile, "iiiiii"),
	"path_symlink":            always(errnoBadFile, "iiiii"),
	"path_unlink_file":        always(errnoBadFile, "iii"),
	"sock_accept":             always(errnoBadFile, "iii"),
	"sock_recv":               always(errnoBadFile, "iiiiii"),
	"sock_send":               always(errnoBadFile, "iiiii"),
	"sock_shutdown":           always(errnoBadFile, "ii"),
}

// wasi makes a WASI function. In params, i is an i32 and I an i64.
func wasi(params string, run func(inst *instance, args []uint64) errno) *hostFunction {
	params = strings.NewReplacer("i", i32, "I", i64).Replace(params)
	return &hostFunction{params, i32, func(inst *instance, stack []uint64) {
		inst.checkDeadline()
		stack[0] = uint64(run(inst, stack))
	}}
}

func always(result errno, params string) *hostFunction {
	return wasi(params, func(*instance, []uint64) errno { return result })
}

// guestBytes returns the linear memory that two i32 values name, or stops the call.
func (inst *instance) guestBytes(address, length uint64) []byte {
	b, ok := inst.memory.slice(uint32(address), uint32(length))
	if !ok {
		inst.stop(failure(KindTrap, "the plugin gave WASI a range outside its memory"))
	}
	return b
}

var le = binary.LittleEndian

func noStrings(inst *instance, args []uint64) errno {
	clear(inst.guestBytes(args[0], 4))
	clear(inst.guestBytes(args[1], 4))
	return errnoSuccess
}

// clampTime keeps t within the range that WASI can express. The lower bound is the time during
// initialisation. So a clock never reads zero, which Go's runtime treats as a broken clock, and
// never reads earlier than it did in the snapshot.
func clampTime(t time.Time) time.Time {
	earliest, latest := time.Unix(0, 1), time.Unix(0, math.MaxInt64-int64(maxSleep))
	switch {
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	}
	return t
}

// clock reads a clock. Only the monotonic ones notice a pretended sleep.
func (inst *instance) clock(id uint32) uint64 {
	const realtime = 0
	if id == realtime {
		return uint64(inst.now.UnixNano())
	}
	return uint64(inst.now.Add(inst.slept).UnixNano())
}

func clockResolution(inst *instance, args []uint64) errno {
	le.PutUint64(inst.guestBytes(args[1], 8), 1)
	return errnoSuccess
}

func clockTime(inst *instance, args []uint64) errno {
	le.PutUint64(inst.guestBytes(args[2], 8), inst.clock(uint32(args[0])))
	return errnoSuccess
}

// poll never blocks: a stream is always ready, and the first timer fires at once.
func poll(inst *instance, args []uint64) errno {
	const subscriptionBytes, eventBytes = 48, 32
	n := uint64(uint32(args[2]))
	if n == 0 || n > maxVectors {
		return errnoInvalid
	}
	var first []byte
	soonest := uint64(math.MaxUint64)
	for subscription := range slices.Chunk(inst.guestBytes(args[0], n*subscriptionBytes), subscriptionBytes) {
		if wait := inst.waitFor(subscription); first == nil || wait < soonest {
			first, soonest = subscription, wait
		}
	}
	if soonest > uint64(maxSleep-inst.slept) {
		inst.stop(failure(KindTrap,
			"the plugin tried to sleep, but plugins cannot wait; answer now and ask to be called again"))
	}
	inst.slept += time.Duration(soonest)

	var event [eventBytes]byte
	copy(event[:8], first) // the guest's own tag
	event[10] = first[8]   // the kind of event
	copy(inst.guestBytes(args[1], eventBytes), event[:])
	le.PutUint32(inst.guestBytes(args[3], 4), 1)
	return errnoSuccess
}

// waitFor returns the nanoseconds until a subscription is due.
func (inst *instance) waitFor(subscription []byte) uint64 {
	const kindClock, absolute = 0, 1
	if subscription[8] != kindClock {
		return 0
	}
	timeout := le.Uint64(subscription[24:])
	if subscription[40]&absolute != 0 {
		timeout -= min(timeout, inst.clock(le.Uint32(subscription[16:])))
	}
	return timeout
}

func random(inst *instance, args []uint64) errno {
	for chunk := range slices.Chunk(inst.guestBytes(args[0], args[1]), chunkBytes) {
		inst.checkDeadline()
		for part := range slices.Chunk(chunk, 8) {
			var word [8]byte
			le.PutUint64(word[:], inst.random.Uint64())
			copy(part, word[:])
		}
	}
	return errnoSuccess
}

const stdin, stdout, stderr = 0, 1, 2

func streamStatus(inst *instance, args []uint64) errno {
	const characterDevice, mayRead, mayWrite = 2, 1 << 1, 1 << 6
	if uint32(args[0]) > stderr {
		return errnoBadFile
	}
	status := inst.guestBytes(args[1], 24)
	clear(status)
	status[0], status[8] = characterDevice, mayRead|mayWrite
	return errnoSuccess
}

// read finds standard input empty.
func read(inst *instance, args []uint64) errno {
	if uint32(args[0]) != stdin {
		return errnoBadFile
	}
	clear(inst.guestBytes(args[3], 4))
	return errnoSuccess
}

func write(inst *instance, args []uint64) errno {
	fd, n := uint32(args[0]), uint64(uint32(args[2]))
	if fd != stdout && fd != stderr {
		return errnoBadFile
	}
	if n > maxVectors {
		return errnoInvalid
	}
	var written uint32
	for vector := range slices.Chunk(inst.guestBytes(args[1], n*8), 8) {
		data := inst.guestBytes(uint64(le.Uint32(vector)), uint64(le.Uint32(vector[4:])))
		for chunk := range slices.Chunk(data, chunkBytes) {
			inst.checkDeadline()
			inst.console.print(int(fd-stdout), chunk)
		}
		written += uint32(len(data))
	}
	le.PutUint32(inst.guestBytes(args[3], 4), written)
	return errnoSuccess
}
