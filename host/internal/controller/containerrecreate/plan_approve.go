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
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// maxRecordedRestarts is how many requested restarts a pod remembers for each
// container. Older restarts count as crashes again.
const maxRecordedRestarts = 64

// holdOf returns the readiness hold with which a request keeps its pod out of service.
func holdOf(crr *request) readiness.Hold {
	return readiness.Hold{UserAgent: ownKind, Key: crr.Namespace + "/" + crr.Name}
}

// approveContainers asks the strategies which containers to restart, and hands them to the agent once the pod
// is drained. The drain does not begin until a container is selected, so a plugin that holds or fails takes
// no pod out of service.
func (p *planner) approveContainers(ctx context.Context) error {
	decider := p.engine.Begin(ctx, strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind, NamespacedName: client.ObjectKeyFromObject(p.crr)},
		UID: p.crr.UID, Now: p.now, Plugins: p.crr.Spec.Plugins, PolicyPlugins: p.policyPlugins,
		Status: &v1alpha1.WorkloadStatus{Conditions: p.crr.Status.Conditions, Plugins: p.crr.Status.Plugins},
	})
	items := p.items()
	choice, err := decider.Select(ctx, strategy.Selection{
		Purpose: abi.PurposeRecreate, Items: items, Budget: len(items),
	})
	if err != nil {
		return err
	}
	outcome := decider.Outcome(nil)
	edit := p.edit()
	strategyReady := outcome.Condition.Status == metav1.ConditionTrue
	edit.Set(outcome.Condition.Type, strategyReady, outcome.Condition.Reason, outcome.Condition.Message)
	p.requeue.Set(outcome.Requeue.At())
	if !outcome.PolicyFails && p.hasUnfixableSettings(outcome.Condition) {
		p.fail(v1alpha1.ReasonRefused, outcome.Condition.Message+" That takes a new request.")
		return nil
	}

	p.status.ProgressTime = cmp.Or(p.status.ProgressTime, p.timestamp())
	selected := len(choice.Items) > 0
	if selected && !p.drainHasBegun() && len(p.status.Released) == 0 {
		// The agent's last answer may be from before a long wait, so check it before the pod is drained.
		p.probeAgent()
		if p.completed() {
			return nil
		}
		if !p.hasAnswer() {
			p.awaitAgent()
			return nil
		}
	}
	if selected || p.status.DrainTime != nil {
		drained := p.drain()
		if !drained {
			return nil
		}
	}
	// The plugins' state is stored only now, together with the selection that it belongs to.
	p.status.Plugins = outcome.Plugins
	for _, item := range choice.Items {
		p.status.Released = append(p.status.Released, item.Name)
	}
	p.noteProgress()

	switch progress := p.progress(); {
	case progress != "":
		edit.Working(v1alpha1.ReasonRecreating, progress)
	case strategyReady:
		edit.Working(string(v1alpha1.RolloutHolding), cmp.Or(choice.Reason, "waiting for the plugins"))
		// While the pod is in service, a plugin may wait without limit, such as for a maintenance window.
		if !p.drainHasBegun() {
			p.status.ProgressTime = nil
		}
	default:
		edit.Working(string(v1alpha1.RolloutHolding), cmp.Or(choice.Reason, outcome.Condition.Message))
	}
	return nil
}

// hasUnfixableSettings reports whether a plugin rejected its settings before any container was approved, and
// no plugin falls back to the built-in. A request's settings cannot be edited, so the request would wait for
// ever, and so would the requests queued behind it.
func (p *planner) hasUnfixableSettings(strategyReady metav1.Condition) bool {
	fallsBack := func(r v1alpha1.PluginReference) bool { return r.OnFailure == v1alpha1.FailureUseBuiltin }
	return strategyReady.Reason == v1alpha1.ReasonInvalidSettings && len(p.status.Released) == 0 &&
		!slices.ContainsFunc(p.crr.Spec.Plugins, fallsBack)
}

