package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/duration"

	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
)

// goneState is the last state of a workload that leaves a watched list.
const goneState = "Gone"

func newRolloutListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the workloads of every kind, with their progress and what they wait for",
		Long: `List the workloads of every kind, with their progress and what they wait for.

A UnitedDeployment stands for its subsets, and a RolloutGroup for its StatefulSets. A native
DaemonSet is listed if Tack steers it, and a ContainerRecreateRequest until it ends.`,
		Example: "  tack rollout list -A --watch",
		Args:    arguments(),
	}
	flags := cmd.Flags()
	everywhere := flags.BoolP("all-namespaces", "A", false, "List the workloads of every namespace")
	watch := flags.BoolP("watch", "w", false, "Keep the list up to date until interrupted")
	labelled := flags.StringP("selector", "l", "", "List only the workloads with these labels")
	format := addOutputFlag(cmd, "table")
	cluster := addNamespacedFlags(cmd, "workloads")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		selector, err := labels.Parse(*labelled)
		if err != nil {
			return usageError(cmd, fmt.Errorf("--selector: %w", err))
		}
		ctx := cmd.Context()
		s, namespace, err := cluster.open(cmd, "plugins")
		if err != nil {
			return err
		}
		where := "namespace " + namespace
		if *everywhere {
			namespace, where = "", "any namespace"
		}
		lister, err := workload.NewLister(ctx, s.api, namespace, selector)
		if err != nil {
			return err
		}
		for _, kind := range lister.Hidden {
			fmt.Fprintf(cmd.ErrOrStderr(), "warning: you may not list %s.%s, so they are left out\n",
				kind.Resource(), kind.Group)
		}
		p := listPrinter{out: cmd.OutOrStdout(), namespaces: *everywhere, asJSON: format.isJSON()}
		if *watch {
			err = lister.Watch(ctx, s.config, p.follower())
			if errors.Is(err, context.Canceled) {
				return nil
			}
			return err
		}
		all, err := lister.List(ctx)
		switch {
		case err != nil:
			return err
		case p.asJSON:
			return printJSON(p.out, all)
		case len(all) == 0:
			fmt.Fprintf(cmd.ErrOrStderr(), "No workload of Tack's was found in %s.\n", clean(where))
			return nil
		}
		return printTable(p.out, p.rows(all))
	}
	return cmd
}

type listPrinter struct {
	out                io.Writer
	namespaces, asJSON bool
}

// rows returns a heading and a row for each workload.
func (p listPrinter) rows(all []workload.Summary) [][]string {
	rows := [][]string{{"NAMESPACE", "WORKLOAD", "STATE", "UPDATED", "READY", "STARTED", "REASON"}}
	for _, s := range all {
		var started string
		if s.Started != nil {
			started = duration.HumanDuration(time.Since(s.Started.Time)) + " ago"
		}
		rows = append(rows, []string{
			s.Namespace, s.Argument, cmp.Or(s.Reason, s.State),
			fmt.Sprint(s.Updated, "/", s.Desired), fmt.Sprint(s.Ready, "/", s.Desired), started, s.Message,
		})
	}
	if !p.namespaces {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return rows
}

// follower returns a function that shows each list of a watch. On a terminal it redraws the table. Otherwise it
// prints the workloads that have changed.
func (p listPrinter) follower() func([]workload.Summary) error {
	if terminal := screen.New(p.out); terminal.InPlace && !p.asJSON {
		return func(all []workload.Summary) error {
			var table strings.Builder
			err := printTable(&table, p.rows(all))
			terminal.Draw(strings.Split(strings.TrimSuffix(table.String(), "\n"), "\n"))
			return err
		}
	}
	var changes listChanges
	return func(all []workload.Summary) (err error) {
		first := changes.last == nil
		changed := changes.next(all)
		if p.asJSON {
			for _, s := range changed {
				err = cmp.Or(err, printJSONLine(p.out, s))
			}
			return err
		}
		// Laying out all workloads keeps the columns where they were.
		var table strings.Builder
		err = printTable(&table, p.rows(slices.Concat(changed, all)))
		lines := slices.Collect(strings.Lines(table.String()))[:1+len(changed)]
		if !first {
			lines = lines[1:]
		}
		_, failed := io.WriteString(p.out, strings.Join(lines, ""))
		return errors.Join(err, failed)
	}
}

// listChanges compares each list of a watch with the one before.
type listChanges struct{ last map[string]workload.Summary }

// next returns the workloads that are new or have changed, and then those that are gone.
func (c *listChanges) next(all []workload.Summary) (changed []workload.Summary) {
	gone := c.last
	c.last = make(map[string]workload.Summary, len(all))
	for _, s := range all {
		key := s.Namespace + "/" + s.Argument
		if !reflect.DeepEqual(s, gone[key]) {
			changed = append(changed, s)
		}
		c.last[key] = s
		delete(gone, key)
	}
	for _, key := range slices.Sorted(maps.Keys(gone)) {
		s := gone[key]
		changed = append(changed, workload.Summary{
			Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, Argument: s.Argument, State: goneState,
		})
	}
	return changed
}
