package migrate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds/validation"
)

type schema = apiextensionsv1.JSONSchemaProps

// remark is about a field or key that the schema lets through.
type remark struct {
	// suffix is the end of the field's path, without list indexes.
	suffix   string
	blocking bool
	message  string
}

const noPreDownload = "has no effect, as Tack does not pull this kind's images ahead of an update"

var remarks = []remark{
	{"subsets.nodeSelector", true, "is unknown; write its one term as nodeSelectorTerm"},
	{"spec.containers.preStop", true, "is refused, as Tack reads the hook from the pod; remove it"},
	{"spec.containers.statusContext", true, "is refused, as Tack reads it from the pod; remove it"},
	{"inPlaceUpdateStrategy.imagePreDownloadParallelism", false, noPreDownload},
	{"inPlaceUpdateStrategy.imagePreDownloadTimeoutSeconds", false, noPreDownload},
	{"inPlaceUpdateStrategy.imagePreDownloadMinUpdatedReadyPods", false, noPreDownload},
	{"annotations.apps.kruise.io/image-predownload-parallelism", false, noPreDownload},
	{"annotations.apps.kruise.io/image-predownload-timeout-seconds", false, noPreDownload},
	{"annotations.apps.kruise.io/image-predownload-min-updated-ready-pods", false, noPreDownload},
	{
		"annotations.apps.kruise.io/container-launch-priority", false,
		"has no effect, as it needs OpenKruise's webhook; use native sidecars",
	},
	{
		"annotations.kruise.io/auto-generate-persistent-pod-state", false,
		"has no effect, so a pod may come back on another node or in another zone",
	},
	{
		"labels.policy.kruise.io/delete-protection", false,
		"has no effect, as it needs OpenKruise's webhook; use an admission policy",
	},
}

// Messages that several checks give.
const (
	isUnknown = "is unknown to Tack; correct or remove it"
	isMissing = "is required; only a patch, such as Kustomize's, can do without it"
)

// check returns what is wrong with the objects of Tack's kinds in a plain tree.
func check(ctx context.Context, document *yaml.Node) (notes []Note, err error) {
	for _, object := range objects(document) {
		root := validation.Schemas()[value(object, "kind")]
		if root == nil || value(object, "apiVersion") != v1alpha1.GroupVersion.String() {
			continue
		}
		c := &checker{object: object}
		c.fields(root)
		if err := c.admit(ctx); err != nil {
			return nil, err
		}
		notes = append(notes, c.notes...)
	}
	return notes, nil
}

// checker gathers the notes on one object.
type checker struct {
	object *yaml.Node
	notes  []Note
}

func (c *checker) note(field string, blocking bool, message string) {
	c.notes = append(c.notes, noteOn(c.object, field, blocking, message))
}

// fields adds a note, with the fix, for each field that is unknown, has no effect or
// has the wrong type.
func (c *checker) fields(root *schema) {
	c.walk(get(c.object, "metadata"), nil, "metadata", "metadata")
	c.walk(get(c.object, "spec"), new(root.Properties["spec"]), "spec", "spec")
	for i := 0; i < len(c.object.Content); i += 2 {
		key := c.object.Content[i].Value
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "status"}, key) {
			c.note(key, true, isUnknown)
		}
	}
}

// admit adds what the API server would say of the fields that have no error yet.
func (c *checker) admit(ctx context.Context) error {
	var decoded, object map[string]any
	if err := c.object.Decode(&decoded); err != nil {
		return err
	}
	// Through JSON, numbers get the types that the server's code expects.
	data, err := json.Marshal(decoded)
	if err != nil {
		return err
	}
	if err := kjson.Unmarshal(data, &object); err != nil {
		return err
	}
	delete(object, "status")
	faults, err := validation.Admit(ctx, value(c.object, "kind"), object, nil)
	earlier := c.notes
	for _, fault := range faults {
		path := strings.TrimSuffix(fault.Field, "<nil>") // The server writes an empty path as "<nil>".
		switch {
		case refuses(earlier, path):
		case fault.Type == field.ErrorTypeRequired && fault.Detail == "":
			c.note(path, false, isMissing)
		default:
			c.note(path, true, strings.TrimPrefix(cmp.Or(fault.Detail, fault.ErrorBody()), path+" in body "))
		}
	}
	return err
}

