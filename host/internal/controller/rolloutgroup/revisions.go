package rolloutgroup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/kube/stored"
)

// A group's revision is its sets' revisions together. Sets may come and go without that being a release:
//
//   - A set that leaves stays in the stable revision, and is taken out of one that is being rolled out. That
//     rollout goes on, or stays aborted, also if the set is deleted with --cascade=orphan and created again.
//   - A set that joins is added to the stable revision, with the template that its pods run. If that is not its
//     newest template, the difference is rolled out like any other change.

func (s *snapshot) revisionLabels() labels.Set {
	return labels.Set{v1alpha1.LabelRolloutGroup: s.group.Name, v1alpha1.LabelManaged: "true"}
}

// content returns the sets of one of the group's revisions, or nil if the revision is gone or damaged.
func (s *snapshot) content(name string) *v1alpha1.GroupRevision {
	if content, known := s.decoded[name]; known {
		return content
	}
	var content *v1alpha1.GroupRevision
	if r := s.history.Get(name); r != nil {
		if stored.CheckQuantities(r.Data.Raw) != nil || json.Unmarshal(r.Data.Raw, &content) != nil {
			content = nil
		}
	}
	if s.decoded == nil {
		s.decoded = map[string]*v1alpha1.GroupRevision{}
	}
	s.decoded[name] = content
	return content
}

// entry returns a set's part of a revision, or nil. The content may be nil.
func entry(content *v1alpha1.GroupRevision, set string) *v1alpha1.SetRevision {
	if content == nil {
		return nil
	}
	if i := slices.IndexFunc(content.Sets, func(e v1alpha1.SetRevision) bool { return e.Name == set }); i >= 0 {
		return &content.Sets[i]
	}
	return nil
}

// has reports whether a revision lists all the given sets, at the same revisions of theirs.
func (s *snapshot) has(name string, wanted []v1alpha1.SetRevision) bool {
	content := s.content(name)
	return content != nil && !slices.ContainsFunc(wanted, func(w v1alpha1.SetRevision) bool {
		e := entry(content, w.Name)
		return e == nil || e.Revision != w.Revision
	})
}

// newest returns the sets at their present templates.
func (s *snapshot) newest() (all []v1alpha1.SetRevision) {
	for _, set := range s.sets {
		all = append(all, v1alpha1.SetRevision{
			Name: set.Name, Revision: set.Status.UpdateRevision, Template: &set.Spec.Template,
		})
	}
	return all
}

