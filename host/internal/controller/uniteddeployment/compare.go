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
	s.runs = map[types.UID]templateMatch{}
	stable := s.olderStable()
	for _, w := range s.workloads {
		var runs templateMatch
		runs.spec, err = s.runsPodsOf(w, namedRevision{s.specRevision, s.spec})
		if err != nil {
			return err
		}
		runs.stable, err = s.runsPodsOf(w, stable)
		if err != nil {
			return err
		}
		s.runs[w.GetUID()] = runs
	}
	return nil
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
// pods as they are.
func (s *snapshot) runsPodsOf(w workload, to namedRevision) (bool, error) {
	subset := s.subset(subsetOf(w))
	if subset == nil || to.data == nil {
		return false, nil
	}
	if isWrittenFrom(w, subset, to.name) {
		return true, nil
	}
	wanted, err := s.render(to, subset)
	if err != nil || wanted.kind() != w.kind() {
		return false, err
	}
	// Compare the template that Tack wrote first. The workload's present template may have additions from
	// webhooks and from `kubectl rollout restart`.
	own := s.storedRevision(revisionOf(w))
	if own.data != nil && s.knowsPatch(own, subset.Name) && isWrittenFrom(w, subset, own.name) {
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
