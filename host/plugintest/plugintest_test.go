package plugintest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
)

const example = "testdata/youngest-first"

func TestTheManualsExample(t *testing.T) {
	p := Load(t, Build(t, example), WithMemory(32<<20), WithTimeout(20*time.Second))
	req := &abi.SelectRequest{Items: []abi.Item{{Name: "a", Candidate: true}, {Name: "b"}}}

	t.Run("passes its cases", func(t *testing.T) { p.RunCases(t, example+"/cases") })

	t.Run("has the limits that were asked for, and describes itself", func(t *testing.T) {
		if limits := p.trial.Guest().Limits(); limits.Memory != 32<<20 || limits.Timeout != 20*time.Second {
			t.Errorf("got limits %+v", limits)
		}
		if hooks := p.Description().Hooks; !slices.Equal(hooks, []abi.Hook{abi.HookSelect}) {
			t.Errorf("got hooks %v", hooks)
		}
	})

	t.Run("answers typed calls", func(t *testing.T) {
		resp, err := p.Select(req)
		if err != nil || !slices.Equal(resp.Names, []string{"a"}) || p.Log() != "info: chose 1 of 2\n" {
			t.Errorf("got %+v and %v, with log %q", resp, err, p.Log())
		}
		_, err = p.Judge(&abi.JudgeRequest{})
		if err == nil || !strings.Contains(err.Error(), "does not serve judge") {
			t.Errorf("got %v", err)
		}
		_, err = p.Allocate(&abi.AllocateRequest{})
		if err == nil || !strings.Contains(err.Error(), "does not serve allocate") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("has its settings validated", func(t *testing.T) {
		const want = `InvalidSettings: unknown setting "x"; this plugin has spare`
		_, err := p.Select(&abi.SelectRequest{Common: abi.Common{Settings: []byte(`{"x": 1}`)}})
		for _, err := range []error{err, p.Validate(`{"x": 1}`)} {
			if err == nil || err.Error() != want {
				t.Errorf("got %v", err)
			}
		}
	})

	t.Run("shows a diff and the log for a failing case", func(t *testing.T) {
		err := p.verify(casefile.Case{Request: req, Response: &abi.SelectResponse{Names: []string{"b"}}})
		for _, want := range []string{`-    "b"`, `+    "a"`, "the guest's log:\ninfo: chose 1 of 2"} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q is missing from: %v", want, err)
			}
		}
	})

	t.Run("is what the manual prints", func(t *testing.T) {
		manual, err := os.ReadFile("../../docs/plugins.md")
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range []string{"main.go", "cases/order.yaml"} {
			source, err := os.ReadFile(filepath.Join(example, file))
			if err != nil || !strings.Contains(string(manual), string(source)) {
				t.Errorf("docs/plugins.md lacks %s (%v)", file, err)
			}
		}
	})
}

func TestAFailedBuildQuotesTheCompiler(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"go.mod":  "module broken\n",
		"main.go": "package main\nfunc main() { oops() }\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := build(dir); err == nil || !strings.Contains(err.Error(), "undefined: oops") {
		t.Errorf("got %v", err)
	}
}

func TestTheCgoSettingDoesNotChangeTheModule(t *testing.T) {
	var modules [][]byte
	for _, setting := range []string{"0", "1"} {
		t.Setenv("CGO_ENABLED", setting)
		wasm, err := build(example)
		if err != nil {
			t.Fatal(err)
		}
		modules = append(modules, wasm)
	}
	if !slices.Equal(modules[0], modules[1]) {
		t.Error("the same source gave two modules")
	}
}
