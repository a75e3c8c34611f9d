package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// Tack moves a member when it gives the member a pod or a template of another
// revision, or deletes a native DaemonSet's pod so that Kubernetes does.
//
// Tack may select a member long before it moves the member, and lowering a
// target does not undo a selection. So whenever Tack shows that it has selected
// a member, the member gets a permit for the limit at that moment. Status can
// therefore make the check earlier, but can never raise the limit. A member may
// always return to a revision that it has had.

// placement is the revision that a member has.
type placement struct {
	revision string
	since    time.Time
	// moved means that Tack moved the member to the revision during this
	// rollout.
	moved bool
	// filled says that the member had no pod or workload just before.
	filled bool
}

// revisionOf returns the revision of a pod, even if its node's resource
// override hides it.
func (c *checker) revisionOf(pod *corev1.Pod) string {
	if cpuOverrideOf(pod) != "" {
		return c.revisions[pod.Labels[v1alpha1.LabelReplicaSet]]
	}
	return versionOf(&pod.Spec)
}

// followPod records where a pod's revision runs and whether it has been ready.
// If the change is a move, followPod checks it.
func (c *checker) followPod(change apiserver.Change, pod *corev1.Pod, byTack bool) {
	old, _ := change.Old.(*corev1.Pod)
	member, revision := memberOf(pod), c.revisionOf(pod)
	if c.readiness[revision] == nil {
		c.readiness[revision] = &readiness{first: c.now(), ready: sets.Set[string]{}}
	}
	if pods.IsReady(pod) && pod.Status.ContainerStatuses[0].Image == pod.Spec.Containers[0].Image {
		c.readiness[revision].ready.Insert(member)
	}
	// The pod of a deleted workload is garbage collected at once.
	if _, gone := c.gone[c.workloadOf(pod)]; subsetOf(pod) != "" || pod.Labels[labelSet] != "" ||
		(gone && old == nil) {
		return
	}
	switch leaves := change.New == nil || pod.DeletionTimestamp != nil || hasEnded(pod); {
	case old == nil:
		c.place(change.Actor, member, revision, byTack)
	case old.DeletionTimestamp != nil || (hasEnded(old) && !byTack):
	case leaves && change.Actor == "ds":
		c.place(change.Actor, member, c.rollout.current, true)
	case leaves:
		delete(c.placements, member)
		if byTack {
			c.chosen(change.Actor, member)
		}
	case revision != c.revisionOf(old):
		// An in-place update may take two writes, and the state between them is
		// not a revision. The first write is then when Tack chooses the member.
		whole := revision == c.rollout.current || revision == c.rollout.stable
		if byTack && !whole {
			c.chosen(change.Actor, member)
		}
		c.place(change.Actor, member, revision, whole)
	case byTack && (pod.Annotations[annotationApproved] != old.Annotations[annotationApproved] ||
		pod.Labels[appsv1.StatefulSetRevisionLabel] != old.Labels[appsv1.StatefulSetRevisionLabel]):
		c.chosen(change.Actor, member)
	}
}

// annotationApproved marks a StatefulSet's pod that is approved for update, and
// waits for a lifecycle hook or a grace period.
const annotationApproved = "apps.tack.dev/released-to"

// followSubset is followPod for a subset's workload.
func (c *checker) followSubset(change apiserver.Change) {
	member := subsetOf(change.Object())
	if change.New == nil {
		delete(c.placements, member)
		return
	}
	revision := versionOf(&templateOf(change.New).Spec)
	if change.Old == nil || revision != versionOf(&templateOf(change.Old).Spec) {
		_, gone := c.gone[c.controllers[change.New.GetUID()]]
		c.place(change.Actor, member, revision, change.Actor == "ud" && !gone && !c.adoptsWithoutRevision(change))
	}
}

// adoptsWithoutRevision reports whether a subset's new set must adopt orphaned pods whose revision is
// gone, and has a partition that keeps all its pods as they are.
func (c *checker) adoptsWithoutRevision(change apiserver.Change) bool {
	set := change.New
	return replicasOf(set) != nil && change.Old == nil && !c.hasRevisions() &&
		partitionOf(set) >= int(*replicasOf(set)) &&
		slices.ContainsFunc(ownPods(c.store), func(pod *corev1.Pod) bool {
			return subsetOf(pod) == subsetOf(set) && len(pod.OwnerReferences) == 0
		})
}

// place records a member's new revision. If Tack moved the member, place checks
// that the move was allowed.
func (c *checker) place(actor, member, revision string, moved bool) {
	was, existed := c.placements[member]
	c.placements[member] = placement{revision, c.now(), moved || (was.moved && was.revision == revision), !existed}
	if r := &c.rollout; moved && r.stable != "" && revision != r.stable {
		allowed := c.permits[member][revision]
		if revision == r.current {
			allowed = max(allowed, c.limit(actor, member))
		}
		if actor == "clone" && !existed {
			allowed = c.allowedClones(actor, c.pod(member), revision)
		}
		if on := c.membersOn(actor, member, revision); len(on) > allowed {
			c.fail(Containment, "%s moved %s to %s, which makes %v where %d are allowed",
				actor, member, revision, on, allowed)
		}
	}
	if moved {
		clear(c.permits[member])
	}
	// Tack never recreates a native DaemonSet's pod, so it needs no permit to
	// return to a revision.
	if actor != "ds" {
		c.permitsOf(member)[revision] = unlimited
	}
}

