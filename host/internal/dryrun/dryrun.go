// Package dryrun asks the API server whether it would create an object, before a
// pod is given up for it, and spaces the repeats of a question that it refuses.
package dryrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A refused dry run is repeated ever more rarely, within these bounds. The cause
// may be a policy or a missing service account, and no watch tells of those.
const (
	minGap = time.Second
	maxGap = time.Minute
)

// Create makes an object in a dry run. What is its name in an error, such as "pod".
func Create(ctx context.Context, writer client.Writer, what string, object client.Object) error {
	err := writer.Create(ctx, object, client.DryRunAll)
	switch {
	// The server looks at the name and the quota last, and neither is the spec's
	// fault: the pod that is replaced will make room.
	case err == nil, apierrors.IsAlreadyExists(err), apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		return nil
	case isVerdict(err):
		return fmt.Errorf("the API server refuses a dry run of its %s: %w", what, err)
	}
	return fmt.Errorf("make a dry run of its %s: %w", what, err)
}

// Refusal is what the API server has against an object. The zero value is none.
type Refusal struct {
	Cause string
	// Retry is when to ask again.
	Retry time.Time
	since time.Time
}

// Renew calls try, unless it is too early, and returns what follows from that. If
// try fails without an answer, Renew returns its error and the refusal as it was.
func (r Refusal) Renew(now time.Time, try func() error) (Refusal, error) {
	if now.Before(r.Retry) {
		return r, nil
	}
	switch err := try(); {
	case err == nil:
		return Refusal{}, nil
	case isVerdict(err):
		since := cmp.Or(r.since, now)
		return Refusal{err.Error(), now.Add(min(max(now.Sub(since), minGap), maxGap)), since}, nil
	default:
		return r, err
	}
}

// SpecCheck keeps the refusal of a workload's spec from pass to pass. The zero value
// is ready for use.
type SpecCheck struct {
	refusal    Refusal
	generation int64
}

// Renew is Refusal.Renew for a generation of the spec. A refusal lapses with its
// generation, and once no dry run is needed.
func (c *SpecCheck) Renew(needed bool, generation int64, now time.Time, try func() error) (_ Refusal, err error) {
	if !needed || c.generation != generation {
		*c = SpecCheck{generation: generation}
	}
	if needed {
		c.refusal, err = c.refusal.Renew(now, try)
	}
	return c.refusal, err
}

// isVerdict reports whether an error is the server's answer about an object. A
// lost connection or a busy server is no reason to call a spec invalid.
func isVerdict(err error) bool {
	var answer apierrors.APIStatus
	return errors.As(err, &answer) && !apierrors.IsTooManyRequests(err) && !apierrors.IsServiceUnavailable(err) &&
		!apierrors.IsTimeout(err) && !apierrors.IsServerTimeout(err) && !apierrors.IsUnauthorized(err)
}
