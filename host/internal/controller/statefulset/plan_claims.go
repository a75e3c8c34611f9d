package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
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
}

func (p *planner) examineStorage(m *member) {
	s, state := &m.storage, &m.Claims
	for _, template := range p.ClaimTemplates {
		claim := p.Claims[podset.ClaimName(template, m.Name)]
		if claim == nil {
			continue
		}
		if m.Pod == nil && p.isBeingDiscarded(claim, m.Name) {
			s.blocker = fmt.Sprintf("pod %s waits for its old claim %s to be deleted", m.Name, claim.Name)
		}
		if !p.expandClaims {
			continue
		}
		if !compatible(claim, template) {
			state.Mismatch = fmt.Sprintf("claim %s has another class or access mode than its template. "+
				"Change the template or use claim update strategy OnDelete", claim.Name)
		}
		// Only a bound claim can be expanded. An unbound claim must not delay the update, because it may be
		// waiting for the very pod that the update would fix.
		if claim.Status.Phase != corev1.ClaimBound {
			continue
		}
		if !requestsEnough(claim, template) {
			s.undersized, state.Undersized = append(s.undersized, template), true
		}
		if shouldLowerRequest(claim, template) {
			s.oversized = append(s.oversized, template)
		} else if isInfeasible(claim) && !hasCapacity(claim, template) && requestsEnough(claim, template) {
			p.ReportProblem(m.Member, fmt.Sprintf(
				"claim %s cannot grow to %s; lower its template's request to what the storage allows",
				claim.Name, requestOf(claim)))
		}
		// Kubernetes does not let a request go back to the current capacity. So if the template's request was
		// taken back, the claim keeps its larger request for good, and does not count as growing.
		if !hasCapacity(claim, claim) && !hasCapacity(claim, template) {
			state.Growing = true
			state.GrowthMessage = fmt.Sprintf("waits for claim %s to grow to %s",
				claim.Name, requestOf(claim))
			if cause := expansionError(claim); cause != "" {
				state.GrowthMessage += ": " + cause
			}
			state.Provisioning = state.Provisioning ||
				!slices.ContainsFunc(claim.Status.Conditions, isFileSystemResizePending)
		}
	}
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

// addResizes adds to a member's claim changes those that give its claims the requests of the given templates.
func (p *planner) addResizes(
	m *member, changes []podset.ClaimChange, templates []*corev1.PersistentVolumeClaim,
) []podset.ClaimChange {
	for _, template := range templates {
		claim := p.Claims[podset.ClaimName(template, m.Name)]
		i := slices.IndexFunc(changes, func(c podset.ClaimChange) bool { return c.From == claim })
		if i < 0 {
			i = len(changes)
			changes = append(changes, podset.ClaimChange{From: claim, To: claim.DeepCopy()})
		}
		changes[i].To.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *requestOf(template)}
	}
	return changes
}

// countClaims counts, for each claim template, the pods whose claim requests enough and has grown to that
// size.
func (p *planner) countClaims() []v1alpha1.VolumeClaimStatus {
	var counts []v1alpha1.VolumeClaimStatus
	for _, template := range p.ClaimTemplates {
		count := v1alpha1.VolumeClaimStatus{VolumeClaimName: template.Name}
		for _, m := range p.members {
			claim := p.Claims[podset.ClaimName(template, m.Name)]
			if m.Pod != nil && claim != nil && requestsEnough(claim, template) {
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

// checkClaims makes a dry run of the claims that a member's next pod needs and that do not exist. Deleting the
// old pod frees no storage, so a full quota counts as a refusal here.
func (p *planner) checkClaims(m *podset.Member) *admission.Obstacle {
	for _, claim := range p.MissingClaims(&podset.Member{Name: m.Name}) {
		refusal := p.Server.DryRunWrite(admission.Write{
			Key: fmt.Sprintf("create claim %s in generation %d", claim.Name, p.set.Generation),
			DryRun: func(ctx context.Context, c client.Client) error {
				return dryrun.Describe("new claim", client.IgnoreAlreadyExists(c.Create(ctx, claim, client.DryRunAll)))
			},
		})
		if refusal.Cause != "" {
			return admission.ObstacleOf(refusal)
		}
	}
	return nil
}