// refuses reports whether a field, or a parent of the field, has a blocking note.
func refuses(notes []Note, path string) bool {
	return slices.ContainsFunc(notes, func(n Note) bool {
		rest, within := strings.CutPrefix(path, n.Field)
		return n.Blocking && within && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// shapes maps the schema types that are not scalars to their YAML kinds.
var shapes = map[string]yaml.Kind{"object": yaml.MappingNode, "array": yaml.SequenceNode}

// walk checks a node against its schema, if it has one. path is for messages, and
// bare is the same path without list indexes.
func (c *checker) walk(node *yaml.Node, s *schema, path, bare string) {
	node = get(node)
	if node == nil {
		return
	}
	if s != nil && isOpen(s) && len(s.Properties) == 0 {
		s = nil
	}
	if s != nil && s.Type != "" && node.Kind != cmp.Or(shapes[s.Type], yaml.ScalarNode) {
		c.note(path, true, "must be of type "+s.Type+"; check its indentation and dashes")
		return
	}
	switch node.Kind {
	case yaml.SequenceNode:
		var element *schema
		if s != nil && s.Items != nil {
			element = s.Items.Schema
		}
		for i, item := range node.Content {
			c.walk(item, element, fmt.Sprintf("%s[%d]", path, i), bare)
		}
	case yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			key := node.Content[i].Value
			c.walkField(node.Content[i+1], s, key, path+"."+key, bare+"."+key)
		}
	default:
		if objection := objectionTo(node, s); objection != "" {
			c.note(path, true, objection)
		}
	}
}

// isOpen reports whether a schema allows fields that it does not list. Those that it lists are still checked.
func isOpen(s *schema) bool { return s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields }

func (c *checker) walkField(node *yaml.Node, parent *schema, key, path, bare string) {
	i := slices.IndexFunc(remarks, func(m remark) bool { return strings.HasSuffix(bare, m.suffix) })
	if i >= 0 && get(node) != nil {
		c.note(path, remarks[i].blocking, remarks[i].message)
		return
	}
	var s *schema
	if parent != nil {
		if property, known := parent.Properties[key]; known {
			s = &property
		} else if parent.AdditionalProperties != nil {
			s = parent.AdditionalProperties.Schema
		} else if !isOpen(parent) {
			c.note(path, true, c.unknownField(bare))
			return
		}
	}
	c.walk(node, s, path, bare)
}

func (c *checker) unknownField(bare string) string {
	if bare == "spec.minReadySeconds" || (bare == "spec.paused" && value(c.object, "kind") == v1alpha1.KindCloneSet) {
		return "belongs under updateStrategy.rollingUpdate; move it there"
	}
	return isUnknown
}

// objectionTo says why the schema refuses a scalar, or returns "".
func objectionTo(node *yaml.Node, s *schema) string {
	scalar, isText := node.Value, node.ShortTag() == "!!str"
	switch {
	case s == nil:
		return ""
	case isText && (s.Type == "integer" || s.Type == "boolean"):
		return fmt.Sprintf("is the text %q, but must be of type %s; write it without quotes", scalar, s.Type)
	case !isText && s.Type == "string":
		return fmt.Sprintf("is read as %s, but must be text; put it in quotes", scalar)
	}
	var allowed []string
	for _, choice := range s.Enum {
		allowed = append(allowed, strings.Trim(string(choice.Raw), `"`))
	}
	if len(allowed) > 0 && !slices.Contains(allowed, scalar) {
		allowed = slices.DeleteFunc(allowed, func(choice string) bool { return choice == "" })
		return fmt.Sprintf("is %q, but Tack offers %s", scalar, strings.Join(allowed, ", "))
	}
	return ""
}
