package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Change sets a top-level field of a document.
type Change struct {
	// Field also takes the place of the field named Replaces, if there is one.
	Field, Replaces string
	Value           json.RawMessage
}

// Edit changes the result of Text. The keys of changes count documents from 0, as in
// the result of Parse. A YAML document that changes keeps its comments, but is
// indented anew and loses its blank lines. A JSON file is indented anew as a whole.
//
// Edit does not follow YAML aliases, through which a change may reach other
// places or leave one dangling, so read the result before saving it.
func Edit(content []byte, changes map[int]Change) ([]byte, error) {
	if _, err := jsonAsYAML(content); err == nil {
		return editJSON(content, changes)
	}
	var out []byte
	index := 0
	for _, text := range Split(content) {
		var document yaml.Node
		err := yaml.Unmarshal(text, &document)
		if err == nil && (document.IsZero() || document.Content[0].ShortTag() == nullTag) {
			out = append(out, text...)
			continue
		}
		if change, found := changes[index]; found {
			if err != nil {
				return nil, err
			}
			err = change.apply(document.Content[0])
			edited, encodeErr := EncodeYAML(&document, HasSeparator(text))
			if err := errors.Join(err, encodeErr); err != nil {
				return nil, err
			}
			text = edited
		}
		out = append(out, text...)
		index++
	}
	return out, nil
}

func editJSON(content []byte, changes map[int]Change) ([]byte, error) {
	var out bytes.Buffer
	documents, err := Parse("", content)
	for i, document := range documents {
		if change, found := changes[i]; found {
			err = errors.Join(err, change.apply(document.root))
		}
		data, convertErr := document.JSON()
		err = errors.Join(err, convertErr, json.Indent(&out, append(data, '\n'), "", "  "))
	}
	return out.Bytes(), err
}

func (c Change) apply(root *yaml.Node) error {
	value, err := styled(c.Value, 1)
	if err != nil {
		return err
	}
	key := &yaml.Node{Kind: yaml.ScalarNode, Value: c.Field}
	at := len(root.Content)
	for _, name := range []string{c.Field, c.Replaces} {
		if i := KeyIndex(root, name); i >= 0 {
			value.Style |= root.Content[i+1].Style & yaml.FlowStyle
			copyComments(root.Content[i], key, value)
			copyComments(root.Content[i+1], key, value)
			root.Content, at = slices.Delete(root.Content, i, i+2), min(at, i)
		}
	}
	root.Content, root.Style = slices.Insert(root.Content, at, key, value), 0
	return nil
}

// copyComments puts the comments of an old tree around the key that replaces it. Those
// of an inner field go to the same field of the new value, if that has its own line.
func copyComments(old, key, value *yaml.Node) {
	for _, comment := range []string{old.HeadComment, old.LineComment} {
		key.HeadComment = strings.TrimSpace(key.HeadComment + "\n" + comment)
	}
	for i, child := range old.Content {
		if at := KeyIndex(value, old.Content[i-i%2].Value); at >= 0 && value.Style == 0 {
			copyComments(child, value.Content[at], value.Content[at+1])
		} else {
			copyComments(child, key, nil)
		}
	}
	key.FootComment = strings.TrimSpace(key.FootComment + "\n" + old.FootComment)
}

// KeyIndex returns where a mapping has the key, or -1. Its value comes next.
func KeyIndex(mapping *yaml.Node, key string) int {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// separator starts a YAML document. At the start of a line it can be nothing else.
var separator = regexp.MustCompile(`(?m)^---(\s|$)`)

// HasSeparator reports whether YAML has a line that starts a document.
func HasSeparator(text []byte) bool { return separator.Match(text) }

// Split cuts YAML before each line that starts a document.
func Split(content []byte) (texts [][]byte) {
	start := 0
	for _, at := range separator.FindAllIndex(content, -1) {
		texts, start = append(texts, content[start:at[0]]), at[0]
	}
	return append(texts, content[start:])
}
