package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Keys on the objects that an ExtendedDaemonSet creates. They keep Datadog's
// spelling, because selectors depend on them.
const (
	// LabelExtendedDaemonSet names the ExtendedDaemonSet of a replica set or pod.
	LabelExtendedDaemonSet = "extendeddaemonset.datadoghq.com/name"
	// LabelReplicaSet names the replica set whose template a pod was made from.
	LabelReplicaSet = "extendeddaemonsetreplicaset.datadoghq.com/name"
	// LabelCanary is "true" on a canary's pods until it is promoted.
	LabelCanary = "extendeddaemonsetreplicaset.datadoghq.com/canary"
	// LabelSettingName and LabelSettingNamespace name the setting that a pod was
	// made with.
	LabelSettingName      = "extendeddaemonsetsetting.datadoghq.com/name"
	LabelSettingNamespace = "extendeddaemonsetsetting.datadoghq.com/namespace"
	// AnnotationTemplateHash holds a digest of the template.
	AnnotationTemplateHash = "extendeddaemonset.datadoghq.com/templatehash"
	// AnnotationNodeHash holds a digest of the resources in which a pod differs
	// from its template.
	AnnotationNodeHash = "extendeddaemonset.datadoghq.com/nodehash"
	// AnnotationAdoptedAs is on a pod that an ExtendedDaemonSet has adopted. It holds
	// TEMPLATE/RESOURCES, which Tack reads in place of the two hashes above.
	AnnotationAdoptedAs = "apps.tack.dev/adopted-as"
)

// Annotations with which users control an ExtendedDaemonSet. A switch is on
// only if its value is "true".
const (
	// AnnotationCanaryValid promotes the canary whose replica set it names.
	AnnotationCanaryValid = "extendeddaemonset.datadoghq.com/canary-valid"
	// AnnotationCanaryPaused is the switch that pauses a canary.
	AnnotationCanaryPaused = "extendeddaemonset.datadoghq.com/canary-paused"
	// AnnotationCanaryPausedReason says why the canary is paused.
	AnnotationCanaryPausedReason = "extendeddaemonset.datadoghq.com/canary-paused-reason"
	// AnnotationCanaryUnpaused is the switch that resumes a canary, which then
	// does not pause by itself again.
	AnnotationCanaryUnpaused = "extendeddaemonset.datadoghq.com/canary-unpaused"
	// AnnotationRollingUpdatePaused is the switch that keeps old pods in place.
	AnnotationRollingUpdatePaused = "extendeddaemonset.datadoghq.com/rolling-update-paused"
	// AnnotationRolloutFrozen is the switch that keeps old pods in place, and
	// also creates no pod on nodes that have none.
	AnnotationRolloutFrozen = "extendeddaemonset.datadoghq.com/rollout-frozen"
	// AnnotationOldDaemonSet names a DaemonSet whose pods are to be replaced.
	AnnotationOldDaemonSet = "extendeddaemonset.datadoghq.com/old-daemonset"
	// AnnotationNodeResourcesPrefix, followed by NAMESPACE.NAME.CONTAINER, is a
	// node annotation that overrides the container's resources on that node, as
	// JSON.
	AnnotationNodeResourcesPrefix = "resources.extendeddaemonset.datadoghq.com/"
)

// Conditions of an ExtendedDaemonSet, beside those of every workload. Its replica
// sets have the first three too.
const (
	// ConditionCanaryPaused is True while a canary waits to be resumed.
	ConditionCanaryPaused = "Canary-Paused"
	// ConditionCanaryFailed is True while the rollout is aborted.
	ConditionCanaryFailed = "Canary-Failed"
	// ConditionReconcileError is True while a part of the spec cannot be
	// carried out.
	ConditionReconcileError = "ReconcileError"
	// ConditionNoEligibleNodes is True while no node should run a pod.
	ConditionNoEligibleNodes = "NoEligibleNodes"
)

