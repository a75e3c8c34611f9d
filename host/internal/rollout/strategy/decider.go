package strategy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/util/requeue"
)

// Workload is what a Decider needs to know about the object that is being reconciled.
type Workload struct {
	Ref
	UID types.UID
	// Now is the time of the snapshot.
	Now time.Time
	// Plugins is the list of plugins in the workload's spec.
	Plugins []v1alpha1.PluginReference
	// PolicyPlugins are those that RolloutPolicies add, named POLICY/PLUGIN. See policy.go.
	PolicyPlugins []v1alpha1.PluginReference
	// RevisionPrefix is the part of a revision's name that its pods' revision label leaves out.
	RevisionPrefix string
	// Pods are the workload's pods, if its items are pods or nodes. They are not modified.
	Pods []*corev1.Pod
	// Interchangeable says that the pods have no identity, so that no pod in particular is another's successor.
	Interchangeable bool
	// GovernsDrains says that the reconcile will ask which pods may be evicted.
	GovernsDrains bool
	// Status is the stored status. It is not modified.
	Status *v1alpha1.WorkloadStatus
	// Stored is the rollout as it was last written, and Spec is what the workload asks for now.
	Stored rollout.Stored
	rollout.Spec
}

// Decider makes the decisions of one reconcile. Call Allocate, Judge and Advance in that order,
// because a plugin's failure in one of them blocks the later ones.
type Decider struct {
	*rollout.Machine
	engine    *Engine
	workload  Workload
	enforcing []*enforcingPlugin
	// shadows are kept apart from the enforcing plugins, because they must influence nothing.
	shadows []*shadowPlugin
	// feeds says, for each plugin's feed of signals, whether this reconcile has read the feed.
	feeds   map[Feed]bool
	requeue requeue.Time
	// refusal is admission's refusal in Advance, kept for Outcome.
	refusal string
	// pods caches the result of podsByItem.
	pods map[string]*corev1.Pod
}

// Begin starts the decisions of one reconcile. It updates the rollout from the spec and from any
// request that a user has made, looks up the listed plugins, and has them validate their settings.
func (e *Engine) Begin(ctx context.Context, w Workload) *Decider {
	p := &Decider{Machine: rollout.Open(w.Stored, w.Spec, w.Now), engine: e, workload: w, feeds: map[Feed]bool{}}
	chain, own := w.chain()
	memory := e.memoryFor(&w, chain)
	for index, listed := range chain {
		remembered := memory[listed.Name]
		p.watchFreshness(remembered)
		if remembered.feed != nil {
			p.feeds[remembered.feed] = false
		}
		if remembered.shadow != nil {
			p.shadows = append(p.shadows, &shadowPlugin{listed: listed, index: index, memory: remembered})
		} else {
			a := newEnforcingPlugin(listed, index, w.Status.Plugins, remembered)
			if index >= own {
				a.policy, _ = v1alpha1.SplitPluginName(listed.Name)
			}
			p.enforcing = append(p.enforcing, a)
		}
	}
	if p.Restarted() {
		p.forget(abi.HookSelect, abi.HookJudge)
	} else if p.NewlyAborted() {
		p.forget(abi.HookSelect)
	}
	for _, a := range p.enforcing {
		a.connect(e.source)
		if a.policy != "" && p.Returning() {
			a.excuse()
		} else {
			p.validate(ctx, a)
		}
	}
	p.connectShadows()
	return p
}

// forget discards every plugin's stored state and cached answers for the given hooks.
func (p *Decider) forget(hooks ...abi.Hook) {
	for _, a := range p.enforcing {
		a.forget(hooks...)
	}
	for _, u := range p.shadows {
		stored := ptr.Deref(p.workload.Status.Rollout, v1alpha1.Rollout{})
		u.memory.shadow.forget(hooks, fmt.Sprint(p.workload.Revision, " ", stored.Serial))
	}
}

// PinsMembers reports whether each member must keep its present revision until it is approved for
// update, and new members must start on the stable revision.
func (p *Decider) PinsMembers() bool { return len(p.enforcing) > 0 || p.Stopped() }

// BlockedByPlugin reports whether one of the workload's own plugins is failing or loading, and so
// stops the rollout.
func (p *Decider) BlockedByPlugin() bool {
	return slices.ContainsFunc(p.enforcing, func(a *enforcingPlugin) bool { return a.policy == "" && a.blocks() })
}

