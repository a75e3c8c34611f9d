package statefulset

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/adoption"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/inplace"
)

// lostRevisions is what is known of the revisions that pods name, but that are gone. OpenKruise
// can lose its revisions when a set is deleted with --cascade=orphan.
type lostRevisions struct {
	generation int64
	// differ are those that are not the template of that generation.
	differ  sets.Set[string]
	failure dryrun.Refusal
}

// recoverRevisions finds the lost revisions whose pods run the spec's template. Until it knows,
// no pod is updated.
func (r *reconciler) recoverRevisions(ctx context.Context, s *snapshot, lost *lostRevisions) {
	if lost.generation != s.set.Generation {
		*lost = lostRevisions{generation: s.set.Generation, differ: sets.New[string]()}
	}
	unknown := s.podsByLostRevision()
	maps.DeleteFunc(unknown, func(name string, _ []*corev1.Pod) bool { return lost.differ.Has(name) })
	if len(unknown) == 0 || s.refusal.Cause != "" {
		return
	}
	lost.failure = lost.failure.Renew(s.now, func() error {
		for _, name := range sortedKeys(unknown) {
			differences, err := s.compareWithSpec(ctx, r.Client, unknown[name])
			if err != nil {
				return err
			}
			if len(differences) == 0 {
				s.recovered = append(s.recovered, name)
			} else {
				lost.differ.Insert(name)
			}
		}
		return nil
	})
	// The spec has passed its own dry run, so this failure does not make it invalid.
	s.refusal = lost.failure
	s.refusal.Transient = s.refusal.Cause != ""
}

// podsByLostRevision leaves out pods that are being updated in place, as their label runs ahead
// of their spec.
func (s *snapshot) podsByLostRevision() map[string][]*corev1.Pod {
	var lost map[string][]*corev1.Pod
	for _, pod := range s.pods {
		name := revisionOf(pod)
		if s.history.Get(name) != nil || pod.DeletionTimestamp != nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		if progress, err := inplace.Read(pod); err == nil && progress.Phase == inplace.Done {
			if lost == nil {
				lost = map[string][]*corev1.Pod{}
			}
			lost[name] = append(lost[name], pod)
		}
	}
	return lost
}

// compareWithSpec says how the template that some pods were all made from differs from the
// spec's. Someone may have edited or resized a pod since, so it goes by the majority.
func (s *snapshot) compareWithSpec(ctx context.Context, writer client.Writer, pods []*corev1.Pod) ([]string, error) {
	render := func(pod *corev1.Pod) *corev1.Pod {
		ordinal, _ := ordinalOf(pod.Name, s.set.Name)
		return s.newPod(ordinal, revisionOf(pod), &s.set.Spec.Template)
	}
	sample, err := adoption.NewSample(ctx, writer, render(pods[0]))
	if err != nil {
		return nil, err
	}
	var verdicts [][]string
	for _, pod := range pods {
		wanted := render(pod)
		wanted.Labels, wanted.Annotations = s.lastingLabels(), s.set.Spec.Template.Annotations
		verdicts = append(verdicts, sample.Differences(pod, wanted))
	}
	slices.SortStableFunc(verdicts, func(a, b []string) int { return len(a) - len(b) })
	return verdicts[(len(verdicts)-1)/2], nil
}

// lastingLabels returns the template's labels without those of lifecycle hooks, which other
// controllers add and remove.
func (s *snapshot) lastingLabels() map[string]string {
	lasting := maps.Clone(s.set.Spec.Template.Labels)
	for _, hook := range []*v1alpha1.LifecycleHook{s.hooks.PreNormal, s.hooks.InPlaceUpdate, s.hooks.PreDelete} {
		if hook != nil {
			for key := range hook.LabelsHandler {
				delete(lasting, key)
			}
		}
	}
	return lasting
}
