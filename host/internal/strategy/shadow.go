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
	"tack.dev/tack/host/internal/text"
)

// loading is the key, among a shadow's failures, of one to find its module.
const loading = "load"

// trial is a request for a shadow, and the answer that was enforced.
type trial struct {
	question question
	request  abi.Request
	enforced abi.Response
	// counterpart names the plugin that gave that answer. Empty is the built-in.
	counterpart string
}

// shadow is one plugin in mode Shadow for one workload. Passes leave trials and
// read its report, and the engine's trialQueue runs them, so no pass ever waits
// for its module.
type shadow struct {
	engine *Engine
	name   string
	wake   func()
	caller Caller

	mu       sync.Mutex
	plugin   Plugin
	settings json.RawMessage
	// use starts as the stored entry. From then on status follows it.
	use     v1alpha1.PluginUse
	answers map[question]*answer
	// waiting holds only the newest trial of each question, which bounds the work
	// however slow the plugin is.
	waiting []*trial
	// running is the trial under way, unless its result is no longer wanted.
	running *trial
	tally   Tally
	// forgotten has, by hook, the occasion on which it was last forgotten.
	forgotten map[string]string
	// explained is the question whose answer gave the reason, if this process asked it.
	explained question
}

// Tally counts a shadow's answers by how they compare with those enforced.
type Tally struct{ Same, Different, Failed int64 }

// ShadowTally is the Tally of one plugin for one workload.
type ShadowTally struct {
	Ref
	Plugin string
	Tally
}

// ShadowTallies returns a tally for each shadow that a workload lists.
func (e *Engine) ShadowTallies() (tallies []ShadowTally) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for ref, workload := range e.workloads {
		for name, memory := range workload.plugins {
			if s := memory.shadow; s != nil {
				s.mu.Lock()
				tallies = append(tallies, ShadowTally{ref, name, s.tally})
				s.mu.Unlock()
			}
		}
	}
	return tallies
}

// connect takes the result of a lookup. Another module or other settings start
// the comparison afresh, but a manager's restart does not.
func (s *shadow) connect(plugin Plugin, settings json.RawMessage, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edited := !bytes.Equal(s.settings, settings)
	if s.use.Shadow == nil || (edited && s.plugin != nil) || (err == nil && plugin.Digest() != s.use.SHA256) {
		s.use.Shadow, s.use.Reason = &v1alpha1.ShadowStatus{}, ""
	}
	if s.plugin != plugin || edited {
		s.plugin, s.settings, s.answers, s.waiting, s.running = plugin, settings, map[question]*answer{}, nil, nil
	}
	if err == nil {
		s.use.SHA256 = plugin.Digest()
		set(&s.use.Shadow.Failing, loading, "")
	} else if f := lookupFault(err); !f.passing {
		s.use.SHA256, s.use.Reason = "", ""
		s.use.Shadow = &v1alpha1.ShadowStatus{Failing: map[string]string{loading: f.String()}}
	}
}

// forget drops the state, answers and findings of the hooks, once for an occasion.
// Until status is stored every pass asks for that, and each new answer wakes another.
func (s *shadow) forget(hooks []abi.Hook, occasion string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	hooks = slices.DeleteFunc(slices.Clone(hooks), func(h abi.Hook) bool { return s.forgotten[string(h)] == occasion })
	for _, hook := range hooks {
		set(&s.forgotten, string(hook), occasion)
	}
	maps.DeleteFunc(s.answers, func(q question, _ *answer) bool { return slices.Contains(hooks, q.hook) })
	s.waiting = slices.DeleteFunc(s.waiting, func(t *trial) bool { return slices.Contains(hooks, t.question.hook) })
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
				set(m, key, "")
			}
		}
	}
}

func (s *shadow) retire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting, s.running = nil, nil
	s.engine.trials.remove(s)
}

// leave queues a trial, in the place of an older one of the same question.
func (s *shadow) leave(t *trial) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.question == validation && s.answers[validation].stands([32]byte{}, t.request.Header().Now, s.caller) {
		return
	}
	if i := slices.IndexFunc(s.waiting, func(old *trial) bool { return old.question == t.question }); i >= 0 {
		s.waiting[i] = t
	} else {
		s.waiting = append(s.waiting, t)
	}
	s.engine.trials.add(s)
}

