package faults

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// checker sees every change as it is stored, and verifies the invariants. It
// shares no logic with the controllers, and imports only names from their
// packages.
//
// A controller is expected to know all of its own writes, and whatever others
// did before its horizon. The horizon is the start of the current reconcile,
// minus the most that a cache may lag.
type checker struct {
	store   *apiserver.Store
	now     func() time.Time
	journal *Journal
	faultProfile
	preparations
	freshness
	// reconciles counts the reconciles, and reconciling is the actor of the latest.
	reconciles  int
	reconciling string
	// jumps is the total distance that the manager's clock has jumped.
	jumps time.Duration
	// reconcileStart holds the start time of each Tack actor's latest
	// reconcile.
	reconcileStart map[string]time.Time
	// versions holds every state of each workload and node. nodes holds the
	// UIDs of the nodes.
	versions map[types.UID][]version
	nodes    []types.UID
	// settings holds every state of the history's only
	// ExtendedDaemonsetSetting.
	settings []version
	// controllers holds the last controller of each object, even if the object
	// is now an orphan.
	controllers map[types.UID]types.UID
	// origins holds the version of the replica set that each pod was created
	// from.
	origins map[types.UID]string
	// gone holds the time at which each object was deleted. held holds the time
	// since which a lifecycle hook has blocked each pod.
	gone, held map[types.UID]time.Time
	// orphaned holds the workloads that were deleted with --cascade=orphan.
	orphaned map[types.UID]bool
	// availability and health are keyed by memberOf.
	availability map[string]memberState
	health       map[string]health
	// podStates holds every state of each member's latest pod, and taken holds
	// the pods that a group has deleted or evicted.
	podStates map[string][]version
	taken     sets.Set[types.UID]
	grant     grant
	// deletedClones holds the active pods that a CloneSet has deleted.
	deletedClones sets.Set[types.UID]
	// expanders holds, by member, the StatefulSet that last spent budget on
	// expanding the member's claim.
	expanders map[string]types.UID
	// stops holds the container ID that each request has stopped, for each
	// container name.
	stops map[stop]string
	// hooked holds the IDs of the containers whose preStop hook has run.
	hooked map[string]bool

	// workloads holds every state of the workload, and of earlier workloads
	// with its name.
	workloads []version
	rollout   rollout
	// proven holds every revision that has been stable.
	proven sets.Set[string]
	// revisions maps the name of each revision to its versionOf.
	revisions map[string]string
	// requests holds the verb of each rollout request by its ID, until Tack has
	// handled the request.
	requests   map[string]v1alpha1.RolloutVerb
	answers    map[string]*answers
	readiness  map[string]*readiness
	placements map[string]placement
	// permits holds, by member and revision, how many members may be on the
	// revision when this member moves to it.
	permits map[string]map[string]int
	losses  []loss

	// disturbed is the last time that something changed whether a replacement
	// pod would be admitted.
	disturbed time.Time

	// lastChange is when any object last changed.
	lastChange time.Time
	// settled means that any further write is a violation.
	settled   bool
	violation *Violation
}

// version is the state of an object from a given time on. The object is nil
// once it has been deleted.
type version struct {
	from   time.Time
	object client.Object
}

func newChecker(cluster *simulation.Cluster, journal *Journal, faultProfile faultProfile) *checker {
	c := &checker{
		store: cluster.Store, now: cluster.Now, journal: journal, faultProfile: faultProfile,
		reconcileStart: map[string]time.Time{}, versions: map[types.UID][]version{},
		controllers: map[types.UID]types.UID{},
		origins:     map[types.UID]string{}, gone: map[types.UID]time.Time{},
		held: map[types.UID]time.Time{}, orphaned: map[types.UID]bool{},
		availability: map[string]memberState{}, expanders: map[string]types.UID{}, stops: map[stop]string{},
		health: map[string]health{}, podStates: map[string][]version{}, taken: sets.Set[types.UID]{},
		preparations: newPreparations(), freshness: freshness{
			samples: map[int64]time.Time{}, born: map[types.UID]time.Time{}, shown: map[string]time.Time{},
		},
		hooked:    map[string]bool{},
		revisions: map[string]string{}, requests: map[string]v1alpha1.RolloutVerb{}, answers: map[string]*answers{},
		proven: sets.New[string](), deletedClones: sets.Set[types.UID]{},
		readiness: map[string]*readiness{}, placements: map[string]placement{}, permits: map[string]map[string]int{},
	}
	cluster.Store.Subscribe(c.changed)
	return c
}

func (c *checker) fail(invariant Invariant, format string, args ...any) {
	if c.violation == nil {
		c.violation = &Violation{invariant, fmt.Sprintf(format, args...)}
		c.journal.closed = true
	}
}

func (c *checker) horizon(actor string) time.Time { return c.reconcileStart[actor].Add(-c.lag) }

// since returns the states that an object has had since the horizon, latest
// first, and whether the object has existed for all of that time.
func since[T client.Object](versions []version, horizon time.Time) (states []T, throughout bool) {
	throughout = true
	for _, v := range slices.Backward(versions) {
		if v.object == nil {
			throughout = false
		} else {
			states = append(states, v.object.(T))
		}
		if v.from.Before(horizon) {
			return states, throughout
		}
	}
	return states, false
}

func (c *checker) attempted(write apiserver.Write) {
	if c.settled && !write.DryRun {
		c.fail(Quiet, "%v", write)
	}
}

