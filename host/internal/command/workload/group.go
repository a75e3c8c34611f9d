package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

var (
	setKind     = appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	setListKind = appsv1.SchemeGroupVersion.WithKind("StatefulSetList")
	// anySetPod matches the pods of every StatefulSet. The text is a constant, so it parses.
	anySetPod, _ = labels.Parse(appsv1.StatefulSetPodNameLabel)
)

// group is what a RolloutGroup has in place of a template and a selector of pods: the StatefulSets that it
// selects.
type group struct {
	// invalid is true if the spec cannot be read. The group then has no sets.
	invalid bool
	status  v1alpha1.RolloutGroupStatus
	// sets are in order of name. They come from the API server, and never from a cache. Their specs are kept
	// up to date, but their statuses are not.
	sets []unstructured.Unstructured
	// revisions remembers the group's revisions by name.
	revisions map[string]v1alpha1.GroupRevision
}

// generations identifies the specs of some sets.
type generations map[types.UID]int64

// generationsOf leaves out the sets that are being deleted, as the manager does.
func generationsOf[T any, P interface {
	*T
	metav1.Object
}](sets []T) generations {
	all := generations{}
	for i := range sets {
		if set := P(&sets[i]); set.GetDeletionTimestamp() == nil {
			all[set.GetUID()] = set.GetGeneration()
		}
	}
	return all
}

