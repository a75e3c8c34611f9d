package sandbox

import (
	"errors"
	"fmt"

	"tack.dev/tack/host/internal/util/text"
)

var (
	// ErrBusy means that a Caller's call was stopped because it is long and no turn for long calls
	// is free. The caller is now queued, and its Wake function will be called.
	ErrBusy = errors.New("the call must wait for its turn")
	// ErrClosed means that the module or its sandbox has been closed.
	ErrClosed = errors.New("the plugin has been unloaded")
)

// Kind says how a guest failed.
type Kind string

const (
	// KindTimeout means that the guest ran past Limits.Timeout.
	KindTimeout Kind = "timeout"
	// KindLimit means that the guest went over a limit on memory, stack or output.
	KindLimit Kind = "limit"
	// KindTrap means that the guest trapped, panicked, exited or misused the host.
	KindTrap Kind = "trap"
	// KindRefused means that the guest returned an error of its own.
	KindRefused Kind = "refused"
)

// Error is a failure of the guest, as opposed to one of the host or the caller.
type Error struct {
	Kind Kind
	// Message is one clean line, the same each time that the failure repeats.
	// For KindRefused it is the guest's own text, if it gave any.
	Message string
}

func (e *Error) Error() string { return e.Message }

func failure(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: text.Clean(fmt.Sprintf(format, args...), MaxMessageBytes)}
}

// kindOf returns the kind of a guest's failure, or "" for any other error.
func kindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}
