package v1alpha1

import "k8s.io/apimachinery/pkg/util/intstr"

// PluginSignal is a number that a plugin gets: one for the workload, or with By
// or HTTP one for each pod. It has either Query or HTTP.
type PluginSignal struct {
	// Name is the signal's key in a request.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Query is PromQL that returns one series or a scalar, or with By one series
	// for each pod or node. $namespace, $name and $revision are replaced with the
	// workload's values.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Query string `json:"query,omitempty"`
	// By is the label, pod or node, that assigns the query's series to items.
	// +optional
	By SignalKey `json:"by,omitempty"`
	// HTTP asks each pod itself.
	// +optional
	HTTP *HTTPSignal `json:"http,omitempty"`
}

// SignalKey is the label that assigns a query's series to items.
// +kubebuilder:validation:Enum=pod;node
type SignalKey string

// The keys.
const (
	SignalByPod  SignalKey = "pod"
	SignalByNode SignalKey = "node"
)

// HTTPSignal is a GET request to a pod's own IP address.
type HTTPSignal struct {
	// Port is a number, or the name of a container's port.
	Port intstr.IntOrString `json:"port"`
	// Path may have a query string. $pod, $node, $namespace and $name are replaced
	// with their values.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Path string `json:"path,omitempty"`
	// JSONPath, such as {.timeline}, picks a number or a boolean from a 2xx
	// answer. If it is unset, the signal is 1 for a 2xx answer and 0 for a 4xx or
	// 5xx answer.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	JSONPath string `json:"jsonPath,omitempty"`
}