// report returns the plugin's entry in status, and when the answers to the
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

// step runs the oldest waiting trial, and wakes the workload only if that has
// changed its status or its alarm. The pass that follows leaves the same
// request, for which the answer stands, and so the two come to rest.
func (s *shadow) step() {
	t, plugin, last := s.begin()
	if t == nil {
		return
	}
	if s.finish(t, last, s.try(t, plugin, last)) {
		s.wake()
	}
}

// begin takes the next trial and completes its request. Until the settings are
// accepted it takes only the one that checks them.
func (s *shadow) begin() (t *trial, plugin Plugin, last *answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if valid := s.answers[validation]; valid == nil || valid.fault != nil {
		if !slices.ContainsFunc(s.waiting, func(t *trial) bool { return t.question == validation }) {
			s.waiting = nil
		}
	}
	if len(s.waiting) == 0 {
		return nil, nil, nil
	}
	t, s.running = s.waiting[0], s.waiting[0]
	if s.waiting = slices.Delete(s.waiting, 0, 1); len(s.waiting) > 0 {
		s.engine.trials.add(s)
	}
	header := t.request.Header()
	header.Settings, header.State = s.settings, stateOf(&s.use, t.question.hook)
	return t, s.plugin, s.answers[t.question]
}

// try returns the last answer if it stands, and else makes the call.
func (s *shadow) try(t *trial, plugin Plugin, last *answer) *answer {
	header, request := t.request.Header(), t.request
	if t.question == validation {
		request = nil
	}
	// The pass is over by now. The sandbox's limits bound the call.
	result := recallOrCall(context.Background(), s.caller, plugin, last, header, request)
	if result != last {
		s.engine.observe(Decision{Plugin: s.name, Shadow: true, Request: request}, plugin, header, result)
	}
	return result
}

// finish takes a trial's result, and reports whether a pass must hear of it.
func (s *shadow) finish(t *trial, last, result *answer) (news bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running != t {
		return false
	}
	before, fresh := s.use.DeepCopy(), result != last
	s.running, s.answers[t.question] = nil, result
	s.endTurn(t.request.Header().Now)
	switch findings, key := s.use.Shadow, t.question.String(); {
	case result.fault == nil:
		set(&findings.Failing, key, "")
		if t.question != validation {
			s.compare(t, result.response, fresh)
		}
	case fresh && !result.fault.passing && !result.queued:
		s.tally.Failed++
		set(&findings.Failing, key, result.fault.String())
		set(&findings.Differing, key, "")
	}
	return (fresh && !result.expires.IsZero()) || !reflect.DeepEqual(before, &s.use)
}

// endTurn hands on the shadow's turn, unless a question still waits for it. The
// sandbox does that only after a long call, and a repeat may turn out short.
func (s *shadow) endTurn(now time.Time) {
	for _, a := range s.answers {
		if a.queued && now.Before(a.expires) {
			return
		}
	}
	s.caller.Release()
}

// compare notes how an answer differs. One that is not fresh is compared again,
// as the counterpart may have changed its mind.
func (s *shadow) compare(t *trial, response abi.Response, fresh bool) {
	findings, key, difference := s.use.Shadow, t.question.String(), t.difference(response)
	changed := difference != findings.Differing[key]
	set(&findings.Differing, key, difference)
	if changed && difference != "" {
		findings.Differences++
		findings.LastDifference = key + ": " + difference
	}
	if fresh {
		keep(&s.use, t.question.hook, response.Remarks().State)
		// Silence on one question says nothing of another.
		if reason := response.Remarks().Reason; reason != "" || s.explained == t.question {
			s.use.Reason, s.explained = text.Clean(reason, abi.MaxReasonBytes), t.question
		}
	}
	switch {
	case !fresh && !changed:
	case difference == "":
		s.tally.Same++
	default:
		s.tally.Different++
	}
}
