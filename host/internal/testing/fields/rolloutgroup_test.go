package fields

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// memberSet is one of the group's StatefulSets. Its label "tier" is its name.
func memberSet(name string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet,
		metadata: {name: %[1]s, labels: {app: app, tier: %[1]s}},
		spec: {replicas: 2, podManagementPolicy: Parallel, updateStrategy: {type: OnDelete},
			selector: {matchLabels: {app: app, tier: %[1]s}}, template: {
				metadata: {labels: {app: app, tier: %[1]s}}, spec: {containers: [{name: app, image: v1}]}}}}`, name)
}

var memberNames = []string{"a", "b"}

// releaseSets gives all sets a new image.
func releaseSets(w *world, image string) {
	patch := fmt.Appendf(nil, `{"spec": {"template": {"spec": {"containers": [{"name": "app", "image": %q}]}}}}`, image)
	for _, name := range memberNames {
		set := w.parseObject(memberSet(name))
		w.must(w.Client.Patch(w.Context(), set, client.RawPatch(types.MergePatchType, patch)))
	}
	w.rest()
}

func groupSuites() []suite {
	return []suite{{
		name: "RolloutGroup", kind: v1alpha1.KindRolloutGroup,
		manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: RolloutGroup, metadata: {name: app},
			spec: {selector: {matchLabels: {app: app}}}}`,
		before: func(w *world) {
			for _, name := range memberNames {
				w.create(memberSet(name))
			}
		},
		life: func(w *world) {
			releaseSets(w, "v2")
			releaseSets(w, "v3")
		},
		changes: slices.Concat(pluginListChanges, []change{
			{field: "selector.matchLabels", value: byLabel},
			{field: "selector.matchExpressions", value: "[{key: tier, operator: In, values: [b]}]"},
			{field: "maxUnavailable", value: "2"},
			{field: "maxUnavailableSets", value: "2"},
			{field: "paused", value: "true"},
			{field: "revisionHistoryLimit", value: "0"},
			ignoresBudgets, governsDrains,
		}),
	}}
}
