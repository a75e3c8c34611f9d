package strategy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/text"
)

// maxCauseBytes leaves room for a guest's error text and Tack's words around it.
const maxCauseBytes = 1536

// fault is why a plugin gave no usable answer.
type fault struct {
	// reason is one of the reasons of the StrategyReady condition.
	reason string
	// cause has the same text each time the fault repeats, so that a repeat causes no status write.
	cause string
	// transient marks a delay that is not the plugin's fault, such as its first load. A transient
	// fault blocks the workload whatever onFailure says.
	transient bool
	// overdue marks a transient fault that has lasted long enough to be reported in status.
	overdue bool
	// sampling marks a transient fault that waits for void samples to be replaced.
	sampling bool
}

// quiet reports whether the fault is too brief to be reported in status.
func (f *fault) quiet() bool { return f.transient && !f.overdue }

func lookupFault(err error) *fault {
	switch {
	case errors.Is(err, ErrPluginNotFound):
		return &fault{reason: v1alpha1.ReasonPluginNotFound, cause: "there is no Plugin of that name"}
	case errors.Is(err, ErrPluginLoading):
		return &fault{reason: v1alpha1.ReasonPluginNotReady, cause: "it is still loading", transient: true}
	}
	return &fault{reason: v1alpha1.ReasonPluginNotReady, cause: text.Clean(err.Error(), maxCauseBytes)}
}

func callFault(err error) *fault {
	if failure, ok := errors.AsType[*guest.Error](err); ok {
		return &fault{reason: string(failure.Reason), cause: text.Clean(failure.Message, maxCauseBytes)}
	}
	if errors.Is(err, sandbox.ErrBusy) {
		const cause = "its call is slow, and waits for its turn behind slow calls for other workloads"
		return &fault{reason: v1alpha1.ReasonPluginBusy, cause: cause, transient: true}
	}
	if errors.Is(err, sandbox.ErrClosed) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return &fault{reason: v1alpha1.ReasonPluginNotReady, cause: "its call was interrupted", transient: true}
	}
	return &fault{reason: v1alpha1.ReasonPluginFailed, cause: text.Clean(err.Error(), maxCauseBytes)}
}

// remedies tells the user what to try, for each reason of the StrategyReady condition.
var remedies = map[string]string{
	v1alpha1.ReasonPluginNotFound:  "Install it with `tack plugin install`, or take it off the list.",
	v1alpha1.ReasonPluginNotReady:  "See the Plugin's Ready condition.",
	v1alpha1.ReasonPluginBusy:      "Tack calls it in turn. Look for workloads whose plugins time out.",
	v1alpha1.ReasonInvalidSettings: "Correct its entry in the list of plugins.",
	v1alpha1.ReasonPluginTimedOut:  "Tack will retry. Fix the plugin or raise its timeout.",
	v1alpha1.ReasonPluginFailed:    "Tack will retry. Any lines that it logged are in the manager's log.",
	v1alpha1.ReasonInvalidDecision: "Tack will retry. Try the plugin with `tack plugin run`.",
}

// faultMessage says what happened, what Tack does about it and what to try.
func (a *enforcingPlugin) faultMessage() string {
	effect := "The built-in strategy decides in its place."
	if a.blocks() {
		effect = "No new rollout step is made."
	}
	remedy := remedies[a.fault.reason]
	if a.policy != "" {
		remedy = a.policyRemedy()
	}
	return fmt.Sprintf("Plugin %q: %s. %s %s", a.name(), strings.TrimSuffix(a.fault.cause, "."), effect, remedy)
}

// String formats the fault for a shadow's entry in status.
func (f *fault) String() string { return text.Clean(f.reason+": "+f.cause, abi.MaxReasonBytes) }
