package daemon

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/rollout"
)

// registration is how long after its creation a node that has never been ready may
// first say so.
const registration = 2 * time.Second

// Watch finds the nodes that a daemon's new revision may have taken down: those that
// stop being ready after they get its pod, and before that has been available for
// rollout.LossWindow.
//
// It times each pod by the manager's clock, so it lasts from one reconcile to the next.
// A new manager has only the timestamps of the objects to go by, and in doubt takes
// a node for lost. The zero value is ready for use.
type Watch struct {
	revision string
	// nodes is nil until the first look at the revision.
	nodes map[types.UID]*watched
	looks int
}

// watched is what has been seen of one node.
type watched struct {
	name string
	// look is the last one that found the node.
	look int
	// wasReady says that it has been seen ready, and draining how it was then.
	wasReady, draining bool
	// pod is its pod of the revision, and available since when that has been so.
	pod       types.UID
	available time.Time
	// passed says that the pod has been available for the whole window.
	passed bool
	// decided says that lost is the verdict on the outage that began at down. A node can
	// return and fail again between two looks.
	decided, lost bool
	down          time.Time
}

// Site is what a watch looks at.
type Site struct {
	// Nodes are sorted by name, and Pods are as ByNode returns them.
	Nodes []*corev1.Node
	Pods  map[string][]*corev1.Pod
	// RevisionOf names a pod's revision.
	RevisionOf func(*corev1.Pod) string
	MinReady   time.Duration
	Now        time.Time
}

// Look tells the rollout what has become of its nodes. Looking again changes nothing,
// so the reconcile is free to fail afterwards.
func (w *Watch) Look(site Site, m *rollout.Machine) {
	report := rollout.NodeReport{Returned: sets.Set[types.UID]{}, Deleted: sets.Set[types.UID]{}}
	for _, lost := range m.LostNodes() {
		switch node := nodes.Find(site.Nodes, lost.Name); {
		case node == nil || node.UID != lost.UID:
			report.Deleted.Insert(lost.UID)
			delete(w.nodes, lost.UID)
		case nodes.IsBack(node):
			report.Returned.Insert(lost.UID)
		}
	}
	if !m.WatchesNodes() || w.revision != m.Target() {
		*w = Watch{revision: m.Target()}
	}
	if m.WatchesNodes() {
		w.follow(site, &report)
	}
	m.NoteNodes(report)
}

func (w *Watch) follow(site Site, report *rollout.NodeReport) {
	if w.looks++; w.nodes == nil {
		w.nodes = make(map[types.UID]*watched, len(site.Nodes))
	}
	for _, node := range site.Nodes {
		n := w.nodes[node.UID]
		if n == nil {
			n = &watched{name: node.Name}
			w.nodes[node.UID] = n
		}
		n.look = w.looks
		pod := site.boundPod(node, w.revision)
		if nodes.IsReady(node) {
			n.seeReady(node, pod, site, w.looks == 1)
		} else if !n.lost && (!n.decided || !n.down.Equal(nodes.Readiness(node).LastTransitionTime.Time)) {
			n.seeDown(node, pod, site)
		}
	}
	for uid, n := range w.nodes {
		switch {
		case n.lost:
			// It stays here until it is on record, even if its Node is deleted.
			report.Lost = append(report.Lost, v1alpha1.LostNode{Name: n.name, UID: uid})
		case n.look != w.looks:
			delete(w.nodes, uid)
		case n.passed:
			report.Passed++
		case !n.available.IsZero() && !n.decided:
			report.Passing = append(report.Passing, n.available.Add(rollout.LossWindow))
		}
	}
}

// boundPod returns a pod of the revision that is bound to the node, or nil.
func (s *Site) boundPod(node *corev1.Node, revision string) *corev1.Pod {
	for _, pod := range s.Pods[node.Name] {
		if pod.Spec.NodeName != "" && s.RevisionOf(pod) == revision {
			return pod
		}
	}
	return nil
}

