package faults

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// rollout is what the checker knows about the workload's rollout. Like Tack's
// own record, it survives a restore and an orphaning deletion.
//
// It identifies revisions by versionOf. It trusts Tack's stored state only for
// which revision is being rolled out, which requests are acknowledged, and
// facts that restrict Tack further: a pause, an abort or a lost node.
type rollout struct {
	// current is the revision being rolled out, and stable is the revision that
	// any member may have. Both are empty until the workload's first template
	// is recorded, because no judge is asked about that template.
	current, stable string
	// previous is the stable revision before stable. It becomes stable again if
	// lost nodes undo a completion.
	previous string
	// last is the latest copy that Tack has stored.
	last v1alpha1.Rollout
	// abandoned holds the revisions that were replaced before they became
	// stable.
	abandoned sets.Set[string]

	// stoppedBy is the cause of a pause or an abort that nobody has lifted.
	stoppedBy v1alpha1.RolloutCause
	promoted  bool
	// inCanary is true until the canary has passed or is removed from the spec.
	inCanary bool
	// granted is how many of a CloneSet's pods the latest copy allows on the current revision.
	granted int
}

// isWorkload reports whether an object is the one that the history is about.
func isWorkload(object client.Object) bool {
	return object.GetName() == name && statusOf(object) != nil
}

// specs returns the states of the workload, or of earlier workloads with its
// name, that a reconcile can have seen.
func (c *checker) specs(actor string) []client.Object {
	specs, _ := since[client.Object](c.workloads, c.horizon(actor))
	return specs
}

func (c *checker) workloadChanged(change apiserver.Change, byTack bool) {
	c.workloads = append(c.workloads, version{c.now(), change.New})
	switch workload := change.New; {
	case workload == nil:
	case byTack:
		// A reconcile that fails after its record is written puts only the failure in status.
		r := statusOf(workload).Rollout
		if r != nil && (r.Serial >= c.rollout.last.Serial || r.Serial != rolloutOf(change.Old).Serial) {
			c.stored(change.Actor, r)
			c.checkReservations(change.Actor)
		}
	case change.Old == nil && change.Actor != kube.Backup && !c.hasRevisions():
		c.rollout, c.losses = rollout{}, nil
	default:
		var request v1alpha1.RolloutRequest
		if text := workload.GetAnnotations()[v1alpha1.AnnotationRolloutRequest]; text != "" {
			must(json.Unmarshal([]byte(text), &request))
			if _, known := c.requests[request.ID]; !known {
				c.requests[request.ID] = request.Verb
			}
		}
	}
}

// hasRevisions reports whether the current and stable revisions of the last
// stored rollout still exist.
func (c *checker) hasRevisions() bool {
	return c.revisionExists(c.rollout.last.Revision) && c.revisionExists(c.rollout.last.StableRevision)
}

func (c *checker) revisionExists(name string) bool {
	key := client.ObjectKey{Namespace: namespace, Name: name}
	if set := apiserver.Get[*v1alpha1.ExtendedDaemonSetReplicaSet](c.store, key); set != nil {
		return set.DeletionTimestamp == nil
	}
	return apiserver.Get[*appsv1.ControllerRevision](c.store, key) != nil
}

// revisionChanged follows the ControllerRevisions and an ExtendedDaemonSet's replica sets.
func (c *checker) revisionChanged(change apiserver.Change, byTack bool) {
	revision := change.New
	if revision == nil {
		return
	}
	was := ""
	switch {
	case change.Old != nil:
		was = change.Old.GetAnnotations()[v1alpha1.AnnotationRolloutRecord]
	case revision.GetLabels()[v1alpha1.LabelRolloutGroup] != "":
		c.revisions[revision.GetName()] = c.versionsOf(revision.(*appsv1.ControllerRevision))
	default:
		c.revisions[revision.GetName()] = versionIn(revision)
	}
	owner, record := metav1.GetControllerOfNoCopy(revision), revision.GetAnnotations()[v1alpha1.AnnotationRolloutRecord]
	// A record for a deleted workload does not count, because it is deleted
	// too.
	if !byTack || record == was || (owner != nil && (owner.Name != name || c.isDeletedWithDependents(owner.UID))) {
		return
	}
	var r v1alpha1.Rollout
	must(json.Unmarshal([]byte(record), &r))
	// A deletion clears the preparations from old records too, which brings none of them back.
	if _, deleted := c.gone[c.controllers[revision.GetUID()]]; !deleted || r.Serial >= c.rollout.last.Serial {
		c.stored(change.Actor, &r)
	}
}

// isDeletedWithDependents reports whether a workload is gone, or is being
// deleted with everything that it owns.
func (c *checker) isDeletedWithDependents(uid types.UID) bool {
	_, deleted := c.gone[uid]
	return !c.store.Exists(uid) || (deleted && !c.orphaned[uid])
}

