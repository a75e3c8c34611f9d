package containerrecreate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/items"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/readiness"
	"tack.dev/tack/host/internal/strategy"
)

// maxRecordedRestarts is how many requested restarts a pod remembers for each
// container. Older ones count as crashes again.
const maxRecordedRestarts = 64

// holdOf returns a request's hold on its pod's readiness.
func holdOf(crr *request) readiness.Hold {
	return readiness.Hold{UserAgent: ownKind, Key: crr.Namespace + "/" + crr.Name}
}

// release asks the strategies, and hands their choice to the agent once the pod
// is drained. The drain waits for a first choice, so that a plugin which holds
// or fails takes no pod out of service.
func (p *planner) release(ctx context.Context) error {
	pass := p.engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind, NamespacedName: client.ObjectKeyFromObject(p.crr)},
		UID: p.crr.UID, Now: p.now, Plugins: p.crr.Spec.Plugins,
		Status: &v1alpha1.WorkloadStatus{Conditions: p.crr.Status.Conditions, Plugins: p.crr.Status.Plugins},
	})
	items := p.items()
	choice, err := pass.Select(ctx, strategy.Selection{Purpose: abi.PurposeRecreate, Items: items, Budget: len(items)})
	if err != nil {
		return err
	}
	outcome, edit := pass.Outcome(nil), p.edit()
	serving := outcome.Condition.Status == metav1.ConditionTrue
	edit.Set(outcome.Condition.Type, serving, outcome.Condition.Reason, outcome.Condition.Message)
	p.alarm.Set(outcome.Alarm.At())
	if p.hasHopelessSettings(outcome.Condition) {
		p.fail(v1alpha1.ReasonRefused, outcome.Condition.Message+" That takes a new request.")
		return nil
	}

	// Until the choice is acted on, the plugins' state is not kept either.
	p.status.ProgressTime = cmp.Or(p.status.ProgressTime, p.timestamp())
	if len(choice.Items) > 0 && !p.drains() && len(p.status.Released) == 0 {
		// The last answer may be from before a long wait, and no pod is drained on that.
		if !p.probeAgent() {
			return nil
		} else if !p.hasAnswer() {
			p.awaitAgent()
			return nil
		}
	}
	if (len(choice.Items) > 0 || p.status.DrainTime != nil) && !p.drain() {
		return nil
	}
	p.status.Plugins = outcome.Plugins
	for _, item := range choice.Items {
		p.status.Released = append(p.status.Released, item.Name)
	}
	p.noteProgress()

	switch progress := p.progress(); {
	case progress != "":
		edit.Working(v1alpha1.ReasonRecreating, progress)
	case serving:
		edit.Working(string(v1alpha1.RolloutHolding), cmp.Or(choice.Reason, "waiting for the plugins"))
		// A plugin may wait for a maintenance window, as long as that costs no pod.
		if !p.drains() {
			p.status.ProgressTime = nil
		}
	default:
		edit.Working(string(v1alpha1.RolloutHolding), cmp.Or(choice.Reason, outcome.Condition.Message))
	}
	return nil
}

// hasHopelessSettings reports whether a plugin has refused its settings from the
// start, with no fallback. They cannot be edited, so the request would hold for
// ever, and with it those behind it.
func (p *planner) hasHopelessSettings(strategyReady metav1.Condition) bool {
	fallsBack := func(r v1alpha1.PluginReference) bool { return r.OnFailure == v1alpha1.FailureUseBuiltin }
	return strategyReady.Reason == v1alpha1.ReasonInvalidSettings && len(p.status.Released) == 0 &&
		!slices.ContainsFunc(p.crr.Spec.Plugins, fallsBack)
}

// items describes the containers to the strategies. Under orderedRecreate only
// the first unfinished one can be a candidate.
func (p *planner) items() []abi.Item {
	all := make([]abi.Item, len(p.status.ContainerRecreateStates))
	requested, open := pods.Requested(p.pod), true
	for i, s := range p.status.ContainerRecreateStates {
		underWay := s.Phase == v1alpha1.RecreateRecreating || (s.Phase == v1alpha1.RecreatePending && slices.Contains(p.status.Released, s.Name))
		item := items.New(s.Name, p.pod, p.node)
		item.Ordinal, item.Candidate = i, open && s.Phase == v1alpha1.RecreatePending && !underWay
		item.Terminating, item.Updated = underWay, s.Phase == v1alpha1.RecreateSucceeded
		open = open && (isSettled(s) || !p.crr.Spec.Strategy.OrderedRecreate)
		if _, current := pods.LongRunning(p.pod, s.Name); current != nil {
			item.Ready, item.Restarts = current.Ready && !underWay, int(current.RestartCount)
			for _, count := range requested[s.Name] {
				if count <= current.RestartCount {
					item.RequestedRestarts = min(item.RequestedRestarts+1, item.Restarts)
				}
			}
			if current.State.Waiting != nil {
				item.WaitingReason = current.State.Waiting.Reason
			}
		}
		item.Available = item.Updated || (item.Ready && s.Phase == v1alpha1.RecreatePending)
		all[i] = item
	}
	return all
}

