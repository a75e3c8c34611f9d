package uniteddeployment

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/revision"
)

// Preview returns the running pods that a UnitedDeployment would restart or remove if it adopted them,
// whoever owns them now. The UnitedDeployment need not exist, but must have the defaults that a dry run
// fills in. Preview only reads and makes dry runs, and spreads the replicas as the built-in strategy does.
// It fails if the spec is invalid.
func Preview(ctx context.Context, c client.Client, ud *v1alpha1.UnitedDeployment) ([]adoption.Restart, error) {
	s := &snapshot{now: time.Now(), ud: ud.DeepCopy(), reusable: &reusable{}}
	s.ud.UID, s.ud.Status = cmp.Or(s.ud.UID, "dry-run"), v1alpha1.UnitedDeploymentStatus{}
	if err := s.validate(); err != nil {
		return nil, err
	}
	if err := s.assumeAdopted(ctx, c); err != nil {
		return nil, err
	}
	s.equal = podtemplate.NewComparer(c).For(ctx, client.ObjectKeyFromObject(ud))
	if err := s.compare(); err != nil {
		return nil, err
	}
	if err := s.dryRunTakeover(ctx, c); err != nil {
		return nil, err
	}

	p := &planner{snapshot: s, actions: &actions{}}
	p.target = namedRevision{cmp.Or(s.specRevision, dryRunRevision), s.spec}
	p.revision.Name, p.members = p.target.name, s.members(p.target, true)
	allocation, err := builtin.Allocate(new(p.allocateRequest()))
	if err != nil {
		return nil, err
	}
	var restarts []adoption.Restart
	for _, m := range p.members {
		m.size = allocation.Sizes[m.Name]
		more, err := p.previewMember(ctx, c, m)
		if err != nil {
			return nil, fmt.Errorf("subset %s: %w", m.Name, err)
		}
		restarts = append(restarts, more...)
	}
	restarts = append(restarts, p.previewUnwanted()...)
	slices.SortFunc(restarts, func(a, b adoption.Restart) int { return strings.Compare(a.Pod, b.Pod) })
	return restarts, nil
}

// assumeAdopted fills the snapshot with all that matches the selector, whoever owns it.
func (s *snapshot) assumeAdopted(ctx context.Context, live client.Reader) error {
	revisions, err := s.listRevisions(ctx, live)
	if err != nil {
		return err
	}
	s.history = revision.NewHistory(slices.DeleteFunc(revisions,
		func(r *appsv1.ControllerRevision) bool { return subsetOf(r) != "" }))
	workloads, err := s.listLiveWorkloads(ctx, live)
	if err != nil {
		return err
	}
	s.setWorkloads(slices.DeleteFunc(workloads, func(w workload) bool { return subsetOf(w) == "" }))
	matching, err := listPods(ctx, live, s.ud.Namespace, s.selector)
	if err != nil {
		return err
	}
	s.setPods(matching)
	s.podsKnown = true
	if subsets := s.emptySubsets(); len(subsets) > 0 {
		found, err := s.listRemains(ctx, live, subsets)
		if err != nil {
			return err
		}
		s.findLeftovers(found, func(metav1.Object) bool { return true })
	}
	return nil
}

// previewMember returns the restarts among the pods that a subset's workload has or would adopt.
func (p *planner) previewMember(ctx context.Context, c client.Client, m *member) ([]adoption.Restart, error) {
	var match podMatch
	if p.inheritsPods(m.Name) {
		left := p.leftovers[m.Name]
		match = left.spec
		if !match.some {
			// The pods differ whatever their revision label is. Use their label, so that it is not listed
			// as a difference.
			match = podMatch{some: true, podRevision: left.podRevisions()[0]}
		}
	}
	next, err := p.createOver(match, m.Subset, p.target)
	if err != nil {
		return nil, err
	}
	next.setSize(m.size)
	next.setPartition(p.wantedPartition(m, next))
	present, _ := m.lastSize()
	shrinks := fmt.Sprintf("subset %s would shrink from %d to %d replicas", m.Name, present, m.size)

	if p.inheritsPods(m.Name) {
		restarts, err := previewSet(ctx, c, next)
		_, ordered := next.(anyStatefulSet)
		for i := range restarts {
			if ordered && present > m.size && rankOf(restarts[i].Pod, next) >= m.size {
				restarts[i].Reason, restarts[i].Held = shrinks, ""
			}
		}
		return restarts, err
	}

	running := m.pods
	if left := p.leftovers[m.Name]; left != nil {
		running = left.pods
	}
	var restarts []adoption.Restart
	for rank, pod := range running {
		// A stateless workload has no order, but tends to remove its youngest pods.
		if _, ok := m.live.(stateless); !ok {
			rank = rankOf(pod.Name, cmp.Or(m.live, next))
		}
		if present > m.size && rank >= m.size {
			restarts = append(restarts, adoption.Restart{Pod: pod.Name, Reason: shrinks})
		} else if reason := m.restartReason(pod, next); reason != "" {
			restarts = append(restarts, adoption.Restart{Pod: pod.Name, Reason: reason, Held: heldBy(next, rank)})
		}
	}
	return restarts, nil
}

