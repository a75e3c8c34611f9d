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
		Use:   "migrate -f FILE [--deployments]",
		Short: "Print a manifest of OpenKruise, Datadog or Kubernetes as Tack's",
		Long: `Print a manifest of OpenKruise, Datadog or Kubernetes as Tack's.

Of Kubernetes' own kinds it converts StatefulSets. With --deployments, it also turns
Deployments into CloneSets that roll in the same way, and refuses strategy Recreate.

Comments and other documents are kept. A field that Tack cannot honour is kept too,
and named on standard error. If Tack's CRDs would refuse the result, the exit status
is 1. A missing field is only a warning, as the file may be a patch.`,
		Example: "  tack migrate -f db.yaml > db.tack.yaml\n  kubectl get sts db -o yaml | tack migrate -f -\n" +
			"  tack migrate -f web.yaml --deployments > web.tack.yaml",
		Args: arguments(),
	}
	var file manifestFile
	cmd.Flags().VarP(&file, "filename", "f", "YAML or JSON of up to 32 MiB, or - for standard input")
	var options migrate.Options
	cmd.Flags().BoolVar(&options.Deployments, "deployments", false, "Also convert native Deployments, to CloneSets")
	format := addOutputFlag(cmd, "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if file == "" {
			return usageError(cmd, errors.New("missing -f FILE"))
		}
		name, content, err := userfile.Text(string(file), cmd.InOrStdin())
		if err != nil {
			return err
		}
		result, err := options.File(cmd.Context(), name, content)
		if err != nil {
			return err
		}
		if format.isJSON() {
			err = printAsList(cmd.OutOrStdout(), name, result.YAML)
		} else {
			_, err = cmd.OutOrStdout().Write(result.YAML)
		}
		return errors.Join(err, reportMigration(cmd.ErrOrStderr(), result, options))
	}
	return cmd
}

func reportMigration(out io.Writer, result migrate.Result, options migrate.Options) error {
	blocking := 0
	for _, note := range result.Notes {
		level := "warning: "
		if note.Blocking {
			level = "error: "
			blocking++
		}
		fmt.Fprintln(out, clean(level+note.String()))
	}
	if result.Changed == 0 && blocking == 0 {
		warning := "warning: nothing was changed, as no object is of a kind that Tack takes over"
		if !options.Deployments {
			warning += "; Deployments are converted only with --deployments"
		}
		fmt.Fprintln(out, warning)
	}
	if blocking > 0 {
		return fmt.Errorf("the result cannot be used as it is; fix the errors above (%d in all)", blocking)
	}
	return nil
}
