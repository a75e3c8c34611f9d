package crds_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const validCloneSet = `
apiVersion: apps.tack.dev/v1alpha1
kind: CloneSet
metadata: {generateName: web-, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
`

// cloneSet applies a patch of the spec to a valid CloneSet.
func cloneSet(t *testing.T, patch string) *unstructured.Unstructured {
	t.Helper()
	return object(t, validCloneSet, "spec: {"+patch+"}")
}

// admissionCase is a patch of a spec, and the words that refuse it, if any do.
type admissionCase struct{ patch, want string }

func TestCloneSetAdmission(t *testing.T) {
	update := func(fields string) string { return "updateStrategy: {" + fields + "}" }
	scale := func(fields string) string { return "scaleStrategy: {" + fields + "}" }
	const inPlace = "rollingUpdate: {podUpdatePolicy: InPlaceOnly}"
	const stuck, noSurge = "no pod could be updated", "InPlaceOnly creates no pod"
	for name, tc := range map[string]admissionCase{
		"the least that will do":   {"", ""},
		"no selector":              {"selector: null", "spec.selector: Required"},
		"an empty selector":        {"selector: {matchLabels: null}", "an empty selector"},
		"a selector of other pods": {"selector: {matchLabels: {app: db}}", "does not match the pods"},
		"negative replicas":        {"replicas: -1", "greater than or equal to 0"},
		"pods that do not restart": {"template: {spec: {restartPolicy: Never}}", "always restart"},
		"pods with a deadline":     {"template: {spec: {activeDeadlineSeconds: 5}}", "run until they are deleted"},
		"a claim without a name":   {"volumeClaimTemplates: [{spec: {}}]", "needs metadata.name"},

		"a deadline after the wait":  {"minReadySeconds: 9, progressDeadlineSeconds: 10", ""},
		"a deadline within the wait": {"minReadySeconds: 10, progressDeadlineSeconds: 10", "larger than minReady"},

		"a scale budget":             {scale("maxUnavailable: 1%"), ""},
		"a scale budget of nothing":  {scale("maxUnavailable: 0"), "greater than or equal to 1"},
		"a scale budget of 0%":       {scale("maxUnavailable: 0%"), "should match"},
		"a pod to delete twice":      {scale("podsToDelete: [a, a]"), "Duplicate value"},
		"reuse in both spellings":    {scale("disablePVCReuse: true, enablePVCReuse: false"), ""},
		"reuse that is on and off":   {scale("disablePVCReuse: true, enablePVCReuse: true"), "contradicts"},
		"an unknown type":            {update("type: Recreate"), "Unsupported value"},
		"a policy in both spellings": {update("type: InPlaceOnly, " + inPlace), ""},
		"two policies":               {update("type: ReCreate, " + inPlace), "contradicts"},
		"OnDelete with no budget":    {update("type: OnDelete, maxUnavailable: 0"), ""},

		"a surge in the other spelling": {update("maxUnavailable: 0, rollingUpdate: {maxSurge: 1}"), ""},
		"no room in two spellings":      {update("maxSurge: 0%, rollingUpdate: {maxUnavailable: 0}"), stuck},
		"a surge in place, by type":     {update("type: InPlaceOnly, rollingUpdate: {maxSurge: 1}"), noSurge},
		"a surge in place, by policy":   {update("maxSurge: 1%, " + inPlace), noSurge},
		"no surge in place":             {update("type: InPlaceOnly, maxSurge: 0%"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), cloneSet(t, tc.patch), client.DryRunAll), tc.want)
		})
	}
}

func TestCloneSetSettingsAreCheckedInBothSpellings(t *testing.T) {
	const weight = "weightPriority: [{weight: 50, matchSelector: {matchLabels: {a: b}}}]"
	for name, tc := range map[string]admissionCase{
		"numbers":                 {"partition: 3, maxUnavailable: 0, maxSurge: 2, paused: true", ""},
		"percentages":             {"partition: 100%, maxUnavailable: 0%, maxSurge: 5%", ""},
		"no room":                 {"maxUnavailable: 0", "no pod could be updated"},
		"no room, as percentages": {"maxUnavailable: 0%, maxSurge: 0%", "no pod could be updated"},
		"a negative partition":    {"partition: -1", "greater than or equal to 0"},
		"a surge beyond 32 bits":  {"maxSurge: 4294967296", "less than or equal to"},
		"a number in quotes":      {"maxUnavailable: '2'", "should match"},
		"a percentage above 100":  {"partition: 101%", "should match"},
		"weights":                 {"priorityStrategy: {" + weight + "}", ""},
		"two priority lists":      {"priorityStrategy: {" + weight + ", orderPriority: [{orderedKey: a}]}", "only one"},
		"a weight for every pod": {
			"priorityStrategy: {weightPriority: [{weight: 1, matchSelector: {}}]}", "an empty selector",
		},
		"two values of one key": {"scatterStrategy: [{key: a, value: b}, {key: a, value: c}]", ""},
		"a term twice":          {"scatterStrategy: [{key: a, value: b}, {key: a, value: b}]", "Duplicate value"},
		"a term without a key":  {"scatterStrategy: [{key: '', value: b}]", "at least 1 chars long"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, fields := range []string{tc.patch, "rollingUpdate: {" + tc.patch + "}"} {
				set := cloneSet(t, "updateStrategy: {"+fields+"}")
				verdict(t, api.Create(t.Context(), set, client.DryRunAll), tc.want)
			}
		})
	}
}

