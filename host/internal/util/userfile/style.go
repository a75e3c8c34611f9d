package userfile

import (
	"bytes"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML writes a JSON value as a user would write it in YAML, with its fields
// in their order and a line for each element of a list of objects.
func YAML(value []byte) ([]byte, error) {
	node, err := styled(value, 0)
	if err != nil {
		return nil, err
	}
	return EncodeYAML(node, false)
}

// styled returns the tree of a JSON value that lies that deep in its document.
func styled(value []byte, depth int) (*yaml.Node, error) {
	roots, err := parse(value)
	if len(roots) != 1 {
		return nil, errors.Join(errors.New("expected one JSON value"), err)
	}
	style(roots[0], depth)
	return roots[0], nil
}

// blockDepth is how many levels of a document get a line for each field.
const blockDepth = 2

// style takes away the braces and quotes of JSON where they are not needed. The
// encoder quotes text that would read as another type.
func style(node *yaml.Node, depth int) {
	plainText := node.Kind == yaml.ScalarNode && node.Value != "<<" &&
		!strings.ContainsFunc(node.Value, func(r rune) bool { return r < ' ' || r > '~' })
	table := depth == blockDepth && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
	if plainText || table || (node.Kind != yaml.ScalarNode && depth < blockDepth) {
		node.Style = 0
	}
	for _, child := range node.Content {
		style(child, depth+1)
	}
}

// EncodeYAML writes a tree, indented as kubectl does it, and after "---" if separated.
func EncodeYAML(node *yaml.Node, separated bool) ([]byte, error) {
	var out bytes.Buffer
	if separated {
		out.WriteString("---\n")
	}
	untagMergeKeys(node)
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(node), encoder.Close())
	return out.Bytes(), err
}

// untagMergeKeys keeps the encoder from writing "!!merge <<" for "<<".
func untagMergeKeys(node *yaml.Node) {
	if node.Tag == mergeTag {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untagMergeKeys(child)
	}
}
