package cli

import (
	"fmt"
	"strings"

	"tack.dev/tack/host/internal/util/text"
)

// maxLineBytes bounds a line of output, which may quote a whole object.
const maxLineBytes = 8 << 10

// clean escapes untrusted text, so that it is one line and safe to show on a
// terminal.
func clean(s string) string { return text.Clean(s, maxLineBytes) }

// countOf returns "1 case" or "2 cases".
func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func listOf[T ~string](words []T) string {
	var list strings.Builder
	for _, word := range words {
		list.WriteString(", " + string(word))
	}
	return strings.TrimPrefix(list.String(), ", ")
}

// joinReason returns "state: reason", or only the state if there is no reason.
func joinReason(state, reason string) string {
	if reason == "" {
		return state
	}
	return state + ": " + reason
}

func fileSize(bytes int) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
