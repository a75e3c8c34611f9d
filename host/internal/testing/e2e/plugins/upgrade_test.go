package plugins

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/plugintest"
)

type version struct{ File, Reference, SHA256 string }

func push(t *testing.T, n *e2e.Namespace, registry *ocitest.Registry, tag string) version {
	v := version{File: filepath.Join(t.TempDir(), tag+".wasm")}
	n.Must(os.WriteFile(v.File, plugintest.Build(t, filepath.Join("testdata", tag)), 0o600))
	n.Must(json.Unmarshal([]byte(tack(t, 0, "plugin", "push", v.File, registry.Host+"/picky:"+tag, "-o", "json")), &v))
	return v
}

func TestANewVersionIsShadowedReplayedAndSwitchedTo(t *testing.T) {
	t.Parallel()
	n, registry := rig(t).Namespace(t), ocitest.New(t)
	v1 := push(t, n, registry, "v1")
	plugin := declare(n, n.NS, artifact(v1.Reference, v1.SHA256))
	a := deploy(n, "[{name: "+n.NS+"}]")
	a.setImage("v2")
	a.awaitRollout(v1alpha1.RolloutHolding, "selects nothing", "v2 v1 v2 v1")
	pods := a.Identities()

	v2, next := push(t, n, registry, "v2"), n.NS+"-next"
	declare(n, next, artifact(v2.Reference, v2.SHA256))
	a.Patch(a.set, "[{op: add, path: /spec/plugins/-, value: {name: "+next+", mode: Shadow}}]")
	difference := "[db-3], where " + n.NS + " has none"
	a.await(func(s *v1alpha1.StatefulSetStatus) error {
		if use := s.Plugins[1]; use.SHA256 != v2.SHA256 || use.Shadow.Differing["select"] != difference {
			return fmt.Errorf("the shadow's status is %+v: %+v", use, use.Shadow)
		}
		return nil
	})
	a.AwaitEvent("ShadowDiffers", difference)
	if got := countDifferent(n, next); got < 1 {
		t.Errorf("the metric counts %v differences", got)
	}

	recording := filepath.Join(recordDir, n.NS, v1.SHA256[:12])
	a.Eventually(func() error {
		cases, err := casefile.ReadDir(recording)
		if err == nil && len(cases) < 3 {
			err = errors.New("two choices and a refusal are not yet recorded")
		}
		return err
	})
	tack(t, 0, "replay", recording, "--plugin", v1.File, "--timeout", "30s")
	output := tack(t, 1, "replay", recording, "--plugin", v2.File, "--timeout", "30s")
	if !strings.Contains(output, "DIFFERS") || !strings.Contains(output, "db-3") {
		t.Errorf("replay says:\n%s", output)
	}
	if got := a.Identities(); !slices.Equal(got, pods) {
		t.Fatalf("in the shadow of version 2, the pods went from %q to %q", pods, got)
	}

	a.Patch(plugin, "{spec: {"+artifact(v2.Reference, v2.SHA256)+"}}")
	a.Patch(a.set, "[{op: remove, path: /spec/plugins/1}]")
	a.awaitRollout(v1alpha1.RolloutHolding, "selects nothing", "v2 v1 v2 v2")
	var deleted []string
	for _, write := range a.Writes() {
		if write.Verb == "delete" && write.Resource == "pods" {
			deleted = append(deleted, write.Name)
		}
	}
	want := []string{"db-2", "db-0", "db-3"}
	if !slices.Equal(slices.Compact(deleted), want) || !slices.Equal(a.Identities()[:3], pods[:3]) {
		t.Errorf("the manager deleted %v, want %v, and the pods went from %q to %q",
			deleted, want, pods, a.Identities())
	}
	if got := countDifferent(n, next); got != 0 {
		t.Errorf("the metric outlives the shadow, at %v", got)
	}
}

func countDifferent(n *e2e.Namespace, plugin string) (count int) {
	page, err := n.Metrics(n.Context())
	n.Must(err)
	series := regexp.MustCompile(
		`(?m)^tack_shadow_decisions_total\{.*plugin="` + plugin + `",result="different"\} (\d+)$`)
	if match := series.FindStringSubmatch(page); match != nil {
		count, err = strconv.Atoi(match[1])
		n.Must(err)
	}
	return count
}
