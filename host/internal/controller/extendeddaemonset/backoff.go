package extendeddaemonset

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/util/requeue"
)

const (
	// newPodAge is how long a pod counts as new. Only the deletion of a new pod causes a back-off.
	newPodAge = time.Minute
	// freeDeletions is how many new pods in a row a node may lose and still get its next pod at once.
	freeDeletions = 2
	// After more deletions, the node waits firstCreateWait for its next pod, doubling up to maxCreateWait.
	firstCreateWait = 5 * time.Second
	maxCreateWait   = 2 * time.Minute
)

// createBackoff slows down the creation of pods on nodes where someone else keeps deleting them.
// Datadog's controller does that while it has an ExtendedDaemonSet of the same name, in any
// namespace. The keys are the nodes that have had a new pod lately.
type createBackoff map[string]nodeBackoff

type nodeBackoff struct {
	// hasPod says that the node's new pod has not been deleted.
	hasPod bool
	// since is when that pod was created if hasPod is set, and otherwise when the pod was deleted.
	since     time.Time
	deletions int
	wait      time.Duration
}

// created notes that Tack has created a pod.
func (p *recentWrites) created(node string, now time.Time) {
	if p.createBackoff == nil {
		p.createBackoff = createBackoff{}
	}
	entry := p.createBackoff[node]
	entry.hasPod, entry.since = true, now
	p.createBackoff[node] = entry
}

// observe counts the new pods that have been deleted, and forgets a node whose pod has lasted.
// Evictions and drains do not count.
func (b createBackoff) observe(s *snapshot) {
	if len(b) == 0 {
		return
	}
	byNode := make(map[string][]*corev1.Pod, len(b))
	for _, pod := range slices.Concat(s.pods, s.podsToAdopt, s.podsToRelease) {
		if node := daemon.NodeOf(pod); !b[node].since.IsZero() {
			byNode[node] = append(byNode[node], pod)
		}
	}
	for name, entry := range b {
		node, on := s.node(name), byNode[name]
		switch {
		case node == nil, node.Spec.Unschedulable, slices.ContainsFunc(on, isEvicted), !s.now.Before(entry.expiry()):
			delete(b, name)
		case entry.hasPod && !slices.ContainsFunc(on, isAlive):
			next := nodeBackoff{since: s.now, deletions: entry.deletions + 1}
			if next.deletions > freeDeletions {
				next.wait = min(max(2*entry.wait, firstCreateWait), maxCreateWait)
			}
			b[name] = next
		}
	}
}

// expiry is when to forget the node. A node without a pod is kept for longer, because its last pod may still
// be stopping and its next pod may have to wait.
func (n nodeBackoff) expiry() time.Time {
	if !n.hasPod {
		return n.since.Add(2 * maxCreateWait)
	}
	return n.since.Add(newPodAge)
}

func isEvicted(pod *corev1.Pod) bool {
	c := pods.Condition(pod, corev1.DisruptionTarget)
	return c != nil && c.Status == corev1.ConditionTrue
}

// message names the likely cause and the fix while any node is backing off, and sets a requeue
// for when that may end.
func (b createBackoff) message(name string, requeue *requeue.Time) string {
	var nodes []string
	for node, entry := range b {
		if entry.wait > 0 {
			nodes = append(nodes, node)
			requeue.Set(entry.expiry())
		}
	}
	if len(nodes) == 0 {
		return ""
	}
	return fmt.Sprintf("Something other than Tack keeps deleting new pods, as on node %s, so Tack waits up to %.0f "+
		"minutes before it creates the next. Datadog's controller does this while it has an ExtendedDaemonSet named "+
		"%s in any namespace. Look with: kubectl get extendeddaemonsets.datadoghq.com -A; then move that one to Tack "+
		"too, or stop Datadog's controller", slices.Min(nodes), maxCreateWait.Minutes(), name)
}
