package fields

import (
	"slices"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
)

func unitedDeployment(field, more string) string {
	return `{apiVersion: apps.tack.dev/v1alpha1, kind: UnitedDeployment, metadata: {name: app}, spec: {
		replicas: 6, selector: {matchLabels: {app: app}}, topology: {subsets: [{name: a}, {name: b}]},
		template: {` + field + `: {metadata: {labels: {tier: a}}, spec: {template: ` + podTemplate + more + `}}}}}`
}

// subsetSuites returns those for one kind of template: of its metadata, and of its spec.
func subsetSuites(name, field, more string, changes []change) []suite {
	spec := suite{
		name: name, kind: v1alpha1.KindUnitedDeployment, manifest: unitedDeployment(field, more),
		within: "template." + field + ".spec.", life: releaseTwice,
		changes: append(changes, change{field: "replicas", value: "2", refused: true}),
	}
	metadata := spec
	metadata.name, metadata.within = name+", outside the spec", "template."+field+"."
	metadata.changes = metadataChanges
	return []suite{spec, metadata}
}

func unitedDeploymentSuites() []suite {
	const claims = ", volumeClaimTemplates: " + claimTemplates
	selector := under("selector.",
		change{field: "matchLabels", value: byLabel, reports: "spec.selector has no effect"},
		change{field: "matchExpressions", value: byExpression, reports: "spec.selector has no effect"},
	)
	partition := change{field: rolling + "partition", value: "1", refused: true}
	fix := func(c *change) { c.fixed = true }
	own := suite{
		name: "UnitedDeployment", kind: v1alpha1.KindUnitedDeployment,
		manifest: unitedDeployment("deploymentTemplate", ""),
		changes:  unitedDeploymentChanges(),
		life: func(w *world) {
			for _, image := range []string{"v2", "v3"} {
				w.edit("template.deploymentTemplate.spec.template.spec.containers.*.image", image)
			}
			w.edit("replicas", "8")
		},
	}
	clones := subsetSuites("subsets of CloneSets", "cloneSetTemplate", "", slices.Concat(cloneSetChanges(), selector,
		[]change{partition, {field: "updateStrategy.partition", value: "1", refused: true}}))
	clones[0].life = releaseOnce
	return slices.Concat([]suite{own}, clones,
		subsetSuites("subsets of Deployments", "deploymentTemplate", "", slices.Concat(
			templateChanges, selector, []change{
				{field: "minReadySeconds", value: "77", reaches: `"minReadySeconds":77`},
				{field: "paused", value: "true", reaches: `"paused":true`},
				{field: "progressDeadlineSeconds", value: "77", reaches: `"progressDeadlineSeconds":77`},
				{field: "revisionHistoryLimit", value: "77", reaches: `"revisionHistoryLimit":77`},
				{field: "strategy.type", value: "Recreate", reaches: "Recreate"},
				{field: "strategy.rollingUpdate.maxSurge", value: "77", reaches: `"maxSurge":77`},
				{field: "strategy.rollingUpdate.maxUnavailable", value: "77", reaches: `"maxUnavailable":77`},
			})),
		subsetSuites("subsets of native StatefulSets", "statefulSetTemplate", claims, slices.Concat(
			templateChanges, each(selector, fix), under("volumeClaimTemplates.*.", nativeClaimChanges()...), []change{
				partition,
				{field: "minReadySeconds", value: "77", reaches: `"minReadySeconds":77`},
				{field: "ordinals.start", value: "77", reaches: `"start":77`},
				{field: retention + "whenDeleted", value: "Delete", reaches: "Claim gone", life: (*world).delete},
				{field: retention + "whenScaled", value: "Delete", reaches: `"whenScaled":"Delete"`},
				{field: "podManagementPolicy", value: "Parallel", fixed: true, reaches: "Parallel"},
				{field: "revisionHistoryLimit", value: "77", fixed: true, reaches: `"revisionHistoryLimit":77`},
				{field: "serviceName", value: "marker", fixed: true, reaches: "marker"},
				{field: "updateStrategy.type", value: "OnDelete", reaches: "OnDelete"},
				{field: rolling + "maxUnavailable", value: "77", reaches: `"maxUnavailable":77`},
			})),
		subsetSuites("subsets of Tack's StatefulSets", "advancedStatefulSetTemplate", claims,
			slices.Concat(statefulSetChanges(), selector, []change{partition})),
	)
}

