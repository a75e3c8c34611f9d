package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const tack = "apps.tack.dev/v1alpha1"

// workload is an object of the tests.
type workload struct {
	apiVersion, kind, name string
	// template is the one that a UnitedDeployment has.
	template string
	// twin is the native kind that it must behave like.
	twin string
}

var (
	nativeWorkloads = []workload{
		{"apps/v1", "StatefulSet", "statefulset", "", "StatefulSet"},
		{"apps/v1", "DaemonSet", "daemonset", "", "DaemonSet"},
		{"apps/v1", "Deployment", "deployment", "", "Deployment"},
	}
	tackWorkloads = []workload{
		{tack, "StatefulSet", "asts", "", "StatefulSet"},
		{tack, "CloneSet", "clone", "", "Deployment"},
		{tack, "ExtendedDaemonSet", "eds", "", "DaemonSet"},
		{tack, "UnitedDeployment", "ud-deployment", "deploymentTemplate", "Deployment"},
		{tack, "UnitedDeployment", "ud-clone", "cloneSetTemplate", "Deployment"},
		{tack, "UnitedDeployment", "ud-sts", "statefulSetTemplate", "StatefulSet"},
		{tack, "UnitedDeployment", "ud-asts", "advancedStatefulSetTemplate", "StatefulSet"},
	}
)

// with returns the workload with a spec that is written as for its twin.
func (w workload) with(spec object) object {
	if w.template != "" {
		outer := object{"template": object{w.template: object{"spec": spec}}}
		if selector, ok := spec["selector"]; ok {
			outer["selector"] = selector
		}
		spec = outer
	}
	return object{"apiVersion": w.apiVersion, "kind": w.kind, "metadata": object{"name": w.name}, "spec": spec}
}

// manifests returns the workloads, an autoscaler for each that scales, and what they refer to.
func manifests(t *testing.T, workloads []workload) string {
	t.Helper()
	documents := []string{read(t, "others.yaml")}
	for _, w := range workloads {
		spec := object{"template": parse(t, read(t, "pod.yaml"))}
		if w.kind != "ExtendedDaemonSet" {
			spec["selector"] = parse(t, "matchLabels: {app: db}")
		}
		if w.twin == "StatefulSet" {
			spec["serviceName"] = "service"
			spec["volumeClaimTemplates"] = []any{parse(t, "{metadata: {name: data}, spec: {storageClassName: fast}}")}
		}
		documents = append(documents, toJSON(t, w.with(spec)))
		if w.twin != "DaemonSet" {
			documents = append(documents, fmt.Sprintf("apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\n"+
				"metadata: {name: %s}\nspec: {scaleTargetRef: {apiVersion: %s, kind: %s, name: %[1]s}}",
				w.name, w.apiVersion, w.kind))
		}
	}
	return strings.Join(documents, "\n---\n")
}

// edit is something that a kustomization does.
type edit struct {
	lines string
	// patch is a strategic merge patch of every workload's spec.
	patch    string
	replicas bool
	// prefix is the one that lines give to names.
	prefix string
	// shows is text that the edit must leave in a native StatefulSet, as JSON.
	shows string
}

func (e edit) kustomization(t *testing.T, workloads []workload) string {
	t.Helper()
	var patches, replicas []object
	for _, w := range workloads {
		if e.patch != "" {
			patches = append(patches, object{"patch": toJSON(t, w.with(parse(t, e.patch)))})
		}
		if e.replicas && w.twin != "DaemonSet" {
			replicas = append(replicas, object{"name": w.name, "count": 7})
		}
	}
	return fmt.Sprintf("%s\npatches: %s\nreplicas: %s\n", e.lines, toJSON(t, patches), toJSON(t, replicas))
}

const generators = "configMapGenerator: [{name: config, literals: [a=b]}]\n" +
	"secretGenerator: [{name: secret, literals: [a=b]}]\n"

var edits = map[string]edit{
	"a patch of one image": {
		patch: `template: {spec: {containers: [{name: db, image: "db:v2"}]}}`, shows: `"name":"sidecar"`,
	},
	"a patch of lists": {
		patch: `template: {spec: {volumes: [{name: both, $patch: delete}], containers: [{name: db,
			env: [{name: C, value: c}], ports: [{containerPort: 53, protocol: TCP}],
			volumeMounts: [{name: secret, mountPath: /secret}]}]}}`,
		shows: `"mountPath":"/config"`,
	},
	"common labels": {lines: "commonLabels: {team: a}", shows: `"matchLabels":{"app":"db","team":"a"}`},
	"labels with selectors": {
		lines: "labels: [{pairs: {team: a}, includeSelectors: true}]", shows: `"matchLabels":{"app":"db","team":"a"}`,
	},
	"labels with templates": {
		lines: "labels: [{pairs: {team: a}, includeTemplates: true}]", shows: `"labels":{"app":"db","team":"a"}`,
	},
	"common annotations":  {lines: "commonAnnotations: {team: a}", shows: `{"metadata":{"annotations":{"team":"a"}`},
	"a prefix":            {lines: "namePrefix: p-\nnamespace: prod", prefix: "p-", shows: `"serviceName":"p-service"`},
	"generated names":     {lines: generators, shows: `"configMapRef":{"name":"config-`},
	"images and replicas": {lines: "images: [{name: db, newTag: v2}]", replicas: true, shows: `"replicas":7`},
}

