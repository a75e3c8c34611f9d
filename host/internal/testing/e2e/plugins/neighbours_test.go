package plugins

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/plugintest"
)

// The first call that spins keeps the plugin's turn for 30 s.
func TestAWorkloadThatSpinsHoldsOnlyOthersThatSpin(t *testing.T) {
	t.Parallel()
	n, wasm := rig(t).Namespace(t), plugintest.Build(t, "../testdata/scripted")
	declare(n, n.NS, artifact(ocitest.New(t).Push("scripted:v1", wasm), fmt.Sprintf("%x", sha256.Sum256(wasm))))
	healthy := deploy(n, "[{name: "+n.NS+"}]")
	var spinning []*app
	for range 2 {
		plugins := "[{name: " + n.NS + ", settings: {fault: spin, in: select}}]"
		spinning = append(spinning, deploy(rig(t).Namespace(t), plugins))
	}
	for _, a := range spinning {
		a.setImage("v2")
	}

	var queued *app
	n.Eventually(func() error {
		i := slices.IndexFunc(spinning, func(a *app) bool {
			return a.status().Rollout.Cause == v1alpha1.CausePluginBusy
		})
		if i < 0 {
			return errors.New("no rollout waits for its turn")
		}
		queued = spinning[i]
		conditions := queued.status().Conditions
		return e2e.Condition(conditions, v1alpha1.ConditionStrategyReady, v1alpha1.ReasonPluginBusy, "turn")
	})

	// Another module answers here, so that explain need not spin too.
	other := filepath.Join(t.TempDir(), "other.wasm")
	n.Must(os.WriteFile(other, wasmtest.Module{Memory: []int{1}, Funcs: []wasmtest.Func{
		{Name: "judge", Type: "-> i32", Code: "i32.const 1"},
	}}.Bytes(), 0o600))
	said := tack(t, 0, "explain", "asts/db", "-n", queued.NS, "--kubeconfig", n.Kubeconfig, "--plugin", n.NS+"="+other)
	for _, want := range []string{"PluginBusy", "waits for its turn", "until the plugin's turn comes"} {
		if !strings.Contains(said, want) {
			t.Errorf("explain does not say %q:\n%s", want, said)
		}
	}

	healthy.setImage("v2")
	healthy.awaitRollout(v1alpha1.RolloutComplete, "", "v2 v2 v2 v2")
	queued.Patch(queued.set, `[{op: remove, path: /spec/plugins/0/settings}]`)
	queued.awaitRollout(v1alpha1.RolloutComplete, "", "v2 v2 v2 v2")
	for _, a := range spinning {
		a.Must(a.API.Delete(a.Context(), a.set))
	}
}

func TestEveryWorkloadThatWaitsGetsItsTurn(t *testing.T) {
	t.Parallel()
	var spinning []*app
	for range 3 {
		n := rig(t).Namespace(t)
		n.Install(e2e.Impatient)
		spinning = append(spinning, deploy(n, "[{name: "+e2e.Impatient+", settings: {fault: spin, in: select}}]"))
	}
	for _, a := range spinning {
		a.setImage("v2")
	}
	for _, a := range spinning {
		a.awaitRollout(v1alpha1.RolloutHolding, "timed out after 1s", "v1 v1 v1 v1")
	}
	for _, a := range spinning {
		a.Must(a.API.Delete(a.Context(), a.set))
	}
}

func (a *app) status() *v1alpha1.StatefulSetStatus {
	set := &v1alpha1.StatefulSet{}
	a.Must(a.API.Get(a.Context(), a.Key("db"), set))
	return &set.Status
}
