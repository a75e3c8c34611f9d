package fields

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

const (
	retention = "persistentVolumeClaimRetentionPolicy."
	rolling   = "updateStrategy.rollingUpdate."
	inPlace   = rolling + "inPlaceUpdateStrategy."
	priority  = rolling + "unorderedUpdate.priorityStrategy."
)

func statefulSetSuites() []suite {
	return []suite{{
		name: "StatefulSet", kind: v1alpha1.KindStatefulSet, life: releaseTwice,
		manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: StatefulSet, metadata: {name: app}, spec: {
			replicas: 4, selector: {matchLabels: {app: app}},
			template: ` + podTemplate + `, volumeClaimTemplates: ` + claimTemplates + `}}`,
		changes: append(statefulSetChanges(),
			change{field: "replicas", value: "5"},
			change{field: rolling + "partition", value: "2"},
			change{field: "selector.matchLabels", value: byLabel, fixed: true},
			// The set lets go of a pod that no longer matches.
			change{
				field: "selector.matchExpressions", value: byExpression, fixed: true, life: dropTier,
				reports: "does not match the selector",
			},
		),
	}}
}

// dropTier takes a label off the pods, which matters only to a selector that asks for it.
func dropTier(w *world) {
	for _, pod := range apiserver.List[*corev1.Pod](w.Store) {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"tier": null}}}`))
		w.must(w.Client.Patch(w.Context(), pod.DeepCopy(), patch))
	}
	w.rest()
}

// statefulSetChanges are the cases that also hold for a UnitedDeployment's subsets.
func statefulSetChanges() []change {
	parallel := values{"podManagementPolicy": "Parallel"}
	// The claims that exist stay as they are, and new ones get the change.
	differs := func(c *change) { c.reports, c.life = v1alpha1.ConditionClaimsDiffer, scaleUp }
	return slices.Concat(
		templateChanges, pluginListChanges, lifecycleChanges(), priorityChanges(), inPlaceChanges(inPlace),
		[]change{ignoresBudgets, governsDrains},
		under("volumeClaimTemplates.*.", slices.Concat(
			unusedInClaims, each(claimChanges, differs), each(under("metadata.", inherited...), differs),
			each([]change{{field: "metadata.name", value: "marker", reaches: "marker"}}, differs),
		)...),
		[]change{
			{field: "ordinals.start", value: "3"},
			{field: "reserveOrdinals", value: "[1]"},
			{field: "serviceName", value: "marker", fixed: true, reaches: "marker"},
			{field: "podManagementPolicy", value: "Parallel", fixed: true},
			{field: "revisionHistoryLimit", value: "0"},
			{field: "scaleStrategy.maxUnavailable", value: "1", given: parallel, life: scaleUp},
			{field: retention + "whenDeleted", value: "Delete", reaches: "Claim gone", life: (*world).delete},
			{field: retention + "whenScaled", value: "Delete", reaches: "Claim gone", life: scaleDown},
			{field: "volumeClaimUpdateStrategy.type", value: "OnPodRollingUpdate",
				reaches: "7Gi", life: func(w *world) {
					w.edit("volumeClaimTemplates.*.spec.resources.requests.storage", "7Gi")
				}},
			{field: "updateStrategy.type", value: "OnDelete"},
			{field: rolling + "maxUnavailable", value: "2", given: parallel},
			{field: rolling + "minReadySeconds", value: "30"},
			{field: rolling + "paused", value: "true"},
			{field: rolling + "podUpdatePolicy", value: "InPlaceIfPossible"},
		},
	)
}

// inPlaceChanges are the cases of the inPlaceUpdateStrategy at a path.
func inPlaceChanges(path string) []change {
	updatesInPlace := values{rolling + "podUpdatePolicy": "InPlaceIfPossible"}
	return under(path, []change{
		{field: "gracePeriodSeconds", value: "10", given: updatesInPlace},
		{field: "gracePeriodSeconds", value: "10", ignored: true},
		{field: "restartOnAnnotations", value: "[config]", given: updatesInPlace, life: func(w *world) {
			w.edit("template.metadata.annotations", "{config: new}")
		}},
		{field: "restartOnAnnotations", value: "[config]", ignored: true},
		{field: "imagePreDownloadParallelism", value: "2", ignored: true},
		{field: "imagePreDownloadTimeoutSeconds", value: "2", ignored: true},
		{field: "imagePreDownloadMinUpdatedReadyPods", value: "2", ignored: true},
	}...)
}

func lifecycleChanges() (changes []change) {
	for _, hook := range []string{"preDelete", "inPlaceUpdate"} {
		path, life := "lifecycle."+hook+".", releaseTwice
		if hook == "preDelete" {
			life = scaleDown
		}
		given := values{
			rolling + "podUpdatePolicy": "InPlaceIfPossible", "template.metadata.finalizers": "[" + marker + "]",
		}
		holding := maps.Clone(given)
		holding[path+"labelsHandler"] = "{tier: a}"
		changes = append(changes, under(path,
			change{field: "labelsHandler", value: "{tier: a}", given: given, life: life},
			change{field: "finalizersHandler", value: "[" + marker + "]", given: given, life: life},
			change{field: "markPodNotReady", value: "true", given: holding, life: life},
		)...)
	}
	return append(changes, under("lifecycle.preNormal.",
		change{field: "labelsHandler", value: "{absent: x}"},
		change{field: "finalizersHandler", value: "[" + marker + "]"},
		change{field: "markPodNotReady", value: "true", ignored: true},
	)...)
}

// priorityChanges have pod 0 go first, which otherwise goes last.
func priorityChanges() []change {
	const index = "apps.kubernetes.io/pod-index"
	given := func(list, terms string) values {
		return values{"podManagementPolicy": "Parallel", priority + list: terms}
	}
	weighing := func(weight, selector string) values {
		return given("weightPriority", "[{weight: "+weight+", matchSelector: "+selector+"}]")
	}
	const first, all = "{" + index + `: "0"}`, "{matchLabels: {app: app}}"
	return under(priority,
		change{field: "weightPriority.*.weight", value: "9", given: weighing("0", "{matchLabels: "+first+"}")},
		change{field: "weightPriority.*.matchSelector.matchLabels", value: first, given: weighing("9", all)},
		change{
			field: "weightPriority.*.matchSelector.matchExpressions", given: weighing("9", all),
			value: "[{key: " + index + `, operator: In, values: ["0"]}]`,
		},
		change{
			field: "orderPriority.*.orderedKey", value: "rank", life: rankPods,
			given: given("orderPriority", "[{orderedKey: absent}]"),
		},
	)
}

// rankPods has labels ask for an upward order, and then starts an update.
func rankPods(w *world) {
	for i, pod := range apiserver.List[*corev1.Pod](w.Store) {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"rank": "%d"}}}`, 100-i)
		w.must(w.Client.Patch(w.Context(), pod.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
	}
	w.release("v2")
}
