package codecache

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// compiler stands in for wazero, which writes a file unless it finds one.
type compiler struct {
	t        *testing.T
	file     string
	compiled int
}

func (c *compiler) use(cache Cache, wasm string) bool {
	return cache.Use([]byte(wasm), func(dir string) error {
		c.file = filepath.Join(dir, "code")
		want := bytes.Repeat([]byte(wasm), 1000)
		got, err := os.ReadFile(c.file)
		if err != nil {
			c.compiled++
			return os.WriteFile(c.file, want, 0o600)
		}
		if !bytes.Equal(got, want) {
			c.t.Errorf("the compiler was given other code than %s's", wasm)
		}
		return nil
	})
}

func (c *compiler) want(cache Cache, wasm string, compiled int) {
	c.t.Helper()
	if ok := c.use(cache, wasm); !ok || c.compiled != compiled {
		c.t.Fatalf("%s: got %t after %d compilations, want true after %d", wasm, ok, c.compiled, compiled)
	}
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	for name, damage := range map[string]func(file string) error{
		"changed":     func(file string) error { return os.WriteFile(file, bytes.Repeat([]byte("b"), 1000), 0o600) },
		"cut short":   func(file string) error { return os.Truncate(file, 10) },
		"removed":     os.Remove,
		"no checksum": func(file string) error { return os.Remove(filepath.Join(filepath.Dir(file), checksumFile)) },
	} {
		t.Run(name, func(t *testing.T) {
			cache, c := Cache{Dir: t.TempDir()}, compiler{t: t}
			c.want(cache, "a", 1)
			c.want(cache, "a", 1)
			if err := damage(c.file); err != nil {
				t.Fatal(err)
			}
			c.want(cache, "a", 2)
			c.want(cache, "a", 2)
		})
	}
}

func TestTheEntryUsedLongestAgoIsEvicted(t *testing.T) {
	cache, c := Cache{Dir: t.TempDir(), MaxBytes: 2 * minEntryBytes}, compiler{t: t}
	for i, wasm := range []string{"a", "b"} {
		c.want(cache, wasm, i+1)
		c.want(cache, wasm, i+1)
		if err := os.Chtimes(filepath.Dir(c.file), time.Time{}, time.Unix(int64(i+1), 0)); err != nil {
			t.Fatal(err)
		}
	}
	c.want(cache, "a", 2)
	c.want(cache, "c", 3)
	c.want(cache, "a", 3)
	c.want(cache, "c", 3)
	c.want(cache, "b", 4)
}

func TestConcurrentUseLeavesOneEntry(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { (&compiler{t: t}).use(cache, "a") })
	}
	group.Wait()
	(&compiler{t: t}).use(cache, "a")
	(&compiler{t: t}).want(cache, "a", 0)
	if entries, err := os.ReadDir(cache.Dir); len(entries) != 1 {
		t.Errorf("the cache holds %v (%v), want one entry", entries, err)
	}
}

func TestAFailureLeavesNothing(t *testing.T) {
	cache := Cache{Dir: t.TempDir()}
	if cache.Use(nil, func(string) error { return errors.New("not valid") }) {
		t.Error("Use reported success")
	}
	if entries, err := os.ReadDir(cache.Dir); len(entries) != 0 {
		t.Errorf("the cache holds %v (%v)", entries, err)
	}
	for _, dir := range []string{"", filepath.Join(os.DevNull, "cache")} {
		if (&compiler{t: t}).use(Cache{Dir: dir}, "a") {
			t.Errorf("Use reported success in %q", dir)
		}
	}
}

func TestUserNeverCreatesAHome(t *testing.T) {
	t.Setenv("TACK_CACHE", "")
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("HOME", filepath.Join(t.TempDir(), "absent"))
	if got := User(); got != (Cache{}) {
		t.Errorf("got %+v, want no cache", got)
	}
	t.Setenv("TACK_CACHE", "chosen")
	if got, want := User().Dir, filepath.Join("chosen", "compiled"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestATestBinaryKnowsTheCompilersVersion(t *testing.T) {
	if got := compilerVersion(); !strings.Contains(got, "v1.") {
		t.Errorf("got %q, which names no version", got)
	}
}
