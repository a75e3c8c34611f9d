package logging_test

import (
	"bytes"
	"os/exec"
	"slices"
	"strings"
	"testing"

	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"tack.dev/tack/host/internal/util/logging"
)

// controller-runtime ignores every logger but its first, and prints its stack
// trace only while it has none. So ignoring one shows that it never will.
func TestControllerRuntimeHasALoggerFromTheStart(t *testing.T) {
	early := ctrllog.Log.WithName("cache").WithValues("kind", "Pod")
	second, ignored := newLogr(t, "info", "text")
	ctrllog.SetLogger(second)
	early.Info("too early")
	if ignored.Len() > 0 {
		t.Fatalf("controller-runtime had no logger, and took the test's: %s", ignored)
	}

	var out bytes.Buffer
	logger, err := logging.New(&out, "info", "text")
	if err != nil {
		t.Fatal(err)
	}
	logging.SetGlobal(logger)
	early.Info("in time")
	early.V(1).Info("too detailed")
	got := out.String()
	if !strings.HasSuffix(got, "tack.cache: in time: kind=Pod\n") || strings.Count(got, "\n") != 1 {
		t.Errorf("after SetGlobal, logged %q", got)
	}
}

// Of tests, this asks only those that have a cluster or run controllers.
func TestEveryProgramThatCouldPrintTheTraceLinksThisPackage(t *testing.T) {
	const internal = "tack.dev/tack/host/internal/"
	list := exec.CommandContext(t.Context(), "go", "list", "-test", "-tags=realnode",
		"-f", `{{if eq .Name "main"}}{{.ImportPath}} {{join .Deps " "}}{{end}}`, "tack.dev/tack/...")
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	var checked []string
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		program, links := fields[0], func(name string) bool { return slices.Contains(fields[1:], name) }
		isRig := links(internal+"testing/testcluster") || links(internal+"controller/registry")
		if !links("sigs.k8s.io/controller-runtime/pkg/log") || strings.HasSuffix(program, ".test") && !isRig {
			continue
		}
		checked = append(checked, program)
		if !links(internal + "util/logging") {
			t.Errorf("%s uses controller-runtime without a logger; import %sutil/logging", program, internal)
		}
	}
	if !slices.Contains(checked, "tack.dev/tack/cmd/tack") || !slices.Contains(checked, internal+"tools/demo") {
		t.Errorf("checked only %q", checked)
	}
}
