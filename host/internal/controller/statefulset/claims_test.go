package statefulset_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

const expanding = withClaims + "volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}\n"

func (f *fixture) setClaimSize(size string) {
	f.edit("volumeClaimTemplates: [{spec: {resources: {requests: {storage: " + size + "}}}}]")
}

// finishExpansion gives a claim the capacity that it requests.
func (f *fixture) finishExpansion(name string) {
	f.editClaim(name, func(claim *corev1.PersistentVolumeClaim) {
		claim.Status.Capacity = claim.Spec.Resources.Requests
	})
}

// overgrown returns a set in mid-rollout whose storage has given up on the first claim.
func overgrown(t *testing.T) *fixture {
	f := settled(t, 2, expanding)
	f.setClaimSize("200Ti")
	f.setImage("v2")
	f.Settle()
	f.says(v1alpha1.ConditionReady, "pod db-1 waits for claim data-db-1 to grow to 200Ti")
	f.editClaim("data-db-1", func(claim *corev1.PersistentVolumeClaim) {
		claim.Status.AllocatedResources = claim.Spec.Resources.Requests
		claim.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{
			corev1.ResourceStorage: corev1.PersistentVolumeClaimControllerResizeInfeasible,
		}
	})
	f.Settle()
	f.says(v1alpha1.ConditionStalled, "claim data-db-1 cannot grow to 200Ti")
	f.did("")
	return f
}

func TestAnInfeasibleExpansionCanBeCorrected(t *testing.T) {
	f := overgrown(t)
	f.setClaimSize("20Gi")
	for _, name := range []string{"data-db-1", "data-db-0"} {
		f.Settle()
		f.equal("the request", f.claim(name).Spec.Resources.Requests.Storage(), "20Gi")
		f.finishExpansion(name)
	}
	f.Settle()
	f.runs("0:v2 1:v2")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestAnInfeasibleExpansionCanBeTakenBack(t *testing.T) {
	f := overgrown(t)
	f.setClaimSize("1Gi")
	f.Settle()
	f.runs("0:v2 1:v2")
	f.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	f.says(v1alpha1.ConditionClaimsDiffer, "requests 200Ti")
}

func TestAChangeThatReachesNoClaimIsReported(t *testing.T) {
	type claim = corev1.PersistentVolumeClaim
	edits := map[string]func(*claim){
		"to expand it": func(c *claim) {
			c.Spec.Resources.Requests["storage"] = resource.MustParse("2Gi")
		},
		"cannot shrink": func(c *claim) {
			c.Spec.Resources.Requests["storage"] = resource.MustParse("1Mi")
		},
		"volumeAttributesClassName": func(c *claim) { c.Spec.VolumeAttributesClassName = new("fast") },
		"its labels":                func(c *claim) { c.Labels = map[string]string{"backup": "daily"} },
		"its annotations":           func(c *claim) { c.Annotations = map[string]string{"backup": "daily"} },
		"its finalizers":            func(c *claim) { c.Finalizers = []string{"example.com/keep"} },
		"storage class":             func(c *claim) { c.Spec.StorageClassName = new("fast") },
		"cannot change":             func(c *claim) { c.Spec.Selector = &metav1.LabelSelector{} },
		"older than claim template": func(c *claim) { c.Name = "logs" },
		"its template is gone":      nil,
	}
	for want, edit := range edits {
		f := settled(t, 1, withClaims)
		before := f.set().Spec.DeepCopy()
		f.editSpec(func(spec *v1alpha1.StatefulSetSpec) {
			if edit == nil {
				spec.VolumeClaimTemplates = nil
			} else {
				edit(&spec.VolumeClaimTemplates[0])
			}
		})
		f.Settle()
		f.did("")
		f.says(v1alpha1.ConditionClaimsDiffer, want)
		f.editSpec(func(spec *v1alpha1.StatefulSetSpec) { *spec = *before })
		f.Settle()
		differ := meta.FindStatusCondition(f.status().Conditions, v1alpha1.ConditionClaimsDiffer)
		f.equal("once it is taken back", differ, "nil")
	}
}

func TestRemovingAClaimTemplateCallsForADryRun(t *testing.T) {
	f := settled(t, 1, withClaims)
	f.refuseDryRuns()
	f.edit("volumeClaimTemplates: []")
	f.Settle()
	f.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec)
}

func TestAJudgeCountsAnUpdatedPodWhoseClaimWaitsForABrokenPod(t *testing.T) {
	f := settled(t, 2, expanding+"plugins: [{name: p}]\n")
	f.allow(1)
	f.setImage("v2")
	f.Settle()
	f.setUnready(0, true)
	f.RunKubernetes()
	f.setClaimSize("200Gi")
	updated := 0
	f.Plugins.Set("p", &strategytest.Plugin{Judge: func(request *abi.JudgeRequest) abi.JudgeResponse {
		updated = len(slices.DeleteFunc(slices.Clone(request.Items), func(item abi.Item) bool { return !item.Updated }))
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(1)}
	}})
	f.Settle()
	f.equal("the updated pods that the judge sees", updated, 1)
}
