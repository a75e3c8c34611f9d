package simulation

import (
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"tack.dev/tack/host/internal/simulation/apiserver"
)

// Fault is what befalls one write. The zero value is nothing.
type Fault struct {
	Outcome Outcome
	// Delay is how long the request is on its way. The cluster and the caches go on
	// meanwhile, and the manager's other passes wait.
	Delay time.Duration
	// Downtime is how long a manager that crashes stays down.
	Downtime time.Duration
	// Late is how long after its timeout a write lands, under TimesOutBefore.
	Late time.Duration
	// Landing, if set, is called in place of such a write, and must call land.
	Landing func(land func())
}

// Outcome is how a write ends.
type Outcome int

// The outcomes. Refused, Conflicts, Fails and CrashesBefore never reach the store.
const (
	// Succeeds leaves the answer to the store, which may refuse.
	Succeeds Outcome = iota
	// Refused is a 403, as from a quota or a policy.
	Refused
	// Conflicts is a 409, as if another write had come first. A create or a delete
	// is refused instead, as there a conflict would be a lie about who exists.
	Conflicts
	// Fails is a 500.
	Fails
	// TimesOutAfter loses the answer to a write that was made.
	TimesOutAfter
	// CrashesBefore and CrashesAfter end the manager.
	CrashesBefore
	CrashesAfter
	// TimesOutBefore answers with a timeout, and makes the write later. A manager that
	// crashes meanwhile stays down until then, as its Lease would see to.
	TimesOutBefore
)

var errInjected = errors.New("injected fault")

// around stands between a process and the store.
func (p *process) around(w apiserver.Write, do func() error) error {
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
		if fault.Outcome == Refused || w.Verb == "create" || w.Verb == "delete" {
			return apierrors.NewForbidden(resource, w.Key.Name, errInjected)
		}
		return apierrors.NewConflict(resource, w.Key.Name, errInjected)
	case Fails:
		return apierrors.NewInternalError(errInjected)
	case TimesOutAfter:
		_ = do() // The answer is what gets lost.
		return apierrors.NewTimeoutError(errInjected.Error(), 0)
	case TimesOutBefore:
		p.landLate(fault, func() { _ = do() }) // Nobody waits for the answer.
		return apierrors.NewTimeoutError(errInjected.Error(), 0)
	case CrashesBefore, CrashesAfter:
		if fault.Outcome == CrashesAfter {
			_ = do() // Nobody is left to hear the answer.
		}
		p.Crash(fault.Downtime)
		return p.ctx.Err()
	case Succeeds:
	}
	return do()
}

func (p *process) landLate(fault Fault, land func()) {
	at := p.cluster.Now().Add(fault.Late)
	if at.After(p.lastLanding) {
		p.lastLanding = at
	}
	if fault.Landing == nil {
		p.cluster.At(at, land)
	} else {
		p.cluster.At(at, func() { fault.Landing(land) })
	}
}
