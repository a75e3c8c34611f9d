package statefulset

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/status"
)

// chooseRevision settles the revision to roll out. While the API server refuses
// the spec's, the set carries on with the last one, if it has any.
func (p *planner) chooseRevision() error {
	stored := &p.set.Status
	if p.superseded = p.stored.CarriesOn(p.set, p.refusal, p.match); p.superseded {
		name := p.baseline("")
		if last := p.stored.Last; last != nil {
			name = last.Revision
		}
		p.revision = p.history.Keep(name, stored.CollisionCount)
		return nil
	}
	template := essence(&p.set.Spec.Template)
	choose := revision.Template{Owner: p.set, Kind: ownKind, Labels: template.Labels, Match: p.match, Collisions: stored.CollisionCount}
	if p.match == "" {
		var err error
		if choose.Data, err = encodeRevision(template); err != nil {
			return fmt.Errorf("encode the revision: %w", err)
		}
	}
	p.revision = p.history.Choose(choose)
	// If the spec is as it was and its revision is gone, someone deleted it. Under
	// a new name, every pod would look old.
	if last := stored.Rollout; p.match == "" && last != nil && p.history.Get(last.Revision) == nil &&
		stored.ObservedGeneration == p.set.Generation && !status.IsInvalid(&stored.WorkloadStatus) && !p.collided() {
		p.revision.Name, p.revision.Wanted.Name = last.Revision, last.Revision
	}
	p.templates[p.revision.Name] = template
	return nil
}

// restoreRevisions stores the spec's template under the name of each recovered revision. The pods
// keep their labels, so the controller that made them could take them back without a restart.
func (p *planner) restoreRevisions() error {
	template := essence(&p.set.Spec.Template)
	data, err := encodeRevision(template)
	if err != nil {
		return fmt.Errorf("encode the revision: %w", err)
	}
	for _, name := range p.recovered {
		choice := p.history.Choose(revision.Template{Owner: p.set, Kind: ownKind, Labels: template.Labels, Data: data})
		choice.Name, choice.Wanted.Name = name, name
		p.restored = append(p.restored, choice)
	}
	return nil
}

// collided reports whether no pod runs the recorded revision, which is so if its
// name has turned out to be someone else's.
func (p *planner) collided() bool {
	return !slices.ContainsFunc(p.members, func(m *member) bool { return m.revision == p.set.Status.Rollout.Revision })
}

// baseline returns the revision that the slots would have to be rolled from. An
// abort would lead there, so one that serves comes first:
//
//  1. that of the lowest pod that serves on another revision than the spec's;
//  2. the spec's, if the lowest pod serves on it and updates reach that one last;
//  3. that of the lowest pod on another revision;
//  4. the spec's.
func (p *planner) baseline(spec string) string {
	var fallback string
	for _, m := range p.members {
		switch {
		case m.revision == "":
		case m.revision != spec && m.serving:
			return m.revision
		case fallback == "" && (m.revision != spec || (m.serving && m == p.members[0] && !p.unordered)):
			fallback = m.revision
		}
	}
	return cmp.Or(fallback, spec)
}

func (p *planner) trimHistory() {
	inUse := map[string]bool{p.revision.Name: true, p.stable: true, p.match: true}
	for _, m := range p.members {
		inUse[m.assigned] = true
		if m.pod != nil {
			inUse[revisionOf(m.pod)] = true
		}
	}
	limit := ptr.Deref(p.set.Spec.RevisionHistoryLimit, revision.DefaultLimit)
	p.expired = p.history.Expired(int(limit), func(name string) bool { return inUse[name] })
}
