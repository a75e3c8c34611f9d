package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// entry is one item of a rules file. Unlike a marker, it can span lines and
// reach into Kubernetes' own types.
type entry struct {
	// At lists dotted paths from the root, which is ".". "*" stands for the items
	// of a list or the values of a map.
	At []string `json:"at"`
	// Set holds schema keywords to set there, such as maxItems.
	Set json.RawMessage `json:"set"`
	// Fields adds fields there, for a Go type that does not describe them. Each value
	// is a kind and a dotted path, whose schema is copied without its rules.
	Fields map[string]string `json:"fields"`
	// Open saves room: it drops the schemas of all fields there but "name", and
	// lets any field pass.
	Open bool `json:"open"`
	// Include names another rules file, whose paths start there.
	Include string `json:"include"`
	// Rules are added to x-kubernetes-validations there.
	Rules []apiextensionsv1.ValidationRule `json:"rules"`
	// Define names parts of those rules, as CEL has no variables here. Names start
	// with "$", and a definition may use others. $percents is always defined.
	Define map[string]string `json:"define"`
}

// library has the schema of each kind, before any rules file is applied.
type library map[string]*schema

// find returns a copy of the schema at "KIND.FIELD.FIELD".
func (l library) find(path string) (*schema, error) {
	names := strings.Split(path, ".")
	s, ok := l[names[0]]
	for i := 1; ok && i < len(names); i++ {
		var property schema
		property, ok = s.Properties[names[i]]
		s = &property
	}
	if !ok {
		return nil, fmt.Errorf("there is no schema at %s", path)
	}
	return s.DeepCopy(), nil
}

// addRules applies a rules file to a schema, if the file exists.
func addRules(root *schema, file string, plain library) error {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var entries []entry
	if err := yaml.UnmarshalStrict(content, &entries); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	for _, e := range entries {
		for _, path := range e.At {
			names := strings.FieldsFunc(path, func(r rune) bool { return r == '.' })
			if err := e.apply(root, names, plain); err != nil {
				return fmt.Errorf("%s: %s: %w", file, path, err)
			}
		}
	}
	return nil
}

func (e entry) apply(s *schema, path []string, plain library) error {
	switch {
	case len(path) == 0 && e.Include != "":
		return addRules(s, filepath.Join("rules", "shared", e.Include), plain)
	case len(path) == 0 && e.Fields != nil:
		s.Properties = map[string]schema{}
		for name, from := range e.Fields {
			field, err := plain.find(from)
			if err != nil {
				return err
			}
			s.Properties[name] = *field
		}
		return nil
	case len(path) == 0 && e.Open:
		maps.DeleteFunc(s.Properties, func(name string, _ schema) bool { return name != "name" })
		s.XPreserveUnknownFields = new(true)
		return nil
	case len(path) == 0:
		for _, rule := range e.Rules {
			rule.Rule, rule.MessageExpression = e.expand(rule.Rule), e.expand(rule.MessageExpression)
			s.XValidations = append(s.XValidations, rule)
		}
		if e.Set == nil {
			return nil
		}
		return yaml.UnmarshalStrict(e.Set, s)
	case path[0] == "*" && s.Items != nil:
		return e.apply(s.Items.Schema, path[1:], plain)
	case path[0] == "*" && s.AdditionalProperties != nil:
		return e.apply(s.AdditionalProperties.Schema, path[1:], plain)
	}
	property, ok := s.Properties[path[0]]
	if !ok {
		return fmt.Errorf("there is no field %q", path[0])
	}
	err := e.apply(&property, path[1:], plain)
	s.Properties[path[0]] = property
	return err
}

var reference = regexp.MustCompile(`\$[a-zA-Z]+`)

// expand puts an expression on one line and spells out its definitions. It
// leaves an unknown name for the API server to refuse.
func (e entry) expand(expression string) string {
	return reference.ReplaceAllStringFunc(strings.Join(strings.Fields(expression), " "), func(name string) string {
		if definition, ok := e.Define[name]; ok {
			return "(" + e.expand(definition) + ")"
		}
		if name == "$percents" {
			return percents()
		}
		return name
	})
}

// percents returns a CEL map from "0%" … "100%" to 0 … 100. Kubernetes 1.32
// estimates the cost of any string function on an int-or-string as if the
// string were 3 MiB long, which exceeds the cost limit for any list of them. A
// map look-up is cheap.
func percents() string {
	pairs := make([]string, 101)
	for i := range pairs {
		pairs[i] = fmt.Sprintf("'%d%%':%d", i, i)
	}
	return "{" + strings.Join(pairs, ",") + "}"
}
