package random

import (
	"maps"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

// maxVaried is how many of an item's signals, and how many of its actions, get choices of their own.
// A row of the genome has no room for more.
const maxVaried = 4

// addReports gives an item its pod's conditions, the signals that the example's items have, and the
// states of some actions.
func (s *source) addReports(item *abi.Item, q question, index int, d *chooser) {
	hasPod, now := !item.Created.IsZero(), q.header.Now
	if models := guest.Items(q.example); len(models) > 0 {
		item.Signals = samples(models, index, hasPod, now, d)
	}
	if !hasPod {
		return
	}
	item.Conditions = s.conditions.draw(d)
	for _, name := range q.actions[:min(len(q.actions), maxVaried)] {
		state := abi.ActionState{
			Phase: pick(d, "", "", "", abi.ActionRunning, abi.ActionSucceeded, abi.ActionFailed),
			Since: now.Add(-pick(d, spans...)),
		}
		if state.Phase == "" {
			continue
		}
		if state.Phase == abi.ActionFailed {
			state.Message = "the pod answered with status 500"
		}
		if item.Actions == nil {
			item.Actions = map[string]abi.ActionState{}
		}
		item.Actions[name] = state
	}
}

// samples returns a sample of each signal that any of the models has. The simplest has the value of
// the model at the same index, so that requests stay near a state that makes sense to the plugin.
func samples(models []abi.Item, index int, hasPod bool, now time.Time, d *chooser) map[string]abi.Signal {
	signals := map[string]abi.Signal{}
	for i := range models {
		for name := range models[i].Signals {
			signals[name] = abi.Signal{Error: "the item has no pod"}
		}
	}
	if len(signals) == 0 {
		return nil
	}
	if !hasPod {
		return signals
	}
	at := now.Add(-pick(d, 0, time.Second, time.Minute))
	for i, name := range slices.Sorted(maps.Keys(signals)) {
		var usual float64
		if value := models[index%len(models)].Signals[name].Value; value != nil {
			usual = *value
		}
		sample := func(value float64) abi.Signal { return abi.Signal{Value: &value, SampledAt: at} }
		signals[name] = sample(usual)
		if i < maxVaried {
			signals[name] = pick(d, sample(usual), sample(usual), sample(0), sample(1), sample(-1), sample(1e12),
				abi.Signal{Error: "connection refused", SampledAt: at},
				abi.Signal{Error: "there is no sample since the last disruption or action"})
		}
	}
	return signals
}
