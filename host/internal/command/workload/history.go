package workload

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
)

// Revision is one template that a workload has had.
type Revision struct {
	Number  int64       `json:"number"`
	Name    string      `json:"name"`
	Created metav1.Time `json:"created"`
	// Stable marks the stable revision, and Latest marks the revision of the
	// current spec.
	Stable bool `json:"stable,omitempty"`
	Latest bool `json:"latest,omitempty"`
	// ChangeCause is that of the revision's last rollout, or else the one that
	// Kubernetes has copied to the revision.
	ChangeCause string `json:"changeCause,omitempty"`
	// Rollouts are the revision's rollouts, oldest first. Only the newest revision has OfDeletedRevisions, which
	// are the rollouts that are still known although their revisions are gone.
	Rollouts           []rollout.Timeline `json:"rollouts,omitempty"`
	OfDeletedRevisions []rollout.Timeline `json:"rolloutsOfDeletedRevisions,omitempty"`
	Content

	object metav1.Object
}

// Content is the part of a spec that a revision captures.
type Content struct {
	Template map[string]any `json:"template,omitzero"`
	// Patches holds a UnitedDeployment's patches, by subset. It is nil in a
	// revision that another controller created, because such a revision does
	// not record patches.
	Patches map[string]any `json:"patches,omitempty"`
	// Sets takes the place of Template in a RolloutGroup. Its keys are the names
	// of the StatefulSets.
	Sets map[string]SetContent `json:"sets,omitempty"`
}

// SetContent is one StatefulSet's part of a RolloutGroup's revision.
type SetContent struct {
	// Revision is Kubernetes' name for the template.
	Revision string `json:"revision"`
	// Template is nil if Kubernetes no longer had it when the set joined the
	// group.
	Template map[string]any `json:"template"`
}

// Images returns the images of the template's containers. An image that several
// sets share is listed once.
func (c Content) Images() []string {
	if c.Sets != nil {
		images := sets.New[string]()
		for _, set := range c.Sets {
			images.Insert(Content{Template: set.Template}.Images()...)
		}
		return sets.List(images)
	}
	paths := [][]string{{"spec", "containers"}}
	for kind := range c.Template {
		paths = append(paths, []string{kind, "spec", "template", "spec", "containers"})
	}
	var images []string
	for _, path := range paths {
		containers, _, _ := unstructured.NestedSlice(c.Template, path...)
		for _, container := range containers {
			if fields, ok := container.(map[string]any); ok && fields["image"] != nil {
				images = append(images, fmt.Sprint(fields["image"]))
			}
		}
	}
	return images
}

// History is the revisions that are still kept, oldest first.
type History []Revision

// History reads the workload's revisions.
func (w *Workload) History(ctx context.Context) (History, error) {
	read := w.controllerRevisions
	if w.Kind().HasReplicaSets {
		read = w.replicaSets
	} else if w.group != nil {
		read = w.groupRevisions
	}
	history, err := read(ctx)
	w.addRollouts(history)
	if recorded, _ := w.recorded(); recorded.Rollout != nil {
		for i := range history {
			r := &history[i]
			r.Stable, r.Latest = r.Name == recorded.Rollout.StableRevision, r.Name == recorded.Rollout.Revision
			// A stalled group keeps its rollout, whatever happens to its sets.
			r.Latest = r.Latest && (w.group == nil || !w.group.differsFrom(*r))
		}
	}
	return history, err
}

// listOwned lists the objects of one kind that the workload controls.
func listOwned[T client.Object](ctx context.Context, w *Workload, list client.ObjectList) ([]T, error) {
	selector, err := w.selector()
	if err != nil {
		return nil, err
	}
	if w.group != nil {
		selector = labels.SelectorFromSet(labels.Set{v1alpha1.LabelRolloutGroup: w.Object.GetName()})
	}
	all, err := ownership.List[T](ctx, w.api, list, w.Object, client.MatchingLabelsSelector{Selector: selector})
	return slices.DeleteFunc(all, func(object T) bool { return !metav1.IsControlledBy(object, w.Object) }), err
}

