package faults

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func (r *run) drawUnited() client.Object {
	spec := v1alpha1.UnitedDeploymentSpec{
		Replicas: new(int32(r.between(2, 4))), Selector: newSelector(),
		RevisionHistoryLimit: pick(r.rng, nil, new(int32(0))),
	}
	switch r.IntN(6) {
	case 5:
		data, err := json.Marshal(map[string]any{"spec": r.drawCloneSpec()})
		must(err)
		spec.Template.CloneSetTemplate = &runtime.RawExtension{Raw: data}
	case 0:
		spec.Template.AdvancedStatefulSetTemplate = &v1alpha1.AdvancedStatefulSetTemplate{Spec: r.drawSetSpec()}
	case 1, 2:
		spec.Template.StatefulSetTemplate = &v1alpha1.StatefulSetTemplate{
			Spec: appsv1.StatefulSetSpec{Template: r.drawTemplate()},
		}
	default:
		spec.Template.DeploymentTemplate = &v1alpha1.DeploymentTemplate{
			Spec: appsv1.DeploymentSpec{Template: r.drawTemplate()},
		}
	}
	for _, zone := range zones {
		inZone := corev1.NodeSelectorRequirement{
			Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone},
		}
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}
		spec.Topology.Subsets = append(spec.Topology.Subsets, v1alpha1.Subset{Name: zone, NodeSelectorTerm: term})
	}
	if r.oneIn(3) {
		spec.Topology.Subsets[0].MaxReplicas = new(intstr.FromInt32(2))
		if r.oneIn(2) {
			adaptive := &v1alpha1.AdaptiveStrategy{
				RescheduleCriticalSeconds: new(int32(5)), UnschedulableDuration: new(int32(20)),
				ReserveUnschedulablePods: spec.Template.DeploymentTemplate != nil && r.oneIn(2),
			}
			spec.Topology.ScheduleStrategy = v1alpha1.ScheduleStrategy{
				Type: v1alpha1.ScheduleAdaptive, Adaptive: adaptive,
			}
		}
	}
	return &v1alpha1.UnitedDeployment{Spec: spec}
}

func (r *run) changeUnited(what string, edit func(*v1alpha1.UnitedDeploymentSpec)) {
	r.change(what, func(o client.Object) { edit(&o.(*v1alpha1.UnitedDeployment).Spec) })
}

func (r *run) editUnited() {
	type spec = v1alpha1.UnitedDeploymentSpec
	n, workloads := int32(r.IntN(6)), subsetWorkloads(r.Store)
	switch r.IntN(6) {
	case 0:
		r.changeUnited("adds or removes subset spare", func(s *spec) {
			s.Topology.Subsets = append(s.Topology.Subsets, v1alpha1.Subset{Name: "spare"})
			if len(s.Topology.Subsets) > len(zones)+1 {
				s.Topology.Subsets = s.Topology.Subsets[:len(zones)]
			}
		})
	case 1:
		r.changeUnited(fmt.Sprint("sets a partition of ", n/2), func(s *spec) {
			s.UpdateStrategy.ManualUpdate = &v1alpha1.ManualUpdate{Partitions: map[string]int32{zones[0]: n / 2}}
		})
	case 2:
		if len(workloads) > 0 {
			r.journal.note("user: deletes a subset's workload")
			r.Store.Delete(simulation.User, pick(r.rng, workloads...))
		}
	default:
		r.scale(n)
	}
}

// subsetWorkloads returns the workloads of all subsets, including orphans.
func subsetWorkloads(store *apiserver.Store) []client.Object {
	return slices.Concat(
		store.Table(reflect.TypeFor[*appsv1.Deployment]()).All(),
		store.Table(reflect.TypeFor[*appsv1.StatefulSet]()).All(),
		store.Table(reflect.TypeFor[*v1alpha1.StatefulSet]()).All(),
		store.Table(reflect.TypeFor[*v1alpha1.CloneSet]()).All(),
	)
}

func subsetOf(object client.Object) string { return object.GetLabels()[v1alpha1.LabelSubsetName] }
