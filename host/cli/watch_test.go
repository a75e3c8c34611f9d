package cli

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/command/workload"
)

// watches let a script change a workload while a watch is sure to be running. Each is stored under its name, and
// waits for its process to exit.
type watches map[string]func() (stderr string, err error)

type watchesKey struct{}

// startWatch is "watch NAME KIND/NAME". It runs "tack rollout status --watch", and
// returns once that has shown the manager's view of the present spec.
func startWatch(ts *testscript.TestScript, _ bool, args []string) {
	//nolint:noctx // It has a timeout of its own.
	cmd := exec.Command("tack", "rollout", "status", args[1], "--watch", "--timeout=3m", "-o=json")
	cmd.Env = append(os.Environ(), "KUBECONFIG="+ts.Getenv("KUBECONFIG"))
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() { _ = cmd.Process.Kill() }) // It has ended already, unless the script failed.
	views := bufio.NewReader(stdout)
	ts.Value(watchesKey{}).(watches)[args[0]] = func() (string, error) {
		_, _ = io.Copy(io.Discard, views)
		err := cmd.Wait()
		return stderr.String(), err
	}
	for {
		view, err := views.ReadString('\n')
		ts.Check(err)
		if !strings.Contains(view, workload.Unobserved) {
			return
		}
	}
}

// endWatch is "[!] ended NAME". It waits for that watch to pass, or to fail.
func endWatch(ts *testscript.TestScript, wantFailure bool, args []string) {
	stderr, err := ts.Value(watchesKey{}).(watches)[args[0]]()
	_, _ = io.WriteString(ts.Stderr(), stderr)
	if (err != nil) != wantFailure {
		ts.Fatalf("the watch ended with %v", err)
	}
}
