package faults

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// checker sees every change as it is stored. It shares no arithmetic with the
// controllers, and takes only names from their packages.
//
// A controller answers for all of its own writes, and for what others did before
// its horizon: the start of its pass, less the most that a cache may lag.
type checker struct {
	store   *apiserver.Store
	now     func() time.Time
	journal *Journal
	climate
	// jumps is how far the manager's clock has been set, in all.
	jumps time.Duration
	// passes has when the latest pass of each of Tack's actors began.
	passes map[string]time.Time
	// versions has every state of each workload and node, and nodes their UIDs.
	versions map[types.UID][]version
	nodes    []types.UID
	// settings has every state of the one ExtendedDaemonsetSetting.
	settings []version
	// controllers has the last controller of each object, which an orphan has lost.
	controllers map[types.UID]types.UID
	// origins has the version of the replica set that each pod was made from.
	origins map[types.UID]string
	// gone has when each object went, and held since when its hook holds each pod.
	gone, held map[types.UID]time.Time
	// orphaned has the workloads that were deleted with --cascade=orphan.
	orphaned map[types.UID]bool
	// slots are by the name of a daemon's node, and else by that of the pod.
	slots map[string]slot
	// expanders has, by slot, the set that last spent budget on expanding its claim.
	expanders map[string]types.UID
	// stops has the instance that each request has stopped of each container.
	stops map[stop]string
	// hooked has the instances whose preStop hook has been run.
	hooked map[string]bool

	// workloads has every state of the workload and of its namesakes.
	workloads []version
	rollout   rollout
	// proven has every revision that has been stable.
	proven sets.Set[string]
	// revisions has the version that each revision holds, by its name.
	revisions map[string]string
	// requests has the verb of each request by its id, until Tack has dealt with it.
	requests map[string]v1alpha1.RolloutVerb
	answers  map[string]*answers
	proofs   map[string]*proof
	members  map[string]placement
	// permits has, by member and revision, how many members may be there with it.
	permits map[string]map[string]int
	losses  []loss

	// disturbed is when something last changed what a successor would meet.
	disturbed time.Time

	// settled says that nothing more may be written.
	settled   bool
	violation *Violation
}

// version is an object from some time on. It is nil once that is gone.
type version struct {
	from   time.Time
	object client.Object
}

func newChecker(cluster *simulation.Cluster, journal *Journal, climate climate) *checker {
	c := &checker{
		store: cluster.Store, now: cluster.Now, journal: journal, climate: climate,
		passes: map[string]time.Time{}, versions: map[types.UID][]version{}, controllers: map[types.UID]types.UID{},
		origins: map[types.UID]string{}, gone: map[types.UID]time.Time{},
		held: map[types.UID]time.Time{}, orphaned: map[types.UID]bool{},
		slots: map[string]slot{}, expanders: map[string]types.UID{}, stops: map[stop]string{}, hooked: map[string]bool{},
		revisions: map[string]string{}, requests: map[string]v1alpha1.RolloutVerb{}, answers: map[string]*answers{},
		proven: sets.New[string](),
		proofs: map[string]*proof{}, members: map[string]placement{}, permits: map[string]map[string]int{},
	}
	cluster.Store.Subscribe(c.changed)
	return c
}

func (c *checker) fail(promise Promise, format string, args ...any) {
	if c.violation == nil {
		c.violation, c.journal.closed = &Violation{promise, fmt.Sprintf(format, args...)}, true
	}
}

func (c *checker) horizon(actor string) time.Time { return c.passes[actor].Add(-c.lag) }

// since returns the states that an object has had from the horizon on, latest
// first, and whether it has been there all that time.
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
	object := change.Object()
	_, byTack := c.passes[change.Actor]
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
	switch object := object.(type) {
	case *corev1.Pod:
		c.podChanged(change, object, byTack)
		c.followPod(change, object, byTack)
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
	case *v1alpha1.StatefulSet, *v1alpha1.ExtendedDaemonSet, *v1alpha1.UnitedDeployment, *appsv1.DaemonSet, *appsv1.Deployment, *appsv1.StatefulSet:
		if c.remember(change); change.Actor == "ud" && subsetOf(object) != "" {
			c.subsetChanged(change)
		}
		if isWorkload(object) {
			c.workloadChanged(change, byTack)
		} else if subsetOf(object) != "" {
			c.followSubset(change)
		}
	}
}

// ownersChanged checks that Tack gives nothing to an owner that was gone when the
// pass began. The garbage collector would take what a person has just orphaned.
func (c *checker) ownersChanged(change apiserver.Change, byTack bool) {
	object := change.Object()
	// An owner that waits for its dependents to be orphaned or deleted is as good as gone.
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
	case *corev1.PersistentVolumeClaim, *corev1.PodTemplate:
		return // A claim gets an owner in order to go, and a PodTemplate is only a notice.
	}
	if !byTack || change.Old == nil || hasOwner(change.Old, owner.UID) {
		return
	}
	// No write can have another object as its precondition, so a later deletion is no fault.
	if at, gone := c.gone[owner.UID]; gone && !at.After(c.passes[change.Actor]) {
		c.fail(HandsOff, "%s gave %s to %s %s, which is gone", change.Actor, object.GetName(), owner.Kind, owner.Name)
	}
}

func hasOwner(object client.Object, uid types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == uid })
}

func (c *checker) pod(name string) *corev1.Pod {
	return apiserver.Get[*corev1.Pod](c.store, client.ObjectKey{Namespace: namespace, Name: name})
}

// workloadOf returns the workload that a pod belongs to, or last did.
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

// isInherited reports whether a pod is of the DaemonSet that the workload takes over from.
func isInherited(pod *corev1.Pod) bool { return pod.Labels["app"] == oldName }

func (c *checker) latestWorkload() types.UID {
	for _, v := range slices.Backward(c.workloads) {
		if v.object != nil {
			return v.object.GetUID()
		}
	}
	return ""
}

func (c *checker) remember(change apiserver.Change) {
	uid := change.Object().GetUID()
	c.versions[uid] = append(c.versions[uid], version{c.now(), change.New})
}
