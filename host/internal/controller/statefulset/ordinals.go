package statefulset

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// span is an inclusive range of ordinals. A span is never expanded into a list, so a wide span costs no
// memory.
type span struct{ first, last int }

// spans are in order of their first ordinal, and may overlap.
type spans []span

// parseSpans reads ordinals such as "3" and ranges such as "5-7".
func parseSpans(texts []string) (spans, error) {
	list := make(spans, len(texts))
	for i, text := range texts {
		from, to, isRange := strings.Cut(text, "-")
		if !isRange {
			to = from
		}
		first, badFirst := strconv.Atoi(strings.TrimSpace(from))
		last, badLast := strconv.Atoi(strings.TrimSpace(to))
		if badFirst != nil || badLast != nil || first > last {
			return nil, fmt.Errorf("%q is neither an ordinal nor an upward range such as \"3-5\"", text)
		}
		list[i] = span{first, last}
	}
	slices.SortFunc(list, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	return list, nil
}

// formatSpans writes ascending ordinals as parseSpans reads them.
func formatSpans(ordinals []int) []string {
	var texts []string
	for len(ordinals) > 0 {
		n := 1
		for n < len(ordinals) && ordinals[n] == ordinals[0]+n {
			n++
		}
		text := strconv.Itoa(ordinals[0])
		if n > 1 {
			text += "-" + strconv.Itoa(ordinals[n-1])
		}
		texts = append(texts, text)
		ordinals = ordinals[n:]
	}
	return texts
}

// contains reports whether an ordinal is in any span. The spans must not overlap, which holds for those that
// formatSpans writes.
func (s spans) contains(ordinal int) bool {
	i, _ := slices.BinarySearchFunc(s, ordinal, func(s span, ordinal int) int { return cmp.Compare(s.last, ordinal) })
	return i < len(s) && s[i].first <= ordinal
}

// outside returns the first count ordinals from start that are in no span.
func (s spans) outside(start, count int) []int {
	ordinals := make([]int, 0, count)
	for next := start; len(ordinals) < count; {
		if len(s) > 0 && s[0].first <= next {
			next = max(next, s[0].last+1)
			s = s[1:]
		} else {
			ordinals = append(ordinals, next)
			next++
		}
	}
	return ordinals
}

// ordinalOf reads the ordinal from a name of the form PREFIX-N. It rejects leading zeros and signs, because
// otherwise two pods could have the same ordinal.
func ordinalOf(name, prefix string) (int, bool) {
	rest, ok := strings.CutPrefix(name, prefix)
	if !ok || len(rest) < 2 || rest[0] != '-' || (rest[1] == '0' && len(rest) > 2) {
		return 0, false
	}
	ordinal, err := strconv.ParseUint(rest[1:], 10, 62)
	return int(ordinal), err == nil
}
