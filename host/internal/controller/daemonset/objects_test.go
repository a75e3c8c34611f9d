package daemonset

import (
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Fleet is a DaemonSet whose template has the hash "new", with its nodes and pods. It is exported for the
// tests that run the reconciler in the simulation.
type Fleet struct {
	DS    *appsv1.DaemonSet
	Nodes []*corev1.Node
	Pods  []*corev1.Pod
}

// NewFleet has a node n000, n001 and so on for each letter:
//
//	o  an old pod that is ready     O  the same on a node that is not ready
//	b  an old pod that is not       t  an old pod that is terminating
//	n  a new pod that is ready      T  the same on a node that is not ready
//	s  a new pod that is not        -  no pod
//	_  no pod, and the node is not ready
func NewFleet(letters string, now time.Time) *Fleet {
	f := &Fleet{DS: &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: "agent", UID: "uid", Generation: 3,
		Annotations: map[string]string{keyStrategy: "AdvancedRollingUpdate", appsv1.DeprecatedTemplateGeneration: "3"},
	}}}
	f.DS.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"app": "agent"}}
	f.DS.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	f.DS.Spec.Template.Labels = f.DS.Spec.Selector.MatchLabels
	f.DS.Spec.Template.Spec.Containers = []corev1.Container{{Name: "app", Image: "app:new"}}
	for i, letter := range letters {
		node := &corev1.Node{}
		node.Name, node.UID = fmt.Sprintf("n%03d", i), types.UID(strconv.Itoa(i))
		if letter != 'O' && letter != 'T' && letter != '_' {
			node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		f.Nodes = append(f.Nodes, node)
		switch letter {
		case 'o', 'O', 'b':
			f.AddPod(node.Name, "old", letter != 'b', now)
		case 't', 'T':
			pod := f.AddPod(node.Name, "old", true, now)
			pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = &metav1.Time{Time: now}, new(int64(30))
		case 'n', 's':
			f.AddPod(node.Name, "new", letter == 'n', now)
		}
	}
	return f
}

// AddPod adds a pod that is named after its node and its hash, such as n000-old. If the pod is ready, it
// has been so for 20 s.
func (f *Fleet) AddPod(node, hash string, ready bool, now time.Time) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "ns", Name: node + "-" + hash, UID: types.UID(node + hash),
		Labels: map[string]string{
			"app": "agent", appsv1.DefaultDaemonSetUniqueLabelKey: hash, labelTemplateGeneration: "1",
		},
	}}
	pod.Spec.NodeName, pod.Status.Phase = node, corev1.PodRunning
	if hash == "old" {
		// An old pod is never blamed for its node going down, whatever happens in a test.
		pod.CreationTimestamp = metav1.NewTime(now.Add(-time.Hour))
	}
	if ready {
		since := metav1.NewTime(now.Add(-20 * time.Second))
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: since},
		}
	}
	f.Pods = append(f.Pods, pod)
	return pod
}
