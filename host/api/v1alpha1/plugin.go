package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Keys of the ConfigMaps that hold a module.
const (
	// ChunkKey is the binaryData key of a chunk. A source's chunks, joined in
	// order, are the module compressed with gzip.
	ChunkKey = "chunk"
	// LabelChunk marks the ConfigMaps that "tack plugin install" makes, and may
	// later remove. The value is "true".
	LabelChunk = "apps.tack.dev/plugin-chunk"
	// AnnotationChunkOf names the Plugin that such a ConfigMap was made for.
	AnnotationChunkOf = "apps.tack.dev/plugin"
)

// Reasons of a Plugin's Ready condition. The condition is True with
// ReasonLoaded, and False with the others and with ReasonInvalidSpec.
const (
	// ReasonLoaded means that the module of the spec is serving.
	ReasonLoaded = "Loaded"
	// ReasonPulling means that the first pull from a registry is in progress.
	ReasonPulling = "Pulling"
	// ReasonSourceNotFound means that a ConfigMap, bundled file, artifact or pull
	// secret is missing.
	ReasonSourceNotFound = "SourceNotFound"
	// ReasonSourceUnavailable means that a registry is down, too slow or refuses
	// the credentials.
	ReasonSourceUnavailable = "SourceUnavailable"
	// ReasonSourceInvalid means that the source is unreadable, damaged or too
	// large.
	ReasonSourceInvalid = "SourceInvalid"
	// ReasonDigestMismatch means that the source holds another module than the
	// one that spec.sha256 names.
	ReasonDigestMismatch = "DigestMismatch"
	// ReasonSignatureInvalid means that the manager has keys, and spec.signature
	// is missing or verifies under none of them.
	ReasonSignatureInvalid = "SignatureInvalid"
	// ReasonModuleInvalid means that the sandbox refused the module or could not
	// start it.
	ReasonModuleInvalid = "ModuleInvalid"
)

// BuiltinRules is the built-in plugin that takes CEL expressions as its settings.
const BuiltinRules = "rules"

// Plugin is a WebAssembly module that makes decisions for the workloads that
// list it. If a new version cannot be loaded, the last good version keeps
// serving.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,categories=tack
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name=Hooks,type=string,JSONPath=`.status.hooks`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=SDK,type=string,priority=1,JSONPath=`.status.sdkVersion`
// +kubebuilder:printcolumn:name=SHA256,type=string,priority=1,JSONPath=`.status.sha256`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Plugin struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says where the module is, and what it may use.
	Spec PluginSpec `json:"spec"`
	// Status describes the version that is serving. That is an earlier version
	// if the spec's version could not be loaded.
	// +optional
	Status PluginStatus `json:"status,omitzero"`
}

// PluginList is a list of Plugins.
//
// +kubebuilder:object:root=true
type PluginList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Plugin `json:"items"`
}

// PluginSpec says which module to run, where it is and what it may use.
type PluginSpec struct {
	// SHA256 is the digest of the uncompressed module. It is required unless
	// the source is bundled or builtin.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	SHA256 string `json:"sha256,omitempty"`
	// Signature is the module's signature in base64, as "cosign sign-blob --key"
	// makes it. A manager with --plugin-key requires it unless the source is
	// bundled or builtin. It covers the module alone, and no other field.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Signature string `json:"signature,omitempty"`
	// Source is where the module is.
	Source PluginSource `json:"source"`
	// Limits bound each decision.
	// +optional
	Limits PluginLimits `json:"limits,omitzero"`
	// Signals are numbers from Prometheus or from the pods, which the plugin gets
	// with each request.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Signals []PluginSignal `json:"signals,omitempty"`
	// Actions are what the plugin may ask Tack to do before a pod goes.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Actions []PluginAction `json:"actions,omitempty"`
}

// PluginSource holds exactly one source.
type PluginSource struct {
	// ConfigMaps names ConfigMaps in the manager's system namespace. Their
	// binaryData under the key "chunk", joined in this order, is the module
	// compressed with gzip. "tack plugin install" makes them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +listType=atomic
	// +optional
	ConfigMaps []string `json:"configMaps,omitempty"`
	// Bundled names a file in the manager's plugin directory, without ".wasm".
	// +kubebuilder:validation:MaxLength=250
	// +optional
	Bundled string `json:"bundled,omitempty"`
	// Builtin names a plugin that is part of the manager and has no module. The
	// only one is rules, which takes CEL expressions as its settings.
	// +kubebuilder:validation:Enum=rules
	// +optional
	Builtin string `json:"builtin,omitempty"`
	// OCI names an artifact in a registry, such as "tack plugin push" uploads.
	// +optional
	OCI *OCISource `json:"oci,omitempty"`
}

// OCISource is a Wasm artifact in an OCI registry.
type OCISource struct {
	// Reference is REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@DIGEST.
	// +kubebuilder:validation:MaxLength=1024
	Reference string `json:"reference"`
	// PullSecret names an image pull secret in the manager's system namespace.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PullSecret string `json:"pullSecret,omitempty"`
	// PlainHTTP allows a registry without TLS. A registry on loopback never
	// needs TLS.
	// +optional
	PlainHTTP bool `json:"plainHTTP,omitempty"`
}

// PluginLimits bound each decision of a plugin.
type PluginLimits struct {
	// Timeout is how long a decision may take, from 1ms to 30s; 1s if unset.
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// Memory is how much a decision may use, from 1Mi to 1Gi; 128Mi if unset.
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
}

// PluginStatus describes the version that is serving. That is an earlier
// version if the spec's version could not be loaded. A manager that starts
// falls back on this version.
type PluginStatus struct {
	// ObservedGeneration is the generation that the conditions describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions holds Ready, which is True when the spec's version is serving.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// SHA256 is the digest of the last module that loaded.
	// +optional
	SHA256 string `json:"sha256,omitempty"`
	// Signature is the signature of the serving module. A manager that starts
	// verifies it again.
	// +optional
	Signature string `json:"signature,omitempty"`
	// Source is where the serving module is.
	// +optional
	Source PluginSource `json:"source,omitzero"`
	// Limits are the limits of the serving module.
	// +optional
	Limits PluginLimits `json:"limits,omitzero"`
	// Signals are the signals of the serving module.
	// +listType=atomic
	// +optional
	Signals []PluginSignal `json:"signals,omitempty"`
	// Actions are the actions of the serving module.
	// +listType=atomic
	// +optional
	Actions []PluginAction `json:"actions,omitempty"`
	// Copy names the ConfigMaps in which the manager keeps a module that came
	// from a registry, so that it can start while the registry is down.
	// +listType=atomic
	// +optional
	Copy []string `json:"copy,omitempty"`
	// Version is the version that the module declares.
	// +optional
	Version string `json:"version,omitempty"`
	// SDKVersion is the version of the SDK that the module was built with, if the
	// module records it.
	// +optional
	SDKVersion string `json:"sdkVersion,omitempty"`
	// Hooks lists the hooks that the module serves. It is empty while no version
	// is serving.
	// +listType=atomic
	// +optional
	Hooks []string `json:"hooks,omitempty"`
}
