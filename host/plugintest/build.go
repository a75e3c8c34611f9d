package plugintest

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"tack.dev/tack/host/internal/devkit/gobuild"
)

var builds sync.Map // absolute directory → func() ([]byte, error)

// Build compiles the Go plugin in dir to WebAssembly, with the go command on
// PATH, and fails the test if it cannot. Each directory is built once in a
// process.
func Build(tb testing.TB, dir string) []byte {
	tb.Helper()
	abs, err := filepath.Abs(dir)
	if err != nil {
		tb.Fatal(err)
	}
	once, _ := builds.LoadOrStore(abs, sync.OnceValues(func() ([]byte, error) { return build(abs) }))
	wasm, err := once.(func() ([]byte, error))()
	if err != nil {
		tb.Fatalf("building the plugin in %s: %v", dir, err)
	}
	return bytes.Clone(wasm)
}

func build(dir string) ([]byte, error) {
	// go test reuses a result until a file that the test looked at changes, and
	// it cannot see what a child process reads.
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == ".go" {
			_, err = os.Stat(path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Tests share the build, so the end of one must not cancel it.
	return gobuild.Module(context.Background(), dir)
}
