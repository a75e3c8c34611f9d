package rollout

import "slices"

// This file has what a rollout keeps for the sake of RolloutPolicies. Package strategy asks their plugins.

// maxEarlierRevisions bounds Rollout.EarlierRevisions.
const maxEarlierRevisions = 8

// Returning reports whether the target has been the stable revision before. Besides a rollback, that includes
// the undoing of a rollout that had completed. No policy holds such a rollout.
func (m *Machine) Returning() bool {
	r := &m.state
	return m.RollingBack() ||
		(m.Unproven() && (m.spec.Exempt || slices.Contains(r.EarlierRevisions, m.lastingName(r.Revision))))
}

// lastingName returns the name that a revision has in Rollout.EarlierRevisions.
func (m *Machine) lastingName(revision string) string {
	if m.spec.LastingName == nil {
		return revision
	}
	return m.spec.LastingName(revision)
}

// earlierRevisions returns Rollout.EarlierRevisions for the moment when the spec's revision becomes stable. A
// return drops the revisions that it undoes, so that going forward to them again is not a return.
func (m *Machine) earlierRevisions() []string {
	earlier := m.state.EarlierRevisions
	if !m.Unproven() {
		return earlier
	}
	if i := slices.Index(earlier, m.lastingName(m.state.Revision)); i >= 0 {
		return append([]string(nil), earlier[:i]...)
	}
	replaced := m.lastingName(m.state.StableRevision)
	if slices.Contains(earlier, replaced) {
		return earlier // Lost nodes have made it stable a second time.
	}
	return append(slices.Clone(earlier[max(len(earlier)+1-maxEarlierRevisions, 0):]), replaced)
}

// PolicyCleared reports whether the policies have let the rollout's last member go.
func (m *Machine) PolicyCleared() bool { return m.state.PolicyCleared }

// SetPolicyCleared records whether they have.
func (m *Machine) SetPolicyCleared(cleared bool) { m.state.PolicyCleared = cleared }
