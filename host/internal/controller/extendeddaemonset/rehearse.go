package extendeddaemonset

import (
	"context"
	"errors"

	"tack.dev/tack/host/internal/dryrun"
)

// rehearseSpec has the API server check a pod of a template that is new.
func (r *reconciler) rehearseSpec(ctx context.Context, s *snapshot, memory *memory) {
	last := s.stored.Last
	proven := last != nil && last.StableRevision == s.matchName() && !last.DryRunPending
	needed := s.stored.NeedsDryRun(s.matchName()) && !proven
	s.refusal = memory.specCheck.Renew(needed, s.eds.Generation, s.now, func() error {
		set := s.draft()
		set.UID = s.eds.UID // An owner reference needs one.
		return r.rehearse(ctx, order{set: set, node: "dry-run", variant: &variant{}})
	})
}

// accepts rehearses a variant, unless the outcome is known.
func (w *applier) accepts(ctx context.Context, o order) (bool, error) {
	key := variantKey{o.set.Name, o.variant.hash}
	last, known := w.memory.rehearsals[key]
	if known && last.Cause == "" {
		return true, nil
	}
	next := last.Renew(w.s.now, func() error { return w.rehearse(ctx, o) })
	if next.Transient {
		return false, errors.New(next.Cause)
	}
	if w.memory.rehearsals == nil {
		w.memory.rehearsals = map[variantKey]dryrun.Refusal{}
	}
	w.memory.rehearsals[key] = next
	return next.Cause == "", nil
}

// rehearse makes a pod in a dry run.
func (r *reconciler) rehearse(ctx context.Context, o order) error {
	pod := o.render()
	// A fixed name keeps a refusal's text the same from one try to the next.
	pod.Name, pod.GenerateName = o.set.Name, ""
	return dryrun.Create(ctx, r.Client, "pod", pod)
}
