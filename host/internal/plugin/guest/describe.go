package guest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/text"
)

// maxLabelBytes bounds the name and versions that a module gives itself.
const maxLabelBytes = 128

// describe asks the module about itself, checks the answer and fills in the defaults.
func (p *Plugin) describe(ctx context.Context) (abi.Description, error) {
	var d abi.Description
	if p.module.Exports(abi.ExportDescribe) {
		output, err := p.call(ctx, sandbox.Call{Export: abi.ExportDescribe}, ReasonFailed, &measurement{})
		if failure, ok := errors.AsType[*Error](err); ok {
			return d, errorf(failure.Reason, "describe: %s", failure.Message)
		} else if err != nil {
			return d, err
		}
		if err := decodeObject(output, &d); err != nil {
			return d, errorf(ReasonFailed, "describe: %v", err)
		}
	}
	if d.ABI > abi.Version || d.ABI < 0 {
		return d, errorf(ReasonFailed, "the module is written for ABI %d and this Tack speaks %d; "+
			"upgrade Tack or rebuild the plugin",
			d.ABI, abi.Version)
	}
	d.ABI = max(d.ABI, 1)
	d.Name, d.Version = text.Clean(d.Name, maxLabelBytes), text.Clean(d.Version, maxLabelBytes)
	d.SDKVersion = text.Clean(d.SDKVersion, maxLabelBytes)

	d.Hooks = slices.DeleteFunc(abi.Hooks(), func(hook abi.Hook) bool {
		return !p.module.Exports(string(hook)) || d.Hooks != nil && !slices.Contains(d.Hooks, hook)
	})
	if len(d.Hooks) == 0 {
		return d, errorf(ReasonFailed, "the module serves no hook; it must export %s "+
			"(build a Go plugin with -buildmode=c-shared, and register it in init, not in main)",
			text.Alternatives(abi.Hooks()))
	}
	if d.Purposes == nil {
		for _, info := range abi.Purposes() {
			if info.Default {
				d.Purposes = append(d.Purposes, info.Purpose)
			}
		}
	}

	// Limit the keys, because the host looks up every key for every item, and the sandbox's limits
	// do not cover that work.
	for _, keys := range []*[]string{
		&d.Labels, &d.NodeLabels, &d.NodeLabelSettings, &d.Annotations, &d.AnnotationSettings, &d.NodeAnnotations,
		&d.Conditions,
	} {
		slices.Sort(*keys)
		*keys = slices.Compact(*keys)
		if len(*keys) > abi.MaxKeys {
			return d, errorf(ReasonFailed,
				"describe: a list has %d keys, over the limit of %d", len(*keys), abi.MaxKeys)
		}
	}
	return d, nil
}

// withSettings returns a description whose NodeLabels and Annotations include the keys that the settings name.
func withSettings(d *abi.Description, settings json.RawMessage) *abi.Description {
	var fields map[string]any
	if len(d.NodeLabelSettings)+len(d.AnnotationSettings) == 0 || len(settings) == 0 ||
		json.Unmarshal(settings, &fields) != nil {
		return d
	}
	wider := *d
	if d.NodeLabels != nil { // Nil means all labels.
		wider.NodeLabels = withKeys(d.NodeLabels, d.NodeLabelSettings, fields)
	}
	wider.Annotations = withKeys(d.Annotations, d.AnnotationSettings, fields)
	return &wider
}

// withKeys returns a sorted copy of keys, with the values of the named fields added.
func withKeys(keys, names []string, fields map[string]any) []string {
	keys = slices.Clone(keys)
	for field, value := range fields {
		// A Go plugin reads its settings without regard to case.
		isField := func(name string) bool { return strings.EqualFold(name, field) }
		if key, ok := value.(string); ok && slices.ContainsFunc(names, isField) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