func TestCloneSetSpellingsMustAgree(t *testing.T) {
	const contradicts, twice = "contradicts the field under rollingUpdate", "also set under rollingUpdate"
	for _, tc := range []struct{ field, outer, inner, want string }{
		{"partition", "2", "2", ""},
		{"partition", "2", "2%", contradicts},
		{"maxUnavailable", "20%", "20%", ""},
		{"maxUnavailable", "1", "2", contradicts},
		{"maxSurge", "1", "1", ""},
		{"maxSurge", "1%", "2%", contradicts},
		{"paused", "true", "true", ""},
		{"paused", "true", "false", contradicts},
		{"priorityStrategy", "{}", "{}", twice},
		{"scatterStrategy", "[{key: a, value: b}]", "[{key: a, value: b}]", twice},
		{"inPlaceUpdateStrategy", "{}", "{}", twice},
	} {
		t.Run(tc.field, func(t *testing.T) {
			patch := strings.ReplaceAll("updateStrategy: {$: "+tc.outer+", rollingUpdate: {$: "+tc.inner+"}}",
				"$", tc.field)
			verdict(t, api.Create(t.Context(), cloneSet(t, patch), client.DryRunAll), tc.want)
		})
	}
}

func TestOnlyACloneSetsSelectorIsImmutable(t *testing.T) {
	for _, tc := range []admissionCase{
		{"selector: {matchExpressions: []}", ""},
		{"volumeClaimTemplates: [{metadata: {name: data}}], updateStrategy: {type: OnDelete}", ""},
		{"selector: {matchExpressions: [{key: app, operator: Exists}]}", "cannot be changed"},
	} {
		set := cloneSet(t, "")
		must(t, api.Create(t.Context(), set))
		set.Object["spec"] = cloneSet(t, tc.patch).Object["spec"]
		verdict(t, api.Update(t.Context(), set), tc.want)
	}
}

func TestCloneSetTemplateAdmission(t *testing.T) {
	spec := func(fields string) string { return "template: {cloneSetTemplate: {spec: {" + fields + "}}}" }
	const partitioned = "Tack sets each subset's partition"
	for name, tc := range map[string]admissionCase{
		"the least that will do": {"replicas: 1", ""},
		"reserve mode":           {adaptive("reserveUnschedulablePods: true"), ""},
		"the parts without a schema": {
			spec("template: {spec: {affinity: {podAffinity: {}}, volumes: [{name: a, emptyDir: {}}], " +
				"initContainers: [{name: a, image: a}]}}"), "",
		},
		"no spec":                  {"template: {cloneSetTemplate: {spec: null}}", "spec: Required"},
		"a second template":        {"template: {deploymentTemplate: " + workload + "}", "exactly one of"},
		"a selector of other pods": {"selector: {matchLabels: {tier: front}}", "does not match the pods"},
		"a workload with another label": {
			"template: {cloneSetTemplate: {metadata: {labels: {app: db}}}}", "does not match the workloads",
		},
		"its own replicas":          {spec("replicas: 1"), "Tack sizes each subset"},
		"its own partition":         {spec("updateStrategy: {partition: 1}"), partitioned},
		"its own rolling partition": {spec("updateStrategy: {rollingUpdate: {partition: 10%}}"), partitioned},
		"an unknown type":           {spec("updateStrategy: {type: Recreate}"), "Unsupported value"},
		"a misspelt field in a container": {
			spec("template: {spec: {containers: [{name: web, imge: web}]}}"), "containers[0].imge",
		},
	} {
		t.Run(name, func(t *testing.T) {
			verdict(t, api.Create(t.Context(), united(t, asCloneSet+"\n"+tc.patch), client.DryRunAll), tc.want)
		})
	}
}
