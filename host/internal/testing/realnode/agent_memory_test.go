//go:build linux && realnode

package realnode_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// BenchmarkAgentMemory reports the agent's memory once it has started and rested, and again once it has
// restarted a container in each round and rested. The manager is the peer.
func BenchmarkAgentMemory(b *testing.B) {
	// A process gives memory back after about ten seconds of rest.
	const rest, probes = 20 * time.Second, "127.0.0.1:19782"
	f := fixture{rig.Namespace(b)}
	// As on most nodes, no manager shares the agent's binary, and the binary has reached the disk.
	agent.path, agent.flags = tack+"-agent", append(agent.flags, "--health-probe-bind-address", probes)
	b.Cleanup(func() { f.Must(os.Remove(agent.path)) })
	f.Must(exec.CommandContext(b.Context(), "dd", "if="+tack, "of="+agent.path, "bs=32k", "conv=fsync").Run())
	f.Must(errors.Join(os.Chmod(agent.path, 0o700), agent.Kill(), agent.revive()))

	figures := map[string]uint64{}
	measure := func(p *program, when string) {
		// What a probe brings back into memory counts too.
		probe, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+probes+"/readyz", nil)
		f.Must(err)
		answer, err := http.DefaultClient.Do(probe)
		f.Must(err)
		f.Must(answer.Body.Close())
		process, err := procfs.NewProc(p.PID())
		f.Must(err)
		status, err := process.NewStatus()
		f.Must(err)
		figures[p.command+"-"+when+"-MiB"], figures[p.command+"-"+when+"-private-MiB"] = status.VmRSS, status.RssAnon
	}
	time.Sleep(rest)
	measure(agent, "idle")
	for round := 0; b.Loop(); round++ {
		name := fmt.Sprint("web-", round)
		f.startPod(name, journaling("app"))
		f.request(name, fmt.Sprintf(`{podName: %s, containers: [{name: app}]}`, name))
		f.awaitSuccess(name)
	}
	time.Sleep(rest)
	measure(agent, "used")
	measure(manager, "used")
	for unit, bytes := range figures {
		b.ReportMetric(float64(bytes)/(1<<20), unit)
	}
}
