package casefile

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
)

// checkRequest refuses a request that the host would never send, so that a
// mistake in a file is not blamed on the plugin.
func checkRequest(req abi.Request) error {
	if version := req.Header().ABI; version < 0 || version > abi.Version {
		return fmt.Errorf("the request is for ABI %d and this Tack speaks %d", version, abi.Version)
	}
	switch r := req.(type) {
	case *abi.AllocateRequest:
		return checkAllocate(r)
	case *abi.SelectRequest:
		var purposes []abi.Purpose
		for _, info := range abi.Purposes() {
			purposes = append(purposes, info.Purpose)
		}
		if r.Purpose != "" && !slices.Contains(purposes, r.Purpose) {
			return fmt.Errorf("unknown purpose %.64q; it must be %s", r.Purpose, text.Alternatives(purposes))
		}
		return checkItems(r.Items, "budget", r.Budget)
	case *abi.JudgeRequest:
		return checkItems(r.Items, "total", r.Total)
	}
	return nil
}

func checkAllocate(req *abi.AllocateRequest) error {
	if !slices.Contains([]abi.Mode{"", abi.ModeEven, abi.ModeBounded, abi.ModeAdaptive, abi.ModeReserve}, req.Mode) {
		return fmt.Errorf("unknown mode %.64q; it must be even, bounded, adaptive or reserve", req.Mode)
	}
	seen := names{}
	for i, s := range req.Subsets {
		if err := seen.add("subsets", i, s.Name); err != nil {
			return err
		}
		for _, count := range []*int{s.Exact, &s.Min, s.Max, &s.Size, &s.Ready, &s.Reserved, &s.Default} {
			if count == nil {
				continue
			}
			if err := checkCount(fmt.Sprintf("a count of subset %.253q", s.Name), *count); err != nil {
				return err
			}
		}
	}
	return checkCount("replicas", req.Replicas)
}

func checkItems(items []abi.Item, field string, count int) error {
	seen := names{}
	for i := range items {
		if err := seen.add("items", i, items[i].Name); err != nil {
			return err
		}
		if err := checkItem(&items[i]); err != nil {
			return fmt.Errorf("item %.253q: %w", items[i].Name, err)
		}
	}
	return checkCount(field, count)
}

func checkItem(item *abi.Item) error {
	phases := []abi.ActionPhase{abi.ActionRunning, abi.ActionSucceeded, abi.ActionFailed}
	for _, name := range slices.Sorted(maps.Keys(item.Actions)) {
		if phase := item.Actions[name].Phase; !slices.Contains(phases, phase) {
			return fmt.Errorf("action %.63q has the phase %.64q; it must be %s", name, phase, text.Alternatives(phases))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(item.Signals)) {
		if signal := item.Signals[name]; (signal.Value == nil) == (signal.Error == "") {
			return fmt.Errorf("signal %.63q must have either a value or an error", name)
		}
	}
	return nil
}

func checkCount(what string, count int) error {
	if count < 0 || count > math.MaxInt32 {
		return fmt.Errorf("%s is %d; it must be from 0 to %d", what, count, math.MaxInt32)
	}
	return nil
}

// names maps each name seen so far to its index in the list.
type names map[string]int

func (n names) add(list string, index int, name string) error {
	if name == "" {
		return fmt.Errorf("%s[%d] has no name", list, index)
	}
	if first, repeated := n[name]; repeated {
		return fmt.Errorf("%s[%d] and %[1]s[%[3]d] are both named %.253[4]q", list, first, index, name)
	}
	n[name] = index
	return nil
}
