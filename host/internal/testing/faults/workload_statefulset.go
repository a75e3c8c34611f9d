package faults

import (
	"fmt"
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
)

func (r *run) drawSetSpec() v1alpha1.StatefulSetSpec {
	rolling := &v1alpha1.StatefulSetRollingUpdate{
		MaxUnavailable:  r.drawBudget(),
		PodUpdatePolicy: pick(r.rng, v1alpha1.PodUpdateRecreate, v1alpha1.PodUpdateInPlaceIfPossible),
		MinReadySeconds: pick(r.rng, nil, nil, new(int32(3))),
		UnorderedUpdate: pick(r.rng, nil, nil, nil, &v1alpha1.UnorderedUpdate{}),
	}
	if rolling.PodUpdatePolicy != v1alpha1.PodUpdateRecreate && r.oneIn(3) {
		rolling.InPlaceUpdateStrategy = &v1alpha1.InPlaceUpdateStrategy{GracePeriodSeconds: 2}
	}
	spec := v1alpha1.StatefulSetSpec{
		Template: r.drawTemplate(), UpdateStrategy: v1alpha1.StatefulSetUpdateStrategy{RollingUpdate: rolling},
		PodManagementPolicy:  pick(r.rng, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
		RevisionHistoryLimit: pick(r.rng, nil, new(int32(0))),
	}
	if !r.oneIn(3) {
		spec.VolumeClaimTemplates = claimTemplates(1)
		spec.VolumeClaimUpdateStrategy.Type = pick(r.rng, "",
			v1alpha1.ClaimUpdateOnPodRollingUpdate, v1alpha1.ClaimUpdateOnPodRollingUpdate)
		spec.PersistentVolumeClaimRetentionPolicy = r.drawRetention()
	}
	return spec
}

// claimPrefix followed by a pod's name is the name of the pod's claim.
const claimPrefix = "data-"

func claimTemplates(gibibytes int) []corev1.PersistentVolumeClaim {
	claim := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: strings.TrimSuffix(claimPrefix, "-")}}
	claim.Spec.Resources.Requests = corev1.ResourceList{
		corev1.ResourceStorage: resource.MustParse(fmt.Sprint(gibibytes, "Gi")),
	}
	return []corev1.PersistentVolumeClaim{claim}
}

func (r *run) drawRetention() *v1alpha1.ClaimRetentionPolicy {
	either := []appsv1.PersistentVolumeClaimRetentionPolicyType{
		appsv1.RetainPersistentVolumeClaimRetentionPolicyType, appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
	}
	return &v1alpha1.ClaimRetentionPolicy{WhenDeleted: pick(r.rng, either...), WhenScaled: pick(r.rng, either...)}
}

func (r *run) drawSet() client.Object {
	set := &v1alpha1.StatefulSet{Spec: r.drawSetSpec()}
	set.Spec.Selector, set.Spec.Replicas = newSelector(), new(int32(r.between(2, 4)))
	if r.oneIn(4) {
		set.Spec.Lifecycle = r.drawHooks(&set.Spec.Template)
	}
	if r.oneIn(4) {
		r.precedeSet(&set.Spec)
	}
	return set
}

func (r *run) label(pod *corev1.Pod, key, value string) {
	pod = new(*pod)
	pod.Labels = maps.Clone(pod.Labels)
	pod.Labels[key] = value
	r.Store.Put(simulation.User, pod)
}

func (r *run) changeSet(what string, edit func(*v1alpha1.StatefulSetSpec)) {
	r.change(what, func(o client.Object) { edit(&o.(*v1alpha1.StatefulSet).Spec) })
}

// setSpecOf returns the spec of a Tack StatefulSet, or of a UnitedDeployment's
// template for one. It returns nil for other workloads.
func setSpecOf(workload client.Object) *v1alpha1.StatefulSetSpec {
	switch o := workload.(type) {
	case *v1alpha1.StatefulSet:
		return &o.Spec
	case *v1alpha1.UnitedDeployment:
		if template := o.Spec.Template.AdvancedStatefulSetTemplate; template != nil {
			return &template.Spec
		}
	}
	return nil
}

func (r *run) changeRetention() {
	policy := r.drawRetention()
	r.change(fmt.Sprintf("sets the retention policy to %+v", *policy),
		func(o client.Object) { setSpecOf(o).PersistentVolumeClaimRetentionPolicy = policy })
}

func (r *run) editSet() {
	type spec = v1alpha1.StatefulSetSpec
	n, all := int32(r.IntN(5)), ownPods(r.Store)
	switch r.IntN(12) {
	case 0:
		budget := r.drawBudget()
		r.changeSet("sets maxUnavailable to "+budget.String(), func(s *spec) {
			s.UpdateStrategy.RollingUpdate.MaxUnavailable = budget
		})
	case 1:
		r.changeSet(fmt.Sprint("sets the partition to ", n), func(s *spec) {
			s.UpdateStrategy.RollingUpdate.Partition = &n
		})
	case 2:
		r.changeSet("flips paused", func(s *spec) {
			s.UpdateStrategy.RollingUpdate.Paused = !s.UpdateStrategy.RollingUpdate.Paused
		})
	case 3:
		r.changeSet(fmt.Sprint("reserves only ordinal ", n), func(s *spec) {
			s.ReserveOrdinals = []intstr.IntOrString{intstr.FromInt32(n)}
		})
	case 4:
		r.changeRetention()
	case 5:
		if len(all) > 0 {
			pod := pick(r.rng, all...)
			r.journal.note("user: labels %s for deletion", pod.Name)
			r.label(pod, v1alpha1.LabelSpecifiedDelete, "true")
		}
	case 6, 7:
		if len(r.live().(*v1alpha1.StatefulSet).Spec.VolumeClaimTemplates) > 0 {
			r.changeSet(fmt.Sprintf("sets the claims' size to %dGi", n+1), func(s *spec) {
				s.VolumeClaimTemplates = claimTemplates(int(n) + 1)
			})
		}
	default:
		r.scale(n)
	}
}
