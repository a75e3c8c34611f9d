// Package items makes the items that strategies see out of pods and nodes, and strips
// the pods and nodes that are cached. The two are side by side because whatever an item
// is made of must survive stripping.
//
// A controller starts with New, adds what its kind reports, and then fills in the item's
// place in the rollout.
package items

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/pods"
)

// New says what an item is and where. The pod and the node may each be nil. The maps
// are their own, and must not be modified.
func New(name string, pod *corev1.Pod, node *corev1.Node) abi.Item {
	item := abi.Item{Name: name}
	if pod != nil {
		item.Node, item.Created = pod.Spec.NodeName, pod.CreationTimestamp.UTC()
		item.Labels, item.Annotations = pod.Labels, pod.Annotations
	}
	if node != nil {
		item.Node, item.Cordoned, item.NodeNotReady = node.Name, node.Spec.Unschedulable, !nodes.IsReady(node)
		item.NodeLabels, item.NodeAnnotations = node.Labels, node.Annotations
	}
	return item
}

// AddProgress says how far a pod has come from its start to its deletion, and sets the
// alarm for when it will become available. It is for pods that are never updated in place.
func AddProgress(item *abi.Item, pod *corev1.Pod, minReady time.Duration, now time.Time, next *alarm.Alarm) {
	if start := pod.Status.StartTime; start != nil {
		item.Started = start.UTC()
	}
	item.Terminating = pod.DeletionTimestamp != nil
	since, ready := pods.ReadySince(pod)
	item.Ready = ready && !item.Terminating
	// Without a wait to time, a node's fast clock must not delay anything.
	if item.Available = item.Ready && (minReady == 0 || next.Due(since.Add(minReady), now)); item.Available {
		item.AvailableSince = since.Add(minReady)
	}
}

// inPassing lists the waiting reasons of a container that is going to be started.
var inPassing = []string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}

// AddTrouble raises an item's restarts and reasons to those of the pod's worst container.
// An item of several pods gets it for each. Before holds each container's restart count
// when its present revision began, if that was not zero.
func AddTrouble(item *abi.Item, pod *corev1.Pod, before map[string]int32) {
	var requested pods.RequestedRestarts
	for c := range pods.Containers(pod) {
		// An item has room for one reason. A container that is merely waiting its
		// turn must not hide one that cannot start.
		if w := c.State.Waiting; w != nil && (item.WaitingReason == "" ||
			(slices.Contains(inPassing, item.WaitingReason) && !slices.Contains(inPassing, w.Reason))) {
			item.WaitingReason = w.Reason
		}
		restarts, asked := int(max(c.RestartCount-before[c.Name], 0)), 0
		if restarts == 0 {
			continue
		}
		if last := c.LastTerminationState.Terminated; last != nil &&
			(restarts > item.Restarts || item.TerminationReason == "") {
			item.TerminationReason = last.Reason
		}
		if requested == nil {
			requested = pods.Requested(pod)
		}
		for _, count := range requested[c.Name] {
			if count > before[c.Name] && count <= c.RestartCount {
				asked++
			}
		}
		// Keep the difference the worst too, so that one container's requested
		// restarts cannot hide another's crashes.
		unasked := max(item.Restarts-item.RequestedRestarts, restarts-min(asked, restarts))
		item.Restarts = max(item.Restarts, restarts)
		item.RequestedRestarts = item.Restarts - unasked
	}
}
