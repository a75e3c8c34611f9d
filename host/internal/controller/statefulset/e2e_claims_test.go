package statefulset_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

// awaitClaims waits for claims and owners as in "data-db-0:db data-db-1:".
func (a *app) awaitClaims(want string) {
	a.Helper()
	a.Eventually(func() error {
		list := &corev1.PersistentVolumeClaimList{}
		a.Must(a.API.List(a.Context(), list, client.InNamespace(a.NS)))
		var got []string
		for _, claim := range list.Items {
			var owners []string
			for _, owner := range claim.OwnerReferences {
				owners = append(owners, owner.Name)
			}
			got = append(got, claim.Name+":"+strings.Join(owners, ","))
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("the claims are %v, want %s", got, want)
		}
		return nil
	})
}

func TestClaimsFollowTheRetentionPolicy(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, claims: true,
		more: "reserveOrdinals: [0]\n  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}"})
	a.scale(2)
	a.awaitPods("1:v1 2:v1")
	a.awaitClaims("data-db-1: data-db-2:")

	a.Patch(a.set,
		"{spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: {whenScaled: Retain, whenDeleted: Delete}}}")
	a.awaitPods("1:v1")
	a.awaitReady()
	a.awaitClaims("data-db-1: data-db-2:")
	a.remove(metav1.DeletePropagationForeground)
	a.awaitClaims("")
}

// The manager is down meanwhile, so that it cannot be the faster one.
func TestTheLastWordOfThePolicyDecides(t *testing.T) {
	const retain = "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}}"
	const kept = "data-db-0: data-db-1:"
	cases := []struct {
		edit    string
		cascade metav1.DeletionPropagation
		want    string
		*app
	}{
		{edit: retain, cascade: metav1.DeletePropagationBackground, want: kept},
		{edit: retain, cascade: metav1.DeletePropagationForeground, want: kept},
		{edit: "{}", cascade: metav1.DeletePropagationOrphan, want: kept},
		{edit: "{spec: {replicas: 0}}", cascade: metav1.DeletePropagationBackground},
		{edit: "{}", cascade: metav1.DeletePropagationForeground},
	}
	for i := range cases {
		cases[i].app = deploy(t,
			spec{replicas: 2, claims: true, more: "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"})
	}
	cases[0].RestartManager(t, func() {
		for _, tc := range cases {
			tc.Patch(tc.set, tc.edit)
			tc.Must(tc.API.Delete(t.Context(), tc.set, client.PropagationPolicy(tc.cascade)))
		}
		for _, tc := range cases {
			tc.Eventually(func() error {
				tc.Must(tc.API.Get(t.Context(), tc.Key("db"), tc.set))
				if left := tc.set.GetFinalizers(); len(left) > 1 {
					return fmt.Errorf("the garbage collector is not done: %v", left)
				}
				return nil
			})
		}
	})
	for _, tc := range cases {
		tc.awaitRemoval()
		tc.awaitClaims(tc.want)
	}
}

