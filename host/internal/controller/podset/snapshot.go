package podset

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
)

// Snapshot is everything that a plan may know. Its objects are shared with the caches, and must not be
// modified.
type Snapshot struct {
	Kind *Kind
	Particulars
	Now time.Time
	Set client.Object
	// Observed and Collisions are from the set's status.
	Observed   *v1alpha1.WorkloadStatus
	Collisions int32
	Policy
	// PolicyPlugins are the plugins that RolloutPolicies add.
	PolicyPlugins []v1alpha1.PluginReference
	// Invalid is why the spec cannot be acted on at all, or nil.
	Invalid error

	// Pods and History are the pods and revisions that the set owns. The objects that it should adopt or
	// release are in OwnershipChanges.
	Pods             []*corev1.Pod
	History          revision.History
	OwnershipChanges ownership.Changes
	// claimable are the cached pods that the set controls or could adopt, whatever its selector says.
	claimable []*corev1.Pod
	// begun says that the search found an object that the set controls. An earlier manager has then acted for
	// the set, even if the set has no status.
	begun bool
	// Claims are the set's claims, by name.
	Claims map[string]*corev1.PersistentVolumeClaim
	// ClaimsToAdopt have the names of the set's claims, but lack its labels.
	ClaimsToAdopt []*corev1.PersistentVolumeClaim
	// Nodes are the nodes of the pods, by name. They are read only if a strategy needs them.
	Nodes  map[string]*corev1.Node
	quotas []corev1.ResourceQuota
	// Server makes the dry runs of single pods, and remembers their answers.
	Server *admission.Server
	// Budgets is nil unless the snapshot is complete.
	Budgets *controller.Budgets

	// Stored is the rollout as it is recorded in status or on a revision.
	Stored rollout.Stored
	// results are those of its actions.
	results rollout.Results

	// Compare fills in the next five fields.

	// specTemplate is the spec's normalized template, and SpecRevision is its revision if that is stored.
	specTemplate *corev1.PodTemplateSpec
	SpecRevision string
	// aliases map a revision to the spec's or the stable revision, if that means the same.
	aliases map[string]string
	diffs   map[revisionPair]inPlaceDiff
	// templates caches the results of TemplateOf.
	templates map[string]*corev1.PodTemplateSpec

	// recovered are revisions that are gone, but whose pods turn out to run the spec's template.
	recovered []string

	// SpecRefusal is why the API server does not accept a pod or claim of the spec in a dry run.
	SpecRefusal dryrun.Refusal
	// Failures are those of the last reconcile.
	Failures controller.WriteFailures
}

// hasPlugins reports whether any plugin, the set's own or a policy's, may look at the pods.
func (s *Snapshot) hasPlugins() bool { return len(s.Plugins)+len(s.PolicyPlugins) > 0 }

// FilterOwned returns the pods and revisions that the set owns. It adds those that the set should adopt or
// release to OwnershipChanges.
func (s *Snapshot) FilterOwned(
	pods []*corev1.Pod, revisions []*appsv1.ControllerRevision,
) ([]*corev1.Pod, revision.History) {
	pods = ownership.Claim(s.Set, pods, s.IsMember, &s.OwnershipChanges)
	revisions = ownership.Claim(s.Set, revisions, s.isOwnRevision, &s.OwnershipChanges)
	return pods, revision.NewHistory(revisions)
}

func (s *Snapshot) isOwnRevision(r *appsv1.ControllerRevision) bool {
	return metav1.IsControlledBy(r, s.Set) ||
		(strings.HasPrefix(s.Set.GetName(), Stem(r.Name)) && s.Selector.Matches(labels.Set(r.Labels)))
}

// ownershipIsChanging reports whether the set must adopt or release an object before it can plan anything
// else.
func (s *Snapshot) ownershipIsChanging() bool {
	return !s.OwnershipChanges.Empty() || len(s.ClaimsToAdopt) > 0
}

// isTakingOver reports whether the set is about to adopt what another workload has left behind. A set with an
// invalid spec must not do that: a user who then deleted the broken set would lose the pods with it.
func (s *Snapshot) isTakingOver() bool {
	isOrphanPod := func(o client.Object) bool {
		_, isPod := o.(*corev1.Pod)
		return isPod && !metav1.IsControlledBy(o, s.Set)
	}
	return len(s.Pods) == 0 && s.ownershipIsChanging() &&
		(s.Observed.Rollout == nil || slices.ContainsFunc(s.OwnershipChanges.Adopt, isOrphanPod))
}

// Stem returns a name without its last hyphen and what follows.
func Stem(name string) string { return name[:max(strings.LastIndex(name, "-"), 0)] }

// SortedKeys returns the keys of a map in order.
func SortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
