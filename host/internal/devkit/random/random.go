// Package random tests a plugin on seeded random requests that the manager could really send. If a
// request makes the plugin crash or answer illegally, the package shrinks that request.
package random

import (
	"context"
	"fmt"
	"math/rand/v2"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/plugin/guest"
)

// Search says what to try. The same Search always tries the same requests.
type Search struct {
	Hook        abi.Hook
	Description abi.Description
	// Examples are requests that the plugin answers. Their settings, subset names, labels,
	// signals and actions are reused. Without examples, requests have no settings.
	Examples []abi.Request
	Seed     uint64
	Count    int
	Ask      func(context.Context, abi.Request) runner.Outcome
}

// Result is what a search found.
type Result struct {
	// Asked counts requests, up to the first failure and without the shrinking.
	Asked int
	// Refused counts the requests that the plugin rejected with an error of its own, which is
	// allowed. Refusal is the first such error.
	Refused int
	Refusal error
	// Failing is a small request that gets Failure, or nil.
	Failing abi.Request
	Failure runner.Outcome
}

// Run searches until the first failure. A plugin's failure is in the Result, never in the error.
func (s Search) Run(ctx context.Context) (Result, error) {
	var result Result
	source := newSource(s.Hook, s.Description, s.Examples)
	if len(source.purposes) == 0 {
		return result, nil
	}
	r := rand.New(rand.NewPCG(s.Seed, 0))
	var current genome
	var past history
	for result.Asked < s.Count {
		if current == nil || r.IntN(3) == 0 {
			current, past = newGenome(r), history{}
		} else {
			advance(current, r)
			past.elapsed += spans[r.IntN(len(spans))]
		}
		req := source.request(current, past)
		outcome := s.Ask(ctx, req)
		result.Asked++
		switch {
		case outcome.Err == nil:
			if state := outcome.Response.Remarks().State; string(state) == "null" {
				past.state = nil
			} else if state != nil {
				past.state = state
			}
		case runner.Reason(outcome.Err) == "":
			return result, fmt.Errorf("asking %s: %w", s.Hook, outcome.Err)
		case outcome.Refused:
			result.Refused++
			if result.Refusal == nil {
				result.Refusal = outcome.Err
			}
		default:
			result.Failing, result.Failure = req, outcome
			s.shrink(ctx, source, current, past, &result)
			var err error
			result.Failing, err = guest.Trim(result.Failing, s.Description)
			return result, err
		}
	}
	return result, nil
}

// advance changes a genome so that it describes the same workload at a later time.
func advance(p genome, r *rand.Rand) {
	copy(p[0][identityLength:], newRow(r))
	for i := 1; i < len(p); i++ {
		if r.IntN(2) == 0 {
			p[i] = newRow(r)
		}
	}
}

// Shrinking makes at most maxTries calls. A call that times out counts as timeoutCost calls.
const (
	maxTries    = 1500
	timeoutCost = 150
)

// shrink replaces the result's failure with ever simpler requests that fail for the same reason.
func (s Search) shrink(ctx context.Context, source *source, p genome, past history, result *Result) {
	tries, reason := 0, runner.Reason(result.Failure.Err)
	fails := func(p genome, past history) bool {
		tries++
		if tries > maxTries || ctx.Err() != nil {
			return false
		}
		req := source.request(p, past)
		outcome := s.Ask(ctx, req)
		if runner.Reason(outcome.Err) == guest.ReasonTimedOut {
			tries += timeoutCost
		}
		if outcome.Refused || runner.Reason(outcome.Err) != reason {
			return false
		}
		result.Failing, result.Failure = req, outcome
		return true
	}
	for _, simpler := range []history{{}, {elapsed: past.elapsed}} {
		if fails(p, simpler) {
			past = simpler
			break
		}
	}
	shrink(p, func(p genome) bool { return fails(p, past) })
}
