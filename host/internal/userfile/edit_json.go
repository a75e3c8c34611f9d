package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

func editJSON(content []byte, changes []Change) ([]byte, error) {
	var out []byte
	decoder := json.NewDecoder(bytes.NewReader(content))
	for document, copied := 0, 0; ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return append(out, content[copied:]...), nil
		} else if err != nil {
			return nil, err
		}
		if string(raw) == "null" {
			continue // Parse leaves it out
		}
		if own := changesTo(document, changes); len(own) > 0 {
			edited, err := editObject(raw, own)
			if err != nil {
				return nil, err
			}
			end := int(decoder.InputOffset())
			out, copied = append(append(out, content[copied:end-len(raw)]...), edited...), end
		}
		document++
	}
}

// editObject lays out an object's fields anew, with the text of their values as
// it was.
func editObject(object []byte, changes []Change) (string, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if token, err := decoder.Token(); err != nil || token != json.Delim('{') {
		return "", errors.New("the document is not an object")
	}
	var fields []Change
	for decoder.More() {
		name, err := decoder.Token()
		field := Change{Field: fmt.Sprint(name)}
		if err := errors.Join(err, decoder.Decode(&field.Value)); err != nil {
			return "", err
		}
		fields = append(fields, field)
	}

	// What follows the brace shows how the object is indented, if it is.
	space := string(object[1 : len(object)-len(bytes.TrimLeft(object[1:], " \t\n"))])
	_, indent, indented := strings.Cut(space, "\n")
	for _, change := range changes {
		if indented && change.Value != nil {
			var value bytes.Buffer
			if err := json.Indent(&value, change.Value, indent, indent); err != nil {
				return "", err
			}
			change.Value = value.Bytes()
		}
		if at := slices.IndexFunc(fields, func(f Change) bool { return f.Field == change.Field }); at >= 0 {
			fields[at] = change
		} else {
			fields = append(fields, change)
		}
	}
	var texts []string
	for _, field := range fields {
		name, err := json.Marshal(field.Field)
		if err != nil {
			return "", err
		}
		if field.Value != nil {
			texts = append(texts, fmt.Sprintf("%s: %s", name, field.Value))
		}
	}
	if indented {
		return "{" + space + strings.Join(texts, ","+space) + "\n}", nil
	}
	return "{" + strings.Join(texts, ", ") + "}", nil
}