// startExpanding returns a set of two pods whose claims follow their template.
func startExpanding(t *testing.T, expandable bool) *app {
	n := rig(t).Namespace(t)
	n.Create(fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, "+
		"provisioner: example.com, allowVolumeExpansion: %t}", n.NS, expandable))
	for i := range 2 {
		n.Create(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]d},
  spec: {storageClassName: %[1]s,
			capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce],
			  csi: {driver: example.com, volumeHandle: %[1]s-%[2]d}}}`, n.NS, i))
	}
	manifest := spec{replicas: 2, claims: true,
		more: "volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}"}.manifest()
	return &app{n, n.Create(strings.Replace(manifest, "accessModes:", "storageClassName: "+n.NS+", accessModes:", 1))}
}

const growClaims = "{op: add, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 2Gi}"

func TestClaimsGrowInTurn(t *testing.T) {
	t.Parallel()
	a := startExpanding(t, true)
	awaitCounts := func(compatible, ready int32) {
		t.Helper()
		a.await(func(s *v1alpha1.StatefulSetStatus) error {
			c := s.VolumeClaims
			if len(c) != 1 || c[0].CompatibleReplicas != compatible || c[0].CompatibleReadyReplicas != ready {
				return fmt.Errorf("the claims are %+v, want %d and %d", c, compatible, ready)
			}
			return nil
		})
	}
	awaitCounts(2, 2)
	a.awaitReady()
	uids := a.uids()

	a.Patch(a.set, "["+growClaims+"]")
	for i, name := range []string{"data-db-1", "data-db-0"} {
		awaitCounts(int32(i+1), int32(i))
		claim := &corev1.PersistentVolumeClaim{}
		a.Must(a.API.Get(t.Context(), a.Key(name), claim))
		grown := claim.DeepCopy()
		grown.Status.Capacity[corev1.ResourceStorage] = resource.MustParse("2Gi")
		a.Must(a.API.Status().Patch(t.Context(), grown, client.MergeFrom(claim)))
	}
	a.awaitReady()
	a.equal("pods", a.uids(), uids)
}

func TestAClaimThatCannotGrowCostsNoPod(t *testing.T) {
	t.Parallel()
	a := startExpanding(t, false)
	a.await(func(s *v1alpha1.StatefulSetStatus) error {
		if len(s.VolumeClaims) == 0 || s.VolumeClaims[0].CompatibleReadyReplicas != 2 {
			return fmt.Errorf("the claims are not bound: %+v", s.VolumeClaims)
		}
		return nil
	})
	a.awaitReady()
	a.Patch(a.set, "["+growClaims+", {op: add, path: /spec/template/spec/containers/0/image, value: 'db:v2'}]")
	a.awaitCondition(v1alpha1.ConditionFailedUpdatePod, v1alpha1.ReasonWriteFailed, "update claim data-db-1")
	a.rests("0:v1 1:v1")
}

func TestOnlyTheSetsOwnClaimsAreDeleted(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 3, claims: true,
		more: preDelete + "\n  persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}"})
	// A copy that came with the labels is none of the set's.
	a.Create(`{apiVersion: v1, kind: PersistentVolumeClaim,
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}},
  metadata: {name: restored-2, labels: {app: db, apps.tack.dev/managed: "true", apps.tack.dev/statefulset: db}}}`)
	a.label(2, "hook: x")
	a.sync(2)
	a.scale(2)
	a.awaitState(2, lifecycle.PreparingDelete, false)
	a.scale(3)
	a.awaitReady()
	a.awaitClaims("data-db-0: data-db-1: data-db-2: restored-2:")

	a.scale(2)
	a.label(2, "hook: null")
	a.awaitClaims("data-db-0: data-db-1: restored-2:")
	a.remove(metav1.DeletePropagationBackground)
	a.awaitClaims("restored-2:")
}

func TestRetainedClaimsOutliveEverything(t *testing.T) {
	t.Parallel()
	a := deploy(t, spec{replicas: 2, claims: true,
		more: "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}"})
	a.setImage("v2")
	a.awaitPods("0:v2 1:v2")
	a.evict(0)
	a.label(1, v1alpha1.LabelSpecifiedDelete+": 'true'")
	a.awaitPod(1, "a successor", func(pod *corev1.Pod) bool { return pod.Labels[v1alpha1.LabelSpecifiedDelete] == "" })

	a.Patch(a.set, "{spec: {replicas: 1, persistentVolumeClaimRetentionPolicy: null}}")
	a.awaitReady()
	a.remove(metav1.DeletePropagationForeground)
	a.awaitClaims("data-db-0: data-db-1:")
	var created []string
	for _, w := range a.Writes() {
		if w.Resource == "persistentvolumeclaims" && w.Verb != "patch" && !w.DryRun {
			created = append(created, w.Verb+" "+w.Name)
		}
	}
	a.equal("each claim was made once", created, "[create data-db-0 create data-db-1]")
}
