package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/util/text"
)

func newRolloutHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history KIND/NAME", Short: "List a workload's revisions, and how their rollouts went"}
	which := cmd.Flags().String("revision", "",
		"Print the timelines and the template of this revision, by number or name")
	format := addOutputFlag(cmd, "table")
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		history, err := s.History(cmd.Context())
		if err != nil {
			return err
		}
		if *which != "" {
			return printRevision(cmd.OutOrStdout(), history, *which, format)
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), append(workload.History{}, history...))
		}
		return printHistory(cmd.OutOrStdout(), history, time.Now())
	})
}

// printHistory prints each revision with its last rollout, and then the other rollouts, if any are known.
func printHistory(out io.Writer, history workload.History, now time.Time) error {
	rolloutColumns := []string{"STARTED", "DURATION", "OUTCOME", "CHANGE-CAUSE"}
	rows := [][]string{append([]string{"REVISION", "NAME", "ROLE", "AGE", "IMAGES"}, rolloutColumns...)}
	for _, r := range history {
		var role string
		switch {
		case r.Stable:
			role = "stable"
		case r.Latest:
			role = "new"
		}
		last := rollout.Timeline{ChangeCause: r.ChangeCause}
		if len(r.Rollouts) > 0 {
			last = r.Rollouts[len(r.Rollouts)-1]
		}
		rows = append(rows, append([]string{
			fmt.Sprint(r.Number), r.Name, role, duration.HumanDuration(now.Sub(r.Created.Time)),
			strings.Join(r.Images(), ","),
		}, rolloutCells(last, now)...))
	}
	earlier := history.EarlierRollouts()
	if err := printTable(out, rows); err != nil || len(earlier) == 0 {
		return err
	}
	fmt.Fprintln(out, "\nEarlier rollouts:")
	rows = [][]string{append([]string{"NAME"}, rolloutColumns...)}
	for _, t := range earlier {
		rows = append(rows, append([]string{t.Revision}, rolloutCells(t, now)...))
	}
	return printTable(out, rows)
}

// printRevision prints a revision's template as YAML, after its timelines as comments.
func printRevision(out io.Writer, history workload.History, which string, format *outputFormat) error {
	r, deleted := history.Deleted(which)
	if !deleted {
		var err error
		if r, err = history.Find(which); err != nil {
			return err
		}
	}
	if format.isJSON() {
		return printJSON(out, r)
	}
	for _, t := range r.Rollouts {
		for _, line := range describeTimeline(t, time.Now()) {
			fmt.Fprintln(out, strings.TrimSpace("# "+clean(line)))
		}
	}
	if deleted {
		fmt.Fprintln(out, "# The revision has been deleted, so its template is no longer known.")
		return nil
	}
	content, err := yaml.Marshal(r.Content)
	for line := range strings.Lines(string(content)) {
		// No escape is longer than four times what it stands for, so nothing is cut.
		fmt.Fprintln(out, text.Clean(strings.TrimSuffix(line, "\n"), 4*len(line)))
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
		if back.Warning != "" {
			out.Say(screen.Yellow, "Warning: "+back.Warning)
		}
		return nil
	})
}
