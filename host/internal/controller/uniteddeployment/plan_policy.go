package uniteddeployment

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/policy"
)

// A new subset starts on the stable revision, but with its own patch, which can replace anything in the template.
// So it is created only once the RolloutPolicies would let it be updated. Until then, no capacity may be lost.
//
// Adding a subset starts no rollout, so a patch that a policy holds becomes part of the stable revision all the
// same. The revision lists such patches as untried, or a rollback to it would let them through.

// annotationUntried, on a revision, names the subsets with an untried patch, separated by commas. This is a stored
// format.
const annotationUntried = "apps.tack.dev/untried-patches"

// holdNewPatches asks the policies about the subsets that would get a patch without being selected for it, and
// gives the replicas of those that must wait for their workload to the other subsets.
func (p *planner) holdNewPatches(ctx context.Context) {
	if len(p.policyPlugins) == 0 || !slices.ContainsFunc(p.members, p.bringsPatch) {
		return
	}
	items := make([]abi.Item, len(p.members))
	for i, m := range p.members {
		items[i] = m.item(i, p.target, p.podsKnown, p.now)
		items[i].Candidate = p.bringsPatch(m)
	}
	permitted, reason := p.strategies.AskPolicies(ctx, items, len(items))
	spare := 0
	for _, m := range p.members {
		switch m.heldByPolicy = p.bringsPatch(m) && !slices.Contains(permitted, m.Name); {
		case !m.heldByPolicy:
		case m.live != nil:
			p.policyWait = "subset " + m.Name + " has a new patch, and is not updated yet: " + reason
		default:
			spare, m.size = spare+m.size, 0
			p.policyWait = "subset " + m.Name + " has a patch, and is not created yet: " + reason
		}
	}
	if p.policyWait != "" {
		p.lendReplicas(spare)
	}
}

// bringsPatch reports whether a member is about to get a patch that no policy has had a say in.
func (p *planner) bringsPatch(m *member) bool {
	if m.live != nil {
		if !p.strategies.Returning() || m.onTarget || p.target.data == nil {
			return false
		}
		patch := p.patchAt(p.target, m.Name)
		unknown := p.strategies.Aborted() && !p.knowsPatch(p.target, m.Name)
		return patch != nil && !hasPatch(m.live, patch) && (unknown || p.isUntried(m.Name, patch))
	}
	last := p.stored.Last
	hasRun := len(p.workloads) > 0 || (last != nil && !last.Provisional && len(p.ud.Status.SubsetStatuses) > 0)
	start := p.startingRevision(m, false)
	patch := p.patchAt(start, m.Name)
	if patch == nil || !hasRun || m.leftoverSize > 0 {
		return false
	}
	if m.recorded != "" && p.knowsPatch(start, m.Name) && !p.isUntried(m.Name, patch) {
		return false // The subset returns as it was.
	}
	return !p.rollsBackTo(m.Name, patch)
}

// rollsBackTo reports whether the spec returns to a revision that was stable with a subset's patch.
func (p *planner) rollsBackTo(subset string, patch map[string]any) bool {
	// Adding a subset in the middle of a rollback gives the stable revision a new name, and is no such return.
	last := p.stored.Last
	renamed := !p.strategies.Unproven() && (last == nil || last.StableRevision != p.revision.Name)
	return p.strategies.Returning() && !p.strategies.Aborted() && !renamed && !p.restoresStable &&
		reflect.DeepEqual(patch, p.spec.Patches[subset]) && !p.isUntried(subset, patch)
}

func hasPatch(w workload, patch map[string]any) bool {
	data, err := json.Marshal(patch)
	return err == nil && w.GetAnnotations()[v1alpha1.AnnotationSubsetPatch] == string(data)
}

// untriedOn returns the value of annotationUntried on a stored revision.
func (s *snapshot) untriedOn(revision string) string {
	if r := s.history.Get(revision); r != nil {
		return r.Annotations[annotationUntried]
	}
	return ""
}

// isUntried reports whether one of the rollout's revisions lists a subset's patch as untried.
func (p *planner) isUntried(subset string, patch map[string]any) bool {
	last := p.stored.Last
	if last == nil {
		return false
	}
	return slices.ContainsFunc([]string{p.revision.Name, last.Revision, last.StableRevision}, func(name string) bool {
		list := p.untriedOn(name)
		if list == "" || !slices.Contains(strings.Split(list, ","), subset) {
			return false
		}
		data := p.storedRevision(name).data
		return data != nil && reflect.DeepEqual(data.Patches[subset], patch)
	})
}

