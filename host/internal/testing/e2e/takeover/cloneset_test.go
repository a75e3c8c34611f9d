package takeover

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/e2e/recording"
)

const (
	claimSpec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	container = `{name: web, image: "web:1", volumeMounts: [{name: data, mountPath: /data}]}`
)

// cloneSpec returns the fields of a CloneSet's spec that has claims, and whose pods have the given labels.
func cloneSpec(labels string) string {
	return fmt.Sprintf(`selector: {matchLabels: {%[1]s}},
		template: {metadata: {labels: {%[1]s}}, spec: {containers: [%s]}},
		volumeClaimTemplates: [{metadata: {name: data}, spec: %s}]`, labels, container, claimSpec)
}

func ownedBy(owner client.Object) string {
	kind := owner.GetObjectKind().GroupVersionKind()
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}]",
		kind.GroupVersion(), kind.Kind, owner.GetName(), owner.GetUID())
}

// runAsKruise makes the revision, the claims and two pods that OpenKruise's controller would make for a CloneSet of
// cloneSpec. They follow its source, and are no recording.
func runAsKruise(n *e2e.Namespace, set client.Object, labels string) {
	n.Helper()
	name, owner := set.GetName(), ownedBy(set)
	defaulted := strings.Replace(container, "image:", "imagePullPolicy: Always, image:", 1)
	n.Create(fmt.Sprintf(`{apiVersion: apps/v1, kind: ControllerRevision, revision: 1,
		metadata: {name: %s-7c9d5f8b64, labels: {%[2]s, controller.kubernetes.io/hash: 7c9d5f8b64}, %s},
		data: {spec: {template: {$patch: replace, metadata: {labels: {%[2]s}}, spec: {containers: [%[4]s]}}}}}`,
		name, labels, owner, defaulted))
	for _, id := range []string{"b7k2x", "q4m9z"} {
		identity := labels + ", " + v1alpha1.LabelInstanceID + ": " + id
		n.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim,
			metadata: {name: data-%s-%s, labels: {%s}, %s}, spec: %s}`, name, id, identity, owner, claimSpec))
		pod := n.Create(fmt.Sprintf(`{apiVersion: v1, kind: Pod,
			metadata: {name: %[1]s-%[2]s, generateName: %[1]s-, %[3]s, labels: {%[4]s, pod-template-hash: 7c9d5f8b64,
				controller-revision-hash: %[1]s-7c9d5f8b64, lifecycle.apps.kruise.io/state: Normal}},
			spec: {nodeName: %[5]s, containers: [%[6]s], readinessGates: [{conditionType: InPlaceUpdateReady}],
				volumes: [{name: data, persistentVolumeClaim: {claimName: data-%[1]s-%[2]s}}]}}`,
			name, id, owner, identity, recording.Nodes[0].Name, defaulted))
		open := []byte(`{"status": {"conditions": [{"type": "InPlaceUpdateReady", "status": "True"}]}}`)
		n.Must(n.API.Status().Patch(n.Context(), pod, client.RawPatch(types.StrategicMergePatchType, open)))
	}
	awaitPods(n, 2, 2)
}

func (m *move) wantClaimsOwnedBy(set client.Object) {
	m.Helper()
	for _, claim := range m.claims() {
		if !metav1.IsControlledBy(&claim, set) {
			m.Errorf("claim %s has owners %v", claim.Name, claim.OwnerReferences)
		}
	}
}

func TestAdoptMovesACloneSetWithItsClaims(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	m := newMove(n, n.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: CloneSet, metadata: {name: web},
		spec: {replicas: 2, `+cloneSpec("app: web")+`}}`).(*unstructured.Unstructured))
	runAsKruise(n, m.old, "app: web")
	stray := n.Create(`{apiVersion: v1, kind: Pod, metadata: {name: stray, labels: {app: web}, ` + ownedBy(m.old) + `},
		spec: {containers: [{name: web, image: web}]}}`)
	m.wantRefusal(m.killedAfter(0), "pod stray does not match the new selector, or is not named as")
	n.Must(n.API.Delete(t.Context(), stray))
	awaitPods(n, 2, 2)

	defer m.wantNothingLost()()
	defer watchSamePods(n)()

	// OpenKruise would delete a claim that it still owned once the claim's pod was orphaned.
	for m.old.GetDeletionTimestamp() == nil {
		ownsClaims := slices.ContainsFunc(m.claims(),
			func(claim corev1.PersistentVolumeClaim) bool { return metav1.IsControlledBy(&claim, m.old) })
		if err := m.run(m.killedAfter(1)); !errors.Is(err, errKilled) {
			t.Fatal(err)
		}
		n.Must(n.API.Get(t.Context(), n.Key("web"), m.old))
		if ownsClaims && m.old.GetDeletionTimestamp() != nil {
			t.Error("the set was deleted while it owned a claim")
		}
	}
	m.finishOneWriteAtATime()

	set := webCloneSet(n)
	m.wantClaimsOwnedBy(set)
	if reuse := set.Spec.ScaleStrategy.EnablePVCReuse; reuse == nil || *reuse {
		t.Error("the set reuses claims, and OpenKruise's did not")
	}
}

func TestAdoptMovesAUnitedDeploymentOfCloneSets(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	m := newMove(n, n.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, metadata: {name: web},
		spec: {replicas: 2, selector: {matchLabels: {app: web}}, topology: {subsets: [{name: a}]},
			template: {cloneSetTemplate: {metadata: {labels: {app: web}}, spec: {`+cloneSpec("app: web")+`}}}}}`,
	).(*unstructured.Unstructured))
	const labels = "app: web, " + v1alpha1.LabelSubsetName + ": a, " + v1alpha1.LabelSubsetRevision + ": web-564bbc965d"
	spec := strings.Replace(cloneSpec(labels), labels, "app: web, "+v1alpha1.LabelSubsetName+": a", 1)
	old := n.Create(`{apiVersion: apps.kruise.io/v1beta1, kind: CloneSet,
		metadata: {name: web-a-6dkqq, labels: {` + labels + `}, ` + ownedBy(m.old) + `},
		spec: {replicas: 2, ` + spec + `}}`)
	runAsKruise(n, old, labels)
	defer m.wantNothingLost()()
	defer watchSamePods(n)()
	m.finishOneWriteAtATime()

	set := &v1alpha1.CloneSet{}
	n.Must(n.API.Get(t.Context(), n.Key(old.GetName()), set))
	m.wantClaimsOwnedBy(set)
}