// Reasons of an ExtendedDaemonSet's own conditions.
const (
	ReasonCanaryFailed         = "CanaryFailed"
	ReasonTooFewCanaryNodes    = "TooFewCanaryNodes"
	ReasonInvalidNodeResources = "InvalidNodeResources"
	ReasonNoNodeMatches        = "NoNodeMatches"
	ReasonStableRevisionGone   = "StableRevisionGone"
	ReasonPodTemplateTaken     = "PodTemplateTaken"
	ReasonOwnedByDatadog       = "OwnedByDatadog"
	ReasonPodsKeepBeingDeleted = "PodsKeepBeingDeleted"
	ReasonSettingMissing       = "SettingMissing"
	// ReasonCleared is the reason of any of these conditions once it is False.
	ReasonCleared = "Cleared"
)

// ExtendedDaemonSet runs a pod on every eligible node, and can try a new template
// on a few nodes first.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=eds,categories=all;tack
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name is a label value on the pods: use at most 63 characters"
// +kubebuilder:printcolumn:name=Desired,type=integer,JSONPath=`.status.desired`
// +kubebuilder:printcolumn:name=Current,type=integer,JSONPath=`.status.current`
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name=Up-to-date,type=integer,JSONPath=`.status.upToDate`
// +kubebuilder:printcolumn:name=Rollout,type=string,JSONPath=`.status.rollout.phase`
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Active,type=string,priority=1,JSONPath=`.status.activeReplicaSet`
// +kubebuilder:printcolumn:name=Canary,type=string,priority=1,JSONPath=`.status.canary.replicaSet`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ExtendedDaemonSet struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec is the pod that each node should run, and how it is updated.
	Spec ExtendedDaemonSetSpec `json:"spec"`
	// Status reports the state of the nodes and the rollout. Revisions are
	// named after their replica sets.
	// +optional
	Status ExtendedDaemonSetStatus `json:"status,omitzero"`
}

// ExtendedDaemonSetList is a list of ExtendedDaemonSets.
//
// +kubebuilder:object:root=true
type ExtendedDaemonSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExtendedDaemonSet `json:"items"`
}

// ExtendedDaemonSetSpec says what to run and how to roll it out.
type ExtendedDaemonSetSpec struct {
	// Selector selects nodes, not pods. If unset, it selects all nodes.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Template is the pod that each eligible node gets.
	Template corev1.PodTemplateSpec `json:"template"`
	// Strategy says how a new template reaches the nodes.
	Strategy ExtendedDaemonSetStrategy `json:"strategy"`
	// Plugins choose nodes and judge rollouts, in this order after the built-in
	// strategy.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginReference `json:"plugins,omitempty"`
	// DisruptionPolicy says whether rollouts keep to PodDisruptionBudgets.
	// +optional
	DisruptionPolicy DaemonDisruptionPolicy `json:"disruptionPolicy,omitzero"`
}

// ExtendedDaemonSetStrategy says how a new template reaches the nodes.
type ExtendedDaemonSetStrategy struct {
	// RollingUpdate limits how fast pods are replaced and created.
	// +optional
	RollingUpdate DaemonRollingUpdate `json:"rollingUpdate,omitzero"`
	// Canary, if set, tries each new template on a few nodes first.
	// +optional
	Canary *CanaryStrategy `json:"canary,omitempty"`
	// ReconcileFrequency is the minimum time between two batches of pod
	// creations and deletions. If unset, Tack does not wait.
	// +optional
	ReconcileFrequency *metav1.Duration `json:"reconcileFrequency,omitempty"`
}

