package guest_test

import (
	"fmt"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
)

func TestSettingsCanNameANodeLabel(t *testing.T) {
	description := abi.Description{NodeLabels: []string{"zone"}, NodeLabelSettings: []string{"key"}}
	items := []abi.Item{{Name: "a", NodeLabels: map[string]string{"zone": "z", "rack": "r", "host": "h"}}}
	for settings, want := range map[string]string{
		``:                  "map[zone:z]",
		`{"key": "rack"}`:   "map[rack:r zone:z]",
		`{"Key": "rack"}`:   "map[rack:r zone:z]",
		`{"key": "zone"}`:   "map[zone:z]",
		`{"other": "rack"}`: "map[zone:z]",
		`{"key": 1}`:        "map[zone:z]",
		`["rack"]`:          "map[zone:z]",
	} {
		req := &abi.SelectRequest{Common: abi.Common{Settings: []byte(settings)}, Items: items}
		sent, err := guest.Trim(req, description)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(guest.Items(sent)[0].NodeLabels); got != want {
			t.Errorf("with the settings %s the plugin gets %s, want %s", settings, got, want)
		}
	}
}

func TestSettingsCanNameAnAnnotation(t *testing.T) {
	description := abi.Description{AnnotationSettings: []string{"key"}}
	items := []abi.Item{{
		Name: "a", Annotations: map[string]string{"jobs": "1", "other": "2"},
		NodeLabels: map[string]string{"zone": "z"},
	}}
	for settings, want := range map[string]string{
		``:                 "map[] map[zone:z]",
		`{"key": "jobs"}`:  "map[jobs:1] map[zone:z]",
		`{"jobs": "jobs"}`: "map[] map[zone:z]",
	} {
		req := &abi.SelectRequest{Common: abi.Common{Settings: []byte(settings)}, Items: items}
		sent, err := guest.Trim(req, description)
		if err != nil {
			t.Fatal(err)
		}
		if item := guest.Items(sent)[0]; fmt.Sprint(item.Annotations, item.NodeLabels) != want {
			t.Errorf("with the settings %s the plugin gets %+v, want %s", settings, item, want)
		}
	}
}
