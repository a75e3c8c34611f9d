package kube

import (
	"encoding/json"
	"hash/fnv"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// encode returns a template as a ControllerRevision stores it, and its hash.
func (m *Models) encode(template *corev1.PodTemplateSpec) (data []byte, hash string) {
	data, _ = json.Marshal(map[string]any{"spec": map[string]any{"template": template}}) // A template always encodes.
	if hash, ok := m.hashes[string(data)]; ok {
		return data, hash
	}
	digest := fnv.New64a()
	digest.Write(data)
	return data, strconv.FormatUint(digest.Sum64()>>24, 16)
}

// ownedBy returns the metadata of a new dependent, with generateName set.
func ownedBy(
	owner client.Object, kind string, template *corev1.PodTemplateSpec, hashLabel, hash string,
) metav1.ObjectMeta {
	metadata := metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
		Labels: maps.Clone(template.Labels), Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{
			*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind)),
		},
	}
	metav1.SetMetaDataLabel(&metadata, hashLabel, hash)
	return metadata
}

func newPod(metadata metav1.ObjectMeta, template *corev1.PodTemplateSpec) *corev1.Pod {
	metadata.Finalizers = template.Finalizers
	return &corev1.Pod{ObjectMeta: metadata, Spec: template.Spec, Status: corev1.PodStatus{Phase: corev1.PodPending}}
}

// addPod creates a pod, unless its name is taken or admission refuses it.
func (m *Models) addPod(pod *corev1.Pod) {
	if m.store.HasPolicies() {
		pod = pod.DeepCopy()
		if m.store.Latest(pod) != nil || m.store.AdmitPod(apiserver.Review{Pod: pod}, false) != nil {
			return
		}
	}
	m.store.Add(ControllerManager, pod)
}

// SetAdmissionDown makes every creation of a pod fail with a 500, dry runs
// included, as when a webhook is unreachable. Kubernetes' controllers retry as
// soon as admission is back.
func (m *Models) SetAdmissionDown(down bool) {
	m.store.AdmissionDown = down
	if !down {
		m.queueWorkloads()
	}
}

// syncRevision makes the template the owner's newest ControllerRevision, and
// returns the hash in that revision's name.
func (m *Models) syncRevision(owner client.Object, kind string, template *corev1.PodTemplateSpec) (hash string) {
	data, hash := m.encode(template)
	revision := &appsv1.ControllerRevision{
		ObjectMeta: ownedBy(owner, kind, template, appsv1.ControllerRevisionHashLabelKey, hash),
		Data:       runtime.RawExtension{Raw: data},
	}
	revision.Name = owner.GetName() + "-" + hash
	for _, other := range apiserver.Owned[*appsv1.ControllerRevision](m.store, owner.GetUID()) {
		revision.Revision = max(revision.Revision, other.Revision)
	}
	newest := revision.Revision
	switch stored := apiserver.Get[*appsv1.ControllerRevision](m.store, client.ObjectKeyFromObject(revision)); {
	case stored == nil:
		revision.Revision++
		m.store.Add(ControllerManager, revision)
	case stored.Revision < newest:
		*revision = *stored
		revision.Revision = newest + 1
		m.store.Put(ControllerManager, revision)
	}
	return hash
}
