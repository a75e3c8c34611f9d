package fields

import (
	"maps"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds/validation"
)

// whole are the ends of the paths of Kubernetes' own types that count as one field, as
// Tack passes them on without looking inside.
var whole = []string{
	".matchExpressions", ".matchFields", ".tolerations", ".dataSource", ".dataSourceRef", ".resources.claims",
	"volumeClaimTemplates.*.status",
}

// leaves returns the paths of a schema's fields. A "*" stands for the items of a list.
func leaves(s *apiextensionsv1.JSONSchemaProps, path string) (paths []string) {
	_, isPodSpec := s.Properties["restartPolicy"]
	switch {
	case isPodSpec || slices.ContainsFunc(whole, func(end string) bool { return strings.HasSuffix(path, end) }):
	case len(s.Properties) > 0:
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			paths = append(paths, leaves(new(s.Properties[name]), strings.TrimPrefix(path+"."+name, "."))...)
		}
		return paths
	case s.Items != nil && len(s.Items.Schema.Properties) > 0:
		return leaves(s.Items.Schema, path+".*")
	}
	return []string{path}
}

func TestEveryFieldHasACase(t *testing.T) {
	covered := map[string][]string{
		v1alpha1.KindPlugin:        slices.Collect(maps.Keys(pluginChanges)),
		v1alpha1.KindRolloutPolicy: slices.Collect(maps.Keys(policyChanges)),
	}
	for _, s := range suites() {
		for _, c := range s.changes {
			covered[s.kind] = append(covered[s.kind], s.within+c.field)
		}
	}
	for kind, schema := range validation.Schemas() {
		fields := leaves(new(schema.Properties["spec"]), "")
		for _, field := range fields {
			if !slices.Contains(covered[kind], field) {
				t.Errorf("%s: no case changes spec.%s", kind, field)
			}
		}
		for _, field := range covered[kind] {
			if !slices.Contains(fields, field) {
				t.Errorf("%s: there is a case for spec.%s, but no such field", kind, field)
			}
		}
	}
}
