package uniteddeployment

import (
	"encoding/json"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/podtemplate"
	"tack.dev/tack/host/internal/revision"
	"tack.dev/tack/host/internal/stored"
)

// content is what a revision stores. This is a stored format: later releases
// must read it. OpenKruise's revisions have the same shape without Patches.
type content struct {
	Spec struct {
		Template v1alpha1.SubsetTemplate `json:"template"`
	} `json:"spec"`
	// Patches has an entry for each subset with a patch. It is nil only in a
	// revision that another controller made.
	Patches map[string]map[string]any `json:"patches"`
}

// specContent returns what the spec's revision stores.
func specContent(ud *v1alpha1.UnitedDeployment) (*content, error) {
	c := &content{Patches: map[string]map[string]any{}}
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

// storedContent returns what the named revision stores, or nil if there is no
// such revision or it holds no template that Tack knows.
func storedContent(history revision.History, name string) *content {
	r, c := history.Get(name), &content{}
	if r == nil || stored.CheckQuantities(r.Data.Raw) != nil || utiljson.Unmarshal(r.Data.Raw, c) != nil || stamp(&c.Spec.Template) == nil {
		return nil
	}
	return c
}

func (c *content) encode() ([]byte, error) { return json.Marshal(c) }

// foreign reports whether the revision says nothing about patches.
func (c *content) foreign() bool { return c.Patches == nil }

// samePatches reports whether two revisions patch every subset alike.
func (c *content) samePatches(other *content) bool {
	return len(c.Patches)+len(other.Patches) == 0 || reflect.DeepEqual(c.Patches, other.Patches)
}

// sameTemplate reports whether two revisions differ in no more than patches and the
// retention policy.
func (c *content) sameTemplate(other *content, equal podtemplate.Equal) (bool, error) {
	a, b := stamp(&c.Spec.Template), stamp(&other.Spec.Template)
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
