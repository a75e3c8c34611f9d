package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Keys on a ContainerRecreateRequest, in OpenKruise's spelling. The labels are
// for users' selectors: Tack writes them and never reads them.
const (
	// LabelRecreatePodUID holds the UID of the pod.
	LabelRecreatePodUID = "crr.apps.kruise.io/pod-uid"
	// LabelRecreateNodeName names the pod's node, if the name fits in a label.
	LabelRecreateNodeName = "crr.apps.kruise.io/node-name"
	// LabelRecreateActive is "true" until the request completes.
	LabelRecreateActive = "crr.apps.kruise.io/active"
	// FinalizerRecreateUnready keeps a request while it may be keeping its pod
	// unready.
	FinalizerRecreateUnready = "crr.apps.kruise.io/unready-acquired"
)

// FinalizerRequestedRestarts keeps an unfinished request until its pod no longer
// announces a restart that will not happen.
const FinalizerRequestedRestarts = "apps.tack.dev/requested-restarts"

// ConditionPreRecreateGrace is True once a request's drain has begun. Its reason
// is ReasonDraining, or ReasonNoReadinessGate if the pod is still in service.
const ConditionPreRecreateGrace = "PreRecreateGrace"

// Reasons of a ContainerRecreateRequest that is Reconciling. A request that is
// Ready has ReasonSucceeded.
const (
	ReasonQueued          = "Queued"
	ReasonWaitingForAgent = "WaitingForAgent"
	ReasonDraining        = "Draining"
	ReasonRecreating      = "Recreating"
	ReasonNoReadinessGate = "NoReadinessGate"
)

// Reasons of a ContainerRecreateRequest that is Stalled, which means that it
// has failed and will not be retried.
const (
	ReasonRefused          = "Refused"
	ReasonPodGone          = "PodGone"
	ReasonNoAgent          = "NoAgent"
	ReasonDeadlineExceeded = "DeadlineExceeded"
	ReasonStopFailed       = "StopFailed"

	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
)

// AgentTimeout is how long a node's agent has to acknowledge a request, and to
// answer each later probe, before the request fails with ReasonNoAgent.
const AgentTimeout = time.Minute

// ContainerRecreateRequest restarts containers of a running pod, which keeps its
// node, address and volumes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=crr,categories=tack
// +kubebuilder:subresource:status
// +kubebuilder:selectablefield:JSONPath=`.spec.podName`
// +kubebuilder:selectablefield:JSONPath=`.status.nodeName`
// +kubebuilder:selectablefield:JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Pod,type=string,JSONPath=`.spec.podName`
// +kubebuilder:printcolumn:name=Node,type=string,JSONPath=`.status.nodeName`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type ContainerRecreateRequest struct {
	metav1.TypeMeta `json:",inline"`
	// Metadata is the standard object metadata.
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// Spec says which containers of which pod to restart. It cannot be changed.
	Spec ContainerRecreateRequestSpec `json:"spec"`
	// Status reports the progress of the restarts.
	// +optional
	Status ContainerRecreateRequestStatus `json:"status,omitzero"`
}

// ContainerRecreateRequestList is a list of ContainerRecreateRequests.
//
// +kubebuilder:object:root=true
type ContainerRecreateRequestList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ContainerRecreateRequest `json:"items"`
}

