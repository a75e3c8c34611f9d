package workload

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
)

// resources maps short and ambiguous names to full resource names. They never
// resolve to the CRDs of OpenKruise or Datadog, which may also be installed.
var resources = func() map[string]string {
	names := map[string]string{
		"po": "pods", "deploy": "deployments.apps", "rs": "replicasets.apps", "sts": "statefulsets.apps",
	}
	for _, kind := range kinds.All {
		for _, name := range []string{kind.ShortName, strings.ToLower(kind.Kind), kind.Resource()} {
			names[name] = kind.Resource() + "." + kind.Group
		}
	}
	names["statefulset"], names["statefulsets"] = names["sts"], names["sts"]
	return names
}()

// Find reads the object that KIND/NAME names.
func Find(ctx context.Context, api client.Client, namespace, argument string) (*Workload, error) {
	kind, name, _ := strings.Cut(argument, "/")
	kind = strings.ToLower(kind)
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return nil, fmt.Errorf("%q is not KIND/NAME, such as asts/db", argument)
	}
	resource := schema.ParseGroupResource(cmp.Or(resources[kind], kind)).WithVersion("")
	// Without a version, "apps" would also match Tack's group, and pods the metrics API's.
	isPod := resource.Group == "" && strings.TrimSuffix(resource.Resource, "s") == "pod"
	if isPod || resource.Group == appsv1.GroupName {
		resource.Version = "v1"
	}
	gvk, err := api.RESTMapper().KindFor(resource)
	if err != nil {
		return nil, fmt.Errorf("the cluster has no kind %q; use a short name (%s) or a resource's full name: %w",
			kind, kinds.ShortNames(false), err)
	}
	w := &Workload{api: api, Object: &unstructured.Unstructured{}, nodes: map[string]map[string]string{}}
	w.Object.SetGroupVersionKind(gvk)
	if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, w.Object); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no %s %q in namespace %s%s",
			gvk.Kind, name, namespace, hint(gvk.GroupKind(), name))
	} else if err != nil {
		return nil, err
	}
	w.owned = map[types.UID]bool{w.Object.GetUID(): true}
	if w.Kind() == kinds.RolloutGroup {
		w.group = &group{revisions: map[string]v1alpha1.GroupRevision{}}
	}
	return w, w.refreshSets(ctx, api)
}

func hint(kind schema.GroupKind, name string) string {
	if kind.Kind == kinds.StatefulSet.Kind && kind.Group != kinds.StatefulSet.Group {
		return "; Tack's would be asts/" + name
	}
	return ""
}
