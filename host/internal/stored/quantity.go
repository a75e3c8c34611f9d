package stored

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

// CheckQuantities refuses JSON with a quantity such as 1e-999999999, which would
// keep a worker parsing for hours. Call it before decoding what no schema has seen
// into: a patch, an annotation or a revision. Other mistakes are left to the decoder.
func CheckQuantities(data []byte) error {
	// An escape could hide an exponent from the quick look.
	if !hasHugeExponent(data) && !bytes.Contains(data, []byte(`\u`)) {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	// It goes by tokens, as a decoder parses every value of a key that repeats.
	for path := []level{{}, {}}; ; {
		token, err := decoder.Token()
		if err != nil {
			return nil //nolint:nilerr // It is the end, or the decoder's to report.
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
		case (isOneOf(quantityFields, inner.key) || isOneOf(quantityListFields, outer.key)) && isHuge(fmt.Sprint(token)):
			return errors.New("a quantity has an exponent above 99; write it as in 500m or 2Gi")
		default:
			inner.awaitsKey = true
		}
	}
}

// level is an object or array that is open, and its latest key.
type level struct {
	key                 string
	isObject, awaitsKey bool
}

// isOneOf ignores case, as package json does.
func isOneOf(fields []string, name string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(field, name) })
}

var scientific = regexp.MustCompile(`^[-+]?[0-9.]*[eE][-+]?[0-9]+$`)

// isHuge also asks that the value be a number. A map by container can have a key
// such as "limits", and a container's ID can end like an exponent.
func isHuge(value string) bool {
	return scientific.MatchString(strings.TrimSpace(value)) && hasHugeExponent([]byte(value))
}

// hasHugeExponent reports whether a word of the text ends in an exponent above 99.
// It runs for every pod of a pass, for which a regular expression is too slow.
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
