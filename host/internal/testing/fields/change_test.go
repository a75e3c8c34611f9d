package fields

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"tack.dev/tack/host/api/v1alpha1"
)

// values maps paths, as leaves gives them, to YAML.
type values map[string]string

// change is a case. Unless it says otherwise, the change must make a difference to what
// becomes of pods, claims or workloads.
type change struct {
	field, value string
	// choose returns the value instead, if that depends on what runs.
	choose func(*world) string
	// given is in the spec of both runs.
	given values
	// life is what happens after the change. The default is the suite's, or nothing if the
	// case says what to look for.
	life func(*world)

	// refused says that the schema refuses the value. Fixed says that it refuses only an
	// edit, so that the value is in the spec from the start.
	refused, fixed bool
	// ignored says that status must name the field as one with no effect.
	ignored bool
	// reports must be in status, and reaches in a pod, a claim or a workload.
	reports, reaches string
}

// suite is the cases for one manifest.
type suite struct {
	name, kind, manifest string
	// within leads from the spec to the fields that the cases name.
	within string
	// before makes what the object needs, and life is that of a case with none of its own.
	before, life func(*world)
	changes      []change
}

func suites() []suite {
	return slices.Concat(statefulSetSuites(), cloneSetSuites(), unitedDeploymentSuites(), daemonSuites(),
		requestSuites(), groupSuites())
}

// begin returns a world that has what the object needs.
func (s *suite) begin(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, s)
	if s.before != nil {
		s.before(w)
	}
	return w
}

// play returns the world at the end of one run.
func (s *suite) play(t *testing.T, c change, changed bool) *world {
	t.Helper()
	w, first, later := s.begin(t), c.given, values{}
	switch {
	case changed && c.fixed:
		first = c.fromTheStart()
		w.must(w.admit(first))
	case changed:
		later[c.field] = c.value
	}
	w.apply(first)
	w.rest()
	if changed && c.choose != nil {
		later[c.field] = c.choose(w)
	}
	if len(later) > 0 {
		w.must(w.admit(later))
		w.apply(later)
	}
	w.rest()
	if c.life != nil {
		c.life(w)
	} else if !c.ignored && c.reports == "" && c.reaches == "" && s.life != nil {
		s.life(w)
	}
	return w
}

func (c change) fromTheStart() values {
	all := values{c.field: c.value}
	maps.Copy(all, c.given)
	return all
}

func (s *suite) check(t *testing.T, c change) {
	t.Helper()
	if c.refused || c.fixed {
		w := s.begin(t)
		w.must(w.admit(c.given))
		if c.refused && w.admit(c.fromTheStart()) == nil {
			t.Error("the schema accepts the value in a new object")
		}
		if w.apply(c.given); w.admit(values{c.field: c.value}) == nil {
			t.Error("the schema accepts the edit")
		}
	}
	if c.refused {
		return
	}
	plain, changed := s.play(t, c, false), s.play(t, c, true)

	gains := func(lines func(*world) []string, parts ...string) {
		t.Helper()
		has := func(line string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		}
		if slices.ContainsFunc(lines(plain), has) {
			t.Errorf("%q shows even without the change", parts)
		} else if !slices.ContainsFunc(lines(changed), has) {
			t.Errorf("%q never shows. Status had:\n%s", parts, strings.Join(changed.reports, "\n"))
		}
	}
	reports := func(w *world) []string { return w.reports }
	if c.reports != "" {
		gains(reports, c.reports)
	}
	if c.reaches != "" {
		gains(func(w *world) []string { return w.effects }, c.reaches)
	}
	if c.ignored {
		gains(reports, v1alpha1.ConditionFieldsIgnored, c.field[strings.LastIndex(c.field, ".")+1:])
	}
	if !c.ignored && c.reports == "" && slices.Equal(plain.effects, changed.effects) {
		t.Errorf("the change has no effect. Status had:\n%s", strings.Join(changed.reports, "\n"))
	}
	// A spec that is invalid changes what happens too, but shows nothing about its field.
	invalid := func(line string) bool { return strings.Contains(line, v1alpha1.ReasonInvalidSpec) }
	if i := slices.IndexFunc(changed.reports, invalid); i >= 0 && c.reports == "" {
		t.Errorf("the case is invalid: %s", changed.reports[i])
	}
}

func TestNoFieldIsIgnoredInSilence(t *testing.T) {
	for _, s := range suites() {
		for _, c := range s.changes {
			t.Run(s.name+"/"+c.field, func(t *testing.T) {
				t.Parallel()
				s.check(t, c)
			})
		}
	}
}

// An edit makes a new generation and may make a revision. If that alone counted as an
// effect, every field would seem to have one.
func TestAFieldThatNothingReadsShowsNoEffect(t *testing.T) {
	unread := map[string]change{
		"StatefulSet":                    {field: inPlace + "imagePreDownloadTimeoutSeconds", value: "5"},
		"subsets of Tack's StatefulSets": {field: inPlace + "imagePreDownloadTimeoutSeconds", value: "5"},
		"CloneSet":                       {field: inPlace + "imagePreDownloadTimeoutSeconds", value: "5"},
		"subsets of CloneSets":           {field: inPlace + "imagePreDownloadTimeoutSeconds", value: "5"},
		"UnitedDeployment": {
			field: "template.deploymentTemplate.spec.selector", value: "{matchLabels: {tier: a}}",
		},
		"ExtendedDaemonSet":        {field: "strategy.rollingUpdate.maxUnavailable", value: "1"},
		"ExtendedDaemonsetSetting": {field: "reference.kind", value: "Deployment"},
	}
	for _, s := range suites() {
		c, ok := unread[s.name]
		if delete(unread, s.name); !ok {
			continue
		}
		plain, changed := s.play(t, c, false), s.play(t, c, true)
		if len(plain.effects) == 0 || !slices.Equal(plain.effects, changed.effects) {
			t.Errorf("%s: %d effects without %s, and %d other ones with it",
				s.name, len(plain.effects), c.field, len(changed.effects))
		}
	}
	if len(unread) > 0 {
		t.Errorf("there are no suites for %v", slices.Collect(maps.Keys(unread)))
	}
}
