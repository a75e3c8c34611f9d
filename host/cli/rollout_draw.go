package cli

import (
	"cmp"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/util/text"
)

// newViewPrinter returns a function that prints views. A JSON stream has one
// line for each view that differs from the previous view.
func newViewPrinter(out io.Writer, asJSON, stream bool) func(*workload.View) error {
	if !asJSON {
		s := screen.New(out)
		s.InPlace = s.InPlace && stream
		return func(v *workload.View) error {
			s.Draw(drawView(s, v))
			return nil
		}
	}
	var last *workload.View
	return func(v *workload.View) error {
		switch {
		case !stream:
			return printJSON(out, v)
		case reflect.DeepEqual(v, last):
			return nil
		}
		last = v
		return printJSONLine(out, v)
	}
}

var stateStyles = map[string]screen.Style{
	v1alpha1.ConditionReady: screen.Green, v1alpha1.ConditionReconciling: screen.Bold,
	v1alpha1.ConditionStalled: screen.Red, workload.Unobserved: screen.Yellow,
}

func drawView(s *screen.Screen, v *workload.View) []string {
	frame := []string{s.Paint(screen.Bold, v.Kind+" "+v.Namespace+"/"+v.Name) + drawLegend(s, v)}
	groups := map[string][]screen.Pod{}
	for _, pod := range v.Pods {
		group := cmp.Or(pod.Group, "-")
		groups[group] = append(groups[group], screen.Pod{
			Version: shortRevision(v, pod.Revision), Ready: pod.Ready, Terminating: pod.Terminating,
			Waiting: pod.Waiting,
		})
	}
	frame = append(frame, s.Rows("  ", groups)...)
	for _, c := range v.Containers {
		frame = append(frame, "  "+s.Paint(screen.Plain,
			fmt.Sprintf("%-8s %s", c.Name, joinReason(string(c.Phase), c.Message))))
	}

	return slices.Concat(frame, drawProgress(s, v), drawState(s, v), drawDrains(s, v))
}

// drawProgress draws a bar only for the spec's own template. While the spec is
// unobserved, invalid or aborted, Done counts the pods of another template.
func drawProgress(s *screen.Screen, v *workload.View) []string {
	switch {
	case v.Total == 0 || v.State == workload.Unobserved || v.Reason == v1alpha1.ReasonInvalidSpec:
		return nil
	case v.Rollout != nil && v.Rollout.Phase == v1alpha1.RolloutAborted:
		return []string{fmt.Sprintf("  %d of %d ready on the stable revision", v.Done, v.Total)}
	}
	progress := fmt.Sprintf("  %s %d of %d done", s.Bar(v.Done, v.Total), v.Done, v.Total)
	if v.Canary {
		progress += ", in the canary stage"
	}
	return []string{progress}
}

// drawState shows the workload's status, and leaves out messages that repeat
// each other.
func drawState(s *screen.Screen, v *workload.View) []string {
	frame := []string{s.Paint(stateStyles[v.State], joinReason(cmp.Or(v.Reason, v.State), v.Message))}
	if r := v.Rollout; r != nil && r.Promoted && r.Phase != v1alpha1.RolloutAborted {
		line := "Promoted: no judge or canary can hold or abort this revision"
		if slices.ContainsFunc(v.Plugins, isOfPolicy) {
			line += ", apart from a RolloutPolicy's"
		}
		frame = append(frame, s.Paint(screen.Yellow, line))
	}
	if lost := v.LostNodes(); len(lost) > 0 {
		line := "Lost nodes that count against maxUnavailable: " + text.JoinFirst(lost, maxListed)
		frame = append(frame, s.Paint(screen.Red, line))
	}
	frame = append(frame, drawPreparations(s, v)...)
	for _, plugin := range v.Plugins {
		if plugin.Reason != "" && !strings.Contains(v.Message, plugin.Reason) &&
			!strings.Contains(v.StrategyFault, plugin.Reason) {
			frame = append(frame, s.Paint(screen.Dim, plugin.Name+": "+plugin.Reason))
		}
	}
	if v.StrategyFault != "" {
		frame = append(frame, s.Paint(screen.Red, v.StrategyFault))
	}
	return frame
}

func isOfPolicy(use v1alpha1.PluginUse) bool {
	policy, _ := v1alpha1.SplitPluginName(use.Name)
	return policy != ""
}

// drawPreparations says which actions are under way, and which undos are owed.
func drawPreparations(s *screen.Screen, v *workload.View) (lines []string) {
	if v.Rollout == nil {
		return nil
	}
	all := v.Rollout.Preparations
	for i := range all[:min(len(all), maxListed)] {
		p := &all[i]
		line, style := p.Plugin+": "+rollout.DescribePreparation(p), screen.Yellow
		if p.OwesUndo && !rollout.IsUndoing(p) {
			line += "; its undo is owed"
		}
		if p.Phase == v1alpha1.PreparationFailed || p.Phase == v1alpha1.PreparationUndoFailed {
			line, style = fmt.Sprintf("%s (attempt %d)", line, p.Attempts), screen.Red
		}
		lines = append(lines, s.Paint(style, line))
	}
	if more := len(all) - maxListed; more > 0 {
		lines = append(lines, s.Paint(screen.Yellow, "and "+countOf(more, "more action")))
	}
	return lines
}

// drawDrains shows the state of drains only if a drain is waiting, or if Tack cannot govern drains as asked.
func drawDrains(s *screen.Screen, v *workload.View) []string {
	switch {
	case v.Drains == nil && v.DrainsMessage != "":
		return []string{s.Paint(screen.Red, v.DrainsMessage)}
	case v.Drains != nil && v.Drains.Blocked > 0:
		waiting := "A drain waits for " + countOf(int(v.Drains.Blocked), "pod")
		return []string{s.Paint(screen.Yellow, waiting+". "+v.DrainsMessage)}
	}
	return nil
}

// drawLegend names the revisions. It draws the stable revision first, so that
// it gets the same mark on every run.
func drawLegend(s *screen.Screen, v *workload.View) (legend string) {
	if v.Rollout == nil {
		return ""
	}
	role := "new"
	if v.Rollout.Phase == v1alpha1.RolloutAborted {
		role = "aborted"
	}
	for i, revision := range slices.Compact([]string{v.Rollout.StableRevision, v.Rollout.Revision}) {
		short := shortRevision(v, revision)
		label := short + " " + []string{"stable", role}[i]
		legend += "   " + s.Mark(screen.Pod{Version: short, Ready: true}) + " " + s.Paint(screen.Plain, label)
	}
	return legend
}

// shortRevision strips the workload's name from the start of a revision's name.
func shortRevision(v *workload.View, revision string) string {
	return cmp.Or(strings.TrimPrefix(revision, v.Name+"-"), "unknown")
}
