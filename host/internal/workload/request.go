package workload

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/status"
	"tack.dev/tack/host/internal/strategy"
)

// pollInterval is how often a command looks whether the manager has answered.
const pollInterval = 100 * time.Millisecond

// Request asks something of the rollout, waits up to timeout until the manager has
// taken it up, and returns the rollout as it then is. A request that does not
// fit, or would change nothing, is an error and is not sent.
func (w *Workload) Request(ctx context.Context, verb v1alpha1.RolloutVerb, timeout time.Duration) (*v1alpha1.Rollout, error) {
	// A request straight after an edit is meant for the rollout of that edit, and
	// must not overwrite someone else's. An abort is too urgent to wait for that.
	err := w.await(ctx, timeout, func(recorded *v1alpha1.WorkloadStatus, current bool) bool {
		_, pending := w.pending()
		return current && status.State(recorded) != nil && (!pending || verb == v1alpha1.VerbAbort || status.IsHalted(recorded))
	})
	if errors.Is(err, errNoAnswer) {
		return nil, fmt.Errorf("nothing was asked, as the manager has not caught up with %s in %s; check that it runs", w, timeout)
	} else if err != nil {
		return nil, err
	}
	before, _ := w.recorded()
	if err := w.check(&before, verb); err != nil {
		return nil, fmt.Errorf("%s: %w", w, err)
	}

	request := v1alpha1.RolloutRequest{ID: strings.ToLower(rand.Text()[:12]), Verb: verb, Revision: before.Rollout.Revision}
	value, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	if err := w.annotate(ctx, v1alpha1.AnnotationRolloutRequest, new(string(value))); err != nil {
		return nil, err
	}
	err = w.await(ctx, timeout, func(recorded *v1alpha1.WorkloadStatus, _ bool) bool {
		latest, pending := w.pending()
		return recorded.Rollout != nil && (!pending || latest.ID != request.ID)
	})
	if errors.Is(err, errNoAnswer) {
		return nil, fmt.Errorf("the manager has not taken up the request in %s; it stays on %s, and is obeyed once a manager runs", timeout, w)
	} else if err != nil {
		return nil, err
	}
	after, _ := w.recorded()
	return after.Rollout, outcome(request, after.Rollout)
}

// pending returns the request that the manager has yet to take up, if any.
func (w *Workload) pending() (request v1alpha1.RolloutRequest, ok bool) {
	recorded, _ := w.recorded()
	err := json.Unmarshal([]byte(w.Object.GetAnnotations()[v1alpha1.AnnotationRolloutRequest]), &request)
	return request, err == nil && request.ID != "" && recorded.Rollout != nil && request.ID != recorded.Rollout.LastRequest
}

// check adds what would have no effect to what the manager would refuse.
func (w *Workload) check(recorded *v1alpha1.WorkloadStatus, verb v1alpha1.RolloutVerb) error {
	rollout, brake := recorded.Rollout, w.Brake()
	if rollout == nil || status.IsHalted(recorded) {
		return fmt.Errorf("cannot %s now. %s", verb, status.State(recorded).Message)
	}
	switch err := strategy.CheckVerb(rollout, verb); {
	case err != nil:
		return err
	case slices.Contains(brake.futile, verb), verb == v1alpha1.VerbResume && brake.Cause != "" && rollout.Reason == brake.Cause:
		return fmt.Errorf("to %s would change nothing, as %s; %s", verb, brake.Cause, brake.remedy)
	case verb == v1alpha1.VerbPause && rollout.Phase == v1alpha1.RolloutPaused:
		return fmt.Errorf("it is paused already: %s", rollout.Reason)
	case verb == v1alpha1.VerbPromote && rollout.Promoted && rollout.Phase != v1alpha1.RolloutPaused:
		return errors.New("it is promoted already")
	}
	return nil
}

// outcome says why a request that the manager has seen came to nothing.
func outcome(request v1alpha1.RolloutRequest, rollout *v1alpha1.Rollout) error {
	paused, aborted := rollout.Phase == v1alpha1.RolloutPaused, rollout.Phase == v1alpha1.RolloutAborted
	switch verb := request.Verb; {
	case rollout.LastRequest != request.ID:
		return errors.New("another request replaced this one before the manager saw it")
	case rollout.Revision != request.Revision:
		return fmt.Errorf("the request was dropped, as the template has changed to revision %s meanwhile", rollout.Revision)
	case verb == v1alpha1.VerbPause && !paused, verb == v1alpha1.VerbAbort && !aborted:
		return fmt.Errorf("the request came too late: the rollout is %s", rollout.Phase)
	case verb != v1alpha1.VerbPause && verb != v1alpha1.VerbAbort && (paused || aborted):
		return fmt.Errorf("the manager obeyed, but the rollout is %s even so: %s", rollout.Phase, rollout.Reason)
	}
	return nil
}

// Freeze turns an ExtendedDaemonSet's freeze on or off. While it is on, no pod is
// replaced and no empty node gets one.
func (w *Workload) Freeze(ctx context.Context, on bool) error {
	if w.Kind() != ExtendedDaemonSet {
		return fmt.Errorf("%s cannot be frozen, as only an ExtendedDaemonSet can; use pause", w)
	}
	switch frozen := w.Object.GetAnnotations()[v1alpha1.AnnotationRolloutFrozen] == "true"; {
	case frozen && on:
		return fmt.Errorf("%s is frozen already", w)
	case !frozen && !on:
		return fmt.Errorf("%s is not frozen", w)
	case !on:
		return w.annotate(ctx, v1alpha1.AnnotationRolloutFrozen, nil)
	case w.summary().Canary:
		return fmt.Errorf("%s is in a canary, which a freeze does not stop; pause or abort it", w)
	}
	return w.annotate(ctx, v1alpha1.AnnotationRolloutFrozen, new("true"))
}

// annotate sets an annotation, or removes it if the value is nil.
func (w *Workload) annotate(ctx context.Context, key string, value *string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"uid": w.Object.GetUID(), "annotations": map[string]*string{key: value},
	}})
	if err != nil {
		return err
	}
	return w.api.Patch(ctx, w.Object, client.RawPatch(types.MergePatchType, patch))
}

var errNoAnswer = errors.New("no answer")

// await reads the workload until its status passes a test.
func (w *Workload) await(ctx context.Context, timeout time.Duration, test func(recorded *v1alpha1.WorkloadStatus, current bool) bool) error {
	deadline := time.Now().Add(timeout)
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		if err := w.refresh(ctx, w.api); err != nil {
			return false, err
		}
		if recorded, current := w.recorded(); test(&recorded, current) {
			return true, nil
		} else if time.Now().After(deadline) {
			return false, errNoAnswer
		}
		return false, nil
	})
}
