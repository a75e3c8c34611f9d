package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Keys that belong to actions.
const (
	// LabelAction marks an action's Job and its pod with the action's name.
	LabelAction = "apps.tack.dev/action"
	// LabelUndo marks the Job of an undo. The value is "true".
	LabelUndo = "apps.tack.dev/undo"
	// FinalizerUndo delays a workload's deletion while Tack owes an undo.
	FinalizerUndo = "apps.tack.dev/undo"
)

// MaxActionBytes is the most that one PluginAction may take as JSON, as Tack
// copies it into a workload's status.
const MaxActionBytes = 16 << 10

// PluginAction prepares a pod before it goes, as a switchover does. Tack may
// repeat an action or its undo, so both must be idempotent.
type PluginAction struct {
	// Name is how the plugin asks for the action.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Timeout is how long the action, or its undo, may take, from 1s to 1h; 1m if
	// unset.
	// +optional
	Timeout *metav1.Duration `json:"timeout,omitempty"`
	// ActionCall is what Tack does.
	ActionCall `json:",inline"`
	// Undo reverses the action. It runs once the pod's successor is available, or
	// when the pod is to stay after all.
	// +optional
	Undo *ActionCall `json:"undo,omitempty"`
}

// ActionCall has either HTTP or Job.
type ActionCall struct {
	// HTTP sends a request to the pod. A 2xx answer is success.
	// +optional
	HTTP *HTTPAction `json:"http,omitempty"`
	// Job is the template of a pod that runs once in the workload's namespace.
	// Its containers get TACK_POD, TACK_POD_IP, TACK_NODE, TACK_PEER, TACK_PEER_IP,
	// TACK_NAMESPACE, TACK_WORKLOAD and TACK_IDEMPOTENCY_KEY in their environment.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:validation:Type=object
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Job *corev1.PodTemplateSpec `json:"job,omitempty"`
}

// HTTPAction is a request to a pod's own IP address. In Path and Body, $pod,
// $peer, $node, $namespace and $name are replaced with their values.
type HTTPAction struct {
	// Port is a number, or the name of a container's port.
	Port intstr.IntOrString `json:"port"`
	// Method is POST if unset.
	// +kubebuilder:validation:Enum=GET;POST;PUT;PATCH;DELETE
	// +optional
	Method string `json:"method,omitempty"`
	// Path may have a query string.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Path string `json:"path,omitempty"`
	// Body is JSON.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Body string `json:"body,omitempty"`
}

// PreparationPhase is where an action, or its undo, stands.
type PreparationPhase string

// The phases of a preparation. The first three are the action's.
const (
	PreparationRunning    PreparationPhase = "Running"
	PreparationSucceeded  PreparationPhase = "Succeeded"
	PreparationFailed     PreparationPhase = "Failed"
	PreparationUndoing    PreparationPhase = "Undoing"
	PreparationUndoFailed PreparationPhase = "UndoFailed"
)

// Preparation is an action that Tack has started for one member. Tack stores it
// before it acts, and removes it once nothing is left to undo.
type Preparation struct {
	// Plugin is the Plugin that asked for the action.
	Plugin string `json:"plugin"`
	// Action is the action's name in the Plugin.
	Action string `json:"action"`
	// Item names the member.
	Item string `json:"item"`
	// Peer names the other member that the action involves, if any.
	// +optional
	Peer string `json:"peer,omitempty"`
	// Purpose is update or evict.
	Purpose string `json:"purpose"`
	// Target is the revision that members were moving to.
	Target string `json:"target"`
	// Pod is the member's pod when the action began.
	Pod PreparedPod `json:"pod"`
	// Phase is Running, Succeeded, Failed, Undoing or UndoFailed.
	Phase PreparationPhase `json:"phase"`
	// Since is when the phase began.
	Since metav1.Time `json:"since"`
	// Message says why the last attempt failed.
	// +optional
	Message string `json:"message,omitempty"`
	// Attempts counts the attempts at the action or, once that has begun, at its
	// undo.
	Attempts int32 `json:"attempts"`
	// Key is the idempotency key of the present attempt.
	Key string `json:"key"`
	// OwesUndo is true if the action has an undo.
	// +optional
	OwesUndo bool `json:"owesUndo,omitempty"`
	// Definition is the action's key in the rollout's definitions.
	Definition string `json:"definition"`
}

// PreparedPod identifies a pod, and the revision that it ran.
type PreparedPod struct {
	// Name of the pod.
	Name string `json:"name"`
	// UID distinguishes the pod from its successor.
	UID types.UID `json:"uid"`
	// Node is where the pod ran.
	// +optional
	Node string `json:"node,omitempty"`
	// Revision is the pod's controller-revision-hash, which an update in place
	// changes.
	// +optional
	Revision string `json:"revision,omitempty"`
}
