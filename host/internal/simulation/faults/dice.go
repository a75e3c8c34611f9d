package faults

import (
	"math/rand/v2"
	"time"
)

// dice make every choice of a history.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) between(least, most int) int { return least + d.IntN(most-least+1) }

// upTo returns whole milliseconds, which read well in a journal.
func (d dice) upTo(most time.Duration) time.Duration {
	return time.Duration(d.Int64N(most.Milliseconds()+1)) * time.Millisecond
}

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }
