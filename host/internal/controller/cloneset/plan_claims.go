package cloneset

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// Claims belong to the set, and go with the pods that Tack deletes. The claims of a pod that is lost in any other
// way pass to a new pod of the same name, unless the spec turns that off.

// annotationGoesWith is on the claims of a pod that Tack is deleting, and holds that pod's UID. It is written
// first, so that a manager which dies in between leaves no claim behind.
const annotationGoesWith = "apps.tack.dev/goes-with"

// claimPatience is how long after its grace period a lost pod's claims are awaited. A pod on a dead node can
// terminate for ever, and the set must not stay short for so long.
const claimPatience = 30 * time.Second

// claimsByID returns the set's claims, by the ID of their pod.
func (p *planner) claimsByID() map[string][]*corev1.PersistentVolumeClaim {
	byID := map[string][]*corev1.PersistentVolumeClaim{}
	for _, name := range podset.SortedKeys(p.Claims) {
		if claim := p.Claims[name]; metav1.IsControlledBy(claim, p.set) {
			id := claim.Labels[v1alpha1.LabelInstanceID]
			byID[id] = append(byID[id], claim)
		}
	}
	return byID
}

// adoptClaims returns the changes that give the set those of a pod's claims that have its label and no owner, as
// after a restore from backup.
func (p *planner) adoptClaims(m *member) (changes []podset.ClaimChange) {
	for _, template := range p.ClaimTemplates {
		claim := p.Claims[podset.ClaimName(template, m.Name)]
		if claim != nil && claim.DeletionTimestamp == nil && metav1.GetControllerOfNoCopy(claim) == nil {
			changes = append(changes, podset.ClaimChange{From: claim, To: p.OwnClaim(claim)})
		}
	}
	return changes
}

// markClaims returns the changes that record on a pod's claims whether they go with the pod.
func markClaims(claims []*corev1.PersistentVolumeClaim, m *member, deleting bool) (changes []podset.ClaimChange) {
	for _, claim := range claims {
		if metav1.HasAnnotation(claim.ObjectMeta, annotationGoesWith) == deleting || claim.DeletionTimestamp != nil {
			continue
		}
		to := claim.DeepCopy()
		delete(to.Annotations, annotationGoesWith)
		if deleting {
			metav1.SetMetaDataAnnotation(&to.ObjectMeta, annotationGoesWith, string(m.Pod.UID))
		}
		changes = append(changes, podset.ClaimChange{From: claim, To: to})
	}
	return changes
}

// deleteClaims deletes the claims that no pod will use again. Unused has those whose pod is terminating or gone.
func (p *planner) deleteClaims(unused map[string][]*corev1.PersistentVolumeClaim) {
	for _, id := range podset.SortedKeys(unused) {
		for _, claim := range unused[id] {
			if claim.DeletionTimestamp == nil && !p.mayReuse(id, unused[id]) {
				p.Updates = append(p.Updates, podset.MemberWrites{Claims: []podset.ClaimChange{{From: claim}}})
			}
		}
	}
}

// mayReuse reports whether the claims of one pod may pass to a new pod.
func (p *planner) mayReuse(id string, claims []*corev1.PersistentVolumeClaim) bool {
	isDoomed := func(c *corev1.PersistentVolumeClaim) bool {
		return metav1.HasAnnotation(c.ObjectMeta, annotationGoesWith)
	}
	return p.reusesClaims && !p.podsToDelete.Has(podName(p.set, id)) && !slices.ContainsFunc(claims, isDoomed)
}

// findFreeClaims names the lost pods whose claims a new pod can take now, and those that it should wait for.
func (p *planner) findFreeClaims() (reusable, awaited []string) {
	if len(p.Claims) == 0 {
		return nil, nil
	}
	holders := map[string]*corev1.Pod{}
	for _, pod := range p.Pods {
		holders[pod.Labels[v1alpha1.LabelInstanceID]] = pod
	}
	byID := p.claimsByID()
	isGoing := func(claim *corev1.PersistentVolumeClaim) bool { return claim.DeletionTimestamp != nil }
	for _, id := range podset.SortedKeys(byID) {
		name, pod := podName(p.set, id), holders[id]
		switch {
		case !p.mayReuse(id, byID[id]) || slices.ContainsFunc(byID[id], isGoing):
		case pod == nil:
			reusable = append(reusable, name)
		case pod.DeletionTimestamp != nil:
			if !p.Requeue.Due(pod.DeletionTimestamp.Add(claimPatience), p.Now) {
				awaited = append(awaited, name)
			}
		case !pods.IsActive(pod) && p.Failures.Update.Since.IsZero():
			hooked := lifecycle.StateOf(pod) == lifecycle.PreparingDelete
			if !hooked || !p.Requeue.Due(lifecycle.Since(pod).Add(claimPatience), p.Now) {
				awaited = append(awaited, name)
			}
		}
	}
	return reusable, awaited
}

// releaseClaims hands their claims to the pods that the set is about to release, and reports whether there are any.
// Otherwise a new pod would try to take the name and the claims of a pod that still runs.
func (p *planner) releaseClaims() bool {
	if len(p.OwnershipChanges.Release) == 0 {
		return false
	}
	byID := p.claimsByID()
	for _, object := range p.OwnershipChanges.Release {
		pod, isPod := object.(*corev1.Pod)
		if !isPod {
			continue
		}
		for _, id := range podset.SortedKeys(byID) {
			for _, claim := range byID[id] {
				if !podset.UsesClaim(pod, claim.Name) {
					continue
				}
				to := claim.DeepCopy()
				to.OwnerReferences = append(ownership.OtherOwners(claim, p.set), metav1.OwnerReference{
					APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true),
				})
				p.Updates = append(p.Updates, podset.MemberWrites{Claims: []podset.ClaimChange{{From: claim, To: to}}})
			}
		}
	}
	return p.hasPreliminaryWrites()
}
