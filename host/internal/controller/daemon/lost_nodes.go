package daemon

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// registrationPeriod is how long after its creation a new node may first report that it is not ready.
const registrationPeriod = 2 * time.Second

// LossDetector finds the nodes that a daemon's new revision may have taken down. A node is lost if it stops being
// ready after it gets a pod of that revision, and before the pod has been available for rollout.LossWindow.
//
// Pods are timed by the manager's clock, so the detector must be kept from one reconcile to the next. A new
// manager has only the objects' timestamps, and counts a node as lost when they leave doubt. The zero value
// is ready for use.
type LossDetector struct {
	revision string
	// nodes is nil until the revision is first observed.
	nodes map[types.UID]*nodeHistory
	// present has the histories of the nodes that were observed last, in their order.
	present      []*nodeHistory
	observations int
}

// nodeHistory is what has been observed of one node.
type nodeHistory struct {
	name string
	uid  types.UID
	// lastObservation is the number of the last observation that included the node.
	lastObservation int
	// wasReady says that the node has been seen ready, and draining that it was then being drained.
	wasReady, draining bool
	// pod is the node's pod of the revision, and available is when that pod became available.
	pod       types.UID
	available time.Time
	// passed says that the pod has been available for the whole window.
	passed bool
	// decided says that lost is final for the outage that began at down. The time tells outages apart,
	// because a node can recover and fail again between two observations.
	decided, lost bool
	down          time.Time
}

// Snapshot is the nodes and a daemon's pods at one moment.
type Snapshot struct {
	// Nodes are sorted by name, and Pods are as ByNode returns them.
	Nodes []*corev1.Node
	Pods  map[string][]*corev1.Pod
	// RevisionOf names a pod's revision.
	RevisionOf func(*corev1.Pod) string
	MinReady   time.Duration
	Now        time.Time
	// Memo may be nil.
	Memo *ProgressMemo
}

// Observe tells the rollout which nodes have been lost, have recovered or have been deleted. Observing the same
// state again changes nothing, so the reconcile may safely fail afterwards.
func (w *LossDetector) Observe(site Snapshot, m *rollout.Machine) {
	report := rollout.NodeReport{Returned: sets.Set[types.UID]{}, Deleted: sets.Set[types.UID]{}}
	for _, lost := range m.LostNodes() {
		switch node := nodes.Find(site.Nodes, lost.Name); {
		case node == nil || node.UID != lost.UID:
			report.Deleted.Insert(lost.UID)
			w.forget(lost.UID)
		case nodes.HasRecovered(node):
			report.Returned.Insert(lost.UID)
		}
	}
	if !m.WatchesNodes() || w.revision != m.Target() {
		*w = LossDetector{revision: m.Target()}
	}
	if m.WatchesNodes() {
		w.observeNodes(site, &report)
	}
	m.NoteNodes(report)
}

func (w *LossDetector) observeNodes(site Snapshot, report *rollout.NodeReport) {
	w.observations++
	w.align(site.Nodes)
	for i, node := range site.Nodes {
		n := w.present[i]
		n.lastObservation = w.observations
		pod := site.boundPod(node, w.revision)
		alreadyDecided := n.lost || (n.decided && n.down.Equal(nodes.Readiness(node).LastTransitionTime.Time))
		if nodes.IsReady(node) {
			n.observeReady(node, pod, &site, w.observations == 1)
		} else if !alreadyDecided {
			n.observeNotReady(node, pod, &site)
		}
		n.addTo(report)
	}
	if len(w.nodes) == len(w.present) {
		return
	}
	for uid, n := range w.nodes {
		switch {
		case n.lastObservation == w.observations:
		case n.lost:
			// A lost node is kept until the rollout has recorded it, even if its Node object is deleted.
			n.addTo(report)
		default:
			delete(w.nodes, uid)
		}
	}
}

func (w *LossDetector) forget(node types.UID) {
	if w.nodes[node] != nil {
		delete(w.nodes, node)
		w.present = nil
	}
}

// align makes present hold the history of each of the nodes, in their order.
func (w *LossDetector) align(all []*corev1.Node) {
	if slices.EqualFunc(w.present, all, func(n *nodeHistory, node *corev1.Node) bool { return n.uid == node.UID }) {
		return
	}
	if w.nodes == nil {
		w.nodes = make(map[types.UID]*nodeHistory, len(all))
	}
	w.present = make([]*nodeHistory, len(all))
	for i, node := range all {
		if w.nodes[node.UID] == nil {
			w.nodes[node.UID] = &nodeHistory{name: node.Name, uid: node.UID}
		}
		w.present[i] = w.nodes[node.UID]
	}
}

