package uniteddeployment_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// deployWithClaims returns two subsets of two pods, whose claims are to go at every chance.
func deployWithClaims(t *testing.T, kind string) *app {
	n := rig(t).Namespace(t)
	manifest := strings.Replace(spec{kind: kind, replicas: 4}.manifest(),
		"spec: {containers", "spec: {nodeName: n1, containers", 1)
	manifest = strings.Replace(manifest, "        template:",
		`        persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
        volumeClaimTemplates:
        - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
        template:`, 1)
	a := &app{n, n.Create(manifest), kind}
	a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
	return a
}

// awaitClaims waits for that many claims that nothing is about to delete, and no others.
func (a *app) awaitClaims(want int) {
	a.Helper()
	a.Eventually(func() error {
		list := &corev1.PersistentVolumeClaimList{}
		a.Must(a.API.List(a.Context(), list, client.InNamespace(a.NS)))
		for _, claim := range list.Items {
			if claim.DeletionTimestamp != nil || len(claim.OwnerReferences) > 0 {
				return fmt.Errorf("claim %s is about to go", claim.Name)
			}
		}
		if len(list.Items) != want {
			return fmt.Errorf("there are %d claims, want %d", len(list.Items), want)
		}
		return nil
	})
}

func (a *app) setRetention(policy, more string) {
	a.Helper()
	a.edit(fmt.Sprintf("{spec: {%s template: {%s: {spec: {persistentVolumeClaimRetentionPolicy: %s}}}}}",
		more, a.kind, policy))
}

// The manager is down meanwhile, so that it cannot be the faster one.
func TestTheLastWordOfTheRetentionPolicyDecides(t *testing.T) {
	type scene struct {
		*app
		policy  string
		cascade metav1.DeletionPropagation
		want    int
	}
	var scenes []scene
	for _, kind := range []string{statefulSets, advanced} {
		scenes = append(scenes,
			scene{deployWithClaims(t, kind), "Retain", metav1.DeletePropagationForeground, 4},
			scene{deployWithClaims(t, kind), "Delete", metav1.DeletePropagationOrphan, 4},
			scene{deployWithClaims(t, kind), "Delete", metav1.DeletePropagationBackground, 0})
	}
	scenes[0].RestartManager(t, func() {
		for _, s := range scenes {
			s.setRetention("{whenDeleted: "+s.policy+"}", "")
			s.Must(s.API.Delete(t.Context(), s.Object, client.PropagationPolicy(s.cascade)))
		}
	})
	for _, s := range scenes {
		s.Eventually(func() error {
			if err := s.API.Get(t.Context(), s.Key("web"), s.Object); !apierrors.IsNotFound(err) {
				return fmt.Errorf("it is still there: %w", err)
			}
			return nil
		})
		s.awaitClaims(s.want)
	}
}

func TestTheRetentionPolicyDoesNotWaitForARollout(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{statefulSets, advanced} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			a := deployWithClaims(t, kind)
			a.Install("waves")
			a.edit("{spec: {plugins: [{name: waves, settings: {steps: [1], soak: 1h}}]}}")
			a.setImage("app:v2")
			a.setRetention("{whenScaled: Retain}", "replicas: 2,")
			a.awaitPods(census{"a app:v2": 1, "b app:v1": 1})
			a.awaitClaims(4)

			a.edit("{spec: {plugins: null, replicas: 1, topology: {subsets: [{name: a}]}}}")
			a.awaitClaims(2)
		})
	}
}

func TestAnAdoptedSetNoLongerOwnsTheClaimsThatItHasScaledAway(t *testing.T) {
	t.Parallel()
	a := deployWithClaims(t, statefulSets)
	a.setRetention("null", "replicas: 2,")
	a.awaitPods(census{"a app:v1": 1, "b app:v1": 1})

	// This is how Kubernetes leaves a set that has had whenDeleted: Delete.
	set, claim := &appsv1.StatefulSet{}, &corev1.PersistentVolumeClaim{}
	available := a.awaitCondition(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
	a.Must(a.API.Get(t.Context(), a.Key(available.SubsetStatuses[0].Workload), set))
	a.Must(a.API.Get(t.Context(), a.Key("data-"+set.Name+"-1"), claim))
	a.Patch(claim, fmt.Sprintf(
		"{metadata: {ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: %s, uid: %s}]}}",
		set.Name, set.UID))
	a.Patch(set, "{spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}")
	a.awaitClaims(4)
}
