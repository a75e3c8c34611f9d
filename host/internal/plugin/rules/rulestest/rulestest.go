// Package rulestest gives tests the examples of docs/rules.md.
package rulestest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"

	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
)

var example = regexp.MustCompile("(?m)^#+ (.*)\n(?:[^#\n].*\n|\n)*?```yaml\n(- name: rules\n[^`]*)```")

// Examples returns the settings of each example, by the heading above it.
func Examples() (map[string]json.RawMessage, error) {
	_, file, _, _ := runtime.Caller(0)
	page, err := os.ReadFile(filepath.Join(filepath.Dir(file), "../../../../../docs/rules.md"))
	if err != nil {
		return nil, err
	}
	examples := map[string]json.RawMessage{}
	for _, match := range example.FindAllSubmatch(page, -1) {
		var listed []v1alpha1.PluginReference
		if err := yaml.UnmarshalStrict(match[2], &listed); err != nil {
			return nil, fmt.Errorf("example %q: %w", match[1], err)
		}
		examples[string(match[1])] = listed[0].Settings.Raw
	}
	return examples, nil
}