// DaemonRollingUpdate limits how fast pods are replaced and created. Percentages
// are of the eligible nodes, and round up.
type DaemonRollingUpdate struct {
	// MaxUnavailable is how many nodes may be without a ready pod; 1 if unset.
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
	// MaxPodSchedulerFailure is how many stuck pods do not count as unavailable.
	// +optional
	MaxPodSchedulerFailure *intstr.IntOrString `json:"maxPodSchedulerFailure,omitempty"`
	// MaxParallelPodCreation is the largest batch of new pods; 250 if unset.
	// +kubebuilder:validation:Minimum=1
	// +optional
	MaxParallelPodCreation *int32 `json:"maxParallelPodCreation,omitempty"`
	// SlowStartIntervalDuration is how often the batch size grows; 1m if unset.
	// +optional
	SlowStartIntervalDuration *metav1.Duration `json:"slowStartIntervalDuration,omitempty"`
	// SlowStartAdditiveIncrease is the size of the first batch, and the amount
	// that the size grows by; 1 if unset.
	// +optional
	SlowStartAdditiveIncrease *intstr.IntOrString `json:"slowStartAdditiveIncrease,omitempty"`
}

// CanaryValidationMode says who promotes a canary.
// +kubebuilder:validation:Enum=auto;manual
type CanaryValidationMode string

// The validation modes.
const (
	// CanaryValidationAuto promotes a healthy canary once its duration has
	// passed.
	CanaryValidationAuto CanaryValidationMode = "auto"
	// CanaryValidationManual waits for a user to promote the canary.
	CanaryValidationManual CanaryValidationMode = "manual"
)

// CanaryStrategy says where a new template is tried, and how it is judged.
type CanaryStrategy struct {
	// Replicas is how many nodes run the canary; 1 if unset. A percentage is of
	// the eligible nodes, and rounds up.
	// +optional
	Replicas *intstr.IntOrString `json:"replicas,omitempty"`
	// NodeSelector limits the nodes that may run the canary.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// NodeAntiAffinityKeys spreads the canary evenly over the values of these
	// node labels.
	// +kubebuilder:validation:MaxItems=16
	// +listType=set
	// +optional
	NodeAntiAffinityKeys []string `json:"nodeAntiAffinityKeys,omitempty"`
	// ValidationMode says who promotes the canary: Tack (auto, the default) or
	// a user (manual).
	// +optional
	ValidationMode CanaryValidationMode `json:"validationMode,omitempty"`
	// Duration is how long the canary runs in auto mode, counted from its first
	// pod; 10m if unset.
	// +optional
	Duration *metav1.Duration `json:"duration,omitempty"`
	// NoRestartsDuration is how long the canary must run after a container
	// restart in auto mode; 5m if unset.
	// +optional
	NoRestartsDuration *metav1.Duration `json:"noRestartsDuration,omitempty"`
	// AutoPause says when Tack pauses the canary until a user resumes it.
	// +optional
	AutoPause CanaryAutoPause `json:"autoPause,omitzero"`
	// AutoFail says when Tack rolls the canary back.
	// +optional
	AutoFail CanaryAutoFail `json:"autoFail,omitzero"`
}

// CanaryAutoPause says when Tack pauses a canary until a user resumes it.
type CanaryAutoPause struct {
	// Enabled is true if unset.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
	// MaxRestarts is how often a container may restart before the canary is
	// paused; 2 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxRestarts *int32 `json:"maxRestarts,omitempty"`
	// MaxSlowStartDuration is how long a pod may take to start. If unset, an
	// error such as ImagePullBackOff pauses the canary at once, and a slow
	// start never does.
	// +optional
	MaxSlowStartDuration *metav1.Duration `json:"maxSlowStartDuration,omitempty"`
}

// CanaryAutoFail says when a canary is rolled back.
type CanaryAutoFail struct {
	// Enabled is true if unset.
	// +optional
	Enabled *bool `json:"enabled,omitempty"`
	// MaxRestarts is how often a container may restart before the canary fails;
	// 5 if unset.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MaxRestarts *int32 `json:"maxRestarts,omitempty"`
	// MaxRestartsDuration fails the canary if its first and latest restarts are
	// further apart than this.
	// +optional
	MaxRestartsDuration *metav1.Duration `json:"maxRestartsDuration,omitempty"`
	// CanaryTimeout fails the canary if it lasts longer than this.
	// +optional
	CanaryTimeout *metav1.Duration `json:"canaryTimeout,omitempty"`
}

