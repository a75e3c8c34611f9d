package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/plugintest"
)

// These benchmarks run "tack simulate" itself, and report the CPU time of its process. If PEER_TACK names
// another build of tack, they run that too.

// BenchmarkNodesOneAtATime updates a daemon with a budget of one node.
func BenchmarkNodesOneAtATime(b *testing.B) {
	c := newCommands(b)
	for _, tc := range []struct{ kind, before, plugins string }{
		{"daemonset", "    apps.openyurt.io/max", "    apps.tack.dev/plugins: '[{name: zones}]'\n"},
		{"extendeddaemonset", "  strategy:", "  plugins: [{name: zones}]\n"},
	} {
		plain := strings.Replace(readExample(b, tc.kind), "10%", "1", 1)
		if tc.kind == "daemonset" {
			plain = strings.Replace(plain, "unavailable: 1", `unavailable: "1"`, 1)
		}
		plugged := strings.Replace(plain, tc.before, tc.plugins+tc.before, 1)
		for _, nodes := range []int{100, 1000} {
			c.run(b, fmt.Sprintf("%s/builtin/nodes=%d", tc.kind, nodes), plain, nodes)
		}
		for _, nodes := range []int{100, 1000} {
			c.run(b, fmt.Sprintf("%s/zone-by-zone/nodes=%d", tc.kind, nodes), plugged, nodes, c.zones)
		}
	}
}

// BenchmarkSubsetsOneAtATime has zone-by-zone update a UnitedDeployment. Each subset is a Deployment of two pods
// with a node of its own.
func BenchmarkSubsetsOneAtATime(b *testing.B) {
	c := newCommands(b)
	head, _, _ := strings.Cut(readExample(b, "uniteddeployment"), "    - name: east")
	for _, subsets := range []int{64, 256} {
		var manifest strings.Builder
		manifest.WriteString(strings.Replace(head, "replicas: 8",
			fmt.Sprintf("replicas: %d\n  plugins: [{name: zones}]", 2*subsets), 1))
		for i := range subsets {
			fmt.Fprintf(&manifest, "    - name: site-%d\n      nodeSelectorTerm: "+
				"{matchExpressions: [{key: site, operator: In, values: [site-%[1]d]}]}\n", i)
		}
		c.run(b, fmt.Sprintf("subsets=%d", subsets), manifest.String(), subsets, c.zones)
	}
}

// commands are the builds of tack to compare.
type commands struct {
	own, peer string
	// zones is the flag that gives the plugin zone-by-zone.
	zones string
}

func newCommands(b *testing.B) commands {
	b.Helper()
	own, module := filepath.Join(b.TempDir(), "tack"), filepath.Join(b.TempDir(), "zone-by-zone.wasm")
	build := exec.CommandContext(b.Context(), "go", "build", "-o", own, "tack.dev/tack/cmd/tack")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	if err := os.WriteFile(module, plugintest.Build(b, "../../../../plugins/zone-by-zone"), 0o600); err != nil {
		b.Fatal(err)
	}
	return commands{own, os.Getenv("PEER_TACK"), "--plugin=zones=" + module}
}

func (c commands) run(b *testing.B, name, manifest string, nodes int, flags ...string) {
	b.Helper()
	for _, build := range []struct{ name, path string }{{"this", c.own}, {"peer", c.peer}} {
		if build.path == "" {
			continue
		}
		b.Run(name+"/"+build.name, func(b *testing.B) {
			// The exit status says that the rollout is complete.
			simulate := func(manifest string, nodes int) time.Duration {
				args := append([]string{"simulate", "-f", "-", "--nodes", strconv.Itoa(nodes)}, flags...)
				cmd := exec.CommandContext(b.Context(), build.path, args...)
				cmd.Stdin = strings.NewReader(manifest)
				if out, err := cmd.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, out)
				}
				return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			if len(flags) > 0 {
				// The first use of a module compiles it into the user's cache.
				small := readExample(b, "uniteddeployment")
				simulate(strings.Replace(small, "  selector:", "  plugins: [{name: zones}]\n  selector:", 1), 2)
			}
			var used time.Duration
			for b.Loop() {
				used += simulate(manifest, nodes)
			}
			b.ReportMetric(used.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
