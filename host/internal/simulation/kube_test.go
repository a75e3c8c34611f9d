package simulation_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

func native(kind, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: app}, spec: {%s,
  selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: app, image: v1}]}}}}`, kind, spec)
}

func TestADeploymentKeepsToItsSurgeAndItsBudget(t *testing.T) {
	for spec, want := range map[string]string{
		"rollingUpdate: {}": "[6 10]",
		"rollingUpdate: {maxSurge: 1, maxUnavailable: 0}": "[8 9]",
		"rollingUpdate: {maxSurge: 0, maxUnavailable: 3}": "[5 8]",
		"type: Recreate": "[0 8]",
	} {
		w := newWorld(t, simulation.Options{})
		d := w.create(native("Deployment", "replicas: 8, strategy: {"+spec+"}"))
		w.settle()
		w.setImage(d, "app", "v2")
		least, most := 8, 0
		for w.Step(start.Add(time.Hour)) {
			active := 0
			for _, pod := range w.pods() {
				if pods.IsActive(pod) {
					active++
				}
			}
			least, most = min(least, w.serving("")), max(most, active)
		}
		w.want(spec+": fewest ready and most pods", []int{least, most}, want)
		w.want(spec+": new pods", w.serving("v2"), 8)
	}
}

func TestANativeStatefulSetKeepsItsPartition(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	set := w.create(native("StatefulSet", "replicas: 4, updateStrategy: {rollingUpdate: {partition: 2}}"))
	w.settle()
	w.setImage(set, "app", "v2")
	w.settle()
	w.must(w.Client.Delete(t.Context(), w.pod("app-0")))
	w.settle()
	w.want("old and new pods", []int{w.serving("v1"), w.serving("v2")}, "[2 2]")
	w.want("the higher ordinal went first",
		w.pod("app-3").CreationTimestamp.Before(&w.pod("app-2").CreationTimestamp), true)
}

func TestALostNodesPodsAreEvictedButHangUntilItReturns(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	w.create(native("Deployment", "replicas: 6"))
	w.settle()
	w.SetNodeReady("n0", false)
	w.must(w.RunFor(4 * time.Minute))
	w.want("ready and all pods", []int{w.serving(""), len(w.pods())}, "[5 6]")
	w.settle()
	w.want("after the eviction", []int{w.serving(""), len(w.pods())}, "[6 7]")
	w.SetNodeReady("n0", true)
	w.settle()
	w.want("after its return", []int{w.serving(""), len(w.pods())}, "[6 6]")
}

func TestDependentsAreCollectedUnlessOrphaned(t *testing.T) {
	podsLeft := map[metav1.DeletionPropagation]int{
		metav1.DeletePropagationBackground: 0, metav1.DeletePropagationOrphan: 5,
	}
	for policy, left := range podsLeft {
		w := newWorld(t, simulation.Options{})
		w.StartManager(simulation.ManagerOptions{})
		set := w.createExample("statefulset")
		w.settle()
		w.must(w.Client.Delete(t.Context(), set, client.PropagationPolicy(policy)))
		w.settle()
		w.want(string(policy)+": pods", len(w.pods()), left)

		for _, claim := range apiserver.List[*corev1.PersistentVolumeClaim](w.Store) {
			w.must(w.Client.Delete(t.Context(), claim))
		}
		w.settle()
		w.want(string(policy)+": deleted claims that stay",
			len(apiserver.List[*corev1.PersistentVolumeClaim](w.Store)), left)
	}
}

func TestTheKubelet(t *testing.T) {
	behavior := func(_ *corev1.Pod, c *corev1.Container) kube.Behavior {
		return kube.Behavior{StartUp: 10 * time.Second, ShutDown: 2 * time.Second, Crashes: c.Image == "crash"}
	}
	w := newWorld(t, simulation.Options{Options: kube.Options{Behavior: behavior}})
	pod := w.create(`{apiVersion: v1, kind: Pod, metadata: {name: p},
  spec: {readinessGates: [{conditionType: Gate}], containers: [{name: c, image: v1}]}}`)
	after := func(wait time.Duration, what, want string) {
		t.Helper()
		w.must(w.RunFor(wait))
		c := w.pod("p").Status.ContainerStatuses[0]
		w.want(what, fmt.Sprint(c.Image, " restarts=", c.RestartCount, " ready=", pods.IsReady(w.pod("p"))), want)
	}
	setImage := func(image string) {
		next := w.pod("p").DeepCopy()
		next.Spec.Containers[0].Image = image
		w.must(w.Client.Update(t.Context(), next))
	}
	after(time.Minute, "behind its gate", "v1 restarts=0 ready=false")
	open := client.RawPatch(client.StrategicMergeFrom(pod).Type(),
		[]byte(`{"status":{"conditions":[{"type":"Gate","status":"True"}]}}`))
	w.must(w.Client.Status().Patch(t.Context(), pod, open))
	after(0, "with the gate open", "v1 restarts=0 ready=true")

	setImage("v2")
	after(time.Second, "stopping for a new image", "v1 restarts=0 ready=true")
	after(10*time.Second, "starting", "v2 restarts=1 ready=false")
	after(time.Second, "started", "v2 restarts=1 ready=true")

	id := w.pod("p").Status.ContainerStatuses[0].ContainerID
	w.want("stopped, and stopped again",
		[]bool{w.StopContainer(key("p"), id), w.StopContainer(key("p"), id)}, "[true false]")
	after(time.Minute, "restarted", "v2 restarts=2 ready=true")
	w.SetProbesFailing(key("p"), true)
	after(0, "failing its probe", "v2 restarts=2 ready=false")

	setImage("crash")
	after(72*time.Second, "after back-offs of 10, 20 and 40 s", "crash restarts=6 ready=false")
	w.FailPod(key("p"))
	w.settle()
	w.want("phase", w.pod("p").Status.Phase, corev1.PodFailed)
}
