package strategy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/util/text"
)

// maxListed is how many names or sizes a difference shows from each answer.
const maxListed = 5

// difference describes how a shadow's answer differs from the enforced answer, or returns "" if
// both decide the same. The reason, the state and the requeue time are not compared.
func (t *shadowCall) difference(response abi.Response) string {
	var ours, theirs string
	switch got := response.(type) {
	case *abi.AllocateResponse:
		if want, ok := t.enforced.(*abi.AllocateResponse); ok {
			ours, theirs = contrastSizes(got.Sizes, want.Sizes)
		}
	case *abi.SelectResponse:
		if want, ok := t.enforced.(*abi.SelectResponse); ok {
			ours, theirs = contrastSelections(got, want, t.question.purpose)
		}
	case *abi.JudgeResponse:
		if want, ok := t.enforced.(*abi.JudgeResponse); ok {
			ours, theirs = summarizeVerdicts(got), summarizeVerdicts(want)
			if t.counterpart == "" {
				// A plugin's verdict is combined with the built-in judge's and never replaces it.
				ours = summarizeVerdicts(want, got)
			}
		}
	}
	if ours == theirs {
		return ""
	}
	message := fmt.Sprintf("%s, where %s has %s", ours, cmp.Or(t.counterpart, "the built-in"), theirs)
	return text.Clean(message, abi.MaxReasonBytes)
}

// contrastSizes shows the subsets in which two answers differ.
func contrastSizes(a, b map[string]int) (string, string) {
	var inA, inB []string
	for _, name := range slices.Sorted(maps.Keys(a)) {
		if a[name] != b[name] {
			inA = append(inA, fmt.Sprintf("%s=%d", name, a[name]))
			inB = append(inB, fmt.Sprintf("%s=%d", name, b[name]))
		}
	}
	return abridge(inA), abridge(inB)
}

// contrastSelections shows two answers' names and, if those differ too, their actions. The order of
// actions means nothing, and neither does the order of the pods that a drain may take.
func contrastSelections(a, b *abi.SelectResponse, purpose abi.Purpose) (string, string) {
	namesA, namesB := a.Names, b.Names
	if purpose == abi.PurposeEvict {
		namesA, namesB = slices.Sorted(slices.Values(namesA)), slices.Sorted(slices.Values(namesB))
	}
	inA, inB := contrastNames(namesA, namesB)
	if actionsA, actionsB := contrastNames(listActions(a), listActions(b)); actionsA != actionsB {
		inA, inB = inA+" with actions "+actionsA, inB+" with actions "+actionsB
	}
	return inA, inB
}

// listActions returns an answer's actions in the form NAME(ITEM) or NAME(ITEM,PEER), sorted.
func listActions(response *abi.SelectResponse) []string {
	var list []string
	for _, a := range response.Actions {
		list = append(list, a.Name+"("+strings.TrimSuffix(a.Item+","+a.Peer, ",")+")")
	}
	slices.Sort(list)
	return list
}

// contrastNames shows two lists. A long common prefix is replaced by its length.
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

// summarizeVerdicts describes the combined ruling of some judges. A target is shown only if the
// ruling is to proceed.
func summarizeVerdicts(responses ...*abi.JudgeResponse) string {
	ruling := rollout.Ruling{Verdict: abi.VerdictProceed}
	for _, response := range responses {
		mergeVerdict(&ruling, response, rollout.Wait{})
	}
	if ruling.Verdict == abi.VerdictProceed && ruling.Target != nil {
		return fmt.Sprintf("proceed to %d", *ruling.Target)
	}
	return string(ruling.Verdict)
}
