package userfile

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Change sets a top-level field of a document.
type Change struct {
	// Document counts from 0, as in the result of Parse.
	Document int
	Field    string
	// Value is JSON, or nil to remove the field.
	Value json.RawMessage
}

// Edit returns a file's content with the changes made. It keeps the encoding,
// the line endings and every comment, and in block-style YAML every line that
// it need not change.
//
// It does not follow YAML aliases, through which a change may reach other
// places or leave one dangling, so read the result before saving it.
func Edit(name string, data []byte, changes []Change) ([]byte, error) {
	documents, err := Parse(name, data)
	if err != nil {
		return nil, err
	}
	content, err := toUTF8(data)
	if err != nil {
		return nil, err
	}
	if _, notJSON := parseJSON(content); notJSON == nil {
		content, err = editJSON(content, changes)
	} else {
		content, err = editYAML(content, documents, changes)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return encodeLike(data, content)
}

func changesTo(document int, changes []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Document != document })
}
