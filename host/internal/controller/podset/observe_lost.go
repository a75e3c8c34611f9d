package podset

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/inplace"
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
func (r *Reconciler) recoverRevisions(ctx context.Context, s *Snapshot, memory *memory) {
	lost := &memory.lost
	if lost.generation != s.Set.GetGeneration() {
		*lost = lostRevisions{generation: s.Set.GetGeneration(), differ: sets.New[string]()}
	}
	unknown := s.podsByLostRevision()
	maps.DeleteFunc(unknown, func(name string, _ []*corev1.Pod) bool { return lost.differ.Has(name) })
	if len(unknown) == 0 || s.SpecRefusal.Cause != "" {
		return
	}
	lost.failure = lost.failure.Renew(s.Now, func() error {
		for _, name := range SortedKeys(unknown) {
			differences, err := s.compareWithSpec(ctx, r.Client, r.Live, unknown[name])
			if err != nil {
				memory.search.Store(true) // The revision may only lack the label that the cache needs.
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
	s.SpecRefusal = lost.failure
	s.SpecRefusal.Transient = s.SpecRefusal.Cause != ""
}

// podsByLostRevision groups the pods whose revision is lost. It leaves out pods that are being updated in
// place, because their label names a revision that their spec does not have yet.
func (s *Snapshot) podsByLostRevision() map[string][]*corev1.Pod {
	lost := map[string][]*corev1.Pod{}
	for _, pod := range s.Pods {
		name := RevisionOf(pod)
		if s.History.Get(name) != nil || pod.DeletionTimestamp != nil || len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		if progress, err := inplace.Read(pod); err == nil && progress.Phase == inplace.Done {
			lost[name] = append(lost[name], pod)
		}
	}
	return lost
}

// compareWithSpec lists how the pods of one lost revision differ from the spec's template. Someone may have
// relabelled or resized single pods, so the majority decides, except that every pod must have the spec's images.
func (s *Snapshot) compareWithSpec(
	ctx context.Context, writer client.Writer, live client.Reader, pods []*corev1.Pod,
) ([]string, error) {
	// The revision could not be stored again if its name is taken.
	holder := &appsv1.ControllerRevision{}
	err := live.Get(ctx, client.ObjectKey{Namespace: s.Set.GetNamespace(), Name: RevisionOf(pods[0])}, holder)
	switch {
	case err == nil && !s.isOwnRevision(holder):
		return []string{"its revision does not match the selector"}, nil
	case err == nil:
		return nil, fmt.Errorf("adopt revision %s; if another workload owns it, orphan or delete it", holder.Name)
	case !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("read revision %s: %w", RevisionOf(pods[0]), err)
	}
	render := func(pod *corev1.Pod) *corev1.Pod {
		return s.NewPod(pod.Name, RevisionOf(pod), s.Template)
	}
	sample, err := adoption.NewSample(ctx, writer, render(pods[0]))
	if err != nil {
		return nil, err
	}
	var all [][]string
	for _, pod := range pods {
		wanted := render(pod)
		wanted.Labels, wanted.Annotations = s.labelsWithoutHooks(), s.Template.Annotations
		differences, err := sample.Differences(pod, wanted)
		if err != nil || adoption.ChangesImage(differences) {
			return differences, err
		}
		all = append(all, differences)
	}
	slices.SortStableFunc(all, func(a, b []string) int { return len(a) - len(b) })
	return all[len(all)/2], nil
}

// labelsWithoutHooks returns the template's labels except those of lifecycle hooks, which other controllers
// add and remove.
func (s *Snapshot) labelsWithoutHooks() map[string]string {
	labels := maps.Clone(s.Template.Labels)
	for _, hook := range []*v1alpha1.LifecycleHook{s.Hooks.PreNormal, s.Hooks.InPlaceUpdate, s.Hooks.PreDelete} {
		if hook != nil {
			for key := range hook.LabelsHandler {
				delete(labels, key)
			}
		}
	}
	return labels
}
