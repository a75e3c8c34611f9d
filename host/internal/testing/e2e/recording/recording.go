// Package recording puts into a test's namespace what OpenKruise's and Datadog's controllers
// leave in a cluster. Neither controller runs in the tests.
//
// In the folder data, NAME.manifest.yaml is a manifest as it would be kept in git. NAME.yaml is a
// trimmed copy of what Kubernetes 1.34.3 held once OpenKruise 07169cfac, with its webhooks, or
// Datadog's controller b6860a0 had run that manifest. It has only the first and the last pod.
package recording

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/command/migrate"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

//go:embed data
var data embed.FS

// The recordings, by the kind of their workload.
var (
	StatefulSets       = []string{"sts-claims", "sts-hooks", "sts-inplace"}
	UnitedDeployments  = []string{"ud-adv", "ud-dep", "ud-sts"}
	ExtendedDaemonSets = []string{"eds-plain", "eds-setting"}
)

// Nodes are those that the recorded pods run on.
var Nodes = []testcluster.Node{
	{Name: "node-0000", Labels: map[string]string{corev1.LabelTopologyZone: "zone-a"}},
	{Name: "node-0001", Labels: map[string]string{corev1.LabelTopologyZone: "zone-b"}},
	{Name: "node-0002", Labels: map[string]string{corev1.LabelTopologyZone: "zone-c"}},
}

// CRDs returns stand-ins, with no schema, for the CRDs of both projects.
func CRDs() []byte {
	var out []byte
	for _, kind := range []struct{ group, version, name string }{
		{"apps.kruise.io", "v1beta1", "StatefulSet"},
		{"apps.kruise.io", "v1beta1", "CloneSet"},
		{"apps.kruise.io", "v1beta1", "UnitedDeployment"},
		{"datadoghq.com", "v1alpha1", "ExtendedDaemonSet"},
		{"datadoghq.com", "v1alpha1", "ExtendedDaemonSetReplicaSet"},
		{"datadoghq.com", "v1alpha1", "ExtendedDaemonsetSetting"},
	} {
		out = fmt.Appendf(out, `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[4]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[4]ss}
  versions:
  - name: %[2]s
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, kind.group, kind.version, kind.name, strings.ToLower(kind.name))
	}
	return out
}

// Recording is a workload of another project in a namespace.
type Recording struct {
	*e2e.Namespace
	// Name is the workload's, and Manifest its text in git.
	Name, Manifest string
	// Objects are those of the other project's kinds, the workload first.
	Objects []*unstructured.Unstructured
}

// Restore creates a recording's objects, and waits until its pods are ready. The cluster must
// have Nodes and CRDs.
func Restore(n *e2e.Namespace, name string) *Recording {
	n.Helper()
	return RestoreAs(n, name, name+"-git")
}

// RestoreAs is Restore with another name for the workload.
func RestoreAs(n *e2e.Namespace, name, workload string) *Recording {
	n.Helper()
	r := &Recording{Namespace: n, Name: workload}
	rename := strings.NewReplacer(name+"-git", workload).Replace
	r.Manifest = rename(r.read(name + ".manifest.yaml"))
	objects := r.decode(rename(r.read(name + ".yaml")))
	r.create(objects)
	r.awaitPods(objects[0])
	return r
}

// Export returns the workload and its settings as kubectl get -o yaml prints them.
func (r *Recording) Export() string {
	r.Helper()
	var documents []string
	for i, object := range r.Objects {
		if i == 0 || object.GetKind() == "ExtendedDaemonsetSetting" {
			text, err := yaml.Marshal(object)
			r.Must(err)
			documents = append(documents, string(text))
		}
	}
	return strings.Join(documents, "---\n")
}

// Orphan deletes Objects as kubectl delete --cascade=orphan does.
func (r *Recording) Orphan() {
	r.Helper()
	for _, object := range r.Objects {
		r.OrphanOne(object)
	}
}

// OrphanOne is Orphan for one object.
func (r *Recording) OrphanOne(object *unstructured.Unstructured) {
	r.Helper()
	orphan := client.PropagationPolicy(metav1.DeletePropagationOrphan)
	r.Must(client.IgnoreNotFound(r.API.Delete(r.Context(), object.DeepCopy(), orphan)))
	r.Eventually(func() error {
		if err := r.API.Get(r.Context(), r.Key(object.GetName()), object.DeepCopy()); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s %s is still there", object.GetKind(), object.GetName())
		}
		return nil
	})
}

// LoseRevisions deletes the revisions that have no owner, as can happen when OpenKruise's
// objects are orphaned.
func (r *Recording) LoseRevisions() {
	r.Helper()
	list := &appsv1.ControllerRevisionList{}
	r.Must(r.API.List(r.Context(), list, client.InNamespace(r.NS)))
	for i := range list.Items {
		if len(list.Items[i].OwnerReferences) == 0 {
			r.Must(r.API.Delete(r.Context(), &list.Items[i]))
		}
	}
}

// Migrate returns the documents of a manifest as tack migrate rewrites them.
func (r *Recording) Migrate(manifest string) []string {
	r.Helper()
	result, err := migrate.File(r.Context(), "manifest.yaml", []byte(manifest))
	r.Must(err)
	return documents(string(result.YAML))
}

func (r *Recording) read(file string) string {
	text, err := data.ReadFile("data/" + file)
	r.Must(err)
	return string(text)
}

func (r *Recording) decode(text string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, document := range documents(text) {
		object := &unstructured.Unstructured{}
		r.Must(yaml.Unmarshal([]byte(document), object))
		object.SetNamespace(r.NS)
		objects = append(objects, object)
	}
	return objects
}

func documents(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "---\n"), func(d string) bool { return strings.TrimSpace(d) == "" })
}
