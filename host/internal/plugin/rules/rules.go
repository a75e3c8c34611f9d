// Package rules is the built-in plugin whose settings are CEL expressions. docs/rules.md is its manual.
//
// It runs in the host, so nothing but this package stands between a tenant's expression and the
// manager. restrict.go refuses expressions in which a single step could take long, and cost.go counts
// the steps and lets the sandbox stop the evaluation between any two.
//
// Errors that the settings are to blame for are of type *sandbox.Error, as a module's are.
package rules

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/lru"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/util/text"
)

// Name is the plugin's name.
const Name = "rules"

const version = "1.0.0"

// Rules is one workload's settings, compiled. It is safe for concurrent use.
type Rules struct {
	// An expression is nil unless the settings have it.
	where, orderBy, groupBy, holdIf, abortIf *expression

	description abi.Description
	err         error
}

// Abilities describes the plugin apart from any settings, with every hook and purpose that it can serve.
func Abilities() abi.Description {
	d := abi.Description{
		ABI: abi.Version, Name: Name, Version: version, Hooks: []abi.Hook{abi.HookSelect, abi.HookJudge},
	}
	for _, info := range abi.Purposes() {
		d.Purposes = append(d.Purposes, info.Purpose)
	}
	return d
}

// Compile compiles settings. A mistake in them is in the result's Err.
func Compile(settings json.RawMessage) *Rules {
	r := &Rules{description: Abilities()}
	if err := r.read(settings); err != nil {
		r.err = refusal("%v", err)
	}
	return r
}

// Err returns what is wrong with the settings, or nil.
func (r *Rules) Err() error { return r.err }

// Description lists the hooks, purposes and keys that the settings need.
func (r *Rules) Description() abi.Description { return r.description }

// Decide answers a request to select or judge, by filling in that hook's empty response. The settings
// must have no mistake.
func (r *Rules) Decide(req abi.Request, resp abi.Response, check sandbox.Checkpoint) (err error) {
	e := newEvaluation(req, check)
	switch req := req.(type) {
	case *abi.SelectRequest:
		err = r.choose(e, req, resp.(*abi.SelectResponse))
	case *abi.JudgeRequest:
		err = r.judge(e, req, resp.(*abi.JudgeResponse))
	default:
		err = refusal("rules does not serve %s", req.Hook())
	}
	if err != nil {
		return err
	}
	return check(e.memory)
}

// requeueAfter returns the seconds until the next full minute if one of the expressions reads the
// time, and otherwise 0. So no answer outlasts a window that closes on the minute.
func requeueAfter(now time.Time, expressions ...*expression) int {
	if !slices.ContainsFunc(expressions, func(x *expression) bool { return x != nil && x.readsNow }) {
		return 0
	}
	return sdk.Seconds(now.Truncate(time.Minute).Add(time.Minute).Sub(now))
}

func refusal(format string, args ...any) error { return failure(sandbox.KindRefused, format, args...) }

func failure(kind sandbox.Kind, format string, args ...any) error {
	return &sandbox.Error{Kind: kind, Message: text.Clean(fmt.Sprintf(format, args...), sandbox.MaxMessageBytes)}
}

// module stands for the plugin. No WebAssembly module starts like it.
const module = "tack.dev/builtin/" + Name

// Module returns the bytes that stand for the plugin wherever a module is expected.
func Module() []byte { return []byte(module) }

// IsModule reports whether wasm stands for the plugin.
func IsModule(wasm []byte) bool { return string(wasm) == module }

// maxCached is how many distinct settings a Builtin keeps.
const maxCached = 128

// Builtin returns the plugin for guest.Options. It lets workloads with equal settings share their
// compiled rules.
func Builtin() *guest.Builtin {
	recent := lru.New(maxCached)
	compile := func(settings json.RawMessage) guest.Compiled {
		key := sha256.Sum256(settings)
		if cached, ok := recent.Get(key); ok {
			return cached.(*Rules)
		}
		r := Compile(settings)
		recent.Add(key, r)
		return r
	}
	return &guest.Builtin{Module: Module(), Abilities: Abilities(), Compile: compile}
}
