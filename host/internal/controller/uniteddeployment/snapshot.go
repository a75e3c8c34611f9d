package uniteddeployment

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/rollout"
)

// snapshot is all that a plan knows. A plan does not modify it.
type snapshot struct {
	now time.Time
	ud  *v1alpha1.UnitedDeployment
	// invalid is why the spec cannot be acted on. Otherwise spec and selector
	// are set.
	invalid  error
	spec     *content
	selector labels.Selector

	// handovers are the changes of ownership that are due. History and workloads
	// hold what is owned already; the workloads are oldest first.
	handovers ownership.Changes
	history   revision.History
	workloads []workload
	// others are the workloads with a subset's label that are not owned, or not yet.
	others []workload
	// stored is the rollout on record, in status or in the history.
	stored rollout.Stored
	// pods are known only while they are needed.
	pods      []*corev1.Pod
	podsKnown bool

	// match names the stored revision that means the same as the spec, if any.
	match string
	// amends is true if the spec differs from the stored rollout's revision only
	// in the patches of subsets that have come or gone.
	amends bool
	// runs says, by workload, which revisions would leave its pods as they are.
	runs map[types.UID]likeness

	// refusal is what keeps the API server from accepting the spec. If superseded is
	// set, spec and match are then the last rollout's.
	refusal    dryrun.Refusal
	superseded bool
	// takeoverWaits says that nothing is adopted, as the API server gave no verdict on the spec.
	takeoverWaits bool
	// foreignOwners and leftovers are known for the subsets that have no workload.
	foreignOwners []foreignOwner
	leftovers     map[string]*leftover
	// missing has, by workload, the pod that a native StatefulSet has yet to create.
	missing map[types.UID]missingPod
	quotas  []corev1.ResourceQuota
	server  *admission.Server
}

type likeness struct{ spec, stable bool }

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

// workloadOf returns the workload that serves a subset, or nil: the oldest of
// the preferred kind, or else the oldest.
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

// claim sorts the objects that the UnitedDeployment could own. Without a valid
// spec it goes by owner alone.
func (s *snapshot) claim(revisions []*appsv1.ControllerRevision, workloads []workload) {
	matches := func(object metav1.Object) bool {
		return s.invalid != nil || s.selector.Matches(labels.Set(object.GetLabels()))
	}
	s.handovers = ownership.Changes{}
	s.history = revision.NewHistory(ownership.Claim(s.ud, revisions, func(r *appsv1.ControllerRevision) bool {
		// A subset's StatefulSet labels its own revisions like its pods.
		return matches(r) && subsetOf(r) == ""
	}, &s.handovers))

	s.stored = rollout.Load(&s.ud.Status.WorkloadStatus, s.history)

	s.workloads, s.others = nil, nil
	for _, w := range workloads {
		matching := func(object client.Object) bool { return matches(object) }
		if subsetOf(w) == "" {
			continue
		}
		owned := ownership.Claim(s.ud, []client.Object{w.object()}, matching, &s.handovers)
		if len(owned) > 0 {
			s.workloads = append(s.workloads, w)
		} else {
			s.others = append(s.others, w)
		}
	}
	slices.SortFunc(s.workloads, func(a, b workload) int { return ownership.OldestFirst(a, b) })
}

// isAdded reports whether a subset has just joined others that were there before.
func (s *snapshot) isAdded(subset string) bool {
	return len(s.ud.Status.SubsetStatuses) > 0 && s.subsetStatus(subset) == nil && s.workloadOf(subset, "") == nil
}

// knowsPatch reports whether a revision says how a subset is patched. Another
// controller's does not, nor does one from before the subset was added.
func (s *snapshot) knowsPatch(r named, subset string) bool {
	last := s.subsetStatus(subset)
	return !r.content.foreign() && !s.isAdded(subset) && (last == nil || last.AddedAfter != r.name)
}
