package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/explain"
	"tack.dev/tack/host/internal/command/screen"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/util/text"
)

// maxListed is how many names the text shows from a long list. The JSON output has them all.
const maxListed = 8

func printReport(out *screen.Screen, view *workload.View, report *explain.Report) {
	out.Say(screen.Bold, view.Kind+" "+view.Namespace+"/"+view.Name)
	for _, line := range drawState(out, view) {
		fmt.Fprintln(out.Out, line)
	}
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			out.Say(screen.Plain, "")
			out.Say(screen.Bold, heading)
		}
		for _, line := range lines {
			out.Say(screen.Plain, "  "+line)
		}
	}
	if report.Limits != nil {
		section("Budget", describeBudget(report.Limits, view))
	}
	section("Drains", describeDrains(view, report.Limits))
	section("Policies", describePolicies(report.Policies))
	section("Strategies", describeAnswers(report.Answers))
	if len(report.LeftOut)+len(report.Unsampled) == 0 {
		if report.Limits != nil {
			section("After Tack's limits", describeCuts(report.Limits))
		}
		section("Next", describeNext(report))
	}
	section("Caveats", report.Caveats)
}

func describeBudget(l *explain.Limits, view *workload.View) []string {
	sum := "No budget limits how many can be updated at once."
	if l.MaxUnavailable != nil {
		spent, left := countOf(l.Spent, "pod")+" are unavailable", "no"
		if l.Spent == 1 {
			spent = "1 pod is unavailable"
		}
		if len(view.LostNodes()) > 0 {
			spent += " or lost with a node"
		}
		if l.Budget > 0 {
			left = strconv.Itoa(l.Budget)
		}
		sum = fmt.Sprintf("maxUnavailable is %d and %s, so %s more can be updated.", *l.MaxUnavailable, spent, left)
		if view.Kind == v1alpha1.KindRolloutGroup {
			sum = fmt.Sprintf("%s, so maxUnavailable and maxUnavailableSets allow %s more to be updated.", spent, left)
		}
	}
	lines := []string{sum}
	if l.Outgoing > 0 {
		surge := countOf(l.Outgoing, "pod")
		lines = append(lines, "The surge is "+surge+". An old pod goes for each that is available.")
	}
	if l.SurgeRoom > 0 && l.Begun < l.Members {
		lines = append(lines, "maxSurge leaves room to start "+countOf(l.SurgeRoom, "successor")+" first.")
	}
	return append(lines, byCause("Unavailable, ", l.Unavailable)...)
}

// describeDrains says which pods a node drain may evict as things stand, and which it waits for. The limits may
// be nil.
func describeDrains(view *workload.View, l *explain.Limits) []string {
	if view.DrainsMessage == "" {
		return nil
	}
	lines := []string{strings.TrimSuffix(view.DrainsMessage, ".") + "."}
	if view.Drains == nil {
		return lines
	}
	var pods, blocked []explain.Member
	for _, pod := range view.Pods {
		state, wait := "Guarded", "the pod is guarded"
		switch {
		case !pod.Ready || pod.Terminating:
			continue
		case pod.Evictable:
			state, wait = "Marked evictable", "no eviction is allowed now"
		case view.Kind == v1alpha1.KindCloneSet:
			wait = "Tack moves the pod itself"
		}
		pods = append(pods, explain.Member{Name: pod.Name, Why: state})
		if l != nil && slices.Contains(l.Draining, pod.Name) && (!pod.Evictable || view.Drains.Allowed == 0) {
			blocked = append(blocked, explain.Member{Name: pod.Name, Why: wait})
		}
	}
	slices.SortStableFunc(pods, func(a, b explain.Member) int { return strings.Compare(a.Why, b.Why) })
	return slices.Concat(lines, byCause("", pods), byCause("A drain waits, as ", blocked))
}

func describePolicies(policies []explain.Policy) (lines []string) {
	for _, policy := range policies {
		lines = append(lines, "RolloutPolicy "+policy.Name+" adds "+strings.Join(policy.Plugins, ", ")+".")
	}
	return lines
}

func describeAnswers(answers []explain.Answer) (lines []string) {
	width := len(abi.HookAllocate) + 1
	for i := range answers {
		width = max(width, len(questionOf(&answers[i])))
	}
	for i := range answers {
		lines = append(lines, describeAnswer(&answers[i], width)...)
	}
	return lines
}

func questionOf(a *explain.Answer) string {
	if a.Purpose == "" || a.Purpose == abi.PurposeUpdate {
		return string(a.Hook)
	}
	return string(a.Hook) + " " + string(a.Purpose)
}

