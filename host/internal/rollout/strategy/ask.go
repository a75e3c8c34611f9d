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
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

const (
	// A failed call is retried after firstBackoff. The delay doubles up to maxBackoff.
	firstBackoff = time.Second
	maxBackoff   = 2 * time.Minute
	// maxRequeueSeconds keeps a plugin's timer from overflowing a Duration.
	maxRequeueSeconds = 366 * 24 * 60 * 60
)

// pluginMemory is what the engine keeps between reconciles for one plugin of one workload.
type pluginMemory struct {
	configured configured

	plugin   Plugin
	settings json.RawMessage
	answers  map[question]*answer
	// timeouts has the fault of each question whose last finished call timed out.
	timeouts map[question]*fault
	// queuedSince is when the workload began to wait for a turn in the sandbox, or zero.
	queuedSince time.Time
	freshness   freshness
	// absentSince has, by item, since when the member of a preparation has been missing from the workload.
	absentSince map[string]time.Time

	// The last three fields never change, so they may be read outside a reconcile. feed is nil if
	// the engine has no signals, and shadow is nil unless the plugin's mode is Shadow.
	caller Caller
	feed   Feed
	shadow *shadow
}

// stop ends the background work for a plugin that the workload no longer lists.
func (m *pluginMemory) stop() {
	m.caller.Release()
	if m.feed != nil {
		m.feed.Close()
	}
	if m.shadow != nil {
		m.shadow.stop()
	}
}

// question identifies what a plugin is asked: a hook and, for select, a purpose.
type question struct {
	hook    abi.Hook
	purpose abi.Purpose
}

// validation is the question of whether a plugin accepts its settings.
var validation = question{hook: abi.ExportValidate}

// String returns the question's key in status, such as "judge" or "select/canary".
func (q question) String() string {
	if q.purpose == "" || q.purpose == abi.PurposeUpdate {
		return string(q.hook)
	}
	return string(q.hook) + "/" + string(q.purpose)
}

// stateKey returns the key of the question's state in status. Drains and scale-downs go on beside rollouts,
// so their state is kept apart. The other purposes share the state of select.
func (q question) stateKey() string {
	if q.purpose == abi.PurposeEvict || q.purpose == abi.PurposeRemove {
		return q.String()
	}
	return string(q.hook)
}

// answer is the cached result of one call: a response or a fault.
type answer struct {
	fingerprint [32]byte
	// state is the plugin's state as it was in the request.
	state    json.RawMessage
	response abi.Response
	fault    *fault
	// failure is the error behind the fault, if the plugin is to blame. failures counts the
	// consecutive failed calls, for the backoff.
	failure  *guest.Error
	failures int
	// queued is true if the call did not finish and is waiting for a turn in the sandbox.
	queued bool
	// expires is when to call again even if the request is unchanged. Zero means never.
	expires time.Time
}

// reusable reports whether a cached answer can be used for a request with this fingerprint.
func (a *answer) reusable(fingerprint [32]byte, now time.Time, caller Caller) bool {
	if a == nil || (!a.expires.IsZero() && !now.Before(a.expires)) {
		return false
	}
	if a.queued {
		// A changed request is worth a new call: that call may be short, and short calls never
		// queue.
		return a.fingerprint == fingerprint && caller.Waiting()
	}
	// A timeout is reused for any request until its backoff ends. Each timeout occupies a worker
	// for the plugin's whole time limit, and paying that on every pod event would slow down
	// scaling.
	timedOut := a.fault != nil && a.fault.reason == v1alpha1.ReasonPluginTimedOut
	return timedOut || a.fingerprint == fingerprint
}

// validate asks the plugin to check its settings. The answer is cached until the module or the
// settings change.
func (p *Decider) validate(ctx context.Context, a *enforcingPlugin) {
	if a.fault != nil {
		return
	}
	header := p.header()
	header.Settings = a.settings()
	p.consult(ctx, a, validation, &header, nil)
}

