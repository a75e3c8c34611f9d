// Package nodes reads the facts about a node that decisions depend on.
package nodes

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"tack.dev/tack/host/internal/kube/cached"
)

// List returns the cached nodes, sorted by name. They must not be modified.
func List(ctx context.Context, cache client.Reader) ([]*corev1.Node, error) {
	all, err := cached.Sorted[*corev1.Node](ctx, cache, &corev1.NodeList{})
	if err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	return all, nil
}

// Readiness returns the node's Ready condition, which is empty if it has none.
func Readiness(node *corev1.Node) corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady {
			return *c
		}
	}
	return corev1.NodeCondition{}
}

// IsReady reports whether the node's Ready condition is True.
func IsReady(node *corev1.Node) bool {
	for i := range node.Status.Conditions {
		if c := &node.Status.Conditions[i]; c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

// HasRecovered reports whether the node is ready and has lost its not-ready and unreachable taints. Those taints
// remain for a moment after a node recovers.
func HasRecovered(node *corev1.Node) bool {
	return IsReady(node) && !hasTaint(node, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
}

// IsDraining reports whether an operator or an autoscaler is taking the node out of service.
func IsDraining(node *corev1.Node) bool {
	return node.Spec.Unschedulable || hasTaint(node, autoscalerTaints...)
}

var autoscalerTaints = []string{"ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"}

// ToleratesDrain reports whether the scheduler might put a pod like this one on a node that is draining.
func ToleratesDrain(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return t.Key == "" || t.Key == corev1.TaintNodeUnschedulable || slices.Contains(autoscalerTaints, t.Key)
	})
}

func hasTaint(node *corev1.Node, keys ...string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return slices.Contains(keys, t.Key) })
}

// Find returns the node of that name in a list that is sorted like List's, or nil.
func Find(sorted []*corev1.Node, name string) *corev1.Node {
	i, found := slices.BinarySearchFunc(sorted, name, func(n *corev1.Node, name string) int {
		return strings.Compare(n.Name, name)
	})
	if !found {
		return nil
	}
	return sorted[i]
}

// Changed keeps the node events that could change a decision.
var Changed = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	was, ok := e.ObjectOld.(*corev1.Node)
	is, _ := e.ObjectNew.(*corev1.Node)
	return !ok || IsReady(was) != IsReady(is) || was.Spec.Unschedulable != is.Spec.Unschedulable ||
		!maps.Equal(was.Labels, is.Labels) || !maps.Equal(was.Annotations, is.Annotations) ||
		!slices.EqualFunc(was.Spec.Taints, is.Spec.Taints, func(a, b corev1.Taint) bool {
			return a.MatchTaint(&b) && a.Value == b.Value
		})
}}

// Of returns the cached nodes that the pods run on, by name. They must not be modified.
func Of(ctx context.Context, cache client.Reader, pods []*corev1.Pod) (map[string]*corev1.Node, error) {
	byName := map[string]*corev1.Node{}
	for _, pod := range pods {
		name := pod.Spec.NodeName
		if name == "" || byName[name] != nil {
			continue
		}
		node := &corev1.Node{}
		if err := cache.Get(ctx, client.ObjectKey{Name: name}, node, client.UnsafeDisableDeepCopy); err == nil {
			byName[name] = node
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("read node %s: %w", name, err)
		}
	}
	return byName, nil
}
