package guest_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tack.dev/tack/abi"
	"tack.dev/tack/abi/sdk"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/sandbox/codecache"
	"tack.dev/tack/host/plugintest"
)

// patient leaves room for a loaded machine.
var patient = sandbox.Limits{Timeout: 20 * time.Second}

func newSandbox(tb testing.TB) *sandbox.Sandbox {
	box := sandbox.New(sandbox.Options{Code: codecache.User()})
	tb.Cleanup(func() { _ = box.Close() })
	return box
}

func load(tb testing.TB, wasm []byte, options guest.Options) *guest.Plugin {
	tb.Helper()
	p, err := guest.Load(tb.Context(), newSandbox(tb), wasm, options)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func wantFailure(t *testing.T, err error, reason guest.Reason, message string) {
	t.Helper()
	var failure *guest.Error
	if !errors.As(err, &failure) || failure.Reason != reason || !strings.Contains(failure.Message, message) {
		t.Errorf("got %v, want %s with %q", err, reason, message)
	}
}

func orders(do, text string) abi.Common {
	settings, _ := json.Marshal(map[string]string{"do": do, "text": text})
	return abi.Common{Settings: settings}
}

func TestAPluginOnTheStockPDK(t *testing.T) {
	t.Parallel()
	wasm, box := plugintest.Build(t, "testdata/stock"), newSandbox(t)
	var log []string
	p, err := guest.Load(t.Context(), box, wasm, guest.Options{
		Limits: sandbox.Limits{Timeout: patient.Timeout, Memory: 32 << 20},
		Log:    func(line guest.LogLine) { log = append(log, line.Text) },
	})
	if err != nil {
		t.Fatal(err)
	}

	t.Run("gets the default description", func(t *testing.T) {
		want := abi.Description{
			ABI: 1, Hooks: []abi.Hook{abi.HookAllocate, abi.HookSelect},
			Purposes: []abi.Purpose{abi.PurposeUpdate, abi.PurposeRecreate},
		}
		if diff := cmp.Diff(want, p.Description()); diff != "" {
			t.Error(diff)
		}
		if sum := sha256.Sum256(wasm); p.Digest() != hex.EncodeToString(sum[:]) || p.Packed() {
			t.Errorf("digest %s, packed %v", p.Digest(), p.Packed())
		}
		if !p.Serves(abi.HookSelect, "") || !p.Serves(abi.HookAllocate, abi.PurposeCanary) ||
			p.Serves(abi.HookSelect, abi.PurposeCanary) || p.Serves(abi.HookJudge, "") {
			t.Error("Serves disagrees with the description")
		}
	})

	t.Run("decides from clean memory", func(t *testing.T) {
		req := &abi.SelectRequest{Items: []abi.Item{
			{Name: "db-0", Candidate: true, Labels: map[string]string{"role": "primary"}},
			{Name: "db-1", Candidate: true, Labels: map[string]string{"role": "replica"}},
		}}
		for range 2 {
			got, err := p.Decide(t.Context(), req)
			if diff := cmp.Diff(abi.Response(&abi.SelectResponse{Names: []string{"db-1"}, State: []byte("1")}),
				got); err != nil || diff != "" {
				t.Errorf("%v %s", err, diff)
			}
		}
	})

	t.Run("gets the documented JSON", func(t *testing.T) {
		got, err := p.Decide(t.Context(), &abi.SelectRequest{Common: orders("echo", "")})
		const want = `{"abi":1,"workload":{},"settings":{"do":"echo","text":""},"budget":0,"items":[]}`
		if err != nil || string(got.Remarks().State) != want {
			t.Errorf("got %+v, %v", got, err)
		}
	})

	t.Run("validates settings", func(t *testing.T) {
		if err := p.Validate(t.Context(), orders("say", "")); err != nil {
			t.Error(err)
		}
		wantFailure(t, p.Validate(t.Context(), abi.Common{Settings: []byte(`{"do":1}`)}), guest.ReasonInvalidSettings,
			"must be strings")
		wantFailure(t, p.Validate(t.Context(), abi.Common{Settings: []byte(`{`)}), guest.ReasonInvalidSettings,
			"not valid JSON")
	})

	for name, tc := range map[string]struct {
		do, text string
		reason   guest.Reason
		message  string
	}{
		"an error":        {"fail", "no\x1b[2J way", guest.ReasonFailed, `no\x1b[2J way`},
		"a panic":         {"panic", "out of ideas", guest.ReasonFailed, "out of ideas"},
		"too much memory": {"hoard", "", guest.ReasonFailed, "32 MiB"},
		"no output":       {"say", "", guest.ReasonInvalidDecision, "wrote no answer"},
		"null":            {"say", "null", guest.ReasonInvalidDecision, "not a JSON object"},
		"two objects":     {"say", "{}{}", guest.ReasonInvalidDecision, "not valid JSON"},
		"a fraction": {
			"say", `{"sizes":{"a":1.5}}`, guest.ReasonInvalidDecision,
			"sizes has a JSON number 1.5 where a whole number belongs",
		},
		"a null size":     {"say", `{"sizes":{"a":null}}`, guest.ReasonInvalidDecision, `size of subset "a" is null`},
		"a repeated size": {"say", `{"sizes":{"a":1,"a":0}}`, guest.ReasonInvalidDecision, `subset "a" two sizes`},
		"an illegal size": {"say", `{"sizes":{"a":1}}`, guest.ReasonInvalidDecision, "more than the 0 replicas"},
	} {
		t.Run("fails on "+name, func(t *testing.T) {
			log = nil
			_, err := p.Decide(t.Context(), &abi.AllocateRequest{
				Common: orders(tc.do, tc.text), Subsets: []abi.Subset{{Name: "a"}},
			})
			wantFailure(t, err, tc.reason, tc.message)
			if !slices.Contains(log, "asked to "+tc.do) {
				t.Errorf("the log is %q", log)
			}
		})
	}

	t.Run("times out", func(t *testing.T) {
		hasty, err := guest.Load(t.Context(), box, wasm, guest.Options{})
		if err != nil {
			t.Fatal(err)
		}
		_, err = hasty.Decide(t.Context(), &abi.SelectRequest{Common: orders("spin", "")})
		wantFailure(t, err, guest.ReasonTimedOut, "1s")
	})

	t.Run("is not blamed for the host's errors", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := p.Decide(ctx, &abi.SelectRequest{Common: orders("spin", "")}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		p.Close()
		if _, err := p.Decide(t.Context(), &abi.SelectRequest{}); !errors.Is(err, sandbox.ErrClosed) {
			t.Errorf("got %v", err)
		}
	})
}

// awkwardRequest has all that the two wire forms could disagree on.
func awkwardRequest() *abi.SelectRequest {
	noon := time.Date(2026, 6, 1, 17, 30, 0, 123456789, time.FixedZone("India", 19800))
	return &abi.SelectRequest{
		Common: abi.Common{
			Now: noon, Workload: abi.Workload{Name: "caf\xe9\xe9", ResumedAt: &time.Time{}},
			Settings: []byte(`{ "note": "<&>" }`), State: []byte(" null "),
			Signals: map[string]abi.Signal{"zero": {Value: new(0.0)}, "nan": {Value: new(math.NaN())}},
		},
		Items: []abi.Item{{
			Name: "a", Created: noon, Labels: map[string]string{"role": "", "secret": "x"},
			Annotations: map[string]string{"drained": "no"}, NodeLabels: map[string]string{"k\xff": "\u2028"},
			NodeAnnotations: map[string]string{"drained": "yes", "other": "x"},
		}, {Name: "b", Labels: map[string]string{"secret": "x"}, NodeLabels: map[string]string{}}},
	}
}

func TestAPluginOnTheSDK(t *testing.T) {
	t.Parallel()
	p := load(t, plugintest.Build(t, "testdata/mirror"), guest.Options{
		Limits: sandbox.Limits{Timeout: patient.Timeout, Memory: 32 << 20},
	})
	inBothForms := func(name string, test func(*testing.T, *guest.Plugin)) {
		t.Run(name+"/packed", func(t *testing.T) { test(t, p) })
		t.Run(name+"/json", func(t *testing.T) { test(t, p.ViaJSON()) })
	}

	t.Run("describes itself", func(t *testing.T) {
		want := abi.Description{
			ABI: 1, Name: "mirror", Version: `v1\x1b[2J`, Hooks: []abi.Hook{abi.HookSelect, abi.HookJudge},
			Purposes: []abi.Purpose{abi.PurposeCanary}, Labels: []string{"app", "role"},
			NodeAnnotations: []string{"drained"}, Conditions: []string{"Synced"}, SDKVersion: sdk.Version(),
		}
		if diff := cmp.Diff(want, p.Description()); diff != "" || !p.Packed() {
			t.Errorf("packed %v; %s", p.Packed(), diff)
		}
		_, err := p.Decide(t.Context(), &abi.AllocateRequest{})
		wantFailure(t, err, guest.ReasonFailed, "does not serve allocate")
	})

	inBothForms("sees a trimmed and normal request", func(t *testing.T, p *guest.Plugin) {
		req := awkwardRequest()
		got, err := p.Decide(t.Context(), req)
		if err != nil {
			t.Fatal(err)
		}
		want := &abi.SelectResponse{
			Names: []string{}, Reason: `"{\"note\":\"<&>\"}" "" true`,
			State: []byte(`{"abi":1,"now":"2026-06-01T12:00:00.123456789Z",` +
				`"workload":{"name":"caf��","resumedAt":"0001-01-01T00:00:00Z"},` +
				`"settings":{"note":"\u003c\u0026\u003e"},` +
				`"signals":{"nan":{"error":"the value is NaN"},"zero":{"value":0}},"budget":0,` +
				`"items":[{"name":"a","created":"2026-06-01T12:00:00.123456789Z","labels":{"role":""},` +
				`"nodeLabels":{"k�":"\u2028"},` +
				`"nodeAnnotations":{"drained":"yes"}},{"name":"b"}]}`),
		}
		if !reflect.DeepEqual(got, abi.Response(want)) {
			t.Errorf("got reason %s and state %s", got.Remarks().Reason, got.Remarks().State)
		}
		sameBits := cmp.Comparer(func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) })
		if diff := cmp.Diff(awkwardRequest(), req, sameBits); diff != "" {
			t.Errorf("the request changed: %s", diff)
		}
	})

	inBothForms("sees signals, conditions and actions, and asks for actions", func(t *testing.T, p *guest.Plugin) {
		noon := time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)
		req := &abi.SelectRequest{Actions: []string{"move"}, Items: []abi.Item{{
			Name: "a", Candidate: true, Conditions: map[string]string{"Synced": "False", "Ready": "True"},
			Signals: map[string]abi.Signal{"lag": {Value: new(0.0), SampledAt: noon}},
			Actions: map[string]abi.ActionState{"move": {Phase: abi.ActionFailed, Since: noon, Message: "412"}},
		}, {
			Name: "b", Ready: true, Signals: map[string]abi.Signal{"lag": {Value: new(math.Inf(1)), SampledAt: noon}},
		}}}
		got, err := p.Decide(t.Context(), req)
		want := &abi.SelectResponse{
			Names: []string{}, Actions: []abi.Action{{Name: "move", Item: "a", Peer: "b"}}, Reason: `"" "" true`,
			State: []byte(`{"abi":1,"workload":{},"budget":0,"actions":["move"],"items":[` +
				`{"name":"a","candidate":true,"conditions":{"Synced":"False"},` +
				`"signals":{"lag":{"value":0,"sampledAt":"2026-06-01T12:00:00Z"}},` +
				`"actions":{"move":{"phase":"Failed","since":"2026-06-01T12:00:00Z","message":"412"}}},` +
				`{"name":"b","ready":true,` +
				`"signals":{"lag":{"error":"the value is +Inf","sampledAt":"2026-06-01T12:00:00Z"}}}]}`),
		}
		if diff := cmp.Diff(abi.Response(want), got); err != nil || diff != "" {
			t.Errorf("%v %s", err, diff)
		}
		if req.Items[1].Signals["lag"].Value == nil {
			t.Error("the request changed")
		}
		req.Items[1].Ready = false
		_, err = p.Decide(t.Context(), req)
		wantFailure(t, err, guest.ReasonInvalidDecision, "has no pod")
	})

	inBothForms("keeps, clears or sets its state", func(t *testing.T, p *guest.Plugin) {
		for given, state := range map[string][]byte{``: nil, `null`: []byte(`null`), `[ "<" ]`: []byte(`["<"]`)} {
			settings, _ := json.Marshal(map[string]string{"state": given})
			got, err := p.Decide(t.Context(), &abi.JudgeRequest{Common: abi.Common{Settings: settings}})
			want := &abi.JudgeResponse{
				Verdict: abi.VerdictHold, Target: new(0), Reason: `��\n`, State: state,
				RequeueAfterSeconds: math.MaxInt32,
			}
			if diff := cmp.Diff(abi.Response(want), got); err != nil || diff != "" {
				t.Errorf("state %q: %v %s", given, err, diff)
			}
		}
		_, err := p.Decide(t.Context(), &abi.JudgeRequest{Common: abi.Common{Settings: []byte(`{"state":"{"}`)}})
		wantFailure(t, err, guest.ReasonFailed, "state in the answer is not valid JSON")
	})

	inBothForms("has its reason cut", func(t *testing.T, p *guest.Plugin) {
		note := strings.Repeat("x", 2*abi.MaxReasonBytes)
		got, err := p.Decide(t.Context(), &abi.JudgeRequest{
			Common: abi.Common{Settings: []byte(`{"note":"` + note + `"}`)},
		})
		if err != nil || got.Remarks().Reason != note[:abi.MaxReasonBytes] {
			t.Errorf("got %+v, %v", got, err)
		}
	})

	inBothForms("collects its garbage", func(t *testing.T, p *guest.Plugin) {
		if _, err := p.Decide(t.Context(),
			&abi.JudgeRequest{Common: abi.Common{Settings: []byte(`{"garbage":128}`)}}); err != nil {
			t.Error(err)
		}
	})

	t.Run("answers concurrent callers", func(t *testing.T) {
		var callers sync.WaitGroup
		for _, note := range []string{"a", "b", "c", "d"} {
			callers.Go(func() {
				for range 20 {
					got, err := p.Decide(t.Context(), &abi.JudgeRequest{
						Common: abi.Common{Settings: []byte(`{"note":"` + note + `"}`)},
					})
					if err != nil || !strings.HasPrefix(got.Remarks().Reason, note) {
						t.Errorf("caller %s got %+v, %v", note, got, err)
					}
				}
			})
		}
		callers.Wait()
	})

	for name, tc := range map[string]struct {
		change  func(*abi.SelectRequest)
		differs bool
	}{
		"the time":               {func(r *abi.SelectRequest) { r.Now = r.Now.Add(time.Hour) }, false},
		"the state":              {func(r *abi.SelectRequest) { r.State = []byte("1") }, false},
		"a time's zone":          {func(r *abi.SelectRequest) { r.Items[0].Created = r.Items[0].Created.UTC() }, false},
		"the settings' spacing":  {func(r *abi.SelectRequest) { r.Settings = []byte(`{"note":"<&>"}`) }, false},
		"a label that is unseen": {func(r *abi.SelectRequest) { r.Items[0].Labels["secret"] = "y" }, false},
		"a label that is seen":   {func(r *abi.SelectRequest) { r.Items[0].Labels["role"] = "y" }, true},
		"the settings":           {func(r *abi.SelectRequest) { r.Settings = nil }, true},
		"a signal":               {func(r *abi.SelectRequest) { *r.Signals["zero"].Value = 1 }, true},
		"the workload":           {func(r *abi.SelectRequest) { r.Workload.Rollback = true }, true},
		"the budget":             {func(r *abi.SelectRequest) { r.Budget++ }, true},
		"the items' order":       {func(r *abi.SelectRequest) { slices.Reverse(r.Items) }, true},
		"the declared actions":   {func(r *abi.SelectRequest) { r.Actions = []string{"move"} }, true},
		"an item's signal": {func(r *abi.SelectRequest) {
			r.Items[1].Signals = map[string]abi.Signal{"lag": {Value: new(0.0)}}
		}, true},
		"an item's action": {func(r *abi.SelectRequest) {
			r.Items[1].Actions = map[string]abi.ActionState{"move": {Phase: abi.ActionRunning}}
		}, true},
		"a condition that is seen": {func(r *abi.SelectRequest) {
			r.Items[0].Conditions = map[string]string{"Synced": "True"}
		}, true},
		"a condition that is unseen": {func(r *abi.SelectRequest) {
			r.Items[0].Conditions = map[string]string{"Ready": "True"}
		}, false},
	} {
		t.Run("fingerprint after changing "+name, func(t *testing.T) {
			req := awkwardRequest()
			tc.change(req)
			if differs := p.Fingerprint(req) != p.Fingerprint(awkwardRequest()); differs != tc.differs {
				t.Errorf("differs: %v", differs)
			}
		})
	}
}
