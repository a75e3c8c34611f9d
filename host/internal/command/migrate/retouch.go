package migrate

import (
	"bytes"
	"encoding/json"
	"reflect"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/host/internal/util/userfile"
)

// piece is the text of one document, or text between documents.
type piece struct {
	// bytes is nil for a document whose text is not worth keeping.
	bytes       []byte
	holdsObject bool
}

// split cuts a file at its separators. JSON has no comments to keep, and is
// written out as YAML.
func split(name string, content []byte, documents int) []piece {
	var pieces []piece
	found := 0
	for _, text := range userfile.Split(content) {
		parsed, _ := userfile.Parse(name, text)
		if len(parsed) == 1 {
			found++
		}
		if len(parsed) == 1 && json.Valid(bytes.TrimPrefix(text, []byte("---"))) {
			text = nil
		}
		pieces = append(pieces, piece{text, len(parsed) == 1})
	}
	if found == documents {
		return pieces
	}
	pieces = make([]piece, documents)
	for i := range pieces {
		pieces[i].holdsObject = true
	}
	return pieces
}

// retouch migrates one document's text, keeping its comments and, if only values
// change, every other byte. It reports whether the result means the same as want.
func retouch(text []byte, file scope, want *yaml.Node) ([]byte, bool) {
	var document yaml.Node
	if yaml.Unmarshal(text, &document) != nil || len(document.Content) != 1 {
		return nil, false
	}
	r := &rewriter{scope: file}
	r.document(document.Content[0])
	if out := substitute(text, r.values); !r.reshaped && means(out, want) {
		return out, true
	}
	out, err := userfile.EncodeYAML(&document, userfile.HasSeparator(text))
	return out, err == nil && means(out, want)
}

// substitute puts new values in place of old ones, each on its own line.
func substitute(text []byte, values []valueChange) []byte {
	lines := bytes.SplitAfter(text, []byte("\n"))
	for _, v := range values {
		if v.line >= 1 && v.line <= len(lines) {
			lines[v.line-1] = bytes.Replace(lines[v.line-1], []byte(v.from), []byte(v.to), 1)
		}
	}
	return bytes.Join(lines, nil)
}

func means(text []byte, want *yaml.Node) bool {
	documents, err := userfile.Parse("", text)
	if err != nil || len(documents) != 1 {
		return false
	}
	tree, err := plainTree(documents[0])
	var got, wanted any
	return err == nil && tree.Decode(&got) == nil && want.Decode(&wanted) == nil && reflect.DeepEqual(got, wanted)
}
