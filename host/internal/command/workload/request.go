package workload

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/rollout"
)

// pollInterval is how often a command checks whether the manager has handled
// its request.
const pollInterval = 100 * time.Millisecond

// Request sends a request to the rollout, waits up to timeout for the manager
// to handle it, and returns the resulting rollout. A request that the phase
// does not allow, or that would have no effect, is an error and is not sent.
// The force argument applies only to a promotion.
func (w *Workload) Request(
	ctx context.Context, verb v1alpha1.RolloutVerb, force bool, timeout time.Duration,
) (*v1alpha1.Rollout, error) {
	// Wait for the manager to catch up: a request made right after an edit is
	// meant for that edit's rollout, and must not overwrite another user's
	// pending request. Only an abort is urgent enough to overwrite one.
	err := w.await(ctx, timeout, func(recorded *v1alpha1.WorkloadStatus, current bool) bool {
		_, pending := w.pending()
		return current && status.State(recorded) != nil && (!pending || verb == v1alpha1.VerbAbort)
	})
	if errors.Is(err, errNoAnswer) {
		return nil, fmt.Errorf("nothing was asked, as the manager has not caught up with %s in %s; check that it runs",
			w, timeout)
	} else if err != nil {
		return nil, err
	}
	before, _ := w.recorded()
	setsBefore := w.group.observed()
	if err := check(&before, verb); err != nil {
		return nil, fmt.Errorf("%s: %w", w, err)
	}

	request, err := w.send(ctx, v1alpha1.RolloutRequest{Verb: verb, Revision: before.Rollout.Revision, Force: force})
	if err != nil {
		return nil, err
	}
	// The answer counts only for the template that is in the spec by then.
	err = w.await(ctx, timeout, func(recorded *v1alpha1.WorkloadStatus, current bool) bool {
		latest, pending := w.pending()
		return current && recorded.Rollout != nil && (!pending || latest.ID != request.ID)
	})
	if errors.Is(err, errNoAnswer) {
		return nil, fmt.Errorf("the manager has not taken up the request in %s; "+
			"it stays on %s, and is obeyed once a manager runs", timeout, w)
	} else if err != nil {
		return nil, err
	}
	after, _ := w.recorded()
	edited := after.ObservedGeneration != before.ObservedGeneration || !maps.Equal(setsBefore, w.group.observed())
	if edited && status.IsInvalid(&after) {
		return nil, fmt.Errorf("%s was edited meanwhile, so the request is not for its template. %s",
			w, status.State(&after).Message)
	}
	return after.Rollout, outcome(request, after.Rollout, edited)
}

// send gives a request an id and the user's name, and puts it on the workload.
func (w *Workload) send(ctx context.Context, request v1alpha1.RolloutRequest) (v1alpha1.RolloutRequest, error) {
	request.ID = strings.ToLower(rand.Text()[:12])
	// A name is not worth failing an abort for, so the request goes without one if there is none that fits.
	review := &authenticationv1.SelfSubjectReview{}
	if w.api.Create(ctx, review) == nil {
		request.By = review.Status.UserInfo.Username
	}
	if len(encodeRequest(request)) > rollout.MaxRequestBytes {
		request.By = ""
	}
	return request, w.annotate(ctx, v1alpha1.AnnotationRolloutRequest, new(encodeRequest(request)))
}

// encodeRequest escapes no more of the name than JSON requires, as the admission policy compares the text.
func encodeRequest(request v1alpha1.RolloutRequest) string {
	var value strings.Builder
	encoder := json.NewEncoder(&value)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(request) // The type holds nothing that cannot be encoded.
	return strings.TrimSpace(value.String())
}

// pending returns the request that the manager has not handled yet, if any.
func (w *Workload) pending() (request v1alpha1.RolloutRequest, ok bool) {
	recorded, _ := w.recorded()
	err := json.Unmarshal([]byte(w.Object.GetAnnotations()[v1alpha1.AnnotationRolloutRequest]), &request)
	return request, err == nil && request.ID != "" && recorded.Rollout != nil &&
		request.ID != recorded.Rollout.LastRequest
}

// check returns an error if the manager would refuse the verb or the verb would
// have no effect.
func check(recorded *v1alpha1.WorkloadStatus, verb v1alpha1.RolloutVerb) error {
	state := status.State(recorded)
	if recorded.Rollout == nil {
		return fmt.Errorf("cannot %s now. %s", verb, state.Message)
	}
	err := cmp.Or(rollout.Check(recorded.Rollout, verb), rollout.CheckEffect(recorded.Rollout, verb))
	if err != nil && status.IsInvalid(recorded) {
		return fmt.Errorf("%w. %s", err, state.Message)
	}
	return err
}

// outcome returns an error if a request that the manager has seen did not take
// effect. The edited argument says whether the spec has changed since the
// request was made.
func outcome(request v1alpha1.RolloutRequest, r *v1alpha1.Rollout, edited bool) error {
	paused, aborted := r.Phase == v1alpha1.RolloutPaused, r.Phase == v1alpha1.RolloutAborted
	switch verb := request.Verb; {
	case r.LastRequest != request.ID:
		return errors.New("another request replaced this one before the manager saw it")
	case edited && r.Revision != request.Revision:
		return fmt.Errorf("the request was dropped, as the template has changed to revision %s meanwhile", r.Revision)
	case r.LastRequestError != "":
		return errors.New(r.LastRequestError)
	case verb == v1alpha1.VerbPause && !paused, verb == v1alpha1.VerbAbort && !aborted:
		return fmt.Errorf("the request came too late: the rollout is %s", r.Phase)
	case verb != v1alpha1.VerbPause && verb != v1alpha1.VerbAbort && (paused || aborted):
		return fmt.Errorf("the manager accepted the request, but the rollout is still %s: %s", r.Phase, r.Reason)
	}
	return nil
}

// Freeze turns an ExtendedDaemonSet's freeze on or off. While it is on, no pod is
// replaced and no empty node gets one.
func (w *Workload) Freeze(ctx context.Context, on bool) error {
	if !w.Kind().CanFreeze {
		return fmt.Errorf("%s cannot be frozen, as only an ExtendedDaemonSet can; use pause", w)
	}
	frozen := w.Object.GetAnnotations()[v1alpha1.AnnotationRolloutFrozen] == "true"
	switch {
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

// await polls the workload until its status satisfies test.
func (w *Workload) await(
	ctx context.Context, timeout time.Duration, test func(recorded *v1alpha1.WorkloadStatus, current bool) bool,
) error {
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
