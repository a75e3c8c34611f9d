package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// parse reads pods such as "a1 a2? b1x": a row, a version, and ? for one that is
// not ready or x for one that is terminating.
func parse(states ...string) []snapshot {
	history := make([]snapshot, len(states))
	for i, state := range states {
		for j, word := range strings.Fields(state) {
			history[i] = history[i].with(pod{
				name: fmt.Sprint("p", j), row: word[:1], version: "v" + word[1:2],
				ready: !strings.Contains(word, "?"), terminating: strings.Contains(word, "x"),
			})
		}
	}
	return history
}

func TestRolledInTurn(t *testing.T) {
	cases := map[string]struct {
		history []string
		want    []string // nil for an error
	}{
		"one row after the other": {
			[]string{"a1 b1", "a1 b1 b2?", "a1 b2", "a1x b2", "a2? b2", "a2 b2"}, []string{"b", "a"},
		},
		"old pods may linger":             {[]string{"a1 b1", "a1 a2? b1", "a1x a2 b1 b2?"}, []string{"a", "b"}},
		"two rows surge together":         {[]string{"a1 b1", "a1 a2? b1 b2?", "a2 b2"}, nil},
		"the first is not ready yet":      {[]string{"a1 b1", "a2? b1", "a2? b1x"}, nil},
		"the first still has an old pod":  {[]string{"a1 a1 b1", "a1 a2 b1", "a1 a2 b1 b2?"}, nil},
		"the first is still a pod short":  {[]string{"a1 a1 b1", "a2 b1", "a2 b2?"}, nil},
		"two rows lose all of their pods": {[]string{"a1 b1", ""}, nil},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			got, err := rolledInTurn(parse(tc.history...))
			if !slices.Equal(got, tc.want) || (err == nil) != (tc.want != nil) {
				t.Errorf("got %v and error %v, want %v", got, err, tc.want)
			}
		})
	}
}

func TestUntouched(t *testing.T) {
	written := parse("a1", "a1")
	written[1][0].resourceVersion = "2"
	cases := map[string]struct {
		history []snapshot
		want    bool
	}{
		"nothing happens":      {parse("a1 b1", "a1 b1"), true},
		"a pod is created":     {parse("a1", "a1 a2"), false},
		"a pod is deleted":     {parse("a1 a1", "a1"), false},
		"a pod is written":     {written, false},
		"a pod comes and goes": {parse("a1", "a1 a2", "a1"), false},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if err := untouched(tc.history); (err == nil) != tc.want {
				t.Errorf("got error %v, want untouched: %t", err, tc.want)
			}
		})
	}
}
