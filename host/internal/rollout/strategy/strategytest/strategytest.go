// Package strategytest makes plugins out of Go functions, so that a controller's tests can produce
// any answer or fault at any moment.
package strategytest

import (
	"context"
	"crypto/sha256"
	"encoding/json"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// Plugin serves the hooks that it has a function for. Its answers are checked
// like a module's.
type Plugin struct {
	Allocate func(*abi.AllocateRequest) abi.AllocateResponse
	Select   func(*abi.SelectRequest) abi.SelectResponse
	Judge    func(*abi.JudgeRequest) abi.JudgeResponse
	// Err, if set, is the result of every hook, and Invalid that of validate.
	Err, Invalid error
	// Calls counts the calls of the hooks.
	Calls int
}

// Digest implements strategy.Plugin.
func (p *Plugin) Digest() string { return "0123abcd" }

// Serves implements strategy.Plugin.
func (p *Plugin) Serves(hook abi.Hook, _ abi.Purpose) bool {
	return (hook == abi.HookAllocate && p.Allocate != nil) ||
		(hook == abi.HookSelect && p.Select != nil) || (hook == abi.HookJudge && p.Judge != nil)
}

// Validate implements strategy.Plugin.
func (p *Plugin) Validate(context.Context, abi.Common) error { return p.Invalid }

// Decide implements strategy.Plugin.
func (p *Plugin) Decide(_ context.Context, request abi.Request) (abi.Response, error) {
	p.Calls++
	if p.Err != nil {
		return nil, p.Err
	}
	var response abi.Response
	switch request := request.(type) {
	case *abi.AllocateRequest:
		response = new(p.Allocate(request))
	case *abi.SelectRequest:
		response = new(p.Select(request))
	case *abi.JudgeRequest:
		response = new(p.Judge(request))
	}
	return response, guest.Check(request, response)
}

// Fingerprint implements strategy.Plugin.
func (p *Plugin) Fingerprint(request abi.Request) [32]byte {
	data, _ := json.Marshal(guest.Timeless(request))
	return sha256.Sum256(data)
}

// Source is a strategy.Source that a test fills. It is not safe for concurrent use.
type Source struct {
	plugins map[string]strategy.Plugin
	errs    map[string]error
	notify  func(string)
}

// NewSource returns a source in which no plugin is found.
func NewSource() *Source {
	return &Source{plugins: map[string]strategy.Plugin{}, errs: map[string]error{}, notify: func(string) {}}
}

// Set makes a plugin serve under a name.
func (s *Source) Set(name string, plugin strategy.Plugin) {
	s.plugins[name] = plugin
	s.notify(name)
}

// Fail makes lookups of a name return err.
func (s *Source) Fail(name string, err error) {
	delete(s.plugins, name)
	s.errs[name] = err
	s.notify(name)
}

// Lookup implements strategy.Source.
func (s *Source) Lookup(name string) (strategy.Plugin, error) {
	if plugin, ok := s.plugins[name]; ok {
		return plugin, nil
	}
	if err, ok := s.errs[name]; ok {
		return nil, err
	}
	return nil, strategy.ErrPluginNotFound
}

// Subscribe implements strategy.Source.
func (s *Source) Subscribe(notify func(name string)) { s.notify = notify }

// First selects the first candidate, once every updated item is available.
func First(request *abi.SelectRequest) abi.SelectResponse {
	for _, item := range request.Items {
		if item.Terminating || (item.Updated && !item.Available) {
			return abi.SelectResponse{Reason: "waiting for " + item.Name}
		}
	}
	return abi.SelectResponse{Names: []string{request.Items[0].Name}}
}

// Rule returns a judge that always gives the same answer.
func Rule(verdict abi.Verdict, target *int) func(*abi.JudgeRequest) abi.JudgeResponse {
	return func(*abi.JudgeRequest) abi.JudgeResponse { return abi.JudgeResponse{Verdict: verdict, Target: target} }
}
