package statefulset_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
)

func TestANativeSetIsTakenOverWithoutARestart(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	a := &app{n, n.Create(spec{apiVersion: "apps/v1", replicas: 2, claims: true}.manifest())}
	a.awaitPods("0:v1 1:v1")
	identities, revision := a.Identities(), a.pod(0).Labels["controller-revision-hash"]
	a.remove(metav1.DeletePropagationOrphan)

	a.set = n.Create(spec{
		replicas: 2, claims: true, rolling: "podUpdatePolicy: InPlaceOnly",
		more: "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}",
	}.manifest())
	s := a.awaitReady().Status
	a.equal("revisions", []any{s.CurrentRevision, s.UpdateRevision, s.UpdatedReplicas}, []any{revision, revision, 2})
	a.equal("pods", a.Identities(), identities)
	a.awaitClaims("data-db-0: data-db-1:")

	// They have no gates, and their revision has its defaults spelled out.
	uids := a.uids()
	a.setImage("v2")
	a.awaitReady()
	a.awaitPods("0:v2 1:v2")
	a.equal("pods after an update", a.uids(), uids)
}

func TestAPodThatLeavesTheCacheIsNotTakenForGone(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 1})
	uids := a.uids()
	a.Patch(a.pod(0), "{metadata: {labels: {"+v1alpha1.LabelManaged+": null}}}")
	a.Eventually(func() error {
		if pod := a.pod(0); !ownership.IsManaged(pod) {
			return fmt.Errorf("the labels are %v", pod.Labels)
		}
		return nil
	})

	a.Patch(a.pod(0), "{metadata: {labels: {app: quarantine}}}")
	a.awaitCondition(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonWriteFailed, "does not match the selector")
	a.equal("owners", a.pod(0).OwnerReferences, "[]")
	a.equal("pods", a.uids(), uids)
	a.equal("deletes", a.deleted(), "")
}

// kruiseSpec is a pod spec as OpenKruise's webhook leaves it.
const kruiseSpec = `nodeName: n1, restartPolicy: Always, dnsPolicy: ClusterFirst, schedulerName: default-scheduler,
  securityContext: {}, terminationGracePeriodSeconds: 30,
  containers: [{name: db, image: "db:v1", imagePullPolicy: Always, resources: {requests: {cpu: 10m}},
    terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}]`

// leaveKruiseOrphans makes two pods with their claims, and returns their revision.
func leaveKruiseOrphans(a *app, revisionOwners string) *appsv1.ControllerRevision {
	a.Create(`{apiVersion: apps/v1, kind: ControllerRevision, revision: 3,
  metadata: {name: db-7c9f, labels: {app: db, controller.kubernetes.io/hash: 7c9f},
    ownerReferences: [` + revisionOwners + `]},
  data: {spec: {template: {$patch: replace, metadata: {creationTimestamp: null, labels: {app: db}},
    spec: {readinessGates: [{conditionType: InPlaceUpdateReady}], ` + kruiseSpec + `}}}}}`)
	for i := range 2 {
		a.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim,
  metadata: {name: data-db-%d, labels: {app: db}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`, i))
		a.Create(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: db-%[1]d,
  labels: {app: db, controller-revision-hash: db-7c9f, statefulset.kubernetes.io/pod-name: db-%[1]d,
    lifecycle.apps.kruise.io/state: Normal},
  annotations: {apps.kruise.io/inplace-update-state: '{"revision":"db-7c9f","updateTimestamp":"2024-01-01T00:00:00Z",
      "lastContainerStatuses":{"db":{"imageID":"sha256:0"}}}'}},
  spec: {readinessGates: [{conditionType: InPlaceUpdateReady}, {conditionType: KruisePodReady}],
    volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-%[1]d}}], %[2]s}}`, i, kruiseSpec))
		a.patchStatus(i, "conditions: [{type: InPlaceUpdateReady, status: 'True'}, "+
			"{type: KruisePodReady, status: 'True', message: '[]'}]")
	}
	a.awaitPods("0:v1 1:v1")
	revision := &appsv1.ControllerRevision{}
	a.Must(a.API.Get(a.Context(), a.Key("db-7c9f"), revision))
	return revision
}

