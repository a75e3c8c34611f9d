// Package items turns pods and nodes into the items that strategies see. It also strips pods and nodes before
// they are cached. The two jobs share a package because every field that an item needs must survive
// stripping.
//
// A controller calls New, adds the facts that its kind reports, and then fills in the item's state in the
// rollout.
package items

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
)

// New returns an item with its name and location. The pod and the node may each be nil. The item shares their
// label and annotation maps, so the maps must not be modified.
func New(name string, pod *corev1.Pod, node *corev1.Node) abi.Item {
	item := abi.Item{Name: name}
	if pod != nil {
		item.Node, item.Created = pod.Spec.NodeName, pod.CreationTimestamp.UTC()
		item.Labels, item.Annotations = pod.Labels, pod.Annotations
	}
	if node != nil {
		item.Node, item.Cordoned, item.NodeNotReady = node.Name, node.Spec.Unschedulable, !nodes.IsReady(node)
		item.Draining = nodes.IsDraining(node)
		item.NodeLabels, item.NodeAnnotations = node.Labels, node.Annotations
	}
	return item
}

// Progress is what a pod's status says, as far as that does not depend on the time.
type Progress struct {
	Started time.Time
	// Ready and ReadySince are the results of pods.ReadySince.
	Ready      bool
	ReadySince time.Time
	// Failing says that a container has restarted or is waiting. If not, AddFailures adds nothing.
	Failing bool
}

// ProgressOf reads a pod's status.
func ProgressOf(pod *corev1.Pod) Progress {
	var p Progress
	if start := pod.Status.StartTime; start != nil {
		p.Started = start.UTC()
	}
	p.ReadySince, p.Ready = pods.ReadySince(pod)
	for c := range pods.Containers(pod) {
		p.Failing = p.Failing || c.RestartCount > 0 || c.State.Waiting != nil
	}
	return p
}

// AddProgress sets whether a pod has started, is ready, is available or is terminating. It requests a requeue
// for when the pod will become available. Use it only for pods that are never updated in place.
func AddProgress(item *abi.Item, pod *corev1.Pod, minReady time.Duration, now time.Time, requeue *requeue.Time) {
	progress := ProgressOf(pod)
	progress.AddTo(item, pod, minReady, now, requeue)
}

// AddTo is AddProgress, for the pod that has this progress.
func (p *Progress) AddTo(
	item *abi.Item, pod *corev1.Pod, minReady time.Duration, now time.Time, requeue *requeue.Time,
) {
	item.Started, item.Terminating = p.Started, pod.DeletionTimestamp != nil
	item.Ready = p.Ready && !item.Terminating
	// With no minReady the timestamp is ignored, so that a node's fast clock delays nothing.
	item.Available = item.Ready && (minReady == 0 || requeue.Due(p.ReadySince.Add(minReady), now))
	if item.Available {
		item.AvailableSince = p.ReadySince.Add(minReady)
	}
}

// transientReasons are the waiting reasons of a container that is going to be started.
var transientReasons = []string{"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff"}

// AddFailures raises an item's restart counts and reasons to those of the pod's worst container. For an item
// with several pods, call it once for each pod. before holds each container's restart count from when its
// present revision began, if that count was not zero.
func AddFailures(item *abi.Item, pod *corev1.Pod, before map[string]int32) {
	var requested pods.RequestedRestarts
	for c := range pods.Containers(pod) {
		// An item has room for one reason. A container that is only waiting to be started must not hide a
		// container that cannot start.
		if w := c.State.Waiting; w != nil {
			wasTransient := slices.Contains(transientReasons, item.WaitingReason)
			if item.WaitingReason == "" || (wasTransient && !slices.Contains(transientReasons, w.Reason)) {
				item.WaitingReason = w.Reason
			}
		}
		restarts := int(max(c.RestartCount-before[c.Name], 0))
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
		requestedCount := 0
		for _, count := range requested[c.Name] {
			if count > before[c.Name] && count <= c.RestartCount {
				requestedCount++
			}
		}
		// Restarts minus RequestedRestarts must be the highest number of crashes of any container, so that
		// one container's requested restarts cannot hide another's crashes.
		crashes := max(item.Restarts-item.RequestedRestarts, restarts-min(requestedCount, restarts))
		item.Restarts = max(item.Restarts, restarts)
		item.RequestedRestarts = item.Restarts - crashes
	}
}
