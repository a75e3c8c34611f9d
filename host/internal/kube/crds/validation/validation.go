// Package validation checks an object against its CRD without a cluster, with
// the API server's own code.
package validation

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"tack.dev/tack/host/internal/kube/crds"
)

// Schemas returns the schema of each of Tack's kinds. They must not be modified.
var Schemas = sync.OnceValue(func() map[string]*apiextensionsv1.JSONSchemaProps {
	byKind := map[string]*apiextensionsv1.JSONSchemaProps{}
	for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(crds.YAML())); ; {
		var crd apiextensionsv1.CustomResourceDefinition
		if documents.Decode(&crd) != nil {
			return byKind
		}
		byKind[crd.Spec.Names.Kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
})

// validator is a kind's schema and rules, compiled.
type validator struct {
	structure *structuralschema.Structural
	schema    validation.SchemaValidator
	rules     *cel.Validator
}

// validators compile each kind once, when it is first needed.
var validators = sync.OnceValue(func() map[string]func() (*validator, error) {
	byKind := map[string]func() (*validator, error){}
	for kind, schema := range Schemas() {
		byKind[kind] = sync.OnceValues(func() (*validator, error) { return compile(schema) })
	}
	return byKind
})

func compile(versioned *apiextensionsv1.JSONSchemaProps) (*validator, error) {
	props := &apiextensions.JSONSchemaProps{}
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(versioned, props, nil)
	if err != nil {
		return nil, err
	}
	structure, err := structuralschema.NewStructural(props)
	if err != nil {
		return nil, err
	}
	schema, _, err := validation.NewSchemaValidator(props)
	if err != nil {
		return nil, err
	}
	return &validator{structure, schema, cel.NewValidator(structure, true, celconfig.PerCallLimit)}, nil
}

// Admit sets the defaults of an object of one of Tack's kinds, and returns the
// errors that its schema and rules find, sorted by field. The argument old is
// the admitted object that it replaces, or nil. Unknown fields and metadata are
// left to the caller.
func Admit(ctx context.Context, kind string, object, old map[string]any) (field.ErrorList, error) {
	compiled, ok := validators()[kind]
	if !ok {
		return nil, fmt.Errorf("there is no CRD for %s", kind)
	}
	v, err := compiled()
	if err != nil {
		return nil, err
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structure)
	defaulting.Default(object, v.structure)
	invalid := append(validation.ValidateCustomResource(nil, object, v.schema),
		listtype.ValidateListSetsAndMaps(nil, v.structure, object)...)
	if len(invalid) == 0 { // The rules assume the schema.
		var before any
		if old != nil {
			before = old
		}
		invalid, _ = v.rules.Validate(ctx, nil, v.structure, object, before, celconfig.RuntimeCELCostBudget)
	}
	slices.SortStableFunc(invalid, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	return invalid, nil
}
