package fields

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// The cases of disruptionPolicy, for any suite whose own life releases a template.
var (
	ignoresBudgets = change{
		field: "disruptionPolicy.podDisruptionBudgets", value: "Ignore", reaches: "Pod gone",
		life: func(w *world) {
			spendBudget(w)
			w.suite.life(w)
		},
	}
	governsDrains = change{
		field: "disruptionPolicy.drains", value: "Govern", reaches: "an eviction is refused", life: evictAll,
	}
)

// spendBudget puts all pods under a PodDisruptionBudget that an unready pod of nobody's has used up.
func spendBudget(w *world) {
	healthy := len(apiserver.List[*corev1.Pod](w.Store))
	w.create(`{apiVersion: v1, kind: Pod, metadata: {name: other}, spec: {containers: [{name: app, image: unready}]}}`)
	w.create(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all},
		spec: {selector: {}, minAvailable: ` + encode(healthy) + `}}`)
}

// evictAll asks for the eviction of every pod at once.
func evictAll(w *world) {
	for _, pod := range slices.Clone(apiserver.List[*corev1.Pod](w.Store)) {
		if err := w.Evict(client.ObjectKeyFromObject(pod)); apierrors.IsTooManyRequests(err) {
			w.noteEffect("an eviction is refused")
		} else {
			w.must(err)
		}
	}
	w.rest()
}
