package daemonset

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/status"
)

// controllerPatience is how long Kubernetes may take to see a spec before status says so.
const controllerPatience = 30 * time.Second

// awaitKubernetes reports a spec that Kubernetes is slow to see. The status keeps its
// generation, as it still describes the spec before.
func (s *snapshot) awaitKubernetes(a *actions) {
	if !a.alarm.Due(s.unseenSince.Add(controllerPatience), s.now) {
		return
	}
	status.Edit(a.status, a.status.ObservedGeneration, s.now).Wait(fmt.Sprintf(
		"Kubernetes' DaemonSet controller has not seen generation %d within %s; check kube-controller-manager",
		s.ds.Generation, controllerPatience))
}

// whyEmpty says why Kubernetes has not created the pod of a node that has none, if a
// node has none. Only a dry run can tell, as Kubernetes puts that in no status.
func (s *snapshot) whyEmpty(a *actions, fleet *daemon.Fleet) rollout.Wait {
	empty := fleet.First(daemon.Empty)
	if empty == nil {
		return rollout.Wait{}
	}
	lacks := "node " + empty.Node.Name + " has no pod"
	answer := s.server.Ask(s.successor(empty.Node.Name))
	if obstacle := admission.ObstacleOf(answer.Refusal); obstacle != nil {
		a.alarm.Set(obstacle.Retry)
		return rollout.Wait{Cause: obstacle.Cause, Reason: lacks + ", and " + obstacle.Reason}
	}
	if answer.Excess != nil {
		return rollout.Wait{
			Cause:  v1alpha1.CauseQuota,
			Reason: lacks + ", as ResourceQuota " + answer.Excess.Quota + " has no room for it",
		}
	}
	return rollout.Wait{Reason: lacks + " yet; if that lasts, see the DaemonSet's events"}
}

// reasonTainted goes with condition PodNeedUpgrade of a pod that isIrreplaceable.
const reasonTainted = "UntoleratedTaint"

// isIrreplaceable reports whether a pod is old, and Kubernetes would not replace it as its
// node has a taint that the template does not tolerate.
func (s *snapshot) isIrreplaceable(pod *corev1.Pod, node *corev1.Node, fit daemon.Fit) bool {
	return fit == daemon.Closed && nodes.IsReady(node) && !s.isUpdated(pod)
}

// describeSpared says which nodes keep an irreplaceable pod, if any do.
func describeSpared(spared []string) string {
	switch len(spared) {
	case 0:
		return ""
	case 1:
		return "node " + spared[0] +
			" keeps its old pod, as it has a NoSchedule taint that the template does not tolerate"
	}
	return fmt.Sprintf("%s and %d more nodes keep their old pods, as they have NoSchedule taints that the template "+
		"does not tolerate", spared[0], len(spared)-1)
}
