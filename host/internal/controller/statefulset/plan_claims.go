package statefulset

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
)

// storage is the state of one member's claims.
type storage struct {
	// blocker says why no pod may be created with them.
	blocker string

	// The rest is only set if claims expand. Undersized are the templates that ask
	// for more than their claims, and mismatch is a difference that cannot be made up.
	undersized []*corev1.PersistentVolumeClaim
	mismatch   string
	// growing is set while a claim has less than both it and its template request, and
	// provisioning until only the file system is left to grow. Awaited says so for people.
	growing, provisioning bool
	awaited               string
	// oversized are the templates that ask for less than their claims have failed to get.
	oversized []*corev1.PersistentVolumeClaim
}

// comesFirst reports whether a pod's update must wait for its claims.
func (s storage) comesFirst() bool { return len(s.undersized) > 0 || s.provisioning }

func (p *planner) examineStorage(m *member) storage {
	var s storage
	for i := range p.set.Spec.VolumeClaimTemplates {
		template := &p.set.Spec.VolumeClaimTemplates[i]
		claim := p.claims[claimName(template, m.name)]
		if claim == nil {
			continue
		}
		if m.pod == nil && p.doomed(claim, m.name) {
			s.blocker = fmt.Sprintf("pod %s waits for its last claim, %s, to be deleted", m.name, claim.Name)
		}
		if !p.expandClaims {
			continue
		}
		if !compatible(claim, template) {
			s.mismatch = fmt.Sprintf("claim %s has another class or access mode than its template. Change the template or use claim update strategy OnDelete", claim.Name)
		}
		// Only a bound claim can be expanded, and one that is not may be waiting for
		// the very pod that the update would fix.
		if claim.Status.Phase != corev1.ClaimBound {
			continue
		}
		if !requestsEnough(claim, template) {
			s.undersized = append(s.undersized, template)
		}
		if mustLower(claim, template) {
			s.oversized = append(s.oversized, template)
		} else if isInfeasible(claim) && !holds(claim, template) && requestsEnough(claim, template) {
			p.problem(m, fmt.Sprintf(
				"claim %s cannot grow to %s; lower its template's request to what the storage allows",
				claim.Name, claim.Spec.Resources.Requests.Storage()))
		}
		// A request cannot be lowered to the capacity, so one that was taken back stays for good.
		if !holds(claim, claim) && !holds(claim, template) {
			s.growing = true
			s.awaited = fmt.Sprintf("waits for claim %s to grow to %s",
				claim.Name, claim.Spec.Resources.Requests.Storage())
			if cause := expansionError(claim); cause != "" {
				s.awaited += ": " + cause
			}
			s.provisioning = s.provisioning || !slices.ContainsFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
				return c.Type == corev1.PersistentVolumeClaimFileSystemResizePending && c.Status == corev1.ConditionTrue
			})
		}
	}
	return s
}

func compatible(claim, template *corev1.PersistentVolumeClaim) bool {
	class := template.Spec.StorageClassName
	return (class == nil || *class == ptr.Deref(claim.Spec.StorageClassName, "")) &&
		slices.Equal(slices.Sorted(slices.Values(claim.Spec.AccessModes)), slices.Sorted(slices.Values(template.Spec.AccessModes)))
}

func requestsEnough(claim, template *corev1.PersistentVolumeClaim) bool {
	return claim.Spec.Resources.Requests.Storage().Cmp(*template.Spec.Resources.Requests.Storage()) >= 0
}

// holds reports whether a claim's volume is as large as a claim or a template requests.
func holds(claim, request *corev1.PersistentVolumeClaim) bool {
	return claim.Status.Capacity.Storage().Cmp(*request.Spec.Resources.Requests.Storage()) >= 0
}

// isInfeasible reports whether the storage has given up on the size that a claim now requests.
func isInfeasible(claim *corev1.PersistentVolumeClaim) bool {
	verdict := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	return claim.Status.AllocatedResources.Storage().Equal(*claim.Spec.Resources.Requests.Storage()) &&
		(verdict == corev1.PersistentVolumeClaimControllerResizeInfeasible ||
			verdict == corev1.PersistentVolumeClaimNodeResizeInfeasible)
}

// expansionError returns why the last try to expand a claim failed, if it did.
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

// mustLower reports whether a template corrects an expansion that fails. One that does not
// fail is left alone, as an autoscaler may have asked for it.
func mustLower(claim, template *corev1.PersistentVolumeClaim) bool {
	return (isInfeasible(claim) || expansionError(claim) != "") &&
		!holds(claim, template) && !requestsEnough(template, claim)
}

// missingClaims returns the claims that a member needs and lacks. A pod that is
// older than a claim template has no use for its claim.
func (p *planner) missingClaims(m *member) []*corev1.PersistentVolumeClaim {
	var missing []*corev1.PersistentVolumeClaim
	for i := range p.set.Spec.VolumeClaimTemplates {
		template := &p.set.Spec.VolumeClaimTemplates[i]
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

// resized adds to a member's claim changes those that give it the requests of some templates.
func (p *planner) resized(m *member, changes []claimChange, templates []*corev1.PersistentVolumeClaim) []claimChange {
	for _, template := range templates {
		claim := p.claims[claimName(template, m.name)]
		i := slices.IndexFunc(changes, func(c claimChange) bool { return c.from == claim })
		if i < 0 {
			i, changes = len(changes), append(changes, claimChange{claim, claim.DeepCopy()})
		}
		changes[i].to.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *template.Spec.Resources.Requests.Storage()}
	}
	return changes
}

// countClaims sums the members' claims up by template.
func (p *planner) countClaims() []v1alpha1.VolumeClaimStatus {
	var counts []v1alpha1.VolumeClaimStatus
	for i := range p.set.Spec.VolumeClaimTemplates {
		template := &p.set.Spec.VolumeClaimTemplates[i]
		count := v1alpha1.VolumeClaimStatus{VolumeClaimName: template.Name}
		for _, m := range p.members {
			if claim := p.claims[claimName(template, m.name)]; m.pod != nil && claim != nil && requestsEnough(claim, template) {
				count.CompatibleReplicas++
				if holds(claim, claim) {
					count.CompatibleReadyReplicas++
				}
			}
		}
		counts = append(counts, count)
	}
	return counts
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
