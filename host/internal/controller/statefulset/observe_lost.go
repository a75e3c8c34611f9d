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

// lostRevisions is what is known about the revisions that pods are labelled with, but that no longer exist.
// OpenKruise can lose its revisions when a set is deleted with --cascade=orphan.
type lostRevisions struct {
	generation int64
	// differ names the lost revisions whose pods do not run the template of that generation.
	differ  sets.Set[string]
	failure dryrun.Refusal
}

// recoverRevisions finds the lost revisions whose pods run the spec's template, so that those pods need no
// update. The comparison takes a dry run, and no pod is updated until the dry run has succeeded.
func (r *reconciler) recoverRevisions(ctx context.Context, s *snapshot, lost *lostRevisions) {
	if lost.generation != s.set.Generation {
		*lost = lostRevisions{generation: s.set.Generation, differ: sets.New[string]()}
	}
	unknown := s.podsByLostRevision()
	maps.DeleteFunc(unknown, func(name string, _ []*corev1.Pod) bool { return lost.differ.Has(name) })
	if len(unknown) == 0 || s.specRefusal.Cause != "" {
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
	s.specRefusal = lost.failure
	s.specRefusal.Transient = s.specRefusal.Cause != ""
}

// podsByLostRevision groups the pods whose revision is lost. It leaves out pods that are being updated in
// place, because their label names a revision that their spec does not have yet.
func (s *snapshot) podsByLostRevision() map[string][]*corev1.Pod {
	lost := map[string][]*corev1.Pod{}
	for _, pod := range s.pods {
		name := revisionOf(pod)
		if s.history.Get(name) != nil || pod.DeletionTimestamp != nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		if progress, err := inplace.Read(pod); err == nil && progress.Phase == inplace.Done {
			lost[name] = append(lost[name], pod)
		}
	}
	return lost
}

// compareWithSpec lists how the pods of one revision differ from the spec's template. Someone may have edited
// or resized single pods, so it returns the differences of the median pod.
func (s *snapshot) compareWithSpec(ctx context.Context, writer client.Writer, pods []*corev1.Pod) ([]string, error) {
	render := func(pod *corev1.Pod) *corev1.Pod {
		ordinal, _ := ordinalOf(pod.Name, s.set.Name)
		return s.newPod(ordinal, revisionOf(pod), &s.set.Spec.Template)
	}
	sample, err := adoption.NewSample(ctx, writer, render(pods[0]))
	if err != nil {
		return nil, err
	}
	var differences [][]string
	for _, pod := range pods {
		wanted := render(pod)
		wanted.Labels, wanted.Annotations = s.labelsWithoutHooks(), s.set.Spec.Template.Annotations
		differences = append(differences, sample.Differences(pod, wanted))
	}
	slices.SortStableFunc(differences, func(a, b []string) int { return len(a) - len(b) })
	return differences[(len(differences)-1)/2], nil
}

// labelsWithoutHooks returns the template's labels except those of lifecycle hooks, which other controllers
// add and remove.
func (s *snapshot) labelsWithoutHooks() map[string]string {
	labels := maps.Clone(s.set.Spec.Template.Labels)
	for _, hook := range []*v1alpha1.LifecycleHook{s.hooks.PreNormal, s.hooks.InPlaceUpdate, s.hooks.PreDelete} {
		if hook != nil {
			for key := range hook.LabelsHandler {
				delete(labels, key)
			}
		}
	}
	return labels
}
