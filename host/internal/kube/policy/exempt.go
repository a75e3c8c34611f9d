package policy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// AnnotationExempt is how a UnitedDeployment tells a subset's workload that no policy is to hold one pod template.
// The value is a Digest, so the exemption ends if anyone edits the template. The chart's admission policy lets only
// the manager set it on an object that exists. This is a stored format.
const AnnotationExempt = "apps.tack.dev/policy-exempt"

// Digest returns the value of AnnotationExempt for a workload's template. It depends on the workload's UID, so that
// no one can create a workload that is exempt.
func Digest(workload metav1.Object, template *corev1.PodTemplateSpec) string {
	data, _ := json.Marshal(podtemplate.Normalize(template)) // The template was decoded from JSON.
	return fmt.Sprintf("%.16x", sha256.Sum256(append(data, workload.GetUID()...)))
}

// IsExempt reports whether a workload's UnitedDeployment has exempted its template.
func IsExempt(workload metav1.Object, template *corev1.PodTemplateSpec) bool {
	digest, owner := workload.GetAnnotations()[AnnotationExempt], metav1.GetControllerOfNoCopy(workload)
	return digest != "" && owner != nil && owner.APIVersion == v1alpha1.GroupVersion.String() &&
		owner.Kind == v1alpha1.KindUnitedDeployment && digest == Digest(workload, template)
}
