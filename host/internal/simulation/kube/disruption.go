package kube

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/loop"
	"tack.dev/tack/host/internal/util/requeue"
)

// disruptedFor is how long a pod that is never deleted stays in a budget's status.disruptedPods.
const disruptedFor = 2 * time.Minute

// disruptionController keeps the status of PodDisruptionBudgets. It starts with the first budget, so a cluster
// without budgets pays nothing for it.
type disruptionController struct {
	*Models
	queue *loop.Queue[client.ObjectKey]
	// seen is the controller's cache of pods, and lastArrival is when the latest change reaches it.
	seen        apiserver.Table
	lastArrival time.Time
}

func (m *Models) budgetChanged(key client.ObjectKey) {
	if m.disruptions == nil {
		m.disruptions = &disruptionController{Models: m}
		m.disruptions.queue = newSyncQueue(m, Disruptions, loop.Native, m.disruptions.sync)
		for _, pod := range apiserver.List[*corev1.Pod](m.store) {
			m.disruptions.seen.Put(client.ObjectKeyFromObject(pod), pod)
		}
	}
	if lag := m.options.DisruptionLag; lag != nil {
		m.loop.After(lag(), func() { m.disruptions.queue.Add(key) })
	} else {
		m.disruptions.queue.Add(key)
	}
}

// podChanged updates the cache. Like Kubernetes, it queues only the budgets that select the pod as it is now,
// so a budget goes on counting a pod that has lost a label until something else queues that budget.
func (c *disruptionController) podChanged(change apiserver.Change, pod *corev1.Pod) {
	arrive := func() {
		c.seen.Put(client.ObjectKeyFromObject(pod), change.New)
		for _, pdb := range c.store.BudgetsOf(pod) {
			c.queue.Add(client.ObjectKeyFromObject(pdb))
		}
	}
	if c.options.DisruptionLag == nil {
		arrive()
		return
	}
	if at := c.loop.Now().Add(c.options.DisruptionLag()); at.After(c.lastArrival) {
		c.lastArrival = at
	}
	c.loop.At(c.lastArrival, arrive)
}

func (c *disruptionController) sync(pdb *policyv1.PodDisruptionBudget, next *requeue.Time) {
	var covered []*corev1.Pod
	selector := c.store.SelectorOf(pdb)
	for _, object := range c.seen.All() {
		if pod := object.(*corev1.Pod); pod.Namespace == pdb.Namespace && selector.Matches(labels.Set(pod.Labels)) {
			covered = append(covered, pod)
		}
	}
	status := pdb.Status
	expected, desired, err := c.expectations(&pdb.Spec, covered)
	if err != nil {
		// The rest of the status stays as it was, including observedGeneration.
		status.DisruptionsAllowed = 0
	} else {
		status.ObservedGeneration, status.ExpectedPods, status.DesiredHealthy = pdb.Generation, expected, desired
		c.countHealthy(&status, covered, next)
	}
	apiserver.SetDisruptionAllowed(&status, err, c.stamp())
	if !equality.Semantic.DeepEqual(&status, &pdb.Status) {
		reported := *pdb
		reported.Status = status
		c.store.Put(ControllerManager, &reported)
	}
}

// countHealthy sets the counts of healthy pods and of allowed disruptions, and prunes disruptedPods. Entries go
// by name, so a pod inherits the entry of a predecessor whose deletion the controller has missed.
func (c *disruptionController) countHealthy(
	status *policyv1.PodDisruptionBudgetStatus, covered []*corev1.Pod, next *requeue.Time,
) {
	listed := status.DisruptedPods
	status.CurrentHealthy, status.DisruptionsAllowed, status.DisruptedPods = 0, 0, nil
	for _, pod := range covered {
		switch since, disrupted := listed[pod.Name]; {
		case pod.DeletionTimestamp != nil:
		case disrupted && !next.Due(since.Add(disruptedFor), c.loop.Now()):
			if status.DisruptedPods == nil {
				status.DisruptedPods = map[string]metav1.Time{}
			}
			status.DisruptedPods[pod.Name] = since
		case pods.IsReady(pod):
			status.CurrentHealthy++
		}
	}
	if status.ExpectedPods > 0 {
		status.DisruptionsAllowed = max(status.CurrentHealthy-status.DesiredHealthy, 0)
	}
}

// expectations returns how many pods a budget should have, and how many of them must be healthy.
func (m *Models) expectations(
	spec *policyv1.PodDisruptionBudgetSpec, covered []*corev1.Pod,
) (expected, desired int32, err error) {
	limit := spec.MaxUnavailable
	switch {
	case limit != nil:
	case spec.MinAvailable == nil:
		return 0, 0, nil
	case spec.MinAvailable.Type == intstr.Int:
		return int32(len(covered)), spec.MinAvailable.IntVal, nil
	default:
		limit = spec.MinAvailable
	}
	if expected, err = m.totalScale(covered); err != nil {
		return 0, 0, err
	}
	scaled, err := intstr.GetScaledValueFromIntOrPercent(limit, int(expected), true)
	if spec.MaxUnavailable != nil {
		return expected, max(expected-int32(scaled), 0), err
	}
	return expected, int32(scaled), err
}

// totalScale adds up the replicas of the pods' controllers. A pod without a controller adds nothing.
func (m *Models) totalScale(covered []*corev1.Pod) (total int32, err error) {
	seen, counted := sets.Set[types.UID]{}, sets.Set[types.UID]{}
	for _, pod := range covered {
		reference := metav1.GetControllerOfNoCopy(pod)
		if reference == nil || seen.Has(reference.UID) {
			continue
		}
		seen.Insert(reference.UID)
		owner := m.controllerOf(pod)
		if set, ok := owner.(*appsv1.ReplicaSet); ok && metav1.GetControllerOfNoCopy(set) != nil {
			owner = m.controllerOf(set)
		}
		if owner == nil {
			return 0, fmt.Errorf("the controller of pod %s does not exist", pod.Name)
		}
		replicas, scales := scaleOf(owner)
		if !scales {
			return 0, fmt.Errorf("a %s has no scale subresource", reference.Kind)
		}
		if !counted.Has(owner.GetUID()) {
			counted.Insert(owner.GetUID())
			total += replicas
		}
	}
	return total, nil
}

// controllerOf returns the stored controller of an object that has a reference to one, or nil.
func (m *Models) controllerOf(object client.Object) client.Object {
	reference := metav1.GetControllerOfNoCopy(object)
	blank, _ := apiserver.Scheme().New(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	wanted, known := blank.(client.Object)
	if !known {
		return nil
	}
	wanted.SetNamespace(object.GetNamespace())
	wanted.SetName(reference.Name)
	if owner := m.store.Latest(wanted); owner != nil && owner.GetUID() == reference.UID {
		return owner
	}
	return nil
}

// scaleOf returns what an object's scale subresource reports, or false if it has none.
func scaleOf(object client.Object) (int32, bool) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return ptr.Deref(o.Spec.Replicas, 1), true
	case *appsv1.ReplicaSet:
		return ptr.Deref(o.Spec.Replicas, 1), true
	case *appsv1.StatefulSet:
		return ptr.Deref(o.Spec.Replicas, 1), true
	case *v1alpha1.ExtendedDaemonSetReplicaSet:
		return o.Spec.Replicas, true
	}
	if kind, parts := kinds.Inspect(object); kind != nil && parts.Replicas != nil {
		return ptr.Deref(*parts.Replicas, 1), true
	}
	return 0, false
}
