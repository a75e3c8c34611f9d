package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/plugintest"
)

func TestPluginRun(t *testing.T) {
	t.Parallel()
	const example = "../plugintest/testdata/youngest-first"
	wasm := filepath.Join(t.TempDir(), "plugin.wasm")
	if err := os.WriteFile(wasm, plugintest.Build(t, example), 0o600); err != nil {
		t.Fatal(err)
	}
	settings := filepath.Join(t.TempDir(), "settings.yaml")
	if err := os.WriteFile(settings, []byte("spare: primary"), 0o600); err != nil {
		t.Fatal(err)
	}
	const two = `{"budget": 1, "items": [{"name": "a", "candidate": true}, {"name": "b", "candidate": true}]}`
	piped := func(flags ...string) []string {
		return append([]string{wasm, "--hook=select", "--input=-", "--timeout=20s"}, flags...)
	}

	for name, tc := range map[string]struct {
		args                       []string
		stdin, stdout, stderr, err string
	}{
		"prints each answer uncut and the log apart": {
			args: piped("-o", "json"), stdin: two + `{"purpose": "canary"}`,
			stdout: `{"names":["a","b"]}{"names":[]}`,
			stderr: "[info] chose 2 of 2\n[info] chose 0 of 0\nWarning: the manager would not ask",
		},
		"takes the hook from a case": {
			args:   []string{wasm, "--input", example + "/cases/order.yaml", "--timeout=20s"},
			stdout: `{"names":["db-2","db-1"]}`,
		},
		"takes settings from a file in place of the request's": {
			args:   piped("--settings", settings),
			stdin:  "{settings: {x: 1}, items: [{name: a, candidate: true, labels: {role: primary}}]}",
			stdout: `{"names":[]}`,
		},
		"validates the settings first": {
			args: piped(), stdin: "settings: {x: 1}", err: `InvalidSettings: unknown setting "x"`,
		},
		"applies the memory limit": {args: piped("--memory=1Mi"), stdin: two, err: "1 MiB"},
		"names a misspelt field": {
			args: piped(), stdin: "item: []", err: `standard input:1: unknown field "item"; did you mean "items"?`,
		},
		"names a file that is not Wasm": {
			args: []string{example + "/main.go", "--hook=select", "--input=-"}, stdin: two, err: "cannot load " +
				example + "/main.go",
		},
		"needs a module":          {args: []string{"--input=-"}, err: "missing FILE"},
		"needs a request":         {args: []string{wasm}, err: "--input is required"},
		"needs a hook":            {args: piped("--hook="), stdin: two, err: "give it with --hook"},
		"refuses an unknown hook": {args: piped("--hook=pick"), err: `--hook is "pick"`},
		"refuses a bare number": {
			args: piped("--memory=128"), err: `--memory is "128"; it must be a quantity from 1Mi to `,
		},
		"refuses a huge exponent": {args: piped("--memory=1e999999999"), err: `--memory is "1e999999999"`},
		"refuses a tiny exponent": {args: piped("--memory=1e-999999999"), err: `--memory is "1e-999999999"`},
		"refuses no time at all":  {args: piped("--timeout=0"), err: "it must be from 1ms to 30s"},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			cmd := newRootCommand("tack")
			cmd.SetArgs(append([]string{"plugin", "run"}, tc.args...))
			cmd.SetIn(strings.NewReader(tc.stdin))
			cmd.SetOut(&stdout)
			cmd.SetErr(&stderr)
			err := cmd.ExecuteContext(t.Context())
			if (err == nil) != (tc.err == "") || err != nil && !strings.Contains(err.Error(), tc.err) {
				t.Errorf("got error %v, want %q", err, tc.err)
			}
			if got := strings.Join(strings.Fields(stdout.String()), ""); got != tc.stdout ||
				!strings.HasPrefix(stderr.String(), tc.stderr) {
				t.Errorf("got output %s and log %q", got, stderr.String())
			}
		})
	}
}

func TestAPluginsStateCannotSteerTheTerminal(t *testing.T) {
	var out strings.Builder
	err := printJSON(&out, &abi.JudgeResponse{State: []byte("\"é\u009b\u202e\U000e0001\"")})
	if want := `"é\u009b\u202e\udb40\udc01"`; err != nil || !strings.Contains(out.String(), want) {
		t.Errorf("got %s, %v", out.String(), err)
	}
}
