package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Keys that every kind of workload uses.
const (
	// LabelManaged marks what Tack creates or adopts, so that its caches can
	// leave out everything else. The value is "true".
	LabelManaged = "apps.tack.dev/managed"
	// AnnotationRolloutRequest holds a RolloutRequest as JSON.
	AnnotationRolloutRequest = "apps.tack.dev/rollout-request"
	// AnnotationRolloutRecord holds a Rollout as JSON, on the revision that is
	// being rolled out. Unlike status, it survives a restore from backup.
	AnnotationRolloutRecord = "apps.tack.dev/rollout-record"
	// AnnotationRolloutTimeline holds, beside the record, what happened in the
	// revision's rollouts. "tack rollout history" reads it.
	AnnotationRolloutTimeline = "apps.tack.dev/rollout-timeline"
	// AnnotationChangeCause is Kubernetes' annotation for why a template was
	// changed.
	AnnotationChangeCause = "kubernetes.io/change-cause"
)

// Conditions of every workload. Ready, Reconciling and Stalled follow kstatus:
// exactly one of them is True.
const (
	// ConditionReady is True when the workload matches its spec, or has reached
	// its partition.
	ConditionReady = "Ready"
	// ConditionReconciling is True while the workload is moving towards its
	// spec, and also during a hold.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is True while the workload will not continue without a
	// user's action, because it is paused, aborted or invalid.
	ConditionStalled = "Stalled"
	// ConditionStrategyReady is True when every listed plugin is serving and
	// its latest answers were accepted.
	ConditionStrategyReady = "StrategyReady"
	// ConditionFieldsIgnored is present, and True, while the spec has fields that
	// have no effect. Its message names them.
	ConditionFieldsIgnored = "FieldsIgnored"
)

// Reasons of the Ready, Reconciling and Stalled conditions. A RolloutPhase
// other than Complete is a reason too.
const (
	ReasonAvailable        = "Available"
	ReasonPartitionReached = "PartitionReached"
	ReasonInvalidSpec      = "InvalidSpec"
	ReasonReadFailed       = "ReadFailed"
	ReasonWriteFailed      = "WriteFailed"
	ReasonNodesLost        = "NodesLost"
)

// Reasons of the StrategyReady condition. All but the first mean False.
const (
	ReasonStrategyServing = "Serving"
	ReasonPluginNotFound  = "PluginNotFound"
	ReasonPluginNotReady  = "PluginNotReady"
	ReasonPluginBusy      = "PluginBusy"
	ReasonInvalidSettings = "InvalidSettings"
	ReasonPluginTimedOut  = "PluginTimedOut"
	ReasonPluginFailed    = "PluginFailed"
	ReasonInvalidDecision = "InvalidDecision"
)

// PluginMode says whether a plugin's answers are acted on.
// +kubebuilder:validation:Enum=Enforce;Shadow
type PluginMode string

// The modes.
const (
	// PluginModeEnforce acts on the plugin's answers.
	PluginModeEnforce PluginMode = "Enforce"
	// PluginModeShadow only reports where the plugin's answers differ from the
	// enforced answers.
	PluginModeShadow PluginMode = "Shadow"
)

// FailurePolicy says what a workload does while one of its plugins fails.
// +kubebuilder:validation:Enum=Hold;UseBuiltin
type FailurePolicy string

// The failure policies.
const (
	// FailureHold takes no new rollout step. Tack still replaces lost pods and
	// still scales the workload.
	FailureHold FailurePolicy = "Hold"
	// FailureUseBuiltin goes on as if the plugin were not listed.
	FailureUseBuiltin FailurePolicy = "UseBuiltin"
)

// PluginReference puts a Plugin in charge of the decisions that it serves.
type PluginReference struct {
	// Name of the Plugin object.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// Settings is passed to the plugin unchanged.
	// +optional
	Settings *apiextensionsv1.JSON `json:"settings,omitempty"`
	// Mode is Enforce, the default, or Shadow, in which Tack only reports how
	// the plugin's answers differ.
	// +optional
	Mode PluginMode `json:"mode,omitempty"`
	// OnFailure says what happens while the plugin fails. Hold, the default,
	// takes no new rollout step, and UseBuiltin continues without the plugin.
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`
}

// WorkloadStatus is the part of status that every kind of workload has.
type WorkloadStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions include Ready, Reconciling, Stalled and StrategyReady.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Plugins has an entry for each plugin that the spec lists, and then for
	// each plugin of a RolloutPolicy.
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginUse `json:"plugins,omitempty"`
	// Rollout describes the running rollout, or else the last one.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`
	// Drains is set while Tack governs the evictions of the workload's pods.
	// +optional
	Drains *DrainStatus `json:"drains,omitempty"`
}

// PluginUse is what one plugin last did for one workload.
type PluginUse struct {
	// Name of the Plugin object, or POLICY/PLUGIN for that of a RolloutPolicy.
	Name string `json:"name"`
	// SHA256 is the digest of the module that serves the workload.
	// +optional
	SHA256 string `json:"sha256,omitempty"`
	// State maps each hook to the JSON text that the plugin asked Tack to keep.
	// The state of purpose evict is kept apart, under "select/evict".
	// +optional
	State map[string]string `json:"state,omitempty"`
	// Reason is the plugin's own explanation, or why it failed.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Shadow is set for a plugin in mode Shadow.
	// +optional
	Shadow *ShadowStatus `json:"shadow,omitempty"`
}

// ShadowStatus compares a plugin in mode Shadow with what was enforced. It is
// reset when the module or the settings change.
type ShadowStatus struct {
	// Differences counts the differences so far. A difference that persists
	// counts once.
	Differences int64 `json:"differences"`
	// LastDifference describes the newest difference.
	// +optional
	LastDifference string `json:"lastDifference,omitempty"`
	// Differing describes the difference for each question whose latest answer
	// differs.
	// +optional
	Differing map[string]string `json:"differing,omitempty"`
	// Failing holds the error for each question whose latest call failed.
	// +optional
	Failing map[string]string `json:"failing,omitempty"`
}
