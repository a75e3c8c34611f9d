package cloneset_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

const withClaims = `replicas: 2, volumeClaimTemplates: [{metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`

func TestClaimsGoWithThePodsThatTackDeletes(t *testing.T) {
	r := newRig(t, withClaims)
	r.release("v2")
	r.expect("v2:2")
	r.Equal("the claims", r.claims(), r.podNames())
	r.edit("replicas: 1")
	r.expect("v2:1")
	r.Equal("the claims", r.claims(), r.podNames())
}

func TestTheClaimsOfALostPod(t *testing.T) {
	losses := map[string]func(*rig, *corev1.Pod){
		"evicted": func(r *rig, pod *corev1.Pod) { r.Evict(pod.Name) },
		"failed": func(r *rig, pod *corev1.Pod) {
			simtest.Overwrite(r.Cluster, pod, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed })
		},
	}
	for name, lose := range losses {
		for scaling, reused := range map[string]bool{
			"": true, "disablePVCReuse: true": false, "enablePVCReuse: false": false,
		} {
			t.Run(name+"/"+scaling, func(t *testing.T) {
				r := newRig(t, withClaims+", scaleStrategy: {"+scaling+"}")
				before := r.claims()
				lose(r, r.pods()[0])
				r.expect("v1:2")
				r.expectState("Ready/Available", "")
				r.Equal("the claims are reused", slices.Equal(r.claims(), before), reused)
				r.Equal("the claims", r.claims(), r.podNames())
				r.Equal("all pods", len(simtest.List[*corev1.Pod](r.Cluster)), 2)
			})
		}
	}
}

func TestAPodThatNeverStopsDoesNotKeepTheSetShort(t *testing.T) {
	r := newRig(t, withClaims)
	stuck := r.pods()[0]
	r.editPod(stuck, "metadata: {finalizers: [example.com/stuck]}")
	r.Evict(stuck.Name)
	r.Settle()
	r.expectState("Reconciling/Progressing", "waits for the claims of pod "+stuck.Name)
	r.expect("v1:2")
	r.Equal("the claims", len(r.claims()), 3)
}

func TestAReleasedPodKeepsItsClaims(t *testing.T) {
	r := newRig(t, withClaims)
	released := r.pods()[0]
	r.editPod(released, "metadata: {labels: {app: debugging}}")
	r.expect("v1:3")
	r.expectState("Ready/Available", "")
	r.Equal("the claims", r.claims(), r.podNames())
}

func TestAClaimSurvivesADeletionThatIsCalledOff(t *testing.T) {
	r := newRig(t, withClaims)
	before := r.claims()
	r.FailWrites(simulation.Refused, func(w apiserver.Write) bool { return w.Kind.Kind == "Pod" })
	r.edit("replicas: 0")
	r.Advance(time.Minute)
	r.edit("replicas: 2")
	r.Fault = nil
	r.Advance(time.Minute)
	r.Evict(r.pods()[0].Name)
	r.expect("v1:2")
	r.Equal("the claims", r.claims(), before)
}

func TestOrphanedClaimsAreAdoptedUnlessAnotherPodHasThem(t *testing.T) {
	r := newCluster(t)
	for _, id := range []string{"aaaaa", "bbbbb"} {
		r.Create(&corev1.PersistentVolumeClaim{},
			fmt.Sprintf("metadata: {name: data-web-%s, labels: {apps.kruise.io/cloneset-instance-id: %[1]s}}", id))
	}
	r.Create(&corev1.Pod{}, `{metadata: {name: web-aaaaa}, spec: {containers: [{name: web, image: other}]}}`)
	r.create(withClaims)
	r.expect("other:1 v1:2")
	r.expectState("Ready/Available", "")
	r.Equal("the claims", r.claims(), r.podNames())
	other := simtest.Get[*corev1.PersistentVolumeClaim](r.Cluster, "data-web-aaaaa")
	r.Equal("the owners of the other pod's claim", other.OwnerReferences, "[]")
}
