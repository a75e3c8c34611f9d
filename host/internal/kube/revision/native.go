package revision

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/stored"
)

// NativeTemplate returns the pod template in a revision of one of Kubernetes' own StatefulSets or DaemonSets,
// or nil if the revision cannot be decoded.
func NativeTemplate(r *appsv1.ControllerRevision) *corev1.PodTemplateSpec {
	var content struct {
		Spec struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	if stored.CheckQuantities(r.Data.Raw) != nil || json.Unmarshal(r.Data.Raw, &content) != nil {
		return nil
	}
	return &content.Spec.Template
}
