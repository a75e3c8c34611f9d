package strategy

import (
	"context"
	"time"
)

// Caller is one workload's share of the sandbox, for one plugin. See
// sandbox.Caller for what the methods promise.
type Caller interface {
	Context(context.Context) context.Context
	Waiting() bool
	Release()
}

// soleCaller is the Caller of a process in which no workload waits for another.
type soleCaller struct{}

func (soleCaller) Context(ctx context.Context) context.Context { return ctx }
func (soleCaller) Waiting() bool                               { return false }
func (soleCaller) Release()                                    {}

// quietWait is how long a workload may wait for a turn in the sandbox before its
// status says so. Two slow calls that merely meet should cost no write.
const quietWait = 2 * time.Second

// awaitTurn notes that a plugin's question is queued for a turn in the sandbox, and
// returns the fault under which the pass goes on.
func (p *Pass) awaitTurn(a *adviser, q question, result *answer) *fault {
	a.queued = true
	if a.memory.queuedSince.IsZero() {
		a.memory.queuedSince = p.workload.Now
	}
	if !result.fault.passing {
		return result.fault
	}
	// An abort discards the answers, but must not wait for a plugin that is known to time out.
	if known := a.memory.timeouts[q]; known != nil {
		return known
	}
	wait := *result.fault
	wait.overdue = p.alarm.Due(a.memory.queuedSince.Add(quietWait), p.workload.Now)
	return &wait
}

// endTurn hands on the plugin's turn, unless the pass is still waiting for it.
func (a *adviser) endTurn() {
	if !a.queued {
		a.memory.queuedSince = time.Time{}
		a.memory.caller.Release()
	}
}
