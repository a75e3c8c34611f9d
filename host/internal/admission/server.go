// Package admission finds out, while a pod still serves, whether the API server will
// admit its successor. It asks again for each batch of pods, as a webhook, a LimitRange
// or a quota can change in the middle of a rollout.
package admission

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/quota"
)

// refusalLapse is how long a refusal is kept once it could have been questioned again.
const refusalLapse = 5 * time.Minute

// Refusals has the dry runs that failed, by Successor.Key, and spaces their repeats. It
// lasts from one reconcile to the next. The zero value is ready for use.
type Refusals struct {
	byKey map[string]dryrun.Refusal
	// accepted has when a dry run last succeeded, by Write.Alike.
	accepted map[string]time.Time
	// excess is what Remember was last told, of the successor with excessKey.
	excess    *quota.Excess
	excessKey string
}

// Successor is a pod that is yet to be created.
type Successor struct {
	// Key is the same for pods that one dry run can stand for, such as those of a revision.
	Key string
	// Render makes the pod. Its name must be fixed, so that a refusal always reads the same.
	Render func() *corev1.Pod
}

// Answer is what the API server says of a successor.
type Answer struct {
	// Refusal has nothing to do with the room in a quota.
	Refusal dryrun.Refusal
	dryrun.Outcome
	// written is the successor as it was sent.
	written *corev1.PodSpec
}

// Server is the API server for the length of one reconcile. It only answers questions,
// and each of them once. Only a plan knows whether a pod is about to be taken, so it is
// the plan that asks. A nil Server accepts every pod, and shows none.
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
	maps.DeleteFunc(refusals.accepted, func(_ string, at time.Time) bool { return now.Sub(at).Abs() >= trust })
	maps.DeleteFunc(refusals.byKey, func(_ string, r dryrun.Refusal) bool { return now.Sub(r.Retry) > refusalLapse })
	return &Server{
		dryRun:     func(pod *corev1.Pod) (dryrun.Outcome, error) { return dryrun.Pod(ctx, writer, pod) },
		run:        func(try func(context.Context, client.Client) error) error { return try(ctx, writer) },
		listQuotas: func() ([]corev1.ResourceQuota, error) { return quota.List(ctx, live, namespace) },
		refusals:   refusals, now: now, answers: map[string]*Answer{},
	}
}

// Ask makes a dry run, unless this reconcile has made it or it is too early to question
// a refusal. Whoever acts on a refusal must come back at its Retry.
func (s *Server) Ask(next Successor) *Answer {
	if s == nil {
		return &Answer{written: quota.Strip(&next.Render().Spec)}
	}
	if answer := s.answers[next.Key]; answer != nil {
		return answer
	}
	pod := next.Render()
	answer := &Answer{written: quota.Strip(&pod.Spec).DeepCopy()}
	answer.Refusal = s.Refusal(next.Key).Renew(s.now, func() (err error) {
		answer.Outcome, err = s.dryRun(pod)
		return err
	})
	s.keep(next.Key, answer)
	return answer
}

func (s *Server) keep(key string, answer *Answer) {
	s.answers[key] = answer
	delete(s.refusals.byKey, key)
	if answer.Refusal.Cause != "" {
		s.refusals.byKey[key] = answer.Refusal
	}
}

// Refusal returns the outcome of a successor's last dry run, and makes none.
func (s *Server) Refusal(key string) dryrun.Refusal {
	if s == nil {
		return dryrun.Refusal{}
	}
	return s.refusals.byKey[key]
}

// Remember keeps the size that a quota has refused for a successor whose pod is gone. A dry run
// names only the first quota that is full, so while the old pod ran it may have shown less.
func (s *Server) Remember(key string, excess *quota.Excess) {
	s.refusals.excessKey, s.refusals.excess = key, excess
}

func (s *Server) known(key string) *quota.Excess {
	if s == nil || s.refusals.excessKey != key {
		return nil
	}
	return s.refusals.excess
}
