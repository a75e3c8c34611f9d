package quota

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var value T
	if err := yaml.UnmarshalStrict([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return &value
}

func requesting(cpu string) string {
	return "containers: [{resources: {requests: {cpu: " + cpu + "}}}]\n"
}

func TestReserve(t *testing.T) {
	const oneSpare = "status: {hard: {requests.cpu: 4}, used: {requests.cpu: 3}}\n"
	const forClass = "spec: {scopeSelector: " +
		"{matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}}"
	for name, c := range map[string]struct {
		quota, to string
		// want is how many of three pods with one CPU each are admitted in a row.
		want int
	}{
		"the same size in a full quota": {
			"status: {hard: {cpu: 3, pods: 3}, used: {cpu: 3, pods: 3}}", requesting("1"), 3,
		},
		"growth uses up what is spare":   {oneSpare, requesting("1500m"), 2},
		"more than is spare":             {oneSpare, requesting("3"), 0},
		"a quota that has been lowered":  {"status: {hard: {pods: 2}, used: {pods: 3}}", requesting("1"), 0},
		"a limit stands in for requests": {oneSpare, "containers: [{resources: {limits: {cpu: 2}}}]", 1},
		"a larger init container": {
			oneSpare, requesting("1") + "initContainers: [{resources: {requests: {cpu: 3}}}]", 0,
		},
		"another resource": {
			"status: {hard: {limits.memory: 1Gi}, used: {limits.memory: 2Gi}}", requesting("9"), 3,
		},
		"another priority class":         {oneSpare + forClass, requesting("9"), 3},
		"a move into the quota's class":  {oneSpare + forClass, requesting("1") + "priorityClassName: high", 1},
		"a scope that does not cover it": {oneSpare + "spec: {scopes: [Terminating]}", requesting("9"), 3},
		"a scope that covers it":         {oneSpare + "spec: {scopes: [NotBestEffort]}", requesting("9"), 0},
	} {
		t.Run(name, func(t *testing.T) {
			ledger := NewLedger([]corev1.ResourceQuota{
				*parse[corev1.ResourceQuota](t, "metadata: {name: team}\n"+c.quota),
			})
			from, to := parse[corev1.PodSpec](t, requesting("1")), Strip(parse[corev1.PodSpec](t, c.to))
			admitted := 0
			for range 3 {
				if err := ledger.Reserve(from, Demand{Spec: to}); err == nil {
					admitted++
				} else if !strings.Contains(err.Error(), "ResourceQuota team") {
					t.Errorf("the error does not name the quota: %v", err)
				}
			}
			if admitted != c.want {
				t.Errorf("%d pods are admitted, want %d", admitted, c.want)
			}
		})
	}
}

func TestWhatAReplacementFreesIsNotSpentInAdvance(t *testing.T) {
	ledger := NewLedger([]corev1.ResourceQuota{
		*parse[corev1.ResourceQuota](t, "status: {hard: {cpu: 4}, used: {cpu: 4}}"),
	})
	one, two, three := parse[corev1.PodSpec](t, requesting("1")), parse[corev1.PodSpec](t, requesting("2")),
		parse[corev1.PodSpec](t, requesting("3"))
	ledger.Charge(three, Demand{Spec: two})
	if ledger.Reserve(one, Demand{Spec: two}) == nil {
		t.Error("a pod may grow into room that another still has")
	}
}
