package daemon

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/pods"
)

// slowStart is how long a pod may be unready for no known cause before it is named.
const slowStart = time.Minute

// startingReasons are why a container waits when all is well.
var startingReasons = []string{"", "ContainerCreating", "PodInitializing"}

// Holdup says what is wrong on the first node whose pod is not simply on its way. It is
// empty if there is none, and the alarm is set for when a pod will be late.
func (f *Fleet) Holdup(now time.Time, next *alarm.Alarm) string {
	for i, class := range f.classes {
		m, cause := &f.members[i], ""
		switch class {
		case Crowded:
			cause = "is not the only one there; all but one must go"
		case Leaving, Starting, Broken, Stuck:
			cause = describeDelay(m.Pods[0], now, next)
		case Empty, Done, Old, Away, classes:
		}
		if cause != "" {
			return fmt.Sprintf("pod %s on node %s %s", m.Pods[0].Name, m.Node.Name, cause)
		}
	}
	return ""
}

func describeDelay(pod *corev1.Pod, now time.Time, next *alarm.Alarm) string {
	switch {
	case pod.DeletionTimestamp != nil && !next.Due(pod.DeletionTimestamp.Time, now):
		return ""
	case pod.DeletionTimestamp != nil && len(pod.Finalizers) > 0:
		return "waits for finalizer " + strings.Join(pod.Finalizers, ", ")
	case pod.DeletionTimestamp != nil:
		return "is still terminating after its grace period; check the node's kubelet"
	case !pods.IsActive(pod):
		return "has " + strings.ToLower(string(pod.Status.Phase)) + ", and is replaced after a back-off"
	case pods.IsUnschedulable(pod):
		return "cannot be scheduled: " + pods.Condition(pod, corev1.PodScheduled).Message
	case pods.IsReady(pod):
		return ""
	}
	for c := range pods.Containers(pod) {
		if w := c.State.Waiting; w != nil && !slices.Contains(startingReasons, w.Reason) {
			return fmt.Sprintf("has container %s in %s", c.Name, w.Reason)
		}
	}
	switch {
	case !next.Due(pod.CreationTimestamp.Add(slowStart), now):
		return ""
	case pod.Spec.NodeName == "":
		return "has not been scheduled"
	}
	return "is not ready"
}
