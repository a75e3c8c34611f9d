package kube

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// scheduler assigns each owner's pods to the nodes that fit, round robin. It
// supports node selectors, required node affinity, taints and cordons, but
// ignores capacity.
type scheduler struct {
	// fitting remembers the nodes that fit each set of constraints.
	fitting  map[string][]*corev1.Node
	assigned map[types.UID]int
	// lastNode holds the last node of each pod with a stable name. The pod
	// returns to that node if it can, and a pod with a claim stays in that
	// node's zone.
	lastNode map[client.ObjectKey]*corev1.Node
}

func newScheduler() scheduler {
	return scheduler{
		fitting: map[string][]*corev1.Node{}, assigned: map[types.UID]int{},
		lastNode: map[client.ObjectKey]*corev1.Node{},
	}
}

func (s *scheduler) forgetNodes() { clear(s.fitting) }

func (m *Models) schedule(pod *corev1.Pod) {
	if pod.DeletionTimestamp != nil || len(pod.Spec.SchedulingGates) > 0 || m.awaitsClaim(pod) {
		return
	}
	node := m.chooseNode(pod)
	if c := pods.Condition(pod, corev1.PodScheduled); node == nil && c != nil && c.Status == corev1.ConditionFalse {
		return
	}
	next := *pod
	next.Status.Conditions = withCondition(slices.Clone(pod.Status.Conditions), corev1.PodScheduled, node != nil,
		m.stamp())
	if node == nil {
		pods.Condition(&next, corev1.PodScheduled).Reason = corev1.PodReasonUnschedulable
	} else {
		next.Spec.NodeName = node.Name
	}
	if node != nil && pod.Spec.Hostname != "" {
		m.scheduler.lastNode[client.ObjectKeyFromObject(pod)] = node
	}
	m.store.Put(Scheduler, &next)
}

// awaitsClaim reports whether a CloneSet has yet to create a claim of its pod. Any other claim that does not
// exist is taken to be outside the simulation.
func (m *Models) awaitsClaim(pod *corev1.Pod) bool {
	return pod.Labels[v1alpha1.LabelInstanceID] != "" && slices.ContainsFunc(claimsOf(pod), func(name string) bool {
		key := client.ObjectKey{Namespace: pod.Namespace, Name: name}
		claim := apiserver.Get[*corev1.PersistentVolumeClaim](m.store, key)
		return strings.HasSuffix(name, pod.Name) && (claim == nil || claim.DeletionTimestamp != nil)
	})
}

func (m *Models) chooseNode(pod *corev1.Pod) *corev1.Node {
	s, affinity := &m.scheduler, nodeaffinity.GetRequiredNodeAffinity(pod)
	doesNotFit := func(node *corev1.Node) bool { return node == nil || !fits(pod, affinity, node) }

	previous, first := s.lastNode[client.ObjectKeyFromObject(pod)], daemon.NodeOf(pod)
	if first == "" && previous != nil {
		first = previous.Name
	}
	if node := m.store.Node(first); !doesNotFit(node) {
		return node
	} else if isPinned(pod) {
		return nil
	}

	// These types always encode.
	constraints, _ := json.Marshal([]any{pod.Spec.NodeSelector, pod.Spec.Affinity, pod.Spec.Tolerations})
	fitting, known := s.fitting[string(constraints)]
	if !known {
		fitting = slices.DeleteFunc(apiserver.List[*corev1.Node](m.store), doesNotFit)
		s.fitting[string(constraints)] = fitting
	}
	if previous != nil && len(claimsOf(pod)) > 0 {
		fitting = slices.DeleteFunc(slices.Clone(fitting), func(node *corev1.Node) bool {
			return node.Labels[corev1.LabelTopologyZone] != previous.Labels[corev1.LabelTopologyZone]
		})
	}
	if len(fitting) == 0 {
		return nil
	}
	var owner types.UID
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		owner = controller.UID
	}
	s.assigned[owner]++
	return fitting[(s.assigned[owner]-1)%len(fitting)]
}

// isPinned reports whether every term of the pod's affinity begins by naming the
// same node, as a daemon's does.
func isPinned(pod *corev1.Pod) bool {
	node := daemon.NodeOf(pod)
	return node != "" && !slices.ContainsFunc(
		pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms,
		func(term corev1.NodeSelectorTerm) bool {
			return len(term.MatchFields) == 0 || !slices.Equal(term.MatchFields[0].Values, []string{node})
		})
}

func fits(pod *corev1.Pod, affinity nodeaffinity.RequiredNodeAffinity, node *corev1.Node) bool {
	notTolerated := func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
			!scheduling.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &taint, true)
	}
	// A term that cannot be read matches no node.
	matches, _ := affinity.Match(node)
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return matches && !slices.ContainsFunc(node.Spec.Taints, notTolerated) &&
		(!node.Spec.Unschedulable || !notTolerated(cordon))
}
