package userfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	boolTag  = "!!bool"
	intTag   = "!!int"
	floatTag = "!!float"
	textTag  = "!!str"
	mergeTag = "!!merge"

	// maxDepth is far beyond any manifest, and stops aliases that form a loop.
	maxDepth = 200
)

const renderFirst = "{{ … }} is a template; render the file first, as with helm template"

// parse returns the root of each document.
//
// JSON gets a parser of its own, as YAML's refuses some of it: tabs, escaped
// surrogate pairs and one value after another, which is what jq prints.
func parse(content []byte) ([]*yaml.Node, error) {
	start := bytes.TrimSpace(content)
	if !bytes.HasPrefix(start, []byte("{")) && !bytes.HasPrefix(start, []byte("[")) {
		return parseYAML(content)
	}
	roots, jsonErr := parseJSON(content)
	if jsonErr == nil {
		return roots, nil
	}
	roots, err := parseYAML(content)
	if err != nil && bytes.HasPrefix(bytes.TrimLeft(start, "{[ \t\n"), []byte(`"`)) {
		return nil, jsonErr // it was meant as JSON
	}
	return roots, err
}

func parseYAML(content []byte) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return roots, nil
		case err != nil:
			return nil, fmt.Errorf("not valid YAML: %s%s", strings.TrimPrefix(err.Error(), "yaml: "), hint(content))
		}
		roots = append(roots, document.Content...)
	}
}

// hint guesses at a cause that the parser's message hides, and that is hard to
// see in an editor or comes from pasting.
func hint(content []byte) string {
	for _, sign := range []struct{ pattern, advice string }{
		{`(?m)^\s*` + "```", "remove the Markdown code fence"},
		{`(?m)^\s*/[/*]`, "a comment starts with #, and JSON has none"},
		{`(?m)^\s*\{\{`, renderFirst},
		{`\x{a0}`, "replace the no-break space with a plain one"},
		{`(?m)^ *\t`, "YAML is indented with spaces, not tabs"},
	} {
		if at := regexp.MustCompile(sign.pattern).FindIndex(content); at != nil {
			return fmt.Sprintf(" (see line %d: %s)", 1+bytes.Count(content[:at[1]], []byte("\n")), sign.advice)
		}
	}
	return ""
}

// jsonParser builds YAML's tree from JSON, so that one decoder serves both.
type jsonParser struct {
	*json.Decoder
	content      []byte
	offset, line int
}

func parseJSON(content []byte) ([]*yaml.Node, error) {
	content = bytes.TrimRight(content, " \t\n")
	p := &jsonParser{Decoder: json.NewDecoder(bytes.NewReader(content)), content: content, line: 1}
	p.UseNumber()
	var roots []*yaml.Node
	for int(p.InputOffset()) < len(content) {
		root, err := p.value(0)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errors.New("not valid JSON: the file ends too early")
		} else if err != nil {
			return nil, fmt.Errorf("not valid JSON: line %d: %w", p.currentLine(), err)
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) currentLine() int {
	offset := int(p.InputOffset())
	p.line += bytes.Count(p.content[p.offset:offset], []byte("\n"))
	p.offset = offset
	return p.line
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	}
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag, Line: p.currentLine()}
	switch token := token.(type) {
	case string:
		node.Tag, node.Value, node.Style = textTag, token, yaml.DoubleQuotedStyle
	case bool:
		node.Tag, node.Value = boolTag, strconv.FormatBool(token)
	case json.Number:
		node.Tag, node.Value = floatTag, token.String()
	case json.Delim:
		node.Kind, node.Tag = yaml.SequenceNode, ""
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.More() {
			child, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		if _, err := p.Token(); err != nil {
			return nil, err
		}
	}
	return node, nil
}