// rankOf returns a pod's ordinal, counted from the first ordinal of its StatefulSet.
func rankOf(pod string, w workload) int {
	_, ordinal, _ := splitOrdinal(pod)
	if set, ok := w.(anyStatefulSet); ok {
		return ordinal - set.firstOrdinal()
	}
	return ordinal
}

// restartReason says why the next workload would restart a pod, or nothing if it would keep the pod.
func (m *member) restartReason(pod *corev1.Pod, next workload) string {
	set, native := m.live.(statefulSet)
	switch {
	case m.live == nil:
		return "it would move to a new native StatefulSet, which keeps a pod only if its revision is identical"
	case m.live.kind() != next.kind():
		return fmt.Sprintf("the workload of subset %s changes from kind %s to %s", m.Name, m.live.kind(), next.kind())
	case !m.onTarget:
		wanted := next.podTemplate().DeepCopy()
		setLabel(wanted, v1alpha1.LabelSubsetRevision, "")
		return adoption.Summarize(adoption.TemplateDifferences(comparableTemplate(m.live, wanted), wanted))
	case m.isOld(pod),
		native && m.lagging() && pod.Labels[appsv1.StatefulSetRevisionLabel] != set.Status.UpdateRevision:
		return fmt.Sprintf("%s %s has yet to update it", m.live.kind(), m.live.GetName())
	}
	return ""
}

// heldBy names what in a workload's spec keeps an old pod from being updated.
func heldBy(w workload, rank int) string {
	partition, rolling := w.partition()
	c, isCloneSet := w.(cloneSet)
	switch d, isDeployment := w.(deployment); {
	case isDeployment && d.Spec.Paused, isCloneSet && ptr.Deref(c.settings().Paused, false):
		return "the pause"
	case !isDeployment && !rolling:
		return "the OnDelete strategy"
	case rank < partition:
		return "the partition"
	}
	return ""
}

// previewUnwanted returns the pods that no subset's workload would have.
func (p *planner) previewUnwanted() []adoption.Restart {
	wanted, owners := map[string]bool{}, map[string]workload{}
	for _, m := range p.members {
		for _, pod := range slices.Concat(m.pods, cmp.Or(p.leftovers[m.Name], &leftover{}).pods) {
			wanted[pod.Name] = true
		}
	}
	for _, w := range p.workloads {
		for _, pod := range p.podsOf(w) {
			owners[pod.Name] = w
		}
	}
	var restarts []adoption.Restart
	for _, pod := range p.pods {
		var reason string
		switch w := owners[pod.Name]; {
		case wanted[pod.Name] || !pods.IsActive(pod):
			continue
		case w != nil && p.subset(subsetOf(w)) == nil:
			reason = fmt.Sprintf("the spec has no subset %s, so it would be deleted", subsetOf(w))
		case w != nil:
			reason = fmt.Sprintf("subset %s has another workload, so %s would be deleted", subsetOf(w), w.GetName())
		case subsetOf(pod) == "":
			continue
		case p.subset(subsetOf(pod)) == nil:
			reason = fmt.Sprintf("the spec has no subset %s, so it would be left with no owner", subsetOf(pod))
		default:
			reason = fmt.Sprintf("subset %s cannot adopt it, so it would be left with no owner", subsetOf(pod))
		}
		restarts = append(restarts, adoption.Restart{Pod: pod.Name, Reason: reason})
	}
	return restarts
}
