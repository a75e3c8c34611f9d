package random

import (
	"math/rand/v2"
	"slices"
)

// genome is the numbers that a request is made from: one row for the request itself, and one for
// each subset or item. Every genome makes a legal request, and lower numbers make a simpler
// request, so shrinking needs to know nothing about the ABI's rules.
type genome [][]int

const (
	rowLength = 40
	// maxNumber bounds the numbers in a genome. No choice has more options than this.
	maxNumber = 1 << 16
)

func newGenome(r *rand.Rand) genome {
	members := r.IntN(8)
	if r.IntN(8) == 0 {
		members = r.IntN(40)
	}
	p := make(genome, 1+members)
	for i := range p {
		p[i] = newRow(r)
	}
	return p
}

func newRow(r *rand.Rand) []int {
	row := make([]int, rowLength)
	// Leave many numbers at zero in some rows, or healthy workloads would hardly ever occur.
	for plainness, i := r.IntN(3), 0; i < len(row); i++ {
		if r.IntN(3) >= plainness {
			row[i] = r.IntN(maxNumber)
		}
	}
	return row
}

func (p genome) clone() genome {
	rows := make(genome, len(p))
	for i, row := range p {
		rows[i] = slices.Clone(row)
	}
	return rows
}

// chooser makes choices from the numbers in one row. It reduces each number that it reads to the
// option chosen, so that shrinking starts from small numbers.
type chooser struct {
	row  []int
	next int
}

// upTo returns a number from 0 to most.
func (d *chooser) upTo(most int) int {
	number := &d.row[d.next]
	d.next++
	*number %= most + 1
	return *number
}

// oneIn returns true with a probability of 1 in n. It returns false in the simplest request.
func (d *chooser) oneIn(n int) bool { return d.upTo(n-1) == n-1 }

// pick returns one of the options. The first option must be the simplest.
func pick[T any](d *chooser, options ...T) T { return options[d.upTo(len(options)-1)] }

// shrink returns the simplest genome that it can find for which fails returns true.
func shrink(p genome, fails func(genome) bool) genome {
	for shrunk := true; shrunk; {
		shrunk = false
		try := func(change func(genome) genome) bool {
			candidate := change(p.clone())
			if !fails(candidate) {
				return false
			}
			p, shrunk = candidate, true
			return true
		}
		for size := len(p) - 1; size > 0; size /= 2 {
			for at := 1; at+size <= len(p); {
				deleted := try(func(q genome) genome { return slices.Delete(q, at, at+size) })
				if !deleted {
					at += size
				}
			}
		}
		for i := range p {
			cleared := slices.Max(p[i]) == 0 || try(func(q genome) genome { clear(q[i]); return q })
			if cleared {
				continue
			}
			for j := range p[i] {
				for _, lower := range []int{0, 1, p[i][j] / 2, p[i][j] - 1} {
					if 0 <= lower && lower < p[i][j] {
						try(func(q genome) genome { q[i][j] = lower; return q })
					}
				}
			}
		}
	}
	return p
}
