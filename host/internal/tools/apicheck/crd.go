package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// definition is the part of a CRD that clients depend on.
type definition struct {
	Spec struct {
		Group, Scope string
		Names        facts
		Versions     []struct {
			Name             string
			Served           bool
			SelectableFields any
			Subresources     map[string]facts
			Schema           struct{ OpenAPIV3Schema map[string]any }
		}
	}
}

// crdSurface reads a stream of CRDs. Below each kind are its served versions, and
// below those the fields.
func crdSurface(stream []byte) (*node, error) {
	root := newNode(nil)
	for decoder := yaml.NewDecoder(bytes.NewReader(stream)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		var crd definition
		if err == nil {
			err = json.Unmarshal([]byte(spell(document)), &crd)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the CRDs: %w", err)
		}
		kind := root.add(fmt.Sprint(crd.Spec.Names["kind"]), crd.Spec.Names)
		kind.facts["group"], kind.facts["scope"] = crd.Spec.Group, crd.Spec.Scope
		for _, v := range crd.Spec.Versions {
			if !v.Served {
				continue
			}
			version := addSchema(kind, v.Name, v.Schema.OpenAPIV3Schema)
			if v.SelectableFields != nil {
				version.facts["selectableFields"] = v.SelectableFields
			}
			for name, paths := range v.Subresources {
				version.add("/"+name, paths)
			}
		}
	}
}

// addSchema calls the items of a list "[]" and the values of a map "*".
func addSchema(parent *node, name string, schema map[string]any) *node {
	n := parent.add(name, facts{})
	for keyword, value := range schema {
		inner, isObject := value.(map[string]any)
		switch {
		case keyword == "description":
		case keyword == "x-kubernetes-validations":
			// A new field often changes its parent's rules, and no program can tell
			// whether that narrows them.
		case keyword == "properties":
			for field, property := range inner {
				addSchema(n, field, property.(map[string]any))
			}
		case keyword == "items":
			addSchema(n, "[]", inner)
		case keyword == "additionalProperties" && isObject:
			addSchema(n, "*", inner)
		default:
			n.facts[keyword] = value
		}
	}
	return n
}
