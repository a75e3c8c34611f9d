package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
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
