package kinds

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestPluginsMayBeWrittenAsJSONOrYAML(t *testing.T) {
	for _, text := range []string{
		`[{"name":"waves","settings":{"steps":[1,"10%"]}}]`,
		"\ufeff- name: waves\r\n  settings:\r\n    steps: [1, 10%]\r\n",
	} {
		got, err := ParsePlugins(text)
		if err != nil || len(got) != 1 || got[0].Name != "waves" ||
			string(got[0].Settings.Raw) != `{"steps":[1,"10%"]}` {
			t.Errorf("%q gives %+v and error %v", text, got, err)
		}
	}
}

func TestAnAnnotationThatTheControllerRefusesUsesNoPlugin(t *testing.T) {
	const eight = "{name: h}, {name: g}, {name: f}, {name: e}, {name: d}, {name: c}, {name: b}, {name: a, mode: Shadow}"
	for list, want := range map[string][]string{
		"[" + eight + "]":            {"a", "b", "c", "d", "e", "f", "g", "h"},
		"[" + eight + ", {name: i}]": nil,
		"[{name: a}, {name: B}]":     nil,
		"[{name: a}]\n---\n[]":       nil,
		"# none":                     nil,
	} {
		object := &metav1.PartialObjectMetadata{}
		object.Annotations = map[string]string{v1alpha1.AnnotationPlugins: list}
		if got := PluginNames(object); !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", list, got, want)
		}
	}
}
