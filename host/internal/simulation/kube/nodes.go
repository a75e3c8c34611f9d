package kube

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
)

// defaultToleration is how long a pod without a matching toleration stays on a
// node that is not ready.
const defaultToleration = 5 * time.Minute

// AddNode registers a ready node. The hostname label defaults to the node's
// name.
func (m *Models) AddNode(name string, labels map[string]string) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
	}
	maps.Copy(node.Labels, labels)
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: m.stamp()},
	}
	m.store.Add(Kubelet, node)
}

// SetNodeReady makes a node unreachable, or reachable again. While it is
// unreachable its pods are unready, no pod starts or stops on it, and pods that
// do not tolerate the taint are evicted.
func (m *Models) SetNodeReady(name string, ready bool) {
	switch node := m.store.Node(name); {
	case node == nil:
	case ready:
		m.setReadiness(node, m.healthOf(name))
	default:
		m.setReadiness(node, corev1.ConditionUnknown)
	}
}

// healthOf returns the Ready status that a node's kubelet reports.
func (m *Models) healthOf(node string) corev1.ConditionStatus {
	if len(m.breakers[node]) > 0 {
		return corev1.ConditionFalse
	}
	return corev1.ConditionTrue
}

// setBreaksNode records whether a pod keeps its node from being ready.
func (m *Models) setBreaksNode(pod *corev1.Pod, breaks bool) {
	node := pod.Spec.NodeName
	switch {
	case m.breakers[node].Has(pod.UID) == breaks:
		return
	case breaks:
		m.breakers[node] = m.breakers[node].Union(sets.New(pod.UID))
	default:
		m.breakers[node].Delete(pod.UID)
	}
	m.nodeReports.Add(node)
}

func (m *Models) reportNode(name string) time.Time {
	if node := m.store.Node(name); node != nil && isReachable(node) {
		m.setReadiness(node, m.healthOf(name))
	}
	return time.Time{}
}

func readinessOf(node *corev1.Node) corev1.ConditionStatus {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status
		}
	}
	return corev1.ConditionUnknown
}

// isReachable reports whether a node's kubelet is running and in contact.
func isReachable(node *corev1.Node) bool { return readinessOf(node) != corev1.ConditionUnknown }

// readinessTaints has the taint that goes with each status of a node that is not ready.
var readinessTaints = map[corev1.ConditionStatus]string{
	corev1.ConditionFalse: corev1.TaintNodeNotReady, corev1.ConditionUnknown: corev1.TaintNodeUnreachable,
}

// setReadiness sets a node's condition and its taints in one write.
func (m *Models) setReadiness(node *corev1.Node, status corev1.ConditionStatus) {
	if readinessOf(node) == status {
		return
	}
	node = node.DeepCopy()
	condition := corev1.NodeCondition{Type: corev1.NodeReady, Status: status, LastTransitionTime: m.stampOn(node.Name)}
	if status == corev1.ConditionUnknown {
		condition.LastTransitionTime = m.stamp()
	}
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, isReadinessTaint)
	if key, tainted := readinessTaints[status]; tainted {
		node.Spec.Taints = append(node.Spec.Taints,
			corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule},
			corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute, TimeAdded: new(m.stamp())})
	}
	node.Status.Conditions = []corev1.NodeCondition{condition}
	m.store.Put(ControllerManager, node)
}

func isReadinessTaint(taint corev1.Taint) bool {
	return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
}

// syncPod does the next step for a pod, as the scheduler, the node controller
// or the kubelet.
func (m *Models) syncPod(pod *corev1.Pod, next *requeue.Time) {
	switch node := m.store.Node(pod.Spec.NodeName); {
	case pod.Spec.NodeName == "":
		m.schedule(pod)
	case node == nil:
		m.store.DeleteWithin(ControllerManager, pod, 0)
	case pod.DeletionTimestamp == nil && m.isEvicted(pod, node, next):
		m.store.Delete(ControllerManager, pod)
	case isReachable(node):
		m.runPod(pod, next)
	case pods.IsReady(pod):
		lost := *pod
		lost.Status.Conditions = withCondition(pod.Status.Conditions, corev1.PodReady, false, m.stamp())
		m.store.Put(ControllerManager, &lost)
	}
}

// isEvicted reports whether the node has a NoExecute taint that the pod no
// longer tolerates.
func (m *Models) isEvicted(pod *corev1.Pod, node *corev1.Node, next *requeue.Time) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		if taint.Effect != corev1.TaintEffectNoExecute {
			return false
		}
		var tolerated time.Duration
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return scheduling.TolerationsTolerateTaint(klog.Logger{}, []corev1.Toleration{t}, &taint, true)
		})
		switch {
		case i >= 0 && pod.Spec.Tolerations[i].TolerationSeconds == nil:
			return false
		case i >= 0:
			tolerated = time.Duration(*pod.Spec.Tolerations[i].TolerationSeconds) * time.Second
		case isReadinessTaint(taint):
			tolerated = defaultToleration
		}
		return taint.TimeAdded == nil || next.Due(taint.TimeAdded.Add(tolerated), m.loop.Now())
	})
}

// withCondition sets one condition. It copies the slice if that is a change.
func withCondition(
	conditions []corev1.PodCondition, kind corev1.PodConditionType, isTrue bool, now metav1.Time,
) []corev1.PodCondition {
	wanted := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: now}
	if isTrue {
		wanted.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		return append(slices.Clip(conditions), wanted)
	}
	if conditions[i].Status != wanted.Status {
		conditions = slices.Clone(conditions)
		conditions[i] = wanted
	}
	return conditions
}
