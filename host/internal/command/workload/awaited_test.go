package workload

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestWhichEditsReplaceTheAwaitedTemplate(t *testing.T) {
	// A state with no revision is one that the manager has not seen. The stable revision is r1.
	type state struct{ image, subsets, revision string }
	const a, ab, patched = "{name: a}", "{name: a}, {name: b}", "{name: a, patch: {x: 1}}"
	for name, tc := range map[string]struct {
		states []state
		want   string
	}{
		"an undo":                       {[]state{{"2", a, "r2"}, {"1", a, ""}, {"1", a, "r1"}}, "was undone"},
		"an undo before it was seen":    {[]state{{"2", a, ""}, {"1", a, "r1"}}, "was undone"},
		"another template":              {[]state{{"2", a, "r2"}, {"3", a, "r3"}}, "was replaced"},
		"another patch":                 {[]state{{"2", a, "r2"}, {"2", patched, "r3"}}, "was replaced"},
		"a release during a rollback":   {[]state{{"1", a, "r1"}, {"3", a, "r3"}}, "was replaced"},
		"an undo after a new subset":    {[]state{{"2", a, "r2"}, {"2", ab, "r3"}, {"1", a, "r1"}}, "undone"},
		"not the rollback that it saw":  {[]state{{"1", a, ""}, {"1", a, "r1"}}, ""},
		"not a new subset with a patch": {[]state{{"2", a, "r2"}, {"2", a + ", {name: b, patch: {x: 1}}", "r3"}}, ""},
		"not a subset that is removed":  {[]state{{"2", patched + ", {name: b}", "r2"}, {"2", "{name: b}", "r3"}}, ""},
		"not another spelling":          {[]state{{"2", a, "r2"}, {"2.0", a, "r2"}}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := &Workload{}
			var release *AwaitedTemplate
			var err error
			for _, s := range tc.states {
				observed := 2
				if s.revision == "" {
					observed, s.revision = 1, "r1"
				}
				w.Object = &unstructured.Unstructured{}
				if err := yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: apps.tack.dev/v1alpha1, kind: UnitedDeployment,
					metadata: {name: web, generation: 2}, spec: {template: {image: %q}, topology: {subsets: [%s]}},
					status: {observedGeneration: %d, rollout: {revision: %s, stableRevision: r1},
						conditions: [{type: Reconciling, status: "True"}]}}`,
					s.image, s.subsets, observed, s.revision), w.Object); err != nil {
					t.Fatal(err)
				}
				if release == nil {
					release = w.AwaitedTemplate()
				}
				if err != nil {
					t.Fatalf("failed too early: %v", err)
				}
				err = release.Check(w.summary())
			}
			if (err == nil) != (tc.want == "") || err != nil && !strings.Contains(err.Error(), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func TestWhenAJudgeHasASay(t *testing.T) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	serving := func(hook string) *v1alpha1.Plugin {
		return &v1alpha1.Plugin{
			ObjectMeta: metav1.ObjectMeta{Name: hook},
			Status:     v1alpha1.PluginStatus{SHA256: hook, Hooks: []string{hook}},
		}
	}
	api := fake.NewClientBuilder().WithScheme(scheme).WithObjects(serving("judge"), serving("select")).Build()
	w := &Workload{api: api}
	for name, tc := range map[string]struct {
		plugin                 string
		shadow, promoted, want bool
	}{
		"a judge":                    {plugin: "judge", want: true},
		"a plugin that is not found": {plugin: "other", want: true},
		"not one that only selects":  {plugin: "select"},
		"not a shadow":               {plugin: "judge", shadow: true},
		"not after a promotion":      {plugin: "judge", promoted: true},
	} {
		v := &View{
			Rollout: &v1alpha1.Rollout{Revision: "r2", StableRevision: "r1", Promoted: tc.promoted},
			Plugins: []v1alpha1.PluginUse{{Name: tc.plugin, SHA256: tc.plugin}},
		}
		if tc.shadow {
			v.Plugins[0].Shadow = &v1alpha1.ShadowStatus{}
		}
		if got := w.Judges().CanIntervene(t.Context(), v); got != tc.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
