package statefulset

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
)

// snapshot is everything that a plan may know. Its objects are shared with the caches, and must not be
// modified.
type snapshot struct {
	now time.Time
	set *v1alpha1.StatefulSet
	policy
	// invalid is why the spec cannot be acted on at all, or nil.
	invalid error

	// pods and history are the pods and revisions that the set owns. The objects that it should adopt or
	// release are in ownershipChanges.
	pods             []*corev1.Pod
	history          revision.History
	ownershipChanges ownership.Changes
	// claimable are the cached pods that the set controls or could adopt, whatever its selector says.
	claimable []*corev1.Pod
	// begun says that the search found an object that the set controls. An earlier manager has then acted for
	// the set, even if the set has no status.
	begun bool
	// claims are the set's claims, by name.
	claims map[string]*corev1.PersistentVolumeClaim
	// claimsToAdopt have the names of the set's claims, but lack its labels.
	claimsToAdopt []*corev1.PersistentVolumeClaim
	// nodes are the nodes of the pods, by name. They are read only for plugins and for drains.
	nodes  map[string]*corev1.Node
	quotas []corev1.ResourceQuota
	// server makes the dry runs of single pods, and remembers their answers.
	server *admission.Server
	// budgets is nil unless the snapshot is complete.
	budgets *controller.Budgets

	// stored is the rollout as it is recorded in status or on a revision.
	stored rollout.Stored
	// results are those of its actions.
	results rollout.Results

	// compare fills in the next five fields.

	// specTemplate is the spec's normalized template, and specRevision is its revision if that is stored.
	specTemplate *corev1.PodTemplateSpec
	specRevision string
	// aliases map a revision to the spec's or the stable revision, if that means the same.
	aliases map[string]string
	diffs   map[revisionPair]inPlaceDiff
	// templates caches the results of templateOf.
	templates map[string]*corev1.PodTemplateSpec

	// recovered are revisions that are gone, but whose pods turn out to run the spec's template.
	recovered []string

	// specRefusal is why the API server does not accept a pod or claim of the spec in a dry run.
	specRefusal dryrun.Refusal
	// failures are those of the last reconcile.
	failures controller.WriteFailures
}

func newSnapshot(set *v1alpha1.StatefulSet, undecodable error, now time.Time) *snapshot {
	s := &snapshot{now: now, set: set, invalid: undecodable}
	if s.invalid == nil {
		s.policy, s.invalid = readPolicy(set)
	}
	return s
}

// filterOwned returns the pods and revisions that the set owns. It adds those that the set should adopt or
// release to ownershipChanges.
func (s *snapshot) filterOwned(
	pods []*corev1.Pod, revisions []*appsv1.ControllerRevision,
) ([]*corev1.Pod, revision.History) {
	pods = ownership.Claim(s.set, pods, s.isMember, &s.ownershipChanges)
	revisions = ownership.Claim(s.set, revisions, s.isOwnRevision, &s.ownershipChanges)
	return pods, revision.NewHistory(revisions)
}

func (s *snapshot) isOwnRevision(r *appsv1.ControllerRevision) bool {
	return metav1.IsControlledBy(r, s.set) ||
		(strings.HasPrefix(s.set.Name, stem(r.Name)) && s.selector.Matches(labels.Set(r.Labels)))
}

func (s *snapshot) isMember(pod *corev1.Pod) bool {
	_, named := ordinalOf(pod.Name, s.set.Name)
	return named && s.selector.Matches(labels.Set(pod.Labels))
}

// shouldAdoptClaim reports whether a claim has the name of one of the set's claims, but lacks the set's
// labels. A claim that is labelled for another set is left alone.
func (s *snapshot) shouldAdoptClaim(claim *corev1.PersistentVolumeClaim) bool {
	if user, ok := claim.Labels[labelSet]; ok && (user != s.set.Name || ownership.IsManaged(claim)) {
		return false
	}
	return s.fromTemplate(claim)
}

// fromTemplate reports whether a claim is named after one of the spec's claim templates, the set and an
// ordinal.
func (s *snapshot) fromTemplate(claim *corev1.PersistentVolumeClaim) bool {
	prefix := stem(claim.Name)
	_, numbered := ordinalOf(claim.Name, prefix)
	return numbered && slices.ContainsFunc(s.claimTemplates,
		func(template *corev1.PersistentVolumeClaim) bool { return claimName(template, s.set.Name) == prefix })
}

// ownershipIsChanging reports whether the set must adopt or release an object before it can plan anything
// else.
func (s *snapshot) ownershipIsChanging() bool {
	return !s.ownershipChanges.Empty() || len(s.claimsToAdopt) > 0
}

// isTakingOver reports whether the set is about to adopt what another workload has left behind. A set with an
// invalid spec must not do that: a user who then deleted the broken set would lose the pods with it.
func (s *snapshot) isTakingOver() bool {
	isOrphanPod := func(o client.Object) bool {
		_, isPod := o.(*corev1.Pod)
		return isPod && !metav1.IsControlledBy(o, s.set)
	}
	return len(s.pods) == 0 && s.ownershipIsChanging() &&
		(s.set.Status.Rollout == nil || slices.ContainsFunc(s.ownershipChanges.Adopt, isOrphanPod))
}
