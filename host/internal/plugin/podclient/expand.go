package podclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/util/text"
)

const variablePattern = `\$\w+|\$\{\w*\}`

var (
	variable = regexp.MustCompile(variablePattern)
	// jsonToken finds each string of a JSON text, and each variable outside the strings.
	jsonToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|` + variablePattern)
)

// variables holds the value of each variable, by its name with the $.
type variables map[string]string

// variablesOf returns the variables that both signals and actions have.
func variablesOf(pod *corev1.Pod, workload string) variables {
	return variables{"$pod": pod.Name, "$node": pod.Spec.NodeName, "$namespace": pod.Namespace, "$name": workload}
}

// exampleVariables stands in for variablesOf when a Plugin is checked. No escape sequence can go on
// with an x, so a template that works with this value keeps its structure with any other.
func exampleVariables() variables {
	return variables{"$pod": "x", "$node": "x", "$namespace": "x", "$name": "x"}
}

// replace puts each variable's escaped value in its place. dollar is how to write a literal $ there.
func (v variables) replace(template, dollar string, escape func(string) (string, error)) (string, error) {
	if !strings.Contains(template, "$") {
		return template, nil
	}
	var first error
	expanded := variable.ReplaceAllStringFunc(template, func(name string) string {
		value, known := v["$"+strings.Trim(name, "${}")]
		if !known {
			first = cmp.Or(first, fmt.Errorf("%s is not a variable; use %s, or %s for a dollar sign",
				name, text.Alternatives(slices.Sorted(maps.Keys(v))), dollar))
			return ""
		}
		escaped, err := escape(value)
		if err != nil {
			first = cmp.Or(first, fmt.Errorf("%s %w", name, err))
		}
		return escaped
	})
	return expanded, first
}

// url expands a path and its query string. The result has no scheme and no host.
func (v variables) url(template string) (*url.URL, error) {
	template = cmp.Or(template, "/")
	needsEscape := func(r rune) bool { return r <= ' ' || r > '~' || r == '#' }
	if template[0] != '/' || strings.ContainsFunc(template, needsEscape) {
		return nil, errors.New("path: it must start with /, with spaces, # and all but ASCII percent-encoded")
	}
	path, query, hasQuery := strings.Cut(template, "?")
	path, pathErr := v.replace(path, "%24", func(value string) (string, error) {
		// Without this, /members/$peer could turn into a request about all members.
		if strings.Trim(value, ".") == "" {
			return "", errors.New("has no value")
		}
		return url.PathEscape(value), nil
	})
	query, queryErr := v.replace(query, "%24", func(value string) (string, error) {
		return url.QueryEscape(value), nil
	})
	if err := cmp.Or(pathErr, queryErr); err != nil {
		return nil, fmt.Errorf("path: %w", err)
	}
	u, pathErr := url.ParseRequestURI(path)
	if _, queryErr := url.QueryUnescape(query); pathErr != nil || queryErr != nil {
		return nil, errors.New("path: a % must be followed by two hexadecimal digits; write %25 for a percent sign")
	}
	// Go would encode such a path anew, and so turn the %2F of a value into a slash.
	if u.EscapedPath() != path {
		return nil, errors.New("path: characters such as {, |, ^ and quotes must be percent-encoded, as %7B for {")
	}
	u.RawQuery, u.ForceQuery = query, hasQuery
	return u, nil
}

// body expands a JSON text. A variable inside a string is escaped for it, and one outside becomes
// a string.
func (v variables) body(template string) (string, error) {
	var first error
	body := jsonToken.ReplaceAllStringFunc(template, func(token string) string {
		if token[0] != '"' {
			token = `"` + token + `"`
		}
		expanded, err := v.replace(token, `\u0024`, func(value string) (string, error) {
			quoted, err := json.Marshal(value)
			return strings.TrimSuffix(strings.TrimPrefix(string(quoted), `"`), `"`), err
		})
		first = cmp.Or(first, err)
		return expanded
	})
	if first != nil {
		return "", fmt.Errorf("body: %w", first)
	}
	if body != "" && !json.Valid([]byte(body)) {
		return "", errors.New(`body: it must be JSON, such as {"leader": "$pod"}`)
	}
	return body, nil
}
