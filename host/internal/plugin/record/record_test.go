package record

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/rollout/strategy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// decision is a judge's hold. The total tells one from another.
func decision(total int, edits ...func(*strategy.Decision)) strategy.Decision {
	request := &abi.JudgeRequest{Total: total, Items: []abi.Item{{
		Name: "db-0", Labels: map[string]string{"role": "primary"},
		Annotations: map[string]string{"wanted": "yes", "other": "secret"},
	}}}
	request.Common = abi.Common{
		ABI: abi.Version, Now: time.Unix(0, 0).UTC(), Workload: abi.Workload{Namespace: "shop", Name: "db"},
	}
	d := strategy.Decision{
		Plugin: "gate", Digest: strings.Repeat("ab", 32), Description: abi.Description{Annotations: []string{"wanted"}},
		Request: request, Response: &abi.JudgeResponse{Verdict: abi.VerdictHold},
	}
	for _, edit := range edits {
		edit(&d)
	}
	return d
}

func failed(d *strategy.Decision) {
	d.Response, d.Failure = nil, &guest.Error{Reason: guest.ReasonFailed, Message: "panic: boom"}
}

// recordAll runs a recorder from start to end, and returns the cases in dir.
func recordAll(t *testing.T, dir string, limit int64, decisions ...strategy.Decision) []casefile.Case {
	t.Helper()
	r, err := Open(dir, limit, hclog.NewNullLogger())
	must(t, err)
	for _, d := range decisions {
		r.Record(d)
	}
	r.Close()
	cases, err := casefile.ReadDir(dir)
	must(t, err)
	return cases
}

func TestOnlyDistinctCallsAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		second strategy.Decision
		want   int
	}{
		"later, with state and a reason": {decision(1, func(d *strategy.Decision) {
			d.Request.Header().Now, d.Request.Header().State = time.Unix(9, 0), json.RawMessage(`1`)
			d.Response = &abi.JudgeResponse{Verdict: abi.VerdictHold, Reason: "still waiting"}
		}), 1},
		"the built-in's":  {decision(2, func(d *strategy.Decision) { d.Plugin = "" }), 1},
		"remembered":      {decision(2, func(d *strategy.Decision) { d.Remembered = true }), 1},
		"another request": {decision(2), 2},
		"another answer": {decision(1, func(d *strategy.Decision) {
			d.Response = &abi.JudgeResponse{Verdict: abi.VerdictAbort}
		}), 2},
		"another module": {decision(1, func(d *strategy.Decision) { d.Digest = "cd" }), 2},
		"a failure":      {decision(1, failed), 2},
		"a name that is a path": {decision(1, func(d *strategy.Decision) {
			d.Plugin, d.Request.Header().Workload.Name = "..", "../../x"
		}), 2},
	} {
		if got := recordAll(t, t.TempDir(), MinLimit, decision(1), c.second); len(got) != c.want {
			t.Errorf("%s: %d cases, want %d", name, len(got), c.want)
		}
	}
}

func TestSignalsConditionsAndActionsAreKept(t *testing.T) {
	asking := func(sampled int64, peer string) strategy.Decision {
		return decision(0, func(d *strategy.Decision) {
			d.Description.Conditions = []string{"Synced"}
			d.Request = &abi.SelectRequest{Common: *d.Request.Header(), Actions: []string{"move"}, Items: []abi.Item{{
				Name: "db-0", Conditions: map[string]string{"Synced": "True"},
				Signals: map[string]abi.Signal{"lag": {Value: new(0.0), SampledAt: time.Unix(sampled, 0).UTC()}},
				Actions: map[string]abi.ActionState{"move": {Phase: abi.ActionRunning}},
			}}}
			d.Response = &abi.SelectResponse{Actions: []abi.Action{{Name: "move", Item: "db-0", Peer: peer}}}
		})
	}
	first := asking(1, "db-1")
	cases := recordAll(t, t.TempDir(), MinLimit, first, asking(2, "db-1"))
	if len(cases) != 1 || !reflect.DeepEqual(cases[0].Request, first.Request) {
		t.Fatalf("got %+v, want only the first of two requests that differ in the time of a sample", cases)
	}
	must(t, cases[0].Verify(first.Response, nil))
	if cases[0].Verify(asking(1, "db-2").Response, nil) == nil {
		t.Error("the case accepts another peer")
	}
	if got := recordAll(t, t.TempDir(), MinLimit, first, asking(1, "db-2")); len(got) != 2 {
		t.Errorf("%d cases, want one for each peer", len(got))
	}
}

