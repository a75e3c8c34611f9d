package e2e_test

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/simulation/scenario"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
	"tack.dev/tack/host/internal/util/userfile"
	"tack.dev/tack/host/plugintest"
)

// nodes are those that "tack simulate --nodes 6 --zones 3" makes.
var nodes = func() (all []testcluster.Node) {
	for i := range 6 {
		all = append(all, testcluster.Node{
			Name:   fmt.Sprint("node-", i+1),
			Labels: map[string]string{corev1.LabelTopologyZone: "zone-" + "abc"[i%3:i%3+1]},
		})
	}
	return all
}()

var rig, stopRig = e2e.Shared(e2e.Options{Nodes: nodes})

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

const (
	zoneByZone  = "zone-by-zone"
	selector    = "selector: {matchLabels: {app: app}}"
	podTemplate = "template: {metadata: {labels: {app: app}}, spec: {containers: [{name: app, image: 'app:v1'}]}}"
)

func tackManifest(kind string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: apps.tack.dev/v1alpha1, kind: %s, metadata: {name: app}, spec: {%s}}",
		kind, strings.Join(spec, ", "))
}

func unitedDeployment(template string) string {
	var subsets []string
	for _, zone := range []string{"a", "b", "c"} {
		subsets = append(subsets, fmt.Sprintf("{name: %s, nodeSelectorTerm: "+
			"{matchExpressions: [{key: %s, operator: In, values: [zone-%[1]s]}]}}",
			zone, corev1.LabelTopologyZone))
	}
	return tackManifest("UnitedDeployment", "replicas: 5", selector, "plugins: [{name: zone-by-zone}]",
		"template: {"+template+": {spec: {"+podTemplate+"}}}", "topology: {subsets: ["+strings.Join(subsets, ", ")+"]}")
}

func TestSimulateReplacesPodsInTheOrderOfARealCluster(t *testing.T) {
	// Pods are told apart by what does not depend on a generated name.
	byName, byNode := func(p scenario.Pod) string { return p.Name }, func(p scenario.Pod) string { return p.Node }
	cases := map[string]struct {
		kind, manifest, plugin string
		identify               func(scenario.Pod) string
		want                   string
	}{
		"a StatefulSet in place, with a reserved ordinal": {
			"asts", tackManifest("StatefulSet", "replicas: 3", "reserveOrdinals: [1]", selector, podTemplate,
				"updateStrategy: {rollingUpdate: {podUpdatePolicy: InPlaceOnly}}"), "", byName, "app-3 app-2 app-0",
		},
		"a StatefulSet in a plugin's order": {
			"asts", tackManifest("StatefulSet", "replicas: 4", selector, podTemplate,
				"plugins: [{name: scripted, settings: {only: [app-1, app-3, app-0, app-2]}}]"),
			e2e.Scripted, byName, "app-1 app-3 app-0 app-2",
		},
		"a DaemonSet": {
			"ds", `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: app,
				annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate,
			  apps.tack.dev/plugins: "[{name: zone-by-zone}]"}},
				spec: {updateStrategy: {type: OnDelete}, ` + selector + ", " + podTemplate + "}}",
			zoneByZone, byNode, "node-1 node-4 node-2 node-5 node-3 node-6",
		},
		"an ExtendedDaemonSet with a canary": {
			"eds", tackManifest("ExtendedDaemonSet", podTemplate, "plugins: [{name: zone-by-zone}]",
				"strategy: {canary: {replicas: 1, duration: 2s}, rollingUpdate: {maxUnavailable: 1}}"),
			zoneByZone, byNode, "node-1 node-4 node-2 node-5 node-3 node-6",
		},
		"a UnitedDeployment of StatefulSets": {
			"ud", unitedDeployment("statefulSetTemplate"), zoneByZone,
			func(p scenario.Pod) string { return p.Subset + p.Name[len(p.Name)-1:] }, "a0 b1 b0 c1 c0",
		},
		"a UnitedDeployment of Deployments": {
			"ud", unitedDeployment("deploymentTemplate"), zoneByZone,
			func(p scenario.Pod) string { return p.Subset }, "a b b c c",
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spell := func(pods []scenario.Pod) string {
				var names []string
				for _, pod := range pods {
					names = append(names, tc.identify(pod))
				}
				return strings.Join(names, " ")
			}
			n, manifest := rig(t).Namespace(t), strings.ReplaceAll(tc.manifest, "\t", " ")
			simulated := spell(simulateRollout(n, manifest, tc.plugin))
			if actual := spell(realRollout(n, tc.kind, manifest, tc.plugin)); simulated != actual || actual != tc.want {
				t.Errorf("simulated %q, and the cluster did %q; want %q", simulated, actual, tc.want)
			}
		})
	}
}

