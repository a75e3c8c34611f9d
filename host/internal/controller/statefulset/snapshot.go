package statefulset

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/ownership"
)

// snapshot is everything that a plan may know. It implements podset.Particulars.
type snapshot struct {
	*podset.Snapshot
	set *v1alpha1.StatefulSet
	policy
}

func newSnapshot(set *v1alpha1.StatefulSet, undecodable error, now time.Time) *snapshot {
	s := &snapshot{set: set, Snapshot: &podset.Snapshot{
		Kind: kind, Now: now, Set: set, Observed: &set.Status.WorkloadStatus, Collisions: set.Status.CollisionCount,
		Invalid: undecodable,
	}}
	s.Particulars = s
	if s.Invalid == nil {
		s.Invalid = s.readPolicy()
	}
	return s
}

func (s *snapshot) IsMember(pod *corev1.Pod) bool {
	_, named := ordinalOf(pod.Name, s.set.Name)
	return named && s.Selector.Matches(labels.Set(pod.Labels))
}

func (s *snapshot) SampleName() string {
	if len(s.ordinals) == 0 {
		return podName(s.set, 0)
	}
	return podName(s.set, s.ordinals[0])
}

func (s *snapshot) MayHaveOtherClaims() bool {
	return !slices.EqualFunc(s.set.Status.VolumeClaims, s.set.Spec.VolumeClaimTemplates,
		func(c v1alpha1.VolumeClaimStatus, t corev1.PersistentVolumeClaim) bool {
			return c.VolumeClaimName == t.Name
		})
}

func (*snapshot) NeedsNodes() bool { return false }

// shouldAdoptClaim reports whether a claim has the name of one of the set's claims, but lacks the set's
// labels. A claim that is labelled for another set is left alone.
func (s *snapshot) shouldAdoptClaim(claim *corev1.PersistentVolumeClaim) bool {
	if user, ok := claim.Labels[labelSet]; ok && (user != s.set.Name || ownership.IsManaged(claim)) {
		return false
	}
	return fromTemplate(s.set, claim)
}

// fromTemplate reports whether a claim is named after one of the spec's claim templates, the set and an
// ordinal.
func fromTemplate(set *v1alpha1.StatefulSet, claim *corev1.PersistentVolumeClaim) bool {
	prefix := podset.Stem(claim.Name)
	_, numbered := ordinalOf(claim.Name, prefix)
	return numbered && slices.ContainsFunc(podset.Pointers(set.Spec.VolumeClaimTemplates),
		func(template *corev1.PersistentVolumeClaim) bool {
			return podset.ClaimName(template, set.Name) == prefix
		})
}
