package strategy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/internal/rollout"
)

// Selection asks the strategies to choose among a workload's candidates.
type Selection struct {
	Purpose abi.Purpose
	Items   []abi.Item
	// Budget is shown to the strategies. Select does not apply it.
	Budget int
	// Settings are the settings of the built-in strategy.
	Settings json.RawMessage
}

// Choice is the answer after the built-in strategy and every plugin have been asked.
type Choice struct {
	// Items are the selected candidates, in the order to act on them. They must not be modified.
	Items []abi.Item
	// Reason is the explanation of the last plugin that gave one or that selected nothing.
	Reason string

	// actions are those that the plugins ask for. answered is true if every strategy has had its say.
	actions  []askedAction
	answered bool
	// prepared are those of Items that wait for no action.
	prepared []abi.Item
	// asked is true if Advance called Select. refusal is why admission then held a member back.
	asked   bool
	refusal rollout.Wait
}

// IsAnswered reports whether every strategy has had its say. If not, no items means "not known yet".
func (c *Choice) IsAnswered() bool { return c.answered }

// wanted names the selected items, and then those that are only to be prepared so far.
func (c *Choice) wanted() []string {
	names := make([]string, 0, len(c.Items))
	for i := range c.Items {
		names = append(names, c.Items[i].Name)
	}
	for _, action := range c.actions {
		if !slices.Contains(names, action.Item) {
			names = append(names, action.Item)
		}
	}
	return names
}

// Select asks the built-in strategy to order the candidates, and then lets each plugin narrow or
// reorder the previous answer. Nothing is selected while a plugin blocks the workload, except that
// a failed plugin blocks neither a scale-down nor the rollback after an abort.
func (p *Decider) Select(ctx context.Context, s Selection) (Choice, error) {
	if p.mustWait(s.Purpose) {
		return Choice{}, nil
	}
	request := &abi.SelectRequest{
		Common: p.header(), Purpose: s.Purpose, Budget: s.Budget, Items: candidatesFirst(s.Items),
	}
	request.Settings = s.Settings
	builtIn, err := builtin.Select(request)
	if err != nil {
		return Choice{}, fmt.Errorf("built-in select: %w", err)
	}
	p.engine.observeBuiltin(request, &builtIn)
	// The first chosen entries of items are the selection so far.
	items, chosen := narrow(request.Items, builtIn.Names), len(builtIn.Names)
	var reason string
	var actions []askedAction
	// unnamed has the items that go on only for the sake of their actions, so that later plugins can veto those.
	unnamed := sets.Set[string]{}
	request.Items = items
	if chosen > 0 {
		p.offerToShadows(nil, s.Purpose, request, &builtIn)
	}
	for _, a := range p.enforcing {
		if chosen == 0 || !a.serves(abi.HookSelect, s.Purpose) {
			continue
		}
		request.Items = items
		if response, ok := p.ask(ctx, a, s.Purpose, request).(*abi.SelectResponse); ok {
			p.offerToShadows(a, s.Purpose, request, response)
			names := slices.Clip(response.Names)
			for _, action := range response.Actions {
				actions = append(actions, askedAction{a.name(), action})
				if !slices.Contains(names, action.Item) {
					names = append(names, action.Item)
					unnamed.Insert(action.Item)
				}
			}
			items, chosen = narrow(items, names), len(names)
			if response.Reason != "" || len(response.Names) == 0 {
				reason = a.quote(response.Reason, "selects nothing for now")
			}
		} else if p.mustWait(s.Purpose) {
			return Choice{}, nil
		}
	}
	choice := Choice{Items: items[:chosen], Reason: reason, answered: true}
	if len(actions) > 0 {
		choice.actions = slices.DeleteFunc(actions, func(a askedAction) bool {
			return findItem(choice.Items, a.Item) == nil
		})
		choice.Items = slices.DeleteFunc(slices.Clone(choice.Items), func(item abi.Item) bool {
			return unnamed.Has(item.Name)
		})
	}
	return choice, nil
}

// mustWait reports whether a plugin prevents any selection for a purpose in this reconcile.
func (p *Decider) mustWait(purpose abi.Purpose) bool {
	if purpose == abi.PurposeEvict {
		return p.evictionBlocker() != nil
	}
	for _, a := range p.enforcing {
		if !a.isAsked(abi.HookSelect, purpose) {
			continue
		}
		if purpose == abi.PurposeRemove {
			if a.blocks() && a.fault.transient && a.mayServe(abi.HookSelect, purpose) {
				return true
			}
		} else if a.blocks() && (a.fault.transient || !p.Aborted()) {
			return true
		}
	}
	return false
}

// candidatesFirst returns the items in the order that the ABI promises. Items are expensive to
// copy, so the function returns its argument if that is in order already.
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

// narrow returns the named items in the order of names, followed by the other items with Candidate
// cleared. Every name must be that of a distinct item. If nothing would change, narrow returns its
// argument.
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
