package sandbox

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestIsCopy(t *testing.T) {
	for name, tc := range map[string]struct {
		entry uint64
		want  bool
	}{
		"a page that was never touched":      {0, false},
		"a page that was only read":          {pagePresent | pageOfFile, false},
		"a written page":                     {pagePresent, true},
		"a written page that is in swap":     {pageSwapped, true},
		"any page that the kernel is moving": {pageSwapped | pageOfFile, true},
	} {
		if got := isCopy(tc.entry); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyWrittenPagesAreCopies(t *testing.T) {
	if pagemap() == nil {
		t.Fatal("this system does not report written pages, so every restore compares all memory")
	}
	page, original := os.Getpagesize(), bytes.Repeat([]byte{1}, 4<<16)
	_, memory, free := attached(t, original)
	defer free()
	if !bytes.Equal(memory[:len(original)], original) {
		t.Fatal("the memory differs from its image")
	}
	memory[page], memory[3*page] = 2, 1
	var copies []int
	err := eachCopy(pagemap(), memory[:len(original)], func(start, _ int) { copies = append(copies, start/page) })
	if err != nil || !slices.Equal(copies, []int{1, 3}) {
		t.Errorf("the copies are pages %v (error %v), want 1 and 3", copies, err)
	}
}

func TestAFalsePagemapIsNotTrusted(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "empty")
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"/dev/zero", empty} {
		file, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		if reportsWrites(file) {
			t.Errorf("%s passed for a page map", name)
		}
		_ = file.Close()
	}
}

func TestRestoreWithoutAPagemap(t *testing.T) {
	original := append(bytes.Repeat([]byte{1}, 1<<16), make([]byte, 1<<16)...)
	closed, err := os.Open("/proc/self/pagemap")
	if err != nil {
		t.Fatal(err)
	}
	_ = closed.Close()
	working := pagemap
	defer func() { pagemap = working }()
	for name, files := range map[string]struct{ atLoad, atCall *os.File }{
		"absent": {}, "failing later": {working(), closed},
	} {
		pagemap = func() *os.File { return files.atLoad }
		im, memory, free := attached(t, original)
		pagemap = func() *os.File { return files.atCall }
		memory[0], memory[len(original)-1] = 2, 2
		memory[len(memory)-1] = 2
		im.restore(memory)
		scrubRegion(memory[len(original):])
		if !bytes.Equal(memory[:len(original)], original) || memory[len(memory)-1] != 0 {
			t.Errorf("%s: a write survived", name)
		}
		free()
	}
}

// counting answers how many calls have run in its first page and in a page that it grows into.
var counting = simple(`i32.const 1 memory.grow drop
	i32.const 0 i32.const 0 i32.load 0 i32.const 1 i32.add i32.store 0
	i32.const 65536 i32.const 65536 i32.load 0 i32.const 1 i32.add i32.store 0
	i32.const 0 i32.load 0 i32.const 65536 i32.load 0 i32.add call $answer`)

func wantClean(t *testing.T, m *Module) {
	t.Helper()
	if got := answer(t, m); got != 2 {
		t.Errorf("got %d, want 2: an earlier call's write survived", got)
	}
}

func TestAModuleLoadsUnderALimitOnFileSize(t *testing.T) {
	pagemap()
	var before unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: pageBytes, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	m, err := newSandbox(t, Options{}).Load(t.Context(), counting, patient)
	if err := errors.Join(err, unix.Setrlimit(unix.RLIMIT_FSIZE, &before)); err != nil {
		t.Fatal(err)
	}
	if m.snapshot.image.file != nil {
		t.Error("the limit did not apply")
	}
	wantClean(t, m)
	wantClean(t, m)
}

// The written pages leave memory only on a system that has swap.
func TestCallsStartCleanAfterAPageOut(t *testing.T) {
	m := load(t, counting, patient)
	wantClean(t, m)
	inst := m.sandbox.idle.take(m)
	for _, memory := range []region{inst.memory.region, m.snapshot.image.memory} {
		if err := unix.Madvise(memory, unix.MADV_PAGEOUT); err != nil {
			t.Fatal(err)
		}
	}
	m.sandbox.idle.put(inst)
	wantClean(t, m)
}

// snapshotsHeld counts the process's mappings and descriptors of images.
func snapshotsHeld(t *testing.T) int {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Fatal(err)
	}
	const name = "memfd:tack-snapshot"
	held := strings.Count(string(maps), name)
	descriptors, _ := filepath.Glob("/proc/self/fd/*") // The pattern is well formed.
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor) // Glob's own is closed by now.
		held += strings.Count(target, name)
	}
	return held
}

func TestClosingLeavesNoMappingOrDescriptor(t *testing.T) {
	before := snapshotsHeld(t)
	answers, traps := load(t, counting, patient), load(t, simple("unreachable"), patient)
	spins := load(t, simple("loop br 0 end"), Limits{Timeout: time.Millisecond})
	for range 3 {
		wantClean(t, answers)
		_, err := traps.Call(t.Context(), run)
		wantFailure(t, err, KindTrap, "unreachable")
		_, err = spins.Call(t.Context(), run)
		wantFailure(t, err, KindTimeout, "timed out")
	}
	// Each module has a descriptor and a mapping, and one has an idle instance.
	if held := snapshotsHeld(t) - before; held != 3*2+1 {
		t.Errorf("three modules hold %d mappings and descriptors, want 7", held)
	}
	for _, m := range []*Module{answers, traps, spins} {
		m.Close()
	}
	if held := snapshotsHeld(t) - before; held != 0 {
		t.Errorf("%d mappings and descriptors are left", held)
	}
}
