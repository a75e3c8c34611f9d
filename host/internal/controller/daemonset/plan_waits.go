package daemonset

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/rollout"
)

// controllerTimeout is how long Kubernetes may take to see a new spec before status reports the delay.
const controllerTimeout = 30 * time.Second

// awaitKubernetes reports in status that Kubernetes is slow to see the spec. The observed generation stays as
// it is, because the rest of the status still describes the previous spec.
func (s *snapshot) awaitKubernetes(a *actions) {
	overdue := a.requeue.Due(s.unseenSince.Add(controllerTimeout), s.now)
	if !overdue {
		return
	}
	status.Edit(a.status, a.status.ObservedGeneration, s.now).Wait(fmt.Sprintf(
		"Kubernetes' DaemonSet controller has not seen generation %d within %s; check kube-controller-manager",
		s.ds.Generation, controllerTimeout))
}

// explainMissingPod says why Kubernetes has not created a pod for the first node that lacks one. Kubernetes
// puts the cause in no status, so only a dry run can find it.
func (s *snapshot) explainMissingPod(a *actions, fleet *daemon.Fleet) rollout.Wait {
	empty := fleet.First(daemon.NoPod)
	if empty == nil {
		return rollout.Wait{}
	}
	lacks := "node " + empty.Node.Name + " has no pod"
	answer := s.server.DryRunPod(s.successor(empty.Node.Name))
	if obstacle := admission.ObstacleOf(answer.Refusal); obstacle != nil {
		a.requeue.Set(obstacle.Retry)
		return rollout.Wait{Cause: obstacle.Cause, Reason: lacks + ", and " + obstacle.Reason}
	}
	if answer.Excess != nil {
		return rollout.Wait{
			Cause:  v1alpha1.CauseQuota,
			Reason: lacks + ", because ResourceQuota " + answer.Excess.Quota + " has no room for it",
		}
	}
	return rollout.Wait{Reason: lacks + " yet; if that lasts, see the DaemonSet's events"}
}

// reasonTainted is the reason in the condition PodNeedUpgrade of an irreplaceable pod.
const reasonTainted = "UntoleratedTaint"

// isIrreplaceable reports whether a pod is old and Kubernetes would not replace it, because its node has a
// taint that the template does not tolerate.
func (s *snapshot) isIrreplaceable(pod *corev1.Pod, node *corev1.Node, fit daemon.Fit) bool {
	return fit == daemon.NoSchedule && nodes.IsReady(node) && !s.isUpdated(pod)
}

// describeTaintedNodes says which nodes keep an irreplaceable pod, if any do.
func describeTaintedNodes(taintedNodes []string) string {
	switch len(taintedNodes) {
	case 0:
		return ""
	case 1:
		return "node " + taintedNodes[0] +
			" keeps its old pod, because it has a NoSchedule taint that the template does not tolerate"
	}
	return fmt.Sprintf("%s and %d more nodes keep their old pods, because they have NoSchedule taints that the "+
		"template does not tolerate", taintedNodes[0], len(taintedNodes)-1)
}
