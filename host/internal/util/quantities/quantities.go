// Package quantities guards decoders against quantities that take hours to parse.
package quantities

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The fields of Kubernetes' types that are a quantity, and a map of quantities.
var (
	quantityFields     = []string{"sizeLimit", "divisor"}
	quantityListFields = []string{"limits", "requests", "overhead", "capacity", "allocatedResources"}
)

// Check refuses JSON with a quantity such as 1e-999999999, which
// would keep a worker parsing for hours. Call it before decoding JSON that no
// schema has validated: a patch, an annotation or a revision. Other mistakes
// are left to the decoder.
func Check(data []byte) error {
	// This is the fast path. A \u escape could hide an exponent from it.
	if !hasHugeExponent(data) && !bytes.Contains(data, []byte(`\u`)) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	// The scan reads tokens and not a decoded map, because a decoder parses
	// every value of a repeated key.
	for path := []level{{}, {}}; ; {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // The input has ended, or the decoder will report the error.
		}
		inner, outer := &path[len(path)-1], path[len(path)-2]
		key, isString := token.(string)
		switch {
		case token == json.Delim('}'), token == json.Delim(']'):
			path = path[:len(path)-1]
		case isString && inner.isObject && inner.awaitsKey:
			inner.key, inner.awaitsKey = key, false
		case token == json.Delim('{'), token == json.Delim('['):
			inner.awaitsKey = true
			path = append(path, level{isObject: token == json.Delim('{'), awaitsKey: true})
		case (isOneOf(quantityFields, inner.key) || isOneOf(quantityListFields, outer.key)) &&
			isHuge(fmt.Sprint(token)):
			return errors.New("a quantity has an exponent above 99; write it as in 500m or 2Gi")
		default:
			inner.awaitsKey = true
		}
	}
}

// level is an open JSON object or array, and its latest key.
type level struct {
	key                 string
	isObject, awaitsKey bool
}

// isOneOf ignores case, as package json does.
func isOneOf(fields []string, name string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, name) })
}

var scientific = regexp.MustCompile(`^[-+]?[0-9.]*[eE][-+]?[0-9]+$`)

// isHuge reports whether a value is a number with a huge exponent. The whole
// value must be a number, because a container may be named "limits" and its ID
// may end like an exponent.
func isHuge(value string) bool {
	return scientific.MatchString(strings.TrimSpace(value)) && hasHugeExponent([]byte(value))
}

// hasHugeExponent reports whether a word of the text ends in an exponent above
// 99. It runs for every pod in a reconcile, where a regular expression would be
// too slow.
func hasHugeExponent(text []byte) bool {
	for i, c := range text {
		if c != 'e' && c != 'E' {
			continue
		}
		digits := bytes.TrimLeft(text[i+1:], "+-0")
		rest := bytes.TrimLeft(digits, "0123456789")
		if len(digits)-len(rest) > 2 && (len(rest) == 0 || rest[0] < 'a' || rest[0] > 'z') {
			return true
		}
	}
	return false
}
