package kube

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// Drainer is the actor that cordons nodes, and that evicts pods in Evict and Drain.
const Drainer = "drain"

const (
	// drainRetry is how long kubectl waits after a refused eviction.
	drainRetry = 5 * time.Second
	// conflictRetry is how long the API server waits after its write to a budget has conflicted.
	conflictRetry = 500 * time.Millisecond
)

// Evict asks once for the eviction of a pod. It returns a 429 if the pod's PodDisruptionBudget allows no
// disruption, and a 500 if the pod has several budgets.
func (m *Models) Evict(pod client.ObjectKey) error {
	eviction, err := m.store.BeginEviction(Drainer, pod, client.DeleteOptions{})
	if err != nil {
		return err
	}
	return eviction.Finish()
}

// SetCordoned cordons or uncordons a node. It does nothing if there is no such node.
func (m *Models) SetCordoned(name string, cordoned bool) {
	if node := m.store.Node(name); node != nil && node.Spec.Unschedulable != cordoned {
		next := *node
		next.Spec.Unschedulable = cordoned
		m.store.Put(Drainer, &next)
	}
}

// Drain is a run of `kubectl drain --ignore-daemonsets --force`.
type Drain struct {
	// Refused, if set, is called each time that an eviction fails.
	Refused func(pod client.ObjectKey, err error)
	// Evicted, if set, is called for each pod that an eviction deletes, with the pod as it was just before.
	Evicted func(*corev1.Pod)

	models *Models
	// pods are those that the node had when it was cordoned, and pending counts the evictions that go on.
	pods    []*corev1.Pod
	pending int
	err     error
	stopped bool
}

// Drain cordons a node at once, and evicts its pods as time passes. It repeats a refused eviction every 5 s,
// and gives up on a pod after any other error. Like kubectl, it evicts by name, so it can also take the
// successor of a pod that has gone meanwhile. The node stays cordoned.
func (m *Models) Drain(node string) *Drain {
	m.SetCordoned(node, true)
	d := &Drain{models: m}
	for _, pod := range apiserver.List[*corev1.Pod](m.store) {
		owner := metav1.GetControllerOfNoCopy(pod)
		if pod.Spec.NodeName == node && (owner == nil || owner.Kind != "DaemonSet") {
			d.pods = append(d.pods, pod)
			d.pending++
			m.loop.After(0, func() { d.evict(client.ObjectKeyFromObject(pod)) })
		}
	}
	return d
}

func (d *Drain) evict(pod client.ObjectKey) {
	if d.stopped {
		return
	}
	m := d.models
	switch eviction, err := m.store.BeginEviction(Drainer, pod, client.DeleteOptions{}); {
	case err != nil:
		d.answered(pod, err)
	case eviction.SpendsBudget() && m.options.EvictionConflicts != nil && m.options.EvictionConflicts():
		m.loop.After(conflictRetry, func() { d.finish(pod, eviction) })
	default:
		d.finish(pod, eviction)
	}
}

func (d *Drain) finish(key client.ObjectKey, eviction *apiserver.Eviction) {
	pod := apiserver.Get[*corev1.Pod](d.models.store, key)
	err := eviction.Finish()
	if err == nil && pod.DeletionTimestamp == nil && d.Evicted != nil {
		d.Evicted(pod)
	}
	d.answered(key, err)
}

func (d *Drain) answered(pod client.ObjectKey, err error) {
	err = client.IgnoreNotFound(err)
	if err != nil && d.Refused != nil {
		d.Refused(pod, err)
	}
	if apierrors.IsTooManyRequests(err) {
		d.models.loop.After(drainRetry, func() { d.evict(pod) })
		return
	}
	d.pending--
	if err != nil {
		d.err = errors.Join(d.err, fmt.Errorf("evict pod %s: %w", pod.Name, err))
	}
}

// Stop interrupts the drain. An eviction that the API server is still working on may yet succeed.
func (d *Drain) Stop() { d.stopped = true }

// Left names the node's pods that still exist.
func (d *Drain) Left() (names []string) {
	for _, pod := range d.pods {
		if d.models.store.Exists(pod.UID) {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Done reports whether the drain has succeeded: no eviction is being repeated, and the node's pods are gone.
func (d *Drain) Done() bool {
	return d.pending == 0 && d.err == nil &&
		!slices.ContainsFunc(d.pods, func(pod *corev1.Pod) bool { return d.models.store.Exists(pod.UID) })
}

// Err returns the errors after which the drain has given up on a pod.
func (d *Drain) Err() error { return d.err }
