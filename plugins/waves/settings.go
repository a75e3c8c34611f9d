package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"tack.dev/tack/abi/sdk"
)

type settings struct {
	// Steps are the sizes to stop at, each written as 1, "10%" or {target: "10%", soak: 1h}. The
	// remaining members are updated after the last step.
	Steps []json.RawMessage `json:"steps"`
	// Soak is how long a step must stay available, unless it has its own.
	Soak sdk.Duration `json:"soak"`
	// MaxRestarts is how often an updated member may restart. Requested restarts do not count.
	MaxRestarts int `json:"maxRestarts"`
	// Deadline is how long updated members may be unavailable while no other member becomes
	// available. Zero means no limit.
	Deadline sdk.Duration `json:"deadline"`
}

// step is one size that the rollout stops at.
type step struct {
	amount  int
	percent bool
	soak    time.Duration
}

// size is the step's share of the members, rounded up.
func (s step) size(total int) int {
	if s.percent {
		return (total*s.amount + 99) / 100
	}
	return min(s.amount, total)
}

func (s step) String() string {
	if s.percent {
		return strconv.Itoa(s.amount) + "%"
	}
	return strconv.Itoa(s.amount)
}

func (s settings) steps() ([]step, error) {
	switch soak := s.Soak.Duration; {
	case s.MaxRestarts < 0:
		return nil, fmt.Errorf("maxRestarts is %d; it must be 0 or more", s.MaxRestarts)
	case s.Steps == nil:
		return []step{{1, false, soak}, {10, true, soak}, {50, true, soak}}, nil
	case len(s.Steps) == 0:
		return nil, errors.New(`steps is empty; list at least one, such as [1, "10%", "50%"]`)
	}
	steps := make([]step, len(s.Steps))
	// A count and a percentage cannot be compared until the total is known.
	largest := map[bool]int{}
	for i, raw := range s.Steps {
		next, err := parseStep(raw, s.Soak)
		if err != nil {
			return nil, fmt.Errorf("steps[%d] is %.64s; %w", i, raw, err)
		}
		if next.amount < largest[next.percent] {
			return nil, fmt.Errorf("steps[%d] is smaller than an earlier step; "+
				"each is the total updated so far, so list them in rising order", i)
		}
		steps[i], largest[next.percent] = next, next.amount
	}
	return steps, nil
}

func parseStep(raw json.RawMessage, soak sdk.Duration) (step, error) {
	long := struct {
		Target json.RawMessage `json:"target"`
		Soak   sdk.Duration    `json:"soak"`
	}{Soak: soak}
	if bytes.HasPrefix(raw, []byte("{")) {
		decoder := json.NewDecoder(bytes.NewReader(raw))
		decoder.DisallowUnknownFields()
		if decoder.Decode(&long) != nil {
			return step{}, errors.New(`write it like {target: "10%", soak: 1h}`)
		}
		raw = long.Target
	}
	digits, percent := strings.CutSuffix(strings.Trim(string(raw), `"`), "%")
	amount, err := strconv.Atoi(digits)
	if err != nil || amount < 1 || percent && amount > 100 {
		return step{}, errors.New(`its target must be a count from 1, or a whole percentage from "1%" to "100%"`)
	}
	return step{amount, percent, long.Soak.Duration}, nil
}
