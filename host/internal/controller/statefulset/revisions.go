package statefulset

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/adoption"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/podtemplate"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/stored"
)

// revisionData is the form in which Kubernetes and OpenKruise also store a
// StatefulSet's revision, so each can read the others'.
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

// essence returns a template without what makes no difference to its pods.
func essence(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	t := podtemplate.Essence(template)
	t.Spec.ReadinessGates = slices.DeleteFunc(slices.Clone(t.Spec.ReadinessGates),
		func(gate corev1.PodReadinessGate) bool { return slices.Contains(gates, gate.ConditionType) })
	return t
}

// templateOf returns a revision's template, or nil if it is gone or unreadable.
func (s *snapshot) templateOf(name string) *corev1.PodTemplateSpec {
	template, known := s.templates[name]
	if r := s.history.Get(name); !known && r != nil {
		var data revisionData
		if stored.CheckQuantities(r.Data.Raw) == nil && json.Unmarshal(r.Data.Raw, &data) == nil && len(data.Spec.Template.Spec.Containers) > 0 {
			template = essence(&data.Spec.Template.PodTemplateSpec)
			if _, adopted := r.Labels[labelForeignHash]; adopted {
				adoption.DropKruiseDefaults(&template.Spec, &s.set.Spec.Template.Spec)
			}
		}
		s.templates[name] = template
	}
	return template
}

// labelForeignHash is on the revisions that Kubernetes and OpenKruise store, and
// not on Tack's.
const labelForeignHash = "controller.kubernetes.io/hash"

// route is the way from one revision to another without replacing the pod.
type route struct {
	change inplace.Change
	// obstacle says why there is none.
	obstacle string
}

// leg names two revisions. The spec's is empty, as it may have no name yet.
type leg struct{ from, to string }

// compare finds out what the revisions mean: which is the spec's, which of those
// on pods are the same as another, and which can be changed in place.
func (s *snapshot) compare(equal podtemplate.Equal) (err error) {
	s.templates, s.aliases, s.routes = map[string]*corev1.PodTemplateSpec{}, map[string]string{}, map[leg]route{}
	s.stored = rollout.Load(&s.set.Status.WorkloadStatus, s.history)
	spec := essence(&s.set.Spec.Template)
	same := func(name string, other *corev1.PodTemplateSpec) (bool, error) {
		if template := s.templateOf(name); template != nil && other != nil {
			return equal(template, other)
		}
		return false, nil
	}

	s.match, err = s.history.Find(s.stored.Last, func(name string) (bool, error) { return same(name, spec) })
	if err != nil {
		return err
	}

	stable := ptr.Deref(s.stored.Last, v1alpha1.Rollout{}).StableRevision
	running := map[string]bool{}
	for _, pod := range s.pods {
		running[revisionOf(pod)] = true
	}
	for _, name := range sortedKeys(running) {
		for _, known := range []string{s.match, stable} {
			if name == known {
				break
			}
			if found, err := same(name, s.templateOf(known)); err != nil {
				return err
			} else if found {
				s.aliases[name] = known
				break
			}
		}
		if err := s.findRoutes(name, spec, equal); err != nil {
			return err
		}
	}
	return nil
}

// findRoutes looks for the ways from a revision to the spec and to the revisions
// that an abort could go back to.
func (s *snapshot) findRoutes(name string, spec *corev1.PodTemplateSpec, equal podtemplate.Equal) error {
	from := s.templateOf(name)
	if !s.inPlace || from == nil {
		return nil
	}
	destinations := map[string]*corev1.PodTemplateSpec{"": spec}
	if last := s.stored.Last; last != nil {
		destinations[last.StableRevision] = s.templateOf(last.StableRevision)
	}
	for _, destination := range sortedKeys(destinations) {
		to := destinations[destination]
		if to == nil || name == destination || (name == s.match && destination == "") {
			continue
		}
		change, obstacle, err := inplace.Diff(from, to, equal)
		if err != nil {
			return err
		}
		if key := change.MissesRestart(&to.Spec, s.restartPatterns); key != "" {
			obstacle = "a change of annotation " + key + " calls for a restart"
		}
		s.routes[leg{name, destination}] = route{change, obstacle}
	}
	return nil
}

// runs returns the name under which the plan knows a pod's revision.
func (s *snapshot) runs(pod *corev1.Pod) string {
	if alias, ok := s.aliases[revisionOf(pod)]; ok {
		return alias
	}
	return revisionOf(pod)
}