func (n *nodeHistory) addTo(report *rollout.NodeReport) {
	switch {
	case n.lost:
		report.Lost = append(report.Lost, v1alpha1.LostNode{Name: n.name, UID: n.uid})
	case n.passed:
		report.Passed++
	case !n.available.IsZero() && !n.decided:
		report.Passing = append(report.Passing, n.available.Add(rollout.LossWindow))
	}
}

// boundPod returns a pod of the revision that is bound to the node, or nil.
func (s *Snapshot) boundPod(node *corev1.Node, revision string) *corev1.Pod {
	for _, pod := range s.Pods[node.Name] {
		if pod.Spec.NodeName != "" && s.RevisionOf(pod) == revision {
			return pod
		}
	}
	return nil
}

// observeReady times the pod of a ready node. first says that this is the first observation, so the pod may
// have been available for some time already.
func (n *nodeHistory) observeReady(node *corev1.Node, pod *corev1.Pod, site *Snapshot, first bool) {
	n.wasReady, n.draining = true, nodes.IsDraining(node)
	n.decided, n.lost = false, false
	if pod == nil || pod.UID != n.pod {
		n.pod, n.available, n.passed = "", time.Time{}, false
	}
	if pod == nil {
		return
	}
	n.pod = pod.UID
	// The pod has been available since the last observation, because any change would have caused a
	// reconcile.
	n.passed = n.passed || n.servedUntil(site.Now)
	switch progress := site.Memo.Of(pod, items.ProgressOf); {
	case !progress.Ready:
		n.available = time.Time{}
	case n.available.IsZero() && first:
		// The node's clock may be slow or fast. The pod cannot have been ready before the API server created
		// it, or later than now.
		since := latest(progress.ReadySince, pod.CreationTimestamp.Time)
		if since.After(site.Now) {
			since = site.Now
		}
		n.available = since.Add(site.MinReady)
		n.passed = n.servedUntil(site.Now)
	case n.available.IsZero():
		n.available = site.Now.Add(site.MinReady)
	}
}

// servedUntil reports whether the pod will have been available for the whole window at time t.
func (n *nodeHistory) servedUntil(t time.Time) bool {
	return !n.available.IsZero() && !t.Before(n.available.Add(rollout.LossWindow))
}

// observeNotReady decides whether a node that is not ready is lost. The decision stays open until the node
// has a started pod of the revision, because the cache of pods may be behind.
func (n *nodeHistory) observeNotReady(node *corev1.Node, pod *corev1.Pod, site *Snapshot) {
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

// wentDownWith reports whether, going by timestamps alone, a node may have gone down after it got the pod and
// before the pod had been available for rollout.LossWindow.
func wentDownWith(node *corev1.Node, pod *corev1.Pod, minReady time.Duration, wasReady bool) bool {
	readiness := nodes.Readiness(node)
	down, bound := readiness.LastTransitionTime.Time, pod.CreationTimestamp.Time
	if c := pods.Condition(pod, corev1.PodScheduled); c != nil {
		bound = latest(bound, c.LastTransitionTime.Time)
	}
	// Only the kubelet sets the status False, so that time is compared with another from the kubelet's clock.
	if readiness.Status == corev1.ConditionFalse && pod.Status.StartTime != nil {
		bound = pod.Status.StartTime.Time
	}
	// When a node goes down, Kubernetes clears its pods' Ready condition but leaves ContainersReady, which
	// therefore still shows since when the pod had been running well.
	if c := pods.Condition(pod, corev1.ContainersReady); c != nil && c.Status == corev1.ConditionTrue {
		windowEnd := latest(bound, c.LastTransitionTime.Time).Add(minReady + rollout.LossWindow)
		if down.After(windowEnd) {
			return false
		}
	}
	// Timestamps are whole seconds, so a tie needs care. A new node is not ready until its network daemon
	// runs, and it gets that pod in the second in which it registers. Such a node was never ready, so it is
	// not lost.
	wasReady = wasReady || down.After(node.CreationTimestamp.Add(registrationPeriod))
	return down.After(bound) || (down.Equal(bound) && wasReady)
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Stranded returns the pods of suspect revisions on nodes that are not ready, in the order of the nodes. Such
// a node may need a good pod in order to recover.
//
// These pods are replaced outside the budget, and a target other than the stable revision may be even worse.
// So unless the rollout is rolling back, a pod is returned only if its node went down soon after getting it.
func (s *Snapshot) Stranded(m *rollout.Machine) (stranded []*corev1.Pod) {
	// A daemon's first revision becomes stable without passing any check. If that revision has taken every
	// node down, no node is left on which to try a fix, so it must become a suspect.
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

// allDown reports whether the daemon has pods and all of them are on nodes that are not ready.
func (s *Snapshot) allDown() bool {
	return len(s.Pods) > 0 && !slices.ContainsFunc(s.Nodes, func(node *corev1.Node) bool {
		return nodes.IsReady(node) && len(s.Pods[node.Name]) > 0
	})
}
