package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// LabelSpecifiedDelete asks, with any value, for a StatefulSet's or a CloneSet's
// pod to be replaced as soon as the budget allows. It keeps OpenKruise's spelling.
const LabelSpecifiedDelete = "apps.kruise.io/specified-delete"

// FinalizerClaimRetention is on a workload whose claims are to be deleted with
// it. It lets Tack read the final retention policy before any claim is deleted.
const FinalizerClaimRetention = "apps.tack.dev/claim-retention"

// Conditions of a StatefulSet, beside those of every workload. Each is present
// only while it is True.
const (
	// ConditionFailedCreatePod is True while a pod or claim cannot be created.
	ConditionFailedCreatePod = "FailedCreatePod"
	// ConditionFailedUpdatePod is True while a pod or claim cannot be updated or
	// deleted.
	ConditionFailedUpdatePod = "FailedUpdatePod"
	// ConditionClaimsDiffer is True while a claim differs from its template and
	// Tack will not change the claim. The StatefulSet can still be Ready.
	ConditionClaimsDiffer = "ClaimsDiffer"
)

// ReasonNotApplied is the reason of ClaimsDiffer and FieldsIgnored.
const ReasonNotApplied = "NotApplied"

// ReasonCannotUpdate is the reason of Stalled and FailedUpdatePod while a pod
// needs a change that the spec does not allow, or that only a user can make.
const ReasonCannotUpdate = "CannotUpdate"

// StatefulSet runs pods with stable names and storage, and can update them in
// place.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=asts,categories=all;tack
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
type StatefulSet struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec describes the desired pods and claims, and how they are updated.
	Spec StatefulSetSpec `json:"spec"`
	// Status reports the state of the pods and the rollout. Counts include pods
	// that are about to be scaled away.
	// +optional
	Status StatefulSetStatus `json:"status,omitzero"`
}

// StatefulSetList is a list of StatefulSets.
//
// +kubebuilder:object:root=true
type StatefulSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []StatefulSet `json:"items"`
}

// StatefulSetSpec says what to run and how to update it.
type StatefulSetSpec struct {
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
	// VolumeClaimTemplates give each pod claims named TEMPLATE-POD.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitempty"`
	// ServiceName is the pods' subdomain. It cannot be changed.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	ServiceName string `json:"serviceName,omitempty"`
	// PodManagementPolicy is OrderedReady, the default, or Parallel. It cannot be
	// changed.
	// +kubebuilder:validation:Enum="";OrderedReady;Parallel
	// +optional
	PodManagementPolicy appsv1.PodManagementPolicyType `json:"podManagementPolicy,omitempty"`
	// UpdateStrategy says how pods get a new template.
	// +optional
	UpdateStrategy StatefulSetUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is how many unused revisions are kept; 10 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// ReserveOrdinals lists ordinals that get no pod: numbers, or inclusive ranges
	// such as "3-5". Higher ordinals take their place.
	// +kubebuilder:validation:MaxItems=1024
	// +optional
	ReserveOrdinals []intstr.IntOrString `json:"reserveOrdinals,omitempty"`
	// Ordinals says where the numbering starts.
	// +optional
	Ordinals *StatefulSetOrdinals `json:"ordinals,omitempty"`
	// ScaleStrategy limits how fast pods are created.
	// +optional
	ScaleStrategy *StatefulSetScaleStrategy `json:"scaleStrategy,omitempty"`
	// Lifecycle holds hooks with which other controllers can delay a pod's
	// availability, in-place update or deletion.
	// +optional
	Lifecycle *Lifecycle `json:"lifecycle,omitempty"`
	// PersistentVolumeClaimRetentionPolicy says whether claims are kept when
	// the StatefulSet is deleted or scaled down. By default they are kept.
	// +optional
	PersistentVolumeClaimRetentionPolicy *ClaimRetentionPolicy `json:"persistentVolumeClaimRetentionPolicy,omitempty"`
	// VolumeClaimUpdateStrategy says whether claims grow with their templates.
	// +optional
	VolumeClaimUpdateStrategy ClaimUpdateStrategy `json:"volumeClaimUpdateStrategy,omitzero"`
	// DisruptionPolicy says how rollouts and node drains share the pods.
	// +optional
	DisruptionPolicy DisruptionPolicy `json:"disruptionPolicy,omitzero"`
	// Plugins decide which pods are updated next and how far a rollout goes, in
	// this order after the built-in strategy.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginReference `json:"plugins,omitempty"`
}

// StatefulSetOrdinals says where the numbering starts.
type StatefulSetOrdinals struct {
	// Start is the lowest ordinal; 0 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Start int32 `json:"start,omitempty"`
}

