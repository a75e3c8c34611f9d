package everykind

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
	"tack.dev/tack/host/internal/testing/simtest"
)

// timelines returns what the workload's status and its own revisions say about its rollouts.
func (r *policyRig) timelines() []rollout.Timeline {
	revisions := slices.Concat(asObjects(simtest.List[*appsv1.ControllerRevision](r.Cluster)),
		asObjects(simtest.List[*v1alpha1.ExtendedDaemonSetReplicaSet](r.Cluster)))
	return rollout.Load(r.status(), slices.DeleteFunc(revisions, func(o client.Object) bool {
		return len(o.GetOwnerReferences()) == 0 || o.GetOwnerReferences()[0].UID != r.workload.GetUID()
	})).Timelines()
}

// summarize gives a rollout's outcome, its requests, and its waits of five minutes or more.
func summarize(t rollout.Timeline) string {
	parts := []string{string(t.Outcome)}
	for _, request := range t.Requests {
		parts = append(parts, string(request.Verb))
	}
	for _, wait := range t.Waits {
		if lasted := time.Duration(wait.Seconds) * time.Second; lasted >= 5*time.Minute {
			parts = append(parts, fmt.Sprintf("%s for %s", wait.Reason, lasted.Round(10*time.Minute)))
		}
	}
	return strings.Join(parts, ", ")
}

// checkTimelinesCostNoWrite checks that a timeline was only ever written along with a new record.
func (r *policyRig) checkTimelinesCostNoWrite() {
	r.T.Helper()
	for _, write := range r.Writes {
		if write.Old == nil || write.New == nil {
			continue
		}
		was, is := rollout.RecordOf(write.Old), rollout.RecordOf(write.New)
		if was.Timeline != is.Timeline && was.Rollout == is.Rollout {
			r.T.Fatalf("%s was written for its timeline alone: %s", write.New.GetName(), is.Timeline)
		}
	}
}

func TestTimelinesOutlastManagersInEveryKind(t *testing.T) {
	forEachOf(t, coveredKinds, func(r *policyRig) {
		r.require("{name: judge}")
		for _, step := range []func(){
			func() { r.setImage("v2") }, func() { r.ask(v1alpha1.VerbAbort) }, func() { r.ask(v1alpha1.VerbRetry) },
			func() { r.setImage("v3") }, func() { r.ask(v1alpha1.VerbPause) }, func() { r.ask(v1alpha1.VerbPromote) },
			r.thaw, func() { r.setImage("v1") },
		} {
			r.Writes = nil
			step()
			r.checkTimelinesCostNoWrite()
			r.Writes = nil
			r.Restart()
			r.rest()
			r.Equal("the writes of a new manager", len(r.Writes), 0)
		}
		r.completes("v1:4")
		var got []string
		for _, timeline := range r.timelines() {
			got = append(got, summarize(timeline))
		}
		const held = "freeze/judge: frozen for 20m0s"
		r.Equal("the timelines", strings.Join(got, "\n"), strings.Join([]string{
			"Initial", "Aborted, abort, " + held, "Superseded, retry, " + held,
			"Completed, pause, promote, " + held + ", paused on request for 20m0s, " + held, "Completed",
		}, "\n"))
	})
}