func (c *checker) permitsOf(member string) map[string]int {
	if c.permits[member] == nil {
		c.permits[member] = map[string]int{}
	}
	return c.permits[member]
}

// membersOn returns member and the other members that Tack must know to be on
// the revision. Pods that Kubernetes created for a native DaemonSet count too.
func (c *checker) membersOn(actor, member, revision string) []string {
	on, specs := []string{member}, c.specs(actor)
	for other, p := range c.placements {
		known := p.moved || (actor == "ds" && p.since.Before(c.horizon(actor)))
		unwanted := func(spec client.Object) bool { return !c.wants(actor, spec, other) }
		if other != member && p.revision == revision && known && !slices.ContainsFunc(specs, unwanted) {
			on = append(on, other)
		}
	}
	slices.Sort(on)
	return on
}

// wants reports whether a spec has a member. A daemon's members are the ready
// nodes and the nodes that its current revision has lost.
func (c *checker) wants(actor string, spec client.Object, member string) bool {
	switch o := spec.(type) {
	case *v1alpha1.StatefulSet:
		return slices.Contains(membersOf(o), member)
	case *v1alpha1.CloneSet:
		return c.isReplica(actor, o, member)
	case *v1alpha1.UnitedDeployment:
		return slices.ContainsFunc(o.Spec.Topology.Subsets, func(s v1alpha1.Subset) bool { return s.Name == member })
	}
	return c.stayedUp(actor, member) || slices.Contains(c.countedLosses(actor), member)
}

// limit returns how many members may be on the current revision if the given
// member is among them. It uses the most lenient spec that the reconcile can
// have seen. A CloneSet's new pod has no name yet, and is given as "".
func (c *checker) limit(actor, member string) (limit int) {
	if c.rollout.stoppedBy != "" {
		return 0
	}
	for _, spec := range c.specs(actor) {
		limit = max(limit, c.limitUnder(actor, spec, member))
	}
	return limit
}

func (c *checker) limitUnder(actor string, spec client.Object, member string) int {
	r, canary, limit := &c.rollout, canaryIn(spec), unlimited
	// The pod on a NotReady node is replaced without the select hook or the
	// budget. The select hook is also skipped for a member that has no pod and
	// no stable revision to start on.
	placed, exists := c.placements[member]
	rescue := member == "" || (isDaemon(spec) && !c.stayedUp(actor, member)) ||
		(!isDaemon(spec) && (placed.filled || !exists) && !c.hasRevisions())
	switch {
	case isSwitchedOff(spec) && canary == nil, c.lossesUseBudget(actor, spec):
		return 0
	case canary == nil && !rescue && c.permits[member][r.current] == 0 && !c.isSelected(actor, spec, member):
		return 0
	case canary != nil && (isSwitchedOff(spec) || (r.inCanary && !r.promoted)):
		limit = canary.Replicas.IntValue()
	}
	// A partition keeps the lowest ordinals on the old revision, unless
	// something else sets the order.
	set, ordered := spec.(*v1alpha1.StatefulSet)
	if partition := partitionOf(spec); partition > 0 && (!ordered || slices.Index(membersOf(set), member) < partition) {
		limit = max(int(*replicasOf(spec))-partition, 0)
	}
	if !r.promoted {
		limit = min(limit, c.judgesAllow(actor, spec))
	}
	return limit
}

// chosen gives a member a permit for the current revision.
func (c *checker) chosen(actor, member string) {
	if permit := c.permitsOf(member); permit[c.rollout.current] != unlimited {
		permit[c.rollout.current] = max(permit[c.rollout.current], c.limit(actor, member))
	}
}

// membersStored gives permits to the members that a stored rollout approves.
func (c *checker) membersStored(actor string, members map[string][]string) {
	for revision, names := range members {
		if c.revisions[revision] != c.rollout.current {
			continue
		}
		for _, text := range names {
			for _, member := range membersIn(text) {
				c.chosen(actor, member)
			}
		}
	}
}

// membersIn expands an ordinal or a range of them. Anything else is a member's name.
func membersIn(text string) (members []string) {
	from, to, isRange := strings.Cut(text, "-")
	first, err := strconv.Atoi(from)
	if err != nil {
		return []string{text}
	}
	last := first
	if isRange {
		last, err = strconv.Atoi(to)
		must(err)
	}
	for ordinal := first; ordinal <= last; ordinal++ {
		members = append(members, fmt.Sprint(name, "-", ordinal))
	}
	return members
}
