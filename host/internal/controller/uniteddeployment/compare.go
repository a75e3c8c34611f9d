package uniteddeployment

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
)

// compare finds the stored revision that means the same as the spec. It also finds the workloads whose pods
// already match the spec or the stable revision.
func (s *snapshot) compare() (err error) {
	s.specRevision, err = s.findSpecRevision()
	if err != nil {
		return err
	}
	s.onlySubsetsChanged, err = s.differsOnlyInSubsets()
	if err != nil {
		return err
	}
	basis := s.comparisonBasis()
	var known map[types.UID]*comparison
	if basis == s.reusable.basis {
		known = s.reusable.comparisons
	}
	s.runs = make(map[types.UID]*comparison, len(s.workloads))
	stable := s.olderStable()
	for _, w := range s.workloads {
		c, inputs := known[w.GetUID()], s.comparisonInputs(w)
		if c == nil || c.inputs != inputs {
			if c, err = s.compareWorkload(w, stable); err != nil {
				return err
			}
			c.inputs = inputs
		}
		s.runs[w.GetUID()] = c
	}
	s.reusable.basis, s.reusable.comparisons = basis, s.runs
	return nil
}

// comparison is how a workload relates to the spec and the revisions. It is never modified.
type comparison struct {
	inputs comparisonInputs
	// spec and stable say whether the pod template matches the spec, and whether it matches the stable revision.
	spec, stable bool
	note         writeNote
	// podRevision is the pod template's revision label.
	podRevision string
	// written is the result of writtenFrom, or empty if the spec does not list the subset.
	written string
}

// comparisonBasis is what the comparisons of all workloads depend on, apart from the spec's text.
type comparisonBasis struct {
	specRevision, stable string
	// supersededBy names the revision that takes the spec's place, if one does.
	supersededBy string
	// history has the UID of each revision. A revision's name and data cannot change.
	history string
}

func (s *snapshot) comparisonBasis() comparisonBasis {
	basis := comparisonBasis{specRevision: s.specRevision}
	if last := s.stored.Last; last != nil {
		basis.stable = last.StableRevision
		if s.superseded {
			basis.supersededBy = last.Revision
		}
	}
	for _, r := range s.history {
		basis.history += string(r.UID)
	}
	return basis
}

// comparisonInputs is what else the comparison of one workload depends on.
type comparisonInputs struct {
	generation             int64
	subset, revision, note string
	// isAdded and addedAfter decide knowsPatch.
	isAdded    bool
	addedAfter string
}

func (s *snapshot) comparisonInputs(w workload) comparisonInputs {
	inputs := comparisonInputs{
		generation: w.GetGeneration(), subset: subsetOf(w), revision: revisionOf(w),
		note: w.GetAnnotations()[annotationWritten],
	}
	if last := s.subsetStatus(inputs.subset); last != nil {
		inputs.addedAfter = last.AddedAfter
	} else {
		inputs.isAdded = s.isAdded(inputs.subset)
	}
	return inputs
}

// compareWorkload must read nothing that comparisonBasis and comparisonInputs leave out.
func (s *snapshot) compareWorkload(w workload, stable namedRevision) (c *comparison, err error) {
	c = &comparison{note: noteOn(w), podRevision: revisionOf(w.podTemplate())}
	subset := s.subset(subsetOf(w))
	if subset == nil {
		return c, nil
	}
	c.written = c.note.writtenFrom(w, subset)
	if c.spec, err = s.runsPodsOf(w, subset, c.written, namedRevision{s.specRevision, s.spec}); err != nil {
		return nil, err
	}
	c.stable, err = s.runsPodsOf(w, subset, c.written, stable)
	return c, err
}

// olderStable returns the stable revision, or the zero value if there is none or it is the spec's revision.
func (s *snapshot) olderStable() namedRevision {
	if last := s.stored.Last; last != nil && last.StableRevision != s.specRevision {
		return s.storedRevision(last.StableRevision)
	}
	return namedRevision{}
}

func (s *snapshot) findSpecRevision() (string, error) {
	return s.history.Find(s.stored.Last, func(name string) (bool, error) {
		c := s.storedRevision(name).data
		if c == nil || !c.samePatches(s.spec) {
			return false, nil
		}
		return c.sameTemplate(s.spec, s.equal)
	})
}

// differsOnlyInSubsets reports whether the spec differs from the last rollout's revision only in the patches of
// subsets that have been added or removed.
func (s *snapshot) differsOnlyInSubsets() (bool, error) {
	r := s.stored.Last
	if r == nil || r.Revision == s.specRevision {
		return false, nil
	}
	last := s.storedRevision(r.Revision).data
	patchChanged := func(subset v1alpha1.Subset) bool {
		return !s.isAdded(subset.Name) && !reflect.DeepEqual(last.Patches[subset.Name], s.spec.Patches[subset.Name])
	}
	if last == nil || slices.ContainsFunc(s.ud.Spec.Topology.Subsets, patchChanged) {
		return false, nil
	}
	return last.sameTemplate(s.spec, s.equal)
}

// runsPodsOf reports whether moving a workload to a revision would leave its
// pods as they are. from is the result of writtenFrom.
func (s *snapshot) runsPodsOf(w workload, subset *v1alpha1.Subset, from string, to namedRevision) (bool, error) {
	if to.data == nil {
		return false, nil
	}
	if from != "" && from == to.name {
		return true, nil
	}
	wanted, err := s.render(to, subset)
	if err != nil || wanted.kind() != w.kind() {
		return false, err
	}
	// Compare the template that Tack wrote first. The workload's present template may have additions from
	// webhooks and from `kubectl rollout restart`.
	own := s.storedRevision(from)
	if own.data != nil && s.knowsPatch(own, subset.Name) {
		written, err := s.render(own, subset)
		if err != nil {
			return false, err
		}
		if same, err := s.equal(written.podTemplate(), wanted.podTemplate()); same || err != nil {
			return same, err
		}
	}
	return s.equal(comparableTemplate(w, wanted.podTemplate()), wanted.podTemplate())
}
