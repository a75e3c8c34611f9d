package chaos

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/deploy"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/testcluster/shipped"
)

const (
	kindRevision   = "apps/v1 ControllerRevision"
	kindReplicaSet = "apps.tack.dev/v1alpha1 ExtendedDaemonSetReplicaSet"
)

func TestRevisionsThatAnotherBuildStoredRestartNothing(t *testing.T) {
	s := newSite(t)
	var all []*workload
	for _, suffix := range []string{"-a", "-b", "-c", "-d", "-e"} {
		all = append(all, workloads(suffix, 2)...)
	}
	s.deploy(all)
	s.idleLeader()
	s.stopManagers()

	s.storeAsAnotherBuild()
	pods, revisions, before := s.Identities(), s.revisions(), len(s.Writes())
	s.startManagers()
	s.idleLeader()
	s.awaitSettled(all)

	if now := s.Identities(); !slices.Equal(now, pods) {
		t.Errorf("the pods were %q, and are %q", pods, now)
	}
	if now := s.revisions(); !slices.Equal(now, revisions) {
		t.Errorf("the revisions were %q, and are %q", revisions, now)
	}
	for _, write := range s.Writes()[before:] {
		if !write.DryRun && (write.Resource == "pods" || write.Verb == "create" || write.Verb == "delete") {
			t.Errorf("Tack made the write %+v", write)
		}
	}
}

func (s *site) revisions() (names []string) {
	for _, o := range s.list(kindRevision, kindReplicaSet) {
		names = append(names, o.GetName())
	}
	return names
}

// storeAsAnotherBuild gives every revision other bytes with the same meaning, and
// so another hash, wherever that is mentioned.
func (s *site) storeAsAnotherBuild() {
	var renames []string
	rehash := func(name string) {
		cut := strings.LastIndex(name, "-") + 1
		renames = append(renames, name[cut:], fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:len(name)-cut])
	}
	for _, o := range s.list(kindRevision, kindReplicaSet) {
		if hash, ok := o.GetAnnotations()[v1alpha1.AnnotationTemplateHash]; ok {
			rehash(hash)
		} else {
			rehash(o.GetName())
		}
	}
	rename := strings.NewReplacer(renames...)

	for _, o := range s.list(kindRevision, kindReplicaSet, "v1 Pod", "v1 PodTemplate",
		"apps.tack.dev/v1alpha1 StatefulSet", "apps.tack.dev/v1alpha1 UnitedDeployment",
		"apps.tack.dev/v1alpha1 ExtendedDaemonSet", "apps.tack.dev/v1alpha1 CloneSet") {
		data, err := json.Marshal(o)
		s.Must(err)
		next := &unstructured.Unstructured{}
		s.Must(json.Unmarshal([]byte(rename.Replace(string(data))), next))
		next.SetResourceVersion("")

		if o.GetKind() == "ControllerRevision" {
			// Its data is immutable.
			respell(next.Object["data"])
			s.Must(s.API.Create(s.Context(), next))
			// Kubernetes compares bytes, so its next release has a revision of its own
			// beside the one that the pods were made from.
			if o.GetOwnerReferences()[0].Kind != v1alpha1.KindDaemonSet {
				s.Must(s.API.Delete(s.Context(), o))
			}
			continue
		}
		if o.GetKind() == v1alpha1.KindExtendedDaemonSetReplicaSet {
			respell(next.Object["spec"])
		}
		data, err = json.Marshal(next)
		s.Must(err)
		patch := client.RawPatch(client.Merge.Type(), data)
		s.Must(s.API.Patch(s.Context(), o, patch))
		if o.GetAPIVersion() == v1alpha1.GroupVersion.String() {
			s.Must(s.API.Status().Patch(s.Context(), o, patch))
		}
	}
}

// respell writes the pod templates within a value as other libraries have: with
// empty fields and defaults spelled out.
func respell(value any) {
	fields, _ := value.(map[string]any)
	for _, field := range fields {
		respell(field)
	}
	spec, _ := fields["spec"].(map[string]any)
	if containers, ok := spec["containers"].([]any); ok {
		fields["metadata"].(map[string]any)["creationTimestamp"] = nil
		spec["securityContext"], spec["volumes"], spec["dnsPolicy"] = map[string]any{}, []any{}, "ClusterFirst"
		containers[0].(map[string]any)["terminationMessagePath"] = "/dev/termination-log"
	}
}

func TestNothingWaitsForAManagerThatIsAway(t *testing.T) {
	n := rig(t).Namespace(t)
	installed, err := shipped.Objects(deploy.Manager + "\n---\n" + deploy.Agent)
	n.Must(err)
	// The other tests' managers have no bundled plugins.
	installed = slices.DeleteFunc(installed, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == v1alpha1.KindPlugin
	})
	n.Must(shipped.Create(t.Context(), n.Cluster, installed))

	// No container runs on these nodes, so nothing could answer a webhook.
	s := &site{Namespace: n}
	s.create(object(`{apiVersion: v1, kind: Pod, metadata: {name: plain}, ` +
		`spec: {containers: [{name: app, image: i}]}}`))
	s.create(recreateRequest("restart", "plain"))
	for _, w := range workloads("", 0) {
		s.Must(s.API.Delete(t.Context(), s.create(w.object)))
	}
	n.Eventually(func() error {
		list := &appsv1.DeploymentList{}
		n.Must(n.API.List(t.Context(), list, client.InNamespace(shipped.Namespace)))
		if d := list.Items[0]; d.Status.ReadyReplicas == 0 || d.Status.ReadyReplicas != *d.Spec.Replicas {
			return fmt.Errorf("the manager's pods have not started: %+v", d.Status)
		}
		if plain := n.Pods()[0]; !isServing(&plain) {
			return fmt.Errorf("the plain pod has not started: %+v", plain.Status)
		}
		return nil
	})
}
