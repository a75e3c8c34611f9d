package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A node is a part of the CRDs that users can name: a kind, a version or a field.
// Its children's names have no spaces.
type node struct {
	facts    facts
	children map[string]*node
}

// facts say what a node is. Values have the types that encoding/json decodes to.
type facts map[string]any

func newNode(f facts) *node { return &node{facts: f, children: map[string]*node{}} }

// add returns the new child.
func (n *node) add(name string, f facts) *node {
	n.children[name] = newNode(f)
	return n.children[name]
}

// baseline has a line for each node below n: a tab for each level, its name and its facts.
func (n *node) baseline() ([]byte, error) {
	out := bytes.NewBufferString(header)
	n.write(out, "")
	return out.Bytes(), nil
}

func (n *node) write(out *bytes.Buffer, indent string) {
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		child := n.children[name]
		out.WriteString(indent + name)
		if len(child.facts) > 0 {
			out.WriteString(" " + spell(child.facts))
		}
		out.WriteByte('\n')
		child.write(out, indent+"\t")
	}
}

func spell(value any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // Facts come from JSON.
	}
	return strings.TrimSpace(out.String())
}

// parse is the reverse of baseline.
func parse(text string) (*node, error) {
	parents := []*node{newNode(nil)}
	for i, line := range strings.Split(text, "\n") {
		name, encoded, hasFacts := strings.Cut(strings.TrimSpace(line), " ")
		if name == "" || name == "#" {
			continue
		}
		depth := len(line) - len(strings.TrimLeft(line, "\t"))
		var f facts
		if depth >= len(parents) || hasFacts && json.Unmarshal([]byte(encoded), &f) != nil {
			return nil, fmt.Errorf("line %d is damaged; restore the file", i+1)
		}
		parents = append(parents[:depth+1], parents[depth].add(name, f))
	}
	if len(parents[0].children) == 0 {
		return nil, errEmpty
	}
	return parents[0], nil
}
