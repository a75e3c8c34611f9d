package faults

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

type stop struct {
	request   types.UID
	container string
}

// stopped checks a stop that the runtime carries out. Stopping the same
// container ID again has no effect, so that is allowed.
func (c *checker) stopped(cause *request, pod *corev1.Pod, container *corev1.ContainerStatus) {
	c.journal.note("runtime: stops %s#%d for %s", container.Name, container.RestartCount, cause.Name)
	key := stop{cause.UID, container.Name}
	if earlier, ok := c.stops[key]; ok && earlier != container.ContainerID {
		c.fail(OneStop, "%s stopped %s a second time", cause.Name, container.Name)
	}
	c.stops[key] = container.ContainerID
	if spec, _ := pods.LongRunning(pod, container.Name); spec.Lifecycle != nil && !c.hooked[container.ContainerID] {
		c.fail(Hooks, "%s stopped %s before its preStop hook", cause.Name, container.Name)
	}
	live, _ := c.store.Latest(cause).(*request)
	if live == nil || live.Status.Phase != v1alpha1.RecreateRecreating || live.Status.PodUID != pod.UID ||
		!slices.Contains(live.Status.Released, container.Name) {
		c.fail(OneStop, "%s stopped %s, which its status does not approve", cause.Name, container.Name)
	}
}

// requestChanged checks that a pod has at most one active request, and that the
// request keeps its order.
func (c *checker) requestChanged(crr *request) {
	isActive := func(r *request) bool {
		return r.Status.Phase == v1alpha1.RecreateRecreating && r.DeletionTimestamp == nil
	}
	active := slices.DeleteFunc(apiserver.List[*request](c.store), func(r *request) bool { return !isActive(r) })
	if len(active) > 1 {
		c.fail(Budget, "%s and %s are both active on one pod", active[0].Name, active[1].Name)
	}
	states := crr.Status.ContainerRecreateStates
	if crr.Spec.Strategy.OrderedRecreate && len(states) > 1 && slices.Contains(crr.Status.Released, states[1].Name) &&
		states[0].Phase != v1alpha1.RecreateSucceeded && states[0].Phase != v1alpha1.RecreateFailed {
		c.fail(Budget, "%s approves %s before %s is done", crr.Name, states[1].Name, states[0].Name)
	}
}

// awaitsAgent reports whether a request has drained its pod or approved a
// container, and has not stopped the container yet.
func awaitsAgent(crr *request) bool {
	status := &crr.Status
	return status.Phase == v1alpha1.RecreateRecreating && crr.DeletionTimestamp == nil &&
		slices.ContainsFunc(status.ContainerRecreateStates, func(s v1alpha1.ContainerRecreateState) bool {
			return s.Phase == v1alpha1.RecreatePending &&
				(status.DrainTime != nil || slices.Contains(status.Released, s.Name))
		})
}

// gaveUp checks that no request still waits for an agent that vanished 2 minutes ago.
func (c *checker) gaveUp() {
	for _, crr := range apiserver.List[*request](c.store) {
		if awaitsAgent(crr) {
			c.fail(Converges, "the agent has vanished, and request %s is still %s", crr.Name, summary(crr))
		}
	}
}
