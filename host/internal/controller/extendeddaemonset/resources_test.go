package extendeddaemonset_test

import (
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
)

func cpuOn(nodes, cpu string) string {
	return "nodeSelector: {matchExpressions: [{key: name, operator: In, values: [" + nodes + "]}]}\n" +
		"containers: [{name: agent, resources: {requests: {cpu: " + cpu + "}}}]"
}

// expectCPUs settles, and checks what each node's pod requests.
func (f *fixture) expectCPUs(want string) {
	f.T.Helper()
	f.settle()
	var got []string
	for _, node := range f.nodes {
		got = append(got, f.pod(node.Name).Spec.Containers[0].Resources.Requests.Cpu().String())
	}
	f.equal("the requests", strings.Join(got, " "), want)
}

func TestASettingThatSharesANodeWithANewerOneAppliesNowhere(t *testing.T) {
	f := settled(t, 2)
	older := f.addSetting("a", cpuOn("n1, n2", "1"))
	f.expectCPUs("1 1")
	f.Sleep(time.Second)
	newer := f.addSetting("b", cpuOn("n2", "2"))
	f.expectCPUs("0 2")
	f.equal("the pod's setting", f.pod("n2").Labels[v1alpha1.LabelSettingName], "b")
	f.equal("the newer", newer.Status, "{valid  }")
	f.equal("the older", older.Status,
		"{error the newer setting b also selects node n2; make their nodeSelectors disjoint }")

	newer.CreationTimestamp, older.Name = older.CreationTimestamp, "c"
	f.expectCPUs("1 1")
	f.settings = nil
	f.expectCPUs("0 0")
}

func TestANodesAnnotationWinsOverASettingForGood(t *testing.T) {
	f := settled(t, 2, withCanary(""))
	f.addSetting("a", cpuOn("n1, n2", "1"))
	f.node("n1").Annotations[resourcesOn] = `{"requests": {"cpu": "3"}}`
	f.expectCPUs("3 1")
	f.expectWrites("-n1 +n1:v1 -n2 +n2:v1")

	f.node("n1").Annotations[resourcesOn] = `{"requests":{"cpu":"3000m"}}`
	f.expectCPUs("3 1")
	f.expectWrites("")
}

func TestAMistakeInANodesAnnotationIsReportedAndRestartsNothing(t *testing.T) {
	for value, want := range map[string]string{
		`{"requests":`:                                  "write it like",
		`{"request":{"cpu":"1"}}`:                       "unknown field",
		`{"requests":{"cpu":"-1"}}`:                     "negative",
		`{"requests":{"cpu":"1e-999999999"}}`:           "exponent",
		`{"requests":{"cpu":"2"},"limits":{"cpu":"1"}}`: "above its limit",
	} {
		f := settled(t, 1)
		f.node("n1").Annotations[resourcesOn] = `{"requests":{"cpu":"3"}}`
		f.expectCPUs("3")
		f.node("n1").Annotations[resourcesOn] = value
		f.expectCPUs("3")
		f.expectCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonInvalidNodeResources, want)
		f.setImage("v2")
		f.expect("v2", running)
	}
}

func TestResourcesRollBesideACanary(t *testing.T) {
	f := startCanary(t, 3, "")
	f.addSetting("a", cpuOn("n2, n3", "1"))
	f.expectCPUs("0 1 1")
	f.expectWrites("-n2 +n2:v1 -n3 +n3:v1")
	f.wait(10*time.Minute + time.Second)
	f.equal("the images", f.images(), "v2 v2 v2")
}
