package podset

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/rollout"
)

// revisionData is the stored form of a revision. Kubernetes and OpenKruise use the same form, so each of the
// three controllers can read the revisions of the others.
type revisionData struct {
	Spec struct {
		Template struct {
			corev1.PodTemplateSpec
			Patch string `json:"$patch"`
		} `json:"template"`
	} `json:"spec"`
}

func encodeRevision(template *corev1.PodTemplateSpec) ([]byte, error) {
	var data revisionData
	data.Spec.Template.PodTemplateSpec, data.Spec.Template.Patch = *template, "replace"
	return json.Marshal(data)
}

// normalize returns a template without the fields that make no difference to its pods.
func normalize(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	t := podtemplate.Normalize(template)
	t.Spec.ReadinessGates = slices.DeleteFunc(slices.Clone(t.Spec.ReadinessGates),
		func(gate corev1.PodReadinessGate) bool { return slices.Contains(gates, gate.ConditionType) })
	return t
}

// TemplateOf returns a revision's template, or nil if the revision is gone or cannot be read.
func (s *Snapshot) TemplateOf(name string) *corev1.PodTemplateSpec {
	template, known := s.templates[name]
	if r := s.History.Get(name); !known && r != nil {
		var data revisionData
		readable := stored.CheckQuantities(r.Data.Raw) == nil && json.Unmarshal(r.Data.Raw, &data) == nil
		if readable && len(data.Spec.Template.Spec.Containers) > 0 {
			template = normalize(&data.Spec.Template.PodTemplateSpec)
			if _, adopted := r.Labels[labelForeignHash]; adopted {
				adoption.DropKruiseDefaults(&template.Spec, &s.Template.Spec)
			}
		}
		s.templates[name] = template
	}
	return template
}

// labelForeignHash is on the revisions that Kubernetes and OpenKruise store, and
// not on Tack's.
const labelForeignHash = "controller.kubernetes.io/hash"

// inPlaceDiff is the change that updates a pod from one revision to another without replacing the pod.
type inPlaceDiff struct {
	change inplace.Change
	// obstacle says why no such change exists.
	obstacle string
}

// revisionPair names the two revisions of an update. The spec's revision is written as "", because it may not
// have a name yet.
type revisionPair struct{ from, to string }

// Compare compares the templates of the revisions. It finds the spec's revision, the revisions on pods that
// mean the same as the spec's or the stable revision, and the updates that can be made in place.
func (s *Snapshot) Compare(equal podtemplate.Equal) (err error) {
	s.templates = map[string]*corev1.PodTemplateSpec{}
	s.aliases = map[string]string{}
	s.diffs = map[revisionPair]inPlaceDiff{}
	s.Stored = rollout.Load(s.Observed, s.History)
	s.specTemplate = normalize(s.Template)
	same := func(name string, other *corev1.PodTemplateSpec) (bool, error) {
		if template := s.TemplateOf(name); template != nil && other != nil {
			return equal(template, other)
		}
		return false, nil
	}

	s.SpecRevision, err = s.History.Find(s.Stored.Last,
		func(name string) (bool, error) { return same(name, s.specTemplate) })
	if err != nil {
		return err
	}

	stable := ptr.Deref(s.Stored.Last, v1alpha1.Rollout{}).StableRevision
	running := map[string]bool{}
	for _, pod := range s.Pods {
		running[RevisionOf(pod)] = true
	}
	for _, name := range SortedKeys(running) {
		for _, known := range []string{s.SpecRevision, stable} {
			if name == known {
				break
			}
			found, err := same(name, s.TemplateOf(known))
			if err != nil {
				return err
			}
			if found {
				s.aliases[name] = known
				break
			}
		}
		if err := s.diffInPlace(name, equal); err != nil {
			return err
		}
	}
	return nil
}

// diffInPlace finds the in-place changes from a revision to the spec's template, and to the stable revision,
// which an abort would go back to.
func (s *Snapshot) diffInPlace(name string, equal podtemplate.Equal) error {
	from := s.TemplateOf(name)
	if !s.inPlace || from == nil {
		return nil
	}
	destinations := map[string]*corev1.PodTemplateSpec{"": s.specTemplate}
	if last := s.Stored.Last; last != nil {
		destinations[last.StableRevision] = s.TemplateOf(last.StableRevision)
	}
	for _, destination := range SortedKeys(destinations) {
		to := destinations[destination]
		if to == nil || name == destination || (name == s.SpecRevision && destination == "") {
			continue
		}
		change, obstacle, err := inplace.Diff(from, to, equal)
		if err != nil {
			return err
		}
		if key := change.MissesRestart(&to.Spec, s.restartPatterns); key != "" {
			obstacle = "a change of annotation " + key + " requires a restart"
		}
		s.diffs[revisionPair{name, destination}] = inPlaceDiff{change, obstacle}
	}
	return nil
}

// canonicalRevision returns the name of a pod's revision. If that revision means the same as the spec's or the
// stable revision, it returns that name instead.
func (s *Snapshot) canonicalRevision(pod *corev1.Pod) string {
	if alias, ok := s.aliases[RevisionOf(pod)]; ok {
		return alias
	}
	return RevisionOf(pod)
}
