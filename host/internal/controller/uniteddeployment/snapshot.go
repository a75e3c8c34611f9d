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
	// invalid is why the spec cannot be acted on at all. If it is nil, validate has set the next three
	// fields.
	invalid  error
	spec     *revisionData
	selector labels.Selector
	sizes    abi.AllocateRequest

	// history and workloads are what the UnitedDeployment owns, and the workloads are oldest first. The
	// objects that it should adopt or release are in ownershipChanges.
	ownershipChanges ownership.Changes
	history          revision.History
	workloads        []workload
	// others are the workloads with a subset's label that are not owned, or not yet.
	others []workload
	// stored is the rollout as it is recorded in status or on a revision.
	stored rollout.Stored
	// pods are read only while the plan needs them, and podsKnown says whether they were.
	pods      []*corev1.Pod
	podsKnown bool

	// equal compares pod templates by meaning. compare uses it to fill in the next three fields.
	equal podtemplate.Equal
	// specRevision names the stored revision that means the same as the spec, if any.
	specRevision string
	// onlySubsetsChanged is true if the spec differs from the stored rollout's revision only
	// in the patches of subsets that have come or gone.
	onlySubsetsChanged bool
	// runs says, by workload, which revisions would leave its pods as they are.
	runs map[types.UID]templateMatch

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
	// failures are those of the last reconcile. Create also has the failures to delete a workload.
	failures controller.WriteFailures
}

// templateMatch says whether a workload's pod template matches the spec, and whether it matches the stable revision.
type templateMatch struct{ spec, stable bool }

// subset returns the listed subset of that name, or nil.
func (s *snapshot) subset(name string) *v1alpha1.Subset {
	subsets := s.ud.Spec.Topology.Subsets
	if i := slices.IndexFunc(subsets, func(subset v1alpha1.Subset) bool { return subset.Name == name }); i >= 0 {
		return &subsets[i]
	}
	return nil
}

// subsetStatus returns the stored status of a subset, or nil.
func (s *snapshot) subsetStatus(name string) *v1alpha1.SubsetStatus {
	statuses := s.ud.Status.SubsetStatuses
	if i := slices.IndexFunc(statuses, func(status v1alpha1.SubsetStatus) bool { return status.Name == name }); i >= 0 {
		return &statuses[i]
	}
	return nil
}

// workloadOf returns the workload that serves a subset, or nil. That is the oldest workload of the
// preferred kind, or else the oldest of any kind.
func (s *snapshot) workloadOf(subset, preferredKind string) workload {
	var chosen workload
	for _, w := range s.workloads {
		if subsetOf(w) == subset && w.GetDeletionTimestamp() == nil &&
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

	s.workloads, s.others = nil, nil
	for _, w := range workloads {
		if subsetOf(w) == "" {
			continue
		}
		owned := ownership.Claim(s.ud, []client.Object{w.object()}, matches, &s.ownershipChanges)
		if len(owned) > 0 {
			s.workloads = append(s.workloads, w)
		} else {
			s.others = append(s.others, w)
		}
	}
	slices.SortFunc(s.workloads, ownership.OldestFirst)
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
