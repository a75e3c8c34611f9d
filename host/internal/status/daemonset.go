package status

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// OfDaemonSet returns a copy of the status that Tack keeps in an annotation on a native DaemonSet.
// It returns an empty status if the annotation is damaged or was copied from another DaemonSet.
func OfDaemonSet(ds metav1.Object) *v1alpha1.WorkloadStatus {
	var stored v1alpha1.DaemonSetStatus
	err := json.Unmarshal([]byte(ds.GetAnnotations()[v1alpha1.AnnotationStatus]), &stored)
	if err != nil || stored.UID != ds.GetUID() {
		return &v1alpha1.WorkloadStatus{}
	}
	return &stored.WorkloadStatus
}
