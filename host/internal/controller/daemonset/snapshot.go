package daemonset

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/status"
)

// labelTemplateGeneration is what Kubernetes copies appsv1.DeprecatedTemplateGeneration to.
const labelTemplateGeneration = "pod-template-generation"

// snapshot is all that a plan knows. Nothing in it may be modified.
type snapshot struct {
	now time.Time
	// ds has no status.
	ds *appsv1.DaemonSet
	// hash is that of the template's ControllerRevision, or empty until
	// Kubernetes has seen the template.
	hash string
	// unseenSince is when the spec was first found not to have been seen.
	unseenSince time.Time
	// generation counts the templates so far, if the DaemonSet says.
	generation string
	// pods are those that the DaemonSet controls. They and nodes are sorted by name.
	pods  []*corev1.Pod
	nodes []*corev1.Node
	// quotas are the namespace's, and specs those of the revisions, by name.
	quotas []corev1.ResourceQuota
	specs  map[string]*corev1.PodSpec
	// server says whether a pod's successor will be admitted.
	server *admission.Server
	// jobs and their pods, the pullers, are read only while a pull is requested.
	jobs    []metav1.PartialObjectMetadata
	pullers []*corev1.Pod
	// failure is why the last pass's writes failed, if they did.
	failure string
	// revisions hold the records. They are nil until the hash is known.
	revisions []*metav1.PartialObjectMetadata
	// watch is the one thing that a plan does modify.
	watch *daemon.Watch
}

// isUpdated is Kubernetes' own test of a daemon's pod.
func (s *snapshot) isUpdated(pod *corev1.Pod) bool {
	return hashOf(pod) == s.hash || s.generation != "" && pod.Labels[labelTemplateGeneration] == s.generation
}

func hashOf(object metav1.Object) string {
	return object.GetLabels()[appsv1.DefaultDaemonSetUniqueLabelKey]
}

// revisionName is what Kubernetes calls the ControllerRevision with that hash.
func (s *snapshot) revisionName(hash string) string { return s.ds.Name + "-" + hash }

func (s *snapshot) storedStatus() *v1alpha1.WorkloadStatus { return status.OfDaemonSet(s.ds) }

// site is where the daemon's pods are.
func (s *snapshot) site() daemon.Site {
	latest := s.revisionName(s.hash)
	return daemon.Site{
		Nodes: s.nodes, Pods: daemon.ByNode(s.pods), Now: s.now,
		MinReady: time.Duration(s.ds.Spec.MinReadySeconds) * time.Second,
		RevisionOf: func(pod *corev1.Pod) string {
			if s.isUpdated(pod) {
				return latest
			}
			return s.revisionName(cmp.Or(hashOf(pod), "unknown"))
		},
	}
}

// revision returns the one of that name, or nil.
func (s *snapshot) revision(name string) *metav1.PartialObjectMetadata {
	if i := slices.IndexFunc(s.revisions, func(r *metav1.PartialObjectMetadata) bool { return r.Name == name }); i >= 0 {
		return s.revisions[i]
	}
	return nil
}
