package sandbox

import (
	"bytes"
	"fmt"
	"unicode/utf8"

	"tack.dev/tack/host/internal/util/text"
)

// The values of LogLine.Level. Standard output is logged at LevelInfo and
// standard error at LevelWarn.
const (
	LevelTrace = "trace"
	LevelDebug = "debug"
	LevelInfo  = "info"
	LevelWarn  = "warn"
	LevelError = "error"
)

// LogLine is one log message or one printed line.
type LogLine struct {
	Level string
	// Text has been through text.Clean.
	Text string
}

// minLineBytes is the least that a line counts for, which bounds their number.
const minLineBytes = 32

var droppedLine = LogLine{
	LevelWarn, fmt.Sprintf("the rest of the log is dropped: the limit is %s a call", size(MaxLogBytes)),
}

// How language runtimes begin to report a crash.
const (
	goOutOfMemory    = "fatal error: out of memory"
	goNotInitialised = "runtime: wasmexport function called before"
	rustPanic        = "thread '"
)

var crashPrefixes = []string{"panic: ", "fatal error: ", "abort: ", goNotInitialised, rustPanic}

// console collects what a guest logs and prints during one call.
type console struct {
	lines []LogLine
	bytes int
	full  bool
	// partial holds the unfinished lines of standard output and error.
	partial [2][]byte
	// crash is the latest line that looks like a crash report. It is kept apart
	// from the log so that it survives a flood.
	crash          string
	crashContinues bool
}

var streamLevels = [2]string{LevelInfo, LevelWarn}

// prefix returns enough of b to fill limit bytes without a broken last rune.
func prefix(b []byte, limit int) string { return string(b[:min(len(b), limit+utf8.UTFMax)]) }

func (c *console) log(level string, message []byte) {
	if c.full {
		return
	}
	room := MaxLogBytes - len(droppedLine.Text) - c.bytes
	// Cleaning with room to spare shows whether the line has to be cut.
	line := text.Clean(prefix(message, room+minLineBytes), room+minLineBytes)
	c.bytes += max(len(line), minLineBytes)
	c.full = max(len(line), minLineBytes) > room
	if c.full {
		line = text.Clean(line, room)
	}
	if line != "" {
		c.lines = append(c.lines, LogLine{level, line})
	}
	if c.full {
		c.lines = append(c.lines, droppedLine)
	}
}

// print takes bytes for standard output (stream 0) or error (1).
func (c *console) print(stream int, data []byte) {
	for len(data) > 0 {
		piece, rest, complete := bytes.Cut(data, []byte("\n"))
		line := c.partial[stream]
		c.partial[stream] = append(line, piece[:min(len(piece), MaxLogBytes-len(line))]...)
		if complete {
			c.endLine(stream)
		}
		data = rest
	}
}

func (c *console) endLine(stream int) {
	line := bytes.TrimSuffix(c.partial[stream], []byte("\r"))
	c.partial[stream] = c.partial[stream][:0]
	if len(line) == 0 {
		return
	}
	c.log(streamLevels[stream], line)
	if c.crashContinues {
		c.crash, c.crashContinues = c.crash+" "+prefix(line, MaxMessageBytes), false
		return
	}
	for _, start := range crashPrefixes {
		if bytes.HasPrefix(line, []byte(start)) {
			// Rust gives the place on one line and the message on the next.
			c.crash, c.crashContinues = prefix(line, MaxMessageBytes), start == rustPanic
		}
	}
}

// finish returns the log, unfinished lines included.
func (c *console) finish() []LogLine {
	c.endLine(0)
	c.endLine(1)
	return c.lines
}

// crashReport returns the guest's own report of a crash, if it printed one.
func (c *console) crashReport() string {
	c.finish()
	return c.crash
}
