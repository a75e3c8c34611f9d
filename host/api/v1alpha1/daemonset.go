package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// KindDaemonSet is Kubernetes' own DaemonSet. Tack updates its pods if it has
// AnnotationUpdateStrategy, and adds no field to it.
const KindDaemonSet = "DaemonSet"

// Annotations of a native DaemonSet. The first two are OpenYurt's.
const (
	// AnnotationUpdateStrategy holds a DaemonSetStrategy, in upper or lower
	// case.
	AnnotationUpdateStrategy = "apps.openyurt.io/update-strategy"
	// AnnotationMaxUnavailable holds a count or a percentage of the nodes,
	// rounded up. If it is unset or 0, the limit is 10%.
	AnnotationMaxUnavailable = "apps.openyurt.io/max-unavailable"
	// AnnotationPlugins holds a list of PluginReference, as YAML or JSON.
	AnnotationPlugins = "apps.tack.dev/plugins"
	// AnnotationStatus holds a DaemonSetStatus as JSON. Only Tack writes it.
	AnnotationStatus = "apps.tack.dev/status"
)

// DaemonSetStrategy is how the pods of a native DaemonSet are updated.
type DaemonSetStrategy string

// The strategies.
const (
	// DaemonSetRolling deletes old pods within maxUnavailable, and does not
	// wait for nodes that are not ready.
	DaemonSetRolling DaemonSetStrategy = "AdvancedRollingUpdate"
	// DaemonSetAuto is the old name of DaemonSetRolling.
	DaemonSetAuto DaemonSetStrategy = "Auto"
	// DaemonSetOTA only marks old pods, for each node's owner to upgrade.
	DaemonSetOTA DaemonSetStrategy = "OTA"
)

// Conditions of a pod under DaemonSetOTA. Their message is OTAMessagePrefix and
// the controller-revision-hash of the DaemonSet's template.
const (
	// PodNeedUpgrade is True if the pod is old. It is Unknown instead, and its
	// reason says why, while the pod would not be replaced if it were deleted.
	PodNeedUpgrade corev1.PodConditionType = "PodNeedUpgrade"
	// PodImageReady is set to False by a user who wants the template's images
	// pulled to the pod's node. Tack answers with ReasonPullImageSuccess or
	// ReasonPullImageFail.
	PodImageReady corev1.PodConditionType = "PodImageReady"

	// OTAMessagePrefix comes before the hash.
	OTAMessagePrefix = "controllerrevision: "
	// ReasonPullImageSuccess goes with True.
	ReasonPullImageSuccess = "PullImageSuccess"
	// ReasonPullImageFail goes with False, and a message that gives the cause.
	ReasonPullImageFail = "PullImageFail"
)

// LabelPrePull marks a pre-pull Job and its pod with the UID of the DaemonSet.
const LabelPrePull = "apps.tack.dev/pre-pull"

// DaemonSetStatus is the value of AnnotationStatus. Its rollout names the
// ControllerRevisions that Kubernetes keeps for the DaemonSet.
// +kubebuilder:object:generate=false
type DaemonSetStatus struct {
	// UID is the DaemonSet's UID, so that a copy of its manifest does not
	// inherit this status.
	UID            types.UID `json:"uid"`
	WorkloadStatus `json:",inline"`
}
