package fields

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// spellings are the two places where a CloneSet's update settings may stand.
var spellings = []string{"updateStrategy.", rolling}

func cloneSetSuites() []suite {
	changes := append(cloneSetChanges(),
		change{field: "replicas", value: "5"},
		// The set lets go of the pods that no longer match, and makes new ones.
		change{field: "selector.matchLabels", value: byLabel, fixed: true, life: dropTier},
		change{field: "selector.matchExpressions", value: byExpression, fixed: true, life: dropTier},
	)
	for _, path := range spellings {
		changes = append(changes, change{field: path + "partition", value: "2"})
	}
	return []suite{{
		name: "CloneSet", kind: v1alpha1.KindCloneSet, life: releaseOnce, changes: changes,
		manifest: `{apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, metadata: {name: app}, spec: {
			replicas: 4, selector: {matchLabels: {app: app}}, template: ` + podTemplate + `}}`,
	}}
}

func releaseOnce(w *world) { w.release("v2") }

// cloneSetChanges are the cases that also hold for a UnitedDeployment's subsets.
func cloneSetChanges() []change {
	claims := values{"volumeClaimTemplates": claimTemplates}
	name := change{field: "metadata.name", value: "marker", reaches: "marker"}
	// Only the claims of new pods get the change.
	inNewClaims := each(slices.Concat(claimChanges, under("metadata.", inherited...), []change{name}),
		func(c *change) { c.life = scaleUp })
	changes := slices.Concat(
		templateChanges, pluginListChanges, lifecycleChanges(), []change{ignoresBudgets, governsDrains},
		under("volumeClaimTemplates.*.",
			each(slices.Concat(unusedInClaims, inNewClaims), func(c *change) { c.given = claims })...),
		under("scaleStrategy.",
			change{field: "maxUnavailable", value: "1", life: scaleUp},
			change{field: "podsToDelete", choose: firstPod, reaches: "Pod gone"},
			change{field: "disablePVCReuse", value: "true", given: claims, life: losePod, reaches: "Claim gone"},
			change{field: "disablePVCReuse", value: "true", ignored: true},
			change{field: "enablePVCReuse", value: "false", given: claims, life: losePod, reaches: "Claim gone"},
			change{
				field: "excludePreparingDelete", value: "true",
				given: values{"lifecycle.preDelete.labelsHandler": "{tier: a}"},
			},
		),
		[]change{
			{field: "revisionHistoryLimit", value: "0", life: releaseTwice},
			{field: "minReadySeconds", value: "30"},
			{
				field: "progressDeadlineSeconds", value: "30", reports: v1alpha1.ReasonProgressDeadlineExceeded,
				life: func(w *world) { w.release("unready") },
			},
			{field: "updateStrategy.type", value: "OnDelete"},
			{field: "updateStrategy.type", value: "InPlaceIfPossible"},
			{field: rolling + "podUpdatePolicy", value: "InPlaceIfPossible"},
			{
				field: rolling + "podUpdatePolicy", value: "InPlaceIfPossible", ignored: true,
				given: values{"updateStrategy.type": "OnDelete"},
			},
		},
	)
	for _, path := range spellings {
		changes = slices.Concat(changes, inPlaceChanges(path+"inPlaceUpdateStrategy."), orderChanges(path), under(path,
			change{field: "maxUnavailable", value: "2"},
			change{field: "maxSurge", value: "1"},
			change{field: "paused", value: "true"},
		))
	}
	return changes
}

// orderChanges change which of a CloneSet's pods go first, by the labels of labelPods. Path leads to the settings.
func orderChanges(path string) []change {
	const weights, last, all = "priorityStrategy.weightPriority", `{rank: "3"}`, "{matchLabels: {app: app}}"
	weighing := func(weight, selector string) values {
		return values{path + weights: "[{weight: " + weight + ", matchSelector: " + selector + "}]"}
	}
	// An update in place keeps the labels, and each subset needs two pods that match and two that do not.
	scattering := func(term string) values {
		return values{
			path + "scatterStrategy": "[" + term + "]", "updateStrategy.type": "InPlaceOnly", "/replicas": "8",
		}
	}
	changes := each([]change{
		{field: weights + ".*.weight", value: "9", given: weighing("0", "{matchLabels: "+last+"}")},
		{field: weights + ".*.matchSelector.matchLabels", value: last, given: weighing("9", all)},
		{
			field: weights + ".*.matchSelector.matchExpressions", given: weighing("9", all),
			value: `[{key: rank, operator: In, values: ["3"]}]`,
		},
		{
			field: "priorityStrategy.orderPriority.*.orderedKey", value: "rank",
			given: values{path + "priorityStrategy.orderPriority": "[{orderedKey: absent}]"},
		},
		{field: "scatterStrategy.*.key", value: "early", given: scattering(`{key: absent, value: "true"}`)},
		{field: "scatterStrategy.*.value", value: `"true"`, given: scattering("{key: early, value: absent}")},
	}, func(c *change) { c.life = labelPods })
	return under(path, changes...)
}

// labelPods numbers each set's pods by name, marks the first two as early, and then starts an update.
func labelPods(w *world) {
	ranks := map[types.UID]int{}
	for _, pod := range apiserver.List[*corev1.Pod](w.Store) {
		set := pod.OwnerReferences[0].UID
		ranks[set]++
		rank := ranks[set]
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {"rank": "%d", "early": "%t"}}}`, rank, rank <= 2)
		w.must(w.Client.Patch(w.Context(), pod.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
	}
	w.release("v2")
}

// firstPod returns a list with the name of one pod.
func firstPod(w *world) string {
	return "[" + apiserver.List[*corev1.Pod](w.Store)[0].Name + "]"
}

// losePod deletes a pod, as someone other than Tack.
func losePod(w *world) {
	w.must(w.Client.Delete(w.Context(), apiserver.List[*corev1.Pod](w.Store)[0].DeepCopy()))
	w.rest()
}
