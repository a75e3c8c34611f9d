package uniteddeployment

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/revision"
)

func TestALeftoverIsNamedByItsPodsThenItsRevisionsThenItsClaims(t *testing.T) {
	// Names are oldest first. One that ends in ! has a controller.
	cases := map[string]struct {
		pods, revisions, claims string
		name                    string
		size                    int
	}{
		"nothing":                    {},
		"pods come first":            {"db-0 db-1", "web-a-rrrrr-1f", "data-web-a-ccccc-0", "db", 2},
		"the set with the most pods": {pods: "x-0 y-0 y-1", name: "y", size: 2},
		"a gap counts":               {pods: "db-0 db-2", name: "db", size: 3},
		"revisions before claims":    {"", "web-a-rrrrr-1f", "data-web-a-ccccc-0", "web-a-rrrrr", 0},
		"the newest claim":           {claims: "data-web-a-older-0 data-web-a-newer-0", name: "web-a-newer"},
		"a longer template name":     {claims: "data-log-web-a-ccccc-7", name: "web-a-ccccc"},
		"another object's claims":    {claims: "data-web-a-a-ccccc-0 data-other-a-ccccc-0 data"},
		"a set that still runs":      {pods: "web-a-ccccc-0!", claims: "data-web-a-ccccc-0"},
		"a set with no replicas":     {revisions: "web-a-rrrrr-1f!"},
	}
	objects := func(names string) (all []*metav1.PartialObjectMetadata) {
		for i, name := range strings.Fields(names) {
			name, owned := strings.CutSuffix(name, "!")
			m := metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.Unix(int64(i), 0), Labels: map[string]string{
				v1alpha1.LabelSubsetName: "a", appsv1.StatefulSetPodNameLabel: name,
			}}
			if owned {
				m.OwnerReferences = []metav1.OwnerReference{{Controller: new(true)}}
			}
			all = append(all, &metav1.PartialObjectMetadata{ObjectMeta: m})
		}
		return all
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			s := &snapshot{ud: &v1alpha1.UnitedDeployment{}}
			err := yaml.UnmarshalStrict([]byte(`{metadata: {name: web}, spec: {
				selector: {matchLabels: {app: web}}, topology: {subsets: [{name: a}]},
				template: {statefulSetTemplate: {spec: {template: {metadata: {labels: {app: web}}},
					volumeClaimTemplates: [{metadata: {name: data}}, {metadata: {name: data-log}}]}}}}}`), s.ud)
			if err != nil {
				t.Fatal(err)
			}
			if err := s.validate(); err != nil {
				t.Fatal(err)
			}
			found := remains{revisions: objects(tc.revisions), claims: objects(tc.claims)}
			for _, pod := range objects(tc.pods) {
				found.pods = append(found.pods, &corev1.Pod{ObjectMeta: pod.ObjectMeta})
			}
			s.findLeftovers(found, func(o metav1.Object) bool { return metav1.GetControllerOf(o) == nil })
			var got leftover
			if left := s.leftovers["a"]; left != nil {
				got = *left
			}
			if size := got.size(&s.ud.Spec.Template); got.name != tc.name || size != tc.size {
				t.Errorf("found %q with %d replicas, want %q with %d", got.name, size, tc.name, tc.size)
			}
		})
	}
}

func TestAnAdoptedTemplateIsComparedByMeaningAndRestoredExactly(t *testing.T) {
	const subset = `metadata: {labels: {apps.kruise.io/subset-name: a}}, `
	for name, tc := range map[string]struct{ adopted, rendered string }{
		"a pull policy": {
			subset + `spec: {containers: [{name: a, imagePullPolicy: Always}, {name: b}]}`,
			subset + `spec: {containers: [{name: a}, {name: b}]}`,
		},
		"host ports": {
			subset + `spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 53, hostPort: 53}]}]}`,
			subset + `spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 53}]}]}`,
		},
		"no host ports": {
			subset + `spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 53}]}]}`,
			subset + `spec: {hostNetwork: true, containers: [{name: a, ports: [{containerPort: 53}]}]}`,
		},
		"no subset label": {`spec: {containers: [{name: a}]}`, subset + `spec: {containers: [{name: a}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			w, rendered := deployment{&appsv1.Deployment{}}, &corev1.PodTemplateSpec{}
			setLabel(w, v1alpha1.LabelSubsetName, "a")
			for text, into := range map[*string]any{&tc.adopted: w.podTemplate(), &tc.rendered: rendered} {
				if err := yaml.UnmarshalStrict([]byte("{"+*text+"}"), into); err != nil {
					t.Fatal(err)
				}
			}
			if got := comparableTemplate(w, rendered); !equality.Semantic.DeepEqual(got, rendered) {
				t.Errorf("it is compared as %+v", got)
			}
			adoptedTemplateOf(w).restore(rendered)
			if !equality.Semantic.DeepEqual(rendered, w.podTemplate()) {
				t.Errorf("it is restored as %+v", rendered)
			}
		})
	}
}

func TestARevisionThatWouldNeverParseCountsAsUnreadable(t *testing.T) {
	stored := &appsv1.ControllerRevision{ObjectMeta: metav1.ObjectMeta{Name: "web-1"}}
	stored.Data.Raw = []byte(`{"spec":{"template":{"deploymentTemplate":{"spec":{"template":{"spec":
		{"overhead":{"cpu":"1e-999999999"}}}}}}}}`)
	s := &snapshot{history: revision.History{stored}}
	if got := s.storedRevision(stored.Name).data; got != nil {
		t.Errorf("got %+v", got)
	}
}
