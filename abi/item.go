package abi

import "time"

// Item is one member of a workload: a StatefulSet's ordinal, a daemon's node, a UnitedDeployment's
// subset or a container to restart. An ordinal or node without a pod has no Created time, and is
// not updated, available or a candidate.
//
// Items with equal labels may share one map, so treat the maps as read-only.
type Item struct {
	// Name is unique in the request, and is how an answer refers to the item.
	Name string `json:"name"`
	// Group names the StatefulSet of a RolloutGroup's member.
	Group string `json:"group,omitempty"`
	// Node is where the pod runs or will run.
	Node string `json:"node,omitempty"`
	// Ordinal is a StatefulSet pod's ordinal, or the index of a subset or container in its list.
	Ordinal int `json:"ordinal,omitempty"`
	// Created is when the pod, or a subset's workload, was created.
	Created time.Time `json:"created,omitzero"`
	// Candidate is true if a select answer may name this item.
	Candidate bool `json:"candidate,omitempty"`
	// Updated is true if the item is on Workload.Revision. A subset is updated
	// once its workload has the template.
	Updated bool `json:"updated,omitempty"`
	// Ready is true if the item is serving, however briefly. Updating a ready candidate uses one
	// unit of budget. Updating an unready candidate uses none.
	Ready bool `json:"ready,omitempty"`
	// Available is true once the item has been ready for minReadySeconds. A
	// subset is available once all its pods are and, if it is updated, all that
	// its partition allows are updated too.
	Available bool `json:"available,omitempty"`
	// AvailableSince is when Available last became true, if that is known.
	AvailableSince time.Time `json:"availableSince,omitzero"`
	// Terminating is true from when the item is approved for update until it has been replaced or
	// updated in place.
	Terminating bool `json:"terminating,omitempty"`
	// Restarts is the highest restart count of a container on this revision.
	Restarts int `json:"restarts,omitempty"`
	// RequestedRestarts is how many of the Restarts a ContainerRecreateRequest caused.
	RequestedRestarts int `json:"requestedRestarts,omitempty"`
	// WaitingReason is why a container is not running, such as
	// "CrashLoopBackOff".
	WaitingReason string `json:"waitingReason,omitempty"`
	// TerminationReason is why the container with the most restarts last stopped,
	// such as "OOMKilled". A ContainerRecreateRequest does not report it.
	TerminationReason string `json:"terminationReason,omitempty"`
	// Started is when the node began to start the pod. Only daemons report it.
	Started time.Time `json:"started,omitzero"`
	// Canary is true for the nodes of an ExtendedDaemonSet's running canary.
	Canary bool `json:"canary,omitempty"`
	// Cordoned is true if the node is marked unschedulable.
	Cordoned bool `json:"cordoned,omitempty"`
	// Draining is true if the node is cordoned, or an autoscaler is removing it.
	Draining bool `json:"draining,omitempty"`
	// NodeNotReady is true if the node is down or out of reach, so that its pod
	// may neither stop nor start until it returns.
	NodeNotReady bool `json:"nodeNotReady,omitempty"`
	// NodeLost is true if the node stopped being ready soon after it got a daemon's
	// pod of this revision, and that loss counts against the budget. The Node may
	// have been deleted since.
	NodeLost bool `json:"nodeLost,omitempty"`

	// Labels and Annotations are the pod's, or those of a subset's workload.
	// Description says which keys a plugin gets, here and for the node.
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
	NodeLabels      map[string]string `json:"nodeLabels,omitempty"`
	NodeAnnotations map[string]string `json:"nodeAnnotations,omitempty"`

	// Conditions maps the types of pod condition that Description lists to "True", "False" or
	// "Unknown". It lacks those that the pod lacks.
	Conditions map[string]string `json:"conditions,omitempty"`
	// Signals has an entry for each signal that the Plugin object samples for each item. A sample
	// from before the pod's start, or before the workload's last disruption or action, is an error.
	Signals map[string]Signal `json:"signals,omitempty"`
	// Actions has the state of each action that this plugin has had started for the item.
	Actions map[string]ActionState `json:"actions,omitempty"`

	// Replicas, ReadyReplicas and UpdatedReplicas count a subset's pods:
	// wanted, ready, and on Workload.Revision.
	Replicas        int `json:"replicas,omitempty"`
	ReadyReplicas   int `json:"readyReplicas,omitempty"`
	UpdatedReplicas int `json:"updatedReplicas,omitempty"`
}
