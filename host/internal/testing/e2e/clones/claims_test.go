package clones

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// startWithClaims starts two pods that have a claim each. They name their node, as nothing binds the claims.
func (s *set) startWithClaims(scaleStrategy string) *set {
	s.Helper()
	s.placement = "nodeName: a"
	return s.start(2, "scaleStrategy: {"+scaleStrategy+`}, volumeClaimTemplates: [{metadata: {name: data},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]`)
}

// awaitClaims waits until each pod has its claim and no other claim is left, and returns their UIDs.
func (s *set) awaitClaims() (uids []types.UID) {
	s.Helper()
	s.Eventually(func() error {
		list := &corev1.PersistentVolumeClaimList{}
		s.Must(s.API.List(s.Context(), list, client.InNamespace(s.NS)))
		var got, want []string
		uids = nil
		for _, claim := range list.Items {
			if claim.DeletionTimestamp != nil {
				return fmt.Errorf("claim %s is being deleted", claim.Name)
			}
			got, uids = append(got, claim.Name), append(uids, claim.UID)
		}
		for _, pod := range s.Pods() {
			want = append(want, "data-"+pod.Name)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the claims are %v, want %v", got, want)
		}
		return nil
	})
	return uids
}

func TestClaimsGoWithAnUpdateAScaleDownAndTheSet(t *testing.T) {
	s := newSet(t).startWithClaims("")
	first := s.awaitClaims()
	s.release("v2")
	s.awaitReady("v2:2")
	second := s.awaitClaims()
	if slices.Contains(second, first[0]) || slices.Contains(second, first[1]) {
		t.Errorf("the claims were %v before the update, and are %v", first, second)
	}

	s.edit("replicas: 1")
	s.awaitReady("v2:1")
	s.equal("the last pod has kept its claim", slices.Contains(second, s.awaitClaims()[0]), true)

	s.remove(s.get())
	s.Eventually(func() error {
		if left := s.census(); left != "" {
			return fmt.Errorf("pods are left: %s", left)
		}
		return nil
	})
	s.awaitClaims()
}

func TestTheClaimsOfALostPodAreReusedUnlessThatIsTurnedOff(t *testing.T) {
	t.Parallel()
	for scaleStrategy, reused := range map[string]bool{"": true, "disablePVCReuse: true": false} {
		t.Run(scaleStrategy, func(t *testing.T) {
			s := newSet(t).startWithClaims(scaleStrategy)
			before, lost := s.awaitClaims(), s.Pods()[0]
			s.remove(&lost)
			s.awaitReady("v1:2")
			after := s.awaitClaims()
			s.equal("the lost pod's claim is in use", slices.Contains(after, before[0]), reused)
			s.equal("the other pod's claim is in use", slices.Contains(after, before[1]), true)
		})
	}
}

func TestANewSetAdoptsThePodsAndClaimsThatItsPredecessorLeft(t *testing.T) {
	s := newSet(t).startWithClaims("disablePVCReuse: true")
	pods, claims := s.Identities(), s.awaitClaims()
	s.remove(s.get(), client.PropagationPolicy(metav1.DeletePropagationOrphan))
	s.Eventually(func() error {
		list := &v1alpha1.CloneSetList{}
		if s.Must(s.API.List(t.Context(), list, client.InNamespace(s.NS))); len(list.Items) > 0 {
			return fmt.Errorf("the set still has the finalizers %v", list.Items[0].Finalizers)
		}
		return nil
	})
	s.startWithClaims("disablePVCReuse: true")
	s.equal("the pods", s.Identities(), pods)
	s.equal("the claims", s.awaitClaims(), claims)
}
