package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// The tutorial's sh blocks run in one shell, in an empty folder. A text block
// must appear in the output of the commands before it, with … for any text.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	tutorial, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	const marker = "=== next block ===\n"
	var script strings.Builder
	var expected []string
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(string(tutorial),
		-1) {
		switch block[1] {
		case "sh":
			// The shell's -e overlooks a failure under !, and this does not.
			fmt.Fprintf(&script, "echo %s%s[ $? = 0 ]\n", marker, block[2])
			expected = append(expected, "")
		case "text":
			expected[len(expected)-1] = block[2]
		default:
			t.Fatalf("this block would not be checked:\n%s", block[0])
		}
	}

	start, stop := e2e.Shared(e2e.Options{Manager: manager.Options{Controllers: []string{"ud"}},
		Nodes: []testcluster.Node{{Name: "node"}}})
	t.Cleanup(stop)
	rig := start(t)
	kubectl, err := rig.Kubectl(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// Most of the time goes to compiling, so a busy machine gets all that go test allows.
	ctx := t.Context()
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-30*time.Second))
		defer cancel()
	}
	cmd := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", script.String())
	cmd.Dir, cmd.WaitDelay = t.TempDir(), 10*time.Second
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+rig.Kubeconfig, "KUBECACHEDIR="+t.TempDir(), "GOWORK=off",
		"PATH="+os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Dir(kubectl))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v, after:\n%s", err, output)
	}
	outputs := strings.Split(string(output), marker)[1:]
	if len(outputs) != len(expected) || len(outputs) == 0 {
		t.Fatalf("%d of %d blocks ran", len(outputs), len(expected))
	}
	for i, got := range outputs {
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(expected[i]), "…", ".*")).MatchString(got) {
			t.Errorf("the tutorial shows\n%sbut the output is\n%s", expected[i], got)
		}
	}
}
