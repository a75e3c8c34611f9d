package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kinds"
)

// managerTimeout is how long a command waits for the manager by default.
const managerTimeout = 30 * time.Second

func newRolloutGroup() *cobra.Command {
	group := newGroup("rollout", "Watch and control the rollout of a workload",
		newRolloutListCommand(),
		newRolloutStatusCommand(),
		newRolloutPodsCommand(),
		newRolloutHistoryCommand(),
		newRolloutDiffCommand(),
		newRolloutUndoCommand(),
		newRolloutRestartCommand(),
		newRolloutVerbCommand(v1alpha1.VerbPause, "Pause a rollout, so that no further update starts"),
		newRolloutVerbCommand(v1alpha1.VerbResume, "Continue a rollout that a user or a judge has paused"),
		newRolloutVerbCommand(v1alpha1.VerbPromote,
			"Overrule the judges, and pass a canary; budgets and partitions still apply"),
		newRolloutVerbCommand(v1alpha1.VerbAbort,
			"Go back to the stable revision, leaving the spec as it is; a ds or an rg only stops"),
		newRolloutVerbCommand(v1alpha1.VerbRetry, "Start an aborted rollout again"),
		newRolloutFreezeCommand("freeze",
			true, "Stop an ExtendedDaemonSet from replacing pods and from creating pods on new nodes"),
		newRolloutFreezeCommand("unfreeze", false, "End a freeze"),
	)
	group.Long = group.Short + ".\n\nKIND is " + kinds.ShortNames(true) +
		" or a resource's full name. Status also takes crr."
	return group
}

func newRolloutVerbCommand(verb v1alpha1.RolloutVerb, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   string(verb) + " KIND/NAME",
		Short: short,
		Long: short + `.

The command waits until the manager has handled the request. It exits 1 if the
rollout's phase does not allow the request, or if the request would change nothing.`,
	}
	timeout := cmd.Flags().Duration("timeout", managerTimeout, "How long to wait for the manager")
	var force bool
	if verb == v1alpha1.VerbPromote {
		cmd.Flags().BoolVar(&force, "force", false, "Promote even if nothing could start now")
	}
	format := addOutputFlag(cmd, "text")
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		rollout, err := s.Request(cmd.Context(), verb, force, *timeout)
		if err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), rollout)
		}
		out := screen.New(cmd.OutOrStdout())
		out.Say(screen.Plain, fmt.Sprintf("%s is %s", s, joinReason(string(rollout.Phase), rollout.Reason)))
		if verb == v1alpha1.VerbAbort && s.Kind().AbortOnlyStops {
			out.Say(screen.Plain, "The abort only stops the rollout. "+
				"Updated pods stay, as Kubernetes makes them from the spec. "+
				"To go back: tack rollout undo "+s.Argument())
		}
		return nil
	})
}

func newRolloutFreezeCommand(name string, on bool, short string) *cobra.Command {
	cmd := &cobra.Command{Use: name + " eds/NAME", Short: short}
	format := addOutputFlag(cmd, "text")
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		if err := s.Freeze(cmd.Context(), on); err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), map[string]bool{"frozen": on})
		}
		state := "is no longer frozen"
		if on {
			state = "is frozen"
		}
		fmt.Fprintln(cmd.OutOrStdout(), s, state)
		return nil
	})
}
