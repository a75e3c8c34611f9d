package admission

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/apierror"
	"tack.dev/tack/host/internal/dryrun"
)

// trust is how long a dry run that succeeded stands for others like it. A policy can also
// change between a dry run and its write, so asking more often would gain little.
const trust = 5 * time.Second

// refusedWriteGap is how long a write that was refused is not tried again, even if a dry
// run would succeed.
const refusedWriteGap = time.Minute

// Write is any other write than a pod's creation that must succeed if a pod is taken.
type Write struct {
	// Key names this very write. Alike, if set, is the same for writes that one dry run
	// can stand for.
	Key, Alike string
	// DryRun returns an error that says what it tried.
	DryRun func(context.Context, client.Client) error
}

// Try is Ask for a write.
func (s *Server) Try(w Write) dryrun.Refusal {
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

// Failed notes that a write has failed in earnest, so that the next reconcile can go
// another way or undo what led up to it. It must not be called from two goroutines at once.
func (s *Server) Failed(key string, err error) {
	refusal := dryrun.Refusal{Cause: err.Error(), Transient: true, Retry: s.now}
	if apierror.IsRefusal(err) {
		refusal = dryrun.Refusal{Cause: "the API server refuses: " + err.Error(), Retry: s.now.Add(refusedWriteGap)}
	}
	s.refusals.byKey[key] = refusal
	clear(s.refusals.accepted)
}
