package faults

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// lossWindow is how long a daemon's pod must be available before its node can fail at no cost.
const lossWindow = 5 * time.Minute

// loss is a node that went down under a new pod of the daemon, and has not returned.
// No history has enough nodes to outweigh one.
type loss struct {
	node     string
	uid, pod types.UID
	revision string
	at       time.Time
	// stored says that Tack has had it on record, so it counts without the node or the pod.
	stored bool
	// doubtful says that its timestamps are also those of a node that has never been ready.
	doubtful bool
	// relapse says that a cache may still show the node's last outage, and then its return.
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
		delete(c.members, node.Name)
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
	// A canary may put another node in the place of one that it did not take down.
	if p, ok := c.members[node.Name]; ok && node.Status.Conditions[0].Status == corev1.ConditionUnknown {
		p.moved = false
		c.members[node.Name] = p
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

// mayBeRegistering reports whether a node says that it is not ready about when it was
// created, and in the second in which it got its pod. So does every new node that waits
// for its network daemon.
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

// countedLosses names the nodes that a pass must hold against the current revision:
// those that Tack has had on record, and those that are there to be seen with their pod.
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

// lossesFill reports whether the losses leave nothing of a spec's budget, or its canary's.
func (c *checker) lossesFill(actor string, spec client.Object) bool {
	lost := len(c.countedLosses(actor))
	if lost == 0 {
		return false
	}
	if canary := canaryIn(spec); canary != nil && lost < canary.Replicas.IntValue() {
		return false
	}
	return lost >= share(maxUnavailableOf(spec), c.fleetSize(actor), true)
}

// fleetSize counts the nodes that a percentage can be taken of, the lost ones included.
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
	node := apiserver.Get[*corev1.Node](c.store, client.ObjectKey{Name: name})
	if node == nil {
		return false
	}
	states, throughout := since[*corev1.Node](c.versions[node.UID], c.horizon(actor))
	return throughout && !slices.ContainsFunc(states, func(node *corev1.Node) bool { return !isUp(node) })
}

// stranded checks a pod that still keeps its node down when nothing more is due. Tack
// must have deleted it if its release was given up, unless something holds the next one.
func (c *checker) stranded(workload client.Object, pod *corev1.Pod) {
	r := &c.rollout
	guarded := r.current != r.stable && (len(pluginsOf(workload)) > 0 || canaryIn(workload) != nil)
	if r.abandoned.Has(c.revisionOf(pod)) && r.stoppedBy == "" && !guarded && !isOTA(workload) {
		c.fail(Containment, "%s is left on %s, which it has taken down, though its release was given up",
			pod.Name, pinOf(pod))
	}
}
