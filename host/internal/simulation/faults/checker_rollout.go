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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
)

// rollout is what the checker knows of the workload's rollout. It outlasts a restore
// and a deletion that orphans, as Tack's own record must.
//
// It tells revisions apart as versionOf does. From what Tack stores it takes only
// which one is being rolled out, the requests that are acknowledged, and what limits
// Tack further: a pause, an abort or a lost node.
type rollout struct {
	// current is being rolled out, and stable may be given to any member. Both are
	// empty until a workload's first template is on record, which nobody judges.
	current, stable string
	// previous was stable before, and is again if lost nodes take a completion back.
	previous string
	// last is the latest copy that Tack has stored.
	last v1alpha1.Rollout
	// abandoned has the revisions that were left before they had become stable.
	abandoned sets.Set[string]

	// stoppedBy is the cause of a pause or an abort that nobody has lifted.
	stoppedBy v1alpha1.RolloutCause
	promoted  bool
	// inCanary is true until the canary has given its proof, or is taken out of the spec.
	inCanary bool
}

// isWorkload reports whether an object is the one that the history is about.
func isWorkload(object client.Object) bool {
	return object.GetName() == name && statusOf(object) != nil
}

// specs returns the states of the workload, or its namesakes, that a pass can have seen.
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

// hasRevisions reports whether the last workload has left its record and its way back.
func (c *checker) hasRevisions() bool {
	exists := func(name string) bool {
		key := client.ObjectKey{Namespace: namespace, Name: name}
		if set := apiserver.Get[*v1alpha1.ExtendedDaemonSetReplicaSet](c.store, key); set != nil {
			return set.DeletionTimestamp == nil
		}
		return apiserver.Get[*appsv1.ControllerRevision](c.store, key) != nil
	}
	return exists(c.rollout.last.Revision) && exists(c.rollout.last.StableRevision)
}

// revisionChanged follows the ControllerRevisions and an ExtendedDaemonSet's replica sets.
func (c *checker) revisionChanged(change apiserver.Change, byTack bool) {
	revision := change.New
	if revision == nil {
		return
	}
	was := ""
	if change.Old == nil {
		c.revisions[revision.GetName()] = versionIn(revision)
	} else {
		was = change.Old.GetAnnotations()[v1alpha1.AnnotationRolloutRecord]
	}
	owner, record := metav1.GetControllerOfNoCopy(revision), revision.GetAnnotations()[v1alpha1.AnnotationRolloutRecord]
	// What is stored for a workload that is deleted goes with it.
	if !byTack || record == was || (owner != nil && (owner.Name != name || c.takesItsOwn(owner.UID))) {
		return
	}
	var r v1alpha1.Rollout
	must(json.Unmarshal([]byte(record), &r))
	c.stored(change.Actor, &r)
}

// takesItsOwn reports whether a workload is gone, or is being deleted with all that it owns.
func (c *checker) takesItsOwn(uid types.UID) bool {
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
		c.rollout.stable, c.rollout.abandoned = stable, sets.Set[string]{}
		c.proven.Insert(stable)
	}
	if c.rollout.last = *r; current != c.rollout.current {
		c.begin(actor, current)
	}
	if verb := c.requests[r.LastRequest]; verb != "" {
		// A request counts once, whatever Tack forgets.
		if c.requests[r.LastRequest] = ""; r.LastRequestError == "" {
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
	case stable == c.rollout.previous && current == c.rollout.stable && slices.ContainsFunc(r.LostNodes, isCounted):
		c.rollout.stable, c.rollout.previous = stable, ""
	default:
		c.calledStable(actor, stable)
	}
	c.membersStored(actor, r.Members)
}

// lastingCauses are those of a pause that only a request lifts.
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
	for member, p := range c.members {
		p.moved = false
		c.members[member] = p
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
	r, proof := &c.rollout, c.proofs[c.rollout.current]
	if !r.inCanary && r.stoppedBy != v1alpha1.CauseCanary {
		return
	}
	for _, spec := range c.specs(actor) {
		switch canary := canaryIn(spec); {
		case canary == nil && r.stoppedBy == v1alpha1.CauseCanary && r.last.Phase != v1alpha1.RolloutAborted:
			// Its pause goes with it, as on a resume.
			r.inCanary, r.stoppedBy, c.losses = false, "", nil
		case canary == nil:
			r.inCanary = false
		case canary.ValidationMode == v1alpha1.CanaryValidationManual, proof == nil:
		case len(proof.ready) >= canary.Replicas.IntValue() &&
			c.now().Sub(proof.first)+c.jumps >= canary.Duration.Duration:
			r.inCanary = false
		}
	}
}

// proof is what the pods of a revision have shown.
type proof struct {
	first time.Time
	// ready has the slots in which one has been ready.
	ready sets.Set[string]
}

// calledStable checks a revision that Tack has just made the stable one.
func (c *checker) calledStable(actor, revision string) {
	r, why := &c.rollout, "it is not being rolled out"
	if revision == r.current {
		for _, spec := range c.specs(actor) {
			if why = c.objection(actor, spec); why == "" {
				break
			}
		}
	}
	// Going by what all the old members run moves nothing forward.
	if why != "" && (revision == r.current || (!c.runsOnly(actor, revision) && !c.isFallback(revision))) {
		c.fail(Containment, "%s called %s stable, though %s", actor, revision, why)
	}
	r.previous, r.stable, r.promoted = r.stable, revision, false
	clear(r.abandoned)
	c.proven.Insert(revision)
}

// isFallback reports whether a revision has been stable and a member runs it, while none runs
// the current one. Tack takes a restored record that no member bears out to be outdated.
func (c *checker) isFallback(revision string) bool {
	running := sets.New[string]()
	for _, p := range c.members {
		running.Insert(p.revision)
	}
	return c.proven.Has(revision) && running.Has(revision) && !running.Has(c.rollout.current)
}

// runsOnly reports whether some members have a revision, and the rest the current one,
// apart from those that are being scaled away.
func (c *checker) runsOnly(actor, revision string) (some bool) {
	for member, p := range c.members {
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

// objection says why a spec does not let the current revision become stable, if it does not.
func (c *checker) objection(actor string, spec client.Object) string {
	r, proof := &c.rollout, c.proofs[c.rollout.current]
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
	case (guarded || c.hasMembers(actor, spec)) && (proof == nil || len(proof.ready) == 0):
		return "none of its pods has been ready"
	}
	return ""
}

// hasMembers reports whether a spec has anywhere to try a revision.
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
	if set, ok := spec.(*v1alpha1.StatefulSet); ok {
		return set.Spec.UpdateStrategy.RollingUpdate.Paused
	}
	return slices.ContainsFunc(switches, func(key string) bool { return spec.GetAnnotations()[key] == "true" })
}

func partitionOf(spec client.Object) int {
	if set, ok := spec.(*v1alpha1.StatefulSet); ok && set.Spec.UpdateStrategy.RollingUpdate.Partition != nil {
		return int(*set.Spec.UpdateStrategy.RollingUpdate.Partition)
	}
	return 0
}
