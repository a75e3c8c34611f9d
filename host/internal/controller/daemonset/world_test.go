package daemonset

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

// world is a DaemonSet whose template has the hash "new", in memory.
type world struct {
	snapshot
	t       rapid.TB
	plugins *strategytest.Source
	engine  *strategy.Engine
}

// newWorld has a node n000, n001 and so on for each letter:
//
//	o  an old pod that is ready     O  the same on a node that is not ready
//	b  an old pod that is not       t  an old pod that is terminating
//	n  a new pod that is ready      T  the same on a node that is not ready
//	s  a new pod that is not        -  no pod
//	_  no pod, and the node is not ready
func newWorld(t rapid.TB, fleet string, annotations ...string) *world {
	w := &world{t: t, plugins: strategytest.NewSource()}
	w.engine, w.now, w.hash = strategy.NewEngine(w.plugins), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC), "new"
	w.ds = &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: "agent", UID: "uid", Generation: 3,
		Annotations: map[string]string{v1alpha1.AnnotationUpdateStrategy: "AdvancedRollingUpdate"},
	}}
	w.generation, w.watch, w.unseenSince = "3", &daemon.Watch{}, w.now
	w.ds.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	w.ds.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app:new"}}
	for pair := range slices.Chunk(annotations, 2) {
		w.ds.Annotations[pair[0]] = pair[1]
	}
	for i, letter := range fleet {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("n%03d", i), UID: types.UID(fmt.Sprint(i))}}
		if letter != 'O' && letter != 'T' && letter != '_' {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		w.nodes = append(w.nodes, node)
		switch letter {
		case 'o', 'O', 'b':
			w.addPod(node.Name, "old", letter != 'b')
		case 't', 'T':
			w.addPod(node.Name, "old", true).DeletionTimestamp = &metav1.Time{Time: w.now}
		case 'n', 's':
			w.addPod(node.Name, "new", letter == 'n')
		}
	}
	return w
}

// addPod adds a pod that is named after its node and was started 20 s ago.
func (w *world) addPod(node, hash string, ready bool) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: node, UID: types.UID(node + hash),
		Labels: map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: hash, labelTemplateGeneration: "1"},
	}}
	pod.Spec.NodeName, pod.Status.Phase = node, corev1.PodRunning
	if hash == "old" {
		// Its node has not gone down with it, whatever happens in a test.
		pod.CreationTimestamp = metav1.NewTime(w.now.Add(-time.Hour))
	}
	if ready {
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.now.Add(-20 * time.Second))},
		}
	}
	w.pods = append(w.pods, pod)
	return pod
}

// pass plans, and stores the status and the pods' conditions.
func (w *world) pass() *actions {
	w.t.Helper()
	before, _ := json.Marshal([]any{w.ds, w.pods, w.nodes})
	a, err := plan(context.Background(), w.engine, &w.snapshot)
	if err != nil {
		w.t.Fatal(err)
	}
	if after, _ := json.Marshal([]any{w.ds, w.pods, w.nodes}); string(before) != string(after) {
		w.t.Fatal("the plan modified its snapshot")
	}
	if a.status != nil {
		data, _ := json.Marshal(v1alpha1.DaemonSetStatus{UID: w.ds.UID, WorkloadStatus: *a.status})
		w.ds.Annotations[v1alpha1.AnnotationStatus] = string(data)
	}
	for _, m := range a.marks {
		m.pod.Status.Conditions = append(slices.DeleteFunc(m.pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return slices.Contains(m.remove, c.Type) || slices.ContainsFunc(m.set, func(set corev1.PodCondition) bool { return set.Type == c.Type })
		}), m.set...)
	}
	return a
}

// deletes makes a pass and names the pods that it would delete.
func (w *world) deletes() (names []string) {
	w.t.Helper()
	for _, pod := range w.pass().deletes {
		names = append(names, pod.Name)
	}
	return names
}

func (w *world) expectDeletes(want ...string) {
	w.t.Helper()
	if got := w.deletes(); !slices.Equal(got, want) {
		w.t.Fatalf("deletes %v, want %v; the rollout is %+v", got, want, w.storedStatus().Rollout)
	}
}

func (w *world) request(id string, verb v1alpha1.RolloutVerb) {
	w.ds.Annotations[v1alpha1.AnnotationRolloutRequest] = fmt.Sprintf(`{"id":%q,"verb":%q}`, id, verb)
}