// versionIn reads the one pod template in a revision, wherever its kind keeps that.
func versionIn(revision client.Object) string {
	if set, ok := revision.(*v1alpha1.ExtendedDaemonSetReplicaSet); ok {
		return versionOf(&set.Spec.Template.Spec)
	}
	var spec corev1.PodSpec
	_, rest, _ := bytes.Cut(revision.(*appsv1.ControllerRevision).Data.Raw, []byte(`"containers":`))
	must(json.NewDecoder(bytes.NewReader(rest)).Decode(&spec.Containers))
	return versionOf(&spec)
}

// stored follows a copy of the rollout that Tack has put in status or on a revision.
func (c *checker) stored(actor string, r *v1alpha1.Rollout) {
	defer c.preparationsStored(actor, r)
	current, stable := c.revisions[r.Revision], c.revisions[r.StableRevision]
	if r.Provisional || current == "" {
		return
	}
	if stable == "" {
		// With no revision to keep members on, there is nothing to contain.
		c.rollout, c.losses = rollout{}, nil
		return
	}
	if c.rollout.stable == "" {
		if actor == "rg" {
			c.checkGroupStable(stable)
		}
		c.rollout.stable, c.rollout.abandoned = stable, sets.Set[string]{}
		c.proven.Insert(stable)
	}
	c.rollout.last = *r
	switch {
	case current == c.rollout.current:
	case actor == "rg" && current != stable && c.isAmendment(current) && c.rollout.current != c.rollout.stable:
		c.rollout.current = current
	default:
		c.begin(actor, current)
	}
	if verb := c.requests[r.LastRequest]; verb != "" {
		// A request counts once, whatever Tack forgets.
		c.requests[r.LastRequest] = ""
		if r.LastRequestError == "" {
			c.acknowledged(actor, verb)
		}
	}
	c.followCanary(actor)
	if r.Phase == v1alpha1.RolloutAborted ||
		(r.Phase == v1alpha1.RolloutPaused && slices.Contains(lastingCauses, r.Cause)) {
		c.rollout.stoppedBy = r.Cause
	}
	c.lossesStored(r.LostNodes)
	isCounted := func(n v1alpha1.LostNode) bool { return n.State == v1alpha1.LossCounted }
	switch {
	case stable == c.rollout.stable:
	case actor == "rg":
		c.checkGroupStable(stable)
	case stable == c.rollout.previous && current == c.rollout.stable && slices.ContainsFunc(r.LostNodes, isCounted):
		c.rollout.stable, c.rollout.previous = stable, ""
	default:
		c.checkNewStable(actor, stable)
	}
	if actor == "clone" {
		c.grantStored(actor, r.Members)
	} else {
		c.membersStored(actor, r.Members)
	}
}

// lastingCauses are the causes of a pause that only a request ends.
var lastingCauses = []v1alpha1.RolloutCause{v1alpha1.CauseRequested, v1alpha1.CauseJudge, v1alpha1.CauseCanary}

// begin starts the rollout of a revision, or starts it again.
func (c *checker) begin(actor, revision string) {
	r := &c.rollout
	if r.current != r.stable {
		r.abandoned.Insert(r.current)
	}
	r.abandoned.Delete(revision)
	r.current, r.stoppedBy, r.promoted = revision, "", false
	r.inCanary = !slices.ContainsFunc(c.specs(actor), func(spec client.Object) bool { return canaryIn(spec) == nil })
	c.losses = slices.DeleteFunc(c.losses, func(l loss) bool { return l.revision != revision })
	for member, p := range c.placements {
		p.moved = false
		c.placements[member] = p
	}
}

func (c *checker) acknowledged(actor string, verb v1alpha1.RolloutVerb) {
	switch r := &c.rollout; verb {
	case v1alpha1.VerbPause, v1alpha1.VerbAbort:
		r.stoppedBy = v1alpha1.CauseRequested
	case v1alpha1.VerbPromote:
		r.stoppedBy, r.promoted = "", true
	case v1alpha1.VerbResume:
		r.stoppedBy, c.losses = "", nil
	case v1alpha1.VerbRetry:
		c.begin(actor, r.current)
		c.losses = nil
	}
}

func canaryIn(spec client.Object) *v1alpha1.CanaryStrategy {
	if eds, ok := spec.(*v1alpha1.ExtendedDaemonSet); ok {
		return eds.Spec.Strategy.Canary
	}
	return nil
}

// followCanary ends the canary once a spec has none, or enough of its pods have been
// ready and its time is up.
func (c *checker) followCanary(actor string) {
	r, readiness := &c.rollout, c.readiness[c.rollout.current]
	if !r.inCanary && r.stoppedBy != v1alpha1.CauseCanary {
		return
	}
	for _, spec := range c.specs(actor) {
		switch canary := canaryIn(spec); {
		case canary == nil && r.stoppedBy == v1alpha1.CauseCanary && r.last.Phase != v1alpha1.RolloutAborted:
			// Removing the canary also ends its pause, as a resume does.
			r.inCanary, r.stoppedBy, c.losses = false, "", nil
		case canary == nil:
			r.inCanary = false
		case canary.ValidationMode == v1alpha1.CanaryValidationManual, readiness == nil:
		case len(readiness.ready) >= canary.Replicas.IntValue() &&
			c.now().Sub(readiness.first)+c.jumps >= canary.Duration.Duration:
			r.inCanary = false
		}
	}
}

