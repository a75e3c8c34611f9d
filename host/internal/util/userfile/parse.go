package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	textTag  = "!!str"
	mergeTag = "!!merge"
)

const renderFirst = "{{ … }} is a template; render the file first, as with helm template"

// opensWithQuote matches text whose first word is in brackets and quotes, as in JSON.
var opensWithQuote = regexp.MustCompile(`^\s*[{[][\s{[]*"`)

// parse returns the root of each document.
func parse(content []byte) ([]*yaml.Node, error) {
	list, jsonErr := jsonAsYAML(content)
	if jsonErr == nil {
		content = list
	}
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil && jsonErr != nil && opensWithQuote.Match(content):
			return nil, jsonErr // YAML's error has the line of the bracket, not that of the mistake.
		case err != nil:
			return nil, fmt.Errorf("not valid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), hint(content))
		case jsonErr == nil:
			return document.Content[0].Content, nil
		}
		roots = append(roots, document.Content...)
	}
}

// jsonString includes the colon after a key.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?`)

// jsonAsYAML turns JSON into a YAML list of its values, each on the line where it was.
//
// The YAML parser takes most JSON as it is, but not one value after another, which
// jq prints, nor an escaped surrogate pair, which Python writes for an emoji, nor
// a key of over 1,024 characters, unless a question mark comes before it.
func jsonAsYAML(content []byte) ([]byte, error) {
	list := []byte("[")
	for decoder := json.NewDecoder(bytes.NewReader(content)); ; {
		start := decoder.InputOffset()
		err := decoder.Decode(new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("not valid JSON: line %d: %w", lastLine(content[:max(0, syntax.Offset-1)]), err)
		} else if errors.Is(err, io.EOF) {
			return jsonString.ReplaceAllFunc(append(list, ']'), requote), nil
		} else if err != nil {
			return nil, errors.New("not valid JSON: the file ends too early")
		}
		list = fmt.Appendf(list, "%s,", content[start:decoder.InputOffset()])
	}
}

// requote writes a match of jsonString with Go's escapes, which are also YAML's.
func requote(match []byte) []byte {
	quoted, isKey := bytes.CutSuffix(match, []byte(":"))
	var text string
	_ = json.Unmarshal(quoted, &text) // The whole file is known to be valid.
	if isKey {
		return fmt.Appendf(nil, "? %q:", text)
	}
	return fmt.Appendf(nil, "%q", text)
}

// hint names a likely cause that the parser's message hides, and that is hard to
// see in an editor or comes from pasting.
func hint(content []byte) string {
	for _, sign := range []struct{ pattern, advice string }{
		{`\x00`, "this is not text in UTF-8, or in UTF-16 with a byte order mark"},
		{`(?m)^\s*` + "```", "remove the Markdown code fence"},
		{`(?m)^\s*/[/*]`, "a comment starts with #, and JSON has none"},
		{`(?m)^\s*\{\{`, renderFirst},
		{`\x{a0}`, "replace the no-break space with a plain one"},
		{`(?m)^ *\t`, "YAML is indented with spaces, not tabs"},
	} {
		if at := regexp.MustCompile(sign.pattern).FindIndex(content); at != nil {
			return fmt.Sprintf(" (see line %d: %s)", lastLine(content[:at[1]]), sign.advice)
		}
	}
	return ""
}
