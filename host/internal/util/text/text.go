// Package text makes text from users and plugins safe to show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns s as one line of valid UTF-8, at most maxBytes long, that
// cannot steer a terminal or forge a log entry. Control characters, line
// separators, invisible formatting such as bidirectional overrides, and invalid
// bytes appear as Go escapes (\n, \x1b, \u202e). Longer text is cut before the
// first character or escape that does not fit.
//
// Backslashes are left alone, so cleaning text twice changes nothing.
func Clean(s string, maxBytes int) string {
	out := make([]byte, 0, max(0, min(len(s), maxBytes)))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		piece := s[:size]
		if invalid := r == utf8.RuneError && size == 1; invalid || needsEscape(r) {
			quoted := strconv.QuoteToASCII(piece)
			piece = quoted[1 : len(quoted)-1]
		}
		if len(out)+len(piece) > maxBytes {
			break
		}
		out = append(out, piece...)
		s = s[size:]
	}
	return string(out)
}

func needsEscape(r rune) bool {
	if r <= unicode.MaxLatin1 && r != '\u00ad' {
		return unicode.IsControl(r)
	}
	// The two joiners are part of the spelling of Persian, Indic scripts and emoji.
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r)
}

// JoinFirst joins the first few names and counts the rest, as in "a, b and 7
// more".
func JoinFirst(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Alternatives lists two or more choices for a message, as in "a, b or c".
func Alternatives[T ~string](choices []T) string {
	words := Strings(choices)
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// Strings converts a list of named strings, such as hooks, to plain strings.
func Strings[T ~string](list []T) (plain []string) {
	for _, s := range list {
		plain = append(plain, string(s))
	}
	return plain
}
