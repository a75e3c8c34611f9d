package uniteddeployment

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
)

// Tack keeps these annotations on a subset's workload. They are a stored format.
const (
	// annotationWritten holds a writeNote as JSON.
	annotationWritten = "apps.tack.dev/written"
	// annotationStablePods is "<stable revision>=<revision label of its pods>". The two differ if the
	// stable revision changed nothing in this subset. The annotation lets a rollback find the surviving
	// pods up to date.
	annotationStablePods = "apps.tack.dev/stable-pods"
	// annotationOwnMaxUnavailable keeps a workload's maxUnavailable while
	// reserve mode has raised it.
	annotationOwnMaxUnavailable = "apps.tack.dev/own-max-unavailable"
)

// writeNote records what Tack last wrote to a workload.
type writeNote struct {
	Revision string `json:"revision"`
	// PodRevision is the pod template's revision label.
	PodRevision string `json:"podRevision"`
	// Term and Tolerations are the subset's placement, which no revision stores.
	Term        corev1.NodeSelectorTerm `json:"nodeSelectorTerm,omitzero"`
	Tolerations []corev1.Toleration     `json:"tolerations,omitempty"`
	// UpdatedAt is when the pod template last changed, if it ever has. UpdatedSize is how many pods the
	// workload had then, less the pods that scaling has since removed.
	UpdatedAt   time.Time `json:"updatedAt,omitzero"`
	UpdatedSize int       `json:"updatedSize,omitempty"`
	// Adopted is kept while the adopted pod template is in use, or is the stable revision's.
	Adopted *adoptedTemplate `json:"adopted,omitempty"`
}

// noteOn returns the zero value for a workload that Tack has not written.
func noteOn(w workload) writeNote {
	var note writeNote
	if json.Unmarshal([]byte(w.GetAnnotations()[annotationWritten]), &note) != nil {
		return writeNote{}
	}
	return note
}

// writeTo completes the note with the workload's revisions and the subset's
// placement, and puts it on the workload.
func (n writeNote) writeTo(w workload, subset *v1alpha1.Subset) error {
	n.Revision, n.PodRevision = revisionOf(w), revisionOf(w.podTemplate())
	n.Term, n.Tolerations = subset.NodeSelectorTerm, subset.Tolerations
	data, err := json.Marshal(n)
	setAnnotation(w, annotationWritten, string(data))
	return err
}

// isWrittenFrom reports whether Tack wrote the workload from the given revision, with the subset's present
// placement, and no `kubectl rollout undo` has reverted the workload since.
func isWrittenFrom(w workload, subset *v1alpha1.Subset, revision string) bool {
	return revision != "" && revisionOf(w) == revision && noteOn(w).writtenFrom(w, subset) == revision
}

// writtenFrom returns the revision for which isWrittenFrom is true, or "". The note must be the workload's.
func (n writeNote) writtenFrom(w workload, subset *v1alpha1.Subset) string {
	if n.Revision == revisionOf(w) && n.PodRevision == revisionOf(w.podTemplate()) &&
		equality.Semantic.DeepEqual(n.Term, subset.NodeSelectorTerm) &&
		equality.Semantic.DeepEqual(n.Tolerations, subset.Tolerations) {
		return n.Revision
	}
	return ""
}

// podRevision returns the label that the workload's pods have at a revision.
func podRevision(w workload, revision string) string { return noteOn(w).podRevisionAt(w, revision) }

// podRevisionAt is podRevision, for the workload that has the note.
func (n writeNote) podRevisionAt(w workload, revision string) string {
	switch {
	case n.Revision == revision:
		return n.PodRevision
	case n.Revision == "" && revisionOf(w) == revision:
		return revisionOf(w.podTemplate())
	}
	if label, ok := strings.CutPrefix(w.GetAnnotations()[annotationStablePods], revision+"="); ok {
		return label
	}
	return revision
}

