package faults

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

var orphaning = client.PropagationPolicy(metav1.DeletePropagationOrphan)

// nativeTwin returns the StatefulSet of Kubernetes' that a set could be migrated from.
func nativeTwin(spec *v1alpha1.StatefulSetSpec) *appsv1.StatefulSet {
	spec = spec.DeepCopy()
	return &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: appsv1.StatefulSetSpec{
		Replicas: spec.Replicas, Selector: spec.Selector, Template: spec.Template,
		VolumeClaimTemplates: spec.VolumeClaimTemplates, PodManagementPolicy: spec.PodManagementPolicy,
	}}
}

// moveIn hands the predecessor's pods to the workload, as the manual says to.
func (r *run) moveIn() {
	r.journal.note("user: deletes the native set, and orphans its pods")
	must(r.Client.Delete(background, r.predecessor, orphaning))
	r.presently((*run).create)
	r.presently(r.family.opening)
}

// replace deletes the workload wherever its rollout stands, and later creates it
// again with the spec that it had.
func (r *run) replace() {
	orphan := !r.oneIn(3)
	r.presently(func(r *run) { r.delete(orphan) })
	r.presently((*run).create)
}

func (r *run) create() {
	r.journal.note("user: creates the workload")
	must(r.Client.Create(background, r.workload))
}

func (r *run) delete(orphan bool) {
	r.workload = apiserver.DeepCopy(r.live())
	r.workload.SetResourceVersion("")
	// It would be for Kubernetes to adopt a DaemonSet's pods, and its model adopts none.
	if _, native := r.workload.(*appsv1.DaemonSet); native || !orphan {
		r.journal.note("user: deletes the workload")
		must(r.Client.Delete(background, r.workload))
		return
	}
	r.journal.note("user: deletes the workload, and orphans what it owns")
	must(r.Client.Delete(background, r.workload, orphaning))
	if r.oneIn(2) {
		for _, set := range apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](r.Store) {
			r.journal.note("user: deletes replica set %s, and orphans its pods", set.Name)
			must(r.Client.Delete(background, set, orphaning))
		}
	}
}
