package uniteddeployment

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/kube/ignored"
	"tack.dev/tack/host/internal/kube/stored"
)

// ignoredFields lists the fields of the spec that have no effect.
func (p *planner) ignoredFields() *ignored.List {
	spec, l := &p.ud.Spec, &ignored.List{}
	switch t := spec.Template; {
	case t.DeploymentTemplate != nil:
		const path = "spec.template.deploymentTemplate"
		l.Metadata(path+".metadata", &t.DeploymentTemplate.ObjectMeta)
		l.Metadata(path+".spec.template.metadata", &t.DeploymentTemplate.Spec.Template.ObjectMeta)
	case t.StatefulSetTemplate != nil:
		const path = "spec.template.statefulSetTemplate"
		set := &t.StatefulSetTemplate.Spec
		l.Metadata(path+".metadata", &t.StatefulSetTemplate.ObjectMeta)
		l.Metadata(path+".spec.template.metadata", &set.Template.ObjectMeta)
		l.Claims(path+".spec.volumeClaimTemplates", set.VolumeClaimTemplates)
		rolling := set.UpdateStrategy.RollingUpdate
		l.Add(rolling != nil && rolling.MaxUnavailable != nil && slices.ContainsFunc(p.members, p.lostMaxUnavailable),
			path+".spec.updateStrategy.rollingUpdate.maxUnavailable",
			"the API server drops it without feature gate MaxUnavailableStatefulSet")
	case t.AdvancedStatefulSetTemplate != nil:
		const path = "spec.template.advancedStatefulSetTemplate"
		l = ignored.InStatefulSet(path+".spec", &t.AdvancedStatefulSetTemplate.Spec)
		l.Metadata(path+".metadata", &t.AdvancedStatefulSetTemplate.ObjectMeta)
	case t.CloneSetTemplate != nil:
		const path = "spec.template.cloneSetTemplate"
		set, _ := stored.CloneSetIn(&t) // The spec has been validated.
		l = ignored.InCloneSet(path+".spec", &set.Spec)
		l.Metadata(path+".metadata", &set.ObjectMeta)
	}

	w := newWorkload(&spec.Template)
	l.Add(w.selector() != nil && !equality.Semantic.DeepEqual(w.selector(), spec.Selector),
		"the workload template's spec.selector", "spec.selector is used")
	if _, ok := w.partition(); !ok {
		for _, m := range p.members {
			l.Add(partitions(spec)[m.Name] > 0, "spec.updateStrategy.manualUpdate.partitions."+m.Name,
				"only a StatefulSet or CloneSet with a rolling update has a partition")
		}
	}
	if adaptive := spec.Topology.ScheduleStrategy.Adaptive; adaptive != nil && !adapting(spec) {
		const path, why = "spec.topology.scheduleStrategy.adaptive", "the type is not Adaptive"
		l.Add(adaptive.RescheduleCriticalSeconds != nil, path+".rescheduleCriticalSeconds", why)
		l.Add(adaptive.UnschedulableDuration != nil, path+".unschedulableDuration", why)
		l.Add(adaptive.ReserveUnschedulablePods, path+".reserveUnschedulablePods", why)
	}
	return l
}

// lostMaxUnavailable reports whether a native StatefulSet that was written from the spec
// has no maxUnavailable.
func (p *planner) lostMaxUnavailable(m *member) bool {
	set, ok := m.live.(statefulSet)
	if !ok || p.superseded || !m.isWrittenFrom(p.revision.Name) {
		return false
	}
	rolling := set.Spec.UpdateStrategy.RollingUpdate
	return rolling == nil || rolling.MaxUnavailable == nil
}
