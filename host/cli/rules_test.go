package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/plugin/rules/rulestest"
)

// useExample is "rules-example HEADING". It sets $RULES to a list of plugins, in JSON, that has the
// example under that heading of docs/rules.md.
func useExample(ts *testscript.TestScript, _ bool, args []string) {
	examples, err := rulestest.Examples()
	ts.Check(err)
	if examples[args[0]] == nil {
		ts.Fatalf("docs/rules.md has no example %q", args[0])
	}
	ts.Setenv("RULES", fmt.Sprintf(`[{"name": "rules", "settings": %s}]`, examples[args[0]]))
}

// dropToolchain is "no-toolchain". It takes each folder that has Go off $PATH.
func dropToolchain(ts *testscript.TestScript, _ bool, _ []string) {
	dirs := slices.DeleteFunc(filepath.SplitList(ts.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "go"))
		return err == nil
	})
	ts.Setenv("PATH", strings.Join(dirs, string(os.PathListSeparator)))
}
