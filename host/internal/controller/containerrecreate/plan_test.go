package containerrecreate

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

var epoch = time.Date(2026, 1, 1, 10, 0, 0, 0, time.UTC)

// The simulation stores typed objects, so it cannot hold a request that fails to decode.
func TestAnUnreadableRequestIsRefused(t *testing.T) {
	a, err := plan(t.Context(), nil, &snapshot{now: epoch, crr: &request{}, unreadable: errors.New("spec.x: bad")})
	if err != nil {
		t.Fatal(err)
	}
	if a.status.Phase != v1alpha1.RecreateCompleted || !strings.Contains(a.status.Message, "cannot be read: spec.x") {
		t.Errorf("it is not refused: %+v", a.status)
	}
	if a.status.NodeName != "" || !a.requeue.At().IsZero() {
		t.Errorf("an agent would see it, or it is requeued: %+v", a)
	}
}

func TestTheTurnGoesToTheRunningThenTheOldestThenByName(t *testing.T) {
	made := func(name string, minute int, phase v1alpha1.RecreatePhase) *request {
		crr := &request{Status: v1alpha1.ContainerRecreateRequestStatus{Phase: phase}}
		crr.Name, crr.CreationTimestamp = name, metav1.NewTime(epoch.Add(time.Duration(minute)*time.Minute))
		return crr
	}
	queue := []*request{
		made("a2", 2, "Pending"), made("a1", 2, "Pending"), made("b", 1, ""), made("c", 3, "Recreating"),
		made("gone", 0, ""),
	}
	queue[4].DeletionTimestamp = &metav1.Time{}
	for _, want := range []string{"c", "b", "a1", "a2"} {
		turn := slices.DeleteFunc(slices.Clone(queue), func(crr *request) bool {
			return isOver(crr) || requestAhead(crr, queue) != nil
		})
		if len(turn) != 1 || turn[0].Name != want {
			t.Fatalf("the turn is %s's, and went to %+v", want, turn)
		}
		turn[0].Status.CompletionTime = &metav1.Time{}
	}
}
