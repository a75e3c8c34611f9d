package userfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

var timeType = reflect.TypeFor[time.Time]()

// scalar returns a node as JSON, or false if it is not a single value that fits type t.
func scalar(node *yaml.Node, t reflect.Type, oldBooleans bool) ([]byte, bool) {
	tag := node.ShortTag()
	isNumber := tag == "!!int" || tag == "!!float"
	var value any = node.Value
	var err error
	switch {
	case node.Kind != yaml.ScalarNode:
		return nil, false
	case expected(t) == someText:
	case t == timeType:
		value, err = parseTime(node.Value)
	case t.Kind() == reflect.Bool, tag == "!!bool", oldBooleans && node.Style == 0 && IsOldBoolean(node.Value):
		value = new(bool)
		err = node.Decode(value)
	case isNumber && t == anyType && json.Valid([]byte(node.Value)):
		value = json.Number(node.Value) // which keeps its digits, however many there are
	case isNumber:
		err = node.Decode(&value)
	}
	data, marshalErr := json.Marshal(value)
	fits := t == anyType || json.Unmarshal(data, reflect.New(t).Interface()) == nil
	return data, fits && err == nil && marshalErr == nil
}

// parseTime takes the variations on RFC 3339 that date(1) and other languages
// print, but none without a zone, which would be a guess.
func parseTime(spelt string) (time.Time, error) {
	spelt = strings.Replace(strings.ToUpper(spelt), " ", "T", 1)
	if parsed, err := time.Parse("2006-01-02T15:04:05Z0700", spelt); err == nil {
		return parsed, nil
	}
	return time.Parse(time.RFC3339, spelt)
}

// IsOldBoolean reports whether a word without quotes is a boolean to kubectl, which
// reads YAML 1.1, though it is text in YAML 1.2.
func IsOldBoolean(word string) bool { return oldBoolean.MatchString(word) }

var oldBoolean = regexp.MustCompile(`^([yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$`)

const (
	anObject     = "an object"
	aList        = "a list"
	someText     = "text"
	aWholeNumber = "a whole number"
)

// expected says what a file must have for a value of type t.
func expected(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == timeType:
		return "an RFC 3339 time with a zone, such as 2026-01-02T15:04:05Z"
	case kind == reflect.Struct, kind == reflect.Map:
		return anObject
	case kind == reflect.String, t == reflect.TypeFor[[]byte]():
		return someText
	case kind == reflect.Slice:
		return aList
	case kind == reflect.Bool:
		return "true or false"
	case reflect.Zero(t).CanInt():
		return aWholeNumber
	default:
		return "a finite number"
	}
}

// describe says what a file has.
func describe(node *yaml.Node) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return anObject
	case node.Kind == yaml.SequenceNode:
		return aList
	case node.ShortTag() == textTag:
		return fmt.Sprintf("the text %.60q", node.Value)
	default:
		return fmt.Sprintf("%.60q", node.Value)
	}
}
