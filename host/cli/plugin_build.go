package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/controller/catalog"
	"tack.dev/tack/host/internal/devkit/gobuild"
	"tack.dev/tack/host/internal/devkit/scaffold"
	"tack.dev/tack/host/internal/util/userfile"
)

func newPluginBuildCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build DIR -o FILE",
		Short: "Compile a Go plugin to WebAssembly",
		Long: `Build compiles the Go plugin in DIR with the go command on PATH, and checks that
the sandbox can load it. The same source and Go version give the same digest. A
failed build leaves FILE as it was.`,
		Example: "  tack plugin build . -o youngest-first.wasm",
		Args:    arguments("DIR"),
	}
	output := cmd.Flags().StringP("output", "o", "",
		"File to write (default: the folder's name with .wasm, in the current folder)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return buildPlugin(cmd, args[0], cmp.Or(*output, scaffold.Name(args[0])+".wasm"))
	}
	return cmd
}

func buildPlugin(cmd *cobra.Command, dir, file string) error {
	if err := checkBuildOutput(file); err != nil {
		return err
	}
	wasm, err := gobuild.Module(cmd.Context(), dir)
	if errors.Is(err, gobuild.ErrNoSource) {
		return fmt.Errorf("%w; 'tack plugin new' starts a plugin, "+
			"and one in another language is built with its own tools", err)
	} else if err != nil {
		return err
	}
	plugin, err := loadRunner(cmd.Context(), "the module built from "+dir, wasm, lenientLimits)
	if err != nil {
		return err
	}
	defer plugin.Close()
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil { //nolint:gosec // The umask applies.
		return err
	}
	if err := userfile.Replace(file, wasm); err != nil {
		return err
	}
	printFinding(cmd.OutOrStdout(), fmt.Sprintf("Built %s: module %s, %s, serves %s.",
		file, catalog.ShortDigest(plugin.Guest().Digest()), fileSize(len(wasm)),
		listOf(plugin.Guest().Description().Hooks)), "")
	return nil
}

// checkBuildOutput keeps a mistake in -o from overwriting an unrelated file.
func checkBuildOutput(file string) error {
	if file == "json" || file == "-" {
		return fmt.Errorf("-o names the file to write, and %q is probably not one; "+
			"'tack plugin inspect FILE -o json' describes a module", file)
	}
	info, err := os.Stat(file)
	if err != nil {
		return nil // There is nothing to lose, and writing reports any other trouble.
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; give -o a name such as plugin.wasm", file)
	}
	if filepath.Ext(file) == ".wasm" || info.Size() == 0 {
		return nil
	}
	old, err := os.Open(file)
	if err != nil {
		return err
	}
	defer old.Close()
	if magic, err := io.ReadAll(io.LimitReader(old, 4)); err != nil || !bytes.Equal(magic, []byte("\x00asm")) {
		return fmt.Errorf("%s exists and is not a WebAssembly module; remove it, or give -o another name", file)
	}
	return nil
}