// header returns the part of a request that is the same for every strategy.
func (p *Decider) header() abi.Common {
	w := abi.Workload{Kind: p.workload.Kind, Namespace: p.workload.Namespace, Name: p.workload.Name}
	p.Describe(&w)
	return abi.Common{ABI: abi.Version, Now: p.workload.Now.UTC(), Workload: w}
}

// blocker returns the plugin that stops the rollout, or nil. If several do, a real failure comes
// before an overdue delay, and that before a brief delay, so that users see the worst problem.
func (p *Decider) blocker() *enforcingPlugin {
	var delayed *enforcingPlugin
	for _, a := range p.enforcing {
		switch {
		case !a.blocks():
		case !a.fault.transient:
			return a
		case delayed == nil, a.fault.overdue && !delayed.fault.overdue:
			delayed = a
		}
	}
	return delayed
}

// Outcome is what one reconcile's decisions add to the workload's status.
type Outcome struct {
	// Result's requeue time also covers the next time that a plugin must be called.
	rollout.Result
	Plugins []v1alpha1.PluginUse
	// Condition is the StrategyReady condition, without its generation and time.
	Condition metav1.Condition
	// Undecided is true if the only plugins in the way are about to answer.
	Undecided bool
	// PolicyFails is true if the plugin that Condition blames is a RolloutPolicy's.
	PolicyFails bool
	// Refusal says why admission holds the next member back. During a rollback this is the only
	// place that says so, because the rollout's reason explains the abort.
	Refusal string
}

// Outcome returns the result of the decisions so far. Members lists the members on each revision,
// for controllers that store that in status. Signals that this reconcile did not read stop being
// fetched until a later reconcile reads them.
func (p *Decider) Outcome(members map[string][]string) Outcome {
	// A daemon's members are left out of the record. There are too many of them, and they have no
	// data that a newer revision could have converted.
	out := Outcome{Result: p.Close(members, p.PinsMembers() && !p.workload.Daemon), Condition: p.condition()}
	out.Requeue.Set(p.requeue.At())
	out.Refusal = p.refusal
	if a := p.blocker(); a != nil {
		out.Undecided, out.PolicyFails = a.fault.transient, a.policy != ""
	}
	for _, a := range p.enforcing {
		out.Plugins = append(out.Plugins, a.report())
		a.endTurn()
	}
	for _, u := range p.shadows {
		use, expiries := u.memory.shadow.report(u.asked)
		out.Plugins = slices.Insert(out.Plugins, u.index, use)
		// An expired answer needs no timer. The shadow is being called again, and will requeue the
		// workload when the call ends.
		for _, expiry := range expiries {
			out.Requeue.Due(expiry, p.workload.Now)
		}
	}
	for feed, read := range p.feeds {
		if !read {
			feed.Idle()
		}
	}
	return out
}

// condition returns the StrategyReady condition.
func (p *Decider) condition() metav1.Condition {
	failed := func(a *enforcingPlugin) metav1.Condition {
		return metav1.Condition{
			Type: v1alpha1.ConditionStrategyReady, Status: metav1.ConditionFalse,
			Reason: a.fault.reason, Message: a.faultMessage(),
		}
	}
	if a := p.blocker(); a != nil && !a.fault.transient {
		return failed(a)
	}
	for _, a := range p.enforcing {
		if a.fault != nil && !a.fault.transient {
			return failed(a)
		}
	}
	if a := p.blocker(); a != nil {
		// Keep the last condition during a brief delay, or every workload's condition would flicker
		// when the manager restarts.
		last := meta.FindStatusCondition(p.workload.Status.Conditions, v1alpha1.ConditionStrategyReady)
		if last != nil && a.inStatus && a.fault.quiet() {
			return *last
		}
		return failed(a)
	}
	message := "The built-in strategy decides."
	if len(p.enforcing) > 0 {
		names := make([]string, len(p.enforcing))
		for i, a := range p.enforcing {
			names[i] = a.name()
		}
		message = fmt.Sprintf("Serving: %s.", strings.Join(names, ", "))
	}
	return metav1.Condition{
		Type: v1alpha1.ConditionStrategyReady, Status: metav1.ConditionTrue,
		Reason: v1alpha1.ReasonStrategyServing, Message: message,
	}
}
