package uniteddeployment

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
)

// snapshot is everything that a plan may know. Its objects are shared with the caches, and must not be
// modified.
type snapshot struct {
	now time.Time
	ud  *v1alpha1.UnitedDeployment
	// invalid is why the spec cannot be acted on at all. If it is nil, validSpec is set.
	invalid error
	validSpec
	// statuses is the index of subsetStatus.
	statuses map[string]*v1alpha1.SubsetStatus
	// reusable belongs to memory. A plan may add to its memo of pods.
	reusable *reusable

	// history and workloads are what the UnitedDeployment owns, and the workloads are oldest first. The
	// objects that it should adopt or release are in ownershipChanges.
	ownershipChanges  ownership.Changes
	history           revision.History
	workloads         []workload
	workloadsBySubset map[string][]workload
	// others are the workloads with a subset's label that are not owned, or not yet.
	others []workload
	// stored is the rollout as it is recorded in status or on a revision.
	stored rollout.Stored
	// pods are read only while the plan needs them, and podsKnown says whether they were.
	pods         []*corev1.Pod
	podsBySubset map[string][]*corev1.Pod
	podsKnown    bool

	// equal compares pod templates by meaning. compare uses it to fill in the next three fields.
	equal podtemplate.Equal
	// specRevision names the stored revision that means the same as the spec, if any.
	specRevision string
	// onlySubsetsChanged is true if the spec differs from the stored rollout's revision only
	// in the patches of subsets that have come or gone.
	onlySubsetsChanged bool
	// runs says, by workload, which revisions would leave its pods as they are.
	runs map[types.UID]*comparison

	// specRefusal is why the API server does not accept the spec in a dry run. superseded says that the
	// subsets continue with the last rollout's revision instead, which spec and specRevision then
	// describe.
	specRefusal dryrun.Refusal
	superseded  bool
	// takeoverWaits says that nothing is adopted, as the API server gave no verdict on the spec.
	takeoverWaits bool
	// foreignOwners and leftovers are known for the subsets that have no workload.
	foreignOwners []foreignOwner
	leftovers     map[string]*leftover
	// missing has, by workload, the pod that a native StatefulSet has yet to create.
	missing map[types.UID]missingPod
	quotas  []corev1.ResourceQuota
	// server makes the dry runs of single pods, and remembers their answers.
	server *admission.Server
	// policyPlugins are the plugins that RolloutPolicies add.
	policyPlugins []v1alpha1.PluginReference
	// restoresStable is true if a policy applies, and the spec is the stable revision with other subsets.
	restoresStable bool
	// failures are those of the last reconcile. Create also has the failures to delete a workload.
	failures controller.WriteFailures
}

// validSpec is what validate derives from a spec.
type validSpec struct {
	spec     *revisionData
	selector labels.Selector
	sizes    abi.AllocateRequest
	// subsets has the first subset of each name.
	subsets map[string]*v1alpha1.Subset
	// whenScaled is the retention policy that each subset's workload should have.
	whenScaled appsv1.PersistentVolumeClaimRetentionPolicyType
}

// subset returns the listed subset of that name, or nil.
func (s *snapshot) subset(name string) *v1alpha1.Subset { return s.subsets[name] }

// subsetStatus returns the stored status of a subset, or nil.
func (s *snapshot) subsetStatus(name string) *v1alpha1.SubsetStatus {
	if s.statuses == nil {
		s.statuses = indexByName(s.ud.Status.SubsetStatuses, func(s *v1alpha1.SubsetStatus) string { return s.Name })
	}
	return s.statuses[name]
}

// indexByName returns the first entry of each name.
func indexByName[T any](list []T, nameOf func(*T) string) map[string]*T {
	byName := make(map[string]*T, len(list))
	for i := range slices.Backward(list) {
		byName[nameOf(&list[i])] = &list[i]
	}
	return byName
}

// setWorkloads takes ownership of the list, and sorts it.
func (s *snapshot) setWorkloads(workloads []workload) {
	slices.SortFunc(workloads, ownership.OldestFirst)
	s.workloads, s.workloadsBySubset = workloads, make(map[string][]workload, len(workloads))
	for _, w := range workloads {
		subset := subsetOf(w)
		s.workloadsBySubset[subset] = append(s.workloadsBySubset[subset], w)
	}
}

// workloadOf returns the workload that serves a subset, or nil. That is the oldest workload of the
// preferred kind, or else the oldest of any kind.
func (s *snapshot) workloadOf(subset, preferredKind string) workload {
	var chosen workload
	for _, w := range s.workloadsBySubset[subset] {
		if w.GetDeletionTimestamp() == nil &&
			(chosen == nil || (w.kind() == preferredKind && chosen.kind() != preferredKind)) {
			chosen = w
		}
	}
	return chosen
}

// filterOwned keeps the revisions and workloads that the UnitedDeployment owns, and lists those that it should
// adopt or release. If the spec is invalid, the selector is ignored.
func (s *snapshot) filterOwned(revisions []*appsv1.ControllerRevision, workloads []workload) {
	matches := func(object client.Object) bool {
		return s.invalid != nil || s.selector.Matches(labels.Set(object.GetLabels()))
	}
	s.ownershipChanges = ownership.Changes{}
	s.history = revision.NewHistory(ownership.Claim(s.ud, revisions, func(r *appsv1.ControllerRevision) bool {
		// A subset's set labels its own revisions like its pods.
		return matches(r) && subsetOf(r) == ""
	}, &s.ownershipChanges))

	s.stored = rollout.Load(&s.ud.Status.WorkloadStatus, s.history)

	s.others = nil
	kept := make([]workload, 0, len(workloads))
	for _, w := range workloads {
		if subsetOf(w) == "" {
			continue
		}
		owned := ownership.Claim(s.ud, []client.Object{w.object()}, matches, &s.ownershipChanges)
		if len(owned) > 0 {
			kept = append(kept, w)
		} else {
			s.others = append(s.others, w)
		}
	}
	s.setWorkloads(kept)
}

// isNew reports whether no reconcile has acted on a subset yet.
func (s *snapshot) isNew(subset string) bool {
	return s.subsetStatus(subset) == nil && s.workloadOf(subset, "") == nil
}

// isAdded reports whether a subset has just been added to a UnitedDeployment that already had subsets.
func (s *snapshot) isAdded(subset string) bool {
	return len(s.ud.Status.SubsetStatuses) > 0 && s.isNew(subset)
}

// knowsPatch reports whether a revision says how a subset is patched. A revision does not if another
// controller made it, or if it is older than the subset.
func (s *snapshot) knowsPatch(r namedRevision, subset string) bool {
	last := s.subsetStatus(subset)
	return r.data.Patches != nil && !s.isAdded(subset) && (last == nil || last.AddedAfter != r.name)
}
