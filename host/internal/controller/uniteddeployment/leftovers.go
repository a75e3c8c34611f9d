package uniteddeployment

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
)

// leftover is what remains of a subset's StatefulSet or CloneSet after a user has deleted it with
// --cascade=orphan. A new set with the same name adopts the pods and claims.
type leftover struct {
	name string
	// pods leaves out the pods that are being deleted.
	pods []*corev1.Pod
	// spec and stable say which pods run those revisions. They are known only for Tack's own
	// kinds, and stable only if the subset has had a workload.
	spec, stable podMatch
}

// podMatch says how a leftover's pods compare with a revision.
type podMatch struct {
	// some and all say how many of the pods run the revision. The pods that do have the revision label
	// podRevision.
	some, all   bool
	podRevision string
}

// remains are the objects that match the selector and belong to a subset that has no workload.
type remains struct {
	pods []*corev1.Pod
	// revisions also has the revisions of a UnitedDeployment itself.
	revisions, claims []*metav1.PartialObjectMetadata
}

// findLeftovers looks for a leftover in each subset that has no workload. available reports
// whether an object is free to be adopted.
func (s *snapshot) findLeftovers(found remains, available func(metav1.Object) bool) {
	s.leftovers = map[string]*leftover{}
	set, ok := newWorkload(&s.spec.Spec.Template).(anySet)
	if !ok {
		return
	}
	for _, subset := range s.emptySubsets() {
		pods, inUse := map[string][]*corev1.Pod{}, map[string]bool{}
		for _, pod := range found.pods {
			switch name := set.makerOf(pod); {
			case name == "" || subsetOf(pod) != subset:
			case !available(pod):
				inUse[name] = true
			case pod.DeletionTimestamp == nil:
				pods[name] = append(pods[name], pod)
			}
		}
		names := append(largestFirst(pods), s.namesWithoutPods(subset, set, found, available)...)
		names = slices.DeleteFunc(names, func(name string) bool { return inUse[name] && len(pods[name]) == 0 })
		if last := s.subsetStatus(subset); last != nil && last.Workload != "" {
			names = []string{last.Workload}
		}
		if len(names) > 0 {
			s.leftovers[subset] = &leftover{name: names[0], pods: pods[names[0]]}
		}
	}
}

// namesWithoutPods returns the names for a subset's set that its revisions and claims suggest, the
// likeliest first. Claims can outlive many sets, so a name counts only if it has this subset's prefix.
func (s *snapshot) namesWithoutPods(
	subset string, set anySet, found remains, available func(metav1.Object) bool,
) []string {
	newestFirst := func(objects []*metav1.PartialObjectMetadata) []*metav1.PartialObjectMetadata {
		objects = slices.DeleteFunc(slices.Clone(objects), func(o *metav1.PartialObjectMetadata) bool {
			return subsetOf(o) != subset || !available(o)
		})
		slices.SortFunc(objects, ownership.OldestFirst)
		slices.Reverse(objects)
		return objects
	}
	var names []string
	for _, revision := range newestFirst(found.revisions) {
		names = append(names, revision.Name[:max(strings.LastIndex(revision.Name, "-"), 0)])
	}
	for _, claim := range newestFirst(found.claims) {
		for _, template := range set.claimTemplates() {
			if name, ok := strings.CutPrefix(set.makerOf(claim), template.Name+"-"); ok {
				names = append(names, name)
			}
		}
	}
	prefixes := []string{namePrefix(s.ud, subset), s.ud.Name + "-" + subset + "-"}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(prefixes, name[:max(len(name)-suffixLength, 0)])
	})
}

// ordinalSuffix matches the name of a pod or claim, and captures the stem and the ordinal.
var ordinalSuffix = regexp.MustCompile(`^(.+)-(0|[1-9][0-9]*)$`)

// splitOrdinal splits the name of a StatefulSet's pod or claim.
func splitOrdinal(name string) (stem string, ordinal int, ok bool) {
	parts := ordinalSuffix.FindStringSubmatch(name)
	if parts == nil {
		return "", 0, false
	}
	ordinal, err := strconv.Atoi(parts[2])
	return parts[1], ordinal, err == nil
}

// emptySubsets names the listed subsets that have no workload.
func (s *snapshot) emptySubsets() []string {
	var names []string
	for _, subset := range s.ud.Spec.Topology.Subsets {
		if s.workloadOf(subset.Name, "") == nil {
			names = append(names, subset.Name)
		}
	}
	return names
}

// inheritsPods reports whether a subset's new workload of one of Tack's kinds will adopt pods that
// have not been this UnitedDeployment's.
func (s *snapshot) inheritsPods(subset string) bool {
	left := s.leftovers[subset]
	return left != nil && isTackKind(newWorkload(&s.spec.Spec.Template)) &&
		slices.ContainsFunc(left.pods, func(pod *corev1.Pod) bool {
			return s.subsetStatus(subset) == nil || !ownership.IsManaged(pod)
		})
}

// suits reports whether a workload is of one of Tack's kinds, and could have made the leftover's pods.
func (l *leftover) suits(w workload) bool {
	set, ok := w.(anySet)
	return ok && isTackKind(w) && len(l.pods) > 0 && set.makerOf(l.pods[0]) != ""
}

// size estimates how many replicas the deleted set had. A gap in the ordinals counts as a pod that the set
// had yet to create again, unless the template reserves ordinals.
func (l *leftover) size(template *v1alpha1.SubsetTemplate) int {
	size := len(l.pods)
	set, ok := newWorkload(template).(anyStatefulSet)
	if t := template.AdvancedStatefulSetTemplate; !ok || (t != nil && len(t.Spec.ReserveOrdinals) > 0) {
		return size
	}
	for _, pod := range l.pods {
		_, ordinal, _ := splitOrdinal(pod.Name)
		size = max(size, min(ordinal-set.firstOrdinal()+1, maxReplicas))
	}
	return size
}

// podRevisions returns the revision labels of the pods, the commonest first.
func (l *leftover) podRevisions() []string {
	pods := map[string][]*corev1.Pod{}
	for _, pod := range l.pods {
		pods[revisionOf(pod)] = append(pods[revisionOf(pod)], pod)
	}
	return largestFirst(pods)
}

// largestFirst returns the names of groups of pods, by descending size and then by name.
func largestFirst(groups map[string][]*corev1.Pod) []string {
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(len(groups[b])-len(groups[a]), strings.Compare(a, b))
	})
}

// createOver is like create, for a subset that may have leftover pods. If some pods already run the revision,
// the new set gets their revision label, so that it finds them up to date.
func (s *snapshot) createOver(match podMatch, subset *v1alpha1.Subset, to namedRevision) (workload, error) {
	w, err := s.create(subset, to)
	if err != nil || !match.some {
		return w, err
	}
	setLabel(w.podTemplate(), v1alpha1.LabelSubsetRevision, match.podRevision)
	return w, writeNote{}.writeTo(w, subset)
}