func simulateRollout(n *e2e.Namespace, manifest, plugin string) (replaced []scenario.Pod) {
	documents, err := userfile.Parse("manifest", []byte("---\n"+manifest))
	n.Must(err)
	s := &scenario.Scenario{
		Nodes: len(nodes), Zones: 3, Start: time.Now().Truncate(time.Second), StuckAfter: time.Hour,
		Pods: kube.Behavior{StartUp: 10 * time.Second, ShutDown: 2 * time.Second},
	}
	s.From, err = scenario.ParseManifest(n.Context(), documents, nil)
	n.Must(err)
	layout, err := s.Layout()
	n.Must(err)
	if !slices.EqualFunc(layout, nodes, func(a scenario.Node, b testcluster.Node) bool {
		return a.Name == b.Name && a.Labels[corev1.LabelTopologyZone] == b.Labels[corev1.LabelTopologyZone]
	}) {
		n.Fatalf("the simulated nodes are not the real ones: %v", layout)
	}
	if plugin != "" {
		box := sandbox.New(sandbox.Options{Code: codecache.User()})
		defer box.Close()
		dir := map[string]string{
			zoneByZone: "../../../../plugins/zone-by-zone", e2e.Scripted: "testdata/scripted",
		}[plugin]
		loaded, err := guest.Load(n.Context(), box, plugintest.Build(n.TB, dir),
			guest.Options{Limits: sandbox.Limits{Timeout: 10 * time.Second}})
		n.Must(err)
		s.Plugins = simulation.Plugins{plugin: loaded}
	}
	report, err := s.Run(n.Context())
	n.Must(err)
	for _, step := range report.Timeline {
		replaced = append(replaced, step.Replaced...)
	}
	return replaced
}

func realRollout(n *e2e.Namespace, kind, manifest, plugin string) (replaced []scenario.Pod) {
	if plugin != "" {
		n.Install(plugin)
	}
	ready := func() error {
		w, err := workload.Find(n.Context(), n.API, n.NS, kind+"/app")
		if err != nil {
			return err
		}
		view, err := w.View(n.Context(), "")
		if err == nil && view.State != v1alpha1.ConditionReady {
			return fmt.Errorf("it is %s: %s", view.State, view.Message)
		}
		return err
	}
	object := n.Create("---\n" + manifest)
	n.Eventually(ready)

	old := map[types.UID][]corev1.Container{}
	for _, pod := range n.Pods() {
		old[pod.UID] = pod.Spec.Containers
	}
	finish := n.WatchPods(func(pods []*corev1.Pod) error {
		for _, pod := range pods {
			if was, ok := old[pod.UID]; ok &&
				(pod.DeletionTimestamp != nil || !reflect.DeepEqual(was, pod.Spec.Containers)) {
				delete(old, pod.UID)
				replaced = append(replaced, scenario.Pod{
					Name: pod.Name, Node: pod.Spec.NodeName, Subset: pod.Labels[v1alpha1.LabelSubsetName],
				})
			}
		}
		return nil
	})
	n.Patch(object, strings.ReplaceAll(manifest, "app:v1", "app:v2"))
	n.Eventually(ready)
	finish()
	return replaced
}