func (c *checker) changed(change apiserver.Change) {
	c.journal.add(entry{change: change})
	c.lastChange = c.now()
	object := change.Object()
	_, byTack := c.reconcileStart[change.Actor]
	if isForeign(object) || (change.Old != nil && isForeign(change.Old)) {
		if byTack {
			c.fail(HandsOff, "%s wrote to %T %s/%s", change.Actor, object, object.GetNamespace(), object.GetName())
		}
		return
	}
	if isPuller(object) {
		return
	}
	c.ownersChanged(change, byTack)
	c.noteDisturbance(change, byTack)
	if change.Actor == "rg" {
		c.groupWrote(change)
	}
	switch object := object.(type) {
	case *corev1.Pod:
		c.rememberPod(change, object, byTack)
		c.followHealth(change, object, byTack)
		c.podChanged(change, object, byTack)
		c.followPod(change, object, byTack)
	case *policyv1.PodDisruptionBudget:
		c.remember(change)
		if byTack {
			c.budgetChanged(change, object)
		}
	case *appsv1.ControllerRevision, *v1alpha1.ExtendedDaemonSetReplicaSet:
		c.revisionChanged(change, byTack)
	case *v1alpha1.ExtendedDaemonsetSetting:
		c.settings = append(c.settings, version{c.now(), change.New})
	case *corev1.PersistentVolumeClaim:
		c.claimChanged(change, object, byTack)
	case *request:
		c.requestChanged(object)
	case *corev1.Node:
		c.remember(change)
		c.nodeChanged(change, object)
	case *v1alpha1.StatefulSet, *v1alpha1.ExtendedDaemonSet, *v1alpha1.UnitedDeployment, *appsv1.DaemonSet,
		*appsv1.Deployment, *appsv1.StatefulSet, *v1alpha1.RolloutGroup, *v1alpha1.CloneSet:
		c.remember(change)
		if change.Actor == "ud" && subsetOf(object) != "" {
			c.subsetChanged(change)
		}
		if isWorkload(object) {
			c.workloadChanged(change, byTack)
		} else if subsetOf(object) != "" {
			c.followSubset(change)
		}
	}
}

// ownersChanged checks that Tack adopts nothing for an owner that was already
// gone when the reconcile began. The garbage collector would delete what a user
// has just orphaned.
func (c *checker) ownersChanged(change apiserver.Change, byTack bool) {
	object := change.Object()
	// An owner that is waiting for its dependents to be orphaned or deleted
	// counts as gone.
	_, isPod := object.(*corev1.Pod)
	goes := change.New == nil || (!isPod && object.GetDeletionTimestamp() != nil)
	if _, was := c.gone[object.GetUID()]; goes && !was {
		c.gone[object.GetUID()] = c.now()
	}
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return
	}
	c.controllers[object.GetUID()] = owner.UID
	switch object.(type) {
	case *corev1.PersistentVolumeClaim, *corev1.PodTemplate, *policyv1.PodDisruptionBudget:
		return // A claim or a budget gets an owner so that it is deleted, and a PodTemplate is only informational.
	}
	if !byTack || change.Old == nil || hasOwner(change.Old, owner.UID) {
		return
	}
	// A write cannot have a precondition on another object, so Tack is not to
	// blame for a later deletion.
	if at, gone := c.gone[owner.UID]; gone && !at.After(c.reconcileStart[change.Actor]) {
		c.fail(HandsOff, "%s gave %s to %s %s, which is gone", change.Actor, object.GetName(), owner.Kind, owner.Name)
	}
}

func hasOwner(object client.Object, uid types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.UID == uid
	})
}

func (c *checker) pod(name string) *corev1.Pod {
	return apiserver.Get[*corev1.Pod](c.store, client.ObjectKey{Namespace: namespace, Name: name})
}

// workloadOf returns the workload that a pod belongs to, or last belonged to.
func (c *checker) workloadOf(pod *corev1.Pod) types.UID {
	owner := c.controllers[pod.UID]
	if isInherited(pod) {
		return c.latestWorkload()
	}
	if pod.Labels[v1alpha1.LabelExtendedDaemonSet] != "" {
		return c.controllers[owner]
	}
	return owner
}

// isInherited reports whether a pod belongs to the DaemonSet that the workload
// replaces.
func isInherited(pod *corev1.Pod) bool { return pod.Labels["app"] == oldName }

func (c *checker) latestWorkload() types.UID {
	for _, v := range slices.Backward(c.workloads) {
		if v.object != nil {
			return v.object.GetUID()
		}
	}
	return ""
}

func (c *checker) rememberPod(change apiserver.Change, pod *corev1.Pod, byTack bool) {
	old, _ := change.Old.(*corev1.Pod)
	member := memberOf(pod)
	states := c.podStates[member]
	if old == nil {
		c.born[pod.UID] = c.now()
	}
	if old == nil || states[len(states)-1].object == nil || states[len(states)-1].object.GetUID() == pod.UID {
		c.podStates[member] = append(states, version{c.now(), change.New})
	}
	if byTack && old != nil && pods.IsActive(old) &&
		(change.New == nil || !pods.IsActive(pod) || versionOf(&old.Spec) != versionOf(&pod.Spec)) {
		c.replaced[pod.UID] = c.now()
		if change.Actor == "clone" && (change.New == nil || !pods.IsActive(pod)) {
			c.deletedClones.Insert(pod.UID)
		}
	}
}

func (c *checker) remember(change apiserver.Change) {
	uid := change.Object().GetUID()
	c.versions[uid] = append(c.versions[uid], version{c.now(), change.New})
}
