package extendeddaemonset_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
)

const keyDaemonPod = "cluster-autoscaler.kubernetes.io/daemonset-pod"

func hasCanaryLabel(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelCanary] == "true" }

func findCondition(s *v1alpha1.ExtendedDaemonSetReplicaSetStatus, kind string) *v1alpha1.ReplicaSetCondition {
	for _, c := range s.Conditions {
		if c.Type == kind {
			return &c
		}
	}
	return nil
}

// edit lays YAML over the spec.
func (f *fixture) edit(specs ...string) {
	f.T.Helper()
	for _, spec := range specs {
		f.Decode(spec, &f.eds.Spec)
	}
	f.eds.Generation++
}

func (f *fixture) setImage(image string) {
	f.edit()
	f.eds.Spec.Template.Spec.Containers[0].Image = image
}

func (f *fixture) request(verb v1alpha1.RolloutVerb) {
	f.requests++
	f.eds.Annotations[v1alpha1.AnnotationRolloutRequest] = fmt.Sprintf(`{"id":"%d","verb":%q}`, f.requests, verb)
}

func (f *fixture) addNode(name string, labels map[string]string) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{"name": name}, Annotations: map[string]string{},
		},
	}
	maps.Copy(node.Labels, labels)
	f.nodes = append(f.nodes, node)
	f.setReady(name, true)
}

func (f *fixture) node(name string) *corev1.Node {
	if i := slices.IndexFunc(f.nodes, func(n *corev1.Node) bool { return n.Name == name }); i >= 0 {
		return f.nodes[i]
	}
	return nil
}

func (f *fixture) removeNode(name string) {
	f.nodes = slices.DeleteFunc(f.nodes, func(n *corev1.Node) bool { return n.Name == name })
}

func (f *fixture) taint(name string, effect corev1.TaintEffect) {
	f.node(name).Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: effect}}
}

// setReady takes a node down, with its pods, or brings it back.
func (f *fixture) setReady(name string, ready bool) {
	node := f.node(name)
	node.Spec.Taints = nil
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if !ready {
		node.Status.Conditions = nil
		for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: effect})
		}
		for _, pod := range f.podsOn(name) {
			pod.Status.Conditions = nil
		}
	}
}

func (f *fixture) addSetting(name, spec string) *v1alpha1.ExtendedDaemonsetSetting {
	f.T.Helper()
	s := &v1alpha1.ExtendedDaemonsetSetting{ObjectMeta: metav1.ObjectMeta{Name: name}}
	f.Decode("reference: {name: agent}\n"+spec, &s.Spec)
	f.settings = append(f.settings, s)
	return s
}

func (f *fixture) podsOn(node string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(f.pods), func(pod *corev1.Pod) bool { return daemon.NodeOf(pod) != node })
}

// pod returns the only pod of a node.
func (f *fixture) pod(node string) *corev1.Pod {
	f.T.Helper()
	on := f.podsOn(node)
	if len(on) != 1 {
		f.T.Fatalf("node %s has %d pods: %s", node, len(on), f.images())
	}
	return on[0]
}

func (f *fixture) removePods(node string) {
	f.pods = slices.DeleteFunc(f.pods, func(pod *corev1.Pod) bool { return daemon.NodeOf(pod) == node })
}

// restart gives a node's container a restart count, as of now.
func (f *fixture) restart(node string, count int32) {
	f.pod(node).Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "agent", RestartCount: count,
		LastTerminationState: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: metav1.NewTime(f.Now())},
		},
	}}
}

// unschedule makes a node's pod one that has been refused since some time.
func (f *fixture) unschedule(node string, age time.Duration) {
	pod := f.pod(node)
	pod.Spec.NodeName, pod.CreationTimestamp = "", metav1.NewTime(f.Now().Add(-age))
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
	}}
}

func (f *fixture) set(name string) *v1alpha1.ExtendedDaemonSetReplicaSet {
	f.T.Helper()
	i := slices.IndexFunc(f.sets, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return set.Name == name })
	if i < 0 {
		f.T.Fatalf("there is no replica set %q", name)
	}
	return f.sets[i]
}

func (f *fixture) latest() *v1alpha1.ExtendedDaemonSetReplicaSet {
	f.T.Helper()
	return f.set(f.eds.Status.Rollout.Revision)
}

// runKubelets lets the nodes that are up stop and start pods, and reports whether any did.
// A pod whose image starts with "bad" never becomes ready.
func (f *fixture) runKubelets() (changed bool) {
	byName := make(map[string]*corev1.Node, len(f.nodes))
	for _, node := range f.nodes {
		byName[node.Name] = node
	}
	f.pods = slices.DeleteFunc(f.pods, func(pod *corev1.Pod) bool {
		node := byName[daemon.NodeOf(pod)]
		up := node != nil && len(node.Status.Conditions) > 0
		switch {
		case pod.DeletionTimestamp != nil:
			gone := up || node == nil || pod.Spec.NodeName == ""
			changed = changed || gone
			return gone
		case !up:
		case isNew(pod):
			pod.Spec.NodeName, pod.Status.Phase, changed = node.Name, corev1.PodRunning, true
			fallthrough
		case pod.Status.Phase == corev1.PodRunning && len(pod.Status.Conditions) == 0:
			if !strings.HasPrefix(imageOf(pod), "bad") {
				pod.Status.Conditions = []corev1.PodCondition{{
					Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(f.Now()),
				}}
				changed = true
			}
		}
		return false
	})
	return changed
}

// isNew reports whether neither the scheduler nor a kubelet has seen a pod.
func isNew(pod *corev1.Pod) bool {
	pending := pod.Status.Phase == "" || pod.Status.Phase == corev1.PodPending
	return pending && pod.Status.StartTime == nil && len(pod.Status.Conditions) == 0
}

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

// images lists the image on each node, or "-" for none.
func (f *fixture) images() string {
	list := make([]string, len(f.nodes))
	for i, node := range f.nodes {
		var on []string
		for _, pod := range f.podsOn(node.Name) {
			on = append(on, imageOf(pod))
		}
		list[i] = strings.Join(on, "+")
		if len(on) == 0 {
			list[i] = "-"
		}
	}
	return strings.Join(list, " ")
}
