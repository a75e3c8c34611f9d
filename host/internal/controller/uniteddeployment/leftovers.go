package uniteddeployment

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/ownership"
)

// leftover is what remains of a subset's StatefulSet after it was deleted with --cascade=orphan.
// A set of the same name adopts its pods and claims.
type leftover struct {
	name string
	// pods leaves out those that are being deleted.
	pods []*corev1.Pod
	// spec and stable say which pods run those revisions. They are known only for Tack's own kind
	// of StatefulSet, and stable only if the subset has had a workload.
	spec, stable podMatch
}

// podMatch says how a leftover's pods compare with a revision.
type podMatch struct {
	// some is true if any run it. Those have the revision label podRevision.
	some, all   bool
	podRevision string
}

// remains are the objects that match the selector, of the subsets that have no workload.
type remains struct {
	pods []*corev1.Pod
	// revisions also has those of a UnitedDeployment itself.
	revisions, claims []metav1.PartialObjectMetadata
}

// findLeftovers looks for a leftover in each subset that has no workload. available reports
// whether an object is free to be adopted.
func (s *snapshot) findLeftovers(found remains, available func(metav1.Object) bool) {
	s.leftovers = map[string]*leftover{}
	set, ok := stamp(&s.spec.Spec.Template).(ordered)
	if !ok {
		return
	}
	for _, subset := range s.unserved() {
		pods, inUse := map[string][]*corev1.Pod{}, map[string]bool{}
		for _, pod := range found.pods {
			name, _, ok := splitOrdinal(pod.Name)
			switch {
			case !ok || subsetOf(pod) != subset || pod.Labels[appsv1.StatefulSetPodNameLabel] == "":
			case !available(pod):
				inUse[name] = true
			case pod.DeletionTimestamp == nil:
				pods[name] = append(pods[name], pod)
			}
		}
		names := slices.SortedFunc(maps.Keys(pods), func(a, b string) int {
			return cmp.Or(len(pods[b])-len(pods[a]), strings.Compare(a, b))
		})
		names = append(names, s.namesWithoutPods(subset, set, found, available)...)
		names = slices.DeleteFunc(names, func(name string) bool { return inUse[name] && len(pods[name]) == 0 })
		if last := s.subsetStatus(subset); last != nil && last.Workload != "" {
			names = []string{last.Workload}
		}
		if len(names) > 0 {
			s.leftovers[subset] = &leftover{name: names[0], pods: pods[names[0]]}
		}
	}
}

// namesWithoutPods returns the names that a subset's revisions and claims give for its set, the
// likeliest first. Claims outlive any set, so only names that were made for this subset count.
func (s *snapshot) namesWithoutPods(
	subset string, set ordered, found remains, available func(metav1.Object) bool,
) []string {
	newestFirst := func(objects []metav1.PartialObjectMetadata) []metav1.PartialObjectMetadata {
		objects = slices.DeleteFunc(slices.Clone(objects), func(o metav1.PartialObjectMetadata) bool {
			return subsetOf(&o) != subset || !available(&o)
		})
		slices.SortFunc(objects, func(a, b metav1.PartialObjectMetadata) int { return ownership.OldestFirst(&b, &a) })
		return objects
	}
	var names []string
	for _, revision := range newestFirst(found.revisions) {
		names = append(names, revision.Name[:max(strings.LastIndex(revision.Name, "-"), 0)])
	}
	for _, claim := range newestFirst(found.claims) {
		stem, _, _ := splitOrdinal(claim.Name)
		for _, template := range set.claimTemplates() {
			if name, ok := strings.CutPrefix(stem, template.Name+"-"); ok {
				names = append(names, name)
			}
		}
	}
	prefixes := []string{namePrefix(s.ud, subset), s.ud.Name + "-" + subset + "-"}
	return slices.DeleteFunc(names, func(name string) bool {
		return !slices.Contains(prefixes, name[:max(len(name)-suffixLength, 0)])
	})
}

// splitOrdinal splits the name of a StatefulSet's pod or claim.
func splitOrdinal(name string) (stem string, ordinal int, ok bool) {
	parts := ordinalSuffix.FindStringSubmatch(name)
	if parts == nil {
		return "", 0, false
	}
	ordinal, err := strconv.Atoi(name[len(parts[1])+1:])
	return parts[1], ordinal, err == nil
}

// unserved names the listed subsets that have no workload.
func (s *snapshot) unserved() []string {
	var names []string
	for _, subset := range s.ud.Spec.Topology.Subsets {
		if s.workloadOf(subset.Name, "") == nil {
			names = append(names, subset.Name)
		}
	}
	return names
}

// inheritsPods reports whether a subset's new StatefulSet of Tack's kind will adopt pods that
// have not been this UnitedDeployment's.
func (s *snapshot) inheritsPods(subset string) bool {
	left := s.leftovers[subset]
	return left != nil && s.spec.Spec.Template.AdvancedStatefulSetTemplate != nil &&
		slices.ContainsFunc(left.pods, func(pod *corev1.Pod) bool {
			return s.subsetStatus(subset) == nil || !ownership.IsManaged(pod)
		})
}

// size estimates the replicas that the set had. A gap is a pod that it had yet to create again,
// unless the template reserves ordinals.
func (l *leftover) size(template *v1alpha1.SubsetTemplate) int {
	size := len(l.pods)
	set, ok := stamp(template).(ordered)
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
	counts := map[string]int{}
	for _, pod := range l.pods {
		counts[revisionOf(pod)]++
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
}

// createOver is create for a subset that may have leftover pods. Those that run the revision
// keep their label, so that the new set finds them up to date.
func (s *snapshot) createOver(match podMatch, subset *v1alpha1.Subset, to named) (workload, error) {
	w, err := s.create(subset, to)
	if err != nil || !match.some {
		return w, err
	}
	setLabel(w.podTemplate(), v1alpha1.LabelSubsetRevision, match.podRevision)
	return w, writeNote{}.leave(w, subset)
}
