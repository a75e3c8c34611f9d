package statefulset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
)

// storage is the state of one member's claims.
type storage struct {
	// blocker says why no pod may be created with these claims.
	blocker string

	// The other fields are set only if the spec has claims expanded during updates.

	// undersized are the templates that request more than their claims do.
	undersized []*corev1.PersistentVolumeClaim
	// oversized are the templates that request less than a claim whose expansion has failed.
	oversized []*corev1.PersistentVolumeClaim
	// mismatch describes a difference between a claim and its template that no update can remove.
	mismatch string
	// growing says that a volume is smaller than both its claim and its template request. While more than
	// the file system has yet to grow, provisioning is set too.
	growing, provisioning bool
	// growthMessage describes the growing claim for status.
	growthMessage string
}

// delaysUpdate reports whether a pod's update must wait for its claims.
func (s storage) delaysUpdate() bool { return len(s.undersized) > 0 || s.provisioning }

func (p *planner) examineStorage(m *member) storage {
	var s storage
	for _, template := range p.claimTemplates {
		claim := p.claims[claimName(template, m.name)]
		if claim == nil {
			continue
		}
		if m.pod == nil && p.isBeingDiscarded(claim, m.name) {
			s.blocker = fmt.Sprintf("pod %s waits for its old claim %s to be deleted", m.name, claim.Name)
		}
		if !p.expandClaims {
			continue
		}
		if !compatible(claim, template) {
			s.mismatch = fmt.Sprintf("claim %s has another class or access mode than its template. "+
				"Change the template or use claim update strategy OnDelete", claim.Name)
		}
		// Only a bound claim can be expanded. An unbound claim must not delay the update, because it may be
		// waiting for the very pod that the update would fix.
		if claim.Status.Phase != corev1.ClaimBound {
			continue
		}
		if !requestsEnough(claim, template) {
			s.undersized = append(s.undersized, template)
		}
		if shouldLowerRequest(claim, template) {
			s.oversized = append(s.oversized, template)
		} else if isInfeasible(claim) && !hasCapacity(claim, template) && requestsEnough(claim, template) {
			p.reportProblem(m, fmt.Sprintf(
				"claim %s cannot grow to %s; lower its template's request to what the storage allows",
				claim.Name, requestOf(claim)))
		}
		// Kubernetes does not let a request go back to the current capacity. So if the template's request was
		// taken back, the claim keeps its larger request for good, and does not count as growing.
		if !hasCapacity(claim, claim) && !hasCapacity(claim, template) {
			s.growing = true
			s.growthMessage = fmt.Sprintf("waits for claim %s to grow to %s",
				claim.Name, requestOf(claim))
			if cause := expansionError(claim); cause != "" {
				s.growthMessage += ": " + cause
			}
			s.provisioning = s.provisioning || !slices.ContainsFunc(claim.Status.Conditions, isFileSystemResizePending)
		}
	}
	return s
}

func isFileSystemResizePending(c corev1.PersistentVolumeClaimCondition) bool {
	return c.Type == corev1.PersistentVolumeClaimFileSystemResizePending && c.Status == corev1.ConditionTrue
}

// requestOf returns the size that a claim or a claim template requests.
func requestOf(claim *corev1.PersistentVolumeClaim) *resource.Quantity {
	return claim.Spec.Resources.Requests.Storage()
}

// compatible reports whether a claim has its template's storage class and access modes.
func compatible(claim, template *corev1.PersistentVolumeClaim) bool {
	class := template.Spec.StorageClassName
	return (class == nil || *class == ptr.Deref(claim.Spec.StorageClassName, "")) &&
		slices.Equal(slices.Sorted(slices.Values(claim.Spec.AccessModes)),
			slices.Sorted(slices.Values(template.Spec.AccessModes)))
}

func requestsEnough(claim, template *corev1.PersistentVolumeClaim) bool {
	return requestOf(claim).Cmp(*requestOf(template)) >= 0
}

// hasCapacity reports whether a claim's volume is as large as a claim or a template requests.
func hasCapacity(claim, request *corev1.PersistentVolumeClaim) bool {
	return claim.Status.Capacity.Storage().Cmp(*requestOf(request)) >= 0
}

// isInfeasible reports whether the storage driver has rejected the size that a claim now requests.
func isInfeasible(claim *corev1.PersistentVolumeClaim) bool {
	state := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	return claim.Status.AllocatedResources.Storage().Equal(*requestOf(claim)) &&
		(state == corev1.PersistentVolumeClaimControllerResizeInfeasible ||
			state == corev1.PersistentVolumeClaimNodeResizeInfeasible)
}

// expansionError returns why the last attempt to expand a claim failed, or "" if it did not fail.
func expansionError(claim *corev1.PersistentVolumeClaim) string {
	for _, c := range claim.Status.Conditions {
		failed := c.Type == corev1.PersistentVolumeClaimControllerResizeError ||
			c.Type == corev1.PersistentVolumeClaimNodeResizeError
		if failed && c.Status == corev1.ConditionTrue {
			return cmp.Or(c.Message, string(c.Type))
		}
	}
	return ""
}

// shouldLowerRequest reports whether a claim's expansion is failing and its template now requests less. An
// expansion that is not failing is left alone, because an autoscaler may have requested it.
func shouldLowerRequest(claim, template *corev1.PersistentVolumeClaim) bool {
	return (isInfeasible(claim) || expansionError(claim) != "") &&
		!hasCapacity(claim, template) && !requestsEnough(template, claim)
}

// missingClaims returns the claims that a member needs and that do not exist. A pod that was created before a
// claim template was added does not need that template's claim.
func (p *planner) missingClaims(m *member) []*corev1.PersistentVolumeClaim {
	var missing []*corev1.PersistentVolumeClaim
	for _, template := range p.claimTemplates {
		name := claimName(template, m.name)
		if p.claims[name] == nil && (m.pod == nil || usesClaim(m.pod, name)) {
			missing = append(missing, p.newClaim(template, m.name))
		}
	}
	return missing
}

func usesClaim(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == name
	})
}

// addResizes adds to a member's claim changes those that give its claims the requests of the given templates.
func (p *planner) addResizes(
	m *member, changes []claimChange, templates []*corev1.PersistentVolumeClaim,
) []claimChange {
	for _, template := range templates {
		claim := p.claims[claimName(template, m.name)]
		i := slices.IndexFunc(changes, func(c claimChange) bool { return c.from == claim })
		if i < 0 {
			i = len(changes)
			changes = append(changes, claimChange{claim, claim.DeepCopy()})
		}
		changes[i].to.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *requestOf(template)}
	}
	return changes
}

// countClaims counts, for each claim template, the pods whose claim requests enough and has grown to that
// size.
func (p *planner) countClaims() []v1alpha1.VolumeClaimStatus {
	var counts []v1alpha1.VolumeClaimStatus
	for _, template := range p.claimTemplates {
		count := v1alpha1.VolumeClaimStatus{VolumeClaimName: template.Name}
		for _, m := range p.members {
			claim := p.claims[claimName(template, m.name)]
			if m.pod != nil && claim != nil && requestsEnough(claim, template) {
				count.CompatibleReplicas++
				if hasCapacity(claim, claim) {
					count.CompatibleReadyReplicas++
				}
			}
		}
		counts = append(counts, count)
	}
	return counts
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
