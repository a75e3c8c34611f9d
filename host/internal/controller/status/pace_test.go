package status

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/util/requeue"
)

func TestPacer(t *testing.T) {
	start, name := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), types.NamespacedName{Name: "db"}
	at := func(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }
	var pacer Pacer
	// expect offers progress every second, and checks when it is written.
	expect := func(what string, from, to int, want ...int) {
		t.Helper()
		var got []int
		for second := from; second <= to; second++ {
			if pacer.Admit(name, true, at(second), &requeue.Time{}) {
				got = append(got, second)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: written at %v, want %v", what, got, want)
		}
	}
	expect("steady progress", 0, 31, 0, 1, 3, 7, 15, 23, 31)

	var next requeue.Time
	if pacer.Admit(name, true, at(32), &next) || !next.At().Equal(at(39)) {
		t.Errorf("progress that is put off must requeue for %s, got %s", at(39), next.At())
	}
	if !pacer.Admit(types.NamespacedName{Name: "other"}, true, at(32), &next) {
		t.Error("one object waits for another")
	}
	if !pacer.Admit(name, false, at(32), &next) {
		t.Error("more than progress was put off")
	}
	expect("after more than progress", 32, 40, 33, 35, 39)
	expect("after a quiet spell", 100, 103, 100, 101, 103)
	pacer.Forget(name)
	expect("after Forget", 103, 103, 103)
}
