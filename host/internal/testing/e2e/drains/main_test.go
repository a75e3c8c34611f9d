package drains

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"tack.dev/tack/host/cli"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// Each test adds nodes of its own, so that it may drain them.
var rig, stopRig = e2e.Shared(e2e.Options{Cluster: testcluster.Options{ReadyDelay: 200 * time.Millisecond}})

// asTack, as the first argument, makes the test binary be the tack command.
const asTack = "tack"

// newUser returns a user who has helm and tack.
func newUser(n *e2e.Namespace) *e2e.User {
	n.Helper()
	self, err := os.Executable()
	n.Must(err)
	return e2e.NewUser(n, map[string][]string{"helm": {"../../../../../tools/helm"}, "tack": {self, asTack}})
}

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asTack {
		os.Args = slices.Delete(os.Args, 1, 2)
		os.Exit(cli.Main())
	}
	// The tests mostly wait, so more of them fit than there are cores. -parallel overrides this.
	if err := flag.Set("test.parallel", "24"); err != nil {
		panic(err)
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}