// drain holds the pod unready if the request asks for that, and reports whether
// containers may be stopped. Its clock starts when the pod shows the hold and
// is unready.
func (p *planner) drain() bool {
	period := p.crr.Spec.Strategy.UnreadyGracePeriodSeconds
	if period == nil {
		return true
	}
	edit, gated := p.edit(), readiness.HasGate(p.pod)
	if gated && slices.Contains(p.crr.Finalizers, v1alpha1.FinalizerRecreateUnready) {
		p.hold = takeHold
	}
	reason, message := v1alpha1.ReasonDraining, fmt.Sprintf("the pod is held unready for %d s before the first stop", *period)
	if !gated {
		reason, message = v1alpha1.ReasonNoReadinessGate, fmt.Sprintf(
			"the pod has no %s readiness gate, so it stays in service during the wait of %d s", readiness.Gate, *period)
	}
	// A kubelet that has not seen the hold yet may mark the pod ready again.
	serving := gated && pods.IsReady(p.pod)
	if serving && len(p.status.Released) == 0 {
		p.status.DrainTime = nil
	}
	if p.status.DrainTime == nil {
		// Taking the hold reports a list that cannot be read.
		if holds, _ := readiness.Holds(p.pod); serving || (gated && !slices.Contains(holds, holdOf(p.crr))) {
			edit.Working(reason, "taking the pod out of service")
			return false
		}
		p.status.DrainTime = new(metav1.NewMicroTime(p.now))
		edit.Set(v1alpha1.ConditionPreRecreateGrace, true, reason, message)
	}
	// A new pod's controller may have opened the gate across the hold, and shut it
	// again, between two passes.
	began := p.status.DrainTime.Time
	if gate := pods.Condition(p.pod, readiness.Gate); gate != nil && gate.LastTransitionTime.After(began) && len(p.status.Released) == 0 {
		began = gate.LastTransitionTime.Time
	}
	if p.alarm.Due(began.Add(seconds(*period)), p.now) {
		return true
	}
	edit.Working(reason, message)
	return false
}

// progress says what each container that is under way waits for.
func (p *planner) progress() string {
	var parts []string
	for i := range p.status.ContainerRecreateStates {
		s := &p.status.ContainerRecreateStates[i]
		if s.Phase == v1alpha1.RecreatePending && slices.Contains(p.status.Released, s.Name) {
			s.Message = "waiting for the agent"
		}
		if !isSettled(*s) && s.Message != "" {
			parts = append(parts, s.Name+": "+s.Message)
		}
	}
	if agent := p.status.Agent; len(parts) > 0 && agent != nil && agent.Message != "" {
		parts = append(parts, "the agent reports: "+agent.Message)
	}
	return strings.Join(parts, "; ")
}

// recordRestarts notes on the pod the restart that each released container is
// about to have, and takes back those that will not happen. The agent waits for
// the note, and so needs no right to write to pods.
func (p *planner) recordRestarts() {
	if p.podGone() != "" {
		return
	}
	record, changed := pods.Requested(p.pod), false
	if record == nil {
		record = pods.RequestedRestarts{}
	}
	// An agent that has been given up does not finish its stop.
	ready := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionReady)
	abandoned := ready != nil && ready.Reason == v1alpha1.ReasonNoAgent
	for _, s := range p.status.ContainerRecreateStates {
		_, current := pods.LongRunning(p.pod, s.Name)
		if current == nil || !slices.Contains(p.status.Released, s.Name) {
			continue
		}
		// Reached is the highest count that the request can account for.
		reached, asked := current.RestartCount+1, true
		switch stop := p.stopOf(s.Name); {
		case stop != nil && stop.Error == "" && (stop.Done || !abandoned):
			reached = stop.RestartCount + 1
		case isSettled(s) || p.status.CompletionTime != nil || p.crr.DeletionTimestamp != nil:
			reached, asked = current.RestartCount, false
		case s.Phase != v1alpha1.RecreatePending:
			continue
		}
		before, highest := record[s.Name], reached
		if isOver(p.crr) {
			highest = max(reached, current.RestartCount) // A later request may have restarted it since.
		}
		after := slices.DeleteFunc(slices.Clone(before), func(count int32) bool { return count > highest })
		if asked && !slices.Contains(after, reached) {
			after = append(after, reached)
		}
		after = after[max(len(after)-maxRecordedRestarts, 0):]
		if record[s.Name], changed = after, changed || !slices.Equal(before, after); len(after) == 0 {
			delete(record, s.Name)
		}
	}
	if changed {
		p.restarts = record
	}
}
