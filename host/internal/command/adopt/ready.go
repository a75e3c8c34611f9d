package adopt

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"tack.dev/tack/host/api/v1alpha1"
)

// awaitReady waits for Tack's workload, and gives up if that stalls.
func (p *Plan) awaitReady(ctx context.Context) error {
	var state string
	err := until(ctx, func(ctx context.Context) (bool, error) {
		live, err := p.cluster.get(ctx, kindOf(p.workload), p.workload.GetName())
		if err != nil {
			return false, err
		}
		if live == nil {
			return false, errors.New("it has been deleted")
		}
		isReady, isStalled, now := readiness(live)
		if isStalled {
			return false, fmt.Errorf("it is Stalled: %s", now)
		}
		state = now
		return isReady, nil
	})
	if err != nil && ctx.Err() != nil && state != "" {
		return fmt.Errorf("%w; %s", ctx.Err(), state)
	}
	return err
}

// readiness reads the conditions of a workload's latest generation.
func readiness(workload object) (isReady, isStalled bool, state string) {
	fields, _, _ := unstructured.NestedMap(workload.Object, "status")
	status := &v1alpha1.WorkloadStatus{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, status); err != nil {
		return false, false, "its status cannot be read: " + err.Error()
	}
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	if ready == nil || status.ObservedGeneration != workload.GetGeneration() {
		return false, false, "no manager has reconciled it; check that one serves this namespace"
	}
	return meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady),
		meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionStalled),
		ready.Reason + ": " + ready.Message
}
