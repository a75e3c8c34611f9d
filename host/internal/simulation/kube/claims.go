package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// syncClaim binds a claim at once and expands it. It removes the finalizer of a
// deleted claim once no scheduled pod uses the claim.
func (m *Models) syncClaim(claim *corev1.PersistentVolumeClaim, due *requeue.Time) {
	next := *claim
	if !m.isGrowing(claim, due) {
		next.Status = corev1.PersistentVolumeClaimStatus{
			Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests,
		}
	}
	uses := func(pod *corev1.Pod) bool {
		return pod.Namespace == claim.Namespace && pod.Spec.NodeName != "" && slices.Contains(claimsOf(pod), claim.Name)
	}
	if claim.DeletionTimestamp != nil && !slices.ContainsFunc(apiserver.List[*corev1.Pod](m.store), uses) {
		next.Finalizers = slices.DeleteFunc(slices.Clone(claim.Finalizers), func(f string) bool {
			return f == apiserver.ClaimProtection
		})
	}
	if len(next.Finalizers) != len(claim.Finalizers) || !equality.Semantic.DeepEqual(next.Status, claim.Status) {
		m.store.Put(ControllerManager, &next)
	}
}

// isGrowing reports whether a bound claim is still waiting for the size that it
// requests. If so, it schedules a requeue.
func (m *Models) isGrowing(claim *corev1.PersistentVolumeClaim, due *requeue.Time) bool {
	hasSize := claim.Status.Capacity.Storage().Equal(*claim.Spec.Resources.Requests.Storage())
	if hasSize || claim.Status.Phase != corev1.ClaimBound {
		delete(m.expansions, claim.UID)
		return false
	}
	if _, begun := m.expansions[claim.UID]; !begun {
		m.expansions[claim.UID] = m.loop.Now().Add(m.options.Expansion)
	}
	return !due.Due(m.expansions[claim.UID], m.loop.Now())
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for i := range pod.Spec.Volumes {
		if source := pod.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			names = append(names, source.ClaimName)
		}
	}
	return names
}
