package admission

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/dryrun"
)

// acceptedTTL is how long a successful dry run also counts for similar writes.
// A policy can change between any dry run and its write, so asking more often
// would gain little.
const acceptedTTL = 5 * time.Second

// refusedWriteBackoff is how long Tack waits before it repeats a refused write,
// even if a dry run would succeed.
const refusedWriteBackoff = time.Minute

// Write is a write, other than creating a pod, that must succeed for a member's
// update to finish.
type Write struct {
	// Key identifies this write. Alike, if set, is shared by writes that are so
	// similar that one dry run covers them all.
	Key, Alike string
	// DryRun makes the write as a dry run. Its error must name the write.
	DryRun func(context.Context, client.Client) error
}

// DryRunWrite is like DryRunPod, for a Write.
func (s *Server) DryRunWrite(w Write) dryrun.Refusal {
	if s == nil {
		return dryrun.Refusal{}
	}
	if answer := s.answers[w.Key]; answer != nil {
		return answer.Refusal
	}
	last := s.Refusal(w.Key)
	if _, trusted := s.refusals.accepted[w.Alike]; trusted && last.Cause == "" {
		return last
	}
	answer := &Answer{Refusal: last.Renew(s.now, func() error { return s.run(w.DryRun) })}
	s.keep(w.Key, answer)
	if answer.Refusal.Cause == "" && w.Alike != "" {
		s.refusals.accepted[w.Alike] = s.now
	}
	return answer.Refusal
}

// RecordFailure records that a real write has failed, so that the next
// reconcile can choose another way or undo its preparations. It is not safe for
// concurrent use.
func (s *Server) RecordFailure(key string, err error) {
	refusal := dryrun.Refusal{Cause: err.Error(), Transient: true, Retry: s.now}
	if apierror.IsRefusal(err) {
		refusal = dryrun.Refusal{Cause: "the API server refuses: " + err.Error(), Retry: s.now.Add(refusedWriteBackoff)}
	}
	s.refusals.byKey[key] = refusal
	clear(s.refusals.accepted)
}
