package daemonset

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/rollout"
)

// labelTemplateGeneration is the pod label to which Kubernetes copies the DaemonSet's annotation
// appsv1.DeprecatedTemplateGeneration.
const labelTemplateGeneration = "pod-template-generation"

// snapshot is everything that plan may read. Apart from watch and memos, plan must not modify any of it.
type snapshot struct {
	now time.Time
	// ds is the DaemonSet without its native status.
	ds *appsv1.DaemonSet
	// hash identifies the ControllerRevision of the template. It is empty until Kubernetes' DaemonSet
	// controller has seen the template.
	hash string
	// unseenSince is when Tack began to wait for Kubernetes to see the spec.
	unseenSince time.Time
	// generation counts the templates so far. It is empty if the DaemonSet lacks the annotation.
	generation string
	// pods are the pods that the DaemonSet controls. Both pods and nodes are sorted by name.
	pods  []*corev1.Pod
	nodes []*corev1.Node
	// quotas are the namespace's ResourceQuotas, and specs holds each revision's pod spec by name.
	quotas []corev1.ResourceQuota
	specs  map[string]*corev1.PodSpec
	// server finds out, with a dry run, whether the API server will admit a pod's successor.
	server  *admission.Server
	budgets *controller.Budgets
	// jobs are the pre-pull Jobs, and pullPods are their pods. Both are read only while a pull is requested.
	jobs     []metav1.PartialObjectMetadata
	pullPods []*corev1.Pod
	// policyPlugins are the plugins that RolloutPolicies add.
	policyPlugins []v1alpha1.PluginReference
	// failure is why the writes of the last reconcile failed, or empty.
	failure string
	// results are those of the stored rollout's actions.
	results rollout.Results
	// revisions carry the rollout records in their annotations. The list is nil until hash is known.
	revisions []*metav1.PartialObjectMetadata
	// watch follows the nodes from one reconcile to the next, so plan does modify it.
	watch *daemon.LossDetector
	memos memos
}

// isUpdated reports whether a pod has the present template, by the same rule that Kubernetes uses.
func (s *snapshot) isUpdated(pod *corev1.Pod) bool {
	return s.isLatest(s.memos.revisionLabels(pod))
}

func (s *snapshot) isLatest(labels revisionLabels) bool {
	return labels.hash == s.hash || s.generation != "" && labels.generation == s.generation
}

func hashOf(object metav1.Object) string {
	return object.GetLabels()[appsv1.DefaultDaemonSetUniqueLabelKey]
}

// revisionName is what Kubernetes calls the ControllerRevision with that hash.
func (s *snapshot) revisionName(hash string) string { return s.ds.Name + "-" + hash }

func (s *snapshot) storedStatus() *v1alpha1.WorkloadStatus { return kinds.NativeStatus(s.ds) }

// site describes the nodes and the daemon's pods on them.
func (s *snapshot) site() daemon.Snapshot {
	// Many pods share few revisions, so each name is put together once.
	latest, old := s.revisionName(s.hash), map[string]string{}
	return daemon.Snapshot{
		Nodes: s.nodes, Pods: daemon.ByNode(s.pods), Now: s.now, Memo: s.memos.progress,
		MinReady: time.Duration(s.ds.Spec.MinReadySeconds) * time.Second,
		RevisionOf: func(pod *corev1.Pod) string {
			labels := s.memos.revisionLabels(pod)
			if s.isLatest(labels) {
				return latest
			}
			name, known := old[labels.hash]
			if !known {
				name = s.revisionName(cmp.Or(labels.hash, "unknown"))
				old[labels.hash] = name
			}
			return name
		},
	}
}

// revision returns the revision with the given name, or nil.
func (s *snapshot) revision(name string) *metav1.PartialObjectMetadata {
	for _, revision := range s.revisions {
		if revision.Name == name {
			return revision
		}
	}
	return nil
}
