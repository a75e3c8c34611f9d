package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/revision"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/util/requeue"
)

// Reporter writes a workload's status, of type S, in one reconcile.
type Reporter[S any] struct {
	base     *Base
	workload client.Object
	// stored is the status as the server has it, at that resource version.
	stored  *S
	version string
}

// NewReporter takes the workload and its status as the reconcile has observed them.
func NewReporter[S any](base *Base, workload client.Object, stored *S) *Reporter[S] {
	return &Reporter[S]{base, workload, stored, workload.GetResourceVersion()}
}

// Stored returns the status as the server has it. It must not be modified.
func (r *Reporter[S]) Stored() *S { return r.stored }

// Store writes the status, if it has changed, and then emits the events.
func (r *Reporter[S]) Store(ctx context.Context, next *S, list ...status.Event) error {
	if equality.Semantic.DeepEqual(r.stored, next) {
		return nil
	}
	return r.write(ctx, next, list)
}

func (r *Reporter[S]) write(ctx context.Context, next *S, list []status.Event) error {
	version, err := r.base.Writer(r.workload).SetStatus(ctx, r.workload, r.version, next)
	if err != nil {
		return fmt.Errorf("write status: %w", err)
	}
	r.base.noteStatusWrite(r.workload)
	LogPhase(ctx, r.shared(r.stored), r.shared(next))
	r.stored, r.version = next, version
	status.Emit(r.base.Events, r.workload, list...)
	return nil
}

// shared returns the part of a status that every kind has.
func (r *Reporter[S]) shared(whole *S) *v1alpha1.WorkloadStatus {
	parts := kinds.Of(r.base.descriptor().Empty())
	if into, ok := parts.WholeStatus.(*S); ok {
		*into = *whole
	}
	return parts.Status
}

// LogPhase logs a status write that starts a rollout or changes its phase. After may be nil.
func LogPhase(ctx context.Context, before, after *v1alpha1.WorkloadStatus) {
	if after == nil || after.Rollout == nil {
		return
	}
	is := after.Rollout
	was := cmp.Or(before.Rollout, &v1alpha1.Rollout{Revision: is.Revision, Phase: v1alpha1.RolloutComplete})
	if was.Phase != is.Phase || was.Revision != is.Revision {
		log.FromContext(ctx).Info("The rollout changed phase",
			"revision", is.Revision, "from", was.Phase, "to", is.Phase, "cause", is.Cause, "reason", is.Reason)
	}
}

// StorePaced is Store, except that a status which differs only in progress may be
// left to a later reconcile. StorePaced then sets later to the time of that reconcile.
func (r *Reporter[S]) StorePaced(
	ctx context.Context, next *S, list []status.Event, onlyProgress func(stored, next *S) bool,
	now time.Time, later *requeue.Time,
) error {
	if equality.Semantic.DeepEqual(r.stored, next) {
		return nil
	}
	progress := onlyProgress(r.stored, next)
	if due := r.base.Pacer.Admit(client.ObjectKeyFromObject(r.workload), progress, now, later); !due {
		return nil
	}
	err := r.write(ctx, next, list)
	if err == nil && progress {
		r.base.NoteProgress(r.workload, r.version)
	}
	return err
}

// SetFinalizer adds a finalizer to the workload or removes it.
func (r *Reporter[S]) SetFinalizer(ctx context.Context, name string, present bool) error {
	version, err := r.base.Writer(r.workload).SetFinalizer(ctx, r.workload, r.version, name, present)
	if err != nil {
		return err
	}
	// A later call must start from the new list.
	r.workload, _ = r.workload.DeepCopyObject().(client.Object)
	r.version = version
	if present {
		controllerutil.AddFinalizer(r.workload, name)
	} else {
		controllerutil.RemoveFinalizer(r.workload, name)
	}
	return nil
}

// ReportError shows in status, and returns, the error of a write that had to come before the plan's
// own status. The generation stays unobserved, so the next reconcile checks the spec again. Any
// conditions that are named become False, with the same message.
func (r *Reporter[S]) ReportError(ctx context.Context, err error, now time.Time, conditions ...string) error {
	copied, _ := r.workload.DeepCopyObject().(client.Object)
	parts := kinds.Of(copied)
	next, _ := parts.WholeStatus.(*S)
	message, before := Summarize(err), kinds.Of(r.workload).Status
	if message == "" || status.IsInvalid(before) {
		return err
	}
	edit := status.Edit(parts.Status, before.ObservedGeneration, now)
	for _, condition := range conditions {
		edit.Set(condition, false, v1alpha1.ReasonError, message)
	}
	edit.Summarize(status.Health{Failure: message})
	return errors.Join(err, r.Store(ctx, next, status.Changes(before, parts.Status)...))
}

// StoreRevision writes a revision, and reports whether the rest of the plan may be applied. The revision
// carries the rollout's record, so it is written before status. A new record overrides any earlier record, so
// StoreRevision first confirms that the spec has not been edited since the plan read it.
//
// If another object has the revision's name, StoreRevision raises the status field that collisionCount points
// to. The next reconcile then chooses another name.
func (r *Reporter[S]) StoreRevision(
	ctx context.Context, kind schema.GroupVersionKind, c revision.Choice, stored rollout.Stored,
	collisionCount func(*S) *int32,
) (bool, error) {
	if c.Wanted != nil && stored.Recorded() {
		if err := r.base.Confirm(ctx, r.workload, kind); err != nil {
			return false, err
		}
	}
	err := c.Apply(ctx, r.base.Writer(r.workload), r.base.Live)
	if errors.Is(err, revision.ErrNameTaken) {
		next := *r.stored
		*collisionCount(&next) = c.Collisions + 1
		return false, r.Store(ctx, &next)
	}
	return err == nil, err
}