// describeAnswer pads the question to width.
func describeAnswer(a *explain.Answer, width int) []string {
	said := a.Failure
	switch r := a.Response.(type) {
	case *abi.AllocateResponse:
		var sizes []string
		for _, name := range slices.Sorted(maps.Keys(r.Sizes)) {
			sizes = append(sizes, fmt.Sprintf("%s=%d", name, r.Sizes[name]))
		}
		said = strings.Join(sizes, " ")
	case *abi.SelectResponse:
		said = joinReason(fmt.Sprintf("%d of %d", len(r.Names), a.Candidates), text.JoinFirst(r.Names, maxListed))
	case *abi.JudgeResponse:
		said = string(r.Verdict)
		if r.Target != nil {
			said += fmt.Sprintf(", up to %d", *r.Target)
		}
	}
	lines := []string{fmt.Sprintf("%-*s %-14s %s", width, questionOf(a), cmp.Or(a.Plugin, "(built-in)"), said)}
	detail := func(format string, args ...any) {
		lines = append(lines, strings.Repeat(" ", width+16)+fmt.Sprintf(format, args...))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Signals)) {
		detail("%s", describeSignal(name, a.Signals[name]))
	}
	for _, line := range describeItemSignals(a.ItemSignals) {
		detail("%s", line)
	}
	if r, ok := a.Response.(*abi.SelectResponse); ok {
		for _, action := range r.Actions {
			if action.Peer == "" {
				detail("asks for action %s for %s", action.Name, action.Item)
			} else {
				detail("asks for action %s for %s with peer %s", action.Name, action.Item, action.Peer)
			}
		}
	}
	if a.Response != nil {
		remarks := a.Response.Remarks()
		if remarks.Reason != "" {
			detail("because: %s", remarks.Reason)
		}
		if remarks.RequeueAfterSeconds > 0 {
			detail("ask again in %s", time.Duration(min(remarks.RequeueAfterSeconds, 1<<31))*time.Second)
		}
	}
	return lines
}

func describeSignal(name string, signal abi.Signal) string {
	if signal.Value == nil {
		return fmt.Sprintf("signal %s has no value: %s", name, signal.Error)
	}
	return fmt.Sprintf("signal %s = %g", name, *signal.Value)
}

// describeItemSignals returns a line for each of a signal's results, which names the items that have that
// result. Errors come first, as only the first results are shown.
func describeItemSignals(byItem map[string]map[string]abi.Signal) (lines []string) {
	results := map[string][]explain.Member{}
	for _, failed := range []bool{true, false} {
		for _, item := range slices.Sorted(maps.Keys(byItem)) {
			for name, signal := range byItem[item] {
				if failed == (signal.Value == nil) {
					results[name] = append(results[name], explain.Member{Name: item, Why: describeSignal(name, signal)})
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		all := byCause("", results[name])
		lines = append(lines, all[:min(len(all), maxListed)]...)
		if more := len(all) - maxListed; more > 0 {
			lines = append(lines, "signal "+name+" has "+countOf(more, "more result")+"; -o json shows all")
		}
	}
	return lines
}

func describeCuts(l *explain.Limits) []string {
	progress := fmt.Sprintf("%d of %d are updated or being updated.", l.Begun, l.Members)
	if l.Target != nil {
		progress += fmt.Sprintf(" The judges allow %d.", *l.Target)
	}
	if l.Partition > 0 {
		progress += fmt.Sprintf(" The partition keeps %d back.", l.Partition)
	}
	lines := []string{progress}
	switch {
	case l.Unasked != "":
		lines = append(lines, "Nothing is selected, as "+strings.TrimSuffix(l.Unasked, ".")+".")
	case len(l.Approved) > 0:
		lines = append(lines, "Updating now: "+text.JoinFirst(l.Approved, maxListed))
	case len(l.Cut) == 0:
		lines = append(lines, "Nothing is updated, as the strategies selected nothing.")
	}
	return append(lines, byCause("Held back, as ", l.Cut)...)
}

func describeNext(report *explain.Report) (lines []string) {
	var writes []explain.Member
	for _, w := range report.Writes {
		what := w.Kind
		if w.Subresource != "" {
			what = "the " + w.Subresource + " of " + what
		}
		writes = append(writes, explain.Member{Name: w.Name, Why: w.Verb + " " + what})
	}
	lines = byCause("The manager would now ", writes)
	if len(lines) == 0 {
		lines = []string{"There is nothing to write."}
	}
	if at := report.NextTimer; at != nil {
		wait := at.Sub(report.Time).Round(time.Second)
		return append(lines, fmt.Sprintf("The next timer is in %s, at %s.", wait, at.Format(time.RFC3339)))
	}
	return append(lines, "No timer is set: the next reconcile follows a change.")
}

// byCause returns a line for each cause, in order of first mention.
func byCause(prefix string, members []explain.Member) (lines []string) {
	names := map[string][]string{}
	for _, m := range members {
		if names[m.Why] == nil {
			lines = append(lines, m.Why)
		}
		names[m.Why] = append(names[m.Why], m.Name)
	}
	for i, why := range lines {
		lines[i] = prefix + why + ": " + text.JoinFirst(names[why], maxListed)
	}
	return lines
}
