package faults

import (
	"math/rand/v2"
	"time"
)

// rng makes every random choice of a history. Adding, removing or reordering a
// draw changes what every seed does.
type rng struct{ *rand.Rand }

func (d rng) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d rng) between(least, most int) int { return least + d.IntN(most-least+1) }

// upTo returns whole milliseconds, which read well in a journal.
func (d rng) upTo(most time.Duration) time.Duration {
	return time.Duration(d.Int64N(most.Milliseconds()+1)) * time.Millisecond
}

func pick[T any](d rng, options ...T) T { return options[d.IntN(len(options))] }
