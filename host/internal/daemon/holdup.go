package daemon

import (
	"fmt"
	"slices"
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
			if pod := m.Pods[0]; isLate(pod, now, next) {
				cause = pods.WhyUnready(pod)
			}
		case Empty, Done, Old, Away, classes:
		}
		if cause != "" {
			return fmt.Sprintf("pod %s on node %s %s", m.Pods[0].Name, m.Node.Name, cause)
		}
	}
	return ""
}

// isLate reports whether a pod is not simply starting or stopping.
func isLate(pod *corev1.Pod, now time.Time, next *alarm.Alarm) bool {
	switch {
	case pod.DeletionTimestamp != nil:
		return next.Due(pod.DeletionTimestamp.Time, now)
	case !pods.IsActive(pod), pods.IsUnschedulable(pod):
		return true
	case pods.IsReady(pod):
		return false
	}
	for c := range pods.Containers(pod) {
		if w := c.State.Waiting; w != nil && !slices.Contains(startingReasons, w.Reason) {
			return true
		}
	}
	return next.Due(pod.CreationTimestamp.Add(slowStart), now)
}
