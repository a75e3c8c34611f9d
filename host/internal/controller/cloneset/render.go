package cloneset

import (
	"cmp"
	"crypto/sha256"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/ownership"
)

// labelSet is a label on each claim that names the set that uses the claim.
const labelSet = "apps.tack.dev/cloneset"

const (
	idLength = 5
	// idAlphabet has no vowels, like that of Kubernetes' generated names, so that no ID spells a word.
	idAlphabet = "bcdfghjklmnpqrstvwxz2456789"
)

func podName(set *v1alpha1.CloneSet, id string) string {
	prefix := set.Name[:min(len(set.Name), validation.DNS1123SubdomainMaxLength-idLength-1)]
	return strings.TrimRight(prefix, ".") + "-" + id
}

// suffix returns what follows a name's last hyphen: a pod's ID, or a revision's hash.
func suffix(name string) string { return name[strings.LastIndex(name, "-")+1:] }

// newID returns an ID that looks random, but follows from the seed, so that a plan can be repeated.
func newID(seed string) string {
	digest := sha256.Sum256([]byte(seed))
	for i := range idLength {
		digest[i] = idAlphabet[int(digest[i])%len(idAlphabet)]
	}
	return string(digest[:idLength])
}

func (s *snapshot) NewPod(name, revision string, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := s.BasePod(name, revision, template)
	pod.Labels[v1alpha1.LabelInstanceID] = suffix(name)
	pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = suffix(revision)
	return pod
}

// withTemplateHash returns a pod that is to be written, with a pod-template-hash that matches its revision. Like a
// Deployment's pods, it has that label for the sake of topologySpreadConstraints' matchLabelKeys.
func withTemplateHash(from, to *corev1.Pod) *corev1.Pod {
	if from == nil || to == nil || podset.RevisionOf(from) == podset.RevisionOf(to) {
		return to
	}
	to.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = suffix(podset.RevisionOf(to))
	return to
}

// adopted returns a pod with the labels of a CloneSet's pod. A Deployment's pod has only the hash of its template,
// and OpenKruise can be set to label pods with that hash alone.
func (s *snapshot) adopted(pod *corev1.Pod) *corev1.Pod {
	revision := podset.RevisionOf(pod)
	if strings.Contains(revision, "-") && metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelInstanceID) {
		return pod
	}
	if !strings.Contains(revision, "-") {
		hash := cmp.Or(revision, pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], "unknown")
		revision = RevisionName(s.set.Name, hash)
	}
	pod = pod.DeepCopy()
	pod.Labels[appsv1.ControllerRevisionHashLabelKey] = revision
	id := suffix(pod.Name)
	pod.Labels[v1alpha1.LabelInstanceID] = cmp.Or(pod.Labels[v1alpha1.LabelInstanceID], id[max(len(id)-idLength, 0):])
	return pod
}

// RevisionName returns the revision that a set gives to an adopted pod which has only a hash.
func RevisionName(set, hash string) string {
	return strings.TrimRight(set[:min(len(set), 52)], "-.") + "-" + hash[max(len(hash)-10, 0):]
}

// OwnClaim gives a claim the set's labels, its pod's ID, and the set as its owner.
func (s *snapshot) OwnClaim(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	claim = claim.DeepCopy()
	claim.Labels = labels.Merge(claim.Labels, s.ClaimLabels())
	claim.Labels[v1alpha1.LabelInstanceID] = suffix(claim.Name)
	ownership.Own(claim, s.set, ownKind)
	return claim
}
