package recording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
)

// create makes owners before their dependents. Kubernetes' own workloads come last, and adopt theirs.
func (r *Recording) create(objects []*unstructured.Unstructured) {
	uids := map[string]types.UID{}
	link := func(object metav1.Object) {
		owners := object.GetOwnerReferences()
		for i := range owners {
			owners[i].UID = uids[owners[i].Kind+"/"+owners[i].Name]
		}
		object.SetOwnerReferences(slices.DeleteFunc(owners, func(o metav1.OwnerReference) bool { return o.UID == "" }))
	}
	rank := func(o *unstructured.Unstructured) int {
		return slices.Index([]string{"v1 PodTemplate", "apps/v1 ControllerRevision", "v1 Pod", "apps/v1 StatefulSet",
			"apps/v1 Deployment"}, o.GetAPIVersion()+" "+o.GetKind())
	}
	byRank := func(a, b *unstructured.Unstructured) int { return rank(a) - rank(b) }
	made := map[string]bool{}
	for _, object := range slices.SortedStableFunc(slices.Values(objects), byRank) {
		link(object)
		if object.GetKind() == "Pod" {
			pod := &corev1.Pod{}
			r.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, pod))
			for _, sibling := range r.withSiblings(pod, objects) {
				if !made[sibling.Name] {
					made[sibling.Name] = true
					r.createPod(sibling)
				}
			}
			continue
		}
		r.Must(r.API.Create(r.Context(), object))
		uids[object.GetKind()+"/"+object.GetName()] = object.GetUID()
		if rank(object) < 0 {
			r.Objects = append(r.Objects, object)
		}
	}
}

// withSiblings returns a recorded pod, and those like it that the recording leaves out.
func (r *Recording) withSiblings(pod *corev1.Pod, objects []*unstructured.Unstructured) []*corev1.Pod {
	all := []*corev1.Pod{pod}
	if pod.Labels[v1alpha1.LabelExtendedDaemonSet] != "" {
		if pod.Labels[v1alpha1.LabelSettingName] != "" {
			pod.Labels[v1alpha1.LabelSettingNamespace] = r.NS
		}
		// A setting that is for the first node is also for the second.
		if pod.Spec.NodeName == Nodes[0].Name {
			second := pod.DeepCopy()
			second.Name, second.Spec.NodeName = pod.GenerateName+"b2b2b", Nodes[1].Name
			terms := second.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
			terms[0].MatchFields[0].Values = []string{Nodes[1].Name}
			all = append(all, second)
		}
		return all
	}
	owner := objects[slices.IndexFunc(objects, func(o *unstructured.Unstructured) bool {
		return o.GetKind() == "StatefulSet" && o.GetName()+"-" == pod.GenerateName
	})]
	for ordinal := range replicasOf(owner) {
		name := pod.GenerateName + strconv.Itoa(ordinal)
		if slices.ContainsFunc(objects, func(o *unstructured.Unstructured) bool { return o.GetName() == name }) {
			continue
		}
		sibling := pod.DeepCopy()
		sibling.Name, sibling.Spec.Hostname = name, name
		sibling.Labels[appsv1.StatefulSetPodNameLabel] = name
		sibling.Labels[appsv1.PodIndexLabel] = strconv.Itoa(ordinal)
		for _, volume := range sibling.Spec.Volumes {
			if claim := volume.PersistentVolumeClaim; claim != nil {
				claim.ClaimName = strings.Replace(claim.ClaimName, pod.Name, name, 1)
			}
		}
		all = append(all, sibling)
	}
	return all
}

func replicasOf(workload *unstructured.Unstructured) int {
	replicas, found, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	if !found {
		return len(Nodes)
	}
	return int(replicas)
}

// createPod also makes the pod's claims, and opens its readiness gates.
func (r *Recording) createPod(pod *corev1.Pod) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			r.createClaim(volume.PersistentVolumeClaim.ClaimName, pod)
		}
	}
	r.Must(r.API.Create(r.Context(), pod))
	for _, gate := range pod.Spec.ReadinessGates {
		patch := fmt.Appendf(nil, `{"status": {"conditions": [{"type": %q, "status": "True"}]}}`, gate.ConditionType)
		r.Must(r.API.Status().Patch(r.Context(), pod, client.RawPatch(types.StrategicMergePatchType, patch)))
	}
}

// createClaim makes a claim that is bound, so that the pod's successor can be scheduled.
func (r *Recording) createClaim(name string, pod *corev1.Pod) {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	volume := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: r.NS + "-" + name}}
	volume.Spec = corev1.PersistentVolumeSpec{Capacity: size, AccessModes: modes, StorageClassName: "sim"}
	volume.Spec.HostPath = &corev1.HostPathVolumeSource{Path: "/data"}
	r.Must(r.API.Create(r.Context(), volume))

	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{
		Namespace: r.NS, Name: name, Labels: map[string]string{"app": pod.Labels["app"]},
		Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"},
	}}
	if subset := pod.Labels[v1alpha1.LabelSubsetName]; subset != "" {
		claim.Labels[v1alpha1.LabelSubsetName] = subset
	}
	claim.Spec = corev1.PersistentVolumeClaimSpec{
		AccessModes: modes, StorageClassName: new("sim"), VolumeName: volume.Name,
		Resources: corev1.VolumeResourceRequirements{Requests: size},
	}
	r.Must(r.API.Create(r.Context(), claim))
	unbound := client.MergeFrom(claim.DeepCopy())
	claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: modes, Capacity: size}
	r.Must(r.API.Status().Patch(r.Context(), claim, unbound))
}

func (r *Recording) awaitPods(workload *unstructured.Unstructured) {
	r.Eventually(func() error {
		ready := slices.DeleteFunc(r.Pods(), func(pod corev1.Pod) bool {
			return !pods.IsReady(&pod) || metav1.GetControllerOf(&pod) == nil
		})
		if len(ready) != replicasOf(workload) {
			return fmt.Errorf("%d of %d pods are ready", len(ready), replicasOf(workload))
		}
		return nil
	})
}
