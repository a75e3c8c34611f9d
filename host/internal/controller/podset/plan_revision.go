package podset

import (
	"cmp"
	"fmt"

	"k8s.io/utils/ptr"

	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/revision"
)

// chooseRevision decides which revision to roll out. While the API server refuses the spec's template, the set
// continues with its last revision, if it has one.
func (p *Planner) chooseRevision() error {
	p.superseded = p.Stored.KeepsLastRollout(p.Set, p.SpecRefusal, p.SpecRevision)
	if p.superseded {
		name := p.baseline("")
		if last := p.Stored.Last; last != nil {
			name = last.Revision
		}
		p.Revision = p.History.Keep(name, p.Collisions)
		return nil
	}
	var err error
	p.Revision, err = p.revisionOfSpec(p.SpecRevision, p.Collisions)
	if err != nil {
		return err
	}
	if p.lastRevisionWasDeleted() {
		// The revision gets its old name back. Under a new name, every pod would look outdated.
		name := p.Observed.Rollout.Revision
		p.Revision.Name, p.Revision.Wanted.Name = name, name
	}
	p.templates[p.Revision.Name] = p.specTemplate
	return nil
}

// lastRevisionWasDeleted reports whether the spec is unchanged, but its revision no longer exists. If no pod
// is on that revision, it may instead never have been stored, because its name belongs to another owner.
func (p *Planner) lastRevisionWasDeleted() bool {
	stored, last := p.Observed, p.Observed.Rollout
	specUnchanged := stored.ObservedGeneration == p.Set.GetGeneration() && !status.IsInvalid(stored)
	return specUnchanged && p.SpecRevision == "" && last != nil &&
		p.History.Get(last.Revision) == nil && p.anyPodIsOn(last.Revision)
}

// revisionOfSpec returns the revision of the spec's template: the stored revision of that name, or a new
// one if the name is empty.
func (p *Planner) revisionOfSpec(name string, collisions int32) (choice revision.Choice, err error) {
	template := revision.Template{
		Owner: p.Set, Kind: p.Kind.GroupVersionKind, Labels: p.specTemplate.Labels, Match: name, Collisions: collisions,
	}
	if name == "" {
		template.Data, err = encodeRevision(p.specTemplate)
		if err != nil {
			return choice, fmt.Errorf("encode the revision: %w", err)
		}
	}
	return p.History.Choose(template), nil
}

// restoreRevisions stores the spec's template under the name of each recovered revision. The pods keep their
// labels, so the controller that created them could adopt them again without a restart.
func (p *Planner) restoreRevisions() error {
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
func (p *Planner) baseline(spec string) string {
	var fallback string
	for _, m := range p.Members {
		switch {
		case m.Revision == "":
		case m.Revision != spec && m.Serving:
			return m.Revision
		case fallback == "" && (m.Revision != spec || (m.Serving && m == p.Members[0] && !p.Unordered)):
			fallback = m.Revision
		}
	}
	return cmp.Or(fallback, spec)
}

// trimHistory finds the unused revisions beyond the history limit.
func (p *Planner) trimHistory() {
	inUse := map[string]bool{p.Revision.Name: true, p.Stable: true, p.SpecRevision: true}
	for _, m := range p.Members {
		inUse[m.Assigned] = true
		if m.Pod != nil {
			inUse[RevisionOf(m.Pod)] = true
		}
	}
	limit := ptr.Deref(p.HistoryLimit, revision.DefaultLimit)
	p.expired = p.History.Expired(int(limit), func(name string) bool { return inUse[name] })
}
