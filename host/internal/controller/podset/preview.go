package podset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/revision"
)

// Preview completes a snapshot of a set as if it had adopted all that it could, whoever owns that now. It
// returns how each revision that a pod is on differs from the spec's template. Preview only reads and makes dry
// runs. Adopted, if set, returns a pod as it would be after its adoption.
func (s *Snapshot) Preview(
	ctx context.Context, c client.Client, adopted func(*corev1.Pod) *corev1.Pod,
) (map[string]string, error) {
	if s.Invalid != nil {
		return nil, s.Invalid
	}
	s.Set.SetUID(cmp.Or(s.Set.GetUID(), "dry-run"))
	if err := dryRunMember(ctx, c, s); err != nil {
		return nil, err
	}
	if err := s.listAll(ctx, c); err != nil {
		return nil, err
	}
	for i, pod := range s.Pods {
		if adopted != nil {
			s.Pods[i] = adopted(pod)
		}
	}
	if err := s.Compare(podtemplate.NewComparer(c).For(ctx, client.ObjectKeyFromObject(s.Set))); err != nil {
		return nil, err
	}
	return s.revisionDifferences(ctx, c)
}

// HeldBy names the setting that keeps an outdated pod from being updated, if any.
func (s *Snapshot) HeldBy(withinPartition bool) string {
	switch {
	case s.OnDelete:
		return "the OnDelete strategy"
	case s.Paused:
		return "the pause"
	case withinPartition:
		return "the partition"
	}
	return ""
}

// listAll reads the pods, revisions and claims that the set could come to own.
func (s *Snapshot) listAll(ctx context.Context, reader client.Reader) error {
	namespace, selected := client.InNamespace(s.Set.GetNamespace()), client.MatchingLabelsSelector{Selector: s.Selector}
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
	s.Pods = slices.DeleteFunc(Pointers(pods.Items), func(pod *corev1.Pod) bool { return !s.IsMember(pod) })
	s.History = revision.NewHistory(slices.DeleteFunc(Pointers(revisions.Items),
		func(r *appsv1.ControllerRevision) bool { return !s.isOwnRevision(r) }))
	s.setClaims(claims)
	return nil
}

// revisionDifferences says how each revision that a pod is on differs from the spec's template. The spec's own
// revision is left out.
func (s *Snapshot) revisionDifferences(ctx context.Context, c client.Client) (map[string]string, error) {
	reasons, lost := map[string]string{}, s.podsByLostRevision()
	for _, pod := range s.Pods {
		name := RevisionOf(pod)
		if _, known := reasons[name]; known || (s.SpecRevision != "" && s.canonicalRevision(pod) == s.SpecRevision) {
			continue
		}
		switch template := s.TemplateOf(name); {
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
