// Package admission finds out, before a pod is deleted, whether the API server
// will admit the pod that replaces it. It asks again for each batch of pods,
// because a webhook, a LimitRange or a quota can change in the middle of a
// rollout.
package admission

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/quota"
)

// refusalTTL is how long a refusal is kept after its retry time has passed.
const refusalTTL = 5 * time.Minute

// Refusals remembers failed dry runs between reconciles, by Successor.Key or
// Write.Key, so that they are repeated with a backoff. The zero value is ready
// for use.
type Refusals struct {
	byKey map[string]dryrun.Refusal
	// accepted holds the time of the last successful dry run, by Write.Alike or Successor.Key.
	accepted map[string]time.Time
	// excess and excessKey are the arguments of the last call to
	// RememberExcess.
	excess    *quota.Excess
	excessKey string
}

// Successor is a pod that is yet to be created.
type Successor struct {
	// Key is shared by pods that one dry run covers, such as the pods of one
	// revision.
	Key string
	// Render builds the pod. The pod's name must not be random, so that the
	// message of a refusal does not change between reconciles.
	Render func() *corev1.Pod
}

// Answer is the result of a successor's dry run.
type Answer struct {
	// Refusal is not set for a full quota, which Outcome.Excess reports.
	Refusal dryrun.Refusal
	dryrun.Outcome
	// submitted is the pod's spec as it was sent, before admission changed it.
	submitted *corev1.PodSpec
}

// Server makes the dry runs of one reconcile, each at most once, and never
// writes. The planner calls it, because only the planner knows whether a pod is
// about to be replaced. A nil Server accepts every pod, and does not report
// what admission would change.
type Server struct {
	dryRun     func(*corev1.Pod) (dryrun.Outcome, error)
	run        func(func(context.Context, client.Client) error) error
	listQuotas func() ([]corev1.ResourceQuota, error)
	refusals   *Refusals
	now        time.Time
	answers    map[string]*Answer
}

// NewServer returns the server for one reconcile of a workload in a namespace.
func NewServer(
	ctx context.Context, writer client.Client, live client.Reader, namespace string, refusals *Refusals, now time.Time,
) *Server {
	if refusals.byKey == nil {
		refusals.byKey, refusals.accepted = map[string]dryrun.Refusal{}, map[string]time.Time{}
	}
	maps.DeleteFunc(refusals.accepted, func(_ string, at time.Time) bool { return now.Sub(at).Abs() >= acceptedTTL })
	maps.DeleteFunc(refusals.byKey, func(_ string, r dryrun.Refusal) bool { return now.Sub(r.Retry) > refusalTTL })
	return &Server{
		dryRun:     func(pod *corev1.Pod) (dryrun.Outcome, error) { return dryrun.Pod(ctx, writer, pod) },
		run:        func(try func(context.Context, client.Client) error) error { return try(ctx, writer) },
		listQuotas: func() ([]corev1.ResourceQuota, error) { return quota.List(ctx, live, namespace) },
		refusals:   refusals, now: now, answers: map[string]*Answer{},
	}
}

// DryRunPod returns the result of a dry run of the successor. It reuses a
// result from this reconcile, or a refusal whose retry time has not come. A
// caller that acts on a refusal must requeue at its Retry time.
func (s *Server) DryRunPod(next Successor) *Answer {
	if s == nil {
		return &Answer{submitted: quota.Strip(&next.Render().Spec)}
	}
	if answer := s.answers[next.Key]; answer != nil {
		return answer
	}
	pod := next.Render()
	answer := &Answer{submitted: quota.Strip(&pod.Spec).DeepCopy()}
	answer.Refusal = s.Refusal(next.Key).Renew(s.now, func() (err error) {
		answer.Outcome, err = s.dryRun(pod)
		return err
	})
	s.keep(next.Key, answer)
	delete(s.refusals.accepted, next.Key)
	if answer.Refusal.Cause == "" && answer.Excess == nil {
		s.refusals.accepted[next.Key] = s.now
	}
	return answer
}

// AcceptedLately reports whether a successor's dry run has succeeded within acceptedTTL.
func (s *Server) AcceptedLately(key string) bool {
	if s == nil {
		return false
	}
	_, accepted := s.refusals.accepted[key]
	return accepted
}

func (s *Server) keep(key string, answer *Answer) {
	s.answers[key] = answer
	delete(s.refusals.byKey, key)
	if answer.Refusal.Cause != "" {
		s.refusals.byKey[key] = answer.Refusal
	}
}

// Refusal returns the refusal of the last dry run with this key, without making
// a new dry run.
func (s *Server) Refusal(key string) dryrun.Refusal {
	if s == nil {
		return dryrun.Refusal{}
	}
	return s.refusals.byKey[key]
}

// RememberExcess records the request that a quota refused for a successor whose
// old pod is gone. A dry run names only the first full quota, so a dry run made
// while the old pod existed may have revealed less.
func (s *Server) RememberExcess(key string, excess *quota.Excess) {
	s.refusals.excessKey, s.refusals.excess = key, excess
}

func (s *Server) knownExcess(key string) *quota.Excess {
	if s == nil || s.refusals.excessKey != key {
		return nil
	}
	return s.refusals.excess
}
