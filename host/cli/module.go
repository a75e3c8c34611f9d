package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/guest"
	"tack.dev/tack/host/internal/sandbox"
	"tack.dev/tack/host/internal/trial"
	"tack.dev/tack/host/internal/userfile"
)

// lenientLimits are for loading a module only to look at it. This machine's speed
// says little about the manager's, which applies a Plugin's own limits.
var lenientLimits = sandbox.Limits{Timeout: 5 * time.Second, Memory: sandbox.MaxMemory}

// readModule reads a .wasm file. The name - means stdin, unless that is nil.
func readModule(file string, stdin io.Reader) ([]byte, error) {
	return userfile.Bytes(file, stdin, sandbox.MaxModuleBytes)
}

// readRunnable reads a module that is about to be shipped, and refuses one that no
// manager could load. Shipped says how, such as "pushed".
func readRunnable(cmd *cobra.Command, file, shipped string) ([]byte, error) {
	wasm, err := readModule(file, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	plugin, err := trial.Load(cmd.Context(), wasm, lenientLimits)
	if verdict, ok := errors.AsType[*guest.Error](err); ok {
		err = errors.New(verdict.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot run, so nothing was %s: %w", file, shipped, err)
	}
	return wasm, plugin.Close()
}

// loadGuest loads a file as the manager holds a plugin, in the caller's sandbox.
func loadGuest(ctx context.Context, box *sandbox.Sandbox, file string, options guest.Options) (*guest.Plugin, error) {
	wasm, err := readModule(file, nil)
	if err != nil {
		return nil, err
	}
	plugin, err := guest.Load(ctx, box, wasm, options)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", file, err)
	}
	return plugin, nil
}

// loadTrialFile loads a file for cases to be tried on.
func loadTrialFile(ctx context.Context, file string, limits sandbox.Limits) (*trial.Plugin, error) {
	wasm, err := readModule(file, nil)
	if err != nil {
		return nil, err
	}
	return loadTrial(ctx, file, wasm, limits)
}

// loadTrial is loadTrialFile for a module in memory. The name is for errors.
func loadTrial(ctx context.Context, name string, wasm []byte, limits sandbox.Limits) (*trial.Plugin, error) {
	plugin, err := trial.Load(ctx, wasm, limits)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", name, err)
	}
	return plugin, nil
}

func wireForm(plugin *guest.Plugin) string {
	if plugin.Packed() {
		return "packed"
	}
	return "json"
}
