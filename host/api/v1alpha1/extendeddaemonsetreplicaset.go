package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Conditions of a replica set, besides those that it shares with its owner. A
// condition is absent until it first becomes True.
const (
	// ConditionActive is True while the replica set is active, and neither
	// paused nor frozen.
	ConditionActive = "Active"
	// ConditionCanary is True while the replica set is the canary.
	ConditionCanary = "Canary"
	// ConditionRollingUpdatePaused and ConditionRolloutFrozen follow their switches.
	ConditionRollingUpdatePaused = "RollingUpdatePaused"
	ConditionRolloutFrozen       = "RolloutFrozen"
	// ConditionPodRestarting has the times of a canary's first and latest restart.
	ConditionPodRestarting = "PodRestarting"
	// ConditionPodCannotStart is True while a canary is paused because a pod
	// cannot start.
	ConditionPodCannotStart = "PodCannotStart"
	// ConditionUnschedule lists the nodes whose pod the scheduler refuses.
	ConditionUnschedule = "Unschedule"
	// ConditionPodsCleanupDone is False while Tack is deleting pods that should
	// not exist.
	ConditionPodsCleanupDone = "PodsCleanupDone"
	// ConditionPodCreation, ConditionPodDeletion and ConditionLastFullSync have the
	// time of the latest creation, deletion and change of status.
	ConditionPodCreation  = "PodCreation"
	ConditionPodDeletion  = "PodDeletion"
	ConditionLastFullSync = "LastFullSync"
)

// ExtendedDaemonSetReplicaSet is one revision of an ExtendedDaemonSet, and owns
// the pods made from it. Tack creates and deletes these.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ers,categories=tack
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.current
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.status.desired`
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=`.status.current`
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ExtendedDaemonSetReplicaSet struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is one template of the daemon.
	Spec ExtendedDaemonSetReplicaSetSpec `json:"spec"`
	// Status reports the replica set's role and the state of its pods.
	// +optional
	Status ExtendedDaemonSetReplicaSetStatus `json:"status,omitzero"`
}

// ExtendedDaemonSetReplicaSetList is a list of ExtendedDaemonSetReplicaSets.
//
// +kubebuilder:object:root=true
type ExtendedDaemonSetReplicaSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExtendedDaemonSetReplicaSet `json:"items"`
}

// ExtendedDaemonSetReplicaSetSpec is a copy of part of its owner's spec.
type ExtendedDaemonSetReplicaSetSpec struct {
	// Selector is a copy of the owner's node selector.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Template is the owner's template at this revision.
	Template corev1.PodTemplateSpec `json:"template"`
	// TemplateGeneration is the template's hash.
	// +optional
	TemplateGeneration string `json:"templateGeneration,omitempty"`
	// Replicas exists for PodDisruptionBudgets, which add it up to learn how
	// many pods to expect. On one replica set that has pods it is the number of
	// all the daemon's nodes, and on the others it is 0. Changing it creates or
	// deletes no pod, and Tack changes it back.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas int32 `json:"replicas"`
}

// ReplicaSetRole is the part that a replica set plays for its owner.
type ReplicaSetRole string

// The roles.
const (
	RoleActive       ReplicaSetRole = "active"
	RoleCanary       ReplicaSetRole = "canary"
	RoleCanaryFailed ReplicaSetRole = "canary-failed"
	RoleUnknown      ReplicaSetRole = "unknown"
)

// ExtendedDaemonSetReplicaSetStatus is a replica set's part of its owner's
// status.
type ExtendedDaemonSetReplicaSetStatus struct {
	// Status is active, canary, canary-failed or unknown.
	// +optional
	Status ReplicaSetRole `json:"status,omitempty"`

	DaemonCounts `json:",inline"`

	// Conditions are each absent until they first become True.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []ReplicaSetCondition `json:"conditions,omitempty"`
}

// ReplicaSetCondition is a condition of a replica set.
type ReplicaSetCondition struct {
	// Type is the name of the condition.
	Type string `json:"type"`
	// Status is True or False.
	Status metav1.ConditionStatus `json:"status"`
	// LastTransitionTime is when Status last changed.
	// +optional
	LastTransitionTime metav1.Time `json:"lastTransitionTime,omitzero"`
	// LastUpdateTime is when any field of the condition last changed.
	// +optional
	LastUpdateTime metav1.Time `json:"lastUpdateTime,omitzero"`
	// Reason is the cause, in a word.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message is the cause, in human-readable form.
	// +optional
	Message string `json:"message,omitempty"`
}
