package cli

import (
	"runtime/debug"
	"strings"
	"testing"

	"tack.dev/tack/deploy"
)

func TestTheVersionComesFromTheBestSource(t *testing.T) {
	recorded := func(version, modified string) *debug.BuildInfo {
		return &debug.BuildInfo{
			Main:     debug.Module{Version: version},
			Settings: []debug.BuildSetting{{Key: "vcs.revision", Value: "abc"}, {Key: "vcs.modified", Value: modified}},
		}
	}
	dev := "tack " + deploy.Version() + "-dev\n"
	for name, tc := range map[string]struct {
		linked string
		info   *debug.BuildInfo
		want   string
	}{
		"a release":           {"v2.0.0", recorded("v1.0.0", "false"), "tack v2.0.0\ncommit abc\nplugin ABI"},
		"go install at a tag": {"", recorded("v1.0.0", "false"), "tack v1.0.0\ncommit abc\nplugin ABI"},
		"go install before any tag": {
			"", recorded("v0.0.0-20260101000000-abc+dirty", "true"), dev + "commit abc, with changes\n",
		},
		"go install without git": {
			"", &debug.BuildInfo{Main: debug.Module{Version: "(devel)"}}, dev + "plugin ABI",
		},
		"a build that left no trace": {"", nil, dev + "plugin ABI"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := describeBuild(tc.linked, tc.info).String(); !strings.HasPrefix(got, tc.want) {
				t.Errorf("got %q, want it to start with %q", got, tc.want)
			}
		})
	}
}
