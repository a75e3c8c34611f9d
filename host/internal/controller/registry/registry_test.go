package registry

import (
	"os"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/abi"
	"tack.dev/tack/deploy"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/crds"
	"tack.dev/tack/host/internal/kube/stored"
)

// The tests in this file are the checklist for a new kind: they name each place, outside its own
// package, that the compiler cannot check.

func TestEveryKindHasAControllerAndItsCRDs(t *testing.T) {
	for _, kind := range kinds.All {
		if Constructors[kind] == nil {
			t.Errorf("add %s to Constructors", kind.Kind)
		}
		if !slices.ContainsFunc(abi.Purposes(), func(p abi.PurposeInfo) bool {
			return slices.Contains(p.Kinds, kind.Kind)
		}) {
			t.Errorf("list %s in abi.Purposes, so that tack plugin test draws it", kind.Kind)
		}
		if !stored.NewScheme().Recognizes(kind.GroupVersionKind) {
			t.Errorf("add %s to v1alpha1.AddToScheme", kind.Kind)
		}
		for _, resource := range kind.CRDs {
			if !strings.Contains(string(crds.YAML()), "plural: "+resource+"\n") {
				t.Errorf("%s needs the CRD %s; run make generate", kind.Kind, resource)
			}
		}
		if !kind.IsNative() && !strings.Contains(string(crds.YAML()), "- "+kind.ShortName+"\n") {
			t.Errorf("give the CRD of %s the short name %s", kind.Kind, kind.ShortName)
		}
	}
}

func TestTheChartsRolesCoverEveryKind(t *testing.T) {
	roles := map[string]rbacv1.ClusterRole{}
	for document := range strings.SplitSeq(deploy.Manager, "\n---") {
		var role rbacv1.ClusterRole
		if err := yaml.Unmarshal([]byte(document), &role); err == nil && role.Kind == "ClusterRole" {
			roles[role.Name] = role
		}
	}
	for _, kind := range kinds.All {
		want := func(role, resource string, verbs ...string) {
			for _, verb := range verbs {
				if !slices.ContainsFunc(roles[role].Rules, func(rule rbacv1.PolicyRule) bool {
					return slices.Contains(rule.APIGroups, kind.Group) && slices.Contains(rule.Resources, resource) &&
						slices.Contains(rule.Verbs, verb)
				}) {
					t.Errorf("in deploy/chart, let role %s %s %s.%s", role, verb, resource, kind.Group)
				}
			}
		}
		controller := "tack-controller-" + kind.ShortName
		want(controller, kind.Resource(), "get", "list", "watch")
		if kind.IsNative() {
			want(controller, kind.Resource(), "patch")
		} else {
			want(controller, kind.Resource()+"/status", "patch")
		}
		for _, resource := range kind.CRDs {
			want(controller, resource, "list", "watch")
			want("tack-view", resource, "get", "list", "watch")
			want("tack-edit", resource, "create", "patch", "delete")
		}
	}
}

func TestArgoCDHasAHealthScriptForEveryKind(t *testing.T) {
	file, err := os.ReadFile("../../../../deploy/argocd-health.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var patch struct{ Data map[string]string }
	if err := yaml.Unmarshal(file, &patch); err != nil {
		t.Fatal(err)
	}
	for _, kind := range kinds.All {
		key := "resource.customizations.health." + kind.Group + "_" + kind.Kind
		if !kind.IsNative() && patch.Data[key] == "" {
			t.Errorf("add %s to deploy/argocd-health.yaml", key)
		}
	}
}
