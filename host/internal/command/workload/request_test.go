package workload

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

func TestAVerbThatWouldChangeNothingIsRefusedWithTheFix(t *testing.T) {
	outcome := func(phase v1alpha1.RolloutPhase, cause v1alpha1.RolloutCause) strategy.Outcome {
		r := &v1alpha1.Rollout{Revision: "b", StableRevision: "a", Phase: phase, Cause: cause}
		return strategy.Outcome{Result: rollout.Result{Rollout: r}}
	}
	holding := func(cause v1alpha1.RolloutCause) func(status.Editor) {
		return func(e status.Editor) { e.Record(outcome(v1alpha1.RolloutHolding, cause), status.Health{}) }
	}
	paused := func(cause v1alpha1.RolloutCause) func(status.Editor) {
		return func(e status.Editor) { e.Record(outcome(v1alpha1.RolloutPaused, cause), status.Health{}) }
	}
	for name, tc := range map[string]struct {
		edit func(status.Editor)
		verb v1alpha1.RolloutVerb
		want string
	}{
		"pausing OTA":             {holding(v1alpha1.CauseOTA), v1alpha1.VerbPause, "tack ota"},
		"aborting OTA":            {holding(v1alpha1.CauseOTA), v1alpha1.VerbAbort, "tack rollout undo"},
		"pausing OnDelete":        {holding(v1alpha1.CauseOnDelete), v1alpha1.VerbPause, "when someone deletes it"},
		"aborting OnDelete":       {holding(v1alpha1.CauseOnDelete), v1alpha1.VerbAbort, "<nil>"},
		"resuming the spec":       {paused(v1alpha1.CauseSpecPaused), v1alpha1.VerbResume, "set it to false"},
		"resuming a user's too":   {paused(v1alpha1.CauseRequested), v1alpha1.VerbResume, "<nil>"},
		"resuming a silent judge": {paused(v1alpha1.CauseJudge), v1alpha1.VerbResume, "<nil>"},
		"resuming a switch":       {paused(v1alpha1.CauseRollingUpdatePaused), v1alpha1.VerbResume, "remove it"},
		"before there is anything": {func(e status.Editor) {
			e.Summarize(status.Health{Waiting: "no plugin yet"})
		}, v1alpha1.VerbPause, "no plugin yet"},
		"with an invalid spec": {func(e status.Editor) {
			holding(v1alpha1.CauseJudge)(e)
			e.Invalid(errors.New("bad selector"))
		}, v1alpha1.VerbResume, "bad selector"},
		"with only a refused template": {func(e status.Editor) {
			e.RecordStalled(outcome(v1alpha1.RolloutHolding, v1alpha1.CauseDryRunRefused), v1alpha1.ReasonInvalidSpec,
				"No pod is updated")
		}, v1alpha1.VerbAbort, "<nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			recorded := &v1alpha1.WorkloadStatus{}
			tc.edit(status.Edit(recorded, 1, time.Time{}))
			if got := fmt.Sprint(check(recorded, tc.verb)); !strings.Contains(got, tc.want) {
				t.Errorf("got %s, want %q", got, tc.want)
			}
		})
	}
}
