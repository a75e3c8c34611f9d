package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// StatefulSetUpdateStrategy says how pods get a new template.
type StatefulSetUpdateStrategy struct {
	// Type is RollingUpdate, the default, or OnDelete. With OnDelete, a pod
	// gets the new template only when someone deletes it.
	// +kubebuilder:validation:Enum="";RollingUpdate;OnDelete
	// +optional
	Type appsv1.StatefulSetUpdateStrategyType `json:"type,omitempty"`
	// RollingUpdate configures the RollingUpdate type. With OnDelete, only
	// minReadySeconds may be set.
	// +optional
	RollingUpdate *StatefulSetRollingUpdate `json:"rollingUpdate,omitempty"`
}

// StatefulSetRollingUpdate configures a rolling update.
type StatefulSetRollingUpdate struct {
	// Partition is how many pods stay on their old revision. It is a count, not
	// an ordinal. The pods with the lowest ordinals stay, unless
	// unorderedUpdate or a plugin sets the order.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Partition *int32 `json:"partition,omitempty"`
	// MaxUnavailable stops updates of ready pods while this many pods are
	// unavailable. It is a number, or a percentage of replicas that is rounded
	// down but is at least 1. It is 1 if unset, and other values need the
	// Parallel policy.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// PodUpdatePolicy is ReCreate, the default, InPlaceIfPossible or InPlaceOnly.
	// +optional
	PodUpdatePolicy PodUpdatePolicy `json:"podUpdatePolicy,omitempty"`
	// Paused stops new updates from starting. Scaling and updates in progress
	// continue.
	// +optional
	Paused bool `json:"paused,omitempty"`
	// UnorderedUpdate allows an order other than highest ordinal first. It
	// needs the Parallel policy.
	// +optional
	UnorderedUpdate *UnorderedUpdate `json:"unorderedUpdate,omitempty"`
	// InPlaceUpdateStrategy configures in-place updates.
	// +optional
	InPlaceUpdateStrategy *InPlaceUpdateStrategy `json:"inPlaceUpdateStrategy,omitempty"`
	// MinReadySeconds is how long a pod must be ready to be available; 0 if unset.
	// It also applies under OnDelete.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReadySeconds *int32 `json:"minReadySeconds,omitempty"`
}

// PodUpdatePolicy says whether a pod is replaced or updated in place.
// +kubebuilder:validation:Enum="";ReCreate;InPlaceIfPossible;InPlaceOnly
type PodUpdatePolicy string

// The pod update policies. Images, labels, annotations, CPU and memory can
// change in place.
const (
	// PodUpdateRecreate replaces the pod.
	PodUpdateRecreate PodUpdatePolicy = "ReCreate"
	// PodUpdateInPlaceIfPossible replaces the pod only if the change cannot be
	// made in place.
	PodUpdateInPlaceIfPossible PodUpdatePolicy = "InPlaceIfPossible"
	// PodUpdateInPlaceOnly never replaces the pod, and reports a change that
	// cannot be made in place.
	PodUpdateInPlaceOnly PodUpdatePolicy = "InPlaceOnly"
)

// InPlaceUpdateStrategy configures in-place updates.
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
	// ImagePreDownloadTimeoutSeconds is accepted and has no effect.
	// +optional
	ImagePreDownloadTimeoutSeconds *int32 `json:"imagePreDownloadTimeoutSeconds,omitempty"`
	// ImagePreDownloadMinUpdatedReadyPods is accepted and has no effect.
	// +optional
	ImagePreDownloadMinUpdatedReadyPods *int32 `json:"imagePreDownloadMinUpdatedReadyPods,omitempty"`
}

// UnorderedUpdate allows a rolling update in an order other than highest
// ordinal first.
type UnorderedUpdate struct {
	// PriorityStrategy orders the pods by their labels. Among pods of equal
	// priority, the highest ordinal goes first.
	// +optional
	PriorityStrategy *UpdatePriority `json:"priorityStrategy,omitempty"`
}

// UpdatePriority orders pods by weight or by label. At most one list may be
// set.
type UpdatePriority struct {
	// WeightPriority updates pods in descending order of the total weight of
	// the terms that they match.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	WeightPriority []WeightTerm `json:"weightPriority,omitempty"`
	// OrderPriority first updates the pods that have none of these labels.
	// Then, for each label in turn, it updates the pods in descending order of
	// the number that ends the label's value.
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
