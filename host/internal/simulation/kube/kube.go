// Package kube models what Kubernetes does around Tack: the scheduler, the
// kubelets, the garbage collector, and the controllers of nodes, claims,
// quotas, PodDisruptionBudgets, Jobs, Deployments, StatefulSets and DaemonSets.
// The models read the store directly, and act instantly unless an option gives
// them a delay.
package kube

import (
	"net/netip"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/loop"
	"tack.dev/tack/host/internal/util/requeue"
)

// The actors that the models' changes carry.
const (
	Scheduler         = "kube-scheduler"
	Kubelet           = "kubelet"
	ControllerManager = "kube-controller-manager"
)

// Behavior is how a container behaves, from its start until its image changes.
type Behavior struct {
	// StartUp is how long it takes to become ready, and ShutDown to stop.
	StartUp, ShutDown time.Duration
	// Crashes puts the container in a crash loop. Unready lets it run without
	// ever becoming ready.
	Crashes, Unready bool
	// BreaksNodeAfter, if set, is how long the container runs before its node
	// turns NotReady, as with a bad network daemon. The kubelet keeps stopping,
	// starting and reporting pods. The node recovers once the pod has ended or
	// has another image.
	BreaksNodeAfter *time.Duration
}

// Options say how the nodes behave.
type Options struct {
	// Behavior is called when a container starts with a new image. By default a
	// container takes a second to start and a second to stop.
	Behavior func(*corev1.Pod, *corev1.Container) Behavior
	// NodeSkew, if set, is how far ahead a node's clock is.
	NodeSkew func(node string) time.Duration
	// MaxResize, if set, is the largest CPU request that a running container
	// can be resized to. The kubelet reports a larger request as infeasible.
	MaxResize *resource.Quantity
	// Expansion is how long a claim takes to grow.
	Expansion time.Duration
	// QuotaDelay is how long a quota takes to notice that a pod has gone.
	QuotaDelay time.Duration
	// Orphaning is how long the garbage collector takes to orphan each
	// dependent, while a finalizer keeps the owner. If it is zero, the delete
	// orphans all dependents at once.
	Orphaning time.Duration
	// DisruptionLag, if set, returns how long a change of a pod or of a
	// PodDisruptionBudget takes to reach the disruption controller. Meanwhile
	// the controller counts the pod as it was.
	DisruptionLag func() time.Duration
	// EvictionConflicts, if set, says whether a drain's write to a budget
	// conflicts with another. The API server then tries the same budget again
	// after 0.5 s, without another look at the pod or its labels.
	EvictionConflicts func() bool
	// Action is called when an attempt at an action or an undo begins, over HTTP
	// or as a Job. By default each attempt succeeds after a second.
	Action func(Action) ActionResult
}

// Models are the running models of one cluster.
type Models struct {
	loop    *loop.Loop
	store   *apiserver.Store
	options Options

	pods, claims, quotas, jobs *loop.Queue[client.ObjectKey]
	// workloads has the queue of each native controller, by kind.
	workloads map[string]*loop.Queue[client.ObjectKey]
	// nodeChanges has a single key, because any change of a node requeues every
	// pod.
	nodeChanges *loop.Queue[struct{}]
	// nodeReports has the nodes whose kubelet may have another condition to report.
	nodeReports *loop.Queue[string]
	// breakers holds, by node, the pods that keep the node from being ready.
	breakers map[string]sets.Set[types.UID]
	// finalizing has the objects that wait for their dependents to be deleted.
	finalizing map[types.UID]client.Object

	// daemons has the state of each DaemonSet that has been synced.
	daemons map[types.UID]*daemonState

	// disruptions is nil until there is a PodDisruptionBudget.
	disruptions *disruptionController

	scheduler scheduler
	runtimes  map[types.UID]*podRuntime
	jobRuns   map[types.UID]*jobRun
	// lastAddress is the IP address of the pod that started last.
	lastAddress netip.Addr
	// expansions holds the time at which each growing claim reaches its size.
	expansions map[types.UID]time.Time
	// hashes holds the original hashes of restored templates, by their
	// encoding.
	hashes map[string]string

	// paused are the components that a test has stopped, and postponed is the work that they have missed.
	paused    Components
	postponed []func()
}

// Start starts the models on a store, which must still be empty.
func Start(l *loop.Loop, store *apiserver.Store, options Options) *Models {
	if options.Behavior == nil {
		options.Behavior = func(*corev1.Pod, *corev1.Container) Behavior {
			return Behavior{StartUp: time.Second, ShutDown: time.Second}
		}
	}
	m := &Models{
		loop: l, store: store, options: options, scheduler: newScheduler(),
		runtimes: map[types.UID]*podRuntime{}, expansions: map[types.UID]time.Time{}, hashes: map[string]string{},
		breakers: map[string]sets.Set[types.UID]{}, finalizing: map[types.UID]client.Object{},
		jobRuns: map[types.UID]*jobRun{}, lastAddress: netip.AddrFrom4([4]byte{10, 0, 0, 0}),
		daemons: map[types.UID]*daemonState{},
	}
	store.OrphansByFinalizer = options.Orphaning > 0
	m.nodeReports = loop.NewQueue(l, loop.Event, m.reportNode)
	m.pods = newSyncQueue(m, Nodes, loop.Event, m.syncPod)
	m.claims = newSyncQueue(m, Storage, loop.Native, m.syncClaim)
	m.quotas = newSyncQueue(m, Quotas, loop.Event, m.syncQuota)
	m.jobs = newSyncQueue(m, Jobs, loop.Native, m.syncJob)
	m.workloads = map[string]*loop.Queue[client.ObjectKey]{
		"Deployment":  newSyncQueue(m, Workloads, loop.Native, m.syncDeployment),
		"StatefulSet": newSyncQueue(m, Workloads, loop.Native, m.syncStatefulSet),
		"DaemonSet":   newSyncQueue(m, Workloads, loop.Native, m.syncDaemonSet),
	}
	m.nodeChanges = loop.NewQueue(l, loop.Event, m.nodesChanged)
	store.Subscribe(m.changed)
	return m
}

