package extendeddaemonset

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/pods"
)

const (
	// newPodAge is how long a pod must last for its deletion not to count.
	newPodAge = time.Minute
	// freeDeletions is how many new pods in a row a node may lose and get the next at once.
	freeDeletions = 2
	// After that it waits firstCreateWait, doubling to maxCreateWait.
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
	// since is when it was created, or else when it was deleted.
	since     time.Time
	deletions int
	wait      time.Duration
}

// created notes that Tack has created a pod.
func (p *past) created(node string, now time.Time) {
	if p.backoff == nil {
		p.backoff = createBackoff{}
	}
	entry := p.backoff[node]
	entry.hasPod, entry.since = true, now
	p.backoff[node] = entry
}

// observe counts the new pods that have been deleted, and forgets a node whose pod has lasted.
// Evictions and drains do not count.
func (b createBackoff) observe(s *snapshot) {
	if len(b) == 0 {
		return
	}
	byNode := make(map[string][]*corev1.Pod, len(b))
	for _, pod := range slices.Concat(s.pods, s.strays, s.outcasts) {
		if node := daemon.NodeOf(pod); !b[node].since.IsZero() {
			byNode[node] = append(byNode[node], pod)
		}
	}
	remains := func(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil }
	for name, entry := range b {
		node, on := s.node(name), byNode[name]
		switch {
		case node == nil, node.Spec.Unschedulable, slices.ContainsFunc(on, isEvicted), !s.now.Before(entry.expiry()):
			delete(b, name)
		case entry.hasPod && !slices.ContainsFunc(on, remains):
			next := nodeBackoff{since: s.now, deletions: entry.deletions + 1}
			if next.deletions > freeDeletions {
				next.wait = min(max(2*entry.wait, firstCreateWait), maxCreateWait)
			}
			b[name] = next
		}
	}
}

// expiry is when to forget the node. One without a pod gets time for the last to stop.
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

// delays reports whether a node must wait for its next pod, and if so sets the requeue.
func (b createBackoff) delays(node string, now time.Time, requeue *alarm.Alarm) bool {
	entry := b[node]
	return !entry.hasPod && !requeue.Due(entry.since.Add(entry.wait), now)
}

// message names the likely cause and the fix while any node is backing off, and sets a requeue
// for when that may end.
func (b createBackoff) message(name string, requeue *alarm.Alarm) string {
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
