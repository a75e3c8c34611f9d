package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/stored"
)

// reportReadFailure shows in status that a failed read keeps a workload from going on. A workload
// that is Ready for its present spec, or is Stalled, is not waiting for that read and is left alone.
func (b *Base) reportReadFailure(ctx context.Context, workload client.Object, cause string) error {
	cached, ok := workload.(*unstructured.Unstructured)
	if !ok {
		return nil
	}
	kind := kinds.Find(cached.GroupVersionKind().GroupKind())
	if kind == nil || !kind.RollsOut() {
		return nil
	}
	object := kind.Empty()
	if stored.Decode(cached, object) != nil {
		return nil //nolint:nilerr // The next reconcile that can read reports the decoding error.
	}
	parts := kinds.Of(object)
	common := parts.Status
	state, current := status.State(common), common.ObservedGeneration == object.GetGeneration()
	if state != nil && (state.Type == v1alpha1.ConditionStalled ||
		(state.Type == v1alpha1.ConditionReady && current)) {
		return nil
	}
	before := common.DeepCopy()
	status.Edit(common, common.ObservedGeneration, b.Clock.Now()).Working(v1alpha1.ReasonReadFailed, cause)
	if equality.Semantic.DeepEqual(before, common) {
		return nil
	}
	_, err := b.Writer(object).SetStatus(ctx, object, object.GetResourceVersion(), parts.WholeStatus)
	return err
}
