package uniteddeployment

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/podtemplate"
)

// compare finds out, by meaning, which stored revision the spec is and which
// workloads run the spec's or the stable revision's pods already.
func (s *snapshot) compare(equal podtemplate.Equal) (err error) {
	if s.match, err = s.findMatch(equal); err != nil {
		return err
	}
	if s.amends, err = s.isAmendment(equal); err != nil {
		return err
	}
	var stable named
	if r := s.stored.Last; r != nil && r.StableRevision != s.match {
		stable = named{r.StableRevision, storedContent(s.history, r.StableRevision)}
	}
	s.runs = make(map[types.UID]likeness, len(s.workloads))
	for _, w := range s.workloads {
		var runs likeness
		if runs.spec, err = s.runsPodsOf(w, named{s.match, s.spec}, equal); err != nil {
			return err
		}
		if runs.stable, err = s.runsPodsOf(w, stable, equal); err != nil {
			return err
		}
		s.runs[w.GetUID()] = runs
	}
	return nil
}

func (s *snapshot) findMatch(equal podtemplate.Equal) (string, error) {
	return s.history.Find(s.stored.Last, func(name string) (bool, error) {
		c := storedContent(s.history, name)
		if c == nil || !c.samePatches(s.spec) {
			return false, nil
		}
		return c.sameTemplate(s.spec, equal)
	})
}

func (s *snapshot) isAmendment(equal podtemplate.Equal) (bool, error) {
	r := s.stored.Last
	if r == nil || r.Revision == s.match {
		return false, nil
	}
	last := storedContent(s.history, r.Revision)
	if last == nil || slices.ContainsFunc(s.ud.Spec.Topology.Subsets, func(subset v1alpha1.Subset) bool {
		return !s.isAdded(subset.Name) && !reflect.DeepEqual(last.Patches[subset.Name], s.spec.Patches[subset.Name])
	}) {
		return false, nil
	}
	return last.sameTemplate(s.spec, equal)
}

// runsPodsOf reports whether moving a workload to a revision would leave its
// pods as they are.
func (s *snapshot) runsPodsOf(w workload, to named, equal podtemplate.Equal) (bool, error) {
	subset := s.subset(subsetOf(w))
	if subset == nil || to.content == nil {
		return false, nil
	}
	if stamped(w, subset, to.name) {
		return true, nil
	}
	wanted, err := s.render(to, subset)
	if err != nil || wanted.kind() != w.kind() {
		return false, err
	}
	// What Tack wrote is a better witness than what the workload now holds, which
	// webhooks and `kubectl rollout restart` add to.
	own := named{revisionOf(w), storedContent(s.history, revisionOf(w))}
	if own.content != nil && s.knowsPatch(own, subset.Name) && stamped(w, subset, own.name) {
		written, err := s.render(own, subset)
		if err != nil {
			return false, err
		}
		if same, err := equal(written.podTemplate(), wanted.podTemplate()); same || err != nil {
			return same, err
		}
	}
	return equal(comparableTemplate(w, wanted.podTemplate()), wanted.podTemplate())
}
