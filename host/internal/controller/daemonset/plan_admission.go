package daemonset

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/rollout"
)

// successor is the pod that Kubernetes will make for a node.
func (s *snapshot) successor(node string) admission.Successor {
	return admission.Successor{Key: s.hash, Render: func() *corev1.Pod {
		template := s.ds.Spec.Template.DeepCopy()
		owner := metav1.NewControllerRef(s.ds, ownKind)
		// That can take a right to the DaemonSet's finalizers.
		owner.BlockOwnerDeletion = nil
		pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: s.ds.Namespace, Name: s.revisionName(s.hash), GenerateName: s.ds.Name + "-",
			Labels:      labels.Merge(template.Labels, labels.Set{appsv1.DefaultDaemonSetUniqueLabelKey: s.hash}),
			Annotations: template.Annotations, Finalizers: template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*owner},
		}}
		if s.generation != "" {
			pod.Labels[labelTemplateGeneration] = s.generation
		}
		pod.Spec.Tolerations = daemon.Tolerations(&pod.Spec)
		daemon.Pin(&pod.Spec, node)
		return pod
	}}
}

// firstOld names a node that has an old pod to lose, if there is one.
func firstOld(members []daemon.Member) string {
	for _, m := range members {
		if len(m.Pods) > 0 && !m.Updated && m.Pods[0].DeletionTimestamp == nil {
			return m.Node.Name
		}
	}
	return ""
}

// checkTemplate returns what keeps the API server from accepting the template, while there
// are old pods to lose. It asks if the template is new or was refused, or if a node is waiting
// for its pod. The gate asks before each ready pod goes.
func (s *snapshot) checkTemplate(stored rollout.Stored, members []daemon.Member) dryrun.Refusal {
	old := firstOld(members)
	if old == "" {
		return dryrun.Refusal{}
	}
	needed := stored.NeedsDryRun(s.revisionName(s.hash)) || s.server.Refusal(s.hash).Cause != "" ||
		slices.ContainsFunc(members, func(m daemon.Member) bool { return len(m.Pods) == 0 })
	if !needed {
		return dryrun.Refusal{}
	}
	return s.server.Ask(s.successor(old)).Refusal
}

// gate says which nodes can be given the template's pod in place of theirs.
func (s *snapshot) gate(site daemon.Site, fleet *daemon.Fleet) *admission.Gate {
	gate := &admission.Gate{Server: s.server, Now: s.now, Quotas: s.quotas, Pods: s.pods}
	gate.Replacement = func(node string) *admission.Replacement {
		r := &admission.Replacement{Next: s.successor(node)}
		if own := fleet.Member(node).Pods; len(own) > 0 {
			r.Old, r.Template = own[0], s.specs[site.RevisionOf(own[0])]
		}
		return r
	}
	return gate
}

// checkOTA says why the owner of a node would lose the pod by upgrading now, if that is so.
// Upgrades that are under way are not charged, or a full quota would hold after each.
func (s *snapshot) checkOTA(a *actions, gate *admission.Gate, members []daemon.Member) rollout.Wait {
	old := firstOld(members)
	if old == "" {
		return rollout.Wait{}
	}
	obstacle := gate.Admit(old)
	if obstacle == nil {
		return rollout.Wait{}
	}
	a.alarm.Set(obstacle.Retry)
	return rollout.Wait{Cause: obstacle.Cause, Reason: "no upgrade is offered, as " + obstacle.Reason}
}

// offer returns the status and reason of an old pod's condition PodNeedUpgrade. Was is nil
// unless the pod has the condition for this template.
func offer(was *corev1.PodCondition, obstacle v1alpha1.RolloutCause) (corev1.ConditionStatus, string) {
	switch {
	case obstacle == "":
		return corev1.ConditionTrue, ""
	// A request that fails once must not cost two writes for each pod.
	case obstacle == v1alpha1.CauseDryRunFailed && was != nil:
		return was.Status, was.Reason
	}
	return corev1.ConditionUnknown, string(obstacle)
}
