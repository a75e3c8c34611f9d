// Package codecache keeps compiled modules on disk, so that a command or a test
// need not compile a plugin that an earlier one has.
//
// An entry is a folder that wazero fills. The folder is filled under a temporary name and renamed
// when complete, so processes can share a cache without locks. Each entry has a checksum, because
// wazero's own checksum leaves out the addresses that the code jumps to.
package codecache

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/tetratelabs/wazero"
)

const (
	defaultMaxBytes = 512 << 20
	// minEntryBytes is the least that an entry counts for, which bounds their number.
	minEntryBytes = 1 << 20

	checksumFile = "checksum"
)

// Cache is a folder of compiled modules. The zero value keeps nothing.
type Cache struct {
	// Dir is created when it is first needed, and belongs to the cache alone.
	Dir string
	// MaxBytes bounds the entries. Zero means 512 MiB.
	MaxBytes int64
}

// User returns the cache in $TACK_CACHE, or else in the user's cache folder. If the user has no
// home folder, the cache keeps nothing.
func User() Cache {
	root := os.Getenv("TACK_CACHE")
	if root == "" {
		dir, err := os.UserCacheDir()
		if err == nil {
			_, err = os.Stat(filepath.Dir(dir))
		}
		if err != nil {
			return Cache{}
		}
		root = filepath.Join(dir, "tack")
	}
	return Cache{Dir: filepath.Join(root, "compiled")}
}

// Use calls compile with the folder for wasm, which is empty or holds what an earlier call left
// there. It reports whether compile succeeded. After a failure the caller should compile without a
// cache, to find out whether the module or the cache was at fault.
func (c Cache) Use(wasm []byte, compile func(dir string) error) bool {
	if c.Dir == "" {
		return false
	}
	entry := filepath.Join(c.Dir, key(wasm))
	if intact(entry) {
		_ = os.Chtimes(entry, time.Time{}, time.Now()) // At worst it is evicted early.
		return compile(entry) == nil
	}
	if os.RemoveAll(entry) != nil || os.MkdirAll(c.Dir, 0o700) != nil {
		return false
	}
	draft, err := os.MkdirTemp(c.Dir, "draft-")
	if err != nil {
		return false
	}
	defer func() { _ = os.RemoveAll(draft) }() // What is left goes with the next eviction.
	if compile(draft) != nil {
		return false
	}
	// The rename fails if another process was quicker, and that process's entry will do.
	if seal(draft) == nil && os.Rename(draft, entry) == nil {
		c.evict()
	}
	return true
}

func key(wasm []byte) string {
	sum := sha256.New()
	fmt.Fprintln(sum, compilerVersion(), runtime.GOOS, runtime.GOARCH)
	sum.Write(wasm)
	return hex.EncodeToString(sum.Sum(nil))
}

// compilerVersion identifies the version of wazero. A test binary does not list its dependencies,
// so in a test the path of wazero's source stands in for the version.
func compilerVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dep := range info.Deps {
			if dep.Path == "github.com/tetratelabs/wazero" {
				return dep.Version
			}
		}
	}
	f := runtime.FuncForPC(reflect.ValueOf(wazero.NewRuntimeWithConfig).Pointer())
	file, _ := f.FileLine(f.Entry())
	return file
}

func seal(entry string) error {
	sum, err := checksum(entry)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(entry, checksumFile), []byte(sum), 0o600)
}

func intact(entry string) bool {
	want, err := os.ReadFile(filepath.Join(entry, checksumFile))
	if err != nil {
		return false
	}
	got, err := checksum(entry)
	return err == nil && got == string(want)
}

// checksum covers the names and contents of an entry's files.
func checksum(entry string) (string, error) {
	sum, files := crc32.New(crc32.MakeTable(crc32.Castagnoli)), os.DirFS(entry)
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || name == checksumFile {
			return err
		}
		file, err := files.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		fmt.Fprintln(sum, name)
		_, err = io.Copy(sum, file)
		return err
	})
	return fmt.Sprintf("%08x\n", sum.Sum32()), err
}

// evict removes the least recently used entries, and the drafts that a killed process left, until
// the rest fit. Anything that cannot be read or removed is left for the next eviction.
func (c Cache) evict() {
	listing, _ := os.ReadDir(c.Dir)
	var entries []fs.FileInfo
	for _, d := range listing {
		if info, err := d.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := cmp.Or(c.MaxBytes, defaultMaxBytes)
	for _, info := range entries {
		entry := filepath.Join(c.Dir, info.Name())
		room -= max(bytesIn(entry), minEntryBytes)
		if room < 0 {
			_ = os.RemoveAll(entry)
		}
	}
}

func bytesIn(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			total += info.Size()
		}
		return err
	})
	return total
}
