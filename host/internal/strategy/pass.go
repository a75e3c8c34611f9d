package strategy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/alarm"
	"tack.dev/tack/host/internal/rollout"
)

// Workload is what a pass needs to know of the object that it decides for.
type Workload struct {
	Ref
	UID types.UID
	// Now is the time of the snapshot.
	Now time.Time
	// Plugins is the list in the spec.
	Plugins []v1alpha1.PluginReference
	// RevisionPrefix is what the name of a revision has before the value of its pods' label.
	RevisionPrefix string
	// Status is the stored status. It is not modified.
	Status *v1alpha1.WorkloadStatus
	// Stored is the rollout on record, and Spec what is now asked of it.
	Stored rollout.Stored
	rollout.Spec
}

// Pass makes the decisions of one reconcile. Ask Allocate, Judge and Advance in
// that order, as a failure in one holds those that follow.
type Pass struct {
	*rollout.Machine
	engine   *Engine
	workload Workload
	advisers []*adviser
	// shadows have no say in anything, so they are kept apart from the advisers.
	shadows []*understudy
	// feeds says, for each plugin's feed, whether this pass has read it.
	feeds map[Feed]bool
	alarm alarm.Alarm
	// refusal is for Outcome.
	refusal string
}

// Begin brings the rollout up to date with the spec and with any request from
// a person, finds the listed plugins and has them validate their settings.
func (e *Engine) Begin(ctx context.Context, w Workload) *Pass {
	p := &Pass{Machine: rollout.Open(w.Stored, w.Spec, w.Now), engine: e, workload: w, feeds: map[Feed]bool{}}
	memory := e.recall(&w)
	for place, listed := range w.Plugins {
		remembered := memory[listed.Name]
		if remembered.feed != nil {
			p.feeds[remembered.feed] = false
		}
		if remembered.shadow != nil {
			p.shadows = append(p.shadows, &understudy{listed: listed, place: place, memory: remembered})
		} else {
			p.advisers = append(p.advisers, newAdviser(listed, place, w.Status.Plugins, remembered))
		}
	}
	if p.Restarted() {
		p.forget(abi.HookSelect, abi.HookJudge)
	} else if p.NewlyAborted() {
		p.forget(abi.HookSelect)
	}
	for _, a := range p.advisers {
		a.connect(e.source)
		p.validate(ctx, a)
	}
	p.connectShadows()
	return p
}

// forget drops what every plugin has kept and said for the hooks.
func (p *Pass) forget(hooks ...abi.Hook) {
	for _, a := range p.advisers {
		a.forget(hooks...)
	}
	for _, u := range p.shadows {
		stored := ptr.Deref(p.workload.Status.Rollout, v1alpha1.Rollout{})
		u.memory.shadow.forget(hooks, fmt.Sprint(p.workload.Revision, " ", stored.Serial))
	}
}

// Steered reports whether a member must stay on the revision that it has until
// it is released, and a new one must start on the stable revision.
func (p *Pass) Steered() bool { return len(p.advisers) > 0 || p.Stopped() }

// Held reports whether a plugin that is failing or loading stops new steps. A
// ruling then lacks that plugin's say.
func (p *Pass) Held() bool { return p.blocker() != nil }

// header returns the part of a request that is the same for every strategy.
func (p *Pass) header() abi.Common {
	w := abi.Workload{Kind: p.workload.Kind, Namespace: p.workload.Namespace, Name: p.workload.Name}
	p.Describe(&w)
	return abi.Common{ABI: abi.Version, Now: p.workload.Now.UTC(), Workload: w}
}

// blocker returns a plugin whose failure or absence stops new steps, if any. A
// failure comes before a passing delay, as it is what people need to hear of.
func (p *Pass) blocker() *adviser {
	var delayed *adviser
	for _, a := range p.advisers {
		switch {
		case !a.holds():
		case !a.fault.passing:
			return a
		case delayed == nil, a.fault.overdue && !delayed.fault.overdue:
			delayed = a
		}
	}
	return delayed
}

// Outcome is what a pass leaves for the workload's status.
type Outcome struct {
	// Result's alarm is also set for when a plugin must be asked again.
	rollout.Result
	Plugins []v1alpha1.PluginUse
	// Condition is StrategyReady, without its generation and time.
	Condition metav1.Condition
	// Refusal says why admission keeps the next member back, which an abort's reason does not.
	Refusal string
}

// Outcome sums up the pass so far. Members are the rollout's, if the controller lists
// any. Signals that the pass has not needed stop being fetched, until they are.
func (p *Pass) Outcome(members map[string][]string) Outcome {
	// A daemon's members are too many for the record, and hold no data that a newer
	// revision could have converted.
	out := Outcome{Result: p.Close(members, p.Steered() && !p.workload.Daemon), Condition: p.condition()}
	out.Alarm.Set(p.alarm.At())
	out.Refusal = p.refusal
	for _, a := range p.advisers {
		out.Plugins = append(out.Plugins, a.report())
		a.endTurn()
	}
	for _, u := range p.shadows {
		use, expiries := u.memory.shadow.report(u.asked)
		out.Plugins = slices.Insert(out.Plugins, u.place, use)
		// An answer that has expired is being asked for again, which ends in a wake.
		for _, expiry := range expiries {
			out.Alarm.Due(expiry, p.workload.Now)
		}
	}
	for feed, read := range p.feeds {
		if !read {
			feed.Idle()
		}
	}
	return out
}

func (p *Pass) condition() metav1.Condition {
	failed := func(a *adviser) metav1.Condition {
		return metav1.Condition{
			Type: v1alpha1.ConditionStrategyReady, Status: metav1.ConditionFalse,
			Reason: a.fault.reason, Message: a.faultMessage(),
		}
	}
	if a := p.blocker(); a != nil && !a.fault.passing {
		return failed(a)
	}
	if i := slices.IndexFunc(p.advisers, func(a *adviser) bool { return a.fault != nil && !a.fault.passing }); i >= 0 {
		return failed(p.advisers[i])
	}
	if a := p.blocker(); a != nil {
		// A restart must not make every workload's condition flicker.
		last := meta.FindStatusCondition(p.workload.Status.Conditions, v1alpha1.ConditionStrategyReady)
		if last != nil && a.known && a.fault.quiet() {
			return *last
		}
		return failed(a)
	}
	message := "The built-in strategy decides."
	if len(p.advisers) > 0 {
		names := make([]string, len(p.advisers))
		for i, a := range p.advisers {
			names[i] = a.name()
		}
		message = fmt.Sprintf("Serving: %s.", strings.Join(names, ", "))
	}
	return metav1.Condition{
		Type: v1alpha1.ConditionStrategyReady, Status: metav1.ConditionTrue,
		Reason: v1alpha1.ReasonStrategyServing, Message: message,
	}
}