// ask fills in a request's header and sends the request to a plugin. It returns a response that has
// passed the guest's checks, or sets a.fault and returns nil.
func (p *Decider) ask(ctx context.Context, a *enforcingPlugin, purpose abi.Purpose, request abi.Request) abi.Response {
	if a.fault != nil {
		return nil
	}
	request, sampled := p.furnish(a.name(), a.plugin, a.memory, request)
	q, header := question{request.Hook(), purpose}, request.Header()
	*header = p.header()
	header.Settings, header.State = a.settings(), stateOf(&a.use, q)
	signals, ready := p.signals(a.memory)
	header.Signals = signals
	if !ready || !sampled {
		// An answer made without the signals could move pods that must then be moved back.
		const cause = "its signals are being fetched"
		a.fault = &fault{reason: v1alpha1.ReasonPluginNotReady, cause: cause, transient: true, sampling: !sampled}
		return nil
	}
	result := p.consult(ctx, a, q, header, request)
	if result == nil {
		return nil
	}
	remarks := result.response.Remarks()
	// Store the new state only if the answer was computed from the present state. For a cached
	// answer, that is the case only if the status write with its state was lost.
	if bytes.Equal(result.state, header.State) {
		storeState(&a.use, q, remarks.State)
	}
	if remarks.Reason != "" && !slices.Contains(a.reasons, remarks.Reason) {
		a.reasons = append(a.reasons, remarks.Reason)
	}
	return result.response
}

// consult returns a plugin's answer, from the cache if possible. On failure it sets a.fault and
// returns nil.
func (p *Decider) consult(
	ctx context.Context, a *enforcingPlugin, q question, header *abi.Common, request abi.Request,
) *answer {
	last := a.memory.answers[q]
	result := reuseOrCall(ctx, a.memory.caller, a.plugin, last, header, request)
	a.memory.answers[q] = result
	decision := Decision{Plugin: a.name(), Remembered: result == last, Request: request}
	p.engine.observe(decision, a.plugin, header, result)
	p.requeue.Set(result.expires)
	a.fault = result.fault
	switch {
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

// reuseOrCall returns the last answer if that can be reused, and otherwise calls the plugin. If
// request is nil, the call validates the settings in the header.
func reuseOrCall(
	ctx context.Context, caller Caller, plugin Plugin, last *answer, header *abi.Common, request abi.Request,
) *answer {
	result := &answer{state: header.State}
	if request != nil {
		result.fingerprint = plugin.Fingerprint(request)
	}
	if last.reusable(result.fingerprint, header.Now, caller) {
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
	result.setExpiry(last, header.Now)
	return result
}

// setExpiry decides when a new answer expires. Last is the previous answer to the same question, or
// nil.
func (a *answer) setExpiry(last *answer, now time.Time) {
	switch {
	case a.fault == nil:
		if a.response != nil && a.response.Remarks().RequeueAfterSeconds > 0 {
			a.expires = after(now, a.response.Remarks().RequeueAfterSeconds)
		}
		return
	case a.fault.reason == v1alpha1.ReasonInvalidSettings:
		return // A retry cannot help. Only new settings or a new module can.
	}
	if last != nil {
		a.failures = last.failures
	}
	a.expires = now.Add(min(firstBackoff<<min(a.failures, 16), maxBackoff))
	if a.queued {
		// The sandbox requeues the workload when its turn comes, so there is no need to poll.
		a.expires = now.Add(maxBackoff)
	}
	if !a.fault.transient {
		a.failures++
	} else if last != nil && last.fault != nil && !last.fault.transient {
		// This call says nothing new about the plugin, so keep reporting its last real failure.
		a.fault = last.fault
	}
}

func after(now time.Time, seconds int) time.Time {
	return now.Add(time.Duration(min(seconds, maxRequeueSeconds)) * time.Second)
}
