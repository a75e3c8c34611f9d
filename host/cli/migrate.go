package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/command/migrate"
	"tack.dev/tack/host/internal/util/userfile"
)

func newMigrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate -f FILE",
		Short: "Print a manifest of OpenKruise, Datadog or a native StatefulSet as Tack's",
		Long: `Print a manifest of OpenKruise, Datadog or a native StatefulSet as Tack's.

Comments and other documents are kept. A field that Tack cannot honour is kept too,
and named on standard error. If Tack's CRDs would refuse the result, the exit status
is 1. A missing field is only a warning, as the file may be a patch.`,
		Example: "  tack migrate -f db.yaml > db.tack.yaml\n  kubectl get sts db -o yaml | tack migrate -f -",
		Args:    arguments(),
	}
	var file manifestFile
	cmd.Flags().VarP(&file, "filename", "f", "YAML or JSON of up to 32 MiB, or - for standard input")
	format := addOutputFlag(cmd, "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if file == "" {
			return usageError(cmd, errors.New("missing -f FILE"))
		}
		name, content, err := userfile.Text(string(file), cmd.InOrStdin())
		if err != nil {
			return err
		}
		result, err := migrate.File(cmd.Context(), name, content)
		if err != nil {
			return err
		}
		if format.isJSON() {
			err = printAsList(cmd.OutOrStdout(), name, result.YAML)
		} else {
			_, err = cmd.OutOrStdout().Write(result.YAML)
		}
		return errors.Join(err, reportMigration(cmd.ErrOrStderr(), result))
	}
	return cmd
}

func reportMigration(out io.Writer, result migrate.Result) error {
	blocking := 0
	for _, note := range result.Notes {
		level := "warning: "
		if note.Blocking {
			level = "error: "
			blocking++
		}
		fmt.Fprintln(out, clean(level+note.String()))
	}
	if result.Changed == 0 {
		fmt.Fprintln(out, "warning: nothing was changed, as no object is of a kind that Tack takes over")
	}
	if blocking > 0 {
		return fmt.Errorf("a cluster would refuse the result; fix the errors above (%d in all)", blocking)
	}
	return nil
}
