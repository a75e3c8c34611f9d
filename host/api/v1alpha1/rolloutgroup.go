package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// LabelRolloutGroup marks a RolloutGroup's revisions with the group's name.
const LabelRolloutGroup = "apps.tack.dev/rollout-group"

// MaxGroupSets is the most StatefulSets that one RolloutGroup may select.
const MaxGroupSets = 64

// Reasons of a RolloutGroup's Stalled condition.
const (
	// ReasonNoSets means that the selector matches no StatefulSet.
	ReasonNoSets = "NoSets"
	// ReasonUnfitSet means that a selected StatefulSet is not OnDelete, is in
	// another group too, or has a controller.
	ReasonUnfitSet = "UnfitSet"
)

// RolloutGroup rolls out one or more of Kubernetes' own StatefulSets, as one
// workload. Tack takes their old pods, and writes nothing to the sets.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rg,categories=all;tack
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=`.status.updatedReplicas`
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name=Rollout,type=string,JSONPath=`.status.rollout.phase`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type RolloutGroup struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec selects the sets, and says how their pods are updated.
	Spec RolloutGroupSpec `json:"spec"`
	// Status reports the state of the sets and the rollout.
	// +optional
	Status RolloutGroupStatus `json:"status,omitzero"`
}

// RolloutGroupList is a list of RolloutGroups.
//
// +kubebuilder:object:root=true
type RolloutGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RolloutGroup `json:"items"`
}

// RolloutGroupSpec selects the sets, and says how their pods are updated.
type RolloutGroupSpec struct {
	// Selector matches the labels of up to 64 apps/v1 StatefulSets in this
	// namespace. Each must have the update strategy OnDelete.
	Selector *metav1.LabelSelector `json:"selector"`
	// MaxUnavailable is how many pods of each set may be unavailable; 1 if unset.
	// A percentage of the set's replicas is rounded down, to at least 1.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxUnavailableSets is how many sets may have an unavailable pod at once; 1
	// if unset.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxUnavailableSets *int32 `json:"maxUnavailableSets,omitempty"`
	// Paused stops the rollout from taking any further pod.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// DisruptionPolicy says how rollouts and node drains share the pods.
	// +optional
	DisruptionPolicy DisruptionPolicy `json:"disruptionPolicy,omitzero"`
	// RevisionHistoryLimit is how many unused revisions are kept; 10 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// Plugins decide which pods are updated next and how far a rollout goes, in
	// this order after the built-in strategy.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginReference `json:"plugins,omitempty"`
}

// RolloutGroupStatus reports the state of the sets and the rollout.
type RolloutGroupStatus struct {
	WorkloadStatus `json:",inline"`

	// Sets describes the selected StatefulSets, in order of name. A change to a
	// set does not raise the group's generation, so this status is current only
	// if every entry matches its live set.
	// +listType=map
	// +listMapKey=name
	// +optional
	Sets []GroupSetStatus `json:"sets,omitempty"`
	// GroupCounts are the sums over all sets.
	GroupCounts `json:",inline"`
	// LabelSelector matches the pods of all sets, and may match other pods too.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
	// CollisionCount changes the name of the next revision if its name is taken.
	// +optional
	CollisionCount int32 `json:"collisionCount,omitempty"`
}

// GroupSetStatus describes one StatefulSet of a RolloutGroup.
type GroupSetStatus struct {
	// Name of the StatefulSet.
	Name string `json:"name"`
	// UID distinguishes the set from a replacement with the same name.
	UID types.UID `json:"uid"`
	// ObservedGeneration is the set's generation that the group's status
	// describes.
	ObservedGeneration int64 `json:"observedGeneration"`
	// UpdateRevision is Kubernetes' name for the set's newest template.
	// +optional
	UpdateRevision string `json:"updateRevision,omitempty"`
	// GroupCounts are the set's.
	GroupCounts `json:",inline"`
}

// GroupCounts counts the pods of one or more StatefulSets, without those that
// are being scaled away.
type GroupCounts struct {
	// Replicas is the desired number of pods.
	// +optional
	Replicas int32 `json:"replicas"`
	// ReadyReplicas counts the pods that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// UpdatedReplicas counts the pods that have their set's newest template.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`
}

// GroupRevision is the data of a RolloutGroup's ControllerRevision.
// +kubebuilder:object:generate=false
type GroupRevision struct {
	// Sets are in order of name.
	Sets []SetRevision `json:"sets"`
}

// SetRevision is one StatefulSet's part of a GroupRevision.
// +kubebuilder:object:generate=false
type SetRevision struct {
	// Name of the StatefulSet.
	Name string `json:"name"`
	// Revision is Kubernetes' name for the template.
	Revision string `json:"revision"`
	// Template is unset if Kubernetes no longer had it when the set joined the
	// group.
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
}
