package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/devkit/scaffold"
)

func newPluginUpgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade DIR",
		Short: "Refresh a Go plugin's copy of the SDK",
		Long: `Upgrade replaces DIR/third_party/tack with this tack's SDK and sandbox, and raises
the versions in go.mod and go.sum to match. It needs no network, and is safe to
repeat or interrupt.

Your own files stay, and so do your edits in the copy. If Tack has changed a file
that you have edited, the command changes nothing and names the file.`,
		Example: "  tack plugin upgrade . && tack plugin test .",
		Args:    arguments("DIR"),
	}
	force := cmd.Flags().Bool("force", false, "Move such edits to a backup folder, and allow an older SDK")
	format := addOutputFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if args[0] == "" {
			return errors.New("DIR is empty; use . for this folder")
		}
		result, err := scaffold.Upgrade(args[0], *force)
		if err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), result)
		}
		printUpgraded(cmd.OutOrStdout(), args[0], result)
		return nil
	}
	return cmd
}

func printUpgraded(out io.Writer, dir string, u scaffold.Upgraded) {
	if len(u.Written)+len(u.Removed) == 0 {
		printFinding(out, fmt.Sprintf("The SDK in %s is up to date, at %s.", dir, u.To), "")
	} else {
		printFinding(out, fmt.Sprintf(
			"Upgraded the SDK in %s from %s to %s: %s written, %d removed. Next, in that folder:",
			dir, cmp.Or(u.From, "an unrecorded version"), u.To, countOf(len(u.Written), "file"), len(u.Removed)),
			"go mod tidy\ntack plugin test .")
	}
	if len(u.Kept) > 0 {
		printFinding(out, "Your own files and edits in the copy stay as they were:", strings.Join(u.Kept, "\n"))
	}
	if u.Backup != "" {
		printFinding(out, "Files that may have held your edits are saved in this folder. Delete it if none did:",
			filepath.Join(dir, u.Backup))
	}
}
