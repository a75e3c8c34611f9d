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
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// A member is a StatefulSet's slot, a daemon's node or a subset. Tack moves one when
// it gives it a pod or a template of another revision, or deletes a native DaemonSet's
// pod for Kubernetes to do that.
//
// Tack may decide on a move well before it makes it, and lowering a target takes nothing
// back. So whenever Tack shows that it has chosen a member, the member gets a permit for
// what is allowed at that moment. Status can thus bring the check forward, but never raise
// the limit. A member that has had a revision may return on it.

// placement is the revision that a member has.
type placement struct {
	revision string
	since    time.Time
	// moved says that Tack has put it there, in this rollout.
	moved bool
	// filled says that the member had no pod or workload just before.
	filled bool
}

// revisionOf returns the revision of a pod, which its node's resources may hide.
func (c *checker) revisionOf(pod *corev1.Pod) string {
	if tailoringOf(pod) != "" {
		return c.revisions[pod.Labels[v1alpha1.LabelReplicaSet]]
	}
	return versionOf(&pod.Spec)
}

// followPod keeps track of what a pod's revision has shown and where it runs, and
// checks the move if the change is one.
func (c *checker) followPod(change apiserver.Change, pod *corev1.Pod, byTack bool) {
	old, _ := change.Old.(*corev1.Pod)
	member, revision := slotOf(pod), c.revisionOf(pod)
	if c.proofs[revision] == nil {
		c.proofs[revision] = &proof{first: c.now(), ready: sets.Set[string]{}}
	}
	if pods.IsReady(pod) && pod.Status.ContainerStatuses[0].Image == pod.Spec.Containers[0].Image {
		c.proofs[revision].ready.Insert(member)
	}
	// The pod of a workload that is deleted is collected at once.
	if _, gone := c.gone[c.workloadOf(pod)]; subsetOf(pod) != "" || (gone && old == nil) {
		return
	}
	switch leaves := change.New == nil || pod.DeletionTimestamp != nil || hasEnded(pod); {
	case old == nil:
		c.place(change.Actor, member, revision, byTack)
	case old.DeletionTimestamp != nil || (hasEnded(old) && !byTack):
	case leaves && change.Actor == "ds":
		c.place(change.Actor, member, c.rollout.current, true)
	case leaves:
		if delete(c.members, member); byTack {
			c.chosen(change.Actor, member)
		}
	case revision != c.revisionOf(old):
		// An update in place may take two writes, and what lies between is no revision.
		c.place(change.Actor, member, revision, revision == c.rollout.current || revision == c.rollout.stable)
	case byTack && (pod.Annotations[annotationReleased] != old.Annotations[annotationReleased] ||
		pod.Labels[appsv1.StatefulSetRevisionLabel] != old.Labels[appsv1.StatefulSetRevisionLabel]):
		c.chosen(change.Actor, member)
	}
}

// annotationReleased marks a StatefulSet's pod that waits for a hook or a grace period.
const annotationReleased = "apps.tack.dev/released-to"

// followSubset is followPod for a subset's workload.
func (c *checker) followSubset(change apiserver.Change) {
	member := subsetOf(change.Object())
	if change.New == nil {
		delete(c.members, member)
		return
	}
	revision := versionOf(&templateOf(change.New).Spec)
	if change.Old == nil || revision != versionOf(&templateOf(change.Old).Spec) {
		_, gone := c.gone[c.controllers[change.New.GetUID()]]
		c.place(change.Actor, member, revision, change.Actor == "ud" && !gone)
	}
}

// place notes that a member has got a revision, and checks that if Tack has moved it.
func (c *checker) place(actor, member, revision string, moved bool) {
	was, existed := c.members[member]
	c.members[member] = placement{revision, c.now(), moved || (was.moved && was.revision == revision), !existed}
	if r := &c.rollout; moved && r.stable != "" && revision != r.stable {
		allowed := c.permits[member][revision]
		if revision == r.current {
			allowed = max(allowed, c.limit(actor, member))
		}
		if on := c.membersOn(actor, member, revision); len(on) > allowed {
			c.fail(Containment, "%s moved %s to %s, which makes %v where %d are allowed",
				actor, member, revision, on, allowed)
		}
	}
	if moved {
		clear(c.permits[member])
	}
	// Tack never has to bring back a native DaemonSet's pod.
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

// membersOn returns a member, and the others that Tack must know to have its revision.
// The pods that Kubernetes has made for a native DaemonSet count too.
func (c *checker) membersOn(actor, member, revision string) []string {
	on, specs := []string{member}, c.specs(actor)
	for other, p := range c.members {
		known := p.moved || (actor == "ds" && p.since.Before(c.horizon(actor)))
		unwanted := func(spec client.Object) bool { return !c.wants(actor, spec, other) }
		if other != member && p.revision == revision && known && !slices.ContainsFunc(specs, unwanted) {
			on = append(on, other)
		}
	}
	slices.Sort(on)
	return on
}

// wants reports whether a spec has a member. A daemon has the nodes that are up, and
// those that its release has lost.
func (c *checker) wants(actor string, spec client.Object, member string) bool {
	switch o := spec.(type) {
	case *v1alpha1.StatefulSet:
		return slices.Contains(slotsOf(o), member)
	case *v1alpha1.UnitedDeployment:
		return slices.ContainsFunc(o.Spec.Topology.Subsets, func(s v1alpha1.Subset) bool { return s.Name == member })
	}
	return c.stayedUp(actor, member) || slices.Contains(c.countedLosses(actor), member)
}

// limit returns how many members may be on the current revision if that one is to be
// among them, by the most lenient spec that the pass can have seen.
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
	// The pod on a node that is down is replaced without select and budget. Nor is select
	// asked about an empty slot that has no stable revision to start on.
	placed, exists := c.members[member]
	rescue := (isDaemon(spec) && !c.stayedUp(actor, member)) ||
		(!isDaemon(spec) && (placed.filled || !exists) && !c.hasRevisions())
	switch {
	case isSwitchedOff(spec) && canary == nil, c.lossesFill(actor, spec):
		return 0
	case canary == nil && !rescue && c.permits[member][r.current] == 0 && !c.isSelected(actor, spec, member):
		return 0
	case canary != nil && (isSwitchedOff(spec) || (r.inCanary && !r.promoted)):
		limit = canary.Replicas.IntValue()
	}
	// A partition keeps the lowest slots old, unless something else sets the order.
	set, _ := spec.(*v1alpha1.StatefulSet)
	if partition := partitionOf(spec); partition > 0 && slices.Index(slotsOf(set), member) < partition {
		limit = max(int(*set.Spec.Replicas)-partition, 0)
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

// membersStored gives permits to the members that a stored rollout releases.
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
