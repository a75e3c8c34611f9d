package chaos

import (
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"testing"
	"time"

	"tack.dev/tack/host/cli"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// fleet is how many nodes run daemons, and how many pods a workload rolls.
const fleet = 8

var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster:   testcluster.Options{ReadyDelay: 200 * time.Millisecond},
	Nodes:     nodes(),
	NoManager: true,
})

func nodes() (all []testcluster.Node) {
	for i := range fleet {
		all = append(all, testcluster.Node{
			Name:   fmt.Sprint("n", i),
			Labels: map[string]string{"region": []string{"east", "west"}[i%2]},
		})
	}
	return all
}

// asTack, as the first argument, makes the test binary be the tack command. The
// second is where it dumps its heap on SIGUSR1, and the rest are the command's.
const asTack = "tack"

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == asTack {
		asked := make(chan os.Signal, 1)
		signal.Notify(asked, syscall.SIGUSR1)
		go dumpHeap(os.Args[2], asked)
		os.Args = slices.Delete(os.Args, 1, 3)
		os.Exit(cli.Main())
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}

func dumpHeap(path string, asked <-chan os.Signal) {
	for range asked {
		file, err := os.Create(path + ".part")
		if err != nil {
			panic(err)
		}
		// A pool takes two collections to empty.
		runtime.GC()
		runtime.GC()
		debug.WriteHeapDump(file.Fd())
		if err := file.Close(); err != nil {
			panic(err)
		}
		if err := os.Rename(file.Name(), path); err != nil {
			panic(err)
		}
	}
}
