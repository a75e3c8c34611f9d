package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML writes a JSON value as a person would write it in YAML, with its fields
// in their order and a line for each element of a list of objects.
func YAML(value []byte) ([]byte, error) {
	node, err := styled(value, 0)
	if err != nil {
		return nil, err
	}
	return EncodeYAML(node)
}

// styled returns the tree of a JSON value that lies that deep in its document.
func styled(value []byte, depth int) (*yaml.Node, error) {
	roots, err := parseJSON(value)
	if err != nil {
		return nil, err
	}
	if len(roots) != 1 {
		return nil, fmt.Errorf("expected one JSON value, got %d", len(roots))
	}
	style(roots[0], depth)
	return roots[0], nil
}

// blockDepth is how many levels of a document get a line for each field.
const blockDepth = 2

func style(node *yaml.Node, depth int) {
	switch node.Tag {
	case textTag:
		if !strings.ContainsFunc(node.Value, func(r rune) bool { return r < ' ' || r > '~' }) && node.Value != "<<" {
			node.Style = 0 // the encoder quotes what would read as another type
		}
	case nullTag:
		node.Value = "null"
	case floatTag:
		node.Tag = ""
	case "":
		table := depth == blockDepth && node.Kind == yaml.SequenceNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
		if depth >= blockDepth && !table {
			node.Style = yaml.FlowStyle
		}
	}
	for _, child := range node.Content {
		style(child, depth+1)
	}
}

// EncodeYAML writes a tree, indented as kubectl does it.
func EncodeYAML(node *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return out.Bytes(), err
}