// nativeClaimChanges are for a native StatefulSet's claim template, none of which can be
// edited. The schema refuses an edit of the usual fields. That of any other reaches the
// workload here, and on a real cluster fails its dry run.
func nativeClaimChanges() []change {
	leftToTheDryRun := []string{
		"metadata.finalizers", "spec.resources.limits", "spec.volumeAttributesClassName", "spec.volumeName",
	}
	name := change{field: "metadata.name", value: "marker", reaches: "marker"}
	return append(each(slices.Concat(claimChanges, under("metadata.", inherited...), []change{name}), func(c *change) {
		c.fixed = !slices.Contains(leftToTheDryRun, c.field)
	}), unusedInClaims...)
}

func unitedDeploymentChanges() []change {
	const schedule = "topology.scheduleStrategy."
	// No node fits the first subset.
	nowhere := `[{name: a, maxReplicas: 4, nodeSelectorTerm: {matchExpressions: [{key: absent, operator: Exists}]}},
		{name: b}]`
	adaptive := values{"topology.subsets": nowhere, schedule + "type": "Adaptive"}
	sets := values{"template": `{statefulSetTemplate: {spec: {template: ` + podTemplate + `}}}`}
	return slices.Concat(pluginListChanges,
		under("topology.subsets.*.",
			change{field: "name", value: "marker", reaches: "marker"},
			change{field: "replicas", value: "1"},
			change{field: "minReplicas", value: "5"},
			change{field: "maxReplicas", value: "1"},
			change{field: "patch", value: "{metadata: {labels: {marker: x}}}", reaches: "marker"},
			change{field: "tolerations", value: "[{key: marker, operator: Exists}]", fixed: true, reaches: "marker"},
			change{
				field: "nodeSelectorTerm.matchExpressions", value: "[{key: marker, operator: DoesNotExist}]",
				fixed: true, reaches: "marker",
			},
			change{
				field: "nodeSelectorTerm.matchFields", fixed: true, reaches: "marker",
				value: "[{key: metadata.name, operator: NotIn, values: [marker]}]",
			},
		),
		under(schedule+"adaptive.",
			change{field: "rescheduleCriticalSeconds", value: "90", given: adaptive},
			change{field: "unschedulableDuration", value: "90", given: adaptive, life: func(w *world) {
				w.apply(values{"replicas": "7"})
				w.must(w.RunFor(3 * time.Minute))
				w.edit("replicas", "8")
			}},
			change{field: "reserveUnschedulablePods", value: "true", given: adaptive},
			change{field: "rescheduleCriticalSeconds", value: "90", ignored: true},
			change{field: "unschedulableDuration", value: "90", ignored: true},
			change{field: "reserveUnschedulablePods", value: "true", ignored: true},
		),
		[]change{
			{field: schedule + "type", value: "Adaptive", given: values{"topology.subsets": nowhere}},
			{field: "replicas", value: "7"},
			{field: "revisionHistoryLimit", value: "0"},
			{field: "selector.matchLabels", value: byLabel, fixed: true},
			{field: "selector.matchExpressions", value: byExpression, fixed: true, reaches: "Exists"},
			{field: "updateStrategy.type", value: "Rolling", refused: true},
			{field: "updateStrategy.manualUpdate.partitions", value: "{a: 2}", ignored: true},
			{field: "updateStrategy.manualUpdate.partitions", value: "{a: 2}", given: sets, life: func(w *world) {
				w.edit("template.statefulSetTemplate.spec.template.spec.containers.*.image", "v2")
			}},
		},
	)
}
