package strategy

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/util/text"
)

// loading is the key in ShadowStatus.Failing for a failure to load the module.
const loading = "load"

// shadowCall is a request for a shadow, with the enforced answer to compare the result with.
type shadowCall struct {
	question question
	request  abi.Request
	enforced abi.Response
	// counterpart names the plugin that gave the enforced answer. Empty means the built-in
	// strategy.
	counterpart string
}

// shadow is the lasting state of one plugin in mode Shadow for one workload. Reconciles enqueue
// calls and read the findings. The engine's shadowQueue makes the calls in the background, so no
// reconcile ever waits for a shadow.
type shadow struct {
	engine *Engine
	name   string
	wake   func()
	caller Caller

	mu       sync.Mutex
	plugin   Plugin
	settings json.RawMessage
	// use is the shadow's entry in status. It is read from status once, and copied to status from
	// then on.
	use     v1alpha1.PluginUse
	answers map[question]*answer
	// waiting has only the newest call for each question, which bounds the work however slow the
	// plugin is.
	waiting []*shadowCall
	// running is the call in flight. It is set to nil if the result is no longer wanted.
	running     *shadowCall
	comparisons Comparisons
	// forgotten has, for each hook, the occasion of the last call of forget.
	forgotten map[string]string
	// explained is the question whose answer supplied use.Reason, if this process asked it.
	explained question
}

// Comparisons counts a shadow's answers by how they compare with the enforced answers.
type Comparisons struct{ Same, Different, Failed int64 }

// ShadowStats has the Comparisons of one shadow for one workload.
type ShadowStats struct {
	Ref
	Plugin string
	Comparisons
}

// ShadowStats returns an entry for each shadow of each workload.
func (e *Engine) ShadowStats() (stats []ShadowStats) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for ref, workload := range e.workloads {
		for name, memory := range workload.plugins {
			if s := memory.shadow; s != nil {
				s.mu.Lock()
				stats = append(stats, ShadowStats{ref, name, s.comparisons})
				s.mu.Unlock()
			}
		}
	}
	return stats
}

// connect takes the result of looking the plugin up. A new module or new settings reset the
// findings. A restart of the manager does not.
func (s *shadow) connect(plugin Plugin, settings json.RawMessage, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edited := !bytes.Equal(s.settings, settings)
	// After a restart s.plugin is nil, and the settings differ without having been edited.
	changed := (edited && s.plugin != nil) || (err == nil && plugin.Digest() != s.use.SHA256)
	if s.use.Shadow == nil || changed {
		s.use.Shadow, s.use.Reason = &v1alpha1.ShadowStatus{}, ""
	}
	if s.plugin != plugin || edited {
		s.plugin, s.settings = plugin, settings
		s.answers = map[question]*answer{}
		s.waiting, s.running = nil, nil
	}
	if err == nil {
		s.use.SHA256 = plugin.Digest()
		setOrDelete(&s.use.Shadow.Failing, loading, "")
	} else if f := lookupFault(err); !f.transient {
		s.use.SHA256, s.use.Reason = "", ""
		s.use.Shadow = &v1alpha1.ShadowStatus{Failing: map[string]string{loading: f.String()}}
	}
}

// forget discards the state, the answers and the findings of the given hooks. It acts only once for
// each occasion: every reconcile repeats the call until status is written, and each new answer
// would requeue the workload again, in a loop.
func (s *shadow) forget(hooks []abi.Hook, occasion string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hooks = slices.DeleteFunc(slices.Clone(hooks), func(h abi.Hook) bool { return s.forgotten[string(h)] == occasion })
	for _, hook := range hooks {
		setOrDelete(&s.forgotten, string(hook), occasion)
	}
	maps.DeleteFunc(s.answers, func(q question, _ *answer) bool { return slices.Contains(hooks, q.hook) })
	s.waiting = slices.DeleteFunc(s.waiting, func(t *shadowCall) bool {
		return slices.Contains(hooks, t.question.hook)
	})
	if s.running != nil && slices.Contains(hooks, s.running.question.hook) {
		s.running = nil
	}
	stale := []*map[string]string{&s.use.State}
	if s.use.Shadow != nil {
		stale = append(stale, &s.use.Shadow.Differing, &s.use.Shadow.Failing)
	}
	for _, m := range stale {
		for key := range *m {
			if hook, _, _ := strings.Cut(key, "/"); slices.Contains(hooks, abi.Hook(hook)) {
				setOrDelete(m, key, "")
			}
		}
	}
}

func (s *shadow) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting, s.running = nil, nil
	s.engine.shadowCalls.remove(s)
}

