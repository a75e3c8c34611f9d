//go:build unix

package guest_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"text/tabwriter"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/internal/testing/cputime"
	"tack.dev/tack/host/plugintest"
	"tack.dev/tack/plugins/zone-by-zone/zones"
)

// BenchmarkDecision measures the CPU time of one zone-by-zone decision, from a
// request in Go to a response in Go, and ends with a table of the results.
//
// Tack's time includes trimming the labels, restoring clean memory, enforcing
// the limits and checking the answer. The stock host is spared all but the
// timeout: it gets the request already trimmed, and reuses one instance.
func BenchmarkDecision(b *testing.B) {
	sdkWasm, jsonWasm := plugintest.Build(b, zoneByZone), plugintest.Build(b, "testdata/jsonzones")
	// The time limit costs the same at any length, and must not end a slow run.
	options := guest.Options{Limits: sandbox.Limits{Timeout: sandbox.MaxTimeout}}
	sdkPlugin, jsonPlugin := load(b, sdkWasm, options), load(b, jsonWasm, options)
	tack := func(p *guest.Plugin) func(abi.Request) (abi.Response, error) {
		return func(req abi.Request) (abi.Response, error) { return p.Decide(b.Context(), req) }
	}
	hosts := []struct {
		name    string
		trimmed bool
		decide  func(abi.Request) (abi.Response, error)
	}{
		{"native", false, func(req abi.Request) (abi.Response, error) {
			return new(zones.Select(req.(*abi.SelectRequest), zones.Options{})), nil
		}},
		{"tack", false, tack(sdkPlugin)},
		{"stock", true, newStockHost(b, sdkWasm).decide},
		{"tack-json", false, tack(jsonPlugin)},
		{"stock-json", true, newStockHost(b, jsonWasm).decide},
	}

	sizes := []int{10, 500, 5000}
	costs := map[string][]time.Duration{}
	for column, nodes := range sizes {
		full := fleet(nodes)
		want := zones.Select(full, zones.Options{})
		trimmed, err := guest.Trim(full, sdkPlugin.Description())
		if err != nil || len(want.Names) == 0 {
			b.Fatalf("the fleet poses no question: %v", err)
		}
		for _, host := range hosts {
			var req abi.Request = full
			if host.trimmed {
				req = trimmed
			}
			if costs[host.name] == nil {
				costs[host.name] = make([]time.Duration, len(sizes))
			}
			b.Run(fmt.Sprintf("nodes=%d/host=%s", nodes, host.name), func(b *testing.B) {
				costs[host.name][column] = measure(b, &want, func() (abi.Response, error) { return host.decide(req) })
			})
		}
	}
	printCosts(sizes, costs)
}

// measure returns the process's CPU time for each decision, after one to warm up.
func measure(b *testing.B, want abi.Response, decide func() (abi.Response, error)) time.Duration {
	got, err := decide()
	runtime.GC()
	cost := cputime.Loop(b, func() {
		if err != nil {
			b.Fatal(err)
		}
		got, err = decide()
	})
	if err != nil {
		b.Fatal(err)
	}
	if diff := casefile.Diff(want, got); diff != "" {
		b.Fatalf("the answer differs from the native one:\n%s", diff)
	}
	return cost
}

// printCosts leaves a dash where -bench has left a measurement out.
func printCosts(sizes []int, costs map[string][]time.Duration) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	row := func(title string, cell func(column int) string) {
		fmt.Fprint(table, title)
		for column := range sizes {
			fmt.Fprint(table, "\t", cell(column))
		}
		fmt.Fprintln(table)
	}
	cost := func(title, host string) {
		row(title, func(column int) string {
			switch d := costs[host][column]; {
			case d == 0:
				return "-"
			case d < time.Millisecond:
				return fmt.Sprintf("%.1f µs", d.Seconds()*1e6)
			default:
				return fmt.Sprintf("%.2f ms", d.Seconds()*1e3)
			}
		})
	}
	ratio := func(title, slow, fast string) {
		row(title, func(column int) string {
			if costs[slow][column] == 0 || costs[fast][column] == 0 {
				return "-"
			}
			return fmt.Sprintf("%.1fx", float64(costs[slow][column])/float64(costs[fast][column]))
		})
	}
	fmt.Println()
	row("CPU time per zone-by-zone decision", func(column int) string { return fmt.Sprint(sizes[column], " nodes") })
	cost("Native Go", "native")
	cost("Tack", "tack")
	cost("Stock Extism, same .wasm", "stock")
	ratio("  stock / Tack", "stock", "tack")
	cost("Tack, JSON-only plugin", "tack-json")
	cost("Stock Extism, JSON-only plugin", "stock-json")
	ratio("  stock / Tack", "stock-json", "tack-json")
	_ = table.Flush()
	fmt.Println()
}

// BenchmarkLoad measures the CPU time to load zone-by-zone, as the manager does
// and as a command does that has seen the module before.
func BenchmarkLoad(b *testing.B) {
	wasm := plugintest.Build(b, zoneByZone)
	run := func(name string, code codecache.Cache) {
		b.Run(name, func(b *testing.B) {
			once := func() {
				box := sandbox.New(sandbox.Options{Code: code})
				defer box.Close()
				if _, err := guest.Load(b.Context(), box, wasm, guest.Options{Limits: patient}); err != nil {
					b.Fatal(err)
				}
			}
			if code.Dir != "" {
				once()
			}
			cputime.Loop(b, once)
		})
	}
	run("compiled", codecache.Cache{})
	run("cached", codecache.Cache{Dir: b.TempDir()})
}
