package faults

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// oldName is that of the DaemonSet which an ExtendedDaemonSet takes over from.
const oldName = "old"

// migrating keeps that DaemonSet from making pods, and only its successor tolerates it.
var migrating = corev1.Taint{Key: "example.com/migrating", Effect: corev1.TaintEffectNoSchedule}

// precedeSet has a StatefulSet of Kubernetes' run the pods first.
func (r *run) precedeSet(spec *v1alpha1.StatefulSetSpec) {
	spec = spec.DeepCopy()
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	set.Spec = appsv1.StatefulSetSpec{
		Replicas: spec.Replicas, Selector: spec.Selector, Template: spec.Template,
		VolumeClaimTemplates: spec.VolumeClaimTemplates, PodManagementPolicy: spec.PodManagementPolicy,
	}
	must(r.Client.Create(background, set))
	r.makeWay = func() {
		r.journal.note("user: deletes the native set, and orphans its pods")
		must(r.Client.Delete(background, set, orphaning))
		r.awaitDeletion(set)
	}
}

// precedeWithDeployment has a Deployment run a CloneSet's pods first.
func (r *run) precedeWithDeployment(spec *v1alpha1.CloneSetSpec) {
	spec = spec.DeepCopy()
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	deployment.Spec = appsv1.DeploymentSpec{Replicas: spec.Replicas, Selector: spec.Selector, Template: spec.Template}
	must(r.Client.Create(background, deployment))
	r.makeWay = func() {
		r.journal.note("user: deletes the Deployment and its ReplicaSets, and orphans their pods")
		must(r.Client.Delete(background, deployment, orphaning))
		r.awaitDeletion(deployment)
		for _, set := range apiserver.List[*appsv1.ReplicaSet](r.Store) {
			must(r.Client.Delete(background, set, orphaning))
			r.awaitDeletion(set)
		}
	}
}

// precedeWithDaemonSet has a DaemonSet run the daemon first, which stays.
func (r *run) precedeWithDaemonSet(eds *v1alpha1.ExtendedDaemonSet) {
	ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: oldName}}
	ds.Spec.Template = *eds.Spec.Template.DeepCopy()
	ds.Spec.Template.Labels = map[string]string{"app": oldName}
	ds.Spec.Selector = &metav1.LabelSelector{MatchLabels: ds.Spec.Template.Labels}
	must(r.Client.Create(background, ds))

	eds.Spec.Template.Spec.Tolerations = append(eds.Spec.Template.Spec.Tolerations,
		corev1.Toleration{Key: migrating.Key, Operator: corev1.TolerationOpExists})
	annotate(eds, v1alpha1.AnnotationOldDaemonSet, oldName)
	r.makeWay = func() {
		r.journal.note("user: taints the nodes against the old DaemonSet")
		r.tainted = true
		for _, node := range apiserver.List[*corev1.Node](r.Store) {
			r.taint(node.Name)
		}
	}
}

func (r *run) taint(name string) {
	node := apiserver.Get[*corev1.Node](r.Store, client.ObjectKey{Name: name}).DeepCopy()
	node.Spec.Taints = append(node.Spec.Taints, migrating)
	r.Store.Put(simulation.User, node)
}

// precedeWithDatadog has pods as Datadog's controller makes them, some from another
// template. A ConfigMap stands in for their replica set.
func (r *run) precedeWithDatadog(eds *v1alpha1.ExtendedDaemonSet) {
	owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: oldName}}
	must(r.Client.Create(background, owner))
	reference := metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	for _, node := range apiserver.List[*corev1.Node](r.Store) {
		template := eds.Spec.Template.DeepCopy()
		if r.oneIn(4) {
			template.Spec.Containers[0].Image += "-earlier"
		}
		pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, GenerateName: oldName + "-",
			Labels:          labels.Merge(template.Labels, labels.Set{v1alpha1.LabelExtendedDaemonSet: name}),
			OwnerReferences: []metav1.OwnerReference{*reference},
		}}
		annotate(pod, v1alpha1.AnnotationTemplateHash, "a-hash-of-datadogs")
		pod.Spec.Tolerations = daemon.Tolerations(&pod.Spec)
		daemon.Pin(&pod.Spec, node.Name)
		must(r.Client.Create(background, pod))
	}
	r.makeWay = func() {
		r.journal.note("user: deletes Datadog's replica set, and orphans its pods")
		must(r.Client.Delete(background, owner, orphaning))
		r.awaitDeletion(owner)
	}
}

// moveIn hands the predecessor's pods to the workload, as the manual says to.
func (r *run) moveIn() {
	r.makeWay()
	r.afterRandomDelay((*run).create)
	r.afterRandomDelay(r.fixture.opening)
}