func (w *Workload) controllerRevisions(ctx context.Context) (History, error) {
	all, err := listOwned[*appsv1.ControllerRevision](ctx, w, &appsv1.ControllerRevisionList{})
	var history History
	for _, stored := range revision.NewHistory(all) {
		var data struct {
			Spec    Content        `json:"spec"`
			Patches map[string]any `json:"patches"`
		}
		// A revision that cannot be decoded is listed without a template.
		_ = utiljson.Unmarshal(stored.Data.Raw, &data)
		delete(data.Spec.Template, "$patch")
		history = append(history, Revision{
			Number: stored.Revision, Name: stored.Name, Created: stored.CreationTimestamp, object: stored,
			Content: Content{Template: data.Spec.Template, Patches: data.Patches},
		})
	}
	return history, err
}

func (w *Workload) groupRevisions(ctx context.Context) (History, error) {
	all, err := listOwned[*appsv1.ControllerRevision](ctx, w, &appsv1.ControllerRevisionList{})
	if err != nil {
		return nil, err
	}
	var history History
	for _, stored := range revision.NewHistory(all) {
		r := Revision{Number: stored.Revision, Name: stored.Name, Created: stored.CreationTimestamp, object: stored}
		r.Sets = map[string]SetContent{}
		for _, set := range decodeGroupRevision(stored).Sets {
			content := SetContent{Revision: set.Revision}
			if set.Template != nil {
				content.Template, err = runtime.DefaultUnstructuredConverter.ToUnstructured(set.Template)
				if err != nil {
					return nil, err
				}
			}
			r.Sets[set.Name] = content
		}
		history = append(history, r)
	}
	return history, nil
}

// replicaSets returns an ExtendedDaemonSet's replica sets as revisions. They
// have no revision numbers, so they are numbered by age.
func (w *Workload) replicaSets(ctx context.Context) (History, error) {
	all, err := listOwned[*v1alpha1.ExtendedDaemonSetReplicaSet](ctx, w, &v1alpha1.ExtendedDaemonSetReplicaSetList{})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(all, ownership.OldestFirst)
	history := make(History, len(all))
	for i, set := range all {
		history[i] = Revision{Number: int64(i + 1), Name: set.Name, Created: set.CreationTimestamp, object: set}
		history[i].Template, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&set.Spec.Template)
		if err != nil {
			return nil, err
		}
	}
	return history, nil
}

// Find returns the revision with that number or name.
func (h History) Find(which string) (Revision, error) {
	numbers := make([]string, len(h))
	for i, r := range h {
		numbers[i] = strconv.FormatInt(r.Number, 10)
		if which == numbers[i] || which == r.Name {
			return r, nil
		}
	}
	return Revision{}, fmt.Errorf("there is no revision %q; those still kept are: %s",
		which, strings.Join(numbers, ", "))
}

// earlier returns the revision that which names. If which is empty, it returns
// the stable revision during a rollout, and otherwise the newest revision other
// than the spec's. A group's revision that differs only in which sets it has is
// passed over.
func (w *Workload) earlier(history History, which string) (previous Revision, err error) {
	if which != "" {
		return history.Find(which)
	}
	for _, r := range history {
		differs := w.group == nil || r.Stable || w.group.differsFrom(r)
		if !r.Latest && differs && !previous.Stable {
			previous = r
		}
	}
	switch {
	case previous.Name != "":
		return previous, nil
	case w.Kind().HasReplicaSets:
		return previous, fmt.Errorf("%s has no earlier revision, as it keeps one only while that has pods", w)
	}
	return previous, fmt.Errorf("%s has no earlier revision", w)
}

// Compare returns an earlier revision and the spec's revision. By default the
// earlier revision is the one that Undo would restore.
func (w *Workload) Compare(ctx context.Context, which string) (from, to Revision, err error) {
	history, err := w.History(ctx)
	if err != nil {
		return from, to, err
	}
	i := slices.IndexFunc(history, func(r Revision) bool { return r.Latest })
	if i < 0 {
		return from, to, fmt.Errorf("the template of %s is not a revision yet; check that the manager runs", w)
	}
	from, err = w.earlier(history, which)
	return from, history[i], err
}
