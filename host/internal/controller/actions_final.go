package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
)

const (
	// finalUndoLimit is how long a workload's deletion waits for its undos.
	finalUndoLimit = 5 * time.Minute
	// finalUndoRetry is the gap between the attempts at one of those.
	finalUndoRetry = 10 * time.Second
)

// UndoPreparations is the Finalizer of a kind that runs actions. It runs every undo that the workload owes,
// and gives up after finalUndoLimit.
func (b *Base) UndoPreparations() Finalizer {
	return Finalizer{v1alpha1.FinalizerUndo, func(ctx context.Context, live *unstructured.Unstructured) error {
		workload := b.descriptor().Empty()
		_ = stored.Decode(live, workload) // A spec that cannot be decoded leaves the status intact.
		// Status is missing after a restore from backup, and until the first reconcile.
		revisions, err := b.listRecords(ctx, workload)
		r := rollout.Load(kinds.Of(workload).Status, revisions).Last
		if err != nil {
			return err
		}
		if r == nil {
			status.Emit(b.Events, workload, status.Event{Warning: true, Reason: "UndoAbandoned",
				Message: "An undo was owed, but the status that named it is lost. Check the pods by hand."})
			return nil
		}
		// The limit counts from when this process began to try, so that an outage does not use it up.
		began := "final " + string(live.GetUID())
		if _, known := b.attempts.get(began); !known {
			b.endAttempt(began, nil)
		}
		first, _ := b.attempts.get(began)
		var all error
		for _, p := range r.Preparations {
			if !p.OwesUndo {
				continue
			}
			err := b.undoFinally(ctx, workload, r, &p)
			if err != nil && b.Clock.Now().Sub(first.ended) >= finalUndoLimit {
				message := fmt.Sprintf("Action %s for %s was not undone within %s. Undo it by hand.",
					p.Action, p.Item, finalUndoLimit)
				status.Emit(b.Events, workload, status.Event{Warning: true, Reason: "UndoAbandoned", Message: message})
			} else if all == nil || errors.Is(all, errNotYet) && err != nil {
				all = err
			}
		}
		if all != nil {
			return all
		}
		return b.clearRecords(ctx, revisions)
	}}
}

// listRecords reads the metadata of a workload's revisions from the API server, including those that it has yet
// to adopt or has just orphaned.
func (b *Base) listRecords(ctx context.Context, workload client.Object) ([]*metav1.PartialObjectMetadata, error) {
	kind := RevisionKind
	if b.descriptor().HasReplicaSets {
		kind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonSetReplicaSet)
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := b.Live.List(ctx, list, client.InNamespace(workload.GetNamespace())); err != nil {
		return nil, fmt.Errorf("list the revisions: %w", err)
	}
	var own []*metav1.PartialObjectMetadata
	for i := range list.Items {
		if revision := &list.Items[i]; isOrWasOwned(revision, workload) {
			revision.SetGroupVersionKind(kind)
			own = append(own, revision)
		}
	}
	return own, nil
}

// isOrWasOwned reports whether a workload controls an object, or the object is an orphan with the workload's name
// and one suffix.
func isOrWasOwned(object, workload metav1.Object) bool {
	suffix, named := strings.CutPrefix(object.GetName(), workload.GetName()+"-")
	orphan := metav1.GetControllerOfNoCopy(object) == nil && named && !strings.Contains(suffix, "-")
	return orphan || metav1.IsControlledBy(object, workload)
}

// clearRecords removes the preparations from the records on revisions. A workload that adopted those revisions
// would otherwise take pods for prepared that no longer are.
func (b *Base) clearRecords(ctx context.Context, revisions []*metav1.PartialObjectMetadata) error {
	for _, revision := range revisions {
		if record, had := rollout.RecordWithoutPreparations(revision); had {
			next := revision.DeepCopy()
			rollout.Mark(next, record)
			if err := client.IgnoreNotFound(b.UntrackedWriter().Patch(ctx, revision, next)); err != nil {
				return Describe("update revision", revision, err)
			}
		}
	}
	return nil
}

// undoFinally takes one step towards undoing a preparation, and returns nil once it is undone. The workload's
// status is no longer written, so each attempt's key is derived from the stored one.
func (b *Base) undoFinally(
	ctx context.Context, workload client.Object, r *v1alpha1.Rollout, p *v1alpha1.Preparation,
) error {
	if rollout.InFlight(p) {
		state, err := b.check(ctx, workload, r, p)
		_, known := b.attempts.get(p.Key)
		switch {
		case err != nil:
			return err
		case known && state.ended.IsZero(), !known && b.jobMayAppear(p.Key):
			return errNotYet
		case known && state.err == nil && rollout.IsUndoing(p):
			return nil
		}
	}
	p.Phase = v1alpha1.PreparationUndoing
	for attempt, key := 1, p.Key; ; attempt++ {
		p.Key = fmt.Sprintf("%s-%d", key, attempt)
		state, err := b.check(ctx, workload, r, p)
		switch {
		case err != nil:
			return err
		case state.ended.IsZero():
			return cmp.Or(b.start(ctx, workload, r, p, nil), errNotYet)
		case state.err == nil:
			return nil
		case b.Clock.Now().Sub(state.ended) < finalUndoRetry:
			return errNotYet
		}
	}
}

// listPodsOf reads the pods of a preparation's item and peer from the API server.
func (b *Base) listPodsOf(
	ctx context.Context, workload client.Object, p *v1alpha1.Preparation,
) (map[string]*corev1.Pod, error) {
	kind, field := b.descriptor(), metav1.ObjectNameField
	if kind.OnePerNode {
		field = "spec.nodeName"
	}
	var all []*corev1.Pod
	for _, item := range slices.DeleteFunc([]string{p.Item, p.Peer}, func(name string) bool { return name == "" }) {
		list := &corev1.PodList{}
		err := b.Live.List(ctx, list, client.InNamespace(workload.GetNamespace()), client.MatchingFields{field: item})
		if err != nil {
			return nil, fmt.Errorf("find the pod of %s: %w", item, err)
		}
		for i := range list.Items {
			pod := &list.Items[i]
			if !kind.OnePerNode || isOrWasOwned(pod, workload) || pod.Labels[kind.NameLabel] == workload.GetName() {
				all = append(all, pod)
			}
		}
	}
	return strategy.PodsByItem(all, kind.OnePerNode), nil
}

// findSuccessor reads a workload's newest ready pod from the API server. It returns nil if there is none.
func (b *Base) findSuccessor(ctx context.Context, workload client.Object) (*corev1.Pod, error) {
	all, err := ownership.List[*corev1.Pod](ctx, b.Live, &corev1.PodList{}, workload,
		client.HasLabels{v1alpha1.LabelManaged})
	all = slices.DeleteFunc(all, func(pod *corev1.Pod) bool {
		return !isOrWasOwned(pod, workload) || !pods.IsActive(pod) || !pods.IsReady(pod)
	})
	if len(all) == 0 {
		return nil, err
	}
	return slices.MaxFunc(all, ownership.OldestFirst), nil
}
