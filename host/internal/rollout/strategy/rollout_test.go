package strategy_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
)

// rolling returns a fleet of three whose first member is settled on B, and the
// workload as its plugin last saw it.
func rolling(t *testing.T) (*fleet, *plugin, *abi.Workload) {
	f, seen := newFleet(t, 3), &abi.Workload{}
	p := &plugin{
		Select: func(r *abi.SelectRequest) abi.SelectResponse {
			*seen = r.Workload
			return strategytest.First(r)
		},
		Judge: strategytest.Rule(abi.VerdictProceed, nil),
	}
	f.use("p", p, "")
	f.workload.Revision = "B"
	f.expect(progressing, "m0")
	f.settle()
	return f, p, seen
}

func TestAThirdRevisionRestartsTheRolloutWithTheFirstStillStable(t *testing.T) {
	f, _, seen := rolling(t)
	f.wait(time.Minute)
	f.workload.Revision = "C"
	f.expect(progressing, "m0")
	if r := f.outcome.Rollout; r.StableRevision != "A" || !seen.RolloutStarted.Equal(f.workload.Now) || seen.Rollback {
		t.Errorf("got %+v, and the plugin saw %+v", r, seen)
	}
}

func TestEditingBackSkipsTheJudges(t *testing.T) {
	f, p, seen := rolling(t)
	p.Judge = strategytest.Rule(abi.VerdictHold, nil)
	f.workload.Revision = "A"
	f.expect(progressing, "m0")
	if !seen.Rollback || seen.Revision != "A" {
		t.Errorf("the plugin saw %+v", seen)
	}
	f.settle()
	f.expect(complete)
}

func TestAbortLastsUntilRetry(t *testing.T) {
	f, _, seen := rolling(t)
	f.step.Partition = 3
	f.ask(v1alpha1.VerbAbort)
	f.expect(aborted, "m0")
	if !seen.Rollback || seen.Revision != "A" || f.on[0] != "A" {
		t.Errorf("the plugin saw %+v and the members are on %v", seen, f.on)
	}
	f.settle()
	f.restartManager()
	f.expect(aborted)
	f.ask(v1alpha1.VerbPromote)
	f.expect(aborted)

	f.step.Partition = 0
	f.ask(v1alpha1.VerbRetry)
	f.expect(progressing, "m0")
}

func TestAJudgesAbortIsOnRecordBeforeAnythingGoesBack(t *testing.T) {
	f, p, _ := rolling(t)
	p.Judge = func(*abi.JudgeRequest) abi.JudgeResponse {
		return abi.JudgeResponse{Verdict: abi.VerdictAbort, Reason: "it crashes\x1b[2J"}
	}
	f.expect(aborted)
	if reason := f.outcome.Rollout.Reason; !strings.HasPrefix(reason, "p: it crashes") ||
		strings.Contains(reason, "\x1b") {
		t.Errorf("the reason is %q", reason)
	}
	f.expect(aborted, "m0")

	f.settle()
	p.Judge = strategytest.Rule(abi.VerdictProceed, nil)
	f.workload.Revision = "C"
	f.expect(progressing, "m0")
}

func TestAJudgesPauseNeedsAPerson(t *testing.T) {
	f, p, _ := rolling(t)
	p.Judge = func(r *abi.JudgeRequest) abi.JudgeResponse {
		if r.Workload.ResumedAt == nil {
			return abi.JudgeResponse{Verdict: abi.VerdictPause}
		}
		return abi.JudgeResponse{Verdict: abi.VerdictProceed}
	}
	f.expect(paused)
	f.source.Set("p", &plugin{Select: strategytest.First})
	f.expect(paused)
	f.source.Set("p", p)
	f.ask(v1alpha1.VerbResume)
	f.expect(progressing, "m1")
}

func TestPromoteOverrulesJudgesButNotTheBudget(t *testing.T) {
	f := newFleet(t, 3)
	f.use("judge", &plugin{Judge: strategytest.Rule(abi.VerdictPause, nil)}, "")
	f.workload.Revision, f.step.Budget = "B", 2
	f.expect(paused)
	f.ask(v1alpha1.VerbPromote)
	f.expect(progressing, "m0", "m1")
	f.workload.Revision = "C"
	f.expect(paused)
}

func TestARequestIsObeyedOnce(t *testing.T) {
	f, _, _ := rolling(t)
	f.ask(v1alpha1.VerbPause)
	f.expect(paused)
	f.workload.Revision = "C"
	f.expect(progressing, "m0")
}

func TestUnfitRequestsAreReportedOnce(t *testing.T) {
	cases := map[string]string{
		`pause`:                                    "must be JSON",
		`{"verb":"pause"}`:                         "with a new id",
		`{"id":"1","verb":"undo"}`:                 "the verb must be",
		`{"id":"1","verb":"resume"}`:               "not paused",
		`{"id":"1","verb":"retry"}`:                "not aborted",
		`{"id":"1","verb":"abort","revision":"Z"}`: `the template is now revision "B"`,
	}
	for request, want := range cases {
		t.Run(request, func(t *testing.T) {
			f, _, _ := rolling(t)
			f.workload.Request = request
			before := f.workload.Status
			f.expect(progressing, "m1")
			if got := f.outcome.Rollout.LastRequestError; !strings.Contains(got, want) {
				t.Errorf("got %q, want it to say %q", got, want)
			}
			ignored := func(e status.Event) bool { return e.Reason == "RolloutRequestIgnored" }
			if !slices.ContainsFunc(status.Changes(before, f.workload.Status), ignored) {
				t.Error("no event reports it")
			}
			before = f.workload.Status
			if f.pass(); slices.ContainsFunc(status.Changes(before, f.workload.Status), ignored) {
				t.Error("it is reported again")
			}
		})
	}
}

func TestAdoptedMembersRollFromTheirBaseline(t *testing.T) {
	f := newFleet(t, 2)
	f.workload.Status, f.workload.Revision, f.workload.Baseline = &v1alpha1.WorkloadStatus{}, "B", "A"
	f.use("judge", &plugin{Judge: strategytest.Rule(abi.VerdictProceed, new(1))}, "")
	f.expect(progressing, "m0")
}

func TestState(t *testing.T) {
	f := newFleet(t, 2)
	var got, give json.RawMessage
	f.use("p", &plugin{Judge: func(r *abi.JudgeRequest) abi.JudgeResponse {
		got = r.State
		return abi.JudgeResponse{Verdict: abi.VerdictHold, State: give, RequeueAfterSeconds: 1}
	}}, "")
	step := func(what, reply, want string) {
		t.Helper()
		give = json.RawMessage(reply)
		f.wait(time.Second)
		if f.pass(); string(got) != want {
			t.Fatalf("%s: the plugin got state %q, want %q", what, got, want)
		}
	}
	const big = `{"n":9007199254740993,"x":null}`
	f.workload.Revision = "B"
	step("at first", big, "")
	f.restartManager()
	step("after a restart", "", big)
	step("after an answer without state", "null", big)
	step("after null", "1", "")
	f.workload.Revision = "C"
	step("on a new revision", "2", "")
	f.ask(v1alpha1.VerbAbort)
	f.pass()
	f.ask(v1alpha1.VerbRetry)
	step("after a retry", "3", "")

	give = json.RawMessage("4")
	f.wait(time.Second)
	f.decide()
	if f.pass(); f.workload.Status.Plugins[0].State["judge"] != "4" {
		t.Errorf("after a lost status write the state is %v", f.workload.Status.Plugins[0].State)
	}
}
