package fields

import "slices"

// podTemplate has the labels that the cases' selectors ask for.
const podTemplate = `{metadata: {labels: {app: app, tier: a}}, spec: {containers: [{name: app, image: v1}]}}`

// marker is a value that nothing but a case's change has.
const marker = "example.com/marker"

// under moves cases to the fields below a path.
func under(path string, changes ...change) []change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].field = path + changes[i].field
	}
	return changes
}

// each returns the cases after an edit to each.
func each(changes []change, edit func(*change)) []change {
	changes = slices.Clone(changes)
	for i := range changes {
		edit(&changes[i])
	}
	return changes
}

func without(changes []change, fields ...string) []change {
	return slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return slices.Contains(fields, c.field) })
}

// inherited is the metadata that a template passes on, and uninherited the rest.
var (
	inherited = []change{
		{field: "labels", value: `{app: app, tier: a, ` + marker + `: x}`, reaches: marker},
		{field: "annotations", value: `{` + marker + `: x}`, reaches: marker},
		{field: "finalizers", value: `[` + marker + `]`, reaches: marker},
	}
	uninherited = each([]change{
		{field: "name", value: "other"},
		{field: "generateName", value: "other-"},
		{field: "namespace", value: "other"},
		{field: "selfLink", value: "/other"},
		{field: "uid", value: "other"},
		{field: "resourceVersion", value: `"7"`},
		{field: "generation", value: "7"},
		{field: "creationTimestamp", value: `"2020-01-01T00:00:00Z"`},
		{field: "deletionTimestamp", value: `"2020-01-01T00:00:00Z"`},
		{field: "deletionGracePeriodSeconds", value: "7"},
		{field: "ownerReferences", value: "[{apiVersion: v1, kind: ConfigMap, name: other, uid: other}]"},
		{field: "managedFields", value: "[{manager: other}]"},
	}, func(c *change) { c.ignored = true })
	metadataChanges = under("metadata.", slices.Concat(inherited, uninherited)...)
)

var templateChanges = under("template.", append(slices.Clone(metadataChanges), change{
	field: "spec", value: `{containers: [{name: app, image: v1, workingDir: /` + marker + `}]}`, reaches: marker,
})...)

var pluginListChanges = under("plugins.*.",
	change{field: "name", value: "gate", given: values{"plugins": "[{name: idle}]"}},
	change{field: "settings", value: "{gate: open}", given: values{"plugins": "[{name: gate}]"}},
	change{field: "mode", value: "Shadow", given: values{"plugins": "[{name: gate}]"}},
	change{field: "onFailure", value: "UseBuiltin", given: values{"plugins": "[{name: broken}]"}},
)

const (
	byLabel      = "{app: app, tier: a}"
	byExpression = "[{key: tier, operator: Exists}]"
)

// nodeSelectorChanges narrow a selector of nodes to the last zone.
var nodeSelectorChanges = []change{
	{field: "matchLabels", value: "{zone: west}"},
	{field: "matchExpressions", value: "[{key: zone, operator: In, values: [west]}]"},
}

// claimChanges have the values for a claim template's spec, which each reach a new claim.
var claimChanges = under("spec.",
	change{field: "accessModes", value: "[ReadWriteMany]", reaches: "ReadWriteMany"},
	change{field: "dataSource", value: "{kind: PersistentVolumeClaim, name: marker}", reaches: "marker"},
	change{field: "dataSourceRef", value: "{kind: PersistentVolumeClaim, name: marker}", reaches: "marker"},
	change{field: "resources.limits", value: "{storage: 7Gi}", reaches: "7Gi"},
	change{field: "resources.requests", value: "{storage: 7Gi}", reaches: "7Gi"},
	change{field: "selector.matchLabels", value: "{marker: x}", reaches: "marker"},
	change{field: "selector.matchExpressions", value: "[{key: marker, operator: Exists}]", reaches: "marker"},
	change{field: "storageClassName", value: "marker", reaches: "marker"},
	change{field: "volumeAttributesClassName", value: "marker", reaches: "marker"},
	change{field: "volumeMode", value: "Block", reaches: "Block"},
	change{field: "volumeName", value: "marker", reaches: "marker"},
)

// unusedInClaims are the fields of a claim template that no claim gets.
var unusedInClaims = append(under("metadata.", without(uninherited, "name")...),
	change{field: "apiVersion", value: "v2", ignored: true},
	change{field: "kind", value: "Volume", ignored: true},
	change{field: "status", value: "{phase: Bound}", ignored: true},
)

const claimTemplates = `[{metadata: {name: data},
	spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

// releaseTwice leaves a revision that is no longer in use.
func releaseTwice(w *world) {
	w.release("v2")
	w.release("v3")
}

func scaleUp(w *world) { w.edit("/replicas", "10") }

func scaleDown(w *world) { w.edit("/replicas", "2") }
