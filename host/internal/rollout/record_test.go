package rollout

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/api/v1alpha1"
)

func holder(name, record string) *metav1.ObjectMeta {
	revision := &metav1.ObjectMeta{Name: name}
	Mark(revision, Record{Rollout: record})
	return revision
}

func TestWhichCopyIsTheLater(t *testing.T) {
	record := func(name string, serial int) *metav1.ObjectMeta {
		const format = `{"revision":%q,"stableRevision":"a","phase":"Aborted","cause":"Judge","serial":%d}`
		return holder(name, fmt.Sprintf(format, name, serial))
	}
	inStatus := func(serial int64, provisional bool) *v1alpha1.Rollout {
		return &v1alpha1.Rollout{
			Revision: "status", Phase: v1alpha1.RolloutComplete, Serial: serial, Provisional: provisional,
		}
	}
	for name, tc := range map[string]struct {
		status    *v1alpha1.Rollout
		revisions []*metav1.ObjectMeta
		want      string
	}{
		"no status":                  {nil, []*metav1.ObjectMeta{record("b", 3), record("c", 2)}, "b"},
		"a crash between the writes": {inStatus(2, false), []*metav1.ObjectMeta{record("b", 3)}, "b"},
		"a stale cache of revisions": {inStatus(4, false), []*metav1.ObjectMeta{record("b", 3)}, "status"},
		"a tie":                      {inStatus(3, false), []*metav1.ObjectMeta{record("b", 3)}, "status"},
		"an earlier release has run": {inStatus(0, false), []*metav1.ObjectMeta{record("b", 3)}, "status"},
		"revisions that are adopted": {inStatus(0, true), []*metav1.ObjectMeta{record("b", 3)}, "b"},
		"a damaged record":           {nil, []*metav1.ObjectMeta{holder("b", "{"), record("c", 1)}, "c"},
		"one copied to another object": {
			nil, []*metav1.ObjectMeta{{Name: "copy", Annotations: record("b", 9).Annotations}, record("c", 1)}, "c",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Load(&v1alpha1.WorkloadStatus{Rollout: tc.status}, tc.revisions).Last; got.Revision != tc.want {
				t.Errorf("got %+v, want the copy of %s", got, tc.want)
			}
		})
	}
}

func TestOnlyAMilestoneRewritesTheRecord(t *testing.T) {
	now, status := time.Unix(1e9, 0), &v1alpha1.WorkloadStatus{}
	var revisions []*metav1.ObjectMeta
	reconcile := func(request string, done int) Result {
		m := Open(Load(status, revisions), Spec{Revision: "b", Baseline: "a", Request: request}, now)
		facts := Facts{Members: Members{Total: 3, Begun: done, Done: done, Candidates: 3 - done}, Partition: 1}
		m.SetPhase(facts, m.Allow(facts, Ruling{}, nil), 0, "", Wait{})
		result := m.Close(nil, false)
		status.Rollout, revisions = result.Rollout, []*metav1.ObjectMeta{holder("b", result.Record.Rollout)}
		return result
	}
	first := reconcile("", 0)
	if held := reconcile("", 2); held.Rollout.Cause != v1alpha1.CausePartition ||
		held.Record.Rollout != first.Record.Rollout {
		t.Errorf("the record was %s, and is %s for %+v", first.Record, held.Record, held.Rollout)
	}
	if paused := reconcile(`{"id":"1","verb":"pause"}`, 2); paused.Rollout.Serial != first.Rollout.Serial+1 {
		t.Errorf("the record was %s, and is %s", first.Record, paused.Record)
	}
}

func TestARecordThatTheMembersHaveLeftBehindIsIgnored(t *testing.T) {
	old := holder("a", `{"revision":"a","stableRevision":"a","phase":"Complete","serial":7}`)
	for left, want := range map[bool]string{false: "a", true: "c"} {
		spec := Spec{Revision: "d", Baseline: "c", Left: func(string) bool { return left }}
		got := Open(Load(&v1alpha1.WorkloadStatus{}, []*metav1.ObjectMeta{old}), spec,
			time.Time{}).Close(nil, false).Rollout
		if got.StableRevision != want || got.Serial != 8 {
			t.Errorf("left %t: got %+v, want %s to be stable", left, got, want)
		}
	}
}

func TestARecordFitsAnAnnotation(t *testing.T) {
	r := &v1alpha1.Rollout{
		Revision: "b", StableRevision: "a", Phase: v1alpha1.RolloutAborted, Serial: 1, Members: map[string][]string{},
	}
	for i := range 5000 {
		name := fmt.Sprint(strings.Repeat("n", 240), i)
		r.Members["b"] = append(r.Members["b"], name)
		r.LostNodes = append(r.LostNodes, v1alpha1.LostNode{
			Name: name, UID: types.UID(name[230:]), State: v1alpha1.LossCounted,
		})
	}
	record := encode(r, true)
	if got := recordOn(holder("b", record)); len(record) > maxRecordBytes ||
		got.Phase != r.Phase || len(got.LostNodes) < 100 {
		t.Errorf("the record has %d bytes, phase %s and %d losses", len(record), got.Phase, len(got.LostNodes))
	}
}

func TestVersion1GetsItsCauses(t *testing.T) {
	for _, tc := range []struct {
		phase  v1alpha1.RolloutPhase
		reason string
		want   v1alpha1.RolloutCause
	}{
		{v1alpha1.RolloutComplete, "", ""},
		{v1alpha1.RolloutProgressing, "waves: 1 of 3", v1alpha1.CauseUpdating},
		{v1alpha1.RolloutHolding, "the partition is reached; lower it to go on", v1alpha1.CausePartition},
		{v1alpha1.RolloutPaused, "paused on request", v1alpha1.CauseRequested},
		{v1alpha1.RolloutPaused, "spec.updateStrategy.rollingUpdate.paused is true", v1alpha1.CauseSpecPaused},
		{
			v1alpha1.RolloutPaused,
			"annotation " + v1alpha1.AnnotationRollingUpdatePaused + " is true", v1alpha1.CauseRollingUpdatePaused,
		},
		{v1alpha1.RolloutPaused, "annotation " + v1alpha1.AnnotationRolloutFrozen + " is true", v1alpha1.CauseFrozen},
		{v1alpha1.RolloutPaused, "ImagePullBackOff: the canary pod on node n1 cannot start", v1alpha1.CauseCanary},
		{v1alpha1.RolloutPaused, "waves: paused on request", v1alpha1.CauseJudge},
		{v1alpha1.RolloutAborted, "aborted on request", v1alpha1.CauseRequested},
		{v1alpha1.RolloutAborted, "waves: it crashes", v1alpha1.CauseJudge},
	} {
		status := &v1alpha1.WorkloadStatus{
			Rollout: &v1alpha1.Rollout{Phase: tc.phase, Reason: tc.reason},
			Plugins: []v1alpha1.PluginUse{{Name: "waves"}},
		}
		got, _ := Migrate(status)
		if got.Cause != tc.want || got.Phase != tc.phase || got.Reason != tc.reason || status.Rollout.Cause != "" {
			t.Errorf("%s %q: got %+v, want cause %q and the status untouched", tc.phase, tc.reason, got, tc.want)
		}
	}
}
