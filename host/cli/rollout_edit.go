package cli

import (
	"time"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
)

func newRolloutRestartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restart KIND/NAME",
		Short: "Replace every pod, under the rules of any rollout",
		Long: `Replace every pod, under the rules of any rollout: budgets, partitions, plugins and policies.

Like kubectl, it puts the time into an annotation of the pod template. For a RolloutGroup, it
edits each StatefulSet. It refuses a rollout that is paused or aborted.`,
	}
	e := addEditFlags(cmd)
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		edited, err := s.Restart(cmd.Context(), time.Now(), e.options)
		if err != nil {
			return err
		}
		return e.print(cmd, s, edited, "has a new revision that restarts its pods")
	})
}

func newSetGroup() *cobra.Command {
	return newGroup("set", "Change a part of a workload's pod template", newSetImageCommand())
}

func newSetImageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "image KIND/NAME CONTAINER=IMAGE...",
		Short: "Change the images of a workload's containers",
		Long: `Change the images of a workload's containers and init containers. The name * stands for
all that are not named. For a RolloutGroup, it edits each StatefulSet that has such a container.`,
		Example: "  tack set image clone/web web=nginx:1.29 && tack rollout status clone/web --watch",
	}
	e := addEditFlags(cmd)
	var images workload.Images
	runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		edited, err := s.SetImages(cmd.Context(), images, e.options)
		if err != nil {
			return err
		}
		return e.print(cmd, s, edited, "has "+images.String())
	})
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := arguments("KIND/NAME", "CONTAINER=IMAGE")(cmd, args[:min(len(args), 2)])
		if err == nil {
			images, err = workload.ParseImages(args[1:])
		}
		return err
	}
	return cmd
}

// editFlags are the flags of the commands that edit a pod template.
type editFlags struct {
	options workload.EditOptions
	format  *outputFormat
}

func addEditFlags(cmd *cobra.Command) *editFlags {
	e := &editFlags{}
	cmd.Flags().StringVar(&e.options.ChangeCause, "change-cause", "", "Why, for 'tack rollout history'")
	cmd.Flags().BoolVar(&e.options.DryRun, "dry-run", false, "Have the API server check the edit, and store nothing")
	e.format = addOutputFlag(cmd, "text")
	return e
}

func (e *editFlags) print(cmd *cobra.Command, s connectedWorkload, edited workload.Edited, result string) error {
	if e.format.isJSON() {
		return printJSON(cmd.OutOrStdout(), edited)
	}
	switch {
	case !edited.Changed:
		result += " already"
	case e.options.DryRun:
		result += " (dry run)"
	}
	out := screen.New(cmd.OutOrStdout())
	out.Say(screen.Plain, s.String()+" "+result)
	if len(edited.Sets) > 0 {
		out.Say(screen.Plain, "StatefulSets: "+listOf(edited.Sets))
	}
	if edited.Changed && !e.options.DryRun {
		out.Say(screen.Plain, "To follow the rollout: tack rollout status "+s.Argument()+" --watch")
	}
	return nil
}
