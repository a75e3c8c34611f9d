package rollout

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestWhatCountsAsOneWait(t *testing.T) {
	type stretch struct {
		Wait
		lasts time.Duration
	}
	judge := func(reason string, lasts time.Duration) stretch {
		return stretch{Wait{v1alpha1.CauseJudge, reason}, lasts}
	}
	update := func(reason string, lasts time.Duration) stretch {
		return stretch{Wait{v1alpha1.CauseUpdating, reason}, lasts}
	}
	for name, tc := range map[string]struct {
		stretches []stretch
		want      []string
	}{
		"a measurement may change": {
			[]stretch{judge("gate: errors are 0.4", time.Second), judge("gate: errors are 12", time.Second)},
			[]string{"2 gate: errors are 0.4"},
		},
		"another judge is another wait": {
			[]stretch{judge("waves: soaking", time.Second), judge("freeze: closed", time.Minute)},
			[]string{"1 waves: soaking", "60 freeze: closed"},
		},
		"a moment is none":       {[]stretch{judge("waves: soaking", 0)}, nil},
		"nor is a steady update": {[]stretch{update("1 of 3", 59*time.Second), update("2 of 3", 59*time.Second)}, nil},
		"a slow pod is named": {
			[]stretch{
				update("1 of 3", time.Minute), update("1 of 3; db-1 crashes", time.Hour), update("1 of 3", time.Second),
			},
			[]string{"3661 1 of 3; db-1 crashes"},
		},
		"a clock that goes back": {[]stretch{judge("waves: soaking", -time.Hour)}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var list []v1alpha1.RolloutWait
			now := time.Unix(1e9, 0)
			for _, s := range tc.stretches {
				list, now = beginWait(list, v1alpha1.RolloutHolding, s.Wait, now), now.Add(s.lasts)
			}
			var got []string
			for _, w := range endWait(list, now) {
				got = append(got, fmt.Sprint(w.Seconds, " ", w.Reason))
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestFlappingKeepsTheLongestWaitsAndTheSums(t *testing.T) {
	causes := []v1alpha1.RolloutCause{v1alpha1.CauseJudge, v1alpha1.CauseQuota, v1alpha1.CauseDisruptionBudget}
	for seed := range uint64(20) {
		rng, now := rand.New(rand.NewPCG(seed, 0)), time.Unix(1e9, 0)
		var list []v1alpha1.RolloutWait
		var all, singles []int64
		missing := map[v1alpha1.RolloutCause]int64{}
		for range 500 {
			cause, seconds := causes[rng.IntN(len(causes))], 1+rng.Int64N(1000)
			list = beginWait(list, v1alpha1.RolloutHolding, Wait{Cause: cause}, now)
			now = now.Add(time.Duration(seconds) * time.Second)
			list = beginWait(list, v1alpha1.RolloutProgressing, Wait{Cause: v1alpha1.CauseUpdating}, now)
			all, missing[cause] = append(all, seconds), missing[cause]+seconds
		}
		list = endWait(list, now)
		count := 0
		for _, w := range list {
			missing[w.Cause] -= w.Seconds
			if count += max(int(w.Count), 1); w.Count == 0 {
				singles = append(singles, w.Seconds)
			}
		}
		slices.Sort(all)
		slices.Sort(singles)
		ordered := slices.IsSortedFunc(list, func(a, b v1alpha1.RolloutWait) int {
			return a.Started.Compare(b.Started.Time)
		})
		if !slices.Equal(singles, all[len(all)-maxSingleWaits:]) || len(list) != maxSingleWaits+len(causes) ||
			count != len(all) || !ordered || slices.ContainsFunc(causes, func(c v1alpha1.RolloutCause) bool {
			return missing[c] != 0
		}) {
			t.Fatalf("seed %d: got %+v, which misses %v", seed, list, missing)
		}
	}
}

func TestATimelineFitsAnAnnotation(t *testing.T) {
	escaped := strings.Repeat(`\`, maxNameBytes)
	worst := Timeline{Revision: "b", ChangeCause: escaped + escaped, Reason: escaped}
	for range maxSingleWaits + 30 {
		worst.Waits = append(worst.Waits, v1alpha1.RolloutWait{
			Phase: v1alpha1.RolloutProgressing, Cause: v1alpha1.CauseRollingUpdatePaused, Reason: escaped,
			Started: metav1.Unix(1e9, 0), Seconds: 1e6, Count: 1e6,
		})
	}
	for i := range 1000 {
		verb := []v1alpha1.RolloutVerb{v1alpha1.VerbPause, v1alpha1.VerbResume}[i%2]
		if i == 500 {
			verb = v1alpha1.VerbPromote
		}
		worst.add(Request{Time: metav1.Unix(int64(1e9+i), 0), Verb: verb, By: escaped})
	}
	var a timelineAnnotation
	for range maxTimelines {
		a.Rollouts = appendTimeline(a.Rollouts, worst)
	}
	encoded := a.encode()
	kept := Stored{marks: map[string]Record{"b": {Timeline: encoded}}}.Timelines()
	if len(encoded) > maxTimelineBytes || len(kept) != 1 || kept[0].Number != maxTimelines {
		t.Fatalf("%d bytes hold %d timelines, want the newest alone", len(encoded), len(kept))
	}
	var times []int64
	for _, r := range kept[0].Requests {
		times = append(times, r.Time.Unix()-1e9)
	}
	if times[0] != 0 || !slices.Contains(times, 500) || times[len(times)-1] != 999 ||
		len(times)+kept[0].OmittedRequests != 1000 || len(kept[0].Waits) != len(worst.Waits) {
		t.Errorf("requests %v and %d waits are kept, want the first, the promotion, the last and every wait",
			times, len(kept[0].Waits))
	}
}

func TestOnlyANameThatThePolicySeesIsTrusted(t *testing.T) {
	for fields, want := range map[string]string{
		`"by":"alice"`:              "alice",
		"\"by\" :\n \"alice\"":      "alice",
		`"by":"corp\\alice"`:        `corp\alice`,
		`"BY":"alice"`:              "",
		`"b\u0079":"alice"`:         "",
		`"by":"bob","By":"alice"`:   "",
		`"x":{"by":"bob"},"bY":"x"`: "",
	} {
		request, err := pending(&v1alpha1.Rollout{}, `{"id":"1","verb":"pause",`+fields+`}`)
		if err != nil || request.By != want {
			t.Errorf("%s: got %+v and %v, want %q", fields, request, err, want)
		}
	}
}
