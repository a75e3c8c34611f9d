package userfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/host/internal/util/text"
)

const (
	// maxDepth is far beyond any manifest, and stops aliases that form a loop.
	maxDepth = 200
	// maxMerged bounds the work of merge keys, which can multiply without adding
	// to the output.
	maxMerged = 1 << 20
)

var (
	anyType = reflect.TypeFor[any]()
	digits  = regexp.MustCompile(`^-?\d+$`)
)

// converter writes a YAML tree as JSON, for encoding/json to decode.
//
// The libraries that do this go through map[string]any. That loses the lines and the
// order of fields, reads the label 1.10 as "1.1", and limits how many aliases there
// are, but not how large they grow.
type converter struct {
	file   string
	out    []byte
	merged int // entries taken over through merge keys
	// oldBooleans makes a bare yes, no, on, off, y or n a boolean, as in YAML 1.1.
	oldBooleans bool
}

// errorf takes a path of steps such as ".name" and "[1]".
func (c *converter) errorf(node *yaml.Node, path []string, format string, args ...any) error {
	where := fmt.Sprintf("%s:%d", c.file, node.Line)
	if len(path) > 0 {
		where += ": " + text.Clean(strings.TrimPrefix(strings.Join(path, ""), "."), 400)
	}
	return fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

func resolve(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

// value writes a node that is meant for type t.
func (c *converter) value(node *yaml.Node, t reflect.Type, path []string) error {
	node = resolve(node)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case len(path) > maxDepth:
		return c.errorf(node, path, "nested more than %d deep", maxDepth)
	case len(c.out) > MaxBytes:
		return c.errorf(node, path, "aliases expand to over the limit of %d MiB", MaxBytes>>20)
	case node.ShortTag() == nullTag:
		c.out = append(c.out, "null"...)
		return nil
	case t != timeType && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		// A type that decodes itself is tried at once, while the line is known.
		start := len(c.out)
		if err := c.value(node, anyType, path); err != nil {
			return err
		}
		if err := json.Unmarshal(c.out[start:], reflect.New(t).Interface()); err != nil {
			return c.errorf(node, path, "%v", err)
		}
		return nil
	case node.Kind == yaml.MappingNode && (t == anyType || expected(t) == anObject):
		return c.object(node, t, path)
	case node.Kind == yaml.SequenceNode && (t == anyType || expected(t) == aList):
		return c.list(node, t, path)
	}
	data, ok := scalar(node, t, c.oldBooleans)
	if !ok && expected(t) == aWholeNumber && digits.Match(data) {
		return c.errorf(node, path, "%s is out of range", data)
	}
	if !ok {
		return c.errorf(node, path, "expected %s, got %s", expected(t), describe(node))
	}
	c.out = append(c.out, data...)
	return nil
}

func (c *converter) list(node *yaml.Node, t reflect.Type, path []string) error {
	if t != anyType {
		t = t.Elem()
	}
	c.out = append(c.out, '[')
	for i, child := range node.Content {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		if err := c.value(child, t, append(path, "["+strconv.Itoa(i)+"]")); err != nil {
			return err
		}
	}
	c.out = append(c.out, ']')
	return nil
}

func (c *converter) object(node *yaml.Node, t reflect.Type, path []string) error {
	entries, err := c.entries(node, path, 0)
	if err != nil {
		return err
	}
	var fields map[string]reflect.Type
	if t.Kind() == reflect.Struct {
		fields = fieldsOf(t)
	} else if t != anyType {
		t = t.Elem()
	}
	c.out = append(c.out, '{')
	for i, entry := range entries {
		name := entry.key.Value
		if fields != nil && fields[name] == nil {
			return c.errorf(entry.key, path, "unknown field %.80q%s", name, suggest(name, fields))
		}
		if i > 0 {
			c.out = append(c.out, ',')
		}
		quoted, _ := json.Marshal(name) // Any string can be encoded.
		c.out = append(append(c.out, quoted...), ':')
		if err := c.value(entry.value, cmp.Or(fields[name], t), append(path, "."+name)); err != nil {
			return err
		}
	}
	c.out = append(c.out, '}')
	return nil
}

type entry struct{ key, value *yaml.Node }

// entries lists an object's own fields, and then those that it takes over
// through YAML's merge key.
func (c *converter) entries(node *yaml.Node, path []string, depth int) ([]entry, error) {
	if node.Kind != yaml.MappingNode {
		return nil, c.errorf(node, path, "expected an object, got %s", describe(node))
	}
	if depth > maxDepth || c.merged > maxMerged {
		return nil, c.errorf(node, path, "merge keys form a loop or take over more than %d fields", maxMerged)
	}
	var entries []entry
	var bases []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		switch first, repeated := lines[key.Value]; {
		case key.ShortTag() == mergeTag && value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		case key.ShortTag() == mergeTag:
			bases = append(bases, value)
		case key.Kind == yaml.MappingNode && node.Style == yaml.FlowStyle:
			return nil, c.errorf(key, path, renderFirst)
		case key.Kind != yaml.ScalarNode:
			return nil, c.errorf(key, path, "expected text, got %s", describe(key))
		case repeated:
			return nil, c.errorf(key, path, "field %.80q is already set on line %d", key.Value, first)
		default:
			lines[key.Value] = key.Line
			entries = append(entries, entry{key, value})
		}
	}
	for _, base := range bases {
		inherited, err := c.entries(resolve(base), path, depth+1)
		if err != nil {
			return nil, err
		}
		c.merged += 1 + len(inherited)
		for _, e := range inherited {
			if _, set := lines[e.key.Value]; !set {
				lines[e.key.Value] = e.key.Line
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}
