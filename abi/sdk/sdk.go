// Package sdk turns plain Go functions into a Tack plugin.
//
// A plugin is a main package that calls [Register] from init, and is built with
//
//	GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared -o plugin.wasm
//
// The result is an ordinary Extism module. The package also compiles for any
// other platform, where [Plugin.Decide] runs the same functions in a unit test
// or a debugger.
//
// Tack restores a plugin's memory before every decision, so work done in init
// is free and nothing assigned later is kept. Use [EncodeState] to remember.
package sdk

import (
	"encoding/json"
	"errors"
	"fmt"

	"tack.dev/tack/abi"
)

// Plugin is a strategy with settings of type S, a struct with JSON tags. One
// that has no settings uses struct{}. At least one hook must be set.
type Plugin[S any] struct {
	// Name and Version identify the plugin to users.
	Name, Version string

	// Purposes lists what Select is asked for. Nil means updating pods or
	// subsets and restarting containers.
	Purposes []abi.Purpose
	// Labels and NodeLabels list the keys that items carry. Nil means all and
	// [None] means none; the fewer, the cheaper a decision is.
	Labels, NodeLabels []string
	// NodeLabelSettings names settings, by their JSON names, whose values are further keys for
	// NodeLabels.
	NodeLabelSettings []string
	// Annotations and NodeAnnotations list the keys that items carry. Nil means
	// none.
	Annotations, NodeAnnotations []string
	// AnnotationSettings names settings, by their JSON names, whose values are further keys for
	// Annotations.
	AnnotationSettings []string
	// Conditions lists the types of pod condition that items carry. Nil means none.
	Conditions []string

	// Defaults returns the default settings, which a workload's own settings override. Nil means
	// the zero value of S.
	Defaults func() S
	// Validate refuses settings that the hooks cannot work with. Its error is
	// shown in the workload's status. Unknown fields and values of the wrong
	// type are refused before it is called.
	Validate func(settings S) error

	// Allocate says how many replicas each subset gets.
	Allocate func(req *abi.AllocateRequest, settings S) (abi.AllocateResponse, error)
	// Select says which candidates to act on now, and in what order.
	Select func(req *abi.SelectRequest, settings S) (abi.SelectResponse, error)
	// Judge says how far a rollout may go.
	Judge func(req *abi.JudgeRequest, settings S) (abi.JudgeResponse, error)
}

// None is a list of no keys, for the fields of Plugin where nil means all.
var None = []string{}

// strategy is a Plugin with any type of settings.
type strategy interface {
	Decide(abi.Request) (abi.Response, error)
	describe() abi.Description
	validate(*abi.Common) error
	warmUp()
}

// Register makes p the module's plugin. Call it once, from init: a module's
// main function never runs. Outside WebAssembly it does nothing.
func Register[S any](p Plugin[S]) { register(p) }

// Decide answers a request as the module would, without the host's checks. It
// is for tests; package plugintest runs the real thing.
func (p Plugin[S]) Decide(req abi.Request) (abi.Response, error) {
	settings, err := p.settings(req.Header())
	if err != nil {
		return nil, err
	}
	switch req := req.(type) {
	case *abi.AllocateRequest:
		if p.Allocate != nil {
			return answer(p.Allocate(req, settings))
		}
	case *abi.SelectRequest:
		if p.Select != nil {
			return answer(p.Select(req, settings))
		}
	case *abi.JudgeRequest:
		if p.Judge != nil {
			return answer(p.Judge(req, settings))
		}
	}
	return nil, fmt.Errorf("the plugin does not serve %s", req.Hook())
}

func answer[R any, P interface {
	*R
	abi.Response
}](resp R, err error) (abi.Response, error) {
	if err != nil {
		return nil, err
	}
	// Reject invalid JSON here, because the packed form could carry it and the JSON form could not.
	if state := P(&resp).Remarks().State; len(state) > 0 && !json.Valid(state) {
		return nil, errors.New("the state in the answer is not valid JSON")
	}
	return P(&resp), nil
}

func (p Plugin[S]) describe() abi.Description {
	// A Go module exports all three hooks, so the description says which of them are implemented.
	hooks := []abi.Hook{}
	if p.Allocate != nil {
		hooks = append(hooks, abi.HookAllocate)
	}
	if p.Select != nil {
		hooks = append(hooks, abi.HookSelect)
	}
	if p.Judge != nil {
		hooks = append(hooks, abi.HookJudge)
	}
	return abi.Description{
		ABI: abi.Version, Name: p.Name, Version: p.Version, SDKVersion: Version(), Hooks: hooks, Purposes: p.Purposes,
		Labels: p.Labels, NodeLabels: p.NodeLabels, Annotations: p.Annotations, NodeAnnotations: p.NodeAnnotations,
		NodeLabelSettings: p.NodeLabelSettings, AnnotationSettings: p.AnnotationSettings, Conditions: p.Conditions,
	}
}

func (p Plugin[S]) validate(common *abi.Common) error {
	_, err := p.settings(common)
	return err
}

func (p Plugin[S]) settings(common *abi.Common) (S, error) {
	var settings S
	if p.Defaults != nil {
		settings = p.Defaults()
	}
	if err := decodeSettings(common.Settings, &settings); err != nil {
		return settings, err
	}
	if p.Validate != nil {
		return settings, p.Validate(settings)
	}
	return settings, nil
}

// warmUp fills encoding/json's cache for S.
func (p Plugin[S]) warmUp() { _ = decodeSettings([]byte("{ }"), new(S)) }
