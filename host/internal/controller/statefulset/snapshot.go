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
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/rollout"
)

// snapshot is all that a plan may know. Its objects are the caches' own.
type snapshot struct {
	now time.Time
	set *v1alpha1.StatefulSet
	policy
	// invalid is why the spec cannot be acted on at all.
	invalid error

	// pods and history are what the set owns, and handovers what it should adopt
	// or release.
	pods      []*corev1.Pod
	history   revision.History
	handovers ownership.Changes
	// claimable are the cached pods that the set controls or could adopt, whatever its selector says.
	claimable []*corev1.Pod
	// begun says that the search has found the set in control of something, status or not.
	begun bool
	// claims are by name. Strays are the set's too, but lack its labels.
	claims map[string]*corev1.PersistentVolumeClaim
	strays []*corev1.PersistentVolumeClaim
	// nodes are those of the pods, and only there for plugins.
	nodes  map[string]*corev1.Node
	quotas []corev1.ResourceQuota
	// server says whether a pod's successor will be admitted.
	server *admission.Server

	// stored is the rollout on record, in status or in the history.
	stored rollout.Stored

	// These are the findings of compare. Match names the spec's revision, if it is
	// stored. Aliases map a revision to a preferred one that means the same.
	match     string
	aliases   map[string]string
	routes    map[leg]route
	templates map[string]*corev1.PodTemplateSpec

	// recovered are revisions that are gone, but whose pods turn out to run the spec's template.
	recovered []string

	// refusal is what keeps the API server from accepting the spec's pods or claims.
	refusal dryrun.Refusal
	// failures are those of the last pass.
	failures failures
}

// failures are the errors of a pass's writes, by the condition that shows them.
type failures struct {
	create, update string
	// createSince is when creating began to fail.
	createSince time.Time
}

func newSnapshot(set *v1alpha1.StatefulSet, undecodable error, now time.Time) *snapshot {
	s := &snapshot{now: now, set: set, invalid: undecodable}
	if s.invalid == nil {
		s.policy, s.invalid = readPolicy(set)
	}
	return s
}

// sortOut returns the pods and revisions that the set owns, and notes those that
// it should adopt or release.
func (s *snapshot) sortOut(pods []*corev1.Pod, revisions []*appsv1.ControllerRevision) ([]*corev1.Pod, revision.History) {
	pods = ownership.Claim(s.set, pods, s.isMember, &s.handovers)
	revisions = ownership.Claim(s.set, revisions, s.isOwnRevision, &s.handovers)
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

// isStray reports whether a claim is the set's by its name, but not labelled so.
func (s *snapshot) isStray(claim *corev1.PersistentVolumeClaim) bool {
	if user, taken := claim.Labels[labelSet]; taken && (user != s.set.Name || ownership.IsManaged(claim)) {
		return false
	}
	return s.fromTemplate(claim)
}

// fromTemplate reports whether a claim has the name of one of the spec's.
func (s *snapshot) fromTemplate(claim *corev1.PersistentVolumeClaim) bool {
	prefix := stem(claim.Name)
	if _, numbered := ordinalOf(claim.Name, prefix); !numbered {
		return false
	}
	for i := range s.set.Spec.VolumeClaimTemplates {
		if claimName(&s.set.Spec.VolumeClaimTemplates[i], s.set.Name) == prefix {
			return true
		}
	}
	return false
}

// changingHands reports whether the plan must wait for ownership to be put right.
func (s *snapshot) changingHands() bool { return !s.handovers.Empty() || len(s.strays) > 0 }

// takesOver reports whether the set is about to adopt what another workload has left. It must
// not do so with an invalid spec: whoever then deleted the set would lose the pods with it.
func (s *snapshot) takesOver() bool {
	isOrphanPod := func(o client.Object) bool {
		_, isPod := o.(*corev1.Pod)
		return isPod && !metav1.IsControlledBy(o, s.set)
	}
	return len(s.pods) == 0 && s.changingHands() &&
		(s.set.Status.Rollout == nil || slices.ContainsFunc(s.handovers.Adopt, isOrphanPod))
}
