package podclient

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// Action is one attempt at an HTTP action, or at its undo.
type Action struct {
	// Name is the action's name in its Plugin, and Undo says that HTTP is its undo.
	Name string
	Undo bool
	HTTP *v1alpha1.HTTPAction
	// Pod gets the request, and gives $pod, $node and $namespace their values.
	Pod *corev1.Pod
	// Workload is the value of $name, and Peer that of $peer: a pod's name, or empty.
	Workload, Peer string
	// Key is sent as the header Idempotency-Key.
	Key     string
	Timeout time.Duration
}

// Runner makes HTTP actions in the background.
type Runner interface {
	// Start returns at once. It calls done exactly once, from any goroutine but never before Start
	// has returned, and no later than the action's timeout. An error has no text from the answer.
	Start(action Action, done func(error))
}
