//go:build unix

package guest_test

import (
	"encoding/json"
	"runtime"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/testing/cputime"
	"tack.dev/tack/host/plugintest"
)

// BenchmarkRulesDecision measures the CPU time of a decision of the built-in plugin rules over 5,000
// items. It reports each as a multiple of what zone-by-zone takes in the sandbox, which should be at most 3.
func BenchmarkRulesDecision(b *testing.B) {
	options := guest.Options{Limits: sandbox.Limits{Timeout: sandbox.MaxTimeout}, Builtin: rules.Builtin()}
	var peer time.Duration
	run := func(name string, plugin *guest.Plugin, req abi.Request) (cost time.Duration) {
		b.Run(name, func(b *testing.B) {
			decide := func() {
				resp, err := plugin.Decide(b.Context(), req)
				if selected, ok := resp.(*abi.SelectResponse); err != nil || ok && len(selected.Names) == 0 {
					b.Fatalf("got %+v and %v, want a decision", resp, err)
				}
			}
			decide()
			runtime.GC()
			cost = cputime.Loop(b, decide)
			if peer > 0 {
				b.ReportMetric(float64(cost)/float64(peer), "x-zone-by-zone")
			}
		})
		return cost
	}
	peer = run("zone-by-zone", load(b, plugintest.Build(b, zoneByZone), options), fleet(5000))

	const (
		where   = `"where": "!('do-not-disturb' in item.annotations)"`
		orderBy = `"orderBy": "item.labels[?'role'].orValue('') == 'primary' ? 1 : 0"`
		groupBy = `"groupBy": "item.nodeLabels['topology.kubernetes.io/zone']"`
		abortIf = `"abortIf": "items.exists(i, i.updated && i.restarts > 2)"`
	)
	// Every item is a candidate, so that where and orderBy are evaluated 5,000 times.
	unstarted := fleet(5000)
	for i := range unstarted.Items {
		unstarted.Items[i].Candidate, unstarted.Items[i].Updated = true, false
	}
	plugin := load(b, rules.Module(), options)
	for _, tc := range []struct {
		name, settings string
		req            abi.Request
	}{
		{"where", where, unstarted},
		{"orderBy", orderBy, unstarted},
		{"groupBy", groupBy, fleet(5000)},
		{"where+orderBy+groupBy", where + "," + orderBy + "," + groupBy, unstarted},
		{"abortIf", abortIf, &abi.JudgeRequest{Items: fleet(5000).Items}},
	} {
		settings := json.RawMessage("{" + tc.settings + "}")
		tc.req.Header().Settings = settings
		run(tc.name, plugin.For(settings), tc.req)
	}
}
