package uniteddeployment

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
)

const kruiseGroup = "apps.kruise.io"

// Tack has no permission to watch another project's kinds, so it polls. The interval grows between these
// bounds.
const (
	minForeignRetry = time.Second
	maxForeignRetry = 15 * time.Second
)

// foreignOwner is another project's object that still runs a subset.
type foreignOwner struct {
	kind schema.GroupKind
	name string
}

// findForeignOwners returns the objects that a user must delete before Tack can create the missing
// workloads, in the order in which to delete them. It reads the owner references of their dependents, so
// an owner counts until the garbage collector has orphaned its last dependent.
func (s *snapshot) findForeignOwners(found remains) []foreignOwner {
	var owners []foreignOwner
	add := func(object metav1.Object, isForeign func(group string) bool) {
		for _, ref := range object.GetOwnerReferences() {
			if kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(); isForeign(kind.Group) {
				owners = append(owners, foreignOwner{kind, ref.Name})
			}
		}
	}
	isKruise := func(group string) bool { return group == kruiseGroup }
	subsets := s.emptySubsets()
	for _, w := range s.others {
		if slices.Contains(subsets, subsetOf(w)) && !isOrphan(w.object()) {
			add(w, func(group string) bool { return group != ownKind.Group })
		}
	}
	for _, pod := range found.pods {
		add(pod, isKruise)
	}
	for _, object := range slices.Concat(found.revisions, found.claims) {
		if slices.Contains(subsets, subsetOf(object)) {
			add(object, isKruise)
		}
	}
	if len(owners) == 0 {
		return nil
	}
	// OpenKruise's UnitedDeployment must be deleted first, or it would replace its deleted sets.
	for _, revision := range found.revisions {
		if subsetOf(revision) == "" {
			add(revision, isKruise)
		}
	}
	rank := func(o foreignOwner) int {
		if o.kind.Kind == ownKind.Kind {
			return 0
		}
		return 1
	}
	slices.SortFunc(owners, func(a, b foreignOwner) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.kind.String(), b.kind.String()), cmp.Compare(a.name, b.name))
	})
	return slices.Compact(owners)
}

// reportForeignOwners stalls the UnitedDeployment, with a message that has one kubectl command for each
// kind of owner.
func (p *planner) reportForeignOwners() {
	var commands []string
	for i, owner := range p.foreignOwners {
		if i == 0 || owner.kind != p.foreignOwners[i-1].kind {
			kind := strings.ToLower(owner.kind.String())
			commands = append(commands, fmt.Sprintf("kubectl delete -n %s --cascade=orphan %s", p.ud.Namespace, kind))
		}
		commands[len(commands)-1] += " " + owner.name
	}
	p.edit().Stall(v1alpha1.ReasonSubsetOwnedElsewhere, "Another controller still runs a subset, so nothing is "+
		"changed. To hand its pods and claims over, run: "+strings.Join(commands, " && "))
	p.events = status.Changes(&p.ud.Status.WorkloadStatus, &p.status.WorkloadStatus)
	p.countWorkloads()

	since := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionStalled).LastTransitionTime
	p.requeue.Set(p.now.Add(min(max(p.now.Sub(since.Time), minForeignRetry), maxForeignRetry)))
}
