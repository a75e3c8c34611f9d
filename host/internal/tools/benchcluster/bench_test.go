package main

import (
	"slices"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/testing/testcluster"
)

func TestRowsArePickedByName(t *testing.T) {
	if got, err := pickRows("daemon, settled"); err != nil || !slices.Equal(got, []string{rowDaemon, rowSettled}) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := pickRows(""); err != nil || len(got) != 13 {
		t.Errorf("with no list, got %v, %v", got, err)
	}
	if _, err := pickRows("demon"); err == nil || !strings.Contains(err.Error(), rowDaemon) {
		t.Errorf("a wrong name should get the right ones, got %v", err)
	}
}

func TestEveryWriteButTheLeaseCounts(t *testing.T) {
	spent, _ := countWrites([]testcluster.Write{
		{Verb: "update", Resource: "leases", Code: 200},
		{Verb: "create", Resource: "events", Code: 201},
		{Verb: "create", Resource: "pods", DryRun: true, Code: 409},
		{Verb: "patch", Resource: "pods", Subresource: "status", Code: 409},
	})
	if want := (cost{writes: 3, conflicts: 1}); spent != want {
		t.Errorf("got %+v, want %+v", spent, want)
	}
}

func TestATargetIsJudgedBeforeRounding(t *testing.T) {
	var figures table
	figures.atMost("", "", 3.2, 0, 3.2)
	figures.atMost("", "", 3.201, 0, 3.2)
	figures.under("", "", 1, 0, 1)
	figures.against("", "", 3, 1, "", 2, 1.5)
	figures.against("", "", 3.001, 9, "", 2, 1.5)
	figures.grows("", "", growth{10, 120}, growth{1, 1}, 12)
	figures.grows("", "", growth{10, 121}, growth{1, 1}, 12)
	figures.beside("", "", 4, 2, 2)
	figures.beside("", "", 4.001, 2, 2)
	for i, want := range []bool{true, false, false, true, false, true, false, true, false} {
		if figures[i].met != want {
			t.Errorf("%+v: want met to be %t", figures[i], want)
		}
	}
}