// readiness records when a revision's first pod was seen, and where its pods
// have been ready.
type readiness struct {
	first time.Time
	// ready holds the members on which a pod of the revision has been ready.
	ready sets.Set[string]
}

// checkNewStable checks a revision that Tack has just made stable.
func (c *checker) checkNewStable(actor, revision string) {
	r, why := &c.rollout, "it is not being rolled out"
	if revision == r.current {
		for _, spec := range c.specs(actor) {
			why = c.objection(actor, spec)
			if why == "" {
				break
			}
		}
	}
	// Tack may always call the revision that all old members run stable,
	// because that moves no member.
	if why != "" && (revision == r.current || (!c.runsOnly(actor, revision) && !c.isFallback(revision))) {
		c.fail(Containment, "%s called %s stable, though %s", actor, revision, why)
	}
	r.previous, r.stable = r.stable, revision
	r.promoted = false
	clear(r.abandoned)
	c.proven.Insert(revision)
}

// isFallback reports whether a revision has been stable and a member runs it,
// while no member runs the current revision. Tack treats a restored record that
// matches no member as outdated.
func (c *checker) isFallback(revision string) bool {
	running := sets.New[string]()
	for _, p := range c.placements {
		running.Insert(p.revision)
	}
	return c.proven.Has(revision) && running.Has(revision) && !running.Has(c.rollout.current)
}

// runsOnly reports whether some members are on the given revision and all
// others are on the current revision. It ignores members that are being scaled
// away.
func (c *checker) runsOnly(actor, revision string) (some bool) {
	for member, p := range c.placements {
		surplus := slices.ContainsFunc(c.specs(actor), func(spec client.Object) bool {
			return !isDaemon(spec) && !c.wants(actor, spec, member)
		})
		if p.revision != revision && p.revision != c.rollout.current && !surplus {
			return false
		}
		some = some || p.revision == revision
	}
	return some
}

// objection returns why the current revision may not become stable under a
// spec, or "" if it may.
func (c *checker) objection(actor string, spec client.Object) string {
	r, readiness := &c.rollout, c.readiness[c.rollout.current]
	guarded := len(c.bindingPlugins(actor, spec)) > 0 || isSwitchedOff(spec) || partitionOf(spec) > 0
	switch {
	case r.stoppedBy != "":
		return "it is paused or aborted"
	case isOTA(spec):
		return "" // The nodes' owners have decided.
	case len(c.countedLosses(actor)) > 0:
		return "a node that it may have taken down has not returned"
	case r.promoted:
		return ""
	case r.inCanary:
		return "it has not passed its canary"
	case c.judgesAllow(actor, spec) != unlimited:
		return "a judge has not let it end"
	case guarded && isEmpty(spec):
		return "the workload has no replicas"
	case (guarded || c.hasMembers(actor, spec)) && (readiness == nil || len(readiness.ready) == 0):
		return "none of its pods has been ready"
	}
	return ""
}

// hasMembers reports whether a spec has any member that could run a revision.
func (c *checker) hasMembers(actor string, spec client.Object) bool {
	if !isDaemon(spec) {
		return !isEmpty(spec)
	}
	return slices.ContainsFunc(apiserver.List[*corev1.Node](c.store), func(node *corev1.Node) bool {
		return c.stayedUp(actor, node.Name)
	})
}

func isEmpty(spec client.Object) bool {
	replicas := replicasOf(spec)
	return replicas != nil && *replicas == 0
}

// isSwitchedOff reports whether a workload's own spec or annotations pause its rollout.
func isSwitchedOff(spec client.Object) bool {
	switch o := spec.(type) {
	case *v1alpha1.StatefulSet:
		return o.Spec.UpdateStrategy.RollingUpdate.Paused
	case *v1alpha1.CloneSet:
		return ptr.Deref(o.Spec.UpdateStrategy.Paused, false)
	case *v1alpha1.RolloutGroup:
		return o.Spec.Paused
	}
	return slices.ContainsFunc(switches, func(key string) bool { return spec.GetAnnotations()[key] == "true" })
}

func partitionOf(spec client.Object) int {
	if set, ok := spec.(*v1alpha1.CloneSet); ok && set.Spec.UpdateStrategy.Settings().Partition != nil {
		return set.Spec.UpdateStrategy.Settings().Partition.IntValue()
	}
	if set, ok := spec.(*v1alpha1.StatefulSet); ok && set.Spec.UpdateStrategy.RollingUpdate.Partition != nil {
		return int(*set.Spec.UpdateStrategy.RollingUpdate.Partition)
	}
	return 0
}
