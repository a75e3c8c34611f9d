package daemon

import (
	"fmt"
	"time"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
)

// Obstacle describes the first pod that is not just starting or stopping normally, or returns "" if there is
// none. It requests a requeue for the time at which a pod will be late.
func (f *Fleet) Obstacle(now time.Time, requeue *requeue.Time) string {
	for i, class := range f.classes {
		member := &f.members[i]
		var cause string
		switch class {
		case SeveralPods:
			cause = "is not the only one there; all but one must go"
		case Terminating, Starting, OldUnready, Stuck:
			late := pods.IsLate(member.Pods[0], now, requeue)
			if late {
				cause = pods.WhyUnready(member.Pods[0])
			}
		case NoPod, Available, OldReady, NodeNotReady, classes:
		}
		if cause != "" {
			return fmt.Sprintf("pod %s on node %s %s", member.Pods[0].Name, member.Node.Name, cause)
		}
	}
	return ""
}
