package simulation

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// Fault describes a failure to inject into one write. The zero value injects
// nothing.
type Fault struct {
	Outcome Outcome
	// Delay is the latency of the request. Meanwhile the cluster and the caches
	// keep running, and the manager's other reconciles wait.
	Delay time.Duration
	// Downtime is how long a manager that crashes stays down.
	Downtime time.Duration
	// Late is how long after its timeout a write is applied, for
	// TimesOutBefore.
	Late time.Duration
	// ApplyLate, if set, wraps such a late write. It must call apply.
	ApplyLate func(apply func())
}

// Outcome is how a write ends.
type Outcome int

// The outcomes. Refused, Conflicts, Fails and CrashesBefore never reach the store.
const (
	// Succeeds passes the write to the store, which may still refuse it.
	Succeeds Outcome = iota
	// Refused is a 403, as from a quota or a policy.
	Refused
	// Conflicts is a 409, as if another write had come first. A create or a
	// delete gets a 403 instead, because a 409 would tell the controller
	// something false about which object exists.
	Conflicts
	// Fails is a 500.
	Fails
	// TimesOutAfter applies the write and then returns a timeout.
	TimesOutAfter
	// CrashesBefore and CrashesAfter crash the manager before or after the
	// write is applied.
	CrashesBefore
	CrashesAfter
	// TimesOutBefore returns a timeout and applies the write later. A manager
	// that crashes meanwhile stays down until the write is applied, as its
	// Lease would ensure.
	TimesOutBefore
)

var errInjected = errors.New("injected fault")

// intercept injects faults into a process's writes.
func (p *process) intercept(w apiserver.Write, do func() error) error {
	if p.options.Fault == nil {
		return do()
	}
	fault := p.options.Fault(w)
	if fault.Delay > 0 {
		p.cluster.RunUntil(p.cluster.Now().Add(fault.Delay))
	}
	if err := p.ctx.Err(); err != nil {
		return err
	}
	resource := schema.GroupResource{Group: w.Kind.Group, Resource: w.Kind.Kind}
	switch fault.Outcome {
	case Refused, Conflicts:
		if fault.Outcome == Refused || (w.Verb == "create" && w.Subresource == "") || w.Verb == "delete" {
			return apierrors.NewForbidden(resource, w.Key.Name, errInjected)
		}
		return apierrors.NewConflict(resource, w.Key.Name, errInjected)
	case Fails:
		return apierrors.NewInternalError(errInjected)
	case TimesOutAfter:
		_ = do() // The answer is what gets lost.
		return apierrors.NewTimeoutError(errInjected.Error(), 0)
	case TimesOutBefore:
		p.applyLate(fault, func() { _ = do() }) // Nobody waits for the answer.
		return apierrors.NewTimeoutError(errInjected.Error(), 0)
	case CrashesBefore, CrashesAfter:
		if fault.Outcome == CrashesAfter {
			_ = do() // The manager crashes before it reads the response.
		}
		p.Crash(fault.Downtime)
		return p.ctx.Err()
	case Succeeds:
	}
	return do()
}

func (p *process) applyLate(fault Fault, apply func()) {
	at := p.cluster.Now().Add(fault.Late)
	if at.After(p.lastLateWrite) {
		p.lastLateWrite = at
	}
	if fault.ApplyLate == nil {
		p.cluster.At(at, apply)
	} else {
		p.cluster.At(at, func() { fault.ApplyLate(apply) })
	}
}
