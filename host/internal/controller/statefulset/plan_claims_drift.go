package statefulset

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/controller/podset"
)

// claimDrift describes the first claim that differs from its template in a way that Tack will not change, and
// says what the user can do. It returns "" if there is no such claim.
func (p *planner) claimDrift() string {
	for _, m := range p.desired {
		for _, template := range p.ClaimTemplates {
			name := podset.ClaimName(template, m.Name)
			if m.Pod != nil && !p.NeedsUpdate(m.Member) && !podset.UsesClaim(m.Pod, name) {
				return fmt.Sprintf(
					"pod %s is older than claim template %s, and gets that claim when it is next replaced",
					m.Name, template.Name)
			}
			if claim := p.Claims[name]; claim != nil {
				if drift := p.driftOf(claim, template); drift != "" {
					return "claim " + name + " " + drift
				}
			}
		}
		if name := p.formerClaim(m); name != "" {
			return fmt.Sprintf("pod %s uses claim %s until it is next replaced, although its template is gone",
				m.Name, name)
		}
	}
	return ""
}

// formerClaim names a claim that a member's pod still uses although the claim's template was removed.
func (p *planner) formerClaim(m *member) string {
	if m.Pod == nil || p.NeedsUpdate(m.Member) {
		return ""
	}
	for i := range m.Pod.Spec.Volumes {
		name := m.Pod.Spec.Volumes[i].Name + "-" + m.Name
		if claim := p.Claims[name]; claim != nil && !fromTemplate(p.set, claim) && podset.UsesClaim(m.Pod, name) {
			return name
		}
	}
	return ""
}

// driftOf returns the words that follow a claim's name to say how the claim differs from its template.
func (p *planner) driftOf(claim, template *corev1.PersistentVolumeClaim) string {
	has, wanted := requestOf(claim), requestOf(template)
	switch order := has.Cmp(*wanted); {
	case order > 0 && (!p.expandClaims || !shouldLowerRequest(claim, template)):
		return fmt.Sprintf("requests %s and its template %s, but a claim cannot shrink", has, wanted)
	case order < 0 && !p.expandClaims:
		return fmt.Sprintf("requests %s and its template %s; to expand it, edit the claim, or use a rolling update "+
			"with volumeClaimUpdateStrategy.type OnPodRollingUpdate", has, wanted)
	}

	const editable = "differs from its template in %s; Tack sets this only on new claims, so edit the claim"
	switch {
	case !equality.Semantic.DeepEqual(claim.Spec.VolumeAttributesClassName, template.Spec.VolumeAttributesClassName):
		return fmt.Sprintf(editable, "volumeAttributesClassName")
	case !equality.Semantic.DeepDerivative(template.Labels, claim.Labels):
		return fmt.Sprintf(editable, "its labels")
	case !equality.Semantic.DeepDerivative(template.Annotations, claim.Annotations):
		return fmt.Sprintf(editable, "its annotations")
	case slices.ContainsFunc(template.Finalizers, func(f string) bool { return !slices.Contains(claim.Finalizers, f) }):
		return fmt.Sprintf(editable, "its finalizers")
	}

	// Kubernetes fills in the fields that the template leaves out, so only the other fields are compared.
	rest := template.Spec
	rest.AccessModes, rest.Resources.Requests = nil, nil
	if !compatible(claim, template) || !equality.Semantic.DeepDerivative(&rest, &claim.Spec) {
		return "differs from its template in a field that cannot change, such as its storage class; " +
			"only new claims get the new value"
	}
	return ""
}
