package items

import (
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/randfill"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
)

func oneOf[T any](values ...T) func(*T, randfill.Continue) {
	return func(into *T, c randfill.Continue) { *into = values[c.Intn(len(values))] }
}

// randomObjects fills in every field, so that a new one that an item reads is tested too.
// Those that are compared with constants are mostly given such values.
func randomObjects(seed int64) (*corev1.Pod, *corev1.Node) {
	filler := randfill.NewWithSeed(seed).NilChance(0.3).NumElements(0, 3).MaxDepth(9).Funcs(
		oneOf(corev1.PodRunning, corev1.PodRunning, corev1.PodPending, corev1.PodFailed),
		oneOf(corev1.ConditionTrue, corev1.ConditionTrue, corev1.ConditionFalse, corev1.ConditionUnknown),
		oneOf(append(slices.Clone(unreadConditions), corev1.PodReady, corev1.PodReady, corev1.PodScheduled)...),
		oneOf(corev1.NodeReady, corev1.NodeDiskPressure),
		func(optional **metav1.Time, c randfill.Continue) {
			if c.Bool() {
				*optional = new(metav1.Unix(c.Int63n(1<<32), 0))
			}
		},
		func(status *corev1.ContainerStatus, c randfill.Continue) {
			c.FillNoCustom(status)
			status.Name, status.RestartCount = []string{"app", "proxy"}[c.Intn(2)], c.Int31n(3)
			if w := status.State.Waiting; w != nil && c.Bool() {
				w.Reason = transientReasons[c.Intn(len(transientReasons))]
			}
		},
	)
	pod, node := &corev1.Pod{}, &corev1.Node{}
	filler.Fill(pod)
	filler.Fill(node)
	if seed%2 == 0 {
		pod.Annotations = map[string]string{pods.AnnotationRequestedRestarts: `{"app":[1]}`}
	}
	return pod, node
}

func TestStrippingChangesNoItem(t *testing.T) {
	now := time.Date(2400, 1, 1, 0, 0, 0, 0, time.UTC)
	build := func(seed int64, pod *corev1.Pod, node *corev1.Node) (abi.Item, time.Time) {
		if seed%5 == 0 {
			node = nil
		}
		var next requeue.Time
		item := New("item", pod, node)
		AddProgress(&item, pod, time.Duration(seed%3)*time.Minute, now, &next)
		AddFailures(&item, pod, map[string]int32{"proxy": int32(seed % 2)})
		return item, next.At()
	}
	filled := sets.Set[string]{}
	for seed := range int64(2000) {
		pod, node := randomObjects(seed)
		want, wantAlarm := build(seed, pod.DeepCopy(), node.DeepCopy())
		StripPod(pod)
		if _, err := StripNode(node); err != nil {
			t.Fatal(err)
		}
		if got, gotAlarm := build(seed, pod, node); !reflect.DeepEqual(got, want) || !gotAlarm.Equal(wantAlarm) {
			t.Fatalf("seed %d: stripping changes\n%+v\nto\n%+v", seed, want, got)
		}
		for field, value := range reflect.ValueOf(want).Fields() {
			if !value.IsZero() {
				filled.Insert(field.Name)
			}
		}
	}

	// Every field is either tested above or is the controller's to fill in.
	left := sets.Set[string]{}
	for field := range reflect.TypeFor[abi.Item]().Fields() {
		left.Insert(field.Name)
	}
	left = left.Difference(filled).Delete(
		"Ordinal", "Candidate", "Updated", "Canary", "NodeLost", "Replicas", "ReadyReplicas", "UpdatedReplicas",
		"Group", "Signals", "Actions", "Conditions")
	if len(left) > 0 {
		t.Errorf("no seed fills in %v", slices.Sorted(maps.Keys(left)))
	}
}

func TestStrippingKeepsWhatSignalsAndActionsNeed(t *testing.T) {
	facts := func(pod *corev1.Pod) []any {
		found := []any{pod.Status.PodIP, pod.Status.Phase, pod.Spec.HostNetwork}
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			for _, port := range container.Ports {
				if port.Name != "" {
					found = append(found, port.Name, port.ContainerPort, port.Protocol)
				}
			}
		}
		for _, condition := range pod.Status.Conditions {
			found = append(found, condition.Type, condition.Status)
		}
		return found
	}
	for seed := range int64(100) {
		pod, _ := randomObjects(seed)
		want := facts(pod)
		StripPod(pod)
		if got := facts(pod); !slices.Equal(got, want) {
			t.Fatalf("seed %d: stripping changes\n%v\nto\n%v", seed, want, got)
		}
	}
}