// items describes the containers to the strategies. Under orderedRecreate, only the first container without a
// result can be a candidate.
func (p *planner) items() []abi.Item {
	all := make([]abi.Item, len(p.status.ContainerRecreateStates))
	requested := pods.Requested(p.pod)
	hasTurn := true
	for i, s := range p.status.ContainerRecreateStates {
		underWay := s.Phase == v1alpha1.RecreateRecreating || p.awaitsStop(s)
		item := items.New(s.Name, p.pod, p.node)
		item.Ordinal = i
		item.Candidate = hasTurn && s.Phase == v1alpha1.RecreatePending && !underWay
		item.Terminating = underWay
		item.Updated = s.Phase == v1alpha1.RecreateSucceeded
		hasTurn = hasTurn && (hasResult(s) || !p.crr.Spec.Strategy.OrderedRecreate)
		if _, current := pods.LongRunning(p.pod, s.Name); current != nil {
			item.Ready = current.Ready && !underWay
			item.Restarts = int(current.RestartCount)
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

// drain keeps the pod unready if the request asks for that, and reports whether containers may be stopped.
// The drain period starts once the pod has the readiness hold and is unready.
func (p *planner) drain() bool {
	period := p.crr.Spec.Strategy.UnreadyGracePeriodSeconds
	if period == nil {
		return true
	}
	edit := p.edit()
	gated := readiness.HasGate(p.pod)
	// The finalizer must be stored first, because only the finalizer guarantees that the hold is removed.
	if gated && slices.Contains(p.crr.Finalizers, v1alpha1.FinalizerRecreateUnready) {
		p.hold = addHold
	}
	reason := v1alpha1.ReasonDraining
	message := fmt.Sprintf("the pod is held unready for %d s before the first stop", *period)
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
		if serving || (gated && !p.podHasHold()) {
			edit.Working(reason, "taking the pod out of service")
			return false
		}
		p.status.DrainTime = new(metav1.NewMicroTime(p.now))
		edit.Set(v1alpha1.ConditionPreRecreateGrace, true, reason, message)
	}
	// Between two reconciles, the controller of a new pod may have opened the gate despite the hold and closed
	// it again. The pod was then briefly in service, so the period starts again.
	began := p.status.DrainTime.Time
	gate := pods.Condition(p.pod, readiness.Gate)
	if gate != nil && gate.LastTransitionTime.After(began) && len(p.status.Released) == 0 {
		began = gate.LastTransitionTime.Time
	}
	drained := p.requeue.Due(began.Add(seconds(*period)), p.now)
	if !drained {
		edit.Working(reason, message)
	}
	return drained
}

// progress says what each container in progress is waiting for. It also sets the message of approved
// containers that the agent has not begun to stop.
func (p *planner) progress() string {
	var parts []string
	for i := range p.status.ContainerRecreateStates {
		s := &p.status.ContainerRecreateStates[i]
		if p.awaitsStop(*s) {
			s.Message = "waiting for the agent"
		}
		if !hasResult(*s) && s.Message != "" {
			parts = append(parts, s.Name+": "+s.Message)
		}
	}
	if agent := p.status.Agent; len(parts) > 0 && agent != nil && agent.Message != "" {
		parts = append(parts, "the agent reports: "+agent.Message)
	}
	return strings.Join(parts, "; ")
}

// recordRestarts records on the pod the restart count that each approved container is about to reach, so that
// the restart is not mistaken for a crash. It also removes the counts of restarts that will not happen. The
// agent waits for this record, and so needs no permission to write to pods.
func (p *planner) recordRestarts() {
	if p.podGone() != "" {
		return
	}
	record := pods.Requested(p.pod)
	if record == nil {
		record = pods.RequestedRestarts{}
	}
	// Once the request has failed for lack of an agent, the agent does not finish a stop that it has begun.
	ready := meta.FindStatusCondition(p.status.Conditions, v1alpha1.ConditionReady)
	abandoned := ready != nil && ready.Reason == v1alpha1.ReasonNoAgent
	for _, s := range p.status.ContainerRecreateStates {
		_, current := pods.LongRunning(p.pod, s.Name)
		if current == nil || !slices.Contains(p.status.Released, s.Name) {
			continue
		}
		// reached is the highest restart count that this request can account for. restarts says whether the
		// container has restarted, or will restart, because of this request.
		reached, restarts := current.RestartCount+1, true
		switch stop := pods.StopOf(p.crr, s.Name); {
		case stop != nil && stop.Error == "" && (stop.Done || !abandoned):
			reached = stop.RestartCount + 1
		case hasResult(s) || p.completed() || p.crr.DeletionTimestamp != nil:
			reached, restarts = current.RestartCount, false
		case s.Phase != v1alpha1.RecreatePending:
			continue
		}
		highest := reached
		if isOver(p.crr) {
			highest = max(reached, current.RestartCount) // A later request may have restarted the container since.
		}
		counts := slices.DeleteFunc(slices.Clone(record[s.Name]), func(count int32) bool { return count > highest })
		if restarts && !slices.Contains(counts, reached) {
			counts = append(counts, reached)
		}
		counts = counts[max(len(counts)-maxRecordedRestarts, 0):]
		if !slices.Equal(record[s.Name], counts) {
			p.restarts = record
		}
		record[s.Name] = counts
		if len(counts) == 0 {
			delete(record, s.Name)
		}
	}
}
