package statefulset

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

const expanding = withClaims + "volumeClaimUpdateStrategy: {type: OnPodRollingUpdate}\n"

func (w *world) setClaimSize(size string) {
	w.set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests = corev1.ResourceList{
		corev1.ResourceStorage: resource.MustParse(size),
	}
	w.set.Generation++
}

// says checks the message of a condition.
func (w *world) says(kind, part string) {
	w.t.Helper()
	if c := meta.FindStatusCondition(w.set.Status.Conditions, kind); c == nil || !strings.Contains(c.Message, part) {
		w.t.Fatalf("condition %s does not say %q: %+v", kind, part, w.set.Status.Conditions)
	}
}

// overgrown returns a set in mid-rollout whose storage has given up on the first claim.
func overgrown(t *testing.T) *world {
	w := settled(t, 2, expanding)
	w.setClaimSize("200Ti")
	w.setImage("v2")
	w.settle()
	w.says(v1alpha1.ConditionReady, "pod db-1 waits for claim data-db-1 to grow to 200Ti")
	claim := w.claims["data-db-1"]
	claim.Status.AllocatedResources = claim.Spec.Resources.Requests
	claim.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{
		corev1.ResourceStorage: corev1.PersistentVolumeClaimControllerResizeInfeasible,
	}
	w.settle()
	w.says(v1alpha1.ConditionStalled, "claim data-db-1 cannot grow to 200Ti")
	w.did("")
	return w
}

func TestAnInfeasibleExpansionCanBeCorrected(t *testing.T) {
	w := overgrown(t)
	w.setClaimSize("20Gi")
	for _, name := range []string{"data-db-1", "data-db-0"} {
		w.settle()
		w.equal("the request", w.claims[name].Spec.Resources.Requests.Storage(), "20Gi")
		w.claims[name].Status.Capacity = w.claims[name].Spec.Resources.Requests
	}
	w.settle()
	w.runs("0:v2 1:v2")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
}

func TestAnInfeasibleExpansionCanBeTakenBack(t *testing.T) {
	w := overgrown(t)
	w.setClaimSize("1Gi")
	w.settle()
	w.runs("0:v2 1:v2")
	w.stands(v1alpha1.ConditionReady, v1alpha1.ReasonAvailable)
	w.says(v1alpha1.ConditionClaimsDiffer, "requests 200Ti")
}

func TestAChangeThatReachesNoClaimIsReported(t *testing.T) {
	type claim = corev1.PersistentVolumeClaim
	edits := map[string]func(*claim){
		"to expand it":              func(c *claim) { c.Spec.Resources.Requests["storage"] = resource.MustParse("2Gi") },
		"cannot shrink":             func(c *claim) { c.Spec.Resources.Requests["storage"] = resource.MustParse("1Mi") },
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
		w := settled(t, 1, withClaims)
		before := w.set.Spec.DeepCopy()
		if edit == nil {
			w.set.Spec.VolumeClaimTemplates = nil
		} else {
			edit(&w.set.Spec.VolumeClaimTemplates[0])
		}
		w.settle()
		w.did("")
		w.says(v1alpha1.ConditionClaimsDiffer, want)
		w.set.Spec = *before
		w.settle()
		w.equal("once it is taken back", meta.FindStatusCondition(w.set.Status.Conditions, v1alpha1.ConditionClaimsDiffer), "nil")
	}
}

func TestRemovingAClaimTemplateCallsForADryRun(t *testing.T) {
	w := settled(t, 1, withClaims)
	w.refusal = "volume data is not found"
	w.edit("volumeClaimTemplates: []")
	w.settle()
	w.stands(v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSpec)
}
