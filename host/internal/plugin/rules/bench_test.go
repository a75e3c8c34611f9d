package rules_test

import (
	"encoding/json"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/plugin/rules"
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
		{"overloads", one("where", strings.Repeat("[]+[]==[]||", 180)+"true")},
		{"conditions", one("where", strings.Repeat("(1<2?-1:!1)<1||", 130)+"true")},
		{"deep-types", one("where", "[1]"+strings.Repeat(".map(a,"+nest("[", "a", "]", 20)+")", 8)+"==[]")},
		{"patterns", one("where", "item.name.matches('"+strings.Repeat(".{1000}", 280)+"')")},
		{"case-folding", one("where", "item.name.matches('(?i)"+strings.Repeat("[B-\U0001e942]", 250)+"')")},
	} {
		b.Run(tc.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				rules.Compile(tc.settings)
			}
		})
	}
}
