package cli

import (
	"strings"

	"github.com/kylelemons/godebug/diff"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
)

// diffContext is how many unchanged lines are shown around a change.
const diffContext = 3

func newRolloutDiffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "diff KIND/NAME", Short: "Show what the running rollout changes, or what the last one did",
	}
	which := cmd.Flags().String("revision", "",
		"Compare with this revision, by number or name, and not the stable or previous one")
	format := addOutputFlag(cmd, "text")
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		if err := s.AwaitSets(cmd.Context(), managerTimeout); err != nil {
			return err
		}
		from, to, err := s.Compare(cmd.Context(), *which)
		if err != nil {
			return err
		}
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), map[string]workload.Revision{"from": from, "to": to})
		}
		var sides [2][]string
		for i, r := range []workload.Revision{from, to} {
			content, err := yaml.Marshal(r.Content)
			if err != nil {
				return err
			}
			sides[i] = strings.Split(strings.TrimSpace(string(content)), "\n")
		}
		out := screen.New(cmd.OutOrStdout())
		out.Say(screen.Bold, "--- "+from.Name)
		out.Say(screen.Bold, "+++ "+to.Name)
		printChanges(out, diff.DiffChunks(sides[0], sides[1]))
		return nil
	})
}

func printChanges(out *screen.Screen, chunks []diff.Chunk) {
	for i, chunk := range chunks {
		for _, line := range chunk.Deleted {
			out.Say(screen.Red, "-"+line)
		}
		for _, line := range chunk.Added {
			out.Say(screen.Green, "+"+line)
		}
		after, before := 0, 0
		if len(chunk.Added)+len(chunk.Deleted) > 0 {
			after = diffContext
		}
		if i < len(chunks)-1 {
			before = diffContext
		}
		for j, line := range chunk.Equal {
			if j < after || j >= len(chunk.Equal)-before {
				out.Say(screen.Plain, " "+line)
			} else if j == after {
				out.Say(screen.Dim, "…")
			}
		}
	}
}
