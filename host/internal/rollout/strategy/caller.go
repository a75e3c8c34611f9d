package strategy

import (
	"context"
	"time"
)

// Caller is one workload's share of the sandbox for one plugin. sandbox.Caller documents the
// methods.
type Caller interface {
	Context(context.Context) context.Context
	Waiting() bool
	Release()
}

// soleCaller is the Caller for a process in which workloads do not compete for the sandbox.
type soleCaller struct{}

func (soleCaller) Context(ctx context.Context) context.Context { return ctx }
func (soleCaller) Waiting() bool                               { return false }
func (soleCaller) Release()                                    {}

// quietWait is how long a workload may wait for a turn in the sandbox before its status reports the
// wait. Two slow calls that happen to overlap should not cause a status write.
const quietWait = 2 * time.Second

// awaitTurn records that a plugin's call is queued for a turn in the sandbox. It returns the fault
// to assume for the rest of this reconcile.
func (p *Decider) awaitTurn(a *enforcingPlugin, q question, result *answer) *fault {
	a.queued = true
	if a.memory.queuedSince.IsZero() {
		a.memory.queuedSince = p.workload.Now
	}
	if !result.fault.transient {
		return result.fault
	}
	// An abort discards the cached answers. The rollback must not then wait for a plugin that is
	// known to time out, so report the timeout rather than the wait.
	if known := a.memory.timeouts[q]; known != nil {
		return known
	}
	wait := *result.fault
	wait.overdue = p.requeue.Due(a.memory.queuedSince.Add(quietWait), p.workload.Now)
	return &wait
}

// endTurn gives the plugin's turn in the sandbox to the next workload, unless this reconcile is
// still waiting for the turn.
func (a *enforcingPlugin) endTurn() {
	if !a.queued {
		a.memory.queuedSince = time.Time{}
		a.memory.caller.Release()
	}
}
