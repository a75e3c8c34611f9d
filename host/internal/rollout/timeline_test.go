package rollout_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

func (w *world) timelines() []rollout.Timeline {
	var revisions []client.Object
	for _, revision := range apiserver.List[*appsv1.ControllerRevision](w.Store) {
		revisions = append(revisions, revision)
	}
	for _, set := range apiserver.List[*v1alpha1.ExtendedDaemonSetReplicaSet](w.Store) {
		revisions = append(revisions, set)
	}
	return rollout.Load(w.status(), revisions).Timelines()
}

// tells checks each rollout's change cause and outcome, its waits to the nearest hour, and its requests.
func (w *world) tells(want ...string) {
	w.Helper()
	var got []string
	for _, t := range w.timelines() {
		line := strings.TrimSpace(fmt.Sprint(t.ChangeCause, " ", t.Outcome))
		if t.Rollback {
			line += " rollback"
		}
		if !t.Ended.IsZero() {
			line += fmt.Sprintf(" after %.0fh", t.Ended.Sub(t.Started.Time).Hours())
		}
		parts := []string{line}
		for _, wait := range t.Waits {
			if wait.Seconds == 0 {
				parts = append(parts, fmt.Sprintf("%s now", wait.Cause))
			} else if hours := float64(wait.Seconds) / 3600; hours > 0.5 {
				parts = append(parts, fmt.Sprintf("%s %.0fh", wait.Cause, hours))
			}
		}
		for _, request := range t.Requests {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %s", request.Verb, request.By)))
		}
		got = append(got, strings.Join(parts, ", "))
	}
	if !slices.Equal(got, want) {
		w.Fatalf("the timelines are\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// release changes the image, with a change cause, and lets time pass.
func (w *world) release(image string, then time.Duration) {
	w.Helper()
	w.annotate(v1alpha1.AnnotationChangeCause, "to-"+image)
	w.setImage(image)
	w.wait(then)
}

func (w *world) askAs(user string, verb v1alpha1.RolloutVerb, then time.Duration) {
	w.Helper()
	w.requests++
	w.annotate(v1alpha1.AnnotationRolloutRequest,
		fmt.Sprintf(`{"id":"%d","verb":%q,"by":%q}`, w.requests, verb, user))
	w.wait(then)
}

// slowNight holds a rollout with a judge and a pause, and promotes it.
func (w *world) slowNight() {
	w.Helper()
	w.release("v2", 3*time.Hour)
	w.askAs("bob", v1alpha1.VerbPause, time.Hour)
	w.askAs("alice", v1alpha1.VerbPromote, time.Hour)
	w.tells("Initial", "to-v2 Completed after 4h, Judge 3h, Requested 1h, pause bob, promote alice")
}

func TestATimelineTellsWhatARolloutWaitedForAndWhoAsked(t *testing.T) {
	forEach(t, "asts ud eds ds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.use(oneCanary)
		w.slowNight()
		if waits := w.timelines()[1].Waits; !slices.ContainsFunc(waits, func(wait v1alpha1.RolloutWait) bool {
			return strings.HasPrefix(wait.Reason, "waves: ") && wait.Phase == v1alpha1.RolloutHolding
		}) || w.rollout().Waits != nil {
			t.Errorf("the timeline has %+v and status has %+v, want the plugin's reason in the first alone",
				waits, w.rollout().Waits)
		}
	})
}

func TestATimelineOutlastsACrashAtAnyWrite(t *testing.T) {
	forEach(t, "asts ud eds ds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.use(oneCanary)
		// The manager gets no further than one write before it crashes again.
		w.crashes = true
		w.slowNight()
	})
}

func TestEachRolloutOfARevisionHasItsOwnTimeline(t *testing.T) {
	forEach(t, "asts ud eds ds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.release("v2", time.Hour)
		w.use(oneCanary)
		w.release("v3", 2*time.Hour)
		w.release("v4", time.Hour)
		earlier := []string{"Initial", "to-v2 Completed after 0h", "to-v3 Superseded after 2h, Judge 2h"}
		w.tells(append(earlier, "to-v4 Running, Judge now")...)

		w.askAs("bob", v1alpha1.VerbAbort, time.Hour)
		w.askAs("alice", v1alpha1.VerbRetry, 3*time.Hour)
		w.annotate(v1alpha1.AnnotationChangeCause, "back")
		w.setImage("v2")
		w.wait(time.Hour)
		w.tells(append(earlier, "to-v4 Aborted after 1h, Judge 1h, abort bob",
			"to-v4 Superseded after 3h, Judge 3h, retry alice", "back Completed rollback after 0h")...)
	})
}

