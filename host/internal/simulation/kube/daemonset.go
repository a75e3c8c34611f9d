package kube

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// nodeIndex lists each pod under daemon.NodeOf.
const nodeIndex = "node"

// daemonState is what one sync of a DaemonSet leaves for the next, so that a sync costs as much as what has
// changed. It holds for one generation, and is dropped when any node changes.
type daemonState struct {
	generation int64
	hash       string
	// due names the nodes that the next sync must look at.
	due sets.Set[string]
	// counts has each node's part of the total.
	counts map[string]daemonCounts
	total  daemonCounts
}

type daemonCounts struct{ desired, current, ready, available, updated int }

func (c *daemonCounts) add(other daemonCounts, sign int) {
	c.desired += sign * other.desired
	c.current += sign * other.current
	c.ready += sign * other.ready
	c.available += sign * other.available
	c.updated += sign * other.updated
}

// noteDaemonPod makes a pod's node due for each DaemonSet that owns the pod. The object may be nil.
func (m *Models) noteDaemonPod(object client.Object) {
	if pod, ok := object.(*corev1.Pod); ok {
		for _, owner := range pod.OwnerReferences {
			if state := m.daemons[owner.UID]; state != nil {
				state.due.Insert(daemon.NodeOf(pod))
			}
		}
	}
}

// daemonStateOf returns what the last sync has left if that still holds, and otherwise a state in which every
// node is due.
func (m *Models) daemonStateOf(ds *appsv1.DaemonSet, hash string) *daemonState {
	if state := m.daemons[ds.UID]; state != nil && state.generation == ds.Generation && state.hash == hash {
		return state
	}
	state := &daemonState{
		generation: ds.Generation, hash: hash, due: sets.Set[string]{}, counts: map[string]daemonCounts{},
	}
	m.daemons[ds.UID] = state
	for _, node := range apiserver.List[*corev1.Node](m.store) {
		state.due.Insert(node.Name)
	}
	for _, pod := range apiserver.Owned[*corev1.Pod](m.store, ds.UID) {
		state.due.Insert(daemon.NodeOf(pod))
	}
	return state
}

// syncDaemonSet keeps one pod on each eligible node. It never updates a pod,
// because Tack requires the OnDelete strategy.
func (m *Models) syncDaemonSet(ds *appsv1.DaemonSet, next *requeue.Time) {
	placement, err := daemon.NewPlacement(&ds.Spec.Template.Spec, nil)
	if err != nil || ds.DeletionTimestamp != nil {
		return
	}
	adopt[*appsv1.ControllerRevision](m, ds, "DaemonSet", ds.Spec.Selector, nil)
	adopt[*corev1.Pod](m, ds, "DaemonSet", ds.Spec.Selector, nil)
	state := m.daemonStateOf(ds, m.syncRevision(ds, "DaemonSet", &ds.Spec.Template))
	due := sets.List(state.due)
	state.due = sets.Set[string]{}

	var homeless []*corev1.Pod
	for _, name := range due {
		node, present := m.store.Node(name), m.daemonsOn(name, ds)
		if node == nil {
			homeless = append(homeless, present...)
			continue
		}
		counts := m.syncDaemonNode(ds, state.hash, name, placement.Fit(node), present, next)
		state.total.add(state.counts[name], -1)
		state.total.add(counts, 1)
		state.counts[name] = counts
		// No change to a pod tells that admission would now accept one, or that minReadySeconds have passed.
		if counts.current < counts.desired || counts.available < counts.ready {
			state.due.Insert(name)
		}
	}
	slices.SortFunc(homeless, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	for _, pod := range homeless {
		if pod.Spec.NodeName == "" {
			m.store.Delete(ControllerManager, pod)
		}
	}

	total := state.total
	status := appsv1.DaemonSetStatus{
		ObservedGeneration: ds.Generation, DesiredNumberScheduled: int32(total.desired),
		CurrentNumberScheduled: int32(total.current), UpdatedNumberScheduled: int32(total.updated),
		NumberReady: int32(total.ready), NumberAvailable: int32(total.available),
		NumberUnavailable: int32(total.desired - total.available),
	}
	if !reflect.DeepEqual(status, ds.Status) {
		reported := *ds
		reported.Status = status
		m.store.Put(ControllerManager, &reported)
	}
}

// daemonsOn returns a DaemonSet's pods on a node, in the order of daemon.ByNode.
func (m *Models) daemonsOn(node string, ds *appsv1.DaemonSet) []*corev1.Pod {
	table := m.store.Table(reflect.TypeFor[*corev1.Pod]())
	table.AddIndex(nodeIndex, func(pod client.Object) []string { return []string{daemon.NodeOf(pod.(*corev1.Pod))} })
	isOwner := func(owner metav1.OwnerReference) bool { return owner.UID == ds.UID }
	owned := slices.DeleteFunc(apiserver.Indexed[*corev1.Pod](table, nodeIndex, node), func(pod *corev1.Pod) bool {
		return !slices.ContainsFunc(pod.OwnerReferences, isOwner)
	})
	return daemon.ByNode(owned)[node]
}

// syncDaemonNode deletes and creates the pods of one node, and counts them as they were before.
func (m *Models) syncDaemonNode(
	ds *appsv1.DaemonSet, hash, node string, fit daemon.Fit, present []*corev1.Pod, next *requeue.Time,
) daemonCounts {
	for i, pod := range present {
		if fit == daemon.Excluded || i > 0 || !pods.IsActive(pod) {
			m.store.Delete(ControllerManager, pod)
		}
	}
	if fit != daemon.Eligible {
		return daemonCounts{}
	}
	if len(present) == 0 {
		m.addDaemon(ds, node, hash)
		return daemonCounts{desired: 1}
	}
	return daemonCounts{
		desired: 1, current: 1, ready: count(pods.IsReady(present[0])),
		available: count(m.isAvailable(present[0], ds.Spec.MinReadySeconds, next)),
		updated:   count(present[0].Labels[appsv1.DefaultDaemonSetUniqueLabelKey] == hash),
	}
}

func (m *Models) addDaemon(ds *appsv1.DaemonSet, node, hash string) {
	metadata := ownedBy(ds, "DaemonSet", &ds.Spec.Template, appsv1.DefaultDaemonSetUniqueLabelKey, hash)
	pod := newPod(metadata, &ds.Spec.Template)
	pod.Labels["pod-template-generation"] = ds.Annotations[appsv1.DeprecatedTemplateGeneration]
	pod.Spec.Tolerations, pod.Spec.Affinity = daemon.Tolerations(&pod.Spec), pod.Spec.Affinity.DeepCopy()
	daemon.Pin(&pod.Spec, node)
	m.addPod(pod)
}
