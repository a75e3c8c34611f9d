package rules_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// monday is the time of a request that gives none.
var monday = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

// patient keeps a busy machine from ending a call before its cost does.
var patient = sandbox.Limits{Timeout: sandbox.MaxTimeout}

func load(tb testing.TB, options guest.Options) (*guest.Plugin, *sandbox.Sandbox) {
	tb.Helper()
	box := sandbox.New(sandbox.Options{})
	options.Builtin = rules.Builtin()
	plugin, err := guest.Load(tb.Context(), box, rules.Module(), options)
	if err != nil {
		tb.Fatal(err)
	}
	return plugin, box
}

// one returns settings with one expression.
func one(setting, expression string) json.RawMessage {
	raw, _ := json.Marshal(map[string]string{setting: expression})
	return raw
}

func settingsOf(tb testing.TB, text string) json.RawMessage {
	tb.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return raw
}

// shorthand is for writing items in YAML.
var shorthand = strings.NewReplacer(
	"OLD", "candidate: true, ready: true, available: true, node: n1",
	"DONE", "updated: true, ready: true, available: true, node: n1",
)

// request reads a request in YAML.
func request(tb testing.TB, hook abi.Hook, settings json.RawMessage, text string) abi.Request {
	tb.Helper()
	req := hook.NewRequest()
	req.Header().Now = monday
	if err := yaml.UnmarshalStrict([]byte(shorthand.Replace(text)), req); err != nil {
		tb.Fatal(err)
	}
	req.Header().Settings = settings
	return req
}

// fleet returns a request with that many candidates.
func fleet(settings json.RawMessage, size int) *abi.SelectRequest {
	req := &abi.SelectRequest{Common: abi.Common{Now: monday, Settings: settings}, Budget: 1}
	for i := range size {
		req.Items = append(req.Items, abi.Item{
			Name: fmt.Sprint("pod-", i), Node: fmt.Sprint("node-", i), Ordinal: i, Created: monday,
			Candidate: true, Ready: true, Available: true,
		})
	}
	return req
}

// ask does what the manager does, and sums up the outcome as in "a b", "hold +60s" or an error.
func ask(ctx context.Context, plugin *guest.Plugin, req abi.Request) string {
	if err := plugin.Validate(ctx, *req.Header()); err != nil {
		return err.Error()
	}
	resp, err := plugin.Decide(ctx, req)
	if err != nil {
		return err.Error()
	}
	var outcome string
	switch resp := resp.(type) {
	case *abi.SelectResponse:
		outcome = strings.Join(resp.Names, " ")
	case *abi.JudgeResponse:
		outcome = string(resp.Verdict)
	}
	if seconds := resp.Remarks().RequeueAfterSeconds; seconds > 0 {
		outcome += fmt.Sprintf(" +%ds", seconds)
	}
	return strings.TrimSpace(outcome)
}
