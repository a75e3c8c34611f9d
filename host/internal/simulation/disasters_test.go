package simulation_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// sixPods has, for each native kind, a spec that gives the world six pods.
var sixPods = map[string]string{
	"Deployment": "replicas: 6", "StatefulSet": "replicas: 6", "DaemonSet": "updateStrategy: {type: OnDelete}",
}

func TestANodeIsNotReadyUntilThePodThatBrokeItIsGone(t *testing.T) {
	behavior := func(*corev1.Pod, *corev1.Container) kube.Behavior {
		return kube.Behavior{ShutDown: time.Second, BreaksNodeAfter: new(5 * time.Second)}
	}
	w := newWorld(t, simulation.Options{Options: kube.Options{Behavior: behavior}})
	pod := w.create(`{apiVersion: v1, kind: Pod, metadata: {name: p},
  spec: {nodeName: n0, containers: [{name: c, image: v1}]}}`)
	after := func(wait time.Duration, what, want string) {
		t.Helper()
		w.must(w.RunFor(wait))
		node := apiserver.Get[*corev1.Node](w.Store, client.ObjectKey{Name: "n0"})
		w.want(what, []any{node.Status.Conditions[0].Status, len(node.Spec.Taints), w.serving("")}, want)
	}
	after(4*time.Second, "at first", "[True 0 1]")
	w.want("scheduled", pods.Condition(w.pod("p"), corev1.PodScheduled).Status, corev1.ConditionTrue)
	after(time.Second, "broken", "[False 2 1]")
	w.SetNodeReady("n0", false)
	after(0, "also cut off", "[Unknown 2 0]")
	w.SetNodeReady("n0", true)
	after(0, "in contact again", "[False 2 1]")
	w.must(w.Client.Delete(t.Context(), pod))
	after(0, "while the pod stops", "[False 2 0]")
	after(time.Second, "without it", "[True 0 0]")
}

func TestNativeWorkloadsAdoptWhatABackupRestores(t *testing.T) {
	for kind, spec := range sixPods {
		w := newWorld(t, simulation.Options{})
		w.create(native(kind, spec))
		w.settle()
		before, backup := w.pods(), w.BackUp("ns")
		w.Wipe("ns")
		w.want(kind+": objects after the wipe", len(w.Store.InNamespace("ns")), 0)
		w.must(w.RestoreBackup(t.Context(), backup))
		w.want(kind+": pods that serve at once", w.serving(""), 0)
		w.settle()
		w.want(kind+": ready pods and objects",
			[]int{w.serving("v1"), len(w.Store.InNamespace("ns"))}, []int{6, len(backup)})
		for _, was := range before {
			is := w.pod(was.Name)
			w.want(kind+": new and adopted", is != nil && is.UID != was.UID && len(is.OwnerReferences) == 1, true)
		}
		orphans := len(apiserver.Orphans[*appsv1.ControllerRevision](w.Store)) +
			len(apiserver.Orphans[*appsv1.ReplicaSet](w.Store))
		w.want(kind+": orphaned revisions", orphans, 0)
		w.want(kind+": objects without the pods", len(backup.WithoutPods()), len(backup)-6)
	}
}

func TestNoPodIsMadeWhileAdmissionIsDown(t *testing.T) {
	for kind, spec := range sixPods {
		w := newWorld(t, simulation.Options{})
		w.SetAdmissionDown(true)
		w.create(native(kind, spec))
		w.settle()
		err := w.Client.Create(t.Context(), &corev1.Pod{}, client.DryRunAll)
		w.want(kind+": pods, and a 500 for a dry run", []any{len(w.pods()), apierrors.IsInternalError(err)}, "[0 true]")
		w.SetAdmissionDown(false)
		w.settle()
		w.want(kind+": pods once it is back", w.serving("v1"), 6)
	}
}

func TestAnOwnerThatIsDeletedInTheForegroundGoesLast(t *testing.T) {
	for kind, spec := range sixPods {
		w := newWorld(t, simulation.Options{})
		workload := w.create(native(kind, spec))
		w.settle()
		w.must(w.Client.Delete(t.Context(), workload, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		w.must(w.RunFor(0))
		w.want(kind+": it waits for its pods", []any{w.Store.Exists(workload.GetUID()), w.serving("")}, "[true 0]")
		w.settle()
		w.want(kind+": objects in the end", len(w.Store.InNamespace("ns")), 0)
	}
}

func TestASlowCollectorOrphansOneObjectAtATime(t *testing.T) {
	w := newWorld(t, simulation.Options{Options: kube.Options{Orphaning: time.Second}})
	set := w.create(native("StatefulSet", "replicas: 6"))
	w.settle()
	w.must(w.Client.Delete(t.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	w.must(w.RunFor(3 * time.Second))
	w.want("the set, and dependents of 7",
		[]any{w.Store.Exists(set.GetUID()), len(w.Store.Dependents(set.GetUID()))}, "[true 4]")
	w.settle()
	w.want("the set, and pods", []any{w.Store.Exists(set.GetUID()), w.serving("v1")}, "[false 6]")
}

func TestAWriteCanLandAfterItsTimeout(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	w.StartManager(simulation.ManagerOptions{Fault: func(write apiserver.Write) simulation.Fault {
		if write.Kind.Kind == "Pod" && write.Verb == "create" && !write.DryRun {
			return simulation.Fault{Outcome: simulation.TimesOutBefore, Late: time.Second}
		}
		return simulation.Fault{}
	}})
	w.createExample("statefulset")
	w.must(w.RunFor(999 * time.Millisecond))
	w.want("pods before", len(w.pods()), 0)
	w.must(w.RunFor(time.Millisecond))
	w.want("any pod after", len(w.pods()) > 0, true)
}

func TestACacheCanStartStale(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	manager := w.StartManager(simulation.ManagerOptions{Stale: func(string) time.Duration { return 5 * time.Second }})
	w.must(w.RunFor(time.Minute))
	manager.Crash(2 * time.Second)
	w.createExample("statefulset")
	w.must(w.RunFor(4999 * time.Millisecond))
	w.want("pods while the set is unknown", len(w.pods()), 0)
	w.settle()
	w.want("pods in the end", w.serving(""), 5)
}

func TestAWorkloadThatOnlyLooksNewGetsNoSecondPods(t *testing.T) {
	w := newWorld(t, simulation.Options{})
	var stale map[string]time.Duration
	manager := w.StartManager(simulation.ManagerOptions{Stale: func(kind string) time.Duration { return stale[kind] }})
	eds := w.createExample("extendeddaemonset")
	w.settle()
	w.must(w.Client.Delete(t.Context(), eds, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	w.settle()
	manager.Crash(time.Minute)
	for _, pod := range w.pods() {
		w.must(w.Client.Delete(t.Context(), pod))
	}
	w.createExample("extendeddaemonset")
	created := 0
	w.Store.Subscribe(func(c apiserver.Change) {
		if _, isPod := c.New.(*corev1.Pod); isPod && c.Old == nil {
			created++
		}
	})
	w.must(w.RunFor(time.Minute + time.Second))
	w.want("any pod from the second manager", created > 0, true)

	// The third manager first sees no status, and sees the new pods last.
	stale = map[string]time.Duration{
		"ExtendedDaemonSet": 3 * time.Second, "ExtendedDaemonSetReplicaSet": 3 * time.Second, "Pod": 10 * time.Second,
	}
	manager.Crash(0)
	w.settle()
	w.want("the pods created", created, 6)
}
