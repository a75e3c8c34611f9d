package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/command/workload"
)

// podFilters are the values of --select.
var podFilters = map[string]func(*workload.View, workload.Pod) bool{
	"all":       func(*workload.View, workload.Pod) bool { return true },
	"not-ready": func(_ *workload.View, p workload.Pod) bool { return !p.Ready || p.Terminating },
	"old":       func(v *workload.View, p workload.Pod) bool { return p.Revision != v.Target() },
	"canary": func(v *workload.View, p workload.Pod) bool {
		r := v.Rollout
		return r != nil && p.Revision == r.Revision && p.Revision != r.StableRevision && !p.Unchanged
	},
}

func newRolloutPodsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "pods KIND/NAME", Short: "List a workload's pods with their revisions"}
	filter := cmd.Flags().String("select", "all",
		"Which pods: all, not-ready, old, or canary for those on a revision that is not yet stable")
	format := addOutputFlag(cmd, "table")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if podFilters[*filter] == nil {
			return usageError(cmd, errors.New("--select must be all, not-ready, old or canary"))
		}
		return nil
	}
	return runOnWorkload(cmd, (*workload.Workload).CheckRollsOut, func(cmd *cobra.Command, s connectedWorkload) error {
		view, err := s.View(cmd.Context(), "")
		if err != nil {
			return err
		}
		pods := slices.DeleteFunc(append([]workload.Pod{}, view.Pods...), func(p workload.Pod) bool {
			return !podFilters[*filter](view, p)
		})
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), pods)
		}
		rows := [][]string{{"NAME", "REVISION", "STATUS", "RESTARTS", "GROUP", "NODE"}}
		for _, p := range pods {
			state := cmp.Or(p.Waiting, "NotReady")
			if p.Terminating {
				state = "Terminating"
			} else if p.Ready {
				state = "Ready"
			}
			rows = append(rows, []string{p.Name, p.Revision, state, fmt.Sprint(p.Restarts), p.Group, p.Node})
		}
		return printTable(cmd.OutOrStdout(), rows)
	})
}
