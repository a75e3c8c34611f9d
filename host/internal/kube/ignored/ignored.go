// Package ignored lists the fields of a spec that the schema accepts and that have no
// effect, so that status can say so. Most are accepted because OpenKruise's or exported
// manifests have them.
package ignored

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
)

// List holds one sentence for each ignored field.
type List []string

// Add records, if isSet is true, that the field at path has no effect, and why.
func (l *List) Add(isSet bool, path, why string) {
	if isSet {
		*l = append(*l, fmt.Sprintf("%s has no effect, as %s", path, why))
	}
}

// String joins the sentences. It returns "" for an empty list.
func (l *List) String() string { return strings.Join(*l, "; ") }

// Metadata adds the fields of a template's metadata other than labels,
// annotations and finalizers.
func (l *List) Metadata(path string, m *metav1.ObjectMeta) {
	for _, field := range []struct {
		name  string
		isSet bool
	}{
		{"name", m.Name != ""},
		{"generateName", m.GenerateName != ""},
		{"namespace", m.Namespace != ""},
		{"selfLink", m.SelfLink != ""}, //nolint:staticcheck // Exported manifests may still have it.
		{"uid", m.UID != ""},
		{"resourceVersion", m.ResourceVersion != ""},
		{"generation", m.Generation != 0},
		{"creationTimestamp", !m.CreationTimestamp.IsZero()},
		{"deletionTimestamp", m.DeletionTimestamp != nil},
		{"deletionGracePeriodSeconds", m.DeletionGracePeriodSeconds != nil},
		{"ownerReferences", len(m.OwnerReferences) > 0},
		{"managedFields", len(m.ManagedFields) > 0},
	} {
		l.Add(field.isSet, path+"."+field.name, "a template passes on only labels, annotations and finalizers")
	}
}

// Claims adds the fields of claim templates that are not copied to claims. It
// skips the values that the API server fills in, because every exported
// StatefulSet has them.
func (l *List) Claims(path string, templates []corev1.PersistentVolumeClaim) {
	for i := range templates {
		t, path := &templates[i], fmt.Sprintf("%s[%d]", path, i)
		metadata := t.ObjectMeta
		metadata.Name = ""
		l.Metadata(path+".metadata", &metadata)

		const always = "it is always a template of a v1 PersistentVolumeClaim"
		l.Add(t.APIVersion != "" && t.APIVersion != "v1", path+".apiVersion", always)
		l.Add(t.Kind != "" && t.Kind != "PersistentVolumeClaim", path+".kind", always)
		status := t.Status
		if status.Phase == corev1.ClaimPending {
			status.Phase = ""
		}
		l.Add(!equality.Semantic.DeepEqual(status, corev1.PersistentVolumeClaimStatus{}), path+".status",
			"Kubernetes writes a claim's status")
	}
}

// InStatefulSet returns the ignored fields of a Tack StatefulSet's spec, which
// is found at path.
func InStatefulSet(path string, spec *v1alpha1.StatefulSetSpec) *List {
	l := inPodSet(path, &spec.Template, spec.VolumeClaimTemplates, spec.Lifecycle)
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil {
		l.inPlace(path+".updateStrategy.rollingUpdate", rolling.InPlaceUpdateStrategy, rolling.PodUpdatePolicy)
	}
	return l
}

// InCloneSet returns the ignored fields of a CloneSet's spec, which is found at path.
func InCloneSet(path string, spec *v1alpha1.CloneSetSpec) *List {
	l := inPodSet(path, &spec.Template, spec.VolumeClaimTemplates, spec.Lifecycle)
	const noClaims = "there are no volumeClaimTemplates"
	scaling, hasClaims := &spec.ScaleStrategy, len(spec.VolumeClaimTemplates) > 0
	l.Add(!hasClaims && ptr.Deref(scaling.DisablePVCReuse, false), path+".scaleStrategy.disablePVCReuse", noClaims)

	update, path := &spec.UpdateStrategy, path+".updateStrategy"
	policy := update.Settings().PodUpdatePolicy
	l.inPlace(path, update.InPlaceUpdateStrategy, policy)
	if rolling := update.RollingUpdate; rolling != nil {
		l.inPlace(path+".rollingUpdate", rolling.InPlaceUpdateStrategy, policy)
	}
	if s := update.Settings(); update.Type == v1alpha1.CloneSetOnDelete {
		const why = "the type is OnDelete"
		l.Add(s.PodUpdatePolicy != "", path+"'s podUpdatePolicy", why)
		l.Add(s.PriorityStrategy != nil, path+"'s priorityStrategy", why)
		l.Add(len(s.ScatterStrategy) > 0, path+"'s scatterStrategy", why)
	}
	return l
}

func inPodSet(
	path string, template *corev1.PodTemplateSpec, claims []corev1.PersistentVolumeClaim, hooks *v1alpha1.Lifecycle,
) *List {
	l := &List{}
	l.Metadata(path+".template.metadata", &template.ObjectMeta)
	l.Claims(path+".volumeClaimTemplates", claims)
	if hooks != nil && hooks.PreNormal != nil {
		l.Add(hooks.PreNormal.MarkPodNotReady, path+".lifecycle.preNormal.markPodNotReady",
			"only preDelete and inPlaceUpdate make a pod unready")
	}
	return l
}

// inPlace adds the fields of an inPlaceUpdateStrategy, which may be nil. Path is that of its parent.
func (l *List) inPlace(path string, s *v1alpha1.InPlaceUpdateStrategy, policy v1alpha1.PodUpdatePolicy) {
	if s == nil {
		return
	}
	const why = "Tack pulls no image ahead of an update"
	path += ".inPlaceUpdateStrategy"
	l.Add(s.ImagePreDownloadParallelism != nil, path+".imagePreDownloadParallelism", why)
	l.Add(s.ImagePreDownloadTimeoutSeconds != nil, path+".imagePreDownloadTimeoutSeconds", why)
	l.Add(s.ImagePreDownloadMinUpdatedReadyPods != nil, path+".imagePreDownloadMinUpdatedReadyPods", why)

	const recreates = "podUpdatePolicy is ReCreate"
	recreating := policy == "" || policy == v1alpha1.PodUpdateRecreate
	l.Add(recreating && s.GracePeriodSeconds > 0, path+".gracePeriodSeconds", recreates)
	l.Add(recreating && s.RestartOnAnnotations != nil, path+".restartOnAnnotations", recreates)
}

// InSetting returns the ignored fields of an ExtendedDaemonsetSetting.
// Datadog's manifests spell the kind in several ways, and may name Datadog's
// group or no group.
func InSetting(spec *v1alpha1.ExtendedDaemonsetSettingSpec) *List {
	const why = "a setting always refers to one of Tack's ExtendedDaemonSets"
	l, r := &List{}, spec.Reference
	l.Add(r.Kind != "" && !strings.EqualFold(r.Kind, v1alpha1.KindExtendedDaemonSet), "spec.reference.kind", why)
	l.Add(r.APIVersion != "" && !strings.HasSuffix(r.APIVersion, v1alpha1.GroupVersion.Version),
		"spec.reference.apiVersion", why)
	return l
}