// refreshSets reads a group's sets again if the given reader shows that they have changed. A cache that lags
// therefore cannot bring back the sets' earlier specs.
func (w *Workload) refreshSets(ctx context.Context, from client.Reader) error {
	g, typed := w.group, &v1alpha1.RolloutGroup{}
	if g == nil {
		return nil
	}
	decodeError := stored.Decode(w.Object, typed)
	selector, selectorError := metav1.LabelSelectorAsSelector(typed.Spec.Selector)
	g.status, g.invalid = typed.Status, decodeError != nil || selectorError != nil
	if g.invalid {
		g.sets = nil
		return nil
	}
	options := []client.ListOption{
		client.InNamespace(typed.Namespace), client.MatchingLabelsSelector{Selector: selector},
	}
	seen := &metav1.PartialObjectMetadataList{}
	seen.SetGroupVersionKind(setListKind)
	if err := from.List(ctx, seen, options...); err != nil {
		return fmt.Errorf("listing the StatefulSets of %s: %w", w, err)
	}
	if maps.Equal(generationsOf(seen.Items), generationsOf(g.sets)) {
		return nil
	}
	live := &unstructured.UnstructuredList{}
	live.SetGroupVersionKind(setListKind)
	if err := w.api.List(ctx, live, options...); err != nil {
		return fmt.Errorf("listing the StatefulSets of %s: %w", w, err)
	}
	g.sets = slices.DeleteFunc(live.Items, func(set unstructured.Unstructured) bool {
		return set.GetDeletionTimestamp() != nil
	})
	slices.SortFunc(g.sets, func(a, b unstructured.Unstructured) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return nil
}

// observed returns the sets' specs that the status describes. It is empty for a nil group.
func (g *group) observed() generations {
	all := generations{}
	if g != nil {
		for _, set := range g.status.Sets {
			all[set.UID] = set.ObservedGeneration
		}
	}
	return all
}

// isCurrent reports whether the status describes the live sets. It is true for a nil group.
func (g *group) isCurrent() bool {
	return g == nil || g.invalid || maps.Equal(g.observed(), generationsOf(g.sets))
}

// AwaitSets waits up to timeout until a RolloutGroup's status describes its live sets. A change to a set does
// not raise the group's generation, so until then the status may be that of the previous rollout. For any other
// kind, AwaitSets returns at once.
func (w *Workload) AwaitSets(ctx context.Context, timeout time.Duration) error {
	if w.group == nil {
		return nil
	}
	err := w.await(ctx, timeout, func(_ *v1alpha1.WorkloadStatus, current bool) bool { return current })
	if errors.Is(err, errNoAnswer) {
		return fmt.Errorf("the manager has not caught up with the StatefulSets of %s in %s; "+
			"check that it runs, with controller rg", w, timeout)
	}
	return err
}

// podSelector matches the pods of all the sets, and may match other pods too.
func (g *group) podSelector() (labels.Selector, error) {
	if g.invalid || !g.isCurrent() || g.status.LabelSelector == "" {
		return anySetPod, nil
	}
	return labels.Parse(g.status.LabelSelector)
}

// setOf returns the name of the set that controls a pod, or an empty name if none of the group's does.
func (g *group) setOf(pod metav1.Object) string {
	for i := range g.sets {
		if metav1.IsControlledBy(pod, &g.sets[i]) {
			return g.sets[i].GetName()
		}
	}
	return ""
}

// replicas returns how many pods the sets should have together.
func (g *group) replicas() (sum int) {
	for _, set := range g.sets {
		n, _, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
		sum += int(n)
	}
	return sum
}

// templates returns the live sets' templates, by name. It is nil for a nil group.
func (g *group) templates() map[string]SetContent {
	if g == nil {
		return nil
	}
	all := map[string]SetContent{}
	for _, set := range g.sets {
		template, _, _ := unstructured.NestedMap(set.Object, "spec", "template")
		all[set.GetName()] = SetContent{Template: template}
	}
	return all
}

// differsFrom reports whether a revision has another template than the status shows, for any set that both
// have.
func (g *group) differsFrom(r Revision) bool {
	return slices.ContainsFunc(g.status.Sets, func(set v1alpha1.GroupSetStatus) bool {
		content, listed := r.Sets[set.Name]
		return listed && content.Revision != set.UpdateRevision
	})
}

// decodeGroupRevision returns no sets for a revision that cannot be decoded.
func decodeGroupRevision(revision *appsv1.ControllerRevision) (content v1alpha1.GroupRevision) {
	if stored.CheckQuantities(revision.Data.Raw) != nil || json.Unmarshal(revision.Data.Raw, &content) != nil {
		return v1alpha1.GroupRevision{}
	}
	return content
}

// groupRevision reads one of the group's revisions. It has no sets if it is gone, or the user may not read it.
func (w *Workload) groupRevision(ctx context.Context, name string) (v1alpha1.GroupRevision, error) {
	if content, known := w.group.revisions[name]; known || name == "" {
		return content, nil
	}
	revision := &appsv1.ControllerRevision{}
	err := w.api.Get(ctx, client.ObjectKey{Namespace: w.Object.GetNamespace(), Name: name}, revision)
	if client.IgnoreNotFound(err) != nil && !apierrors.IsForbidden(err) {
		return v1alpha1.GroupRevision{}, fmt.Errorf("reading revision %s: %w", name, err)
	}
	w.group.revisions[name] = decodeGroupRevision(revision)
	return w.group.revisions[name], nil
}

// placeInGroup replaces a pod's revision, which is its set's, with the group's revision that has that template.
// A pod that is on neither the stable nor the new revision keeps its set's.
func (w *Workload) placeInGroup(ctx context.Context, v *View, pod *corev1.Pod, p *Pod) error {
	if v.Rollout == nil {
		return nil
	}
	stable, err := w.groupRevision(ctx, v.Rollout.StableRevision)
	if err != nil {
		return err
	}
	set := w.group.setOf(pod)
	isStable := slices.ContainsFunc(stable.Sets, func(s v1alpha1.SetRevision) bool {
		return s.Name == set && s.Revision == p.Revision
	})
	isUpdated := slices.ContainsFunc(w.group.status.Sets, func(s v1alpha1.GroupSetStatus) bool {
		return s.Name == set && s.UpdateRevision == p.Revision
	})
	switch {
	case isStable && isUpdated:
		p.Revision, p.Unchanged = v.Target(), v.Rollout.Revision != v.Rollout.StableRevision
	case isStable:
		p.Revision = v.Rollout.StableRevision
	case isUpdated:
		p.Revision = v.Rollout.Revision
	}
	return nil
}