// noteUntriedPatches brings annotationUntried up to date on the spec's revision.
func (p *planner) noteUntriedPatches() {
	var names []string
	for name, patch := range p.spec.Patches {
		held := p.policyWait != "" &&
			slices.ContainsFunc(p.members, func(m *member) bool { return m.Name == name && m.heldByPolicy })
		if !held && !p.isUntried(name, patch) {
			continue
		}
		if w := p.workloadOf(name, ""); w == nil || !hasPatch(w, patch) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	list, choice := strings.Join(names, ","), &p.revision
	if list == p.untriedOn(choice.Name) {
		return
	}
	if choice.Wanted == nil {
		choice.Wanted = choice.Stored.DeepCopy()
	}
	if choice.Wanted != nil {
		setAnnotation(choice.Wanted, annotationUntried, list)
	}
}

// lastingName implements rollout.Spec.LastingName. If a revision with untried patches is deleted and made again,
// it has lost that list, and must not pass for one that was stable.
func (s *snapshot) lastingName(revision string) string {
	if s.untriedOn(revision) != "" {
		return revision + "/untried"
	}
	return revision
}

// withoutHeld leaves the subsets that wait for their patch out of a rollback. The policies are asked about them
// only once it has completed.
func (p *planner) withoutHeld(items []abi.Item) []abi.Item {
	if p.policyWait == "" || !p.strategies.Returning() {
		return items
	}
	return slices.DeleteFunc(items, func(item abi.Item) bool { return p.members[item.Ordinal].heldByPolicy })
}

// differsFromStableOnlyInSubsets reports whether the spec takes the subsets that it shares with the stable
// revision back to that revision. It is a rollback then, although subsets with patches have come or gone.
func (s *snapshot) differsFromStableOnlyInSubsets() (bool, error) {
	if len(s.policyPlugins) == 0 || s.superseded {
		return false, nil
	}
	stable := s.olderStable()
	if stable.data == nil || stable.data.Patches == nil {
		return false, nil
	}
	for name := range s.subsets {
		patch, w := s.spec.Patches[name], s.workloadOf(name, "")
		isNewer := !s.knowsPatch(stable, name) && (w == nil || hasPatch(w, patch))
		if !isNewer && !reflect.DeepEqual(stable.data.Patches[name], patch) {
			return false, nil
		}
	}
	return stable.data.sameTemplate(s.spec, s.equal)
}

// exemptFromPolicies is for a member that has just been approved. Its workload may be covered too, and must not be
// held a second time in two cases. It cannot recognize a rollback to a template that is older than itself. And with
// no pods, it would never finish its own rollout, and would later scale up on an outdated template.
func (p *planner) exemptFromPolicies(m *member) {
	var digest string
	isEmpty := m.size == 0 && m.live.size() == 0
	if len(p.policyPlugins) > 0 && isTackKind(m.next) && (p.strategies.Returning() || isEmpty) {
		digest = policy.Digest(m.next, m.next.podTemplate())
	}
	setAnnotation(m.next, policy.AnnotationExempt, digest)
}

// lendReplicas places the replicas of the subsets that wait. They go first to the workloads that have them now,
// and then evenly to the subsets whose size the spec does not limit.
func (p *planner) lendReplicas(spare int) {
	for _, w := range p.workloads {
		if p.subset(subsetOf(w)) == nil && w.GetDeletionTimestamp() == nil {
			spare -= min(w.size(), spare)
		}
	}
	var unlimited []*member
	for i, m := range p.members {
		if m.heldByPolicy && m.live == nil {
			continue
		}
		last, _ := m.lastSize()
		kept := min(max(last-m.size, 0), spare)
		m.size, spare = m.size+kept, spare-kept
		if bounds := &p.sizes.Subsets[i]; bounds.Max == nil && bounds.Exact == nil {
			unlimited = append(unlimited, m)
		}
	}
	for i, m := range unlimited {
		share := spare / (len(unlimited) - i)
		m.size, spare = m.size+share, spare-share
	}
}