// ContainerRecreateRequestSpec says what to restart. It cannot be changed.
type ContainerRecreateRequestSpec struct {
	// PodName names a pod in the request's namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	PodName string `json:"podName"`
	// PodUID, if set, makes the request fail if the named pod has another UID.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=128
	// +optional
	PodUID types.UID `json:"podUID,omitempty"`
	// Containers lists the containers to restart. They are stopped in this
	// order, unless a plugin chooses another.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	Containers []RecreateContainer `json:"containers"`
	// Strategy says how the containers are restarted.
	// +optional
	Strategy RecreateStrategy `json:"strategy,omitzero"`
	// ActiveDeadlineSeconds fails the request if it has not completed this long
	// after its creation. If unset, the request fails once it has made no progress
	// for 10 minutes beyond the periods in its strategy.
	// +kubebuilder:validation:Minimum=3
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
	// TTLSecondsAfterFinished deletes the request this long after it completes.
	// If unset, a request created with generateName is kept for 7 days, and any
	// other request until it is deleted.
	// +kubebuilder:validation:Minimum=0
	// +optional
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`
	// Plugins choose which containers may be stopped, and in what order.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	Plugins []PluginReference `json:"plugins,omitempty"`
}

// RecreateContainer names a container to restart.
type RecreateContainer struct {
	// Name of a container or native sidecar of the pod.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// PreStop must not be set. Tack runs the preStop hook in the pod's spec.
	// +optional
	PreStop *runtime.RawExtension `json:"preStop,omitempty"`
	// Ports must not be set. Tack uses the ports in the pod's spec.
	// +optional
	Ports []runtime.RawExtension `json:"ports,omitempty"`
	// StatusContext must not be set: Tack records it in status.
	// +optional
	StatusContext *runtime.RawExtension `json:"statusContext,omitempty"`
}

// RecreateFailurePolicy says what happens after a container cannot be stopped.
// +kubebuilder:validation:Enum=Fail;Ignore
type RecreateFailurePolicy string

// The failure policies. Under both, the request ends as failed.
const (
	// RecreateFail stops no further container.
	RecreateFail RecreateFailurePolicy = "Fail"
	// RecreateIgnore goes on with the other containers.
	RecreateIgnore RecreateFailurePolicy = "Ignore"
)

// RecreateStrategy says how containers are restarted.
type RecreateStrategy struct {
	// FailurePolicy says what happens if a container cannot be stopped. Fail,
	// the default, stops no further container, and Ignore continues with the
	// others.
	// +optional
	FailurePolicy RecreateFailurePolicy `json:"failurePolicy,omitempty"`
	// OrderedRecreate stops the containers in the listed order, whatever a
	// plugin says, and waits for each result before the next stop.
	// +optional
	OrderedRecreate bool `json:"orderedRecreate,omitempty"`
	// ForceRecreate stops a container even if it has restarted since the request
	// was admitted.
	// +optional
	ForceRecreate bool `json:"forceRecreate,omitempty"`
	// TerminationGracePeriodSeconds is the total time for a container's preStop
	// hook and its exit. If unset, the pod's grace period applies.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
	// UnreadyGracePeriodSeconds makes the pod unready this long before the
	// first stop, until the request completes. The pod needs the KruisePodReady
	// readiness gate. If unset, the pod is not drained.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=2147483647
	// +optional
	UnreadyGracePeriodSeconds *int64 `json:"unreadyGracePeriodSeconds,omitempty"`
	// MinStartedSeconds is how long a new container must run before its restart
	// counts as a success.
	// +kubebuilder:validation:Minimum=0
	// +optional
	MinStartedSeconds int32 `json:"minStartedSeconds,omitempty"`
}

// RecreatePhase is the phase of a request, or of one of its containers.
type RecreatePhase string

// A request goes from Pending through Recreating to Completed, and a container
// from Pending through Recreating to Succeeded or Failed.
const (
	RecreatePending    RecreatePhase = "Pending"
	RecreateRecreating RecreatePhase = "Recreating"
	RecreateCompleted  RecreatePhase = "Completed"
	RecreateSucceeded  RecreatePhase = "Succeeded"
	RecreateFailed     RecreatePhase = "Failed"
)

// ContainerRecreateRequestStatus is written by the manager, except for Agent.
type ContainerRecreateRequestStatus struct {
	WorkloadStatus `json:",inline"`

	// Phase is Pending, Recreating or Completed. A completed request has succeeded
	// if it is Ready, and failed if it is Stalled.
	// +optional
	Phase RecreatePhase `json:"phase,omitempty"`
	// Message says why the request failed.
	// +optional
	Message string `json:"message,omitempty"`
	// AdmissionTime is when the manager accepted the request.
	// +optional
	AdmissionTime *metav1.Time `json:"admissionTime,omitempty"`
	// DrainTime is when the drain began.
	// +optional
	DrainTime *metav1.MicroTime `json:"drainTime,omitempty"`
	// ProgressTime is when the request last made progress. It is unset while
	// the request is queued, or a plugin holds it with the pod in service.
	// +optional
	ProgressTime *metav1.Time `json:"progressTime,omitempty"`
	// AgentProbeTime is when the manager last checked that the agent is
	// running.
	// +optional
	AgentProbeTime *metav1.Time `json:"agentProbeTime,omitempty"`
	// CompletionTime is when the request finished.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// PodUID is the UID that the pod had at admission.
	// +optional
	PodUID types.UID `json:"podUID,omitempty"`
	// NodeName is the pod's node. Its agent finds the request by this field.
	// +optional
	NodeName string `json:"nodeName,omitempty"`
	// TerminationGracePeriodSeconds reports the grace period that applies.
	// +optional
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
	// Released lists the containers that are approved for the agent to stop, in
	// order.
	// +optional
	Released []string `json:"released,omitempty"`
	// ContainerRecreateStates has an entry for each container of the spec.
	// +listType=map
	// +listMapKey=name
	// +optional
	ContainerRecreateStates []ContainerRecreateState `json:"containerRecreateStates,omitempty"`
	// ContainerStatusSnapshot lists the new containers that are running.
	// +listType=map
	// +listMapKey=name
	// +optional
	ContainerStatusSnapshot []ContainerReplacement `json:"containerStatusSnapshot,omitempty"`
	// Agent is the node agent's report. The agent writes no other field.
	// +optional
	Agent *RecreateAgentStatus `json:"agent,omitempty"`
}

// ContainerInstance is one run of a container.
type ContainerInstance struct {
	// ContainerID is the ID from the pod's status, with the runtime's name as a
	// prefix.
	// +optional
	ContainerID string `json:"containerID,omitempty"`
	// RestartCount is how many runs came before this one.
	// +optional
	RestartCount int32 `json:"restartCount"`
}

// ContainerRecreateState is the progress of one container's restart.
type ContainerRecreateState struct {
	// Name of the container.
	Name string `json:"name"`
	// Phase is Pending, Recreating, Succeeded or Failed.
	Phase RecreatePhase `json:"phase"`
	// Message says what the container waits for, or why it failed.
	// +optional
	Message string `json:"message,omitempty"`
	// IsKilled is true if this request stopped the container, or is stopping it.
	// +optional
	IsKilled bool `json:"isKilled,omitempty"`
	// StatusContext is the container instance that existed when the request was
	// accepted.
	// +optional
	StatusContext ContainerInstance `json:"statusContext,omitzero"`
}

// ContainerReplacement is a running container instance that replaced a stopped
// instance.
type ContainerReplacement struct {
	// Name of the container.
	Name              string `json:"name"`
	ContainerInstance `json:",inline"`
	// Ready is the container's readiness.
	// +optional
	Ready bool `json:"ready"`
	// FirstSeen is when the manager first saw the instance running, by the
	// manager's clock.
	FirstSeen metav1.MicroTime `json:"firstSeen"`
}

// RecreateAgentStatus is what a node's agent has done for a request.
type RecreateAgentStatus struct {
	// NodeName is the node whose agent has seen the request.
	NodeName string `json:"nodeName"`
	// ProbeTime is the last agentProbeTime that the agent has seen.
	// +optional
	ProbeTime *metav1.Time `json:"probeTime,omitempty"`
	// Message says what blocks the agent's next stop.
	// +optional
	Message string `json:"message,omitempty"`
	// Stops has an entry for each container that the agent has begun to stop.
	// +listType=map
	// +listMapKey=name
	// +optional
	Stops []ContainerStop `json:"stops,omitempty"`
}

// ContainerStop is stored before a container is stopped. The request then stops
// only that instance, even if the agent is interrupted.
type ContainerStop struct {
	// Name of the container.
	Name              string `json:"name"`
	ContainerInstance `json:",inline"`
	// Attempts is how many times the agent has begun the stop.
	// +optional
	Attempts int32 `json:"attempts,omitempty"`
	// Done is true once the stop has succeeded or failed.
	// +optional
	Done bool `json:"done,omitempty"`
	// Error says why the stop failed.
	// +optional
	Error string `json:"error,omitempty"`
}
