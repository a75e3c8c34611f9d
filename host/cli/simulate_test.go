package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	clocks "k8s.io/utils/clock/testing"

	"tack.dev/tack/host/internal/plugin/sandbox/wasmtest"
	"tack.dev/tack/host/internal/simulation/scenario"
	"tack.dev/tack/host/plugintest"
)

// The scripts in testdata/simulate have a manifest of each kind, some shipped
// plugins in $PLUGINS, and there too a judge that never returns. $EXAMPLES
// is the directory of the examples.
func TestSimulateScripts(t *testing.T) {
	t.Parallel()
	plugins := t.TempDir()
	spin := wasmtest.Module{
		Memory: []int{1}, Funcs: []wasmtest.Func{{Name: "judge", Type: "-> i32", Code: "loop br 0 end i32.const 0"}},
	}
	err := os.WriteFile(filepath.Join(plugins, "spin"), spin.Bytes(), 0o600)
	for _, name := range []string{
		"zone-by-zone", "leader-last", "maintenance-window", "metric-gate", "waves", "least-busy",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(plugins, name), plugintest.Build(t, "../../plugins/"+name),
			0o600))
	}
	examples, pathErr := filepath.Abs("../../examples")
	if err := errors.Join(err, pathErr); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/simulate",
		RequireExplicitExec: true, Setup: func(env *testscript.Env) error {
			shareCode(env)
			env.Setenv("PLUGINS", plugins)
			env.Setenv("EXAMPLES", examples)
			return os.CopyFS(env.WorkDir, os.DirFS("../internal/simulation/testdata"))
		}, Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"rules-example": useExample, "no-toolchain": dropToolchain,
			// derive FROM TO OLD NEW copies a file, with \n in NEW starting a line.
			"derive": func(ts *testscript.TestScript, _ bool, args []string) {
				text := ts.ReadFile(args[0])
				if !strings.Contains(text, args[2]) {
					ts.Fatalf("%s lacks %q", args[0], args[2])
				}
				text = strings.Replace(text, args[2], strings.ReplaceAll(args[3], `\n`, "\n"), 1)
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(text), 0o600))
			},
		}})
}

func TestASlowSimulationSaysHowFarItIs(t *testing.T) {
	var out strings.Builder
	wall := clocks.NewFakeClock(time.Time{})
	progress := newProgressPrinter(&out, wall)
	for updated := range 6 {
		progress(scenario.Step{Updated: updated, Seconds: float64(60 * updated)}, 9)
		wall.Step(progressInterval / 2)
	}
	if want := "Still simulating: 2 of 9 pods updated at 2m0s.\n" +
		"Still simulating: 4 of 9 pods updated at 4m0s.\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}
