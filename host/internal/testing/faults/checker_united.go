package faults

import (
	"slices"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// subsetChanged checks a UnitedDeployment's write to one of its workloads.
func (c *checker) subsetChanged(change apiserver.Change) {
	workload, subset := change.Object(), subsetOf(change.Object())
	specs, _ := since[*v1alpha1.UnitedDeployment](c.versions[c.controllers[workload.GetUID()]], c.horizon("ud"))
	switch {
	case len(specs) == 0:
		c.fail(HandsOff, "ud wrote to %s, whose owner is deleted", workload.GetName())
	case change.Old == nil:
		for _, other := range subsetWorkloads(c.store) {
			if subsetOf(other) == subset && other.GetUID() != workload.GetUID() {
				c.fail(OnePod, "ud made %s for subset %s, which has %s", workload.GetName(), subset, other.GetName())
			}
		}
	case change.New == nil:
		if !slices.ContainsFunc(specs, func(spec *v1alpha1.UnitedDeployment) bool {
			return !slices.ContainsFunc(spec.Spec.Topology.Subsets, func(s v1alpha1.Subset) bool {
				return s.Name == subset
			})
		}) {
			c.fail(Budget, "ud deleted %s, whose subset is listed", workload.GetName())
		}
	case versionOf(&templateOf(change.Old).Spec) != versionOf(&templateOf(workload).Spec):
		if !slices.Contains(rolloutOf(specs[0]).Members[workload.GetLabels()[v1alpha1.LabelSubsetRevision]], subset) {
			c.fail(WriteAhead, "ud gave %s a template that status does not approve for it", workload.GetName())
		}
	}
}
