package v1alpha1

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Keys on a UnitedDeployment's workloads and pods. They keep OpenKruise's
// spelling, because selectors depend on them.
const (
	// LabelSubsetName names the subset of a workload or pod.
	LabelSubsetName = "apps.kruise.io/subset-name"
	// LabelSubsetRevision names the revision of a workload and, on a pod, the
	// revision that last changed the subset's pod template.
	LabelSubsetRevision = "apps.kruise.io/controller-revision-hash"
	// LabelReservedPod is "true" or "false" on every pod in reserve mode.
	LabelReservedPod = "apps.kruise.io/united-deployment-reserved-pod"
	// AnnotationSubsetPatch records the patch that a workload was made with.
	AnnotationSubsetPatch = "apps.kruise.io/subset-patch"
)

// Conditions of a UnitedDeployment, beside those of every workload.
const (
	// ConditionSubsetProvisioned is False if a workload could not be created or
	// deleted.
	ConditionSubsetProvisioned = "SubsetProvisioned"
	// ConditionSubsetUpdated is False if a workload could not be updated.
	ConditionSubsetUpdated = "SubsetUpdated"
	// ConditionSubsetFailure is True while a workload reports a failure of its
	// own, such as pods that a quota refuses.
	ConditionSubsetFailure = "SubsetFailure"
	// ConditionUnitedDeploymentUpdated is True when the current revision is the
	// updated one.
	ConditionUnitedDeploymentUpdated = "UnitedDeploymentUpdated"
	// ConditionSchedulable is a subset's condition under Adaptive scheduling. It
	// is False while the subset is blocked.
	ConditionSchedulable = "Schedulable"
)

// Reasons of a UnitedDeployment's own conditions.
const (
	ReasonError      = "Error"
	ReasonSucceeded  = "Succeeded"
	ReasonReschedule = "reschedule"
	ReasonRecover    = "recover"
)

// ReasonSubsetStalled is the reason of Stalled while a subset's workload is stalled.
const ReasonSubsetStalled = "SubsetStalled"

// ReasonSubsetOwnedElsewhere is the reason of Stalled while another project's controller still runs a subset.
const ReasonSubsetOwnedElsewhere = "SubsetOwnedElsewhere"

