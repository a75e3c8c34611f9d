package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/command/adopt"
	"tack.dev/tack/host/internal/util/userfile"
)

// maxRestartLines bounds the list of pods, which for a daemon has one on every node.
const maxRestartLines = 20

type adoptOptions struct {
	file          manifestFile
	backup        string
	dryRun        bool
	allowRestarts bool
	timeout       time.Duration
	format        outputFormat
	cluster       connection
}

func newAdoptCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "adopt KIND/NAME [-f FILE]",
		Short: "Move a running workload to Tack without restarting its pods",
		Long: `Move a running workload to Tack without restarting its pods.

KIND is deployments.apps, statefulsets.apps, clonesets.apps.kruise.io,
statefulsets.apps.kruise.io, uniteddeployments.apps.kruise.io or
extendeddaemonsets.datadoghq.com. A Deployment becomes a CloneSet.

It first says which pods would restart, and what else refers to the old kind. Then it
saves the old objects to a file, deletes them without their pods and claims, creates
Tack's, and waits until the workload is Ready. If it is interrupted, run it again.`,
		Example: "  tack adopt statefulsets.apps/db --dry-run\n" +
			"  tack adopt deployments.apps/web -o yaml > web.tack.yaml\n" +
			"  tack adopt statefulsets.apps.kruise.io/db -f db.yaml -o yaml > db.tack.yaml",
		Args: arguments("KIND/NAME"),
	}
	o := &adoptOptions{format: outputFormat{value: "text", choices: []string{"text", "yaml", "json"}}}
	flags := cmd.Flags()
	flags.VarP(&o.file, "filename", "f",
		"Manifest of the workload, of up to 32 MiB, or - for standard input (default the live object)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Check and show the plan, but change nothing")
	flags.BoolVar(&o.allowRestarts, "allow-restarts", false, "Move the workload even if pods would restart")
	flags.StringVar(&o.backup, "backup", "", "File for the old objects (default NAMESPACE.NAME.KIND.backup.yaml)")
	flags.DurationVar(&o.timeout, "timeout", 10*time.Minute, "How long the move may take, until the workload is Ready")
	flags.VarP(&o.format, "output", "o", "Output format: text, or yaml or json for the manifest to keep in git")
	o.cluster = addNamespacedFlags(cmd, "workload")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) }
	return cmd
}

func (o *adoptOptions) run(cmd *cobra.Command, argument string) error {
	request, err := o.request(cmd, argument)
	if err != nil {
		return err
	}
	config, err := o.cluster.connect(cmd.Context(), request.Source.TackResources()...)
	if err != nil {
		return err
	}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	api, err := newClient(config, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	request.Namespace, err = o.cluster.namespace()
	if err != nil {
		return err
	}
	request.Backup = cmp.Or(o.backup, request.Source.DefaultBackup(request.Namespace))
	plan, err := adopt.Prepare(cmd.Context(), api, request)
	if err != nil {
		return err
	}

	progress := cmd.ErrOrStderr()
	if o.format.value == "text" {
		progress = cmd.OutOrStdout()
	}
	printFindings(progress, request, plan)
	if err := plan.Refusal(); err != nil {
		return err
	}
	// The manifest comes first, as it is needed even if the workload does not become Ready.
	switch o.format.value {
	case "yaml":
		_, err = cmd.OutOrStdout().Write(plan.Manifest)
	case "json":
		err = printAsList(cmd.OutOrStdout(), argument, plan.Manifest)
	}
	if err != nil || len(plan.Steps) == 0 {
		return err
	}
	if o.dryRun {
		fmt.Fprintln(progress, "This is a dry run. The move would:")
		for _, step := range plan.Steps {
			fmt.Fprintln(progress, "  "+clean(step.Description))
		}
		return nil
	}
	return o.move(cmd.Context(), progress, request, plan)
}

func (o *adoptOptions) request(cmd *cobra.Command, argument string) (request adopt.Request, err error) {
	switch {
	case o.timeout <= 0:
		return request, errors.New("--timeout must be more than 0")
	case o.backup == userfile.Stdin:
		return request, errors.New("--backup must be a file, as an interrupted move resumes from it")
	case o.file == "" && cmd.Flags().Changed("filename"):
		return request, errors.New("-f needs the name of a file")
	}
	request.AllowRestarts = o.allowRestarts
	request.Source, err = adopt.ParseSource(argument)
	if err == nil && o.file != "" {
		request.ManifestName, request.Manifest, err = userfile.Text(string(o.file), cmd.InOrStdin())
	}
	return request, err
}

func (o *adoptOptions) move(ctx context.Context, progress io.Writer, request adopt.Request, plan *adopt.Plan) error {
	limited, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	fmt.Fprintln(progress, "Moving:")
	err := plan.Run(limited, func(step string) { fmt.Fprintln(progress, "  "+clean(step)) })
	const again = "run the same command again to go on"
	switch {
	case err == nil:
		fmt.Fprintln(progress, request.Source.Target(), "is Ready.")
		return nil
	case ctx.Err() != nil:
		return errors.New("interrupted; " + again)
	case limited.Err() != nil:
		return fmt.Errorf("--timeout of %s has passed: %w\n%s", o.timeout, err, again)
	}
	return fmt.Errorf("%w\nonce that is fixed, %s", err, again)
}

func printFindings(out io.Writer, request adopt.Request, plan *adopt.Plan) {
	switch {
	case len(plan.Steps) == 0:
		fmt.Fprintln(out, request.Source.Target(), "is Ready, and the old workload is gone. There is nothing to do.")
	case plan.Moved:
		fmt.Fprintln(out, request.Source.Target(), "exists, and the old workload is gone.")
	case plan.Resumed:
		fmt.Fprintln(out, clean("Resuming the move that is saved in "+request.Backup+"."))
	}
	if plan.Moved {
		return
	}
	var restarting, held []string
	for _, restart := range plan.Restarts {
		if restart.Held == "" {
			restarting = append(restarting, restart.Pod+": "+restart.Reason)
		} else {
			held = append(held, fmt.Sprintf("%s: %s (kept by %s)", restart.Pod, restart.Reason, restart.Held))
		}
	}
	if len(restarting) == 0 {
		fmt.Fprintln(out, "No pod would restart.")
	}
	printPods(out, "would restart:", restarting)
	printPods(out, "would keep running for now, despite a difference:", held)
	for _, note := range plan.Notes {
		fmt.Fprintln(out, clean("note: "+note))
	}
}

func printPods(out io.Writer, heading string, lines []string) {
	if len(lines) == 0 {
		return
	}
	fmt.Fprintln(out, countOf(len(lines), "pod"), heading)
	for _, line := range lines[:min(len(lines), maxRestartLines)] {
		fmt.Fprintln(out, "  "+clean(line))
	}
	if more := len(lines) - maxRestartLines; more > 0 {
		fmt.Fprintln(out, "  and", more, "more")
	}
}
