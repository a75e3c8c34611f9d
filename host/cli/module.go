package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/userfile"
)

// lenientLimits are for loading a module only to inspect it. This machine's
// speed says little about the manager's machine, where the Plugin's own limits
// apply.
var lenientLimits = sandbox.Limits{Timeout: 5 * time.Second, Memory: sandbox.MaxMemory}

// readModule reads a .wasm file. The name - means stdin, unless that is nil. The
// name rules means the built-in plugin, unless there is such a file.
func readModule(file string, stdin io.Reader) ([]byte, error) {
	if file == v1alpha1.BuiltinRules && !isFile(file) {
		return rules.Module(), nil
	}
	return userfile.Bytes(file, stdin, sandbox.MaxModuleBytes)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// readRunnable reads a module that is about to be published, and refuses it if
// no manager could load it. The argument shipped is the verb for the error
// message, such as "pushed".
func readRunnable(cmd *cobra.Command, file, shipped string) ([]byte, error) {
	wasm, err := readModule(file, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	if rules.IsModule(wasm) {
		return nil, fmt.Errorf("%s is part of the manager, so nothing was %s; "+
			"the chart creates its Plugin, which has source: {builtin: %[1]s}", file, shipped)
	}
	plugin, err := runner.Load(cmd.Context(), wasm, lenientLimits)
	if verdict, ok := errors.AsType[*guest.Error](err); ok {
		err = errors.New(verdict.Message)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot run, so nothing was %s: %w", file, shipped, err)
	}
	return wasm, plugin.Close()
}

// loadGuest loads a file into the caller's sandbox, as the manager loads a
// plugin.
func loadGuest(ctx context.Context, box *sandbox.Sandbox, file string, options guest.Options) (*guest.Plugin, error) {
	wasm, err := readModule(file, nil)
	if err != nil {
		return nil, err
	}
	options.Builtin = rules.Builtin()
	plugin, err := guest.Load(ctx, box, wasm, options)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", file, err)
	}
	return plugin, nil
}

// loadRunnerFile loads a file for running cases.
func loadRunnerFile(ctx context.Context, file string, limits sandbox.Limits) (*runner.Plugin, error) {
	wasm, err := readModule(file, nil)
	if err != nil {
		return nil, err
	}
	return loadRunner(ctx, file, wasm, limits)
}

// loadRunner is like loadRunnerFile, for a module in memory. The name is used
// in errors.
func loadRunner(ctx context.Context, name string, wasm []byte, limits sandbox.Limits) (*runner.Plugin, error) {
	plugin, err := runner.LoadWith(ctx, wasm, limits, rules.Builtin())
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
