package v1alpha1

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Reasons of a RolloutPolicy's Ready condition. It is True with ReasonEnforced, and
// False with the others and with the reasons of the StrategyReady condition.
const (
	// ReasonEnforced means that every plugin is serving and accepts its settings.
	ReasonEnforced = "Enforced"
	// ReasonInvalidSelector means that a selector cannot be read, and so counts
	// as selecting everything.
	ReasonInvalidSelector = "InvalidSelector"
	// ReasonPluginUnused means that a plugin answers no question that a policy
	// asks about its kinds.
	ReasonPluginUnused = "PluginUnused"
)

// RolloutPolicy adds plugins to the workloads that it selects. They are asked
// after a workload's own, and the workload cannot drop or overrule them.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=tack
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Workloads,type=integer,JSONPath=`.status.workloads`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type RolloutPolicy struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which workloads get which plugins.
	Spec RolloutPolicySpec `json:"spec"`
	// Status says how many workloads are covered, and whether the plugins work.
	// +optional
	Status RolloutPolicyStatus `json:"status,omitzero"`
}

// RolloutPolicyList is a list of RolloutPolicies.
//
// +kubebuilder:object:root=true
type RolloutPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []RolloutPolicy `json:"items"`
}

// RolloutPolicySpec says which workloads get which plugins. A workload is covered
// if it matches all of namespaceSelector, selector and kinds.
type RolloutPolicySpec struct {
	// NamespaceSelector selects namespaces by their labels; all if unset.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Selector selects workloads by their own labels; all if unset. Whoever can
	// edit a workload can change those labels.
	// +optional
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Kinds lists the kinds to cover; all if empty. StatefulSet is Tack's own, and
	// DaemonSet is Kubernetes'.
	// +kubebuilder:validation:items:Enum=StatefulSet;CloneSet;UnitedDeployment;ExtendedDaemonSet;DaemonSet;RolloutGroup;ContainerRecreateRequest
	// +listType=set
	// +optional
	Kinds []string `json:"kinds,omitempty"`
	// Plugins are asked in this order, after each workload's own. While one fails,
	// the covered rollouts hold.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	Plugins []PolicyPlugin `json:"plugins"`
}

// PolicyPlugin is a Plugin that a RolloutPolicy requires.
type PolicyPlugin struct {
	// Name of the Plugin object.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// Settings is passed to the plugin unchanged.
	// +optional
	Settings *apiextensionsv1.JSON `json:"settings,omitempty"`
}

// RolloutPolicyStatus says how many workloads a policy covers, and whether its
// plugins work.
type RolloutPolicyStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions has Ready, which is False while a plugin or a selector is wrong.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Workloads counts the covered workloads in the namespaces and of the kinds
	// that the manager runs. ContainerRecreateRequests are not counted.
	// +optional
	Workloads int32 `json:"workloads"`
}

// JoinPluginName returns the name that a policy's plugin has in a workload's status.
func JoinPluginName(policy, plugin string) string { return policy + "/" + plugin }

// SplitPluginName takes a name from a workload's status, and returns those of the
// RolloutPolicy and of the Plugin. The policy is empty for the workload's own plugin.
func SplitPluginName(name string) (policy, plugin string) {
	if policy, plugin, found := strings.Cut(name, "/"); found {
		return policy, plugin
	}
	return "", name
}