func TestOpenKruisesOrphansAreTakenOverWithoutARestart(t *testing.T) {
	t.Parallel()
	bare := spec{replicas: 2, claims: true, rolling: "podUpdatePolicy: InPlaceIfPossible"}.manifest()
	head, rest, _ := strings.Cut(bare, "spec: {nodeName")
	_, tail, _ := strings.Cut(rest, "\n")
	for name, manifest := range map[string]string{
		"without defaults": bare,
		"with defaults":    head + "spec: {" + strings.ReplaceAll(kruiseSpec, "\n", "") + "}\n" + tail,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := &app{Namespace: rig(t).Namespace(t)}
			leaveKruiseOrphans(a, "")
			identities, uids, order := a.Identities(), a.uids(), a.watchRollout(2, 0, "")
			a.set = a.Create(manifest)
			s := a.awaitReady().Status
			order()
			a.equal("revisions", []any{s.CurrentRevision, s.UpdateRevision, s.UpdatedAvailableReplicas},
				"[db-7c9f db-7c9f 2]")
			a.equal("pods", a.Identities(), identities)

			a.setImage("v2")
			a.awaitPods("0:v2 1:v2")
			a.equal("pods after an update", a.uids(), uids)
		})
	}
}

func TestAPodIsNotAdoptedAheadOfItsRevision(t *testing.T) {
	t.Parallel()
	a := &app{Namespace: rig(t).Namespace(t)}
	owner := a.Create("{apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}")
	revision := leaveKruiseOrphans(a,
		fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, name: owner, uid: %s, controller: true}", owner.GetUID()))
	identities := a.Identities()
	a.set = a.Create(spec{replicas: 2, claims: true}.manifest())
	a.await(func(*v1alpha1.StatefulSetStatus) error { return nil })
	a.equal("replicas", a.flush().Replicas, 0)

	a.Patch(revision, "{metadata: {ownerReferences: null}}")
	a.equal("updated", a.awaitReady().Status.UpdatedReplicas, 2)
	a.equal("pods", a.Identities(), identities)
}

func TestALivingNamesakeKeepsItsPodsAndClaims(t *testing.T) {
	t.Parallel()
	native := start(t, spec{apiVersion: "apps/v1", replicas: 2, claims: true})
	native.awaitPods("0:v1 1:v1")
	native.Patch(native.set, "{spec: {replicas: 1}}")
	native.awaitPods("0:v1")
	identities := native.Identities()

	namesake := spec{replicas: 1, claims: true, more: "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"}
	a := &app{native.Namespace, native.Create(namesake.manifest())}
	a.awaitCondition(v1alpha1.ConditionFailedCreatePod, v1alpha1.ReasonWriteFailed, "--cascade=orphan")
	a.flush()
	a.awaitClaims("data-db-0: data-db-1:")

	native.remove(metav1.DeletePropagationOrphan)
	a.flush()
	a.awaitReady()
	a.equal("pods", a.Identities(), identities)
	a.awaitClaims("data-db-0: data-db-1:")
	a.remove(metav1.DeletePropagationBackground)
	a.awaitClaims("")
}

func TestASetCanBeReplacedOverItsPods(t *testing.T) {
	t.Parallel()
	const claims = "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
	a := deploy(t, spec{replicas: 2, claims: true, more: claims})
	identities := a.Identities()
	a.remove(metav1.DeletePropagationOrphan)
	a.set = a.Create(spec{replicas: 2, claims: true, rolling: "maxUnavailable: 2", more: claims}.manifest())
	a.awaitReady()
	a.setContainer("terminationMessagePolicy", "File")
	a.equal("updated", a.rests("0:v1 1:v1").UpdatedReplicas, 2)
	a.equal("pods", a.Identities(), identities)
	a.awaitClaims("data-db-0: data-db-1:")
	a.remove(metav1.DeletePropagationBackground)
	a.awaitClaims("")
}

// The manager is down meanwhile, so that the new one finds everything at once.
func TestASetThatIsBeingDeletedAdoptsAndCreatesNothing(t *testing.T) {
	a := deploy(t, spec{replicas: 1})
	a.RestartManager(t, func() {
		a.Patch(a.set, "{metadata: {finalizers: [example.com/linger]}}")
		a.Must(a.API.Delete(t.Context(), a.set))
		a.Must(a.API.Delete(t.Context(), a.pod(0), client.GracePeriodSeconds(0)))
		a.Create("{apiVersion: apps/v1, kind: ControllerRevision, revision: 1, data: {}, " +
			"metadata: {name: db-left, labels: {app: db, " + v1alpha1.LabelManaged + ": 'true'}}}")
	})
	deploy(t, spec{replicas: 1})
	revision := &appsv1.ControllerRevision{}
	a.Must(a.API.Get(t.Context(), a.Key("db-left"), revision))
	a.equal("owners and pods", []any{revision.OwnerReferences, a.Identities()}, "[[] []]")
}

func TestASelectorThatTheSchemaCannotCheckIsReported(t *testing.T) {
	t.Parallel()
	a := &app{Namespace: rig(t).Namespace(t)}
	a.set = a.Create(strings.ReplaceAll(spec{replicas: 1}.manifest(), "app: db", "not a key: db"))
	a.awaitCondition(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec, "spec.selector")
	a.equal("pods", a.Pods(), []corev1.Pod{})
}
