package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
)

// EditOptions apply to every edit of a pod template.
type EditOptions struct {
	// ChangeCause becomes the annotation kubernetes.io/change-cause. Without it, an annotation that the
	// workload already has is replaced with a description of the edit, as it explains an earlier change.
	ChangeCause string
	// DryRun has the API server check the edit, and stores nothing.
	DryRun bool
}

// Edited is the result of an edit of a pod template.
type Edited struct {
	// Changed is false if the template already was as asked.
	Changed bool `json:"changed"`
	// Sets names the StatefulSets of a RolloutGroup whose templates have changed.
	Sets []string `json:"sets,omitempty"`
}

// templateEdit is a change to a workload's pod templates.
type templateEdit struct {
	editor      editor
	description string
	// apply edits one pod template, and reports whether that changed it.
	apply func(template map[string]any) (changed bool, err error)
	// sticks keeps the edited fields from the tool that applies the object, which would remove them.
	sticks bool
}

// templateHolders returns the objects that have the workload's pod templates: a group's sets, or else the
// workload itself.
func (w *Workload) templateHolders() ([]*unstructured.Unstructured, error) {
	if parent := parentOf(w.Object); parent != "" {
		return nil, fmt.Errorf("%s is a subset, so the edit would be reverted; edit %s", w, parent)
	}
	if w.group == nil {
		return []*unstructured.Unstructured{w.Object}, nil
	}
	if len(w.group.sets) == 0 {
		return nil, fmt.Errorf("%s selects no StatefulSet; check its spec.selector", w)
	}
	holders := make([]*unstructured.Unstructured, len(w.group.sets))
	for i := range holders {
		holders[i] = &w.group.sets[i]
	}
	return holders, nil
}

// parentOf returns the KIND/NAME of the UnitedDeployment that controls an object, if one does.
func parentOf(object metav1.Object) string {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil || schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind) != kinds.UnitedDeployment.GroupVersionKind {
		return ""
	}
	return kinds.UnitedDeployment.ShortName + "/" + ref.Name
}

// podsSpec returns the spec that has an object's pod template, without copying it. For a UnitedDeployment,
// that is the spec of its subsets' workloads.
func podsSpec(object *unstructured.Unstructured) map[string]any {
	spec := mapAt(object.Object, "spec")
	if object.GroupVersionKind() != kinds.UnitedDeployment.GroupVersionKind {
		return spec
	}
	templates := mapAt(spec, "template")
	for _, kind := range slices.Sorted(maps.Keys(templates)) {
		if inner := mapAt(templates, kind, "spec"); inner != nil {
			return inner
		}
	}
	return nil
}

// mapAt returns the map at a path without copying it, or nil if there is none.
func mapAt(fields map[string]any, path ...string) map[string]any {
	for _, name := range path {
		fields, _ = fields[name].(map[string]any)
	}
	return fields
}

// on edits an object's pod template.
func (e templateEdit) on(object *unstructured.Unstructured) (changed bool, err error) {
	template := mapAt(podsSpec(object), "template")
	if template == nil {
		return false, fmt.Errorf("%s %s has no pod template", object.GetKind(), object.GetName())
	}
	return e.apply(template)
}

// setChangeCause sets the annotation as EditOptions.ChangeCause describes.
func setChangeCause(object metav1.Object, given, description string) {
	if annotations := object.GetAnnotations(); given != "" || annotations[v1alpha1.AnnotationChangeCause] != "" {
		object.SetAnnotations(
			labels.Merge(annotations, labels.Set{v1alpha1.AnnotationChangeCause: cmp.Or(given, description)}))
	}
}

// edit changes the pod templates of the given holders. It writes nothing unless every write passes a dry run.
func (w *Workload) edit(
	ctx context.Context, holders []*unstructured.Unstructured, e templateEdit, o EditOptions,
) (Edited, error) {
	var edited Edited
	var changing []*unstructured.Unstructured
	for _, holder := range holders {
		if changed, err := e.on(holder.DeepCopy()); err != nil {
			return edited, err
		} else if changed {
			changing = append(changing, holder)
		}
	}
	change := func(object *unstructured.Unstructured) error {
		setChangeCause(object, o.ChangeCause, e.description)
		_, err := e.on(object)
		return err
	}
	for _, holder := range changing {
		if _, err := e.editor.write(ctx, client.NewDryRunClient(w.api), holder, change); err != nil {
			return edited, fmt.Errorf("nothing was changed, as %s %s cannot be edited: %w",
				holder.GetKind(), holder.GetName(), err)
		}
	}
	for _, holder := range changing {
		if !o.DryRun {
			_, err := e.editor.write(ctx, w.api, holder, change)
			if err == nil && !e.sticks {
				err = e.editor.returnFields(ctx, w.api, holder)
			}
			if err != nil {
				return edited, fmt.Errorf("the edit stopped at %s %s: %w", holder.GetKind(), holder.GetName(), err)
			}
		}
		edited.Changed = true
		if w.group != nil {
			edited.Sets = append(edited.Sets, holder.GetName())
		}
	}
	return edited, nil
}
