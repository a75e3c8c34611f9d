package faults

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// lossWindow is how long a daemon's pod must be available before a failure of
// its node no longer counts against the rollout.
const lossWindow = 5 * time.Minute

// loss is a node that became NotReady under a new pod of the daemon, and has
// not recovered. No history has enough healthy nodes for Tack to discount a
// loss.
type loss struct {
	node     string
	uid, pod types.UID
	revision string
	at       time.Time
	// stored means that Tack has recorded the loss, so it counts even if the
	// node or the pod is deleted.
	stored bool
	// doubtful means that the timestamps would also fit a new node that has
	// never been ready.
	doubtful bool
	// relapse means that a cache may still show the node's previous outage, and
	// then its recovery.
	relapse bool
}

func isDaemon(workload client.Object) bool {
	switch workload.(type) {
	case *appsv1.DaemonSet, *v1alpha1.ExtendedDaemonSet:
		return true
	}
	return false
}

func (c *checker) nodeChanged(change apiserver.Change, node *corev1.Node) {
	old, _ := change.Old.(*corev1.Node)
	switch {
	case old == nil:
		c.nodes = append(c.nodes, node.UID)
	case change.New == nil:
		delete(c.placements, node.Name)
	case isUp(node):
		c.losses = slices.DeleteFunc(c.losses, func(l loss) bool { return l.uid == node.UID })
	case isUp(old):
		c.wentDown(node)
	}
}

func (c *checker) wentDown(node *corev1.Node) {
	states, _ := since[*corev1.Node](c.versions[node.UID], c.now().Add(-c.lag))
	relapse := slices.ContainsFunc(states, func(was *corev1.Node) bool {
		return !isUp(was) && was.ResourceVersion != node.ResourceVersion
	})
	// A canary may swap out a node that is unreachable, because the canary did
	// not cause that.
	if p, ok := c.placements[node.Name]; ok && node.Status.Conditions[0].Status == corev1.ConditionUnknown {
		p.moved = false
		c.placements[node.Name] = p
	}
	// If Tack has not seen the node recover, as during a restore, a user's waiver still holds.
	if slices.ContainsFunc(c.rollout.last.LostNodes, func(n v1alpha1.LostNode) bool {
		return n.UID == node.UID && n.State == v1alpha1.LossWaived
	}) {
		return
	}
	for _, pod := range ownPods(c.store) {
		// The manager times a pod by its own clock, and sees the node go down late.
		age := c.now().Sub(pod.CreationTimestamp.Time) + 2*c.skew + c.jumps + c.lag
		if pinOf(pod) == node.Name && pod.Spec.NodeName != "" && pods.IsActive(pod) && age < lossWindow {
			c.losses = append(c.losses, loss{
				node: node.Name, uid: node.UID, pod: pod.UID, revision: c.revisionOf(pod), at: c.now(),
				doubtful: c.mayBeRegistering(node, pod), relapse: relapse,
			})
		}
	}
}

// mayBeRegistering reports whether a node became NotReady at about the time it
// was created, and in the same second in which it got its pod. Every new node
// that waits for its network daemon looks like that.
func (c *checker) mayBeRegistering(node *corev1.Node, pod *corev1.Pod) bool {
	down := node.Status.Conditions[0].LastTransitionTime
	return down.Sub(node.CreationTimestamp.Time) < 3*time.Second &&
		(down.Equal(pod.Status.StartTime) || down.Equal(&pods.Condition(pod, corev1.PodScheduled).LastTransitionTime))
}

func (c *checker) lossesStored(stored []v1alpha1.LostNode) {
	for i := range c.losses {
		l := &c.losses[i]
		if l.relapse && c.now().Sub(l.at) <= c.lag {
			continue
		}
		l.stored = l.stored || slices.ContainsFunc(stored, func(n v1alpha1.LostNode) bool { return n.UID == l.uid })
	}
}

// countedLosses returns the nodes that a reconcile must count against the
// current revision: the losses that Tack has recorded, and the losses whose
// node and pod are still visible.
func (c *checker) countedLosses(actor string) (nodes []string) {
	for _, l := range c.losses {
		isItsPod := func(pod *corev1.Pod) bool { return pod.UID == l.pod && pods.IsActive(pod) }
		visible := !l.doubtful && l.at.Before(c.horizon(actor)) && c.store.Exists(l.uid) &&
			slices.ContainsFunc(ownPods(c.store), isItsPod)
		if l.revision == c.rollout.current && l.revision != c.rollout.stable && (l.stored || visible) {
			nodes = append(nodes, l.node)
		}
	}
	return nodes
}

// lossesUseBudget reports whether lost nodes use up the budget of a spec, or of
// its canary.
func (c *checker) lossesUseBudget(actor string, spec client.Object) bool {
	lost := len(c.countedLosses(actor))
	if lost == 0 {
		return false
	}
	if canary := canaryIn(spec); canary != nil && lost < canary.Replicas.IntValue() {
		return false
	}
	return lost >= resolveBudget(maxUnavailableOf(spec), c.fleetSize(actor), true)
}

// fleetSize counts the nodes that a percentage refers to, including lost nodes.
func (c *checker) fleetSize(actor string) (size int) {
	for _, uid := range c.nodes {
		states, _ := since[*corev1.Node](c.versions[uid], c.horizon(actor))
		isLost := func(n v1alpha1.LostNode) bool { return n.UID == uid }
		if len(states) > 0 || slices.ContainsFunc(c.rollout.last.LostNodes, isLost) {
			size++
		}
	}
	return size
}

func maxUnavailableOf(daemon client.Object) string {
	if eds, ok := daemon.(*v1alpha1.ExtendedDaemonSet); ok {
		return eds.Spec.Strategy.RollingUpdate.MaxUnavailable.String()
	}
	return daemon.GetAnnotations()[v1alpha1.AnnotationMaxUnavailable]
}

// stayedUp reports whether a node has been there and ready from the horizon on.
func (c *checker) stayedUp(actor, name string) bool {
	node := c.store.Node(name)
	if node == nil {
		return false
	}
	states, throughout := since[*corev1.Node](c.versions[node.UID], c.horizon(actor))
	return throughout && !slices.ContainsFunc(states, func(node *corev1.Node) bool { return !isUp(node) })
}

// stranded checks a pod that still keeps its node NotReady when no work is
// left. Tack must have deleted the pod if its revision was abandoned, unless
// something blocks the next rollout.
func (c *checker) stranded(workload client.Object, pod *corev1.Pod) {
	r := &c.rollout
	guarded := r.current != r.stable && (len(pluginsOf(workload)) > 0 || canaryIn(workload) != nil)
	if r.abandoned.Has(c.revisionOf(pod)) && r.stoppedBy == "" && !guarded && !isOTA(workload) {
		c.fail(Containment, "%s is left on %s, which it has taken down, though its revision was abandoned",
			pod.Name, pinOf(pod))
	}
}
