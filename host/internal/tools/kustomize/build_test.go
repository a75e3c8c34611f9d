package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/testing/testcluster"
)

// withComponent is the line of a kustomization in folder base that uses the component.
const withComponent = "components: [../tack]\n"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(data)
}

func parse(t *testing.T, text string) (parsed object) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return string(data)
}

// get returns the value at a path with dots, or nil.
func get(from object, path string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(from, strings.Split(path, ".")...)
	return value
}

// build runs "kubectl kustomize" on an overlay of a base with the resources, and
// returns the objects by kind and name. Base and overlay are lines of their
// kustomizations.
func build(t *testing.T, resources, base, overlay string) map[string]object {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "tack"), os.DirFS("../../../../deploy/kustomize")))
	for name, content := range map[string]string{
		"base/resources.yaml":        resources,
		"base/kustomization.yaml":    "resources: [resources.yaml]\n" + base,
		"overlay/kustomization.yaml": "resources: [../base]\n" + overlay,
	} {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	kubectl, err := testcluster.Kubectl(t.Context())
	must(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), kubectl, "kustomize", filepath.Join(dir, "overlay"))
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl kustomize: %v\n%s", err, &stderr)
	}
	objects := map[string]object{}
	for document := range strings.SplitSeq(string(out), "\n---\n") {
		built := &unstructured.Unstructured{Object: parse(t, document)}
		objects[built.GetKind()+"/"+built.GetName()] = built.Object
	}
	return objects
}