// UnitedDeployment spreads pods over named subsets, with one workload for each.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=ud,categories=all;tack
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.replicas,selectorpath=.status.labelSelector
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.spec.replicas`
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name=Updated,type=integer,JSONPath=`.status.updatedReplicas`
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type UnitedDeployment struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the workload, and how it is spread over subsets.
	Spec UnitedDeploymentSpec `json:"spec"`
	// Status reports the state of the subsets and the rollout.
	// +optional
	Status UnitedDeploymentStatus `json:"status,omitzero"`
}

// UnitedDeploymentList is a list of UnitedDeployments.
//
// +kubebuilder:object:root=true
type UnitedDeploymentList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []UnitedDeployment `json:"items"`
}

// UnitedDeploymentSpec says what to run and where.
type UnitedDeploymentSpec struct {
	// Replicas is the number of pods over all subsets.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// Selector finds the workloads, pods and revisions. It cannot be changed.
	Selector *metav1.LabelSelector `json:"selector"`
	// Template is the workload that each subset gets a copy of.
	Template SubsetTemplate `json:"template"`
	// Topology lists the subsets.
	// +optional
	Topology Topology `json:"topology,omitzero"`
	// UpdateStrategy keeps some pods of a subset on their old revision.
	// +optional
	UpdateStrategy UnitedDeploymentUpdateStrategy `json:"updateStrategy,omitzero"`
	// RevisionHistoryLimit is how many revisions are kept; 10 if unset.
	// Revisions in use are always kept.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RevisionHistoryLimit *int32 `json:"revisionHistoryLimit,omitempty"`
	// Plugins decide the subsets' sizes, which subsets are updated and how far
	// a rollout goes, in this order after the built-in strategy. The subsets'
	// workloads do not inherit them.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginReference `json:"plugins,omitempty"`
}

// SubsetTemplate holds exactly one template.
type SubsetTemplate struct {
	// StatefulSetTemplate makes each subset a native StatefulSet.
	// +optional
	StatefulSetTemplate *StatefulSetTemplate `json:"statefulSetTemplate,omitempty"`
	// AdvancedStatefulSetTemplate makes each subset one of Tack's StatefulSets.
	// +optional
	AdvancedStatefulSetTemplate *AdvancedStatefulSetTemplate `json:"advancedStatefulSetTemplate,omitempty"`
	// DeploymentTemplate makes each subset a Deployment.
	// +optional
	DeploymentTemplate *DeploymentTemplate `json:"deploymentTemplate,omitempty"`
	// CloneSetTemplate makes each subset a CloneSet, and holds that CloneSet's metadata
	// and spec. Tack fills in its replicas, selector and partition.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	CloneSetTemplate *runtime.RawExtension `json:"cloneSetTemplate,omitempty"`
}

// StatefulSetTemplate describes a native StatefulSet. Tack fills in its
// replicas, selector and partition.
type StatefulSetTemplate struct {
	// Metadata has the labels and annotations of each subset's StatefulSet.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is the spec of each subset's StatefulSet.
	Spec appsv1.StatefulSetSpec `json:"spec"`
}

// AdvancedStatefulSetTemplate describes one of Tack's StatefulSets. Tack fills in
// its replicas, selector and partition.
type AdvancedStatefulSetTemplate struct {
	// Metadata has the labels and annotations of each subset's StatefulSet.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is the spec of each subset's StatefulSet.
	Spec StatefulSetSpec `json:"spec"`
}

// DeploymentTemplate describes a Deployment. Tack fills in its replicas and
// selector.
type DeploymentTemplate struct {
	// Metadata has the labels and annotations of each subset's Deployment.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec is the spec of each subset's Deployment.
	Spec appsv1.DeploymentSpec `json:"spec"`
}

// Topology lists the subsets and says how replicas move between them.
type Topology struct {
	// Subsets are in order of preference.
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=name
	// +optional
	Subsets []Subset `json:"subsets,omitempty"`
	// ScheduleStrategy says what happens to pods that a subset cannot schedule.
	// +optional
	ScheduleStrategy ScheduleStrategy `json:"scheduleStrategy,omitzero"`
}

// Subset is a part of the cluster and its share of the replicas. A size is a
// number or a whole percentage of spec.replicas, rounded half up.
type Subset struct {
	// Name is a DNS label.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// NodeSelectorTerm is added to every required node affinity term of the
	// pods. It cannot be changed.
	// +optional
	NodeSelectorTerm corev1.NodeSelectorTerm `json:"nodeSelectorTerm,omitzero"`
	// Tolerations are added to the pods' tolerations. They cannot be changed.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Replicas is the subset's exact size. Subsets that do not set it share the
	// remaining replicas evenly.
	// +optional
	Replicas *intstr.IntOrString `json:"replicas,omitempty"`
	// MinReplicas is the size that the subset gets before any subset gets more
	// than its minimum; 0 if unset.
	// +optional
	MinReplicas *intstr.IntOrString `json:"minReplicas,omitempty"`
	// MaxReplicas is the subset's largest size. The subset is filled up to it
	// before later subsets get more; unbounded if unset.
	// +optional
	MaxReplicas *intstr.IntOrString `json:"maxReplicas,omitempty"`
	// Patch is a strategic merge patch for this subset's pod template.
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Patch runtime.RawExtension `json:"patch,omitzero"`
}

// ScheduleStrategyType is Fixed or Adaptive. Empty means Fixed.
// +kubebuilder:validation:Enum="";Fixed;Adaptive
type ScheduleStrategyType string

// The schedule strategies.
const (
	// ScheduleFixed leaves a pod that cannot be scheduled where it is.
	ScheduleFixed ScheduleStrategyType = "Fixed"
	// ScheduleAdaptive moves the replica of such a pod to a later subset.
	ScheduleAdaptive ScheduleStrategyType = "Adaptive"
)

// ScheduleStrategy says what happens to pods that a subset cannot schedule.
type ScheduleStrategy struct {
	// Type is Fixed, the default, or Adaptive.
	// +optional
	Type ScheduleStrategyType `json:"type,omitempty"`
	// Adaptive configures the Adaptive type.
	// +optional
	Adaptive *AdaptiveStrategy `json:"adaptive,omitempty"`
}

// AdaptiveStrategy configures Adaptive scheduling.
type AdaptiveStrategy struct {
	// RescheduleCriticalSeconds is how long a pod may be unschedulable before
	// its subset is blocked; 30 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	RescheduleCriticalSeconds *int32 `json:"rescheduleCriticalSeconds,omitempty"`
	// UnschedulableDuration is how many seconds a subset stays blocked; 300 if
	// unset. In reserve mode it is how long a reserved pod must be ready before
	// it counts again.
	// +kubebuilder:validation:Minimum=0
	// +optional
	UnschedulableDuration *int32 `json:"unschedulableDuration,omitempty"`
	// ReserveUnschedulablePods turns on reserve mode, which keeps unschedulable
	// pods and runs temporary replacements in later subsets until those pods
	// are ready. It needs a Deployment or CloneSet template.
	// +optional
	ReserveUnschedulablePods bool `json:"reserveUnschedulablePods,omitempty"`
}

// UnitedDeploymentUpdateStrategy keeps some pods on their old revision.
type UnitedDeploymentUpdateStrategy struct {
	// Type can only be Manual.
	// +kubebuilder:validation:Enum="";Manual
	// +optional
	Type string `json:"type,omitempty"`
	// ManualUpdate holds the partitions.
	// +optional
	ManualUpdate *ManualUpdate `json:"manualUpdate,omitempty"`
}

// ManualUpdate holds the partitions.
type ManualUpdate struct {
	// Partitions maps a subset to how many of its pods stay on their old
	// revision. Deployments have no partition, so status reports the field as
	// ignored for them.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Partitions map[string]int32 `json:"partitions,omitempty"`
}

// UnitedDeploymentStatus is what Tack last saw and decided.
type UnitedDeploymentStatus struct {
	WorkloadStatus `json:",inline"`

	// Replicas counts the pods of all subsets, without the reserved ones.
	// +optional
	Replicas int32 `json:"replicas"`
	// ReadyReplicas counts the pods that are ready.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// UpdatedReplicas counts the pods that run the spec's template.
	// +optional
	UpdatedReplicas int32 `json:"updatedReplicas"`
	// UpdatedReadyReplicas counts the updated pods that are ready.
	// +optional
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
	// ReservedPods counts the pods that have a temporary replacement in reserve
	// mode.
	// +optional
	ReservedPods int32 `json:"reservedPods,omitempty"`
	// CollisionCount is how often a new revision's name was already taken.
	// +optional
	CollisionCount int32 `json:"collisionCount,omitempty"`
	// CurrentRevision is the last revision that was rolled out in full.
	// +optional
	CurrentRevision string `json:"currentRevision,omitempty"`
	// UpdatedRevision is the revision of the spec's template and patches.
	// +optional
	UpdatedRevision string `json:"updatedRevision,omitempty"`
	// LabelSelector finds the pods that Replicas counts, for autoscalers.
	// +optional
	LabelSelector string `json:"labelSelector,omitempty"`
	// SubsetStatuses has an entry for each listed subset.
	// +listType=map
	// +listMapKey=name
	// +optional
	SubsetStatuses []SubsetStatus `json:"subsetStatuses,omitempty"`
}

// SubsetStatus is the state of one subset.
type SubsetStatus struct {
	// Name of the subset.
	Name string `json:"name"`
	// Workload is the name of the subset's workload. A deleted workload is
	// recreated under the same name, so that a StatefulSet finds its claims
	// again.
	// +optional
	Workload string `json:"workload,omitempty"`
	// AddedAfter names the stable revision if the subset was added during a
	// rollout. On that revision the subset has the patch that the spec gives it.
	// +optional
	AddedAfter string `json:"addedAfter,omitempty"`
	// Replicas is the size that the subset was given.
	// +optional
	Replicas int32 `json:"replicas"`
	// ReadyReplicas counts the subset's ready pods.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas"`
	// Partition is how many of the subset's pods stay on their old revision.
	// +optional
	Partition int32 `json:"partition,omitempty"`
	// ReservedPods counts the subset's reserved pods.
	// +optional
	ReservedPods int32 `json:"reservedPods,omitempty"`
	// Conditions holds Schedulable under Adaptive scheduling.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
