package cli

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"tack.dev/tack/host/internal/command/workload"
)

// listWatch is the output of a script's "tack rollout list --watch", once that runs.
type listWatch struct{ lines *bufio.Scanner }

type listWatchKey struct{}

// awaitListed is "listed REGEXP". It reads a watch of the list up to the next line that matches. The first use
// starts the watch.
func awaitListed(ts *testscript.TestScript, _ bool, args []string) {
	w := ts.Value(listWatchKey{}).(*listWatch)
	if w.lines == nil {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
		cmd := exec.CommandContext(ctx, "tack", "rollout", "list", "--watch")
		cmd.Env = append(os.Environ(), "KUBECONFIG="+ts.Getenv("KUBECONFIG"))
		stdout, err := cmd.StdoutPipe()
		ts.Defer(cancel)
		ts.Check(err)
		ts.Check(cmd.Start())
		w.lines = bufio.NewScanner(stdout)
	}
	for w.lines.Scan() {
		ts.Logf("%s", w.lines.Text())
		if regexp.MustCompile(args[0]).MatchString(w.lines.Text()) {
			return
		}
	}
	ts.Fatalf("the watch ended with no such line")
}

func TestAWatchedListPrintsOnlyWhatHasChanged(t *testing.T) {
	db := workload.Summary{Name: "db", Argument: "asts/db", State: "Ready", Desired: 2, Updated: 2, Ready: 2}
	web := workload.Summary{Name: "web", Argument: "clone/web", State: "Ready"}
	held := db
	held.State, held.Reason, held.Message, held.Updated = "Reconciling", "Holding", "wait\x1b[2J\n", 0
	for asJSON, want := range map[bool][]string{
		false: {`^WORKLOAD `, `^asts/db +Ready +2/2 +2/2 `, `^clone/web +Ready `,
			`^asts/db +Holding +0/2 +2/2 +- +wait\\x1b\[2J\\n$`, `^clone/web +Gone `},
		true: {`"name":"db","state":"Ready"`, `"name":"web","state":"Ready"`,
			`"reason":"Holding","message":"wait\\u001b`, `"name":"web","state":"Gone"`},
	} {
		var out strings.Builder
		show := listPrinter{out: &out, asJSON: asJSON}.follower()
		for _, list := range [][]workload.Summary{{}, {db, web}, {db, web}, {held, web}, {held}, {held}} {
			if err := show(list); err != nil {
				t.Fatal(err)
			}
		}
		got := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(got) != len(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
		for i := range got {
			if !regexp.MustCompile(want[i]).MatchString(got[i]) {
				t.Errorf("got %q, want %q", got[i], want[i])
			}
		}
	}
}
