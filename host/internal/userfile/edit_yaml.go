package userfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// editor changes YAML by replacing lines. Encoding the tree again would reflow
// the whole file and move or drop comments.
type editor struct {
	lines   []string
	splices []splice
	err     error
}

// splice replaces lines[from:to].
type splice struct {
	from, to int
	text     string
}

var documentMarker = regexp.MustCompile(`^(---|\.\.\.)\s`)

func editYAML(content []byte, documents []Document, changes []Change) ([]byte, error) {
	e := &editor{lines: slices.Collect(strings.Lines(strings.TrimSuffix(string(content), "\n") + "\n"))}
	// The parser counts these as line ends too, and then its numbers are not ours.
	if bytes.ContainsAny(content, "\u0085\u2028\u2029") {
		return nil, errors.New(`the file has a Unicode line separator; write it as an escape, such as "\u2028"`)
	}
	for i, document := range documents {
		var wanted []entry
		for _, change := range changesTo(i, changes) {
			field := entry{key: &yaml.Node{Kind: yaml.ScalarNode, Tag: textTag, Value: change.Field}}
			if change.Value != nil {
				var err error
				if field.value, err = styled(change.Value, 1); err != nil {
					return nil, err
				}
			}
			wanted = append(wanted, field)
		}
		if len(wanted) > 0 {
			e.document(document.root, wanted)
		}
	}

	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Compare(a.from, b.from) })
	var out []string
	copied := 0
	for _, s := range e.splices {
		out, copied = append(append(out, e.lines[copied:s.from]...), s.text), s.to
	}
	return []byte(strings.Join(append(out, e.lines[copied:]...), "")), e.err
}

func (e *editor) document(root *yaml.Node, wanted []entry) {
	end := root.Line
	for end < len(e.lines) && !documentMarker.MatchString(e.lines[end]) {
		end++
	}
	switch {
	case root.Kind != yaml.MappingNode:
		e.err = errors.New("the document is not an object")
	case isBlock(root):
		e.block(root, end, wanted)
	default:
		// The fields of {a: 1, b: 2} have no lines of their own, so it is all rewritten.
		fields := pairs(root)
		for _, field := range wanted {
			if at := indexOf(fields, field.key.Value); at >= 0 {
				fields[at] = field
			} else {
				fields = append(fields, field)
			}
		}
		from := root.Line - 1
		if documentMarker.MatchString(e.lines[from]) {
			e.splices = append(e.splices, splice{from, from, "---\n"})
		}
		e.replace(from, e.contentEnd(from, end), "", fields...)
	}
}

// block changes the fields of a mapping that ends before line end.
func (e *editor) block(node *yaml.Node, end int, wanted []entry) {
	fields := pairs(node)
	first := e.lines[fields[0].key.Line-1]
	indent := first[:len(first)-len(strings.TrimLeft(first, " "))]
	var added []entry
	for _, field := range wanted {
		at := indexOf(fields, field.key.Value)
		if at < 0 {
			added = append(added, field)
			continue
		}
		old, from, to := fields[at].value, fields[at].key.Line-1, end
		if at+1 < len(fields) {
			to = fields[at+1].key.Line - 1
		}
		to = e.contentEnd(from, to)
		switch {
		case field.value != nil && sameValue(old, field.value):
		case field.value != nil && isBlock(old) && field.value.Kind == yaml.MappingNode && len(field.value.Content) > 0:
			inner := pairs(field.value)
			for _, had := range pairs(old) {
				if indexOf(inner, had.key.Value) < 0 {
					inner = append(inner, entry{key: had.key})
				}
			}
			e.block(old, to, inner)
		default:
			if field.value != nil && old.Style&yaml.FlowStyle != 0 && field.value.Kind != yaml.ScalarNode {
				field.value.Style = yaml.FlowStyle
			}
			e.replace(from, to, indent, field)
		}
	}
	last := e.contentEnd(fields[len(fields)-1].key.Line-1, end)
	e.replace(last, last, indent, added...)
}

// contentEnd leaves the blank lines and comments at the end out of a range.
func (e *editor) contentEnd(from, to int) int {
	for ; to > from+1; to-- {
		if line := strings.TrimSpace(e.lines[to-1]); line != "" && line[0] != '#' {
			break
		}
	}
	return to
}

// replace puts the fields that have a value in place of some lines, below the
// comments that those lines had.
func (e *editor) replace(from, to int, indent string, fields ...entry) {
	var text strings.Builder
	for _, line := range e.lines[from:to] {
		if comment := commentOf(line); comment != "" {
			text.WriteString(indent + comment)
		}
	}
	for _, field := range fields {
		if field.value == nil {
			continue
		}
		node := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{field.key, field.value}}
		dropComments(node)
		encoded, err := EncodeYAML(node)
		e.err = cmp.Or(e.err, err)
		for line := range strings.Lines(string(encoded)) {
			text.WriteString(indent + line)
		}
	}
	e.splices = append(e.splices, splice{from, to, text.String()})
}

// quotedOrComment matches a quoted scalar, or else captures a comment.
var quotedOrComment = regexp.MustCompile(`(?:^|[:,\[{-])\s*(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')|(?:^|\s)(#.*\n)`)

func commentOf(line string) string {
	for _, match := range quotedOrComment.FindAllStringSubmatch(line, -1) {
		if match[1] != "" {
			return match[1]
		}
	}
	return ""
}

func dropComments(node *yaml.Node) {
	node.HeadComment, node.LineComment, node.FootComment = "", "", ""
	for _, child := range node.Content {
		dropComments(child)
	}
}

func isBlock(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0 && len(node.Content) > 0
}

// pairs lists a mapping's fields as they are written.
func pairs(node *yaml.Node) []entry {
	var fields []entry
	for pair := range slices.Chunk(node.Content, 2) {
		fields = append(fields, entry{pair[0], pair[1]})
	}
	return fields
}

func indexOf(fields []entry, name string) int {
	return slices.IndexFunc(fields, func(field entry) bool { return field.key.Value == name })
}

func sameValue(a, b *yaml.Node) bool {
	var values [2]any
	for i, node := range []*yaml.Node{a, b} {
		data, err := Document{root: node}.JSON()
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err != nil || decoder.Decode(&values[i]) != nil {
			return false
		}
	}
	return reflect.DeepEqual(values[0], values[1])
}
