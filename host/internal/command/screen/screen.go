// Package screen draws a workload's pods as they change: in place on a terminal,
// and otherwise as one line for each row that has changed.
package screen

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"tack.dev/tack/host/internal/util/text"
)

// Style is the parameter of an ANSI escape that sets a colour or a weight.
type Style string

// The styles.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Blue    Style = "34"
	Magenta Style = "35"
	Cyan    Style = "36"
)

const maxLineBytes = 2000

// Screen draws frames and lines on an output.
type Screen struct {
	Out io.Writer
	// InPlace makes each frame overwrite the previous frame.
	InPlace bool
	Colour  bool
	// Height returns how many lines a frame drawn in place may have. Nil means
	// no limit.
	Height func() int

	// versions are in order of first appearance, which picks their looks.
	versions []string
	// frame is the drawing that the next one replaces.
	frame []string
}

// New returns a screen that draws in place if out is a terminal, and in colour
// unless NO_COLOR is set.
func New(out io.Writer) *Screen {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return &Screen{Out: out}
	}
	return &Screen{Out: out, InPlace: true, Colour: os.Getenv("NO_COLOR") == "", Height: func() int {
		_, height, _ := term.GetSize(int(file.Fd()))
		return height - 1
	}}
}

// Say prints a line, which may quote a plugin, below whatever has been drawn.
func (s *Screen) Say(style Style, line string) {
	s.Keep()
	fmt.Fprintln(s.Out, s.Paint(style, line))
}

// Keep stops the next frame from overwriting the current frame.
func (s *Screen) Keep() { s.frame = nil }

// Draw shows a frame, whose lines must come from this screen's other methods.
func (s *Screen) Draw(frame []string) {
	if s.InPlace && s.Height != nil {
		// Lines that scroll off the top could not be overwritten, so the frame
		// is truncated.
		if height := s.Height(); height > 1 && len(frame) > height {
			frame = append(slices.Clone(frame[:height-1]),
				s.Paint(Dim, fmt.Sprintf("… %d more lines", len(frame)-height+1)))
		}
	}
	switch {
	case slices.Equal(frame, s.frame):
	case s.InPlace:
		// Line wrapping is turned off while drawing, so that moving up one line
		// per row reaches the top of the frame in a window of any width.
		up := strings.Repeat("\x1b[A", len(s.frame))
		fmt.Fprintf(s.Out, "\r%s\x1b[J\x1b[?7l%s\x1b[?7h\n", up, strings.Join(frame, "\n"))
	default:
		for _, line := range frame {
			if !slices.Contains(s.frame, line) {
				fmt.Fprintln(s.Out, line)
			}
		}
	}
	s.frame = frame
}

// Paint escapes text for a terminal and applies a style. It marks text that it
// truncates.
func (s *Screen) Paint(style Style, words string) string {
	words = text.Clean(words, 2*maxLineBytes)
	if len(words) > maxLineBytes {
		words = text.Clean(words, maxLineBytes) + "… (cut; -o json has it all)"
	}
	if !s.Colour || style == Plain {
		return words
	}
	return "\x1b[" + string(style) + "m" + words + "\x1b[0m"
}
