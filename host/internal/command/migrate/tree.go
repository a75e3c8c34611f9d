package migrate

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/host/internal/util/userfile"
)

// get returns the node at a path, or nil if there is none or it is null.
func get(node *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		i := userfile.KeyIndex(node, key)
		if i < 0 {
			return nil
		}
		node = node.Content[i+1]
	}
	if node == nil || node.ShortTag() == "!!null" {
		return nil
	}
	return node
}

// value returns the scalar at a path, or "".
func value(node *yaml.Node, path ...string) string {
	node = get(node, path...)
	if node == nil {
		return ""
	}
	return node.Value
}

// items returns the elements of the list at a path.
func items(node *yaml.Node, path ...string) []*yaml.Node {
	node = get(node, path...)
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node.Content
}

// take removes a field from a mapping, and returns its key and value.
func take(mapping *yaml.Node, key string) []*yaml.Node {
	i := userfile.KeyIndex(mapping, key)
	if i < 0 {
		return nil
	}
	field := slices.Clone(mapping.Content[i : i+2])
	mapping.Content = slices.Delete(mapping.Content, i, i+2)
	return field
}

// ensure returns the mapping at a path, making what is missing or null. It returns nil if something other than a
// mapping is in the way.
func ensure(node *yaml.Node, path ...string) *yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	if len(path) == 0 {
		return node
	}
	next := get(node, path[0])
	if next == nil {
		take(node, path[0])
		next = &yaml.Node{Kind: yaml.MappingNode}
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: path[0]}, next)
	}
	return ensure(next, path[1:]...)
}

// plainTree returns a document as kubectl reads it, without aliases, comments or style.
func plainTree(document userfile.Document) (*yaml.Node, error) {
	data, err := document.KubectlJSON()
	if err != nil {
		return nil, err
	}
	var tree yaml.Node
	if err := yaml.Unmarshal(data, &tree); err != nil {
		return nil, fmt.Errorf("%s: %w", document.Position(), err)
	}
	unstyle(&tree)
	return tree.Content[0], nil
}

// unstyle keeps only the quotes that kubectl needs and the encoder would not add.
func unstyle(node *yaml.Node) {
	if !userfile.IsOldBoolean(node.Value) {
		node.Style = 0
	}
	for _, child := range node.Content {
		unstyle(child)
	}
}
