package main

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// quantityPattern is Kubernetes' own pattern with a limit on the length of the
// exponent, because parsing "1e-999999999" would keep a worker busy for hours.
const quantityPattern = `^ *[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d{1,3})? *$`

var (
	// stillRequired are the fields that stay required in native types. The native
	// API cannot tell an absent field from a zero one, so it accepts the absence
	// of many that its schema requires, such as an HTTP header's value.
	stillRequired = []string{"containerPort", "containers", "key", "mountPath", "name", "operator", "port", "template"}

	// stillKeyed are the types whose lists keep their merge keys. Other keys need
	// a default, like a port's protocol, or may repeat in the native API, like a
	// variable's name. A CRD allows neither.
	stillKeyed = []reflect.Type{
		reflect.TypeFor[[]corev1.Container](),
		reflect.TypeFor[[]corev1.Volume](),
		reflect.TypeFor[[]corev1.VolumeMount](),
	}

	// otherMetadata is what controller-gen leaves out of embedded metadata.
	// Exported manifests have some of it, above all "creationTimestamp: null".
	otherMetadata = map[string]schema{
		"creationTimestamp":          {Type: "string", Format: "date-time"},
		"deletionGracePeriodSeconds": {Type: "integer"},
		"deletionTimestamp":          {Type: "string", Format: "date-time"},
		"generateName":               {Type: "string"},
		"generation":                 {Type: "integer"},
		"managedFields":              listOfObjects,
		"ownerReferences":            listOfObjects,
		"resourceVersion":            {Type: "string"},
		"selfLink":                   {Type: "string"},
		"uid":                        {Type: "string"},
	}
	listOfObjects = schema{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{
		Schema: &schema{Type: "object", XPreserveUnknownFields: new(true)},
	}}
)

// location describes the types that enclose a schema.
type location struct {
	// borrowed is true inside any type that is not Tack's own.
	borrowed bool
	// native is true inside a type of the native API, such as a pod template.
	native bool
	// storage is true inside a claim's resources.
	storage bool
}

// trimRoot makes the schema of a kind smaller. In the types that Tack borrows
// from the native API, it makes the schema as lenient as that API, and removes
// the defaults so that a template is stored as it was written.
func trimRoot(root *schema, kind reflect.Type) {
	for name, property := range root.Properties {
		// The API server has its own schema for an object's metadata.
		if name != "metadata" {
			field, _ := fieldOf(kind, name)
			trim(&property, field, location{})
			root.Properties[name] = property
		}
	}
}

// trim walks a schema beside the Go type that it describes.
func trim(s *schema, t reflect.Type, at location) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if at.borrowed {
		s.Description = ""
	}
	if at.native {
		s.Default, s.XValidations = nil, nil
		if !slices.Contains(stillKeyed, t) {
			s.XListType, s.XListMapKeys = nil, nil
		}
	}
	if at.native || isNative(t) {
		s.Required = slices.DeleteFunc(s.Required, func(name string) bool {
			return !slices.Contains(stillRequired, name)
		})
	}

	switch t {
	case reflect.TypeFor[resource.Quantity]():
		trimQuantity(s, at)
		return
	case reflect.TypeFor[metav1.ObjectMeta]():
		maps.Copy(s.Properties, otherMetadata)
		return
	case reflect.TypeFor[[]corev1.EphemeralContainer]():
		// No template may have any, and their schema is a sixth of a pod's.
		*s = listOfObjects
		s.MaxItems = new(int64(0))
		return
	case reflect.TypeFor[corev1.VolumeResourceRequirements]():
		at.storage = true
	}

	for name, property := range s.Properties {
		field, owner := fieldOf(t, name)
		trim(&property, field, at.inside(owner))
		s.Properties[name] = property
	}
	if s.Items != nil {
		trim(s.Items.Schema, t.Elem(), at.inside(t.Elem()))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		trim(s.AdditionalProperties.Schema, t.Elem(), at.inside(t.Elem()))
	}
}

func trimQuantity(s *schema, at location) {
	s.Pattern, s.MaxLength = quantityPattern, new(int64(64))
	// "cpu: 0.5" is neither an integer nor a string, so a CRD can accept it
	// only in a field without a type. Such a field is hidden from CEL. Storage
	// sizes therefore keep their type: they are whole numbers, and rules
	// compare them.
	if at.native && !at.storage {
		s.AnyOf, s.XIntOrString, s.XPreserveUnknownFields = nil, false, new(true)
	}
}

func (p location) inside(t reflect.Type) location {
	p.borrowed = p.borrowed || strings.HasPrefix(t.PkgPath(), "k8s.io/")
	p.native = p.native || isNative(t)
	return p
}

func isNative(t reflect.Type) bool {
	return strings.HasPrefix(t.PkgPath(), "k8s.io/api/")
}

// fieldOf returns the type of the field with a JSON name, and the struct that
// declares it: t, or one that t inlines.
func fieldOf(t reflect.Type, name string) (field, owner reflect.Type) {
	for f := range t.Fields() {
		tag, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if tag == name {
			return f.Type, t
		}
		if tag == "" && f.Anonymous {
			if field, owner := fieldOf(f.Type, name); field != nil {
				return field, owner
			}
		}
	}
	return nil, nil
}
