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
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/ownership"
)

// applier makes the writes of one plan.
type applier struct {
	*reconciler
	s      *snapshot
	memory *memory
	writer *expect.Writer
	// mu guards memory while a batch of writes runs in parallel.
	mu sync.Mutex
}

// apply makes the writes of a plan, and may move the plan's requeue earlier. It returns the errors of failed
// writes, and the next reconcile shows them in status.
func (r *reconciler) apply(ctx context.Context, s *snapshot, a *actions, memory *memory) error {
	w := &applier{reconciler: r, s: s, memory: memory, writer: r.Writer(s.eds)}
	reporter := controller.NewReporter(r.Base, s.eds, &s.eds.Status)
	if err := w.prepare(ctx, a); err != nil {
		return reporter.ReportError(ctx, err, s.now)
	}
	err := reporter.StorePaced(ctx, a.status, a.events, onlyProgress, s.now, &a.requeue)
	if err != nil {
		return err
	}

	memory.record(a, s.now)

	if s.budgets != nil {
		err = errors.Join(s.budgets.Prepare(ctx, a.status.Rollout), r.Perform(ctx, controller.Performance{
			Workload: s.eds, Rollout: reporter.Stored().Rollout, Pods: s.pods, SetFinalizer: reporter.SetFinalizer,
		}, &a.requeue))
	}
	err = errors.Join(err,
		w.changeInOrder(ctx, a.specs),
		w.delete(ctx, a.deletes),
		w.create(ctx, a.creates),
		controller.InParallel(ctx, a.changes, func(c change) error { return w.change(ctx, c) }),
		w.storeSetStatuses(ctx, a, equality.Semantic.DeepEqual(reporter.Stored(), a.status)),
		controller.InParallel(ctx, a.expired, func(set *replicaSet) error {
			err := w.writer.Delete(ctx, set.ExtendedDaemonSetReplicaSet)
			return controller.Describe("delete replica set", set, err)
		}),
	)
	r.WriteFailures(s.eds).Update.Record(err, s.now)
	return err
}

// prepare makes the writes that must succeed before the plan's status is stored.
func (w *applier) prepare(ctx context.Context, a *actions) error {
	if err := a.ownershipChanges.Apply(ctx, w.writer, w.Live, w.s.eds, ownKind); err != nil {
		return err
	}
	if set := a.setToCreate; set != nil {
		return controller.Describe("create replica set", set, w.writer.Create(ctx, set.ExtendedDaemonSetReplicaSet))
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
		return controller.Describe("adopt or release pod", c.from, w.writer.PatchUnchanged(ctx, c.from, c.to))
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
		if err := w.s.budgets.Take(ctx, w.writer, d.pod); err != nil {
			return controller.Describe("delete pod", d.pod, err)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.memory.createBackoff, daemon.NodeOf(d.pod))
		w.memory.present.Delete(d.pod.UID)
		if d.backsOff {
			w.memory.delayNextDeletion(d.pod, w.s.now)
		}
		return nil
	})
}

func (w *applier) create(ctx context.Context, creates []newPod) error {
	if len(creates) == 0 || w.memory.failedCreates == nil {
		w.memory.failedCreates = sets.Set[string]{}
	}
	// A failure ends the slow start, so nodes whose last pod was refused go last, even if they are in the canary.
	hasFailed := func(n newPod) bool { return w.memory.failedCreates.Has(n.node) }
	failed := slices.DeleteFunc(slices.Clone(creates), func(n newPod) bool { return !hasFailed(n) })
	creates = append(slices.DeleteFunc(slices.Clone(creates), hasFailed), failed...)
	return controller.SlowStart(ctx, creates, func(n newPod) error {
		pod := n.render()
		err := w.writer.Create(ctx, pod)
		w.mu.Lock()
		defer w.mu.Unlock()
		if err == nil {
			w.memory.created(n.node, w.s.now)
			return nil
		}
		w.memory.failedCreates.Insert(n.node)
		return namelessError{err, pod.GenerateName}
	})
}

// namelessError is a failure to create a pod. Its message leaves out the random end of the pod's name, so
// that a repeated failure causes no status write.
type namelessError struct {
	cause  error
	prefix string
}

func (e namelessError) Unwrap() error { return e.cause }

func (e namelessError) Error() string {
	// The API server keeps 58 characters of a generateName.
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

// setStatusGap is how stale the counts of a replica set may be during a rollout.
const setStatusGap = 30 * time.Second

// storeSetStatuses writes the statuses of the replica sets. If those only report progress, they wait until
// the ExtendedDaemonSet's own status is stored. While a rollout is replacing pods, they also wait until a
// count has changed by a fifth of the nodes, or setStatusGap has passed.
func (w *applier) storeSetStatuses(ctx context.Context, a *actions, ownerStored bool) error {
	due := slices.ContainsFunc(a.setStatuses, func(s *setStatus) bool {
		moved := s.status.Current - s.set.Status.Current
		return !s.onlyProgress() || ownerStored && (isResting(a.status) || 5*max(moved, -moved) >= a.status.Desired ||
			a.requeue.Due(w.memory.lastSetStatus.Add(setStatusGap), w.s.now))
	})
	if !due {
		return nil
	}
	w.memory.lastSetStatus = w.s.now
	return controller.InParallel(ctx, a.setStatuses, func(s *setStatus) error {
		_, err := w.writer.SetStatus(ctx, s.set.ExtendedDaemonSetReplicaSet, s.set.ResourceVersion, &s.status)
		return controller.Describe("write the status of replica set", s.set, err)
	})
}
