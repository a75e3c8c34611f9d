package v1alpha1

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Labels of CloneSets and their pods. They keep OpenKruise's spelling.
const (
	// LabelInstanceID is on a CloneSet's pod and on that pod's claims.
	LabelInstanceID = "apps.kruise.io/cloneset-instance-id"
	// LabelExcludePreparingDelete, with the value "true" on a CloneSet, is the
	// same as scaleStrategy.excludePreparingDelete.
	LabelExcludePreparingDelete = "apps.kruise.io/cloneset-scaling-exclude-preparing-delete"
)

// Conditions of a CloneSet, beside those of every workload.
const (
	// ConditionFailedScale is present while a pod or claim cannot be created.
	ConditionFailedScale = "FailedScale"
	// ConditionFailedUpdate is present while a pod or claim cannot be updated or
	// deleted.
	ConditionFailedUpdate = "FailedUpdate"
	// ConditionProgressing is present if the spec has a progress deadline. It is
	// False once that has passed.
	ConditionProgressing = "Progressing"
)

// Reasons of a CloneSet's Progressing condition. While it is False, its reason and
// that of Stalled is ReasonProgressDeadlineExceeded.
const (
	ReasonCloneSetAvailable          = "CloneSetAvailable"
	ReasonCloneSetPaused             = "CloneSetPaused"
	ReasonProgressPartitionAvailable = "ProgressPartitionAvailable"
	ReasonCloneSetUpdated            = "CloneSetUpdated"
)

// CloneSet runs interchangeable pods. It counts a canary in pods, picks the exact
// pods that a scale-down removes, and can update pods in place.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=clone,categories=all;tack
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=`.status.updatedReplicas`
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name=Rollout,type=string,JSONPath=`.status.rollout.phase`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type CloneSet struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes the desired pods, and how they are updated.
	Spec CloneSetSpec `json:"spec"`
	// Status reports the state of the pods and the rollout.
	// +optional
	Status CloneSetStatus `json:"status,omitzero"`
}

// CloneSetList is a list of CloneSets.
//
// +kubebuilder:object:root=true
type CloneSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []CloneSet `json:"items"`
}

// CloneSetSpec says what to run and how to update it.
type CloneSetSpec struct {
	// Replicas is the number of pods; 1 if unset.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// Selector finds the pods and revisions. It is required, except in a
	// UnitedDeployment's template, and cannot be changed.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Template describes the pods.
	Template corev1.PodTemplateSpec `json:"template"`
	// VolumeClaimTemplates give each pod claims named TEMPLATE-POD. Whenever Tack
	// deletes a pod, even for an update, it deletes that pod's claims. So does
	// deleting the CloneSet.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitempty"`
	// ScaleStrategy says how pods are created and deleted.
	// +optional
	ScaleStrategy CloneSetScaleStrategy `json:"scaleStrategy,omitzero"`
	// UpdateStrategy says how pods get a new template.
	// +optional
	UpdateStrategy CloneSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is how many unused revisions are kept; 10 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// MinReadySeconds is how long a pod must be ready to be available.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`
	// ProgressDeadlineSeconds is how long new pods may fail to become available
	// before the CloneSet is Stalled. Updates go on regardless. There is no deadline
	// if it is unset or 2147483647.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds,omitempty"`
	// Lifecycle holds hooks with which other controllers can delay a pod's
	// availability, in-place update or deletion.
	// +optional
	Lifecycle *Lifecycle `json:"lifecycle,omitempty"`
	// DisruptionPolicy says how rollouts and node drains share the pods.
	// +optional
	DisruptionPolicy DisruptionPolicy `json:"disruptionPolicy,omitzero"`
	// Plugins decide which pods are updated or removed next and how far a rollout
	// goes, in this order after the built-in strategy.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginReference `json:"plugins,omitempty"`
}

// CloneSetScaleStrategy says how pods are created and deleted.
type CloneSetScaleStrategy struct {
	// PodsToDelete names pods to delete. They go first in a scale-down, and are
	// otherwise replaced. Names of pods that do not exist are ignored.
	// +kubebuilder:validation:MaxItems=10000
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=set
	// +optional
	PodsToDelete []string `json:"podsToDelete,omitempty"`
	// MaxUnavailable stops the creation of pods while this many are unavailable.
	// It is a number, or a percentage of replicas that is rounded up. Unlimited
	// if unset.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// DisablePVCReuse deletes the claims of a pod that someone else has deleted.
	// By default the next new pod gets them.
	// +optional
	DisablePVCReuse *bool `json:"disablePVCReuse,omitempty"`
	// EnablePVCReuse is the opposite of disablePVCReuse, as OpenKruise's v1beta1
	// spells it.
	// +optional
	EnablePVCReuse *bool `json:"enablePVCReuse,omitempty"`
	// ExcludePreparingDelete replaces a pod as soon as it begins to wait for its
	// preDelete hook.
	// +optional
	ExcludePreparingDelete bool `json:"excludePreparingDelete,omitempty"`
}

// CloneSetUpdateType says whether and how pods are updated.
// +kubebuilder:validation:Enum="";RollingUpdate;OnDelete;ReCreate;InPlaceIfPossible;InPlaceOnly
type CloneSetUpdateType string

// The update types. A PodUpdatePolicy is one too, and means RollingUpdate with
// that policy.
const (
	CloneSetRollingUpdate CloneSetUpdateType = "RollingUpdate"
	CloneSetOnDelete      CloneSetUpdateType = "OnDelete"
)

