package strategy

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

// This file decides when actions start and when they are undone. Package rollout keeps their record, and the
// controllers make the calls once that record is stored.

// askedAction is an action in a plugin's answer.
type askedAction struct {
	plugin string
	abi.Action
}

// declaredActions returns the actions that a plugin may ask for.
func (p *Decider) declaredActions(plugin string, purpose abi.Purpose) []v1alpha1.PluginAction {
	takesPods := purpose == abi.PurposeUpdate || purpose == abi.PurposeEvict
	if p.engine.services.Actions == nil || len(p.workload.Pods) == 0 || !takesPods {
		return nil
	}
	return p.engine.services.Actions(objectName(plugin))
}

// declaredAction returns a Plugin's present definition of an action, or nil.
func (p *Decider) declaredAction(plugin, name string) *v1alpha1.PluginAction {
	all := p.declaredActions(plugin, abi.PurposeUpdate)
	if i := slices.IndexFunc(all, func(a v1alpha1.PluginAction) bool { return a.Name == name }); i >= 0 {
		return &all[i]
	}
	return nil
}

func identify(pod *corev1.Pod) v1alpha1.PreparedPod {
	return v1alpha1.PreparedPod{
		Name: pod.Name, UID: pod.UID, Node: pod.Spec.NodeName,
		Revision: pod.Labels[appsv1.ControllerRevisionHashLabelKey],
	}
}

// isTaken reports whether the pod of a preparation has been replaced or updated, or is about to be.
func (p *Decider) isTaken(prep *v1alpha1.Preparation, item *abi.Item) bool {
	pod := p.podsByItem()[prep.Item]
	if pod == nil || pod.DeletionTimestamp != nil || pod.UID != prep.Pod.UID || item.Terminating {
		return true
	}
	// During the grace period of an update in place, a pod has the target's label and is not updated yet.
	revision := identify(pod).Revision
	return revision != prep.Pod.Revision && (revision != p.Target() || item.Updated)
}

// A member that has left the workload may come back, as when its StatefulSet is deleted with --cascade=orphan and
// created again. So its undo waits for absenceLimit. If the undo needs a pod, it is then tried goneAttempts times.
const (
	absenceLimit = time.Minute
	goneAttempts = 3
)

// isGone reports whether the member of a preparation has left the workload for good.
func (p *Decider) isGone(prep *v1alpha1.Preparation, item *abi.Item, all []abi.Item) bool {
	absent := item == nil && p.podsByItem()[prep.Item] == nil
	if p.workload.Interchangeable && rollout.IsUndoing(prep) {
		return absent && len(all) == 0 // Until then, another pod can take the request.
	}
	if p.workload.Interchangeable {
		// Any new pod may be the successor, so the undo waits for all of them. A drained pod's successor came first.
		awaited := func(item abi.Item) bool { return (item.Updated || item.Created.IsZero()) && !item.Available }
		return absent && (forDrain(prep) || !slices.ContainsFunc(all, awaited))
	}
	i := slices.IndexFunc(p.enforcing, func(a *enforcingPlugin) bool { return a.name() == prep.Plugin })
	if i < 0 || rollout.IsUndoing(prep) {
		return absent
	}
	since := p.enforcing[i].memory.absentSince
	if !absent {
		delete(since, prep.Item)
		return false
	}
	since[prep.Item] = cmp.Or(since[prep.Item], p.workload.Now)
	gone := p.requeue.Due(since[prep.Item].Add(absenceLimit), p.workload.Now)
	if gone {
		delete(since, prep.Item)
	}
	return gone
}

func findItem(items []abi.Item, name string) *abi.Item {
	if i := slices.IndexFunc(items, func(item abi.Item) bool { return item.Name == name }); i >= 0 {
		return &items[i]
	}
	return nil
}

// reviewPreparations starts the undos that are due for any reason other than a plugin's change of mind, and
// retries those that have failed.
func (p *Decider) reviewPreparations(items []abi.Item) {
	for _, prep := range p.Preparations() {
		item := findItem(items, prep.Item)
		gone := p.isGone(prep, item, items)
		switch {
		case rollout.InFlight(prep):
		case gone && rollout.IsUndoing(prep) && prep.Attempts >= goneAttempts && p.UndoNeedsPod(prep) &&
			!p.JustEnded(prep):
			p.Drop(prep)
		case rollout.IsUndoing(prep):
			if p.RetryIsDue(prep) {
				p.Retry(prep, p.declaredAction(prep.Plugin, prep.Action))
			}
		case gone, p.isRemoved(prep.Plugin), p.Aborted() && prep.Target != p.Target() && !forDrain(prep):
			p.Undo(prep)
		case item != nil && p.hasServedItsPurpose(prep, item):
			p.Undo(prep)
		}
	}
}

// Abandon takes the place of Judge and Advance while a workload cannot go on. It undoes each preparation once
// that is safe: at once if the pod is still there, and otherwise when its successor is available.
func (p *Decider) Abandon(items []abi.Item) {
	p.reviewPreparations(items)
	for _, prep := range p.Preparations() {
		if item := findItem(items, prep.Item); item != nil && !p.isTaken(prep, item) {
			p.Undo(prep)
		}
	}
}

func forDrain(prep *v1alpha1.Preparation) bool { return prep.Purpose == string(abi.PurposeEvict) }

// delaysCompletion reports whether a rollout must wait for a preparation's undo before it is complete. A daemon's
// rollout does not wait for a node that is down, as that node may need the new revision in order to recover.
func (p *Decider) delaysCompletion(prep *v1alpha1.Preparation, items []abi.Item) bool {
	item := findItem(items, prep.Item)
	nodeIsDown := p.workload.Daemon && (item == nil || item.NodeNotReady) && p.podsByItem()[prep.Item] != nil
	return !forDrain(prep) && !nodeIsDown
}

