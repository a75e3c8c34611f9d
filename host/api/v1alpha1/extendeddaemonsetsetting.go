package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ExtendedDaemonsetSetting overrides the resources of an ExtendedDaemonSet's
// containers on some nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=tack
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=For,type=string,JSONPath=`.spec.reference.name`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.status`
// +kubebuilder:printcolumn:name=Error,type=string,JSONPath=`.status.error`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type ExtendedDaemonsetSetting struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which nodes get which resources.
	Spec ExtendedDaemonsetSettingSpec `json:"spec"`
	// Status says whether the setting applies.
	// +optional
	Status ExtendedDaemonsetSettingStatus `json:"status,omitzero"`
}

// ExtendedDaemonsetSettingList is a list of ExtendedDaemonsetSettings.
//
// +kubebuilder:object:root=true
type ExtendedDaemonsetSettingList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ExtendedDaemonsetSetting `json:"items"`
}

// ExtendedDaemonsetSettingSpec says which containers get which resources, on
// which nodes.
type ExtendedDaemonsetSettingSpec struct {
	// Reference names an ExtendedDaemonSet in the same namespace.
	Reference SettingReference `json:"reference"`
	// NodeSelector selects the nodes. If a newer setting for the same
	// ExtendedDaemonSet selects any of these nodes, this setting applies to no
	// node.
	NodeSelector metav1.LabelSelector `json:"nodeSelector"`
	// Containers lists the containers whose resources are replaced.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Containers []SettingContainer `json:"containers,omitempty"`
}

// SettingReference names an ExtendedDaemonSet.
type SettingReference struct {
	// Name of the ExtendedDaemonSet.
	// +optional
	Name string `json:"name,omitempty"`
	// Kind has no effect. Status reports any value but ExtendedDaemonSet as
	// ignored.
	// +optional
	Kind string `json:"kind,omitempty"`
	// APIVersion has no effect. Status reports any version but v1alpha1 as
	// ignored.
	// +optional
	APIVersion string `json:"apiVersion,omitempty"`
}

// SettingContainer replaces all the resources of one container.
type SettingContainer struct {
	// Name of the container, which cannot be an init container.
	Name string `json:"name"`
	// Resources replace the container's resources in the template.
	Resources corev1.ResourceRequirements `json:"resources"`
}

// SettingState says whether a setting applies.
type SettingState string

// The states of a setting.
const (
	SettingValid SettingState = "valid"
	SettingError SettingState = "error"
)

// ExtendedDaemonsetSettingStatus says whether a setting applies.
type ExtendedDaemonsetSettingStatus struct {
	// Status is valid or error.
	// +optional
	Status SettingState `json:"status,omitempty"`
	// Error says why the setting applies to no node.
	// +optional
	Error string `json:"error,omitempty"`
	// FieldsIgnored names the fields of the spec that have no effect, if any.
	// +optional
	FieldsIgnored string `json:"fieldsIgnored,omitempty"`
}
