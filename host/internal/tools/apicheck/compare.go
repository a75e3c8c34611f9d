package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// harmless says, for each fact that may change at all, whether a change is safe.
// A fact that is absent is nil.
var harmless = map[string]func(was, now any) bool{
	"minimum": lowered, "minLength": lowered, "minItems": lowered, "minProperties": lowered,
	"maximum": raised, "maxLength": raised, "maxItems": raised, "maxProperties": raised,

	"enum":     func(was, now any) bool { return now == nil || was != nil && subset(was, now) },
	"required": func(was, now any) bool { return subset(now, was) },

	// The check cannot tell whether a new value of these facts allows everything that the old value did.
	"pattern": dropped, "format": dropped, "multipleOf": dropped, "uniqueItems": dropped,
	"exclusiveMinimum": dropped, "exclusiveMaximum": dropped,
	"allOf": dropped, "anyOf": dropped, "oneOf": dropped, "not": dropped,

	"nullable": granted, "x-kubernetes-preserve-unknown-fields": granted,

	"shortNames": subset, "categories": subset, "selectableFields": subset,
}

func lowered(was, now any) bool { return now == nil || was != nil && now.(float64) < was.(float64) }
func raised(was, now any) bool  { return now == nil || was != nil && now.(float64) > was.(float64) }
func dropped(_, now any) bool   { return now == nil }
func granted(was, _ any) bool   { return was != true }

func subset(part, whole any) bool {
	some, _ := part.([]any)
	all, _ := whole.([]any)
	return !slices.ContainsFunc(some, func(one any) bool {
		return !slices.ContainsFunc(all, func(other any) bool { return reflect.DeepEqual(one, other) })
	})
}

func (n *node) breaks(baseline []byte) ([]string, error) {
	old, err := parse(string(baseline))
	if err != nil {
		return nil, err
	}
	return narrowed(old, n), nil
}

// narrowed does not look inside what is new, so a new optional field may have
// required ones.
func narrowed(baseline, present *node, path ...string) []string {
	var found []string
	keys := slices.AppendSeq(slices.Collect(maps.Keys(baseline.facts)), maps.Keys(present.facts))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		was, now := baseline.facts[key], present.facts[key]
		if safe := harmless[key]; !reflect.DeepEqual(was, now) && (safe == nil || !safe(was, now)) {
			found = append(found, fmt.Sprintf("%s: %s was %s and is %s",
				strings.Join(path, "."), key, describe(was), describe(now)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(baseline.children)) {
		below := append(slices.Clip(path), name)
		if child := present.children[name]; child != nil {
			found = append(found, narrowed(baseline.children[name], child, below...)...)
		} else {
			found = append(found, strings.Join(below, ".")+" is gone")
		}
	}
	return found
}

func describe(value any) string {
	if value == nil {
		return "unset"
	}
	return spell(value)
}
