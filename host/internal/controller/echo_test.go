package controller

import (
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"tack.dev/tack/host/api/v1alpha1"
)

func TestOnlyTheEventOfAProgressReportThatNothingAwaitsIsSkipped(t *testing.T) {
	b, set := &Base{}, &v1alpha1.CloneSet{}
	expect := func(what, version string, want bool) {
		t.Helper()
		set.ResourceVersion = version
		if got := b.SkipOwnProgress().Update(event.UpdateEvent{ObjectNew: set}); got != want {
			t.Errorf("%s: passes is %t, want %t", what, got, want)
		}
	}
	expect("a workload that was never reconciled", "7", true)
	b.NoteProgress(set, "7")
	expect("the report", "7", false)
	expect("a later edit", "8", true)
	b.passEvents(client.ObjectKeyFromObject(set))
	expect("the report, once another reconcile has begun", "7", true)
}
