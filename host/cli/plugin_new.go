package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/scaffold"
)

func newPluginNewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new DIR --hook HOOK",
		Short: "Start a plugin in Go, with a working strategy and its tests",
		Long: `New makes a Go module in DIR, which must be missing or empty. It holds a small
strategy for the hook, cases, a Go test, and a copy of Tack's SDK and sandbox.
The plugin is named after the folder.

  allocate   how many replicas go in each subset?
  select     which of these may go now, and in what order?
  judge      how far may this rollout go?`,
		Example: "  tack plugin new youngest-first --hook select",
		Args:    arguments("DIR"),
	}
	hook := cmd.Flags().String("hook", "", "What the plugin decides: "+hookChoices)
	format := addOutputFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		dir := args[0]
		switch {
		case *hook == "":
			return errors.New("--hook is required: " + hookChoices)
		case dir == "":
			return errors.New("DIR is empty; use . for this folder")
		}
		files, err := scaffold.Write(dir, abi.Hook(*hook))
		if err != nil {
			return err
		}
		name := scaffold.Name(dir)
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), map[string]any{"name": name, "hook": *hook, "dir": dir, "files": files})
		}
		printFinding(cmd.OutOrStdout(),
			fmt.Sprintf("Made plugin %s in %s. Its strategy is in main.go. Next, in that folder:", name, dir),
			fmt.Sprintf("tack plugin test .\ntack plugin build . -o %s.wasm\ntack plugin install %[1]s %[1]s.wasm",
				name))
		return nil
	}
	return cmd
}
