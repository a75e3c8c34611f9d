package faults

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

func (r *run) drawCloneSpec() v1alpha1.CloneSetSpec {
	spec := v1alpha1.CloneSetSpec{
		Template: r.drawTemplate(), MinReadySeconds: pick[int32](r.rng, 0, 0, 3),
		RevisionHistoryLimit:    pick(r.rng, nil, new(int32(0))),
		ProgressDeadlineSeconds: pick(r.rng, nil, new(int32(20))),
	}
	update := &spec.UpdateStrategy
	r.drawCloneLimits(update)
	if r.oneIn(3) {
		update.Type = v1alpha1.CloneSetUpdateType(v1alpha1.PodUpdateInPlaceIfPossible)
		update.InPlaceUpdateStrategy = pick(r.rng, nil, nil, &v1alpha1.InPlaceUpdateStrategy{GracePeriodSeconds: 2})
	}
	if r.oneIn(3) {
		spec.VolumeClaimTemplates, spec.ScaleStrategy.DisablePVCReuse = claimTemplates(1), new(r.oneIn(3))
	}
	if r.oneIn(6) {
		spec.ScaleStrategy.MaxUnavailable = r.drawBudget()
	}
	return spec
}

func (r *run) drawCloneLimits(update *v1alpha1.CloneSetUpdateStrategy) {
	update.MaxUnavailable, update.MaxSurge = r.drawBudget(), new(intstr.FromInt32(0))
	if r.oneIn(2) {
		update.MaxSurge = r.drawBudget()
		if r.oneIn(2) {
			update.MaxUnavailable = new(intstr.FromInt32(0))
		}
	}
}

func (r *run) drawClones() client.Object {
	set := &v1alpha1.CloneSet{Spec: r.drawCloneSpec()}
	spec := &set.Spec
	spec.Selector, spec.Replicas = newSelector(), new(int32(r.between(1, 4)))
	if r.oneIn(4) {
		spec.Lifecycle, spec.ScaleStrategy.ExcludePreparingDelete = r.drawHooks(&spec.Template), r.oneIn(3)
	}
	if spec.VolumeClaimTemplates == nil && r.oneIn(4) {
		r.precedeWithDeployment(spec)
	}
	return set
}

func (r *run) changeClones(what string, edit func(*v1alpha1.CloneSetSpec)) {
	r.change(what, func(o client.Object) { edit(&o.(*v1alpha1.CloneSet).Spec) })
}

func (r *run) editClones() {
	type spec = v1alpha1.CloneSetSpec
	n, all := int32(r.IntN(6)), ownPods(r.Store)
	switch choice := r.IntN(10); {
	case choice == 0:
		var drawn v1alpha1.CloneSetUpdateStrategy
		r.drawCloneLimits(&drawn)
		r.changeClones(fmt.Sprintf("sets maxUnavailable to %s and maxSurge to %s", drawn.MaxUnavailable,
			drawn.MaxSurge),
			func(s *spec) {
				s.UpdateStrategy.MaxUnavailable, s.UpdateStrategy.MaxSurge = drawn.MaxUnavailable, drawn.MaxSurge
			})
	case choice == 1:
		r.changeClones(fmt.Sprint("sets the partition to ", n), func(s *spec) {
			s.UpdateStrategy.Partition = new(intstr.FromInt32(n))
		})
	case choice == 2:
		r.changeClones("flips paused", func(s *spec) {
			s.UpdateStrategy.Paused = new(!ptr.Deref(s.UpdateStrategy.Paused, false))
		})
	case choice == 3 && len(all) > 0:
		pod := pick(r.rng, all...)
		r.journal.note("user: labels %s for deletion", pod.Name)
		r.label(pod, v1alpha1.LabelSpecifiedDelete, "true")
	case choice < 6 && len(all) > 0:
		names := sets.List(sets.New(pick(r.rng, all...).Name, pick(r.rng, all...).Name))
		r.changeClones(fmt.Sprint("sets podsToDelete to ", names), func(s *spec) {
			s.ScaleStrategy.PodsToDelete = names
		})
	default:
		r.scale(n)
	}
}

func (r *run) removeCloneBlockers(set *v1alpha1.CloneSet) {
	if isSwitchedOff(set) || partitionOf(set) > 0 {
		r.changeClones("lifts the pause and the partition", func(spec *v1alpha1.CloneSetSpec) {
			spec.UpdateStrategy.Paused, spec.UpdateStrategy.Partition = nil, nil
		})
	}
}