// ExtendedDaemonSetState summarizes the status of an ExtendedDaemonSet.
type ExtendedDaemonSetState string

// The states. The first that applies is shown.
const (
	StateCanaryFailed        ExtendedDaemonSetState = "Canary Failed"
	StateCanaryPaused        ExtendedDaemonSetState = "Canary Paused"
	StateCanary              ExtendedDaemonSetState = "Canary"
	StateRolloutFrozen       ExtendedDaemonSetState = "Rollout frozen"
	StateRollingUpdatePaused ExtendedDaemonSetState = "RollingUpdate Paused"
	StateRunning             ExtendedDaemonSetState = "Running"
)

// DaemonCounts counts nodes and their pods.
type DaemonCounts struct {
	// Desired is how many nodes should run a pod.
	// +optional
	Desired int32 `json:"desired"`
	// Current is how many pods exist.
	// +optional
	Current int32 `json:"current"`
	// Ready is how many pods are ready.
	// +optional
	Ready int32 `json:"ready"`
	// Available is the same as Ready.
	// +optional
	Available int32 `json:"available"`
	// IgnoredUnresponsiveNodes is how many nodes have a stuck pod.
	// +optional
	IgnoredUnresponsiveNodes int32 `json:"ignoredUnresponsiveNodes"`
}

// ExtendedDaemonSetStatus is what Tack last saw and decided. Revisions are named
// after their replica sets.
type ExtendedDaemonSetStatus struct {
	WorkloadStatus `json:",inline"`
	DaemonCounts   `json:",inline"`

	// UpToDate counts the pods of the canary, or else of the active replica set.
	// +optional
	UpToDate int32 `json:"upToDate"`
	// State summarizes the status, for example as Running or Canary Paused.
	// +optional
	State ExtendedDaemonSetState `json:"state,omitempty"`
	// Reason says in a word why the canary is paused or has failed.
	// +optional
	Reason string `json:"reason,omitempty"`
	// ActiveReplicaSet names the replica set that the nodes outside a canary
	// should run.
	// +optional
	ActiveReplicaSet string `json:"activeReplicaSet,omitempty"`
	// ActiveSince is when the active replica set's slow start began. It is
	// unset while the rolling update is paused or frozen.
	// +optional
	ActiveSince *metav1.Time `json:"activeSince,omitempty"`
	// Canary is set while a canary runs.
	// +optional
	Canary *CanaryStatus `json:"canary,omitempty"`
	// SpentSwitches holds the canary annotations that Tack has acted on. Such
	// an annotation takes effect again only after it has been changed or
	// removed.
	// +optional
	SpentSwitches map[string]string `json:"spentSwitches,omitempty"`
}

// CanaryStatus describes a running canary.
type CanaryStatus struct {
	// ReplicaSet names the canary's replica set.
	ReplicaSet string `json:"replicaSet"`
	// Nodes are the nodes chosen to run the canary.
	// +optional
	Nodes []string `json:"nodes,omitempty"`
	// Validated is true once a user has named the replica set in the
	// canary-valid annotation.
	// +optional
	Validated bool `json:"validated,omitempty"`
	// FirstPod is when the canary first had a pod.
	// +optional
	FirstPod *metav1.Time `json:"firstPod,omitempty"`
	// FirstRestart is when Tack first saw that a canary container had stopped.
	// +optional
	FirstRestart *metav1.Time `json:"firstRestart,omitempty"`
	// LastRestart is when Tack last saw that a canary container had stopped.
	// +optional
	LastRestart *metav1.Time `json:"lastRestart,omitempty"`
}