// create returns a new workload for the subset, without its size and partition.
func (s *snapshot) create(subset *v1alpha1.Subset, to namedRevision) (workload, error) {
	w, err := s.render(to, subset)
	if err != nil {
		return nil, err
	}
	setLabel(w, v1alpha1.LabelSubsetRevision, to.name)
	setLabel(w.podTemplate(), v1alpha1.LabelSubsetRevision, to.name)
	w.SetGenerateName(namePrefix(s.ud, subset.Name))
	w.SetName(defaultName(s.ud, subset.Name))
	if last := s.subsetStatus(subset.Name); last != nil && last.Workload != "" {
		w.SetName(last.Workload)
	} else if left := s.leftovers[subset.Name]; left != nil {
		w.SetName(left.name)
	}
	ownership.Own(w, s.ud, ownKind)
	return w, writeNote{}.writeTo(w, subset)
}

// rewrite returns a copy of a live workload on another revision of the same kind, at its present size. The
// pod template changes only if restart is set.
func (s *snapshot) rewrite(
	live workload, subset *v1alpha1.Subset, to namedRevision, stable string, restart bool,
) (workload, error) {
	fresh, err := s.create(subset, to)
	if err != nil {
		return nil, err
	}
	w, note := live.clone(), noteOn(live)
	note.Adopted = adoptedTemplateOf(live)
	fresh.setSelector(w.selector())
	fresh.setSize(w.size())
	if restart {
		// If the new revision has the same pods as the stable revision, keep the stable pods' label. Any
		// such pods that are left then need no restart.
		origin := to.name
		if s.hasSamePods(to, s.storedRevision(stable), subset) {
			origin = stable
		}
		setLabel(fresh.podTemplate(), v1alpha1.LabelSubsetRevision, podRevision(live, origin))
		if note.Adopted.describes(podRevision(live, origin)) {
			note.Adopted.restore(fresh.podTemplate())
		}
		note.UpdatedAt, note.UpdatedSize = s.now.UTC().Truncate(time.Second), w.size()
	} else {
		*fresh.podTemplate() = *w.podTemplate()
	}
	w.setSpec(fresh)
	if !note.Adopted.describes(revisionOf(w.podTemplate())) && !note.Adopted.describes(podRevision(live, stable)) {
		note.Adopted = nil
	}

	// Remove the labels, annotations and finalizers that came from the old revision, but keep any that
	// users or other controllers have added.
	if old := s.storedRevision(revisionOf(live)).data; old != nil {
		was := newWorkload(&old.Spec.Template)
		removeKeys(w.GetLabels(), was.GetLabels())
		removeKeys(w.GetAnnotations(), was.GetAnnotations())
		w.SetFinalizers(slices.DeleteFunc(w.GetFinalizers(), func(f string) bool {
			return slices.Contains(was.GetFinalizers(), f) && !slices.Contains(fresh.GetFinalizers(), f)
		}))
	}
	for _, finalizer := range fresh.GetFinalizers() {
		controllerutil.AddFinalizer(w.object(), finalizer)
	}
	for _, key := range []string{v1alpha1.AnnotationSubsetPatch, annotationStablePods, annotationOwnMaxUnavailable} {
		setAnnotation(w, key, "")
	}
	w.SetLabels(labels.Merge(w.GetLabels(), fresh.GetLabels()))
	w.SetAnnotations(labels.Merge(w.GetAnnotations(), fresh.GetAnnotations()))
	if label := podRevision(live, stable); stable != to.name && label != stable {
		setAnnotation(w, annotationStablePods, stable+"="+label)
	}
	return w, note.writeTo(w, subset)
}

// hasSamePods reports whether two revisions give a subset the same pod template.
func (s *snapshot) hasSamePods(one, other namedRevision, subset *v1alpha1.Subset) bool {
	if other.data == nil {
		return false
	}
	a, errA := s.render(one, subset)
	b, errB := s.render(other, subset)
	return errA == nil && errB == nil && a.kind() == b.kind() &&
		equality.Semantic.DeepEqual(a.podTemplate(), b.podTemplate())
}

func removeKeys(from, keys map[string]string) {
	for key := range keys {
		delete(from, key)
	}
}
