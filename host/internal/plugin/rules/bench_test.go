//go:build unix

package rules_test

import (
	"encoding/json"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/testing/cputime"
)

// BenchmarkCompile measures a usual expression, and the worst ones known within the limits.
func BenchmarkCompile(b *testing.B) {
	nest := func(open, middle, end string, depth int) string {
		return strings.Repeat(open, depth) + middle + strings.Repeat(end, depth)
	}
	for _, tc := range []struct {
		name     string
		settings json.RawMessage
	}{
		{"usual", one("where", "item.labels[?'role'].orValue('') != 'primary' || items.all(i, i.updated)")},
		{"parsing", one("where", strings.Repeat("(1<2?-1:!1)<1||", 135)+"true")},
		{"nesting", one("where", strings.Repeat(nest("(a?-", "1", ":b)", 12)+"+", 23)+"1")},
		{"overloads", one("where", strings.Repeat("[]+[]<[]||", 21)+"true")},
		{"deep-types", one("where", "[1]"+strings.Repeat(".map(a,"+nest("[", "a", "]", 2)+")", 8)+"==[]")},
		{"patterns", one("where", "item.name.matches('"+strings.Repeat(".{1000}", 36)+"')")},
		{"case-folding", one("where",
			strings.Repeat("item.name.matches(r'(?i)"+strings.Repeat(`[\pL]`, 50)+"')||", 4)+"true")},
	} {
		b.Run(tc.name, func(b *testing.B) {
			cputime.Loop(b, func() { rules.Compile(tc.settings) })
		})
	}
}
