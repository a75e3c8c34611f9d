package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/utils/clock"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/scenario"
)

// maxNamed is how many pods or places a line of the timeline names.
const maxNamed = 3

func printSimulation(out io.Writer, r *scenario.Report) error {
	fmt.Fprintf(out, "%s %s: %s, %s in %s, changed at %s\n\n",
		r.Kind, r.Name, countOf(r.Pods, "pod"), countOf(r.Nodes, "node"), countOf(r.Zones, "zone"),
		r.Start.Format(time.RFC3339))

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TIME\tUPDATED\tUNAVAILABLE\tPHASE\tREPLACING\tREASON")
	for _, step := range r.Timeline {
		printSimulatedStep(table, r.OnePerNode, step)
	}
	if err := table.Flush(); err != nil {
		return err
	}

	about := ""
	if r.Approximate {
		about = "about "
	}
	fmt.Fprintf(out, "\n%s after %s%s: %s\n", r.Outcome, about, simulatedTime(r.DurationSeconds), clean(r.Reason))
	for _, drain := range r.Drains {
		fmt.Fprintln(out, clean(describeSimulatedDrain(drain)))
	}
	if r.NotGoverned != "" {
		fmt.Fprintln(out, clean(r.NotGoverned))
	}
	for _, owed := range r.UndosOwed {
		fmt.Fprintln(out, "Not undone:", clean(owed))
	}
	for _, use := range r.Plugins {
		if use.Shadow != nil {
			fmt.Fprintln(out, clean(describeShadow(use)))
		}
	}
	_, err := fmt.Fprintf(out, "Worst unavailability: %d of %s, at %s\n",
		r.WorstUnavailable, countOf(r.Pods, "pod"), simulatedTime(r.WorstAtSeconds))
	return err
}

// printSimulatedStep prints a line for each note, and then one for the state of the rollout.
func printSimulatedStep(table io.Writer, onePerNode bool, step scenario.Step) {
	at := simulatedTime(step.Seconds)
	for _, note := range step.Notes {
		if step.OnlyNotes || step.Reason == "" || !strings.HasSuffix(note, step.Reason) {
			fmt.Fprintf(table, "%s\t\t\t\t\t[%s]\n", at, clean(note))
		}
	}
	if step.OnlyNotes {
		return
	}
	reason := step.Reason
	if len(step.Events) > 0 {
		reason = "[" + strings.Join(step.Events, ", ") + "] " + reason
	}
	fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%s\t%s\n", at, step.Updated, step.Unavailable, step.Phase,
		clean(describeReplaced(onePerNode, step.Replaced)), clean(reason))
}

func describeSimulatedDrain(d scenario.DrainReport) string {
	evicted := "no pod"
	if len(d.Evicted) > maxNamed {
		evicted = countOf(len(d.Evicted), "pod")
	} else if len(d.Evicted) > 0 {
		evicted = strings.Join(d.Evicted, ", ")
	}
	if !d.Drained {
		return fmt.Sprintf("Drain of %s: stuck, having evicted %s; %s", d.Node, evicted, d.Reason)
	}
	took := simulatedTime(d.EndSeconds - d.StartSeconds)
	return fmt.Sprintf("Drain of %s: took %s and evicted %s", d.Node, took, evicted)
}

func describeShadow(use v1alpha1.PluginUse) string {
	line := "Shadow " + use.Name + ": " + countOf(int(use.Shadow.Differences), "difference")
	if last := use.Shadow.LastDifference; last != "" {
		line += "; the last was " + last
	}
	parts := []string{line}
	for _, question := range slices.Sorted(maps.Keys(use.Shadow.Failing)) {
		parts = append(parts, question+" fails: "+use.Shadow.Failing[question])
	}
	return strings.Join(parts, "; ")
}

// describeReplaced names a few pods, or a daemon's nodes. If there are more, it
// counts them by zone. A UnitedDeployment's pods are always counted by subset.
// The pods that a drain has taken are marked.
func describeReplaced(onePerNode bool, replaced []scenario.Pod) string {
	var parts []string
	counts := map[string]int{}
	for _, pod := range replaced {
		mark := ""
		if pod.Drained {
			mark = " (drain)"
		}
		switch {
		case pod.Subset != "" || len(replaced) > maxNamed:
			counts[cmp.Or(pod.Subset, pod.Zone, "no zone")+mark]++
		case !onePerNode:
			parts = append(parts, pod.Name+mark)
		default:
			parts = append(parts, cmp.Or(pod.Node, pod.Name)+mark)
		}
	}
	for _, place := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d in %s", counts[place], place))
	}
	if len(parts) > maxNamed {
		return fmt.Sprintf("%d in %d places", len(replaced), len(parts))
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

// simulatedTime converts seconds since the change to a rounded duration.
func simulatedTime(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second)
}

// progressInterval is how long a simulation runs before it prints its progress.
const progressInterval = 10 * time.Second

// newProgressPrinter returns a function that prints the progress of a slow
// simulation, once per progressInterval.
func newProgressPrinter(out io.Writer, wall clock.PassiveClock) func(scenario.Step, int) {
	said := wall.Now()
	return func(step scenario.Step, pods int) {
		if wall.Since(said) >= progressInterval {
			said = wall.Now()
			fmt.Fprintf(out, "Still simulating: %d of %s updated at %s.\n",
				step.Updated, countOf(pods, "pod"), simulatedTime(step.Seconds))
		}
	}
}