// CloneSetUpdateStrategy says how pods get a new template. Each setting may stand
// here, as in OpenKruise's v1alpha1, or under rollingUpdate, as in its v1beta1.
type CloneSetUpdateStrategy struct {
	// Type is RollingUpdate, the default, or OnDelete. With OnDelete, a pod gets
	// the new template only when someone deletes it. Any value of podUpdatePolicy
	// means RollingUpdate with that policy.
	// +optional
	Type CloneSetUpdateType `json:"type,omitempty"`
	// RollingUpdate configures the update.
	// +optional
	RollingUpdate *CloneSetRollingUpdateStrategy `json:"rollingUpdate,omitempty"`

	CloneSetUpdateSettings `json:",inline"`
}

// CloneSetRollingUpdateStrategy configures a rolling update.
type CloneSetRollingUpdateStrategy struct {
	// PodUpdatePolicy is ReCreate, the default, InPlaceIfPossible or InPlaceOnly.
	// +optional
	PodUpdatePolicy PodUpdatePolicy `json:"podUpdatePolicy,omitempty"`

	CloneSetUpdateSettings `json:",inline"`
}

// CloneSetUpdateSettings limit and order an update. Percentages are of replicas.
type CloneSetUpdateSettings struct {
	// Partition is how many pods stay on an old revision. A percentage is rounded
	// up, but only "100%" keeps all of several pods.
	// +optional
	Partition *intstr.IntOrString `json:"partition,omitempty"`
	// MaxUnavailable is how far the available pods may fall below replicas; "20%"
	// if unset. A percentage is rounded up, or down if there is a maxSurge.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxSurge is how many pods beyond replicas may be created to replace others;
	// 0 if unset. A percentage is rounded up.
	// +optional
	MaxSurge *intstr.IntOrString `json:"maxSurge,omitempty"`
	// Paused stops updates. Scaling continues.
	// +optional
	Paused *bool `json:"paused,omitempty"`
	// PriorityStrategy orders the pods by their labels.
	// +optional
	PriorityStrategy *UpdatePriority `json:"priorityStrategy,omitempty"`
	// ScatterStrategy spreads the pods that have each of these labels evenly over
	// the update.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=key
	// +listMapKey=value
	// +optional
	ScatterStrategy []ScatterTerm `json:"scatterStrategy,omitempty"`
	// InPlaceUpdateStrategy configures in-place updates.
	// +optional
	InPlaceUpdateStrategy *InPlaceUpdateStrategy `json:"inPlaceUpdateStrategy,omitempty"`
}

// ScatterTerm is a label of pods.
type ScatterTerm struct {
	// Key is the label's key.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Key string `json:"key"`
	// Value is the label's value.
	// +kubebuilder:validation:MaxLength=63
	Value string `json:"value"`
}

// CloneSetStatus is what Tack last saw and decided. Counts include surge pods, and
// leave out pods that are terminating or have finished.
type CloneSetStatus struct {
	WorkloadStatus `json:",inline"`

	// Replicas counts the pods.
	// +optional
	Replicas int32 `json:"replicas"`
	// ReadyReplicas counts the pods that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// AvailableReplicas counts the pods that have been ready for
	// minReadySeconds and are not waiting for a lifecycle hook.
	// +optional
	AvailableReplicas int32 `json:"availableReplicas"`
	// UpdatedReplicas counts the pods on UpdateRevision.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// UpdatedReadyReplicas counts the updated pods that are ready.
	// +optional
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
	// UpdatedAvailableReplicas counts the updated pods that are available.
	// +optional
	UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas"`
	// ExpectedUpdatedReplicas is replicas less the partition.
	// +optional
	ExpectedUpdatedReplicas int32 `json:"expectedUpdatedReplicas"`
	// SurgeReplicas is how many pods beyond replicas the rollout has created. Any
	// others are to be scaled away.
	// +optional
	SurgeReplicas int32 `json:"surgeReplicas,omitempty"`
	// LastProgressTime is when the progress deadline began to run. It is unset
	// while no new pod is awaited.
	// +optional
	LastProgressTime *metav1.Time `json:"lastProgressTime,omitempty"`
	// CurrentRevision is the last revision that was rolled out in full.
	// +optional
	CurrentRevision string `json:"currentRevision,omitempty"`
	// UpdateRevision is the revision of the spec's template.
	// +optional
	UpdateRevision string `json:"updateRevision,omitempty"`
	// CollisionCount is how often a new revision's name was already taken.
	// +optional
	CollisionCount int32 `json:"collisionCount,omitempty"`
	// LabelSelector finds the pods, for autoscalers.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
}

// Settings returns the update settings, wherever each one stands.
func (s *CloneSetUpdateStrategy) Settings() CloneSetRollingUpdateStrategy {
	var merged CloneSetRollingUpdateStrategy
	if s.RollingUpdate != nil {
		merged = *s.RollingUpdate
	}
	if s.Type != CloneSetRollingUpdate && s.Type != CloneSetOnDelete {
		merged.PodUpdatePolicy = cmp.Or(merged.PodUpdatePolicy, PodUpdatePolicy(s.Type))
	}
	merged.Partition = cmp.Or(merged.Partition, s.Partition)
	merged.MaxUnavailable = cmp.Or(merged.MaxUnavailable, s.MaxUnavailable)
	merged.MaxSurge = cmp.Or(merged.MaxSurge, s.MaxSurge)
	merged.Paused = cmp.Or(merged.Paused, s.Paused)
	merged.PriorityStrategy = cmp.Or(merged.PriorityStrategy, s.PriorityStrategy)
	merged.InPlaceUpdateStrategy = cmp.Or(merged.InPlaceUpdateStrategy, s.InPlaceUpdateStrategy)
	if len(merged.ScatterStrategy) == 0 {
		merged.ScatterStrategy = s.ScatterStrategy
	}
	return merged
}
