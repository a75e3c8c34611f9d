package extendeddaemonset

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/podtemplate"
)

// keyDaemonPod tells the cluster autoscaler that a pod does not keep a node in use.
const keyDaemonPod = "cluster-autoscaler.kubernetes.io/daemonset-pod"

// replicaSet is one revision.
type replicaSet struct {
	*v1alpha1.ExtendedDaemonSetReplicaSet
	// placement is under the owner's present selector. It is nil if the template
	// cannot be read.
	placement *daemon.Placement
}

func newReplicaSet(object *v1alpha1.ExtendedDaemonSetReplicaSet, selector *metav1.LabelSelector) *replicaSet {
	set := &replicaSet{ExtendedDaemonSetReplicaSet: object}
	if spec := &object.Spec.Template.Spec; len(spec.Containers) > 0 {
		set.placement, _ = newPlacement(spec, selector)
	}
	return set
}

// usable reports whether pods can be made from it.
func (r *replicaSet) usable() bool { return r.placement != nil && r.DeletionTimestamp == nil }

// made reports whether a pod has its template. Both hashes are stored ones, so it
// does not matter how this build of Tack would encode that template.
func (r *replicaSet) made(pod *corev1.Pod) bool {
	template, _ := hashesOf(pod)
	return controllerOf(pod) == r.UID && template == r.Spec.TemplateGeneration
}

// fit is Excluded everywhere for a replica set that is missing.
func (r *replicaSet) fit(node *corev1.Node) daemon.Fit {
	if r == nil || r.placement == nil {
		return daemon.Excluded
	}
	return r.placement.Fit(node)
}

func newPlacement(template *corev1.PodSpec, selector *metav1.LabelSelector) (*daemon.Placement, error) {
	spec := *template
	spec.Tolerations = tolerations(template)
	return daemon.NewPlacement(&spec, selector)
}

// tolerations are a DaemonSet's, as if it used the host's network.
func tolerations(spec *corev1.PodSpec) []corev1.Toleration {
	return daemon.Tolerate(daemon.Tolerations(spec), corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule)
}

// hashOf names a template. Nothing relies on another build coming to the same hash.
func hashOf(template *corev1.PodTemplateSpec) string {
	data, _ := json.Marshal(podtemplate.Essence(template)) // It was decoded from JSON.
	digest := sha256.Sum256(data)
	return fmt.Sprintf("%x", digest[:16])
}

// draft returns a new replica set for the spec.
func (s *snapshot) draft() *replicaSet {
	eds := s.eds
	object := &v1alpha1.ExtendedDaemonSetReplicaSet{Spec: v1alpha1.ExtendedDaemonSetReplicaSetSpec{
		Selector: eds.Spec.Selector, Template: *podtemplate.Essence(&eds.Spec.Template),
		TemplateGeneration: hashOf(&eds.Spec.Template),
	}}
	object.ObjectMeta = s.dependentMeta(object.Spec.TemplateGeneration, labels.Set{v1alpha1.LabelExtendedDaemonSet: eds.Name})
	// The name is a label value too. A pass that is repeated comes to the same one,
	// and a template that returns later does not, so canary-valid cannot outlive
	// what it vouched for.
	prefix := strings.TrimRight(eds.Name[:min(len(eds.Name), 52)], "-.")
	for attempt := 0; object.Name == "" || slices.Contains(s.taken, object.Name); attempt++ {
		digest := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%d", eds.UID, eds.Generation, attempt))
		object.Name = fmt.Sprintf("%s-%x", prefix, digest[:4])
	}
	return newReplicaSet(object, eds.Spec.Selector)
}

// dependentMeta is the metadata of a replica set or PodTemplate, but for its name.
func (s *snapshot) dependentMeta(hash string, more labels.Set) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Namespace:   s.eds.Namespace,
		Labels:      labels.Merge(s.eds.Labels, more),
		Annotations: labels.Merge(s.eds.Annotations, labels.Set{v1alpha1.AnnotationTemplateHash: hash}),
	}
	delete(meta.Annotations, v1alpha1.AnnotationRolloutRequest)
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	ownership.Own(&meta, s.eds, ownKind)
	return meta
}
