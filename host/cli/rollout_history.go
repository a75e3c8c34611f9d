package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/util/text"
)

func newRolloutHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history KIND/NAME", Short: "List the revisions that a workload still keeps"}
	which := cmd.Flags().String("revision", "", "Print the template of this revision, by number or name")
	format := addOutputFlag(cmd, "table")
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		history, err := s.History(cmd.Context())
		if err != nil {
			return err
		}
		if *which != "" {
			return printRevision(cmd, history, *which, format)
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), append(workload.History{}, history...))
		}
		rows := [][]string{{"REVISION", "NAME", "ROLE", "AGE", "IMAGES"}}
		for _, r := range history {
			var role string
			switch {
			case r.Stable:
				role = "stable"
			case r.Latest:
				role = "new"
			}
			rows = append(rows, []string{
				fmt.Sprint(r.Number), r.Name, role, duration.HumanDuration(time.Since(r.Created.Time)),
				strings.Join(r.Images(), ","),
			})
		}
		return printTable(cmd.OutOrStdout(), rows)
	})
}

func printRevision(cmd *cobra.Command, history workload.History, which string, format *outputFormat) error {
	r, err := history.Find(which)
	if err != nil {
		return err
	}
	if format.isJSON() {
		return printJSON(cmd.OutOrStdout(), r)
	}
	content, err := yaml.Marshal(r.Content)
	for line := range strings.Lines(string(content)) {
		// No escape is longer than four times what it stands for, so nothing is cut.
		fmt.Fprintln(cmd.OutOrStdout(), text.Clean(strings.TrimSuffix(line, "\n"), 4*len(line)))
	}
	return err
}

func newRolloutUndoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo KIND/NAME",
		Short: "Put an earlier template back into the spec",
		Long: `Put an earlier template back into the spec: the stable template during a rollout,
and otherwise the previous template. A GitOps tool will revert the change, so with
GitOps use abort instead.

For a RolloutGroup, it restores the template of each of the group's StatefulSets, so you
need the right to update those. It changes none of them unless all pass a dry run.`,
	}
	which := cmd.Flags().String("to-revision", "", "Number or name of the revision, from history")
	format := addOutputFlag(cmd, "text")
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		back, err := s.Undo(cmd.Context(), *which)
		if err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), back)
		}
		out := screen.New(cmd.OutOrStdout())
		out.Say(screen.Plain, fmt.Sprintf("%s has the template of revision %d (%s) again", s, back.Number, back.Name))
		if len(back.Restored) > 0 {
			out.Say(screen.Plain, "Restored: "+listOf(back.Restored))
		}
		if len(back.Skipped) > 0 {
			out.Say(screen.Yellow, "Left unchanged, as they joined after that revision: "+listOf(back.Skipped))
		}
		return nil
	})
}
