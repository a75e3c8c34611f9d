package strategy

import (
	"context"
	"encoding/json"
	"fmt"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/internal/rollout"
)

// Selection asks which candidates may go.
type Selection struct {
	Purpose abi.Purpose
	Items   []abi.Item
	// Budget is shown to the strategies. Select does not apply it.
	Budget int
	// Settings are the built-in's.
	Settings json.RawMessage
}

// Choice is the answer of a whole chain.
type Choice struct {
	// Items are the chosen candidates, first to go first. They must not be modified.
	Items []abi.Item
	// Reason is the explanation of the last plugin that had a say, if any.
	Reason string

	// asked says that Advance put the question at all, and refusal why it then could
	// not release the next of the items.
	asked   bool
	refusal rollout.Wait
}

// Select has the built-in order the candidates and each plugin narrow the
// previous answer. It chooses nothing while a plugin holds the workload, except
// that a failure does not stand in the way of an abort.
func (p *Pass) Select(ctx context.Context, s Selection) (Choice, error) {
	if p.mustWait() {
		return Choice{}, nil
	}
	request := &abi.SelectRequest{Common: p.header(), Purpose: s.Purpose, Budget: s.Budget, Items: candidatesFirst(s.Items)}
	request.Settings = s.Settings
	standard, err := builtin.Select(request)
	if err != nil {
		return Choice{}, fmt.Errorf("built-in select: %w", err)
	}
	p.engine.observeBuiltin(request, &standard)
	items, chosen, reason := narrow(request.Items, standard.Names), len(standard.Names), ""
	if request.Items = items; chosen > 0 {
		p.offerToShadows(nil, s.Purpose, request, &standard)
	}
	for _, a := range p.advisers {
		if chosen == 0 || !a.serves(abi.HookSelect, s.Purpose) {
			continue
		}
		request.Items = items
		if response, ok := p.ask(ctx, a, s.Purpose, request).(*abi.SelectResponse); ok {
			p.offerToShadows(a, s.Purpose, request, response)
			items, chosen = narrow(items, response.Names), len(response.Names)
			if response.Reason != "" || chosen == 0 {
				reason = a.quote(response.Reason, "selects nothing for now")
			}
		} else if p.mustWait() {
			return Choice{}, nil
		}
	}
	return Choice{Items: items[:chosen], Reason: reason}, nil
}

// mustWait reports whether a plugin keeps anything from being selected.
func (p *Pass) mustWait() bool {
	for _, a := range p.advisers {
		if a.holds() && (a.fault.passing || !p.Aborted()) {
			return true
		}
	}
	return false
}

// candidatesFirst returns the items in the order that the ABI promises. Items are
// dear to copy, so like narrow it returns its argument if that will do.
func candidatesFirst(items []abi.Item) []abi.Item {
	leading := 0
	for leading < len(items) && items[leading].Candidate {
		leading++
	}
	if len(items) > 0 && !hasCandidate(items[leading:]) {
		return items
	}
	sorted := make([]abi.Item, 0, len(items))
	for _, candidate := range []bool{true, false} {
		for i := range items {
			if items[i].Candidate == candidate {
				sorted = append(sorted, items[i])
			}
		}
	}
	return sorted
}

// narrow returns the named items in that order, and then the others, which are
// no longer candidates. The names are distinct and all name items.
func narrow(items []abi.Item, names []string) []abi.Item {
	inPlace := 0
	for inPlace < len(names) && items[inPlace].Name == names[inPlace] {
		inPlace++
	}
	if inPlace == len(names) && !hasCandidate(items[inPlace:]) {
		return items
	}
	place := make(map[string]int, len(names))
	for i, name := range names {
		place[name] = i
	}
	narrowed := make([]abi.Item, len(names), len(items))
	for i := range items {
		if at, ok := place[items[i].Name]; ok {
			narrowed[at] = items[i]
		} else {
			narrowed = append(narrowed, items[i])
			narrowed[len(narrowed)-1].Candidate = false
		}
	}
	return narrowed
}

func hasCandidate(items []abi.Item) bool {
	for i := range items {
		if items[i].Candidate {
			return true
		}
	}
	return false
}
