package guest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"tack.dev/tack/abi"
)

// Check returns an *Error with ReasonInvalidDecision unless resp is a legal answer to req. An
// answer may name more candidates than the budget, or a target above the total, because the host
// applies those limits afterwards.
func Check(req abi.Request, resp abi.Response) error {
	if err := checkAnswer(req, resp); err != nil {
		return err
	}
	remarks := resp.Remarks()
	switch state := remarks.State; {
	case remarks.RequeueAfterSeconds < 0:
		return invalid("requeueAfterSeconds is %d and cannot be negative", remarks.RequeueAfterSeconds)
	case len(state) > abi.MaxStateBytes:
		return invalid("state is %d bytes, over the limit of %d", len(state), abi.MaxStateBytes)
	case len(state) > 0 && (!json.Valid(state) || !utf8.Valid(state)):
		return invalid("state is not valid JSON")
	}
	return nil
}

func checkAnswer(req abi.Request, resp abi.Response) error {
	switch req := req.(type) {
	case *abi.AllocateRequest:
		if resp, ok := resp.(*abi.AllocateResponse); ok && resp != nil {
			return checkSizes(req, resp.Sizes)
		}
	case *abi.SelectRequest:
		if resp, ok := resp.(*abi.SelectResponse); ok && resp != nil {
			return cmp.Or(checkNames(req.Items, resp.Names), checkActions(req, resp.Actions))
		}
	case *abi.JudgeRequest:
		if resp, ok := resp.(*abi.JudgeResponse); ok && resp != nil {
			return checkVerdict(resp)
		}
	}
	return invalid("there is no answer to %s", req.Hook())
}

func checkVerdict(resp *abi.JudgeResponse) error {
	const verdicts = "proceed, hold, pause or abort"
	switch resp.Verdict {
	case abi.VerdictProceed, abi.VerdictHold, abi.VerdictPause, abi.VerdictAbort:
	case "":
		return invalid("the answer has no verdict; it must be %s", verdicts)
	default:
		return invalid("unknown verdict %.64q; it must be %s", resp.Verdict, verdicts)
	}
	if resp.Target != nil && *resp.Target < 0 {
		return invalid("target is %d and cannot be negative", *resp.Target)
	}
	return nil
}

func checkNames(items []abi.Item, names []string) error {
	// An answer nearly always keeps the candidates' order. One walk then checks the answer, without
	// building an index.
	matched := 0
	for i := 0; i < len(items) && matched < len(names); i++ {
		if items[i].Candidate && items[i].Name == names[matched] {
			matched++
		}
	}
	if matched == len(names) {
		return nil
	}

	index := make(map[string]int, len(items))
	for i := range items {
		index[items[i].Name] = i
	}
	named := make([]bool, len(items))
	for _, name := range names {
		i, known := index[name]
		switch {
		case !known:
			return invalid("the answer names the unknown item %.253q", name)
		case !items[i].Candidate:
			return invalid("the answer names %q, which is not a candidate", name)
		case named[i]:
			return invalid("the answer names %q twice", name)
		}
		named[i] = true
	}
	return nil
}

func checkSizes(req *abi.AllocateRequest, sizes map[string]int) error {
	known := make(map[string]bool, len(req.Subsets))
	minimums := 0
	for _, subset := range req.Subsets {
		known[subset.Name] = true
		if subset.Exact != nil {
			minimums += *subset.Exact
		} else {
			minimums += subset.Min
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		if !known[name] {
			return invalid("the answer gives a size to the unknown subset %.253q", name)
		}
	}

	total := 0
	withRoom := -1 // the index of the first subset that could take more replicas
	for i := range req.Subsets {
		subset := &req.Subsets[i]
		size, given := sizes[subset.Name]
		if !given {
			return invalid("the answer gives no size to subset %q", subset.Name)
		}
		if err := checkSize(req, subset, size, minimums <= req.Replicas); err != nil {
			return err
		}
		total += size
		hasRoom := !subset.Blocked && subset.Exact == nil && (subset.Max == nil || size < *subset.Max)
		if withRoom < 0 && hasRoom {
			withRoom = i
		}
	}

	adaptive := req.Mode == abi.ModeAdaptive || req.Mode == abi.ModeReserve
	switch {
	case total > req.Replicas && req.Mode != abi.ModeReserve, total < req.Replicas && !adaptive:
		return invalid("the sizes sum to %d, not to the %d replicas", total, req.Replicas)
	case total < req.Replicas && withRoom >= 0:
		return invalid("the sizes sum to %d of the %d replicas, though subset %q has room",
			total, req.Replicas, req.Subsets[withRoom].Name)
	}
	return nil
}

func checkSize(req *abi.AllocateRequest, subset *abi.Subset, size int, minimumsFit bool) error {
	// A subset with reserved pods may stay as it is, whatever its bounds.
	reserving := req.Mode == abi.ModeReserve && subset.Reserved > 0
	switch {
	case size < 0:
		return invalid("subset %q gets %d, and a size cannot be negative", subset.Name, size)
	case subset.Exact != nil:
		if size != *subset.Exact {
			return invalid("subset %q gets %d, not its exact size of %d", subset.Name, size, *subset.Exact)
		}
	case subset.Max != nil && size > max(*subset.Max, subset.Min) && (!reserving || size > subset.Size):
		return invalid("subset %q gets %d, above its maximum of %d", subset.Name, size, *subset.Max)
	case minimumsFit && size < subset.Min && (!reserving || size < subset.Size):
		return invalid("subset %q gets %d, below its minimum of %d", subset.Name, size, subset.Min)
	case req.Mode != abi.ModeReserve && size > req.Replicas:
		return invalid("subset %q gets %d, more than the %d replicas", subset.Name, size, req.Replicas)
	case size > req.Replicas+subset.Min:
		return invalid("subset %q gets %d, more than the %d replicas plus its minimum of %d",
			subset.Name, size, req.Replicas, subset.Min)
	}
	return nil
}
