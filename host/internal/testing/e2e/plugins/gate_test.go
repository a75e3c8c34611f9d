package plugins

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/oci/ocitest"
	"tack.dev/tack/host/plugintest"
)

func TestMetricGateSteersARolloutByPrometheus(t *testing.T) {
	t.Parallel()
	n, wasm := rig(t).Namespace(t), plugintest.Build(t, "../../../../../plugins/metric-gate")
	declare(n, n.NS, artifact(ocitest.New(t).Push("gate:v1", wasm), fmt.Sprintf("%x", sha256.Sum256(wasm)))+
		`, signals: [{name: errors, query: 'error_ratio{namespace="$namespace", app="$name", revision="$revision"}'}]`)
	a := deploy(n, "[{name: "+n.NS+", settings: {canary: 1, signals: {errors: {max: 0.01}}}}]")
	export := func(value string) {
		a.await(func(s *v1alpha1.StatefulSetStatus) error {
			exported.Store(fmt.Sprintf(`error_ratio{namespace=%q,app="db",revision=%q}`, n.NS, s.Rollout.Revision),
				value)
			return nil
		})
	}

	a.setImage("v2")
	a.awaitRollout(v1alpha1.RolloutHolding, "no data for errors: the query gives no series", "v1 v1 v1 v2")
	export("NaN")
	a.awaitRollout(v1alpha1.RolloutHolding, "the value is NaN", "v1 v1 v1 v2")
	export("0")
	a.awaitRollout(v1alpha1.RolloutComplete, "", "v2 v2 v2 v2")

	// The good numbers of one revision do not vouch for the next.
	a.setImage("v3")
	a.awaitRollout(v1alpha1.RolloutHolding, "no series", "v2 v2 v2 v3")
	export("0.5")
	a.awaitRollout(v1alpha1.RolloutAborted, "errors is 0.5, above its max of 0.01", "v2 v2 v2 v2")
}
