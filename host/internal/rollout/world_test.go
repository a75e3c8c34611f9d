package rollout_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/devkit/runner"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/plugintest"
)

const (
	template = `{metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: v1}]}}`
	selector = `selector: {matchLabels: {app: web}}`
	tack     = "apiVersion: apps.tack.dev/v1alpha1\nmetadata: {name: web}\n"
	// oneCanary keeps one member on the new revision for longer than any test runs.
	oneCanary = `[{name: waves, settings: {steps: [1], soak: 100h}}]`
)

// manifests has a workload of each kind, with six members on six nodes.
var manifests = map[string]string{
	"asts": tack + `kind: StatefulSet
spec: {replicas: 6, podManagementPolicy: Parallel, ` + selector + `, template: ` + template + `}`,
	"ud": tack + `kind: UnitedDeployment
spec:
  replicas: 6
  ` + selector + `
  template: {deploymentTemplate: {spec: {template: ` + template + `}}}
  topology: {subsets: [{name: a}, {name: b}, {name: c}, {name: d}, {name: e}, {name: f}]}`,
	"eds": tack + `kind: ExtendedDaemonSet
spec: {template: ` + template + `, strategy: {rollingUpdate: {maxUnavailable: 10%, slowStartAdditiveIncrease: 100%}}}`,
	"ds": `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: web, annotations: {apps.openyurt.io/update-strategy: AdvancedRollingUpdate}}
spec: {updateStrategy: {type: OnDelete}, ` + selector + `, template: ` + template + `}`,
}

var waves struct {
	sync.Once
	strategy.Plugin
}

// world runs the real controllers on one workload, in memory. An image such as
// "breaks-2s" takes its node down that long after it starts. Pods are ready after 5 s.
type world struct {
	*testing.T
	*simulation.Cluster
	kind     string
	manager  *simulation.Manager
	plugins  *strategytest.Source
	workload *unstructured.Unstructured
	// image is the one in the spec.
	image string
	// breaks, if set, says which nodes such an image takes down.
	breaks func(node string) bool
	// refuses, if set, is an image whose pods Tack is not allowed to create.
	refuses string
	// crashes makes the manager crash after each write that is no dry run.
	crashes  bool
	warnings []string
	requests int
	// peak has the most pods that each image has had at once.
	peak map[string]int
}

// newWorld returns a settled workload on image v1.
func newWorld(t *testing.T, kind string, nodes int, patches ...string) *world {
	w := &world{T: t, kind: kind, plugins: strategytest.NewSource(), peak: map[string]int{}}
	w.Cluster = simulation.New(simulation.Options{
		Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Options: kube.Options{Behavior: w.conduct},
	})
	for i := range nodes {
		w.AddNode(fmt.Sprintf("n%d", i), map[string]string{"pool": "main"})
	}
	if nodes <= 100 {
		w.Store.Subscribe(func(change apiserver.Change) {
			if pod, ok := change.New.(*corev1.Pod); ok {
				w.peak[imageOf(pod)] = max(w.peak[imageOf(pod)], w.count(imageOf(pod)))
			}
		})
	}
	w.workload = &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte(manifests[kind]), w.workload))
	w.workload.SetNamespace("ns")
	w.must(w.Client.Create(t.Context(), w.workload))
	for _, patch := range patches {
		w.patch(patch)
	}
	w.manager = w.StartManager(simulation.ManagerOptions{Plugins: w.plugins, Fault: w.fault, Event: w.event})
	w.wait(time.Hour)
	return w
}

func (w *world) conduct(pod *corev1.Pod, c *corev1.Container) kube.Behavior {
	conduct := kube.Behavior{StartUp: 5 * time.Second, ShutDown: time.Second, Crashes: c.Image == "crashes"}
	if delay, ok := strings.CutPrefix(c.Image, "breaks-"); ok && (w.breaks == nil || w.breaks(pod.Spec.NodeName)) {
		after, err := time.ParseDuration(delay)
		w.must(err)
		conduct.BreaksNodeAfter = &after
	}
	return conduct
}

func (w *world) fault(write apiserver.Write) simulation.Fault {
	if w.refuses != "" && write.DryRun && write.Kind.Kind == "Pod" && w.image == w.refuses {
		return simulation.Fault{Outcome: simulation.Refused}
	}
	if w.crashes && !write.DryRun {
		return simulation.Fault{Outcome: simulation.CrashesAfter, Downtime: time.Second}
	}
	return simulation.Fault{}
}

