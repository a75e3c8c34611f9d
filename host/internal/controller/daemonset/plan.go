package daemonset

import (
	"cmp"
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/rollout"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/util/requeue"
)

// actions are the writes of one reconcile, in the order in which they are applied.
type actions struct {
	// record is the rollout record to store on the revision that status names. Nil means no change.
	record *rollout.Record
	// status is the next status, or nil to remove the status. The events are emitted only if status changes.
	status *v1alpha1.WorkloadStatus
	events []status.Event
	// deletes are the old pods that Kubernetes should replace.
	deletes          []*corev1.Pod
	conditionPatches []conditionPatch
	jobs             []*batchv1.Job
	// performs says that actions or their finalizer need attention.
	performs bool
	requeue  requeue.Time
}

// idle reports whether the plan leaves every pod and Job alone.
func (a *actions) idle() bool { return len(a.deletes)+len(a.conditionPatches)+len(a.jobs) == 0 }

// plan decides what one reconcile does. It has no client and no clock.
func plan(ctx context.Context, engine *strategy.Engine, s *snapshot) (*actions, error) {
	stored := s.storedStatus()
	a := &actions{status: stored.DeepCopy()}
	if !hasStrategy(s.ds, v1alpha1.DaemonSetOTA) {
		a.conditionPatches = s.removeOTAConditions()
	}
	// A DaemonSet that has opted out has no plugins, and is planned only until their actions are undone.
	if !optedIn(s.ds) && !rollout.OwesUndo(stored.Rollout) {
		a.performs = controller.Performs(s.ds, &v1alpha1.Rollout{})
		// The status is removed last, because a new manager finds the DaemonSet by its status annotation.
		if len(a.conditionPatches) == 0 {
			a.status = nil
		}
		return a, nil
	}

	c, configErr := parseConfig(s.ds)
	placement, placementErr := newPlacement(&s.ds.Spec.Template.Spec)
	if invalid := cmp.Or(configErr, placementErr); invalid != nil {
		// Tack stops updating the OTA conditions here, so they must not stay on the pods.
		a.conditionPatches = s.removeOTAConditions()
		a.events = status.Halt(a.status, s.ds, invalid, s.now)
		return a, nil
	}
	if s.hash == "" {
		s.awaitKubernetes(a)
		return a, nil
	}

	// Find the members, and count those that are unavailable or were lost.
	site := s.site()
	members, taintedNodes := s.members(site, placement)
	w := s.workload(site, stored, c)
	refusal := s.checkTemplate(w.Stored, members)
	w.DryRun = refusal
	a.requeue.Set(refusal.Retry)
	decider := engine.Begin(ctx, w)
	s.watch.Observe(site, decider.Machine)
	fleet := daemon.NewFleet(members, daemon.Rules{
		MaxUnavailable: c.budget.of(len(members)), MinReady: site.MinReady, Lost: decider.CountedLosses(),
		Memo: site.Memo,
	}, s.now, &a.requeue)
	fleet.SetDeparted(nil, s.now, &a.requeue)

	// Tell the strategies what can keep a pod from being replaced. Stranded pods are bad pods on nodes that
	// are not ready, which may need a good pod in order to recover.
	var stranded []*corev1.Pod
	step := fleet.Step()
	gate := s.gate(site, fleet)
	step.Admission, step.Delay = gate, s.explainMissingPod(a, fleet)
	if c.ota {
		step.Shortage = s.checkOTA(a, gate, members)
		s.planOTA(a, step.Shortage.Cause, taintedNodes)
	} else {
		fleet.ChargeReplacementsInProgress(gate)
		s.budgets.Policy.PodDisruptionBudgets, s.budgets.Missing = c.budgetPolicy, daemon.CountEmpty(members)
		gate.Disrupt = func(node string) *strategy.Obstacle { return s.budgets.Admit(fleet.Member(node).Pods[0]) }
		stranded = site.Stranded(decider.Machine)
	}
	// An abort only stops the rollout. It cannot roll back, because Kubernetes would recreate a deleted pod
	// from the same template.
	step.NoWayBack, step.Stranded = true, len(stranded)
	ruling, err := decider.Judge(ctx, step)
	if err != nil {
		return nil, err
	}
	progress, err := decider.Advance(ctx, step, ruling)
	if err != nil {
		return nil, err
	}
	// Deleting a pod is what updates its node.
	if progress.Rescue {
		a.deletes = stranded
	}
	for _, node := range progress.Approved {
		a.deletes = append(a.deletes, fleet.Member(node).Pods[0])
	}
	a.deletes = a.deletes[:min(len(a.deletes), daemon.MaxDeletes)]

	health := status.Health{
		Remark: cmp.Or(describeTaintedNodes(taintedNodes), fleet.Remark()), Obstacle: fleet.Obstacle(s.now, &a.requeue),
	}
	if health.Obstacle == "" && refusal.Cause == "" {
		health.Obstacle = step.Delay.Reason
	}
	s.report(a, stored, decider.Outcome(nil), fleet, health)
	return a, nil
}

// workload describes the DaemonSet to the strategies.
func (s *snapshot) workload(site daemon.Snapshot, stored *v1alpha1.WorkloadStatus, c config) strategy.Workload {
	w := strategy.Workload{
		Ref: strategy.Ref{Kind: ownKind.Kind, NamespacedName: client.ObjectKeyFromObject(s.ds)},
		UID: s.ds.UID, Now: s.now, Plugins: c.plugins, Status: stored, Stored: rollout.Load(stored, s.revisions),
		RevisionPrefix: s.revisionName(""), Pods: s.pods, PolicyPlugins: s.policyPlugins,
		Spec: rollout.Spec{
			Revision: s.revisionName(s.hash), Daemon: true, Control: c.control(), Results: s.results,
			Request:     s.ds.Annotations[v1alpha1.AnnotationRolloutRequest],
			ChangeCause: s.ds.Annotations[v1alpha1.AnnotationChangeCause],
		},
	}
	if stored.Rollout == nil {
		w.Baseline, w.Left = daemon.Baseline(s.pods, site.RevisionOf, w.Revision)
	}
	return w
}

// newPlacement ignores the NoSchedule taints of a node that is not ready. Those taints remain for a moment
// after the node recovers, and during that moment its missing pod must already count against the budget.
func newPlacement(template *corev1.PodSpec) (*daemon.Placement, error) {
	spec := *template
	spec.Tolerations = slices.Clone(spec.Tolerations)
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		spec.Tolerations = daemon.Tolerate(spec.Tolerations, key, corev1.TaintEffectNoSchedule)
	}
	return daemon.NewPlacement(&spec, nil)
}

// members returns, sorted by name, the nodes that keep their pod and the ready nodes that are about to get a
// pod. Kubernetes itself removes the pods of all other nodes. taintedNodes names the nodes that are left out
// because their old pod could not be replaced.
func (s *snapshot) members(
	site daemon.Snapshot, placement *daemon.Placement,
) (members []daemon.Member, taintedNodes []string) {
	members = make([]daemon.Member, 0, len(site.Pods))
	for _, node := range s.nodes {
		switch pods, fit := site.Pods[node.Name], placement.Fit(node); {
		case len(pods) > 0 && s.isIrreplaceable(pods[0], node, fit):
			taintedNodes = append(taintedNodes, node.Name)
		case len(pods) > 0 && fit != daemon.Excluded:
			members = append(members, daemon.Member{Node: node, Pods: pods, Updated: s.isUpdated(pods[0])})
		case fit == daemon.Eligible && nodes.IsReady(node):
			members = append(members, daemon.Member{Node: node, Approved: true})
		}
	}
	return members, taintedNodes
}