// seeReady times the pod of a node that is ready. First says that the pod may have
// been available since before the watch began.
func (n *watched) seeReady(node *corev1.Node, pod *corev1.Pod, site Site, first bool) {
	n.wasReady, n.draining, n.decided, n.lost = true, nodes.IsDraining(node), false, false
	if pod == nil || pod.UID != n.pod {
		n.pod, n.available, n.passed = "", time.Time{}, false
	}
	if pod == nil {
		return
	}
	n.pod = pod.UID
	// Had the pod stopped being available, that would have led to an earlier look.
	n.passed = n.passed || n.servedUntil(site.Now)
	switch since, ready := pods.ReadySince(pod); {
	case !ready:
		n.available = time.Time{}
	case n.available.IsZero() && first:
		// The node's clock may be slow, but the API server's dates the pod.
		n.available = slices.MinFunc([]time.Time{latest(since, pod.CreationTimestamp.Time), site.Now}, time.Time.Compare)
		n.available = n.available.Add(site.MinReady)
		n.passed = n.servedUntil(site.Now)
	case n.available.IsZero():
		n.available = site.Now.Add(site.MinReady)
	}
}

func (n *watched) servedUntil(t time.Time) bool {
	return !n.available.IsZero() && !t.Before(n.available.Add(rollout.LossWindow))
}

// seeDown decides whether a node that is not ready is lost. Until it shows a started pod
// of the revision the question stays open, as the cache of pods may be behind.
func (n *watched) seeDown(node *corev1.Node, pod *corev1.Pod, site Site) {
	draining := n.draining || (!n.wasReady && nodes.IsDraining(node))
	switch {
	case n.pod != "":
		n.passed = n.passed || n.servedUntil(site.Now)
		n.decided, n.lost = true, !n.passed && !draining
	case pod != nil && pod.DeletionTimestamp == nil:
		n.lost = !draining && wentDownWith(node, pod, site.MinReady, n.wasReady)
		n.decided = n.lost || pod.Status.StartTime != nil
	}
	n.available, n.down = time.Time{}, nodes.Readiness(node).LastTransitionTime.Time
}

// wentDownWith reports whether the timestamps allow that a node went down within the
// window of its pod.
func wentDownWith(node *corev1.Node, pod *corev1.Pod, minReady time.Duration, wasReady bool) bool {
	readiness := nodes.Readiness(node)
	down, bound := readiness.LastTransitionTime.Time, pod.CreationTimestamp.Time
	if c := pods.Condition(pod, corev1.PodScheduled); c != nil {
		bound = latest(bound, c.LastTransitionTime.Time)
	}
	// False is the kubelet's own word, so it is best compared with the kubelet's clock.
	if readiness.Status == corev1.ConditionFalse && pod.Status.StartTime != nil {
		bound = pod.Status.StartTime.Time
	}
	// Kubernetes makes the pods of a node that is down unready, but not their containers.
	if c := pods.Condition(pod, corev1.ContainersReady); c != nil && c.Status == corev1.ConditionTrue &&
		down.After(latest(bound, c.LastTransitionTime.Time).Add(minReady+rollout.LossWindow)) {
		return false
	}
	// Times are whole seconds. A new node is not ready until its network daemon runs,
	// whose pod it gets within the second in which it registers.
	wasReady = wasReady || down.After(node.CreationTimestamp.Add(registration))
	return down.After(bound) || (down.Equal(bound) && wasReady)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Stranded returns the pods of suspect revisions on nodes that are not ready, in the
// order of the nodes. Such a node may need a good pod in order to return.
//
// Any revision but the stable one may be worse still, and goes to these nodes beside
// the budget. So unless it is a rollback, the pod must look like the cause.
func (s *Site) Stranded(m *rollout.Machine) (stranded []*corev1.Pod) {
	// A first revision is stable without proof, and may have left no node to try a fix on.
	if m.Unproven() && !m.RollingBack() && s.allDown() {
		m.SuspectStable()
	}
	suspects := m.Suspects()
	if len(suspects) == 0 {
		return nil
	}
	for _, node := range s.Nodes {
		if nodes.IsReady(node) {
			continue
		}
		for _, pod := range s.Pods[node.Name] {
			suspect := pod.DeletionTimestamp == nil && slices.Contains(suspects, s.RevisionOf(pod))
			if suspect && (m.RollingBack() || wentDownWith(node, pod, s.MinReady, true)) {
				stranded = append(stranded, pod)
			}
		}
	}
	return stranded
}

// allDown reports whether the daemon has pods, and all on nodes that are not ready.
func (s *Site) allDown() bool {
	return len(s.Pods) > 0 && !slices.ContainsFunc(s.Nodes, func(node *corev1.Node) bool {
		return nodes.IsReady(node) && len(s.Pods[node.Name]) > 0
	})
}