// changeCause joins the change causes of the sets that differ from the stable revision, or of all sets if none
// does. If those have none, it returns the group's own.
func (s *snapshot) changeCause() string {
	sets := s.sets
	if last := s.stored.Last; last != nil {
		changed := slices.DeleteFunc(slices.Clone(sets), func(set *statefulSet) bool {
			e := entry(s.content(last.StableRevision), set.Name)
			return e != nil && e.Revision == set.Status.UpdateRevision
		})
		if len(changed) > 0 {
			sets = changed
		}
	}
	var causes []string
	for _, set := range sets {
		if cause := set.Annotations[v1alpha1.AnnotationChangeCause]; cause != "" && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	return cmp.Or(strings.Join(causes, "; "), s.group.Annotations[v1alpha1.AnnotationChangeCause])
}

// onlyJoined reports whether a revision differs from the present templates only by lacking some sets.
func (s *snapshot) onlyJoined(name string) bool {
	content := s.content(name)
	lacks := func(w v1alpha1.SetRevision) bool { return entry(content, w.Name) == nil }
	return s.has(name, slices.DeleteFunc(s.newest(), lacks))
}

// choose returns the revision that has the given sets. It prefers the named revision.
func (s *snapshot) choose(sets []v1alpha1.SetRevision, preferred string) (revision.Choice, error) {
	last := s.stored.Last
	match, _ := s.history.Find(last, func(name string) (bool, error) { return s.has(name, sets), nil })
	if (last == nil || match != last.Revision) && s.has(preferred, sets) {
		match = preferred
	}
	return s.chooseMatch(sets, match)
}

// chooseExactly returns the revision that has the given sets and no others. A further set could be listed there
// with a template that has never passed its checks.
func (s *snapshot) chooseExactly(sets []v1alpha1.SetRevision) (revision.Choice, error) {
	match, _ := s.history.Find(s.stored.Last, func(name string) (bool, error) {
		return s.has(name, sets) && len(s.content(name).Sets) == len(sets), nil
	})
	return s.chooseMatch(sets, match)
}

// chooseMatch returns the revision that match names, or a new one with the given sets if match is empty.
func (s *snapshot) chooseMatch(sets []v1alpha1.SetRevision, match string) (revision.Choice, error) {
	t := revision.Template{
		Owner: s.group, Kind: ownKind, Labels: s.revisionLabels(), Match: match,
		Collisions: s.group.Status.CollisionCount,
	}
	var err error
	if match == "" {
		t.Data, err = json.Marshal(v1alpha1.GroupRevision{Sets: sets})
	}
	return s.history.Choose(t), err
}

// stableWithJoined returns the sets of the stable revision and those that have joined, in order of name.
func (s *snapshot) stableWithJoined() []v1alpha1.SetRevision {
	all := slices.Clone(s.joined)
	if last := s.stored.Last; last != nil {
		for _, set := range s.sets {
			if e := entry(s.content(last.StableRevision), set.Name); e != nil {
				all = append(all, *e)
			}
		}
	}
	slices.SortFunc(all, func(a, b v1alpha1.SetRevision) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

// observeJoined finds the sets that the stable revision lacks, and reads the templates that their pods run.
func (r *reconciler) observeJoined(ctx context.Context, s *snapshot) error {
	var stable *v1alpha1.GroupRevision
	if last := s.stored.Last; last != nil {
		if stable = s.content(last.StableRevision); stable == nil {
			return nil // Nothing is known to be good, so no set's template may be declared so.
		}
	}
	if len(s.sets) > v1alpha1.MaxGroupSets {
		return nil
	}
	for _, set := range s.sets {
		if entry(stable, set.Name) != nil || !set.isObserved() {
			continue
		}
		running, err := r.runningRevision(ctx, set)
		if err != nil {
			return err
		}
		joined := v1alpha1.SetRevision{Name: set.Name, Revision: running, Template: &set.Spec.Template}
		if joined.Revision != set.Status.UpdateRevision {
			native := &appsv1.ControllerRevision{}
			err := r.Live.Get(ctx, client.ObjectKey{Namespace: set.Namespace, Name: joined.Revision}, native)
			if err != nil && !apierrors.IsNotFound(err) {
				return fmt.Errorf("read revision %s of StatefulSet %s: %w", joined.Revision, set.Name, err)
			}
			joined.Template = revision.NativeTemplate(native)
		}
		s.joined = append(s.joined, joined)
	}
	return nil
}

// runningRevision returns the commonest revision of the set's old pods, or the newest revision if it has none.
// It asks the API server, and counts the pods that the set has yet to adopt. If it missed those, the newest
// template would become stable without any check.
func (r *reconciler) runningRevision(ctx context.Context, set *statefulSet) (string, error) {
	list := &corev1.PodList{}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err == nil {
		err = r.Live.List(ctx, list, &client.ListOptions{Namespace: set.Namespace, LabelSelector: selector})
	}
	if err != nil {
		return "", fmt.Errorf("list the pods of StatefulSet %s: %w", set.Name, err)
	}
	counts, commonest := map[string]int{}, set.Status.UpdateRevision
	for i := range list.Items {
		pod := &list.Items[i]
		_, numbered := set.ordinalOf(pod)
		if name := revisionOf(pod); numbered && ownership.Claimable(pod, set) && !set.isUpdated(pod) {
			name = cmp.Or(name, set.Name+"-unknown")
			if counts[name]++; counts[name] > counts[commonest] {
				commonest = name
			}
		}
	}
	return commonest, nil
}