// StatefulSetScaleStrategy limits how fast pods are created.
type StatefulSetScaleStrategy struct {
	// MaxUnavailable stops the creation of a pod while this many pods with
	// lower ordinals are unavailable. It is a number, or a percentage of
	// replicas that is rounded down but is at least 1. Unlimited if unset.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}

// ClaimRetentionPolicy says whether claims outlive their pods.
type ClaimRetentionPolicy struct {
	// WhenDeleted says what happens to the claims when the StatefulSet is
	// deleted: Retain, the default, or Delete.
	// +kubebuilder:validation:Enum="";Retain;Delete
	// +optional
	WhenDeleted appsv1.PersistentVolumeClaimRetentionPolicyType `json:"whenDeleted,omitempty"`
	// WhenScaled says what happens to a pod's claims when its ordinal is scaled
	// away: Retain, the default, or Delete.
	// +kubebuilder:validation:Enum="";Retain;Delete
	// +optional
	WhenScaled appsv1.PersistentVolumeClaimRetentionPolicyType `json:"whenScaled,omitempty"`
}

// ClaimUpdateStrategyType says when claims follow their templates.
// +kubebuilder:validation:Enum="";OnDelete;OnPodRollingUpdate
type ClaimUpdateStrategyType string

// The claim update strategies.
const (
	// ClaimUpdateOnDelete leaves existing claims as they are.
	ClaimUpdateOnDelete ClaimUpdateStrategyType = "OnDelete"
	// ClaimUpdateOnPodRollingUpdate expands a pod's claims when a rolling
	// update reaches the pod.
	ClaimUpdateOnPodRollingUpdate ClaimUpdateStrategyType = "OnPodRollingUpdate"
)

// ClaimUpdateStrategy says whether claims grow with their templates.
type ClaimUpdateStrategy struct {
	// Type is OnDelete, the default, which leaves existing claims alone, or
	// OnPodRollingUpdate, which expands them in a rolling update.
	// +optional
	Type ClaimUpdateStrategyType `json:"type,omitempty"`
}

// Lifecycle holds hooks with which other controllers can delay a pod's
// availability, in-place update or deletion.
type Lifecycle struct {
	// PreNormal keeps a new pod unavailable until it has all the hook's labels and
	// finalizers.
	// +optional
	PreNormal *LifecycleHook `json:"preNormal,omitempty"`
	// InPlaceUpdate delays an in-place update while the pod has any of the hook's
	// labels or finalizers, and then waits until it has them all again.
	// +optional
	InPlaceUpdate *LifecycleHook `json:"inPlaceUpdate,omitempty"`
	// PreDelete delays a deletion while the pod has any of the hook's labels or
	// finalizers.
	// +optional
	PreDelete *LifecycleHook `json:"preDelete,omitempty"`
}

// LifecycleHook names the labels and finalizers that another controller puts on
// a pod.
type LifecycleHook struct {
	// LabelsHandler lists labels, with their values.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	LabelsHandler map[string]string `json:"labelsHandler,omitempty"`
	// FinalizersHandler lists finalizers.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	FinalizersHandler []string `json:"finalizersHandler,omitempty"`
	// MarkPodNotReady makes the pod unready while it waits for the hook. It has
	// no effect on preNormal.
	// +optional
	MarkPodNotReady bool `json:"markPodNotReady,omitempty"`
}

// StatefulSetStatus is what Tack last saw and decided. Counts include pods that
// are due to be scaled away.
type StatefulSetStatus struct {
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
	// CurrentReplicas counts the pods on CurrentRevision that are not terminating.
	// +optional
	CurrentReplicas int32 `json:"currentReplicas"`
	// UpdatedReplicas counts the pods on UpdateRevision that are not terminating.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// UpdatedReadyReplicas counts the updated pods that are ready.
	// +optional
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
	// UpdatedAvailableReplicas counts the updated pods that are available.
	// +optional
	UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas"`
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
	// VolumeClaims has an entry for each claim template.
	// +listType=map
	// +listMapKey=volumeClaimName
	// +optional
	VolumeClaims []VolumeClaimStatus `json:"volumeClaims,omitempty"`
}

// VolumeClaimStatus counts the claims that are as large as their template asks.
type VolumeClaimStatus struct {
	// VolumeClaimName is the name of the template.
	VolumeClaimName string `json:"volumeClaimName"`
	// CompatibleReplicas counts the claims that request at least the template's
	// size.
	// +optional
	CompatibleReplicas int32 `json:"compatibleReplicas"`
	// CompatibleReadyReplicas counts the compatible claims that have reached
	// their requested size.
	// +optional
	CompatibleReadyReplicas int32 `json:"compatibleReadyReplicas"`
}
