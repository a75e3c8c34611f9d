package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// StatefulSetUpdateStrategy says how pods get a new template.
type StatefulSetUpdateStrategy struct {
	// Type is RollingUpdate, the default, or OnDelete, under which only a pod that
	// someone deletes comes back with the new template.
	// +kubebuilder:validation:Enum="";RollingUpdate;OnDelete
	// +optional
	Type appsv1.StatefulSetUpdateStrategyType `json:"type,omitempty"`
	// RollingUpdate tunes the RollingUpdate type. OnDelete allows only its
	// minReadySeconds.
	// +optional
	RollingUpdate *StatefulSetRollingUpdate `json:"rollingUpdate,omitempty"`
}

// StatefulSetRollingUpdate tunes a rolling update.
type StatefulSetRollingUpdate struct {
	// Partition is how many pods stay on their old revision: the lowest ones,
	// unless unorderedUpdate or a plugin sets the order. It is not an ordinal.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Partition *int32 `json:"partition,omitempty"`
	// MaxUnavailable stops ready pods from being updated while this many are
	// unavailable: a number, or a percentage of replicas that is rounded down to
	// at least 1. It is 1 if unset, and anything else needs the Parallel policy.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// PodUpdatePolicy is ReCreate, the default, InPlaceIfPossible or InPlaceOnly.
	// +optional
	PodUpdatePolicy PodUpdatePolicy `json:"podUpdatePolicy,omitempty"`
	// Paused starts no further update. Scaling and updates under way go on.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// UnorderedUpdate lifts the downward order. It needs the Parallel policy.
	// +optional
	UnorderedUpdate *UnorderedUpdate `json:"unorderedUpdate,omitempty"`
	// InPlaceUpdateStrategy tunes in-place updates.
	// +optional
	InPlaceUpdateStrategy *InPlaceUpdateStrategy `json:"inPlaceUpdateStrategy,omitempty"`
	// MinReadySeconds is how long a pod must be ready to be available; 0 if unset.
	// It also applies under OnDelete.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`
}

// PodUpdatePolicy says whether a pod is replaced or changed where it runs.
// +kubebuilder:validation:Enum="";ReCreate;InPlaceIfPossible;InPlaceOnly
type PodUpdatePolicy string

// The pod update policies. Images, labels, annotations, CPU and memory can
// change in place.
const (
	// PodUpdateRecreate replaces the pod.
	PodUpdateRecreate PodUpdatePolicy = "ReCreate"
	// PodUpdateInPlaceIfPossible replaces it only if the change needs that.
	PodUpdateInPlaceIfPossible PodUpdatePolicy = "InPlaceIfPossible"
	// PodUpdateInPlaceOnly reports a change that needs that, and leaves the pod.
	PodUpdateInPlaceOnly PodUpdatePolicy = "InPlaceOnly"
)

// InPlaceUpdateStrategy tunes in-place updates.
type InPlaceUpdateStrategy struct {
	// GracePeriodSeconds is how long a pod is unready before its containers
	// restart, so that traffic can drain; 0 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	GracePeriodSeconds int32 `json:"gracePeriodSeconds,omitempty"`
	// RestartOnAnnotations are patterns for the template's annotations whose change is
	// meant to restart pods. In a pattern, * stands for any text. If unset, they are
	// "*checksum*", "*restartedAt" and "reloader.stakater.com/*".
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=317
	// +listType=atomic
	// +optional
	RestartOnAnnotations *[]string `json:"restartOnAnnotations,omitempty"`
	// ImagePreDownloadParallelism is accepted for OpenKruise's manifests, and has
	// no effect.
	// +optional
	ImagePreDownloadParallelism *intstr.IntOrString `json:"imagePreDownloadParallelism,omitempty"`
	// ImagePreDownloadTimeoutSeconds has no effect either.
	// +optional
	ImagePreDownloadTimeoutSeconds *int32 `json:"imagePreDownloadTimeoutSeconds,omitempty"`
	// ImagePreDownloadMinUpdatedReadyPods has no effect either.
	// +optional
	ImagePreDownloadMinUpdatedReadyPods *int32 `json:"imagePreDownloadMinUpdatedReadyPods,omitempty"`
}

// UnorderedUpdate lifts the downward order of a rolling update.
type UnorderedUpdate struct {
	// PriorityStrategy orders the pods by their labels. Of equals, the one with
	// the highest ordinal goes first.
	// +optional
	PriorityStrategy *UpdatePriority `json:"priorityStrategy,omitempty"`
}

// UpdatePriority holds at most one of its lists.
type UpdatePriority struct {
	// WeightPriority updates first the pods whose matching terms weigh most.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	WeightPriority []WeightTerm `json:"weightPriority,omitempty"`
	// OrderPriority updates first the pods with none of these labels, and then
	// those of each label in turn, from the highest number that its value ends in.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	OrderPriority []OrderTerm `json:"orderPriority,omitempty"`
}

// WeightTerm gives weight to the pods that it selects.
type WeightTerm struct {
	// Weight is from 0 to 100.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Weight int32 `json:"weight"`
	// MatchSelector selects pods by their labels.
	MatchSelector metav1.LabelSelector `json:"matchSelector"`
}

// OrderTerm names a label to order pods by.
type OrderTerm struct {
	// OrderedKey is the label's key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	OrderedKey string `json:"orderedKey"`
}