// isRemoved reports whether a plugin no longer has a say in the workload.
func (p *Decider) isRemoved(plugin string) bool {
	return !slices.ContainsFunc(p.enforcing, func(a *enforcingPlugin) bool {
		return a.name() == plugin && (a.fault == nil || a.fault.reason != v1alpha1.ReasonPluginNotFound)
	})
}

// hasServedItsPurpose reports whether a prepared pod has an available successor, or no longer needs to go.
func (p *Decider) hasServedItsPurpose(prep *v1alpha1.Preparation, item *abi.Item) bool {
	switch {
	case p.isTaken(prep, item):
		return item.Available && !item.Terminating
	case forDrain(prep):
		return !item.Draining || !p.workload.GovernsDrains
	}
	return item.Updated && item.Available
}

// followAnswer undoes the preparations of the items that the strategies no longer want, and starts or retries
// the actions that they ask for. It returns why the first action that must wait does so.
func (p *Decider) followAnswer(purpose abi.Purpose, items []abi.Item, choice Choice, l *ledger) (wait *Obstacle) {
	if !choice.answered {
		return nil
	}
	// An action makes the samples void. A plugin that names nothing until it has new ones has not changed its mind.
	unsure := slices.ContainsFunc(p.enforcing, func(a *enforcingPlugin) bool {
		return a.serves(abi.HookSelect, purpose) && !a.memory.freshness.waitingSince.IsZero()
	})
	for _, prep := range p.Preparations() {
		item := findItem(items, prep.Item)
		wanted := unsure || findItem(choice.Items, prep.Item) != nil ||
			slices.ContainsFunc(choice.actions, func(a askedAction) bool { return a.Item == prep.Item })
		// A plugin that has failed and been passed over has not changed its mind.
		failed := slices.ContainsFunc(p.enforcing, func(a *enforcingPlugin) bool {
			return a.name() == prep.Plugin && a.fault != nil
		})
		if prep.Purpose == string(purpose) && item != nil && !wanted && !failed && !p.isTaken(prep, item) {
			p.Undo(prep)
			// The rest of the answer is based on samples that the undo makes void.
			l.undoing = l.undoing || rollout.InFlight(prep) && rollout.IsUndoing(prep)
		}
	}
	for _, asked := range choice.actions {
		wait = cmp.Or(wait, p.start(purpose, findItem(items, asked.Item), asked, l))
	}
	return wait
}

// find returns the preparation of an action, or nil.
func (p *Decider) find(asked askedAction) *v1alpha1.Preparation {
	for _, prep := range p.Preparations() {
		if prep.Plugin == asked.plugin && prep.Action == asked.Name && prep.Item == asked.Item {
			return prep
		}
	}
	return nil
}

// start starts or retries an action, if it needs that and the limits allow it.
func (p *Decider) start(purpose abi.Purpose, item *abi.Item, asked askedAction, l *ledger) *Obstacle {
	pod, action := p.podsByItem()[asked.Item], p.declaredAction(asked.plugin, asked.Name)
	earlier := p.find(asked)
	switch {
	case pod == nil || action == nil || l.undoing:
		return nil
	case earlier == nil:
	case rollout.InFlight(earlier):
		return nil
	case earlier.Phase == v1alpha1.PreparationUndoFailed, p.isTaken(earlier, item):
		// The member is to go again before the last preparation was undone.
	case earlier.Phase == v1alpha1.PreparationFailed:
		// Either purpose may retry it, as a paused rollout would otherwise hold up a drain.
		if !p.RetryIsDue(earlier) {
			return nil
		}
	case earlier.Purpose != string(purpose), earlier.Peer == asked.Peer:
		return nil
	}
	if earlier == nil && len(p.Preparations()) >= rollout.MaxPreparations {
		return nil
	}
	if fits, obstacle := l.reserve(item); !fits {
		return obstacle
	}
	p.Prepare(v1alpha1.Preparation{
		Plugin: asked.plugin, Action: asked.Name, Item: asked.Item, Peer: asked.Peer, Purpose: string(purpose),
		Pod: identify(pod),
	}, action, earlier)
	return nil
}

// withoutUnprepared returns the selected items that may go now. An item waits while one of its actions or undos
// is running, and until every action that the answer asks for it has succeeded.
func (p *Decider) withoutUnprepared(choice Choice, l *ledger) []abi.Item {
	preparations := p.Preparations()
	switch {
	case l.undoing:
		return nil
	case len(preparations)+len(choice.actions) == 0:
		return choice.Items
	}
	return slices.DeleteFunc(slices.Clone(choice.Items), func(item abi.Item) bool {
		isBusy := func(prep *v1alpha1.Preparation) bool { return prep.Item == item.Name && rollout.InFlight(prep) }
		isPending := func(asked askedAction) bool {
			prep := p.find(asked)
			return asked.Item == item.Name && (prep == nil || prep.Phase != v1alpha1.PreparationSucceeded)
		}
		return slices.ContainsFunc(preparations, isBusy) || slices.ContainsFunc(choice.actions, isPending)
	})
}

// preparationWait says which action or undo the workload is waiting for, if any.
func (p *Decider) preparationWait() (wait rollout.Wait) {
	for _, prep := range p.Preparations() {
		switch {
		case prep.Phase == v1alpha1.PreparationSucceeded:
		case !rollout.InFlight(prep):
			return rollout.Wait{Cause: v1alpha1.CausePreparing, Reason: rollout.DescribePreparation(prep)}
		case wait.Cause == "":
			wait = rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: rollout.DescribePreparation(prep)}
		}
	}
	return wait
}
