package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/revision"
)

// Preview returns the running pods that a set would restart or remove if it adopted them,
// whoever owns them now. The set need not exist, but must have its defaults, as a dry run returns
// it. Preview only reads and makes dry runs. It fails if the spec is invalid.
func Preview(ctx context.Context, c client.Client, set *v1alpha1.StatefulSet) ([]adoption.Restart, error) {
	s := newSnapshot(set.DeepCopy(), nil, time.Now())
	if s.invalid != nil {
		return nil, s.invalid
	}
	s.set.UID = cmp.Or(s.set.UID, "dry-run")
	if err := dryRunMember(ctx, c, s); err != nil {
		return nil, err
	}
	if err := s.listAll(ctx, c); err != nil {
		return nil, err
	}
	if err := s.compare(podtemplate.NewComparer(c).For(ctx, client.ObjectKeyFromObject(set))); err != nil {
		return nil, err
	}
	reasons, err := s.revisionDifferences(ctx, c)
	if err != nil {
		return nil, err
	}

	p := &planner{snapshot: s, actions: &actions{}}
	p.listMembers()
	var restarts []adoption.Restart
	for _, m := range p.members {
		if !m.hasLivePod() {
			continue
		}
		restart := adoption.Restart{Pod: m.name, Reason: reasons[revisionOf(m.pod)]}
		switch {
		case m.surplus:
			restart.Reason = "the spec does not include its ordinal, so it would be deleted"
		case restart.Reason != "":
			restart.Held = p.protectedBy(m, len(restarts))
		case len(m.storage.undersized) > 0:
			restart.Reason, restart.Held = "its claims would be expanded", p.protectedBy(m, len(restarts))
		default:
			continue
		}
		restarts = append(restarts, restart)
	}
	return restarts, nil
}

// listAll reads the pods, revisions and claims that the set could come to own.
func (s *snapshot) listAll(ctx context.Context, reader client.Reader) error {
	namespace, selected := client.InNamespace(s.set.Namespace), client.MatchingLabelsSelector{Selector: s.selector}
	pods, revisions, claims := &corev1.PodList{}, &appsv1.ControllerRevisionList{}, &corev1.PersistentVolumeClaimList{}
	if err := reader.List(ctx, pods, namespace, selected); err != nil {
		return fmt.Errorf("list pods: %w", err)
	}
	if err := reader.List(ctx, revisions, namespace, selected); err != nil {
		return fmt.Errorf("list revisions: %w", err)
	}
	if err := reader.List(ctx, claims, namespace); err != nil {
		return fmt.Errorf("list claims: %w", err)
	}
	s.pods = slices.DeleteFunc(pointers(pods.Items), func(pod *corev1.Pod) bool { return !s.isMember(pod) })
	s.history = revision.NewHistory(slices.DeleteFunc(pointers(revisions.Items),
		func(r *appsv1.ControllerRevision) bool { return !s.isOwnRevision(r) }))
	s.setClaims(claims)
	return nil
}

// revisionDifferences says how each revision that a pod is on differs from the spec's template. The spec's own
// revision is left out.
func (s *snapshot) revisionDifferences(ctx context.Context, c client.Client) (map[string]string, error) {
	reasons, lost := map[string]string{}, s.podsByLostRevision()
	for _, pod := range s.pods {
		name := revisionOf(pod)
		if _, known := reasons[name]; known || (s.specRevision != "" && s.canonicalRevision(pod) == s.specRevision) {
			continue
		}
		switch template := s.templateOf(name); {
		case template != nil:
			reasons[name] = adoption.Summarize(adoption.TemplateDifferences(template, s.specTemplate))
		case lost[name] != nil:
			differences, err := s.compareWithSpec(ctx, c, c, lost[name])
			if err != nil {
				return nil, err
			}
			reasons[name] = adoption.Summarize(differences)
		default:
			reasons[name] = "its revision is not known"
		}
	}
	return reasons, nil
}

// protectedBy names the setting that keeps an outdated pod from being updated, if any. The number of pods with
// lower ordinals that would restart is earlier.
func (p *planner) protectedBy(m *member, earlier int) string {
	switch {
	case p.onDelete:
		return "the OnDelete strategy"
	case p.control() != "":
		return "the pause"
	case p.withinPartition(m, earlier):
		return "the partition"
	}
	return ""
}
