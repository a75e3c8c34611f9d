package guest

import (
	"errors"
	"fmt"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/text"
)

// Reason classifies a plugin's failure. The values appear in conditions.
type Reason string

// The reasons.
const (
	// ReasonInvalidSettings means that the plugin refused its settings.
	ReasonInvalidSettings Reason = "InvalidSettings"
	// ReasonTimedOut means that the plugin ran past its time limit.
	ReasonTimedOut Reason = "PluginTimedOut"
	// ReasonFailed means that the plugin reported an error, trapped or broke a
	// limit other than time.
	ReasonFailed Reason = "PluginFailed"
	// ReasonInvalidDecision means that the plugin's answer breaks a rule.
	ReasonInvalidDecision Reason = "InvalidDecision"
)

// Error is a failure that the plugin or its settings are to blame for, rather than the host.
type Error struct {
	Reason Reason
	// Message is safe to print, and the same each time the failure repeats.
	Message string
	// Refused is true if the plugin returned an error of its own, as opposed to
	// crashing, meeting a limit or giving an illegal answer.
	Refused bool
}

// Error implements error.
func (e *Error) Error() string { return string(e.Reason) + ": " + e.Message }

func errorf(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Message: text.Clean(fmt.Sprintf(format, args...), abi.MaxReasonBytes)}
}

func invalid(format string, args ...any) error {
	return errorf(ReasonInvalidDecision, format, args...)
}

// classify turns a *sandbox.Error into an *Error. If the plugin itself returned the error, the
// result has the reason refused. Other errors are the host's, and are returned unchanged.
func classify(err error, refused Reason) error {
	failure, ok := errors.AsType[*sandbox.Error](err)
	if !ok {
		return err
	}
	e := errorf(ReasonFailed, "%v", err)
	switch failure.Kind {
	case sandbox.KindTimeout:
		e.Reason = ReasonTimedOut
	case sandbox.KindRefused:
		e.Reason, e.Refused = refused, true
	}
	return e
}
