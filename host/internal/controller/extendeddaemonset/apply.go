package extendeddaemonset

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/ownership"
)

// applier makes the writes of one plan.
type applier struct {
	*reconciler
	s      *snapshot
	memory *memory
	writer *expect.Writer
	// mu guards memory during a batch.
	mu sync.Mutex
}

// apply carries a plan out. What fails is returned, and the next pass shows it in
// status. It may set the plan's alarm.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions, memory *memory) error {
	w := &applier{reconciler: r, s: s, memory: memory, writer: r.Writer(s.eds)}
	reporter := controller.NewReporter(r.Base, s.eds, &s.eds.Status)
	if err := w.prepare(ctx, a); err != nil {
		return reporter.ReportError(ctx, err, s.now)
	}
	if err := reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.alarm); err != nil {
		return err
	}

	memory.record(a, s.now)

	err := errors.Join(
		w.changeInOrder(ctx, a.specs),
		w.delete(ctx, a.deletes),
		w.create(ctx, a.creates),
		controller.InParallel(ctx, a.changes, func(c change) error { return w.change(ctx, c) }),
		w.storeSetStatuses(ctx, a, equality.Semantic.DeepEqual(reporter.Stored(), a.status)),
		controller.InParallel(ctx, a.expired, func(set *replicaSet) error {
			return controller.Describe("delete replica set", set, w.writer.Delete(ctx, set.ExtendedDaemonSetReplicaSet))
		}),
	)
	r.WriteFailures(s.eds).Update.Record(err, s.now)
	return err
}

// prepare makes the writes that a full plan has to wait for.
func (w *applier) prepare(ctx context.Context, a *actions) error {
	if err := a.handovers.Apply(ctx, w.writer, w.Live, w.s.eds, ownKind); err != nil {
		return err
	}
	if a.draft != nil {
		return controller.Describe("create replica set", a.draft, w.writer.Create(ctx, a.draft.ExtendedDaemonSetReplicaSet))
	}
	if a.record != nil {
		return w.storeRecord(ctx, *a.record)
	}
	for _, set := range w.s.replicaSets {
		if slices.ContainsFunc(a.adoptions, func(c change) bool { return controllerOf(c.to) == set.UID }) {
			if err := ownership.Confirm(ctx, w.Live, set, replicaSetKind); err != nil {
				return err
			}
		}
	}
	return controller.SlowStart(ctx, a.adoptions, func(c change) error {
		return controller.Describe("adopt or release pod", c.from, client.IgnoreNotFound(w.writer.PatchUnchanged(ctx, c.from, c.to)))
	})
}

// storeRecord puts the rollout's record on the latest replica set.
func (w *applier) storeRecord(ctx context.Context, c change) error {
	err := w.Confirm(ctx, w.s.eds, ownKind, v1alpha1.AnnotationRollingUpdatePaused, v1alpha1.AnnotationRolloutFrozen,
		v1alpha1.AnnotationCanaryPaused)
	if err != nil {
		return err
	}
	err = w.writer.PatchUnchanged(ctx, c.from, c.to)
	return controller.Describe("keep the rollout's record on replica set", c.to, err)
}

func (w *applier) delete(ctx context.Context, deletes []deletion) error {
	return controller.InParallel(ctx, deletes, func(d deletion) error {
		if err := w.writer.Delete(ctx, d.pod); err != nil {
			return controller.Describe("delete pod", d.pod, err)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.memory.backoff, daemon.NodeOf(d.pod))
		if w.memory.present.Delete(d.pod.UID); d.strike {
			w.memory.strike(strikeOf(d.pod), w.s.now)
		}
		return nil
	})
}

func (w *applier) create(ctx context.Context, orders []order) error {
	if len(orders) == 0 || w.memory.unfilled == nil {
		w.memory.unfilled = sets.Set[string]{}
	}
	return controller.SlowStart(ctx, orders, func(o order) error {
		pod := o.render()
		err := w.writer.Create(ctx, pod)
		w.mu.Lock()
		defer w.mu.Unlock()
		if err == nil {
			w.memory.created(o.node, w.s.now)
			return nil
		}
		w.memory.unfilled.Insert(o.node)
		// Without the random name, a refusal that repeats changes no status.
		return namelessError{err, pod.GenerateName}
	})
}

// namelessError is a failure to create a pod, told without the end of the pod's name.
type namelessError struct {
	cause  error
	prefix string
}

func (e namelessError) Unwrap() error { return e.cause }

func (e namelessError) Error() string {
	name := regexp.MustCompile(`"` + regexp.QuoteMeta(e.prefix[:min(len(e.prefix), 58)]) + `[a-z0-9]+"`)
	return "create pod: " + name.ReplaceAllLiteralString(e.cause.Error(), `"`+e.prefix+`*"`)
}

func (w *applier) changeInOrder(ctx context.Context, changes []change) error {
	for _, c := range changes {
		if err := w.change(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (w *applier) change(ctx context.Context, c change) error {
	if c.from == nil {
		return controller.Describe("create PodTemplate", c.to, w.writer.Create(ctx, c.to))
	}
	if controllerOf(c.from) != controllerOf(c.to) {
		if err := ownership.Confirm(ctx, w.Live, w.s.eds, ownKind); err != nil {
			return err
		}
	}
	return controller.Describe("update", c.to, client.IgnoreNotFound(w.writer.Patch(ctx, c.from, c.to)))
}

// setStatusGap is how long the counts of a replica set may lag while pods are moving.
const setStatusGap = 30 * time.Second

// storeSetStatuses writes the status of the replica sets. Progress waits for their
// owner's to be stored and then, while pods are moving, for a fifth of them to.
func (w *applier) storeSetStatuses(ctx context.Context, a *actions, ownerStored bool) error {
	if !slices.ContainsFunc(a.setStatuses, func(s setStatus) bool {
		moved := s.status.Current - s.set.Status.Current
		return !s.onlyProgress() || ownerStored &&
			(isResting(a.status) || 5*max(moved, -moved) >= a.status.Desired || a.alarm.Due(w.memory.lastSetStatus.Add(setStatusGap), w.s.now))
	}) {
		return nil
	}
	w.memory.lastSetStatus = w.s.now
	return controller.InParallel(ctx, a.setStatuses, func(s setStatus) error {
		_, err := w.writer.SetStatus(ctx, s.set.ExtendedDaemonSetReplicaSet, s.set.ResourceVersion, s.status)
		return controller.Describe("write the status of replica set", s.set, err)
	})
}
