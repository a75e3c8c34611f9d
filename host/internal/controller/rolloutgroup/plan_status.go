package rolloutgroup

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/disruption"
	"tack.dev/tack/host/internal/kube/nodes"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout"
)

// findUnfit returns why Tack cannot steer the selected sets, as a condition's reason and a message with the
// fix. The reason is empty if Tack can.
func (s *snapshot) findUnfit() (reason, message string) {
	switch {
	case len(s.sets) == 0:
		return v1alpha1.ReasonNoSets, fmt.Sprintf("no StatefulSet of apps/v1 in this namespace matches %s; "+
			"spec.selector must match the labels of the sets themselves, not those of their pods", s.selector)
	case len(s.sets) > v1alpha1.MaxGroupSets:
		return v1alpha1.ReasonUnfitSet, fmt.Sprintf("spec.selector matches %d StatefulSets, over the limit of %d; "+
			"narrow it", len(s.sets), v1alpha1.MaxGroupSets)
	}
	for _, set := range s.sets {
		if owner := metav1.GetControllerOfNoCopy(set); owner != nil {
			return v1alpha1.ReasonUnfitSet, fmt.Sprintf("StatefulSet %s is controlled by %s %s, which may replace "+
				"its pods too; leave the set out of spec.selector", set.Name, owner.Kind, owner.Name)
		}
		for _, rival := range slices.Sorted(maps.Keys(s.rivals)) {
			if s.rivals[rival].Matches(labels.Set(set.Labels)) {
				return v1alpha1.ReasonUnfitSet, fmt.Sprintf("StatefulSet %s is also in RolloutGroup %s; "+
					"narrow the selector of one group", set.Name, rival)
			}
		}
		if kind := set.Spec.UpdateStrategy.Type; kind != appsv1.OnDeleteStatefulSetStrategyType {
			return v1alpha1.ReasonUnfitSet, fmt.Sprintf("StatefulSet %s has spec.updateStrategy.type %s, so "+
				"Kubernetes updates its pods itself; set it to OnDelete", set.Name, kind)
		}
	}
	return "", ""
}

// reportUnfit stalls the group. It keeps the rollout as it is, so that an abort outlasts the mistake.
func (p *planner) reportUnfit(reason, message string) {
	p.describeSets()
	status.HaltWith(func(e status.Editor) {
		e.Stall(reason, "No pod is updated, as "+message)
		e.RecordDrains(p.stopDrains())
	}, &p.status.WorkloadStatus, p.group, errors.New(message), p.now)
	p.events = status.Changes(&p.group.Status.WorkloadStatus, &p.status.WorkloadStatus)
}

// stopDrains stands in for the strategies' say in drains while no rollout can be planned. An evicted pod could
// then return on a template that no judge has seen.
func (p *planner) stopDrains() disruption.Report {
	if !p.budgets.Governs() {
		p.budgets.StopGoverning()
		return disruption.Report{}
	}
	draining := 0
	for _, pod := range p.pods {
		if node := p.nodes[pod.Spec.NodeName]; node != nil && nodes.IsDraining(node) && pods.IsReady(pod) {
			draining++
		}
	}
	return p.budgets.Close(draining)
}

// reportWait says that the group is about to take up a change. The rest of the status, and with it the
// generations, still describes the sets as they were.
func (p *planner) reportWait(message string) {
	status.Edit(&p.status.WorkloadStatus, p.status.ObservedGeneration, p.now).Wait(message)
}

// findPodWait names a pod that is slow to become available, and says why.
func (p *planner) findPodWait() rollout.Wait {
	for _, m := range p.members {
		var why string
		switch {
		case m.item.Available:
		case m.pod == nil:
			why = "does not exist yet; if that lasts, see the events of StatefulSet " + m.set.Name
		case pods.IsLate(m.pod, p.now, &p.requeue):
			why = pods.WhyUnready(m.pod)
		}
		if why != "" {
			return rollout.Wait{Cause: v1alpha1.CauseUpdating, Reason: "pod " + m.item.Name + " " + why}
		}
	}
	return rollout.Wait{}
}

// planStatus fills in the status of a full plan.
func (p *planner) planStatus(podWait rollout.Wait, drains disruption.Report) {
	outcome := p.strategies.Outcome(nil)
	p.revision.Mark(outcome.Record)
	p.requeue.Set(outcome.Requeue.At())
	p.status.CollisionCount = p.revision.Collisions
	p.describeSets()

	health, unavailable := status.Health{Obstacle: podWait.Reason}, 0
	for _, sh := range p.shares {
		unavailable += sh.unavailable
	}
	if unavailable > 0 {
		health.Waiting = fmt.Sprintf("waiting for %d of %d to become available", unavailable, p.status.Replicas)
	}
	p.performs = controller.Performs(p.group, outcome.Rollout)
	if len(p.takes) > 0 || p.budgets.Writes() || p.performs {
		health.Failure = p.failure
	}
	edit := status.Edit(&p.status.WorkloadStatus, p.group.Generation, p.now)
	edit.Record(outcome, health)
	edit.RecordDrains(drains)
	p.events = status.ChangesWithoutRollback(&p.group.Status.WorkloadStatus, &p.status.WorkloadStatus,
		"restore the sets' templates, as with tack rollout undo")
}

// describeSets fills in the sets and their counts.
func (p *planner) describeSets() {
	s := p.status
	s.Sets, s.GroupCounts, s.LabelSelector = nil, v1alpha1.GroupCounts{}, ""
	if p.podSelector != nil {
		s.LabelSelector = p.podSelector.String()
	}
	for _, set := range p.sets {
		counts := set.count()
		s.Replicas += counts.Replicas
		s.ReadyReplicas += counts.ReadyReplicas
		s.UpdatedReplicas += counts.UpdatedReplicas
		s.Sets = append(s.Sets, v1alpha1.GroupSetStatus{
			Name: set.Name, UID: set.UID, ObservedGeneration: set.Generation,
			UpdateRevision: set.Status.UpdateRevision, GroupCounts: counts,
		})
	}
}

// onlyProgress reports whether two statuses differ only in counts and progress messages. No later reconcile
// relies on those, so such a change need not be stored at once.
func onlyProgress(a, b *v1alpha1.RolloutGroupStatus) bool {
	withoutProgress := func(s *v1alpha1.RolloutGroupStatus) *v1alpha1.RolloutGroupStatus {
		s = s.DeepCopy()
		s.GroupCounts = v1alpha1.GroupCounts{}
		for i := range s.Sets {
			s.Sets[i].GroupCounts = v1alpha1.GroupCounts{}
		}
		status.ClearProgress(&s.WorkloadStatus)
		return s
	}
	return equality.Semantic.DeepEqual(withoutProgress(a), withoutProgress(b))
}
