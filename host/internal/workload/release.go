package workload

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Release is the template that someone is waiting for. It goes by the spec as well
// as by the revision's name: the manager may not have named it yet, and a new
// subset's patch makes another revision of the same release.
type Release struct {
	workload *Workload
	content  Content
	// revision is empty until the manager has seen the template.
	revision string
	// stable is the revision that an undo would go back to.
	stable string
}

// Release returns the one that is in the spec, as the workload was last read.
func (w *Workload) Release() *Release {
	r := &Release{workload: w, content: w.content()}
	r.note(w.summary())
	return r
}

func (r *Release) note(v *View) {
	if v.Rollout == nil {
		return
	}
	r.stable = v.Rollout.StableRevision
	if v.State != Unobserved {
		r.revision = v.Rollout.Revision
	}
}

// Check fails if the workload's latest view is of another release.
func (r *Release) Check(v *View) error {
	if v.Rollout == nil || v.State == Unobserved {
		return nil
	}
	switch latest, revision := r.workload.content(), v.Rollout.Revision; {
	case latest.continues(r.content):
		r.content = latest
		r.note(v)
	case revision == r.revision: // The edit makes the same pods.
	case revision == r.stable:
		return fmt.Errorf("the release of %s was undone: its template is that of the stable revision %s again",
			r.workload, revision)
	default:
		return fmt.Errorf("the release of %s was replaced by another template, revision %s", r.workload, revision)
	}
	return nil
}

// content returns that of the spec. Every subset has an entry in Patches.
func (w *Workload) content() Content {
	c := Content{Patches: map[string]any{}}
	c.Template, _, _ = unstructured.NestedMap(w.Object.Object, "spec", "template")
	subsets, _, _ := unstructured.NestedSlice(w.Object.Object, "spec", "topology", "subsets")
	for _, item := range subsets {
		subset, _ := item.(map[string]any)
		c.Patches[fmt.Sprint(subset["name"])] = subset["patch"]
	}
	return c
}

// continues reports whether c differs from before at most in which subsets there are.
func (c Content) continues(before Content) bool {
	for name, patch := range c.Patches {
		if earlier, existed := before.Patches[name]; existed && !reflect.DeepEqual(patch, earlier) {
			return false
		}
	}
	return reflect.DeepEqual(c.Template, before.Template)
}
