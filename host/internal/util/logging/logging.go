// Package logging creates Tack's only logger, an hclog.Logger, and routes the
// logr and klog calls of Kubernetes' libraries to it.
package logging

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-logr/logr"
	"github.com/hashicorp/go-hclog"
	"k8s.io/klog/v2"

	"tack.dev/tack/host/internal/util/text"
)

// maxMessageBytes bounds a library's message, which may quote a user's object.
const maxMessageBytes = 8 << 10

// New returns a logger. The level is trace, debug, info, warn or error, and the
// format is text or json.
func New(out io.Writer, level, format string) (hclog.Logger, error) {
	threshold := hclog.LevelFromString(level)
	if threshold == hclog.NoLevel || threshold == hclog.Off {
		return nil, fmt.Errorf("unknown log level %q; use trace, debug, info, warn or error", level)
	}
	if format != "text" && format != "json" {
		return nil, fmt.Errorf("unknown log format %q; use text or json", format)
	}
	return hclog.New(&hclog.LoggerOptions{Name: "tack", Output: out, Level: threshold, JSONFormat: format == "json"}),
		nil
}

// SetGlobal sends what client-go and controller-runtime log on their own to
// logger. Call it before client-go is in use.
func SetGlobal(logger hclog.Logger) {
	bridged := Logr(logger)
	global.Store(&bridged)
	klog.SetLogger(bridged)
}

// Logr returns a view of logger. Verbosity 0 is info, 1 and 2 are debug and 3
// to 5 are trace. The rest is dropped: that is where client-go logs requests,
// with their bodies.
func Logr(logger hclog.Logger) logr.Logger {
	return logr.New(sink{logger})
}

type sink struct{ logger hclog.Logger }

func levelOf(verbosity int) hclog.Level {
	switch {
	case verbosity <= 0:
		return hclog.Info
	case verbosity <= 2:
		return hclog.Debug
	default:
		return hclog.Trace
	}
}

func (sink) Init(logr.RuntimeInfo) {}

func (s sink) Enabled(verbosity int) bool {
	threshold := s.logger.GetLevel()
	return verbosity <= 5 && threshold != hclog.NoLevel && levelOf(verbosity) >= threshold
}

// Info cleans the message, as hclog escapes only values.
func (s sink) Info(verbosity int, message string, pairs ...any) {
	s.logger.Log(levelOf(verbosity), text.Clean(message, maxMessageBytes), pairs...)
}

func (s sink) Error(err error, message string, pairs ...any) {
	level := hclog.Error
	if err != nil {
		pairs = append([]any{"error", err}, pairs...)
		// controller-runtime logs this error whenever it gives up its lease on
		// shutdown. A lease that is really lost stops the manager with a
		// different error.
		if err.Error() == "leader election lost" && message == "error received after stop sequence was engaged" {
			level = hclog.Debug
		}
		// client-go logs this one for a watch that Tack has stopped itself.
		if errors.Is(err, context.Canceled) && message == "Failed to watch" {
			level = hclog.Debug
		}
	}
	s.logger.Log(level, text.Clean(message, maxMessageBytes), pairs...)
}

func (s sink) WithValues(pairs ...any) logr.LogSink { return sink{s.logger.With(pairs...)} }

func (s sink) WithName(name string) logr.LogSink { return sink{s.logger.Named(name)} }
