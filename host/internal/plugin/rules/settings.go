package rules

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/util/text"
)

// setting describes a setting that holds an expression.
type setting struct {
	name string
	hook abi.Hook
	// results are the types that the expression may have.
	results []*types.Type
	into    **expression
}

const settingPurposes = "purposes"

func (r *Rules) settings() []setting {
	condition := []*types.Type{types.BoolType}
	return []setting{
		{"where", abi.HookSelect, condition, &r.where},
		{"orderBy", abi.HookSelect, []*types.Type{
			types.IntType, types.DoubleType, types.StringType, types.BoolType, types.TimestampType, types.DurationType,
		}, &r.orderBy},
		{"groupBy", abi.HookSelect, []*types.Type{types.StringType, types.IntType, types.BoolType}, &r.groupBy},
		{"holdIf", abi.HookJudge, condition, &r.holdIf},
		{"abortIf", abi.HookJudge, condition, &r.abortIf},
	}
}

// read compiles the settings into r. The purposes come first, so that rules with a mistake in an
// expression still hold up the drains that they are meant to govern, and no others.
func (r *Rules) read(raw json.RawMessage) error {
	d := &r.description
	d.Purposes = []abi.Purpose{abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeRecreate}
	var fields map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &fields) != nil {
		return errors.New(`the settings must be an object, such as {where: "item.cordoned"}`)
	}
	listed, hasPurposes := fields[settingPurposes]
	if hasPurposes {
		purposes, err := readPurposes(listed)
		if err != nil {
			return err
		}
		d.Purposes = purposes
	}

	var names []string
	for _, s := range r.settings() {
		names = append(names, s.name)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != settingPurposes && !slices.Contains(names, name) {
			return fmt.Errorf("unknown setting %.64q; use %s", name, text.Alternatives(append(names, settingPurposes)))
		}
	}

	var hooks []abi.Hook
	wanted := newKeys()
	for _, s := range r.settings() {
		value, given := fields[s.name]
		if !given {
			continue
		}
		var source string
		if json.Unmarshal(value, &source) != nil {
			return fmt.Errorf("%s must be a string; put the expression in quotes", s.name)
		}
		x, err := compile(s, source, wanted)
		if err != nil {
			return err
		}
		*s.into, hooks = x, append(hooks, s.hook)
	}
	switch {
	case len(hooks) == 0:
		return fmt.Errorf("the settings have no rule; give %s", text.Alternatives(names))
	case hasPurposes && hooks[0] != abi.HookSelect:
		return errors.New("purposes has no effect without where, orderBy or groupBy; remove it")
	}
	d.Hooks = slices.Compact(hooks)
	return wanted.describe(d)
}

func readPurposes(raw json.RawMessage) (purposes []abi.Purpose, err error) {
	if json.Unmarshal(raw, &purposes) != nil || len(purposes) == 0 {
		return nil, errors.New("purposes must be a list of at least one purpose, such as [update, evict]")
	}
	known := Abilities().Purposes
	for _, purpose := range purposes {
		if !slices.Contains(known, purpose) {
			return nil, fmt.Errorf("purposes has %.64q; use %s", purpose, text.Alternatives(known))
		}
	}
	return slices.DeleteFunc(known, func(p abi.Purpose) bool { return !slices.Contains(purposes, p) }), nil
}
