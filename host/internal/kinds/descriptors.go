package kinds

import (
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// UnitedDeployment spreads replicas over subsets, each of which is a workload of its own.
var UnitedDeployment = register(Kind{
	GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindUnitedDeployment),
	ShortName:        "ud",
	CRDs:             []string{"uniteddeployments", "statefulsets", "clonesets"},
	RevisionOf:       label(v1alpha1.LabelSubsetRevision),
	GroupLabel:       v1alpha1.LabelSubsetName,
}, func(ud *v1alpha1.UnitedDeployment) Workload {
	spec, status := &ud.Spec, &ud.Status
	return Workload{
		Status: &status.WorkloadStatus, WholeStatus: status,
		Template: subsetPodTemplate(&spec.Template), Replicas: &spec.Replicas, Plugins: &spec.Plugins,
		Pods: &PodCounts{ptr.Deref(spec.Replicas, status.Replicas), status.ReadyReplicas, status.UpdatedReplicas},
	}
})

// StatefulSet is Tack's own, and not Kubernetes'.
var StatefulSet = register(Kind{
	GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindStatefulSet),
	ShortName:        "asts",
	CRDs:             []string{"statefulsets"},
	RevisionOf:       label(appsv1.ControllerRevisionHashLabelKey),
}, func(set *v1alpha1.StatefulSet) Workload {
	spec, status := &set.Spec, &set.Status
	return Workload{
		Status: &status.WorkloadStatus, WholeStatus: status,
		Template: &spec.Template, Replicas: &spec.Replicas, Plugins: &spec.Plugins,
		Pods: &PodCounts{ptr.Deref(spec.Replicas, 1), status.ReadyReplicas, status.UpdatedReplicas},
	}
})

// CloneSet runs interchangeable pods.
var CloneSet = register(Kind{
	GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindCloneSet),
	ShortName:        "clone",
	CRDs:             []string{"clonesets"},
	RevisionOf:       label(appsv1.ControllerRevisionHashLabelKey),
	Interchangeable:  true,
}, func(set *v1alpha1.CloneSet) Workload {
	spec, status := &set.Spec, &set.Status
	return Workload{
		Status: &status.WorkloadStatus, WholeStatus: status,
		Template: &spec.Template, Replicas: &spec.Replicas, Plugins: &spec.Plugins,
		Pods: &PodCounts{ptr.Deref(spec.Replicas, 1), status.ReadyReplicas, status.UpdatedReplicas},
	}
})

// RolloutGroup steers Kubernetes' own StatefulSets. It has no template, and its pods are its sets'. A pod's
// revision is that of its set.
var RolloutGroup = register(Kind{
	GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutGroup),
	ShortName:        "rg",
	CRDs:             []string{"rolloutgroups"},
	RevisionOf:       label(appsv1.ControllerRevisionHashLabelKey),
	AbortOnlyStops:   true,
}, func(group *v1alpha1.RolloutGroup) Workload {
	status := &group.Status
	return Workload{
		Status: &status.WorkloadStatus, WholeStatus: status, Plugins: &group.Spec.Plugins,
		Pods: &PodCounts{status.Replicas, status.ReadyReplicas, status.UpdatedReplicas},
	}
})

// ExtendedDaemonSet runs a pod on each node, with a canary. Its spec.selector selects nodes.
var ExtendedDaemonSet = register(Kind{
	GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonSet),
	ShortName:        "eds",
	CRDs:             []string{"extendeddaemonsets", "extendeddaemonsetreplicasets", "extendeddaemonsetsettings"},
	RevisionOf:       label(v1alpha1.LabelReplicaSet),
	NameLabel:        v1alpha1.LabelExtendedDaemonSet,
	OnePerNode:       true,
	HasReplicaSets:   true,
	CanFreeze:        true,
}, func(eds *v1alpha1.ExtendedDaemonSet) Workload {
	spec, status := &eds.Spec, &eds.Status
	return Workload{
		Status: &status.WorkloadStatus, WholeStatus: status,
		Template: &spec.Template, Plugins: &spec.Plugins, NodeSelector: spec.Selector,
		Pods: &PodCounts{status.Desired, status.Ready, status.UpToDate},
	}
})

// DaemonSet is Kubernetes' own. Its plugins and Tack's status are in annotations.
var DaemonSet = register(Kind{
	GroupVersionKind: appsv1.SchemeGroupVersion.WithKind(v1alpha1.KindDaemonSet),
	ShortName:        "ds",
	OptIn:            v1alpha1.AnnotationUpdateStrategy,
	RevisionOf: func(workload string, pod *corev1.Pod) string {
		return workload + "-" + pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	},
	OnePerNode:     true,
	AbortOnlyStops: true,
}, func(ds *appsv1.DaemonSet) Workload {
	return Workload{Status: NativeStatus(ds), Template: &ds.Spec.Template}
})

// ContainerRecreateRequest restarts some containers of one pod, once.
var ContainerRecreateRequest = register(Kind{
	GroupVersionKind: v1alpha1.GroupVersion.WithKind(v1alpha1.KindContainerRecreateRequest),
	ShortName:        "crr",
	CRDs:             []string{"containerrecreaterequests"},
}, func(crr *v1alpha1.ContainerRecreateRequest) Workload {
	return Workload{Status: &crr.Status.WorkloadStatus, WholeStatus: &crr.Status, Plugins: &crr.Spec.Plugins}
})

// label returns a RevisionOf that reads one label.
func label(key string) func(string, *corev1.Pod) string {
	return func(_ string, pod *corev1.Pod) string { return pod.Labels[key] }
}

// EditTemplate changes the pod template of a workload that has one.
func EditTemplate(object client.Object, edit func(*corev1.PodTemplateSpec)) error {
	ud, ok := object.(*v1alpha1.UnitedDeployment)
	if !ok || ud.Spec.Template.CloneSetTemplate == nil {
		edit(Of(object).Template)
		return nil
	}
	set, err := stored.CloneSetIn(&ud.Spec.Template)
	if err != nil {
		return err
	}
	edit(&set.Spec.Template)
	data, err := json.Marshal(set)
	ud.Spec.Template.CloneSetTemplate = &runtime.RawExtension{Raw: data}
	return err
}

// subsetPodTemplate returns an empty template if no workload template is set, or if it cannot be decoded.
func subsetPodTemplate(t *v1alpha1.SubsetTemplate) *corev1.PodTemplateSpec {
	switch {
	case t.DeploymentTemplate != nil:
		return &t.DeploymentTemplate.Spec.Template
	case t.StatefulSetTemplate != nil:
		return &t.StatefulSetTemplate.Spec.Template
	case t.AdvancedStatefulSetTemplate != nil:
		return &t.AdvancedStatefulSetTemplate.Spec.Template
	}
	if set, _ := stored.CloneSetIn(t); set != nil {
		return &set.Spec.Template
	}
	return &corev1.PodTemplateSpec{}
}

// NativeStatus returns a copy of the status that Tack keeps in a native object's annotation. A
// status that is damaged, or that was copied from another object, counts as empty.
func NativeStatus(object metav1.Object) *v1alpha1.WorkloadStatus {
	var kept v1alpha1.DaemonSetStatus
	err := json.Unmarshal([]byte(object.GetAnnotations()[v1alpha1.AnnotationStatus]), &kept)
	if err != nil || kept.UID != object.GetUID() {
		return &v1alpha1.WorkloadStatus{}
	}
	return &kept.WorkloadStatus
}
