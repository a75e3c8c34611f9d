package daemon

import (
	"fmt"
	"time"

	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/pods"
)

// Holdup says what is wrong on the first node whose pod is not simply on its way. It is
// empty if there is none, and the alarm is set for when a pod will be late.
func (f *Fleet) Holdup(now time.Time, next *alarm.Alarm) string {
	for i, class := range f.classes {
		m, cause := &f.members[i], ""
		switch class {
		case Crowded:
			cause = "is not the only one there; all but one must go"
		case Leaving, Starting, Broken, Stuck:
			if pod := m.Pods[0]; pods.IsLate(pod, now, next) {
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
