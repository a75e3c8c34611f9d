package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestClean(t *testing.T) {
	cases := map[string]struct {
		in   string
		max  int
		want string
	}{
		"plain text is kept":             {`zone "a" \ größe 日本`, 99, `zone "a" \ größe 日本`},
		"line breaks are spelled out":    {"a\r\nb\tc\u2028d\u0085", 99, `a\r\nb\tc\u2028d\u0085`},
		"terminal escapes are disarmed":  {"\x1b[2J\x07\x00\x7f\u009b", 99, `\x1b[2J\a\x00\x7f\u009b`},
		"bidi overrides become visible":  {"a\u202eb\u2066", 99, `a\u202eb\u2066`},
		"joiners are spelling":           {"می\u200cروم", 99, "می\u200cروم"},
		"stray bytes are spelled out":    {"a\xff\xc3", 99, `a\xff\xc3`},
		"a real replacement rune stays":  {"\ufffd", 99, "\ufffd"},
		"the cut never splits a rune":    {"日本語", 8, "日本"},
		"the cut never splits an escape": {"ab\x1b", 5, "ab"},
		"no room gives nothing":          {"abc", -1, ""},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			if got := Clean(tc.in, tc.max); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestCleanIsSafeBoundedAndIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		limit := rapid.IntRange(0, 200).Draw(t, "limit")
		got := Clean(in, limit)
		steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsFunc(got, steers) {
			t.Fatalf("%q is not a safe line of at most %d bytes", got, limit)
		}
		if again := Clean(got, limit); again != got {
			t.Fatalf("cleaning %q again gave %q", got, again)
		}
	})
}

func TestSome(t *testing.T) {
	for most, want := range map[int]string{2: "a, b and 1 more", 3: "a, b, c"} {
		if got := JoinFirst([]string{"a", "b", "c"}, most); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
