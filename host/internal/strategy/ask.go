package strategy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/guest"
	"tack.dev/tack/host/internal/sandbox"
)

const (
	// A failed question is put again after firstBackoff, doubling to maxBackoff.
	firstBackoff = time.Second
	maxBackoff   = 2 * time.Minute
	// maxRequeueSeconds keeps a plugin's timer from overflowing a Duration.
	maxRequeueSeconds = 366 * 24 * 60 * 60
)

// pluginMemory is what one plugin last told one workload.
type pluginMemory struct {
	plugin   Plugin
	settings json.RawMessage
	answers  map[question]*answer
	// timeouts holds the fault of each question whose latest finished call timed out.
	timeouts map[question]*fault
	// queuedSince is when the workload began to wait for a turn in the sandbox, if it does.
	queuedSince time.Time

	// feed is nil if the engine has no signals, and shadow unless the plugin is
	// one. These three do not change, so they can be read outside a pass.
	caller Caller
	feed   Feed
	shadow *shadow
}

// retire ends the background work for a plugin that is no longer listed.
func (m *pluginMemory) retire() {
	m.caller.Release()
	if m.feed != nil {
		m.feed.Close()
	}
	if m.shadow != nil {
		m.shadow.retire()
	}
}

type question struct {
	hook    abi.Hook
	purpose abi.Purpose
}

var validation = question{hook: abi.ExportValidate}

// String is the question's key in status.
func (q question) String() string {
	if q.purpose == "" || q.purpose == abi.PurposeUpdate {
		return string(q.hook)
	}
	return string(q.hook) + "/" + string(q.purpose)
}

// answer is the result of one call: a response or a fault.
type answer struct {
	fingerprint [32]byte
	// state is what the request carried.
	state    json.RawMessage
	response abi.Response
	fault    *fault
	// failure is behind the fault, if that is the plugin's doing.
	failure  *guest.Error
	failures int
	// queued says that the call did not finish, and waits for a turn in the sandbox.
	queued bool
	// expires is when to ask again regardless; zero is never.
	expires time.Time
}

// stands reports whether the answer still holds for a request.
func (a *answer) stands(fingerprint [32]byte, now time.Time, caller Caller) bool {
	if a == nil || (!a.expires.IsZero() && !now.Before(a.expires)) {
		return false
	}
	if a.queued {
		// Another request may need only a short call, for which there is no queue.
		return a.fingerprint == fingerprint && caller.Waiting()
	}
	// A timeout costs a worker a whole deadline. Paying that for every pod that
	// changes would slow the scaling that must go on meanwhile.
	timedOut := a.fault != nil && a.fault.reason == v1alpha1.ReasonPluginTimedOut
	return timedOut || a.fingerprint == fingerprint
}

// validate has the plugin check its settings, once for each module and settings.
func (p *Pass) validate(ctx context.Context, a *adviser) {
	if a.fault != nil {
		return
	}
	header := p.header()
	header.Settings = a.settings()
	p.consult(ctx, a, validation, &header, nil)
}

// ask puts a request to a plugin, filling in its header. It returns a checked
// response, or nil after recording a fault.
func (p *Pass) ask(ctx context.Context, a *adviser, purpose abi.Purpose, request abi.Request) abi.Response {
	if a.fault != nil {
		return nil
	}
	hook, header := request.Hook(), request.Header()
	*header = p.header()
	header.Settings, header.State = a.settings(), stateOf(&a.use, hook)
	var ready bool
	if header.Signals, ready = p.signals(a.memory); !ready {
		// Answering without them could move pods, only to move them back.
		a.fault = &fault{reason: v1alpha1.ReasonPluginNotReady, cause: "its signals are being fetched", passing: true}
		return nil
	}
	result := p.consult(ctx, a, question{hook, purpose}, header, request)
	if result == nil {
		return nil
	}
	remarks := result.response.Remarks()
	// A remembered answer's state is stored again only if its write was lost.
	if bytes.Equal(result.state, header.State) {
		keep(&a.use, hook, remarks.State)
	}
	if remarks.Reason != "" && !slices.Contains(a.reasons, remarks.Reason) {
		a.reasons = append(a.reasons, remarks.Reason)
	}
	return result.response
}

// consult returns a plugin's answer, or nil after recording a fault.
func (p *Pass) consult(ctx context.Context, a *adviser, q question, header *abi.Common, request abi.Request) *answer {
	last := a.memory.answers[q]
	result := recallOrCall(ctx, a.memory.caller, a.plugin, last, header, request)
	if a.memory.answers == nil {
		a.memory.answers = map[question]*answer{}
	}
	if a.memory.timeouts == nil {
		a.memory.timeouts = map[question]*fault{}
	}
	a.memory.answers[q] = result
	p.engine.observe(Decision{Plugin: a.name(), Remembered: result == last, Request: request}, a.plugin, header, result)
	p.alarm.Set(result.expires)
	switch a.fault = result.fault; {
	case result.queued:
		a.fault = p.awaitTurn(a, q, result)
	case a.fault != nil && a.fault.reason == v1alpha1.ReasonPluginTimedOut:
		a.memory.timeouts[q] = a.fault
	default:
		delete(a.memory.timeouts, q)
	}
	if a.fault != nil {
		return nil
	}
	return result
}

// recallOrCall returns the last answer if it stands, and else makes the call.
// Without a request it has the header's settings validated.
func recallOrCall(
	ctx context.Context, caller Caller, plugin Plugin, last *answer, header *abi.Common, request abi.Request,
) *answer {
	result := &answer{state: header.State}
	if request != nil {
		result.fingerprint = plugin.Fingerprint(request)
	}
	if last.stands(result.fingerprint, header.Now, caller) {
		return last
	}
	ctx = caller.Context(ctx)
	var err error
	if request == nil {
		err = plugin.Validate(ctx, *header)
	} else {
		result.response, err = plugin.Decide(ctx, request)
	}
	if err != nil {
		result.response, result.fault = nil, callFault(err)
		result.failure, _ = errors.AsType[*guest.Error](err)
		result.queued = errors.Is(err, sandbox.ErrBusy)
	}
	result.schedule(last, header.Now)
	return result
}

// schedule sets when a new answer expires, given the one before it.
func (a *answer) schedule(last *answer, now time.Time) {
	switch {
	case a.fault == nil:
		if a.response != nil && a.response.Remarks().RequeueAfterSeconds > 0 {
			a.expires = after(now, a.response.Remarks().RequeueAfterSeconds)
		}
		return
	case a.fault.reason == v1alpha1.ReasonInvalidSettings:
		return // Only an edit or another module can change that.
	}
	if last != nil {
		a.failures = last.failures
	}
	a.expires = now.Add(min(firstBackoff<<min(a.failures, 16), maxBackoff))
	if a.queued {
		a.expires = now.Add(maxBackoff) // The turn wakes the workload, so there is no need to poll.
	}
	if !a.fault.passing {
		a.failures++
	} else if last != nil && last.fault != nil && !last.fault.passing {
		// The plugin was not heard, so a failure that it is known for stands.
		a.fault = last.fault
	}
}

func after(now time.Time, seconds int) time.Time {
	return now.Add(time.Duration(min(seconds, maxRequeueSeconds)) * time.Second)
}
