package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/stored"
)

// reportUnread shows in status that a failed read keeps a workload from going on. One that is
// Ready for its present spec, or is Stalled, is not waiting for that read and is left alone.
func (b *Base) reportUnread(ctx context.Context, workload client.Object, cause string) error {
	cached, ok := workload.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	object, whole, common := newWorkload(b.kind)
	if object == nil || stored.Decode(cached, object) != nil {
		return nil //nolint:nilerr // A pass that can read reports what cannot be decoded.
	}
	state, current := status.State(common), common.ObservedGeneration == object.GetGeneration()
	if state != nil && (state.Type == v1alpha1.ConditionStalled || (state.Type == v1alpha1.ConditionReady && current)) {
		return nil
	}
	before := *common
	*common = *before.DeepCopy() // What was decoded may be shared.
	status.Edit(common, common.ObservedGeneration, b.Clock.Now()).Working(v1alpha1.ReasonReadFailed, cause)
	if equality.Semantic.DeepEqual(&before, common) {
		return nil
	}
	_, err := b.Writer(object).SetStatus(ctx, object, object.GetResourceVersion(), whole)
	return err
}

// newWorkload returns an empty object of a kind that rolls out, its status, and the part of
// that which all kinds have.
func newWorkload(kind string) (object client.Object, whole any, common *v1alpha1.WorkloadStatus) {
	switch kind {
	case v1alpha1.KindStatefulSet:
		o := &v1alpha1.StatefulSet{}
		return o, &o.Status, &o.Status.WorkloadStatus
	case v1alpha1.KindUnitedDeployment:
		o := &v1alpha1.UnitedDeployment{}
		return o, &o.Status, &o.Status.WorkloadStatus
	case v1alpha1.KindExtendedDaemonSet:
		o := &v1alpha1.ExtendedDaemonSet{}
		return o, &o.Status, &o.Status.WorkloadStatus
	}
	return nil, nil, nil
}
