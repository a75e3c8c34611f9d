// Package nodes keeps of a node only what decisions depend on, so that its
// heartbeats cost neither memory nor a reconcile.
package nodes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"tack.dev/tack/abi"
)

// Strip is the cache's transform for nodes.
func Strip(object any) (any, error) {
	if node, ok := object.(*corev1.Node); ok {
		var status corev1.NodeStatus
		if IsReady(node) {
			status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		}
		node.ManagedFields, node.Status = nil, status
		node.Spec = corev1.NodeSpec{Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints}
	}
	return object, nil
}

// List returns the cached nodes, sorted by name. They must not be modified.
func List(ctx context.Context, cache client.Reader) ([]*corev1.Node, error) {
	list := &corev1.NodeList{}
	if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	all := make([]*corev1.Node, len(list.Items))
	for i := range list.Items {
		all[i] = &list.Items[i]
	}
	slices.SortFunc(all, ByName)
	return all, nil
}

// ByName orders nodes as List does.
func ByName(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) }

// IsReady reports whether the node's Ready condition is True.
func IsReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// Changed passes the events that could change a decision.
var Changed = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	was, ok := e.ObjectOld.(*corev1.Node)
	is, _ := e.ObjectNew.(*corev1.Node)
	return !ok || IsReady(was) != IsReady(is) || was.Spec.Unschedulable != is.Spec.Unschedulable ||
		!maps.Equal(was.Labels, is.Labels) || !maps.Equal(was.Annotations, is.Annotations) ||
		!slices.EqualFunc(was.Spec.Taints, is.Spec.Taints, func(a, b corev1.Taint) bool {
			return a.MatchTaint(&b) && a.Value == b.Value
		})
}}

// Describe fills in what an item takes from its node. The maps are the node's own.
func Describe(item *abi.Item, node *corev1.Node) {
	item.Node, item.Cordoned, item.NodeNotReady = node.Name, node.Spec.Unschedulable, !IsReady(node)
	item.NodeLabels, item.NodeAnnotations = node.Labels, node.Annotations
}
