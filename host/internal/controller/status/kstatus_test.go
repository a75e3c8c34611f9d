package status_test

import (
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
)

// Helm and Flux wait for a workload with this library.
func TestKstatusReadsTheConditions(t *testing.T) {
	for name, tc := range map[string]struct {
		rollout v1alpha1.Rollout
		health  status.Health
		invalid bool
		want    kstatus.Status
	}{
		"complete":    {rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutComplete}, want: kstatus.CurrentStatus},
		"progressing": {rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutProgressing}, want: kstatus.InProgressStatus},
		"holding":     {rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutHolding}, want: kstatus.InProgressStatus},
		"paused":      {rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutPaused}, want: kstatus.FailedStatus},
		"aborted":     {rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutAborted}, want: kstatus.FailedStatus},
		"invalid":     {invalid: true, want: kstatus.FailedStatus},
		"at a partition": {
			rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutHolding, Cause: v1alpha1.CausePartition},
			want:    kstatus.CurrentStatus,
		},
		"complete, but a pod is not ready": {
			rollout: v1alpha1.Rollout{Phase: v1alpha1.RolloutComplete}, health: status.Health{Waiting: "db-0"},
			want: kstatus.InProgressStatus,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var set v1alpha1.StatefulSet
			set.Generation, set.Status.Rollout = 1, &tc.rollout
			editor := status.Edit(&set.Status.WorkloadStatus, set.Generation, time.Unix(1, 0))
			editor.Summarize(tc.health)
			if tc.invalid {
				editor.Invalid(errors.New("no selector"))
			}
			object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&set)
			if err != nil {
				t.Fatal(err)
			}
			result, err := kstatus.Compute(&unstructured.Unstructured{Object: object})
			if err != nil || result.Status != tc.want {
				t.Errorf("got %+v, %v; want %s", result, err, tc.want)
			}
		})
	}
}
