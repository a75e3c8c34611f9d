// Package gobuild compiles a plugin that is written in Go.
package gobuild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoSource means that a folder holds no Go package.
var ErrNoSource = errors.New("has no .go files")

// Module compiles the main package in dir to WebAssembly, with the go command
// on PATH. The result does not depend on where the folder is, so the same
// source and Go version give the same digest.
func Module(ctx context.Context, dir string) ([]byte, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plugin's folder: %w", err)
	}
	if !slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".go" }) {
		return nil, fmt.Errorf("%s %w", dir, ErrNoSource)
	}
	scratch, err := os.MkdirTemp("", "tack-plugin-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	file := filepath.Join(scratch, "plugin.wasm")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-o",
		file, ".")
	cmd.Dir = dir
	// WebAssembly has no cgo, but a module records the setting.
	cmd.Env = append(cmd.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("building a plugin needs the go command on PATH; install Go 1.26 or later")
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("go build failed in %s (%w):\n%s",
			dir, err, strings.ReplaceAll(string(bytes.TrimSpace(output)), "\t", "    "))
	}
	return os.ReadFile(file)
}
