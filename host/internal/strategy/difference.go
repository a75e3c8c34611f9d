package strategy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/text"
)

// maxListed is how many names or sizes of one answer a difference shows.
const maxListed = 5

// difference says how a shadow's answer differs from the enforced one in what
// it decides, or else is empty. Reason, state and requeue time do not count.
func (t *trial) difference(response abi.Response) string {
	var ours, theirs string
	switch got := response.(type) {
	case *abi.AllocateResponse:
		if want, ok := t.enforced.(*abi.AllocateResponse); ok {
			ours, theirs = contrastSizes(got.Sizes, want.Sizes)
		}
	case *abi.SelectResponse:
		if want, ok := t.enforced.(*abi.SelectResponse); ok {
			ours, theirs = contrastNames(got.Names, want.Names)
		}
	case *abi.JudgeResponse:
		if want, ok := t.enforced.(*abi.JudgeResponse); ok {
			ours, theirs = sumUp(got), sumUp(want)
			if t.counterpart == "" {
				// A judge joins the built-in and cannot replace it.
				ours = sumUp(want, got)
			}
		}
	}
	if ours == theirs {
		return ""
	}
	return text.Clean(fmt.Sprintf("%s, where %s has %s", ours, cmp.Or(t.counterpart, "the built-in"), theirs), abi.MaxReasonBytes)
}

// contrastSizes shows the subsets in which two answers differ.
func contrastSizes(a, b map[string]int) (string, string) {
	var inA, inB []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if a[name] != b[name] {
			inA, inB = append(inA, fmt.Sprintf("%s=%d", name, a[name])), append(inB, fmt.Sprintf("%s=%d", name, b[name]))
		}
	}
	return abridge(inA), abridge(inB)
}

// contrastNames shows two lists from near where they part.
func contrastNames(a, b []string) (string, string) {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same < maxListed {
		return abridge(a), abridge(b)
	}
	lead := fmt.Sprintf("the same %d and then ", same)
	return lead + abridge(a[same:]), lead + abridge(b[same:])
}

func abridge(list []string) string {
	switch {
	case len(list) == 0:
		return "none"
	case len(list) > maxListed:
		return fmt.Sprintf("[%s and %d more]", strings.Join(list[:maxListed], " "), len(list)-maxListed)
	}
	return "[" + strings.Join(list, " ") + "]"
}

// sumUp shows the ruling of some judges. A target matters only if they proceed.
func sumUp(responses ...*abi.JudgeResponse) string {
	ruling := rollout.Ruling{Verdict: abi.VerdictProceed}
	for _, response := range responses {
		hear(&ruling, response, rollout.Wait{})
	}
	if ruling.Verdict == abi.VerdictProceed && ruling.Target != nil {
		return fmt.Sprintf("proceed to %d", *ruling.Target)
	}
	return string(ruling.Verdict)
}