func TestACaseHasAllLabelsButOnlyTheAnnotationsThatWereSent(t *testing.T) {
	d := decision(1, failed)
	c := recordAll(t, t.TempDir(), MinLimit, d)[0]
	must(t, c.Verify(nil, d.Failure))
	request, _ := c.Request.(*abi.JudgeRequest)
	if got := fmt.Sprint(request.Items[0].Labels,
		request.Items[0].Annotations); got != "map[role:primary] map[wanted:yes]" {
		t.Errorf("got %s", got)
	}
}

func TestACaseHasTheAnnotationThatASettingNames(t *testing.T) {
	d := decision(1, func(d *strategy.Decision) {
		d.Description = abi.Description{AnnotationSettings: []string{"key"}}
		d.Request.Header().Settings = []byte(`{"key":"wanted"}`)
	})
	c := recordAll(t, t.TempDir(), MinLimit, d)[0]
	if got := fmt.Sprint(guest.Items(c.Request)[0].Annotations); got != "map[wanted:yes]" {
		t.Errorf("got %s", got)
	}
}

func TestTheLimitHoldsOverRestartsAndSparesFailuresAndOtherFiles(t *testing.T) {
	const room = 8
	dir := t.TempDir()
	recordAll(t, dir, room*block, decision(1, failed))
	notes := filepath.Join(dir, "gate", "abababababab", "notes.txt")
	must(t, os.WriteFile(notes, make([]byte, 2*room*block), 0o600))
	for _, c := range []struct {
		edits    []func(*strategy.Decision)
		failures int
	}{{nil, 1}, {[]func(*strategy.Decision){failed}, room / 2}} {
		var flood []strategy.Decision
		for total := range 50 {
			flood = append(flood, decision(100+total, c.edits...))
		}
		cases, failures, newest := recordAll(t, dir, room*block, flood...), 0, 0
		for _, kept := range cases {
			if kept.Error != "" {
				failures++
			}
			request, _ := kept.Request.(*abi.JudgeRequest)
			newest = max(newest, request.Total)
		}
		if len(cases) != room || failures != c.failures || newest != 149 {
			t.Errorf("%d cases up to number %d, with %d failures; want %d up to 149, with %d",
				len(cases), newest, failures, room, c.failures)
		}
	}
	_, err := os.Stat(notes)
	must(t, err)
}

func TestACaseThatIsTooLargeEvictsNothing(t *testing.T) {
	large := decision(2, func(d *strategy.Decision) {
		d.Request.Header().Settings = json.RawMessage(`"` + strings.Repeat("x", MinLimit/2) + `"`)
	})
	if got := recordAll(t, t.TempDir(), MinLimit, decision(1), large, decision(3)); len(got) != 2 {
		t.Errorf("%d cases, want the 2 small ones", len(got))
	}
}

func TestABacklogIsBoundedByItems(t *testing.T) {
	q := queue{waiting: make(chan strategy.Decision, backlog)}
	large := strategy.Decision{Request: &abi.JudgeRequest{Items: make([]abi.Item, maxBacklogItems*2/3)}}
	if !q.offer(large) || q.offer(large) || !q.offer(decision(1)) {
		t.Error("want room for one large request, and for a small one beside it")
	}
}
