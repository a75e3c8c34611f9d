package agent

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestAReconcileThatLeavesWorkIsRepeated(t *testing.T) {
	cause := errors.New("no")
	cases := map[string]struct {
		poll         bool
		err          error
		timer, fails bool
	}{
		"done":     {},
		"waiting":  {poll: true, timer: true},
		"conflict": {err: apierrors.NewConflict(schema.GroupResource{}, "a", cause), timer: true},
		"gone":     {err: apierrors.NewNotFound(schema.GroupResource{}, "a")},
		"failure":  {poll: true, err: cause, fails: true},
	}
	for name, tc := range cases {
		if got, err := resultOf(tc.poll, tc.err); (got.RequeueAfter > 0) != tc.timer || (err != nil) != tc.fails {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
