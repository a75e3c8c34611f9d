package stored_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

const manifest = `
apiVersion: apps.tack.dev/v1alpha1
kind: UnitedDeployment
metadata:
  name: web
  generation: 9007199254740993
  annotations: {team: shop}
spec:
  replicas: 3
  template:
    deploymentTemplate:
      spec:
        template:
          spec:
            containers:
            - {name: web, image: "web:1"}
            - {name: proxy, resources: {limits: {cpu: 500m}}}
  topology:
    subsets:
    - {name: a, replicas: 1, patch: {metadata: {labels: {zone: a}}}}
status:
  readyReplicas: 2
`

func parse(t *testing.T, document string) *unstructured.Unstructured {
	t.Helper()
	u := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(document), u); err != nil {
		t.Fatal(err)
	}
	return u
}

func transform(t *testing.T, u *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	out, err := stored.Transform(u.DeepCopy())
	if err != nil {
		t.Fatal(err)
	}
	return out.(*unstructured.Unstructured)
}

func TestDecodeGivesTheSameObjectPackedOrNot(t *testing.T) {
	var want v1alpha1.UnitedDeployment
	if err := yaml.UnmarshalStrict([]byte(manifest), &want); err != nil {
		t.Fatal(err)
	}
	plain := parse(t, manifest)
	for name, u := range map[string]*unstructured.Unstructured{
		"plain":        plain,
		"packed":       transform(t, plain),
		"packed twice": transform(t, transform(t, plain)),
	} {
		t.Run(name, func(t *testing.T) {
			got := v1alpha1.UnitedDeployment{Status: v1alpha1.UnitedDeploymentStatus{CurrentRevision: "left over"}}
			if err := stored.Decode(u, &got); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestDecodeNamesTheBadFieldAndKeepsTheRest(t *testing.T) {
	cases := map[string]struct{ old, replacement, want string }{
		"a quantity": {
			"cpu: 500m", "cpu: plenty",
			"spec.template.deploymentTemplate.spec.template.spec.containers[1].resources.limits.cpu: " +
				"quantities must match",
		},
		"a size beyond 32 bits": {
			"replicas: 1", "replicas: 4294967296",
			"spec.topology.subsets[0].replicas: number 4294967296 is not a valid int32",
		},
		"an object in place of a number": {"replicas: 3", "replicas: {a: 1}", "spec.replicas: "},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var got v1alpha1.UnitedDeployment
			err := stored.Decode(transform(t, parse(t, strings.Replace(manifest, tc.old, tc.replacement, 1))), &got)
			if err == nil || !strings.HasPrefix(err.Error(), tc.want) {
				t.Errorf("got error %v, want %q", err, tc.want)
			}
			if got.Kind != "UnitedDeployment" || got.Name != "web" || got.Status.ReadyReplicas != 2 {
				t.Errorf("kind, metadata or status is missing from %+v", got)
			}
			if diff := cmp.Diff(v1alpha1.UnitedDeploymentSpec{}, got.Spec); diff != "" {
				t.Errorf("part of a bad spec was kept:\n%s", diff)
			}
		})
	}
}

func TestTransformDropsWhatNoControllerReads(t *testing.T) {
	u := transform(t, parse(t, strings.Replace(manifest, "annotations: {team: shop}",
		"annotations: {team: shop, "+corev1.LastAppliedConfigAnnotation+": x}\n  managedFields: [{manager: kubectl}]",
		1)))
	if diff := cmp.Diff(map[string]string{"team": "shop"}, u.GetAnnotations()); diff != "" {
		t.Errorf("annotations (-want +got):\n%s", diff)
	}
	if fields := u.GetManagedFields(); len(fields) > 0 {
		t.Errorf("managedFields were kept: %v", fields)
	}
	if got, want := u.Object["status"], `{"readyReplicas":2}`; got != want {
		t.Errorf("status is %#v, want %#v", got, want)
	}
}

func TestTransformLeavesOtherGroupsAlone(t *testing.T) {
	u := parse(t, strings.Replace(manifest, "apps.tack.dev", "example.com", 1))
	if diff := cmp.Diff(u, transform(t, u)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestObjectsDecodedFromTheSameTextShareNothing(t *testing.T) {
	packed := transform(t, parse(t, manifest))
	for range 3 {
		var got v1alpha1.UnitedDeployment
		if err := stored.Decode(packed, &got); err != nil || *got.Spec.Replicas != 3 {
			t.Fatalf("got %+v, %v", got.Spec, err)
		}
		*got.Spec.Replicas = 4
	}
}
