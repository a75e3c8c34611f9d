package userfile

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// converter writes a tree as JSON, guided by the Go type that it is meant for.
// Knowing both is what lets an error give the line, the field and the fix.
type converter struct {
	file   string
	out    []byte
	path   []any // field names and list indexes
	merged int   // entries taken over through merge keys
	// oldBooleans makes a bare yes, no, on, off, y or n a boolean, as in YAML 1.1.
	oldBooleans bool
}

func (c *converter) errorf(node *yaml.Node, format string, args ...any) error {
	var path strings.Builder
	for _, step := range c.path[:min(len(c.path), 20)] {
		if name, ok := step.(string); ok {
			quoted := strconv.Quote(name)
			fmt.Fprintf(&path, ".%.80s", quoted[1:len(quoted)-1])
		} else {
			fmt.Fprintf(&path, "[%d]", step)
		}
	}
	if path.Len() > 0 {
		path.WriteString(": ")
	}
	return fmt.Errorf("%s:%d: %s%s", c.file, node.Line, strings.TrimPrefix(path.String(), "."), fmt.Sprintf(format, args...))
}

func (c *converter) mismatch(node *yaml.Node, want string) error {
	switch {
	case node.Kind == yaml.MappingNode:
		return c.errorf(node, "expected %s, got an object", want)
	case node.Kind == yaml.SequenceNode:
		return c.errorf(node, "expected %s, got a list", want)
	case node.ShortTag() == textTag:
		return c.errorf(node, "expected %s, got the text %.60q", want, node.Value)
	default:
		return c.errorf(node, "expected %s, got %.60q", want, node.Value)
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// value writes a node as type t, which is nil for "whatever it is".
func (c *converter) value(node *yaml.Node, t reflect.Type, depth int) error {
	node = resolve(node)
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case depth > maxDepth:
		return c.errorf(node, "nested more than %d deep", maxDepth)
	case len(c.out) > MaxBytes:
		return c.errorf(node, "aliases expand to over the limit of %d MiB", MaxBytes>>20)
	case node.ShortTag() == nullTag:
		c.out = append(c.out, "null"...)
		return nil
	case t == nil || t.Kind() == reflect.Interface:
		return c.untyped(node, depth)
	case t == reflect.TypeFor[time.Time]():
		return c.instant(node)
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return c.custom(node, t, depth)
	}

	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return c.object(node, t, depth)
	case t.Kind() == reflect.String, t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return c.text(node)
	case t.Kind() == reflect.Slice:
		return c.list(node, t.Elem(), depth)
	case t.Kind() == reflect.Bool:
		return c.boolean(node)
	case zero.CanInt():
		return c.integer(node, zero)
	case zero.CanFloat():
		return c.number(node)
	default:
		return c.untyped(node, depth)
	}
}

func (c *converter) untyped(node *yaml.Node, depth int) error {
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.MappingNode:
		return c.object(node, nil, depth)
	case node.Kind == yaml.SequenceNode:
		return c.list(node, nil, depth)
	case tag == boolTag, c.oldBooleans && node.Style == 0 && IsOldBoolean(node.Value):
		return c.boolean(node)
	case tag == intTag, tag == floatTag:
		return c.number(node)
	default:
		return c.text(node)
	}
}

// custom writes a type that decodes itself, and tries that at once, while the
// line is still known.
func (c *converter) custom(node *yaml.Node, t reflect.Type, depth int) error {
	start := len(c.out)
	if err := c.untyped(node, depth); err != nil {
		return err
	}
	if err := json.Unmarshal(c.out[start:], reflect.New(t).Interface()); err != nil {
		return c.errorf(node, "%v", err)
	}
	return nil
}

// instant writes a time. It takes the variations on RFC 3339 that date(1) and
// other languages print, but none without a zone, which would be a guess.
func (c *converter) instant(node *yaml.Node) error {
	spelt := strings.Replace(strings.ToUpper(node.Value), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if parsed, err := time.Parse(layout, spelt); err == nil {
			c.out = strconv.AppendQuote(c.out, parsed.Format(time.RFC3339Nano))
			return nil
		}
	}
	return c.mismatch(node, "an RFC 3339 time with a zone, such as 2026-01-02T15:04:05Z")
}

func (c *converter) text(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return c.mismatch(node, "text")
	}
	quoted, err := json.Marshal(node.Value)
	c.out = append(c.out, quoted...)
	return err
}

// IsOldBoolean reports whether a word without quotes is a boolean to kubectl, which
// reads YAML 1.1, though it is text in YAML 1.2.
func IsOldBoolean(word string) bool {
	switch word {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return true
	}
	return false
}

