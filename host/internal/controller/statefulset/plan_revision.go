package statefulset

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/revision"
)

// chooseRevision decides which revision to roll out. While the API server refuses the spec's template, the set
// continues with its last revision, if it has one.
func (p *planner) chooseRevision() error {
	stored := &p.set.Status
	p.superseded = p.stored.KeepsLastRollout(p.set, p.specRefusal, p.specRevision)
	if p.superseded {
		name := p.baseline("")
		if last := p.stored.Last; last != nil {
			name = last.Revision
		}
		p.revision = p.history.Keep(name, stored.CollisionCount)
		return nil
	}
	var err error
	p.revision, err = p.revisionOfSpec(p.specRevision, stored.CollisionCount)
	if err != nil {
		return err
	}
	if p.lastRevisionWasDeleted() {
		// The revision gets its old name back. Under a new name, every pod would look outdated.
		name := stored.Rollout.Revision
		p.revision.Name, p.revision.Wanted.Name = name, name
	}
	p.templates[p.revision.Name] = p.specTemplate
	return nil
}

// lastRevisionWasDeleted reports whether the spec is unchanged, but its revision no longer exists. If no pod
// is on that revision, it may instead never have been stored, because its name belongs to another owner.
func (p *planner) lastRevisionWasDeleted() bool {
	stored, last := &p.set.Status, p.set.Status.Rollout
	specUnchanged := stored.ObservedGeneration == p.set.Generation && !status.IsInvalid(&stored.WorkloadStatus)
	return specUnchanged && p.specRevision == "" && last != nil &&
		p.history.Get(last.Revision) == nil && p.anyPodIsOn(last.Revision)
}

// revisionOfSpec returns the revision of the spec's template: the stored revision of that name, or a new
// one if the name is empty.
func (p *planner) revisionOfSpec(name string, collisions int32) (choice revision.Choice, err error) {
	template := revision.Template{
		Owner: p.set, Kind: ownKind, Labels: p.specTemplate.Labels, Match: name, Collisions: collisions,
	}
	if name == "" {
		template.Data, err = encodeRevision(p.specTemplate)
		if err != nil {
			return choice, fmt.Errorf("encode the revision: %w", err)
		}
	}
	return p.history.Choose(template), nil
}

// restoreRevisions stores the spec's template under the name of each recovered revision. The pods keep their
// labels, so the controller that created them could adopt them again without a restart.
func (p *planner) restoreRevisions() error {
	for _, name := range p.recovered {
		choice, err := p.revisionOfSpec("", 0)
		if err != nil {
			return err
		}
		choice.Name, choice.Wanted.Name = name, name
		p.restored = append(p.restored, choice)
	}
	return nil
}

// baseline returns the revision to treat as stable when no rollout is recorded, as after an adoption. An abort
// would lead back to it, so a revision that serves is preferred. The first of these applies:
//
//  1. the revision of the lowest pod that serves on a revision other than the spec's;
//  2. the spec's revision, if the lowest pod serves on it and is the last pod that updates reach;
//  3. the revision of the lowest pod that is on a revision other than the spec's;
//  4. the spec's revision.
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

// trimHistory finds the unused revisions beyond the history limit.
func (p *planner) trimHistory() {
	inUse := map[string]bool{p.revision.Name: true, p.stable: true, p.specRevision: true}
	for _, m := range p.members {
		inUse[m.assigned] = true
		if m.pod != nil {
			inUse[revisionOf(m.pod)] = true
		}
	}
	limit := ptr.Deref(p.set.Spec.RevisionHistoryLimit, revision.DefaultLimit)
	p.expired = p.history.Expired(int(limit), func(name string) bool { return inUse[name] })
}
