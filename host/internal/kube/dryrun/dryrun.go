// Package dryrun asks the API server whether it would create an object, so that
// no pod is deleted for a replacement that would be refused. It repeats refused
// dry runs with a backoff.
package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/apierror"
)

// The bounds of the backoff. A refused dry run must be polled, because no watch
// reports a change in its cause, such as a policy or a missing service account.
const (
	minBackoff = time.Second
	maxBackoff = time.Minute
)

// Create creates an object as a dry run. Errors call the object what, for
// example "pod".
func Create(ctx context.Context, writer client.Writer, what string, object client.Object) error {
	return createError(what, writer.Create(ctx, object, client.DryRunAll))
}

// createError returns the error of a dry-run create, unless the object itself
// is acceptable.
func createError(what string, err error) error {
	// The server checks the name and the quotas last. Neither error is the spec's fault, and deleting
	// the old pod frees both its name and its quota.
	overQuota := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
	if overQuota || apierrors.IsAlreadyExists(err) {
		return nil
	}
	return Describe(what, err)
}

// Describe wraps the error of a dry run with the name of what was tried. It
// returns nil if err is nil.
func Describe(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierror.IsRefusal(err):
		return fmt.Errorf("the API server refuses a dry run of its %s: %w", what, err)
	}
	return fmt.Errorf("make a dry run of its %s: %w", what, err)
}

// Refusal is the reason why a dry run failed. The zero value means that it
// succeeded.
type Refusal struct {
	Cause string
	// Transient means that the server could not evaluate the object, for
	// example because a webhook is down.
	Transient bool
	// Retry is when to ask again.
	Retry time.Time
	since time.Time
}

// Invalid returns the cause if the server rejected the object, and otherwise
// "".
func (r Refusal) Invalid() string {
	if r.Transient {
		return ""
	}
	return r.Cause
}

// Failure returns the cause if it is transient, and otherwise "".
func (r Refusal) Failure() string {
	if r.Transient {
		return r.Cause
	}
	return ""
}

// Renew calls try if the retry time has come, and returns the resulting
// refusal. A transient error does not overwrite an earlier rejection.
func (r Refusal) Renew(now time.Time, try func() error) Refusal {
	if now.Before(r.Retry) {
		return r
	}
	err := try()
	if err == nil {
		return Refusal{}
	}
	if apierror.IsRefusal(err) || r.Invalid() == "" {
		r.Cause, r.Transient = err.Error(), !apierror.IsRefusal(err)
	}
	r.since = cmp.Or(r.since, now)
	r.Retry = now.Add(min(max(now.Sub(r.since), minBackoff), maxBackoff))
	return r
}

// SpecCheck keeps the result of a spec's dry run between reconciles. The zero
// value is ready for use.
type SpecCheck struct {
	refusal    Refusal
	accepted   bool
	generation int64
}

// Renew is like Refusal.Renew, for one generation of the spec. The result is
// discarded when the generation changes or needed is false.
func (c *SpecCheck) Renew(needed bool, generation int64, now time.Time, try func() error) Refusal {
	if !needed || c.generation != generation {
		*c = SpecCheck{generation: generation}
	}
	if needed && !c.accepted {
		c.refusal = c.refusal.Renew(now, try)
		c.accepted = c.refusal.Cause == ""
	}
	return c.refusal
}