func (c *converter) boolean(node *yaml.Node) error {
	var value bool
	if node.Decode(&value) != nil {
		return c.mismatch(node, "true or false")
	}
	c.out = strconv.AppendBool(c.out, value)
	return nil
}

// numeral returns a number as JSON spells it. One that JSON can read keeps its
// digits, however many there are.
func numeral(node *yaml.Node) (string, bool) {
	if tag := node.ShortTag(); tag != intTag && tag != floatTag {
		return "", false
	}
	if json.Valid([]byte(node.Value)) {
		return node.Value, true
	}
	var value any
	if node.Decode(&value) != nil {
		return "", false
	}
	spelt, err := json.Marshal(value)
	return string(spelt), err == nil
}

func (c *converter) number(node *yaml.Node) error {
	spelt, ok := numeral(node)
	if !ok {
		return c.mismatch(node, "a finite number")
	}
	c.out = append(c.out, spelt...)
	return nil
}

func (c *converter) integer(node *yaml.Node, zero reflect.Value) error {
	spelt, _ := numeral(node)
	value, err := strconv.ParseInt(spelt, 10, 64)
	if err != nil {
		f, err := strconv.ParseFloat(spelt, 64)
		if err != nil || f != math.Trunc(f) {
			return c.mismatch(node, "a whole number")
		}
		if math.Abs(f) > 1<<53 {
			return c.errorf(node, "%.60s is out of range", spelt)
		}
		value = int64(f)
	}
	if zero.OverflowInt(value) {
		return c.errorf(node, "%d is out of range", value)
	}
	c.out = strconv.AppendInt(c.out, value, 10)
	return nil
}

func (c *converter) child(step any, node *yaml.Node, t reflect.Type, depth int) error {
	c.path = append(c.path, step)
	err := c.value(node, t, depth+1)
	c.path = c.path[:len(c.path)-1]
	return err
}

func (c *converter) list(node *yaml.Node, element reflect.Type, depth int) error {
	if node.Kind != yaml.SequenceNode {
		return c.mismatch(node, "a list")
	}
	c.out = append(c.out, '[')
	for i, child := range node.Content {
		if i > 0 {
			c.out = append(c.out, ',')
		}
		if err := c.child(i, child, element, depth); err != nil {
			return err
		}
	}
	c.out = append(c.out, ']')
	return nil
}

func (c *converter) object(node *yaml.Node, t reflect.Type, depth int) error {
	entries, err := c.entries(node, depth)
	if err != nil {
		return err
	}
	c.out = append(c.out, '{')
	for i, entry := range entries {
		name := entry.key.Value
		var field reflect.Type
		if t != nil && t.Kind() == reflect.Map {
			field = t.Elem()
		} else if t != nil {
			if field = fieldsOf(t)[name]; field == nil {
				return c.errorf(entry.key, "unknown field %.80q%s", name, suggest(name, fieldsOf(t)))
			}
		}
		if i > 0 {
			c.out = append(c.out, ',')
		}
		if err := c.text(entry.key); err != nil {
			return err
		}
		c.out = append(c.out, ':')
		if err := c.child(name, entry.value, field, depth); err != nil {
			return err
		}
	}
	c.out = append(c.out, '}')
	return nil
}

type entry struct{ key, value *yaml.Node }

// maxMerged bounds the work of merge keys, which can multiply without adding
// to the output.
const maxMerged = 1 << 20

// entries lists an object's own fields, and then those that it takes over
// through YAML's merge key.
func (c *converter) entries(node *yaml.Node, depth int) ([]entry, error) {
	if node.Kind != yaml.MappingNode {
		return nil, c.mismatch(node, "an object")
	}
	if depth > maxDepth || c.merged > maxMerged {
		return nil, c.errorf(node, "merge keys form a loop or take over more than %d fields", maxMerged)
	}
	var entries []entry
	var bases []*yaml.Node
	lines := map[string]int{}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := resolve(node.Content[i]), resolve(node.Content[i+1])
		switch first, repeated := lines[key.Value]; {
		case key.ShortTag() == mergeTag && value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		case key.ShortTag() == mergeTag:
			bases = append(bases, value)
		case key.Kind == yaml.MappingNode && node.Style == yaml.FlowStyle:
			return nil, c.errorf(key, renderFirst)
		case repeated:
			return nil, c.errorf(key, "field %.80q is already set on line %d", key.Value, first)
		default:
			lines[key.Value] = key.Line
			entries = append(entries, entry{key, value})
		}
	}
	for _, base := range bases {
		inherited, err := c.entries(resolve(base), depth+1)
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