func TestAChangeCauseMayFollowTheChangeUntilTheRolloutEnds(t *testing.T) {
	w := newWorld(t, "asts", 6)
	w.setImage("v2")
	w.wait(time.Second)
	w.annotate(v1alpha1.AnnotationChangeCause, "late\n")
	w.wait(time.Hour)
	w.annotate(v1alpha1.AnnotationChangeCause, "for the next release")
	w.askAs("bob", v1alpha1.VerbPause, time.Hour) // This is refused, which rewrites the record.
	w.tells("Initial", `late\n Completed after 0h`)
}

func TestAnInvalidSpecIsAWait(t *testing.T) {
	w := newWorld(t, "ds", 6)
	w.use(oneCanary)
	w.release("v2", time.Hour)
	w.annotate(v1alpha1.AnnotationMaxUnavailable, "lots")
	w.wait(2 * time.Hour)
	w.annotate(v1alpha1.AnnotationMaxUnavailable, "1")
	w.wait(time.Hour)
	w.tells("Initial", "to-v2 Running, Judge 1h, InvalidSpec 2h, Judge now")
}

func TestARestoreKeepsTheTimelineAndTrustsNoPendingName(t *testing.T) {
	forEach(t, "asts ud eds ds", func(t *testing.T, kind string) {
		w := newWorld(t, kind, 6)
		w.use(oneCanary)
		w.release("v2", 3*time.Hour)
		w.askAs("bob", v1alpha1.VerbPause, time.Hour)
		w.manager.Crash(2 * time.Minute)
		w.askAs("alice", v1alpha1.VerbAbort, 0)
		w.restore(func(b simulation.Backup) simulation.Backup { return b })
		w.wait(time.Hour)
		w.tells("Initial", "to-v2 Aborted after 4h, Judge 3h, Requested 1h, pause bob, abort")
	})
}

func TestLostNodesReopenATimeline(t *testing.T) {
	w := newWorld(t, "ds", 2)
	w.release("breaks-2m", time.Minute)
	w.tells("Initial", "to-breaks-2m Completed after 0h")
	w.wait(time.Hour)
	w.tells("Initial", "to-breaks-2m Running, NodesLost now")
}

func TestARolloutThatFlapsAddsUpItsWaitsWithoutWrites(t *testing.T) {
	const nodes = 20
	w := newWorld(t, "ds", nodes)
	steps := make([]string, nodes-1)
	for i := range steps {
		steps[i] = fmt.Sprint(i + 1)
	}
	w.use("[{name: waves, settings: {soak: 10m, steps: [" + strings.Join(steps, ",") + "]}}]")
	writes := 0
	w.Store.Subscribe(func(change apiserver.Change) {
		if _, ok := change.Old.(*appsv1.ControllerRevision); ok {
			writes++
		}
	})
	w.release("v2", 24*time.Hour)
	var count int32
	var waited time.Duration
	waits := w.timelines()[1].Waits
	for _, wait := range waits {
		count, waited = count+max(wait.Count, 1), waited+time.Duration(wait.Seconds)*time.Second
	}
	// The record is written when the rollout starts and completes, and when the nodes are no longer watched.
	if writes > 3 || count != nodes-1 || waited != (nodes-1)*10*time.Minute || len(waits) != 11 {
		t.Errorf("%d writes tell of %d waits and %s: %+v", writes, count, waited, waits)
	}
}
