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
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// keyDaemonPod tells the cluster autoscaler that a pod does not keep a node in use.
const keyDaemonPod = "cluster-autoscaler.kubernetes.io/daemonset-pod"

// replicaSet is one revision.
type replicaSet struct {
	*v1alpha1.ExtendedDaemonSetReplicaSet
	// placement combines the template with the workload's present selector. It is nil if the template cannot be
	// read.
	placement *daemon.Placement
	*overrideResolver
	memos memos
}

func (s *snapshot) newReplicaSet(object *v1alpha1.ExtendedDaemonSetReplicaSet) *replicaSet {
	spec := &object.Spec.Template.Spec
	set := &replicaSet{object, nil, s.newOverrideResolver(spec.Containers), s.memos}
	if len(spec.Containers) > 0 {
		set.placement, _ = newPlacement(*spec, s.eds.Spec.Selector)
	}
	return set
}

// usable reports whether pods can be created from the replica set.
func (r *replicaSet) usable() bool { return r.placement != nil && r.DeletionTimestamp == nil }

// isTemplateOf reports whether a pod belongs to the replica set and runs its template. Both hashes are stored, so
// it does not matter how this build of Tack would encode the template.
func (r *replicaSet) isTemplateOf(pod *corev1.Pod) bool { return r.isTemplateAt(r.memos.originOf(pod)) }

func (r *replicaSet) isTemplateAt(o origin) bool {
	return o.controller == r.UID && o.template == r.Spec.TemplateGeneration
}

// isUpToDate reports whether a pod runs the replica set's template, with the resources that its node calls for.
// The replica set may be nil.
func (r *replicaSet) isUpToDate(pod *corev1.Pod, node *corev1.Node) bool {
	if r == nil {
		return false
	}
	origin := r.memos.originOf(pod)
	return r.isTemplateAt(origin) && r.suits(origin.resources, node)
}

// fit says whether a node can get or keep a pod of the replica set. A replica set that is nil or cannot be
// read is excluded from every node.
func (r *replicaSet) fit(node *corev1.Node) daemon.Fit {
	if r == nil || r.placement == nil {
		return daemon.Excluded
	}
	return r.placement.Fit(node)
}

func newPlacement(spec corev1.PodSpec, selector *metav1.LabelSelector) (*daemon.Placement, error) {
	spec.Tolerations = tolerations(&spec)
	return daemon.NewPlacement(&spec, selector)
}

// tolerations returns the tolerations that a native DaemonSet would give a pod on the host's network.
func tolerations(spec *corev1.PodSpec) []corev1.Toleration {
	return daemon.Tolerate(daemon.Tolerations(spec), corev1.TaintNodeNetworkUnavailable, corev1.TaintEffectNoSchedule)
}

// hashOf hashes a normalized template. No pod restarts if another build of Tack computes another hash.
func hashOf(template *corev1.PodTemplateSpec) string {
	data, _ := json.Marshal(template) // The template was decoded from JSON.
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

// lastingName implements rollout.Spec.LastingName.
func (s *snapshot) lastingName(revision string) string {
	if set := s.replicaSet(revision); set != nil {
		return hashOf(podtemplate.Normalize(&set.Spec.Template))
	}
	return revision
}

// renderReplicaSet returns a new replica set for the spec's template.
func (s *snapshot) renderReplicaSet() *replicaSet {
	eds := s.eds
	template := podtemplate.Normalize(&eds.Spec.Template)
	hash := hashOf(template)
	object := &v1alpha1.ExtendedDaemonSetReplicaSet{
		ObjectMeta: s.dependentMeta(hash, labels.Set{v1alpha1.LabelExtendedDaemonSet: eds.Name}),
		Spec: v1alpha1.ExtendedDaemonSetReplicaSetSpec{
			Selector: eds.Spec.Selector, Template: *template, TemplateGeneration: hash,
		},
	}
	// The name must fit in a label value. It depends on the generation, so a repeated reconcile finds the same
	// name, but a template that returns later gets a new name. An old canary-valid annotation therefore cannot
	// promote a later canary.
	prefix := strings.TrimRight(eds.Name[:min(len(eds.Name), 52)], "-.")
	for attempt := 0; object.Name == "" || slices.Contains(s.takenNames, object.Name); attempt++ {
		digest := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%d", eds.UID, eds.Generation, attempt))
		object.Name = fmt.Sprintf("%s-%x", prefix, digest[:4])
	}
	return s.newReplicaSet(object)
}

// dependentMeta returns the metadata of a replica set or PodTemplate, without a name.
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
