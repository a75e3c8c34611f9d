package workload

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
)

// AwaitedTemplate is the template whose rollout a command is waiting for. It is
// identified by its content as well as by its revision, because the manager may
// not have created the revision yet, and because adding a subset with a patch
// creates a new revision of the same template.
type AwaitedTemplate struct {
	workload *Workload
	content  Content
	// revision is empty until the manager has seen the template.
	revision string
	// stable is the revision that an undo would go back to.
	stable string
}

// AwaitedTemplate returns the template that was in the spec when the workload
// was last read.
func (w *Workload) AwaitedTemplate() *AwaitedTemplate {
	r := &AwaitedTemplate{workload: w, content: w.content()}
	r.recordRevisions(w.summary())
	return r
}

// CheckRevision returns an error unless the spec has the revision with that number or name. It waits up to
// timeout for the manager to make a revision of the spec.
func (w *Workload) CheckRevision(ctx context.Context, which string, timeout time.Duration) error {
	if err := w.CheckRollsOut(); err != nil {
		return err
	}
	err := w.await(ctx, timeout, func(_ *v1alpha1.WorkloadStatus, current bool) bool { return current })
	if errors.Is(err, errNoAnswer) {
		return fmt.Errorf("the manager has not seen the spec of %s in %s; check that it runs", w, timeout)
	} else if err != nil {
		return err
	}
	if recorded, _ := w.recorded(); status.IsInvalid(&recorded) {
		return fmt.Errorf("the spec of %s is invalid, so it has no revision: %s", w, w.summary().Message)
	}
	wanted, latest, err := w.Compare(ctx, which)
	if err == nil && wanted.Name != latest.Name {
		return fmt.Errorf("%s has the template of revision %d (%s), and not that of revision %d; "+
			"to see how that one ended: tack rollout history %s",
			w, latest.Number, latest.Name, wanted.Number, w.Argument())
	}
	return err
}

func (r *AwaitedTemplate) recordRevisions(v *View) {
	if v.Rollout == nil {
		return
	}
	r.stable = v.Rollout.StableRevision
	if v.State != Unobserved {
		r.revision = v.Rollout.Revision
	}
}

// Check returns an error if the view shows that another template has replaced
// the awaited template.
func (r *AwaitedTemplate) Check(v *View) error {
	if v.Rollout == nil || v.State == Unobserved {
		return nil
	}
	latest, revision := r.workload.content(), v.Rollout.Revision
	switch {
	case latest.continues(r.content):
		r.content = latest
		r.recordRevisions(v)
	case revision == r.revision: // The edit makes the same pods.
	case revision == r.stable:
		return fmt.Errorf("the rollout of %s was undone: its template is that of the stable revision %s again",
			r.workload, revision)
	default:
		return fmt.Errorf("the rollout of %s was replaced by another template, revision %s", r.workload, revision)
	}
	return nil
}

// content returns the spec's template and patches, or a group's templates. Every
// subset has an entry in Patches.
func (w *Workload) content() Content {
	c := Content{Patches: map[string]any{}, Sets: w.group.templates()}
	c.Template, _, _ = unstructured.NestedMap(w.Object.Object, "spec", "template")
	subsets, _, _ := unstructured.NestedSlice(w.Object.Object, "spec", "topology", "subsets")
	for _, item := range subsets {
		subset, _ := item.(map[string]any)
		c.Patches[fmt.Sprint(subset["name"])] = subset["patch"]
	}
	return c
}

// continues reports whether c equals before, apart from subsets or sets that
// were added or removed.
func (c Content) continues(before Content) bool {
	return agree(c.Patches, before.Patches) && agree(c.Sets, before.Sets) &&
		reflect.DeepEqual(c.Template, before.Template)
}

// agree reports whether two maps have equal values for the keys that both have.
func agree[V any](a, b map[string]V) bool {
	for key, value := range a {
		if other, ok := b[key]; ok && !reflect.DeepEqual(value, other) {
			return false
		}
	}
	return true
}
