package screen

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	old, fresh = Pod{Version: "v1", Ready: true}, Pod{Version: "v2"}
	leaving    = Pod{Version: "v1", Terminating: true}
)

func drawRollout(s *Screen) string {
	var out strings.Builder
	s.Out = &out
	for _, a := range [][]Pod{{old}, {old}, {leaving, fresh}} {
		s.Draw(append(s.Rows(" ", map[string][]Pod{"a": a, "b": {old}}), s.Paint(Bold, " Rolling")))
	}
	return regexp.MustCompile(" +").ReplaceAllString(out.String(), " ")
}

func TestPlainOutputHasALineForEachChange(t *testing.T) {
	want := " a ● 1 v1\n b ● 1 v1\n Rolling\n a × □ 1 v1 stopping, 1 v2 starting\n"
	if got := drawRollout(&Screen{}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTerminalIsRedrawnInPlace(t *testing.T) {
	for _, colour := range []bool{false, true} {
		got := drawRollout(&Screen{InPlace: true, Colour: colour})
		if ups := strings.Count(got, "\x1b[A"); ups != 3 {
			t.Errorf("went up %d lines to redraw three once: %q", ups, got)
		}
		if coloured := regexp.MustCompile(`\x1b\[\d+m`).MatchString(got); coloured != colour {
			t.Errorf("with colour=%t, got %q", colour, got)
		}
	}
}

func TestFrameIsCutToTheWindow(t *testing.T) {
	got := drawRollout(&Screen{InPlace: true, Height: func() int { return 2 }})
	if ups := strings.Count(got, "\x1b[A"); ups != 2 || !strings.Contains(got, "2 more lines") {
		t.Errorf("got %q", got)
	}
}

func TestLargeRowIsToScaleAndHidesNothing(t *testing.T) {
	pods := slices.Concat(slices.Repeat([]Pod{old}, 2500), []Pod{{Version: "v2", Waiting: "CrashLoopBackOff"}},
		slices.Repeat([]Pod{{Version: "v2", Ready: true}}, 2499))
	want := "a        ● ● ● ● ● ● ● ● ■ ■ ■ ■ ■ ■ ■ □ 2500 v1, 2499 v2, 1 v2 CrashLoopBackOff"
	if got := new(Screen).Rows("", map[string][]Pod{"a": pods}); got[0] != want {
		t.Errorf("got  %s\nwant %s", got[0], want)
	}
}

func TestBarIsFullOnlyAtTheEnd(t *testing.T) {
	for _, tc := range []struct {
		done, total int
		full        bool
	}{{0, 0, true}, {4999, 5000, false}, {5000, 5000, true}} {
		if got := new(Screen).Bar(tc.done, tc.total); strings.Contains(got, "░") == tc.full {
			t.Errorf("%d of %d is %s", tc.done, tc.total, got)
		}
	}
}

func TestQuotedTextCannotDriveTheTerminal(t *testing.T) {
	const text = "a\x1b[2Jb"
	var out strings.Builder
	s := &Screen{Out: &out}
	s.Say(Plain, text)
	s.Draw(s.Rows("", map[string][]Pod{text: {{Version: text, Waiting: text}}}))
	if strings.Contains(out.String(), "\x1b") {
		t.Errorf("got %q", out.String())
	}
}

func TestALineThatIsCutSaysSo(t *testing.T) {
	fits := strings.Repeat("x", maxLineBytes)
	if got := new(Screen).Paint(Plain, fits); got != fits {
		t.Errorf("a line that fits has %d bytes", len(got))
	}
	if got := new(Screen).Paint(Plain, fits+"y"); !strings.HasPrefix(got, fits+"… (cut") {
		t.Errorf("a longer one ends in %q", got[maxLineBytes:])
	}
}