// newSyncQueue returns a queue that calls sync for each queued object that
// still exists.
func newSyncQueue[T interface {
	client.Object
	comparable
}](m *Models, component Components, rank loop.Rank, sync func(T, *requeue.Time),
) *loop.Queue[client.ObjectKey] {
	var queue *loop.Queue[client.ObjectKey]
	queue = loop.NewQueue(m.loop, rank, func(key client.ObjectKey) time.Time {
		if m.paused&component != 0 {
			m.postponed = append(m.postponed, func() { queue.Add(key) })
			return time.Time{}
		}
		var next requeue.Time
		var none T
		if object := apiserver.Get[T](m.store, key); object != none {
			sync(object, &next)
		}
		return next.At()
	})
	return queue
}

func (m *Models) changed(change apiserver.Change) {
	m.collectGarbage(change)
	m.queueForOrphan(change)
	key := client.ObjectKeyFromObject(change.Object())
	switch object := change.Object().(type) {
	case *corev1.Pod:
		m.podChanged(change, object)
		m.recountQuotas(change)
		if m.disruptions != nil {
			m.disruptions.podChanged(change, object)
		}
	case *policyv1.PodDisruptionBudget:
		if change.Actor != ControllerManager {
			m.budgetChanged(key)
		}
	case *corev1.ResourceQuota:
		if change.Old == nil || change.Old.GetGeneration() != object.Generation {
			m.quotas.Add(key)
		}
		m.queueWorkloads()
	case *corev1.LimitRange:
		m.queueWorkloads()
	case *corev1.Node:
		m.scheduler.forgetNodes()
		clear(m.daemons)
		m.nodeChanges.Add(struct{}{})
	case *corev1.PersistentVolumeClaim:
		m.claims.Add(key)
		if change.Old == nil && object.Labels[v1alpha1.LabelInstanceID] != "" {
			m.nodeChanges.Add(struct{}{})
		}
	case *batchv1.Job:
		m.jobs.Add(key)
	case *appsv1.Deployment:
		m.workloads["Deployment"].Add(key)
	case *appsv1.StatefulSet:
		m.workloads["StatefulSet"].Add(key)
	case *appsv1.DaemonSet:
		if change.New == nil {
			delete(m.daemons, object.UID)
		}
		if change.Old == nil || change.Old.GetGeneration() != object.Generation {
			m.workloads["DaemonSet"].Add(key)
		}
	}
}

func (m *Models) podChanged(change apiserver.Change, pod *corev1.Pod) {
	m.noteDaemonPod(change.Old)
	m.noteDaemonPod(change.New)
	if change.New == nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		m.setBreaksNode(pod, false)
	}
	if change.New == nil {
		delete(m.runtimes, pod.UID)
		for _, claim := range claimsOf(pod) {
			m.claims.Add(client.ObjectKey{Namespace: pod.Namespace, Name: claim})
		}
	}
	if change.New == nil || change.Actor != Kubelet {
		m.pods.Add(client.ObjectKeyFromObject(pod))
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner != nil && owner.Kind == "ReplicaSet" {
		key := client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name}
		if set := apiserver.Get[*appsv1.ReplicaSet](m.store, key); set != nil {
			owner = metav1.GetControllerOfNoCopy(set)
		}
	}
	if owner != nil && owner.APIVersion == "apps/v1" && m.workloads[owner.Kind] != nil {
		m.workloads[owner.Kind].Add(client.ObjectKey{Namespace: pod.Namespace, Name: owner.Name})
	}
}

func (m *Models) nodesChanged(struct{}) time.Time {
	for _, pod := range apiserver.List[*corev1.Pod](m.store) {
		m.pods.Add(client.ObjectKeyFromObject(pod))
	}
	queueAll[*appsv1.DaemonSet](m, "DaemonSet")
	return time.Time{}
}

// stamp returns the current time, truncated to seconds as the API server stores
// it.
func (m *Models) stamp() metav1.Time { return metav1.NewTime(m.loop.Now().Truncate(time.Second)) }

// isAvailable reports whether a pod is available. It schedules a requeue if the
// pod is waiting only for minReadySeconds.
func (m *Models) isAvailable(pod *corev1.Pod, minReadySeconds int32, next *requeue.Time) bool {
	since, ready := pods.ReadySince(pod)
	return ready && pod.DeletionTimestamp == nil &&
		(minReadySeconds == 0 || next.Due(since.Add(time.Duration(minReadySeconds)*time.Second), m.loop.Now()))
}
