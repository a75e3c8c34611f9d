// Package dryrun asks the API server whether it would create an object, before a
// pod is given up for it, and spaces the repeats of a question that it refuses.
package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/apierror"
)

// A refused dry run is repeated ever more rarely, within these bounds. The cause
// may be a policy or a missing service account, and no watch tells of those.
const (
	minGap = time.Second
	maxGap = time.Minute
)

// Create makes an object in a dry run. What is its name in an error, such as "pod".
func Create(ctx context.Context, writer client.Writer, what string, object client.Object) error {
	return objection(what, writer.Create(ctx, object, client.DryRunAll))
}

// objection returns what the result of a dry run holds against an object, if anything.
func objection(what string, err error) error {
	switch {
	// The server looks at the name and the quota last, and neither is the spec's
	// fault: the pod that is replaced will make room.
	case err == nil, apierrors.IsAlreadyExists(err), apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		return nil
	}
	return Describe(what, err)
}

// Describe says what a dry run that failed was of. It returns nil if err is.
func Describe(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierror.IsRefusal(err):
		return fmt.Errorf("the API server refuses a dry run of its %s: %w", what, err)
	}
	return fmt.Errorf("make a dry run of its %s: %w", what, err)
}

// Refusal is what keeps the API server from accepting an object. The zero value is none.
type Refusal struct {
	Cause string
	// Transient says that the server gave no verdict, as when a webhook is down.
	Transient bool
	// Retry is when to ask again.
	Retry time.Time
	since time.Time
}

// Invalid returns the cause if it is the object's fault, and else nothing.
func (r Refusal) Invalid() string {
	if r.Transient {
		return ""
	}
	return r.Cause
}

// Failure returns the cause if it is not the object's fault, and else nothing.
func (r Refusal) Failure() string {
	if r.Transient {
		return r.Cause
	}
	return ""
}

// Renew calls try, unless it is too early, and returns what follows from that. A
// try that gets no verdict does not replace an earlier one that did.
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
	r.Retry = now.Add(min(max(now.Sub(r.since), minGap), maxGap))
	return r
}

// SpecCheck keeps the outcome of a spec's dry run from pass to pass. The zero value
// is ready for use.
type SpecCheck struct {
	refusal    Refusal
	accepted   bool
	generation int64
}

// Renew is Refusal.Renew for a generation of the spec. The outcome lapses with its
// generation, and once no dry run is needed.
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
