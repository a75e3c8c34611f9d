package metrics_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	program, err := testcluster.Promtool(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, output)
	}
}

const alertsFile = "../../../../deploy/alerts.yaml"

func TestAlertRules(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", "--lint-fatal", alertsFile)
	promtool(t, "", "test", "rules", "testdata/alerts_test.yaml")
}

const template = `
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: "app:1"}]}`

func TestMetricsFollowTheirObjects(t *testing.T) {
	t.Parallel()
	get, stop := e2e.Shared(e2e.Options{Nodes: []testcluster.Node{{Name: "a"}, {Name: "b"}}, ServeMetrics: true})
	t.Cleanup(stop)
	n := get(t).Namespace(t)
	n.Install(e2e.Scripted)

	var page string
	// expect waits for lines that start so or, after a !, for none to have that in it.
	expect := func(lines ...string) {
		t.Helper()
		n.Eventually(func() error {
			body, err := n.Metrics(t.Context())
			if err != nil {
				return err
			}
			page = strings.ReplaceAll(body, n.NS, "ns")
			for _, line := range lines {
				if part, absent := strings.CutPrefix(line, "!"); absent && strings.Contains(page, part) {
					return fmt.Errorf("the metrics still have %s", part)
				} else if !absent && !strings.Contains(page, "\n"+line) {
					return fmt.Errorf("the metrics lack %s", line)
				}
			}
			return nil
		})
	}

	set := n.Create(fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: StatefulSet
metadata: {name: %[1]s}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  plugins: [{name: scripted, settings: {fault: trap}}]`+template, "db"))
	eds := n.Create(fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: %[1]s, labels: {example.com/team: core, name: clash}}
spec:
  strategy: {rollingUpdate: {slowStartAdditiveIncrease: 2}, canary: {validationMode: manual}}`+template, "agent"))
	ds := n.Create(fmt.Sprintf(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: %[1]s, annotations: {apps.openyurt.io/update-strategy: Auto}}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: %[1]s}}`+template, "native"))
	request := n.Create(`
apiVersion: apps.tack.dev/v1alpha1
kind: ContainerRecreateRequest
metadata: {name: restart}
spec: {podName: nobody, containers: [{name: app}]}`)
	member := n.Create(fmt.Sprintf(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: %[1]s, labels: {app: %[1]s}}
spec:
  replicas: 2
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: %[1]s}}`+template, "member"))
	group := n.Create(`
apiVersion: apps.tack.dev/v1alpha1
kind: RolloutGroup
metadata: {name: group}
spec: {selector: {matchLabels: {app: member}}, disruptionPolicy: {drains: Govern}}`)
	clones := n.Create(fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: CloneSet
metadata: {name: %[1]s}
spec:
  replicas: 2
  disruptionPolicy: {drains: Govern}
  selector: {matchLabels: {app: %[1]s}}`+template, "web"))
	expect(`tack_leader 1`,
		`tack_workload_state{kind="CloneSet",name="web",namespace="ns",reason="Available",state="Ready"} 1`,
		`tack_workload_pods{count="updated",kind="CloneSet",name="web",namespace="ns"} 2`,
		`tack_drains_governed{kind="CloneSet",name="web",namespace="ns"} 1`,
		`tack_workload_state{kind="RolloutGroup",name="group",namespace="ns",reason="Available",state="Ready"} 1`,
		`tack_workload_pods{count="desired",kind="RolloutGroup",name="group",namespace="ns"} 2`,
		`tack_drains_governed{kind="RolloutGroup",name="group",namespace="ns"} 1`,
		`tack_drain_pods{count="evictable",kind="RolloutGroup",name="group",namespace="ns"} 2`,
		`tack_drain_pods{count="allowed",kind="RolloutGroup",name="group",namespace="ns"} 1`,
		`tack_drain_pods{count="blocked",kind="RolloutGroup",name="group",namespace="ns"} 0`,
		`!tack_drains_governed{kind="StatefulSet"`,
		`tack_workload_state{kind="StatefulSet",name="db",namespace="ns",reason="Available",state="Ready"} 1`,
		`tack_workload_state{kind="DaemonSet",name="native",namespace="ns",reason="Available",state="Ready"} 1`,
		`tack_workload_pods{count="ready",kind="StatefulSet",name="db",namespace="ns"} 2`,
		`tack_container_recreate_requests{namespace="ns",phase="Failed"} 1`,
		`eds_status_ready{name="agent",namespace="ns"} 2`,
		`eds_labels{example_com_team="core",name="agent",namespace="ns"} 1`)

	const newImage = `[{op: replace, path: /spec/template/spec/containers/0/image, value: "app:never-ready"}]`
	n.Patch(set, newImage)
	n.Patch(eds, newImage)
	expect(`tack_rollout_phase{kind="StatefulSet",name="db",namespace="ns",phase="Holding"} 1`,
		`tack_rollout_cause{cause="PluginUnavailable",kind="StatefulSet",name="db",namespace="ns"} 1`,
		`tack_strategy_ready{kind="StatefulSet",name="db",namespace="ns",reason="PluginFailed"} 0`,
		`tack_plugin_calls_total{hook="judge",plugin="scripted",result="PluginFailed"} `,
		`tack_plugin_call_duration_seconds_count{hook="judge",plugin="scripted"} `,
		`!tack_plugin_memory_peak_bytes{plugin="scripted"} 0`,
		`eds_status_canary_node_number{name="agent",namespace="ns"} 1`)

	// Past its canary, the pod that never gets ready spends the whole budget.
	n.Request(eds, v1alpha1.VerbPromote)
	n.AwaitEvent("RolloutPromoted", "overruled")
	expect(`eds_status_canary_activated{name="agent",namespace="ns"} 0`,
		`eds_status_ready{name="agent",namespace="ns"} 1`)
	if !regexp.MustCompile(`\ners_rolling_update_stuck\{.*\} 1\n`).MatchString(page) {
		t.Error("no replica set is reported as stuck")
	}

	own := strings.Join(regexp.MustCompile(`(?m)^(# \w+ )?tack_.*\n`).FindAllString(page, -1), "")
	promtool(t, own, "check", "metrics")
	for _, file := range []string{alertsFile, "../../../../docs/monitoring.md"} {
		content, err := os.ReadFile(file)
		n.Must(err)
		for _, name := range regexp.MustCompile(`tack_\w+`).FindAllString(string(content), -1) {
			if name != "tack_shadow_decisions_total" && !strings.Contains(own, "# TYPE "+name+" ") {
				t.Errorf("%s names %s, which is no metric", file, name)
			}
		}
	}

	for _, object := range []client.Object{
		set, eds, ds, request, group, member, clones,
		&v1alpha1.Plugin{ObjectMeta: metav1.ObjectMeta{Name: e2e.Scripted}},
	} {
		n.Must(n.API.Delete(t.Context(), object))
	}
	expect(`tack_leader 1`, `!namespace="ns"`, `!plugin="scripted"`)
}
