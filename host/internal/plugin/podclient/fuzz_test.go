package podclient

import (
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"testing"
)

func FuzzValuesKeepATemplatesStructure(f *testing.F) {
	f.Add(`/p/$pod/x?a=${pod}&b`, `a/b?c&d="\ $node`)
	f.Add(`/p/$pod/{x}`, `a/b`)
	f.Add(`{"a": "\"$pod", "b": [$pod, "\u0024"]}`, `","c":"`)
	jsonString := regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"`)
	f.Fuzz(func(t *testing.T, template, value string) {
		plain, odd := variables{"$pod": "x"}, variables{"$pod": value}
		if want, err := plain.url(template); err == nil {
			got, err := odd.url(template)
			if err == nil && (got.Host != "" || got.Scheme != "" ||
				strings.Count(got.RawQuery, "&") != strings.Count(want.RawQuery, "&") ||
				strings.Count(got.EscapedPath(), "/") != strings.Count(want.EscapedPath(), "/")) {
				t.Errorf("%s has another structure than %s", got, want)
			}
		}
		if want, err := plain.body(template); err == nil && want != "" {
			got, err := odd.body(template)
			if err != nil || !json.Valid([]byte(got)) ||
				jsonString.ReplaceAllString(got, `""`) != jsonString.ReplaceAllString(want, `""`) {
				t.Errorf("%s (%v) has another structure than %s", got, err, want)
			}
		}
	})
}

func FuzzAPodsAnswerGivesANumberOrAnError(f *testing.F) {
	f.Add(`{.members[?(@.role=="leader")].lag}`, []byte(`{"members":[{"role":"leader","lag":1e3},null]}`))
	f.Add(`{.a[0:2]['b','c']}`, []byte(`{"a":[{"b":true}]}`))
	f.Fuzz(func(t *testing.T, path string, answer []byte) {
		if path == "" || checkJSONPath(path) != nil {
			return
		}
		if value, err := pick(path, answer); err == nil && (math.IsNaN(value) || math.IsInf(value, 0)) {
			t.Errorf("got %v", value)
		}
	})
}