// enqueue adds a call to the queue. It replaces a waiting call for the same question.
func (s *shadow) enqueue(t *shadowCall) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.question == validation && s.answers[validation].reusable([32]byte{}, t.request.Header().Now, s.caller) {
		return
	}
	if i := slices.IndexFunc(s.waiting, func(old *shadowCall) bool { return old.question == t.question }); i >= 0 {
		s.waiting[i] = t
	} else {
		s.waiting = append(s.waiting, t)
	}
	s.engine.shadowCalls.add(s)
}

// report returns the shadow's entry in status, and the times at which its answers to the given
// questions expire.
func (s *shadow) report(asked []question) (_ v1alpha1.PluginUse, expiries []time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, q := range asked {
		if a := s.answers[q]; a != nil {
			expiries = append(expiries, a.expires)
		}
	}
	return *s.use.DeepCopy(), expiries
}

// step makes the oldest waiting call. It requeues the workload only if the result changes the
// workload's status or requeue time. That reconcile enqueues the same request, whose answer is then
// cached, so the two do not trigger each other for ever.
func (s *shadow) step() {
	t, plugin, last := s.begin()
	if t == nil {
		return
	}
	news := s.finish(t, last, s.try(t, plugin, last))
	if news {
		s.wake()
	}
}

// begin removes the next call from the queue and completes its request. Until the plugin has
// accepted its settings, the waiting calls are dropped unless a validation is among them.
func (s *shadow) begin() (t *shadowCall, plugin Plugin, last *answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if valid := s.answers[validation]; valid == nil || valid.fault != nil {
		if !slices.ContainsFunc(s.waiting, func(t *shadowCall) bool { return t.question == validation }) {
			s.waiting = nil
		}
	}
	if len(s.waiting) == 0 {
		return nil, nil, nil
	}
	t = s.waiting[0]
	s.running = t
	s.waiting = slices.Delete(s.waiting, 0, 1)
	if len(s.waiting) > 0 {
		s.engine.shadowCalls.add(s)
	}
	header := t.request.Header()
	header.Settings, header.State = s.settings, stateOf(&s.use, t.question)
	return t, s.plugin, s.answers[t.question]
}

// try returns the last answer if that can be reused, and otherwise calls the plugin.
func (s *shadow) try(t *shadowCall, plugin Plugin, last *answer) *answer {
	header, request := t.request.Header(), t.request
	if t.question == validation {
		request = nil
	}
	// The reconcile and its context have ended by now. The sandbox's time limit bounds the call.
	result := reuseOrCall(context.Background(), s.caller, plugin, last, header, request)
	if result != last {
		s.engine.observe(Decision{Plugin: s.name, Shadow: true, Request: request}, plugin, header, result)
	}
	return result
}

// finish stores the result of a call, and reports whether the workload must be requeued.
func (s *shadow) finish(t *shadowCall, last, result *answer) (news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != t {
		return false
	}
	before := s.use.DeepCopy()
	fresh := result != last
	s.running = nil
	s.answers[t.question] = result
	s.endTurn(t.request.Header().Now)
	switch findings, key := s.use.Shadow, t.question.String(); {
	case result.fault == nil:
		setOrDelete(&findings.Failing, key, "")
		if t.question != validation {
			s.compare(t, result.response, fresh)
		}
	case fresh && !result.fault.transient && !result.queued:
		s.comparisons.Failed++
		setOrDelete(&findings.Failing, key, result.fault.String())
		setOrDelete(&findings.Differing, key, "")
	}
	return (fresh && !result.expires.IsZero()) || !reflect.DeepEqual(before, &s.use)
}

// endTurn gives the shadow's turn in the sandbox to the next caller, unless a question is still
// waiting for the turn. The sandbox ends a turn by itself only after a long call, and the repeated
// call may have been short.
func (s *shadow) endTurn(now time.Time) {
	for _, a := range s.answers {
		if a.queued && now.Before(a.expires) {
			return
		}
	}
	s.caller.Release()
}

// compare records how a shadow's answer differs from the enforced answer. A cached answer is
// compared again, because the enforced answer may have changed.
func (s *shadow) compare(t *shadowCall, response abi.Response, fresh bool) {
	findings, key, difference := s.use.Shadow, t.question.String(), t.difference(response)
	changed := difference != findings.Differing[key]
	setOrDelete(&findings.Differing, key, difference)
	if changed && difference != "" {
		findings.Differences++
		findings.LastDifference = key + ": " + difference
	}
	if fresh {
		storeState(&s.use, t.question, response.Remarks().State)
		// An answer without a reason does not erase the reason given for another question.
		if reason := response.Remarks().Reason; reason != "" || s.explained == t.question {
			s.use.Reason, s.explained = text.Clean(reason, abi.MaxReasonBytes), t.question
		}
	}
	switch {
	case !fresh && !changed:
	case difference == "":
		s.comparisons.Same++
	default:
		s.comparisons.Different++
	}
}
