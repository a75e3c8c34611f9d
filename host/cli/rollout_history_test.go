package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/rollout"
)

func minute(n int) metav1.Time { return metav1.Date(2030, 1, 1, 0, n, 0, 0, time.UTC) }

// historyWith has a revision from before timelines were kept, one that says the text wherever it can, and the
// rollout of one that is gone.
func historyWith(said string) workload.History {
	night := rollout.Timeline{
		Number: 2, Revision: "db-c", ChangeCause: said, Started: minute(5), Ended: minute(185),
		Outcome: rollout.Aborted, Reason: said,
		Waits: []v1alpha1.RolloutWait{
			{Phase: "Holding", Cause: "Quota", Reason: said, Started: minute(6), Seconds: 90, Count: 12},
			{Phase: "Paused", Cause: "Requested", Reason: said, Started: minute(9), Seconds: 7200},
		},
		Requests: []rollout.Request{
			{Time: minute(9), Verb: "pause", By: said}, {Time: minute(129), Verb: "promote", Force: true},
		},
	}
	gone := rollout.Timeline{Number: 1, Revision: "db-b", Started: minute(1), Outcome: rollout.Superseded}
	return workload.History{
		{Number: 1, Name: "db-a", Created: minute(0), Stable: true},
		{
			Number: 3, Name: "db-c", Created: minute(5), Latest: true,
			Rollouts: []rollout.Timeline{night}, OfDeletedRevisions: []rollout.Timeline{gone},
			Content: workload.Content{Template: map[string]any{"spec": "as it was"}},
		},
	}
}

func printEverything(t *testing.T, history workload.History) (table, revisions string) {
	t.Helper()
	var tables, each strings.Builder
	err := printHistory(&tables, history, minute(600).Time)
	for _, which := range []string{"db-b", "3"} {
		if err == nil {
			err = printRevision(&each, history, which, &outputFormat{})
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return tables.String(), each.String()
}

func TestHistoryShowsWhatIsKnownOfEachRollout(t *testing.T) {
	table, revisions := printEverything(t, historyWith("x"))
	const want = `REVISION   NAME   ROLE     AGE   IMAGES   STARTED                DURATION   OUTCOME   CHANGE-CAUSE
1          db-a   stable   10h   -        -                      -          -         -
3          db-c   new      9h    -        2030-01-01T00:05:00Z   3h0m0s     Aborted   x

Earlier rollouts:
NAME   STARTED                DURATION   OUTCOME      CHANGE-CAUSE
db-b   2030-01-01T00:01:00Z   -          Superseded   -
# Rollout of db-b: Superseded
#   2030-01-01T00:01:00Z  started
#
# The revision has been deleted, so its template is no longer known.
# Rollout of db-c: Aborted after 3h0m0s
# Change cause: x
#   2030-01-01T00:05:00Z  started
#   2030-01-01T00:06:00Z  waited 1m30s in all, in 12 shorter waits such as Holding (Quota): x
#   2030-01-01T00:09:00Z  pause by x
#   2030-01-01T00:09:00Z  waited 2h0m0s: Paused (Requested): x
#   2030-01-01T02:09:00Z  promote --force, with no name
#   2030-01-01T03:05:00Z  aborted: x
#
template:
  spec: as it was
`
	if diff := cmp.Diff(want, table+revisions); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestATimelineCannotSteerTheTerminalOrChangeTheYAML(t *testing.T) {
	const hostile = "\x1b\u009b\u202e\u0085\u2028\t"
	table, revisions := printEverything(t, historyWith(hostile+"\nforged: true"))
	var content workload.Content
	err := yaml.UnmarshalStrict([]byte(revisions), &content)
	if err != nil || content.Template["spec"] != "as it was" ||
		strings.ContainsAny(table+revisions, hostile) || strings.Contains(table, "\nforged") {
		t.Errorf("got %q and %v", table+revisions, err)
	}
}
