package extendeddaemonset

import (
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
)

const override = v1alpha1.AnnotationNodeResourcesPrefix + "ns.agent.agent"

func cpuOn(nodes, cpu string) string {
	return "nodeSelector: {matchExpressions: [{key: name, operator: In, values: [" + nodes + "]}]}\n" +
		"containers: [{name: agent, resources: {requests: {cpu: " + cpu + "}}}]"
}

// expectCPUs settles, and checks what each node's pod requests.
func (w *world) expectCPUs(want string) {
	w.t.Helper()
	w.settle()
	var got []string
	for _, node := range w.nodes {
		got = append(got, w.pod(node.Name).Spec.Containers[0].Resources.Requests.Cpu().String())
	}
	w.equal("the requests", strings.Join(got, " "), want)
}

func TestASettingThatSharesANodeWithANewerOneAppliesNowhere(t *testing.T) {
	w := settled(t, 2)
	older := w.addSetting("a", cpuOn("n1, n2", "1"))
	w.expectCPUs("1 1")
	newer := w.addSetting("b", cpuOn("n2", "2"))
	w.expectCPUs("0 2")
	w.equal("the pod's setting", w.pod("n2").Labels[v1alpha1.LabelSettingName], "b")
	verdicts := w.snapshot().settings
	w.equal("the newer", verdicts[0].verdict(), "{valid  }")
	w.equal("the older", verdicts[1].verdict(), "{error the newer setting b also selects node n2; make their nodeSelectors disjoint }")

	newer.CreationTimestamp, older.Name = older.CreationTimestamp, "c"
	w.expectCPUs("1 1")
	w.settings = nil
	w.expectCPUs("0 0")
}

func TestANodesAnnotationWinsOverASettingForGood(t *testing.T) {
	w := settled(t, 2, withCanary(""))
	w.addSetting("a", cpuOn("n1, n2", "1"))
	w.node("n1").Annotations[override] = `{"requests": {"cpu": "3"}}`
	w.expectCPUs("3 1")
	w.did("-n1 +n1:v1 -n2 +n2:v1")

	w.node("n1").Annotations[override] = `{"requests":{"cpu":"3000m"}}`
	w.expectCPUs("3 1")
	w.did("")
}

func TestAMistakeInANodesAnnotationIsReportedAndRestartsNothing(t *testing.T) {
	for value, want := range map[string]string{
		`{"requests":`:                                  "write it like",
		`{"request":{"cpu":"1"}}`:                       "unknown field",
		`{"requests":{"cpu":"-1"}}`:                     "negative",
		`{"requests":{"cpu":"1e-999999999"}}`:           "exponent",
		`{"requests":{"cpu":"2"},"limits":{"cpu":"1"}}`: "above its limit",
	} {
		w := settled(t, 1)
		w.node("n1").Annotations[override] = `{"requests":{"cpu":"3"}}`
		w.expectCPUs("3")
		w.node("n1").Annotations[override] = value
		w.expectCPUs("3")
		w.says(v1alpha1.ConditionReconcileError, v1alpha1.ReasonInvalidNodeResources, want)
		w.setImage("v2")
		w.expect("v2", running)
	}
}

func TestResourcesRollBesideACanary(t *testing.T) {
	w := trial(t, 3, "")
	w.addSetting("a", cpuOn("n2, n3", "1"))
	w.expectCPUs("0 1 1")
	w.did("-n2 +n2:v1 -n3 +n3:v1")
	w.wait(10*time.Minute + time.Second)
	w.equal("the images", w.images(), "v2 v2 v2")
}