func (w *world) event(_ runtime.Object, kind, reason, message string) {
	if kind == corev1.EventTypeWarning {
		w.warnings = append(w.warnings, reason+": "+message)
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) wait(d time.Duration) {
	w.Helper()
	w.must(w.RunFor(d))
}

func (w *world) patch(patch string) {
	w.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	w.must(err)
	w.must(w.Client.Patch(w.Context(), w.workload, client.RawPatch(types.MergePatchType, data)))
}

func (w *world) annotate(key, value string) {
	w.Helper()
	w.patch(fmt.Sprintf("metadata: {annotations: {%s: %q}}", key, value))
}

// use lists plugins, of which "waves" is the shipped one.
func (w *world) use(plugins string) {
	w.Helper()
	waves.Do(func() {
		loaded, err := runner.Load(w.Context(), plugintest.Build(w.T, "../../../plugins/waves"),
			sandbox.Limits{Timeout: 30 * time.Second})
		w.must(err)
		waves.Plugin = loaded.Guest()
	})
	w.plugins.Set("waves", waves.Plugin)
	if w.kind == "ds" {
		w.annotate(v1alpha1.AnnotationPlugins, plugins)
	} else {
		w.patch("spec: {plugins: " + plugins + "}")
	}
}

func (w *world) setImage(image string) {
	w.Helper()
	patch := fmt.Sprintf("spec: {template: {spec: {containers: [{name: app, image: %s}]}}}", image)
	if w.kind == "ud" {
		patch = "spec: {template: {deploymentTemplate: {" + patch + "}}}"
	}
	w.image = image
	w.patch(patch)
}

// ask makes a request as the commands do, and returns why it was refused.
func (w *world) ask(verb v1alpha1.RolloutVerb, force bool) string {
	w.Helper()
	w.requests++
	request := v1alpha1.RolloutRequest{
		ID: fmt.Sprint(w.requests), Verb: verb, Revision: w.rollout().Revision, Force: force,
	}
	data, err := json.Marshal(request)
	w.must(err)
	w.annotate(v1alpha1.AnnotationRolloutRequest, string(data))
	w.wait(0)
	if r := w.rollout(); r.LastRequest != request.ID {
		w.Fatalf("the request to %s is not dealt with: %+v", verb, r)
	}
	return w.rollout().LastRequestError
}

func (w *world) do(verb v1alpha1.RolloutVerb) {
	w.Helper()
	if refusal := w.ask(verb, false); refusal != "" {
		w.Fatalf("%s is refused: %s", verb, refusal)
	}
}

// scale gives the workload that many members, or a daemon that many of six nodes.
func (w *world) scale(members int) {
	w.Helper()
	if w.kind == "asts" || w.kind == "ud" {
		w.patch(fmt.Sprintf("spec: {replicas: %d}", members))
		return
	}
	for _, node := range apiserver.List[*corev1.Node](w.Store) {
		w.Store.Delete(simulation.User, node)
	}
	for i := range members {
		w.AddNode(fmt.Sprintf("new%d", i), nil)
	}
}

func (w *world) status() *v1alpha1.WorkloadStatus {
	w.Helper()
	switch w.kind {
	case "asts":
		return &apiserver.List[*v1alpha1.StatefulSet](w.Store)[0].Status.WorkloadStatus
	case "ud":
		return &apiserver.List[*v1alpha1.UnitedDeployment](w.Store)[0].Status.WorkloadStatus
	case "eds":
		return &apiserver.List[*v1alpha1.ExtendedDaemonSet](w.Store)[0].Status.WorkloadStatus
	}
	return kinds.NativeStatus(apiserver.List[*appsv1.DaemonSet](w.Store)[0])
}

func (w *world) rollout() *v1alpha1.Rollout { return w.status().Rollout }

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func (w *world) count(image string) (n int) {
	for _, pod := range apiserver.List[*corev1.Pod](w.Store) {
		if imageOf(pod) == image && pod.DeletionTimestamp == nil {
			n++
		}
	}
	return n
}

// runs checks how many pods have an image, and that there have never been more than most.
func (w *world) runs(image string, want, most int) {
	w.Helper()
	if got := w.count(image); got != want || w.peak[image] > most {
		w.Fatalf("%d pods run %s and up to %d have, want %d and at most %d; the rollout is %+v",
			got, image, w.peak[image], want, most, w.rollout())
	}
}

// stands checks the condition that is True, as in "Stalled/Paused", and the rollout's cause.
func (w *world) stands(state string, cause v1alpha1.RolloutCause) {
	w.Helper()
	if c, r := status.State(w.status()), w.rollout(); c.Type+"/"+c.Reason != state || r.Cause != cause {
		w.Fatalf("it is %s/%s (%s), want %s for cause %q; the rollout is %+v", c.Type,
			c.Reason, c.Message, state, cause, r)
	}
}

func (w *world) isComplete(image string, pods int) {
	w.Helper()
	w.stands("Ready/Available", "")
	w.runs(image, pods, 2*pods)
}

// restore loses the namespace, and restores the part of its backup that filter leaves.
func (w *world) restore(filter func(simulation.Backup) simulation.Backup) {
	w.Helper()
	backup := w.BackUp("ns")
	w.Wipe("ns")
	w.wait(time.Minute)
	w.must(w.RestoreBackup(w.Context(), filter(backup)))
}

// replace does to a native DaemonSet what "kubectl replace" does with its manifest.
func (w *world) replace() {
	w.Helper()
	ds := apiserver.List[*appsv1.DaemonSet](w.Store)[0].DeepCopy()
	delete(ds.Annotations, v1alpha1.AnnotationStatus)
	delete(ds.Annotations, v1alpha1.AnnotationRolloutRequest)
	w.must(w.Client.Update(w.Context(), ds))
}

func forEach(t *testing.T, names string, test func(t *testing.T, name string)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}
