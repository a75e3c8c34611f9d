package inplace

import (
	"encoding/json"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/kube/podtemplate"
)

func TestDiff(t *testing.T) {
	const base = `
metadata: {labels: {tier: gold, zone: a}}
spec:
  initContainers:
  - {name: init, image: "init:v1", resources: {limits: {cpu: 4, memory: 4Gi}}}
  - {name: proxy, restartPolicy: Always, resources: {limits: {cpu: 5, memory: 5Gi}}, image: "proxy:latest"}
  containers:
  - name: db
    image: db:v1
    resources: {requests: {cpu: 1, memory: 1Gi, ephemeral-storage: 3Gi}, limits: {cpu: 2, memory: 1Gi}}
    env: [{name: ZONE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['zone']"}}}]`
	const otherFields = "more than images"
	cases := map[string]struct{ old, edited, want string }{
		"an image":         {"db:v1", "db:v2", `{"containerImages":{"db":"db:v2"}}`},
		"a label goes":     {"tier: gold, ", "", `{"labels":{"tier":null}}`},
		"another spelling": {"cpu: 1,", "cpu: 1000m,", `{}`},
		"a CPU limit": {
			"cpu: 2,", "cpu: 3,",
			`{"containerResources":{"db":{"limits":{"cpu":"3","memory":"1Gi"},"requests":{"cpu":"1","memory":"1Gi"}}}}`,
		},
		"a label that feeds env":    {"zone: a", "zone: b", "environment variable ZONE"},
		"another QoS class":         {"cpu: 1,", "cpu: 2,", "QoS class"},
		"a limit goes":              {"cpu: 2, ", "", otherFields},
		"storage":                   {"3Gi", "5Gi", otherFields},
		"an init container's image": {"init:v1", "init:v2", "the image of init container init changes"},
		"a sidecar's image":         {"proxy:latest", "other:latest", `{"containerImages":{"proxy":"other:latest"}}`},
		"a sidecar's size":          {"cpu: 5", "cpu: 6", otherFields},
		"to latest":                 {"db:v1", "db:latest", "container db would change from IfNotPresent to Always"},
		"to no tag":                 {"db:v1", "registry:5000/db", "from IfNotPresent to Always"},
		"to latest by digest":       {"db:v1", "db:latest@sha256:1", "from IfNotPresent to Always"},
		"to a digest":               {"db:v1", "db@sha256:1", `{"containerImages":{"db":"db@sha256:1"}}`},
		"from latest":               {"proxy:latest", "proxy:v2", "from Always to IfNotPresent"},
		"keeping the policy":        {"db:v1", "db:latest\n    imagePullPolicy: IfNotPresent", `{"db":"db:latest"}`},
		"a container's name":        {"name: db", "name: other", otherFields},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			var from, to corev1.PodTemplateSpec
			edited := strings.Replace(base, tc.old, tc.edited, 1)
			for template, text := range map[*corev1.PodTemplateSpec]string{&from: base, &to: edited} {
				if err := yaml.UnmarshalStrict([]byte(text), template); err != nil {
					t.Fatal(err)
				}
			}
			change, got, err := Diff(&from, &to, podtemplate.Identical)
			if err != nil {
				t.Fatal(err)
			}
			if got == "" {
				data, _ := json.Marshal(change)
				got = string(data)
			}
			if !strings.Contains(got, tc.want) {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}