func TestWorkloadsMatchTheirNativeTwins(t *testing.T) {
	all := slices.Concat(nativeWorkloads, tackWorkloads)
	for name, e := range edits {
		t.Run(name, func(t *testing.T) {
			want := build(t, manifests(t, nativeWorkloads), e.kustomization(t, nativeWorkloads), "")
			if set := toJSON(t, want["StatefulSet/"+e.prefix+"statefulset"]); !strings.Contains(set, e.shows) {
				t.Fatalf("the edit did not put %s in %s", e.shows, set)
			}
			resources, lines := manifests(t, all), e.kustomization(t, all)
			for layout, got := range map[string]map[string]object{
				"beside the component": build(t, resources, withComponent+lines, ""),
				"in an overlay":        build(t, resources, withComponent, lines),
			} {
				for key := range want {
					if diff := cmp.Diff(want[key], got[key]); diff != "" {
						t.Errorf("%s: the component changes %s:\n%s", layout, key, diff)
					}
				}
				for _, w := range tackWorkloads {
					twin := want[w.twin+"/"+e.prefix+strings.ToLower(w.twin)]
					if diff := compare(w, twin, got[w.kind+"/"+e.prefix+w.name]); diff != "" {
						t.Errorf("%s: %s differs from its twin:\n%s", layout, w.name, diff)
					}
					target := get(got["HorizontalPodAutoscaler/"+e.prefix+w.name], "spec.scaleTargetRef.name")
					if w.twin != "DaemonSet" && target != e.prefix+w.name {
						t.Errorf("%s: the autoscaler of %s targets %v", layout, w.name, target)
					}
				}
			}
		})
	}
}

// compare returns how a workload's spec differs from what its twin's calls for.
func compare(w workload, twin, got object) string {
	spec, metadata := object{}, object{}
	for _, name := range []string{"template", "selector", "serviceName", "volumeClaimTemplates"} {
		// An ExtendedDaemonSet's selector selects nodes, so it must get none.
		if value := get(twin, "spec."+name); value != nil && (name != "selector" || w.kind != "ExtendedDaemonSet") {
			spec[name] = value
		}
	}
	want := w.with(spec)["spec"].(object)
	if replicas := get(twin, "spec.replicas"); replicas != nil {
		want["replicas"] = replicas
	}
	for _, name := range []string{"labels", "annotations"} {
		if value := get(twin, "metadata."+name); value != nil && w.template != "" {
			metadata[name] = value
			get(want, "template."+w.template).(object)["metadata"] = metadata
		}
	}
	return cmp.Diff(want, got["spec"])
}

// Any kind that kustomize does not know makes it keep the built-in schema, even an
// autoscaler of autoscaling/v2. Here only the component can do that.
func TestNativeKindsAloneAreUnchanged(t *testing.T) {
	documents := slices.DeleteFunc(strings.Split(manifests(t, nativeWorkloads), "\n---\n"), func(d string) bool {
		return strings.Contains(d, "HorizontalPodAutoscaler")
	})
	resources := strings.Join(documents, "\n---\n")
	e := edit{lines: generators + "namespace: prod\nnamePrefix: p-\ncommonLabels: {team: a}"}
	e.patch = edits["a patch of lists"].patch
	lines := e.kustomization(t, nativeWorkloads)
	want := build(t, resources, lines, "")
	for layout, got := range map[string]map[string]object{
		"beside the component":     build(t, resources, withComponent+lines, ""),
		"with the component twice": build(t, resources, withComponent, withComponent+lines),
	} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", layout, diff)
		}
	}
}

func TestFieldsThatHaveNoTwin(t *testing.T) {
	const lines = "namespace: prod\nnamePrefix: p-\ncommonLabels: {team: a}\nimages: [{name: model, newTag: v2}]\n"
	got := build(t, read(t, "tack.yaml"), withComponent+lines, "")
	const volumes = "spec.template.deploymentTemplate.spec.template.spec.volumes"
	for _, tc := range []struct{ object, path, want string }{
		{"Plugin/p-judge", "metadata", `{"labels":{"team":"a"},"name":"p-judge"}`},
		{"ExtendedDaemonSet/p-agent", "spec.plugins", `[{"name":"p-judge"},{"name":"waves"}]`},
		{"ExtendedDaemonSet/p-agent", "spec.selector", `{"matchLabels":{"size":"big"}}`},
		{"ExtendedDaemonsetSetting/p-big", "spec.reference.name", `"p-agent"`},
		{"RolloutGroup/p-db", "spec.plugins", `[{"name":"p-judge"}]`},
		{"RolloutGroup/p-db", "spec.selector.matchLabels", `{"app":"db","team":"a"}`},
		{"StatefulSet/p-db-a", "metadata.labels", `{"app":"db","team":"a"}`},
		{"UnitedDeployment/p-web", "spec.topology.subsets", `[{"patch":{"spec":{"serviceAccountName":"p-east"}}}]`},
		{"UnitedDeployment/p-web", "spec.template.deploymentTemplate.spec.selector", `null`},
		{"UnitedDeployment/p-web", volumes, `[{"image":{"reference":"model:v2"}}]`},
	} {
		if value := toJSON(t, get(got[tc.object], tc.path)); value != tc.want {
			t.Errorf("%s of %s is %s, want %s", tc.path, tc.object, value, tc.want)
		}
	}
}
