package uniteddeployment

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/kube/stored"
)

// revisionData is what a revision stores. This is a stored format: later releases
// must read it. OpenKruise's revisions have the same shape without Patches.
type revisionData struct {
	Spec struct {
		Template v1alpha1.SubsetTemplate `json:"template"`
	} `json:"spec"`
	// Patches has an entry for each subset with a patch. It is nil only in a
	// revision that another controller made.
	Patches map[string]map[string]any `json:"patches"`
}

// specData returns what the spec's revision stores.
func specData(ud *v1alpha1.UnitedDeployment) (*revisionData, error) {
	c := &revisionData{Patches: map[string]map[string]any{}}
	c.Spec.Template = ud.Spec.Template
	for _, subset := range ud.Spec.Topology.Subsets {
		if len(subset.Patch.Raw) == 0 {
			continue
		}
		var patch map[string]any
		if err := utiljson.Unmarshal(subset.Patch.Raw, &patch); err != nil {
			return nil, fmt.Errorf("the patch of subset %q must be an object: %w", subset.Name, err)
		}
		if err := stored.CheckQuantities(subset.Patch.Raw); err != nil {
			return nil, fmt.Errorf("the patch of subset %q: %w", subset.Name, err)
		}
		if len(patch) > 0 {
			c.Patches[subset.Name] = patch
		}
	}
	return c, nil
}

// namedRevision is a revision with its name. Its data is nil if the revision is lost.
type namedRevision struct {
	name string
	data *revisionData
}

// storedRevision reads a revision from the history. The result has no data if there is no such revision, or if
// the revision holds no template that Tack can read.
func (s *snapshot) storedRevision(name string) namedRevision {
	r, c := s.history.Get(name), &revisionData{}
	decoded := r != nil && stored.CheckQuantities(r.Data.Raw) == nil && utiljson.Unmarshal(r.Data.Raw, c) == nil
	if !decoded || newWorkload(&c.Spec.Template) == nil {
		c = nil
	}
	return namedRevision{name, c}
}

// samePatches reports whether two revisions patch every subset alike.
func (c *revisionData) samePatches(other *revisionData) bool {
	return len(c.Patches)+len(other.Patches) == 0 || reflect.DeepEqual(c.Patches, other.Patches)
}

// sameTemplate reports whether two revisions are the same, apart from their patches, selectors and
// retention policies.
func (c *revisionData) sameTemplate(other *revisionData, equal podtemplate.Equal) (bool, error) {
	a, b := newWorkload(&c.Spec.Template), newWorkload(&other.Spec.Template)
	podsA, podsB := *a.podTemplate(), *b.podTemplate()
	for _, w := range []workload{a, b} {
		*w.podTemplate() = corev1.PodTemplateSpec{}
		w.setSelector(nil)
		writeRetention(w, "")
	}
	if !equality.Semantic.DeepEqual(a.object(), b.object()) {
		return false, nil
	}
	return equal(&podsA, &podsB)
}
