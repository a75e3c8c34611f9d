package daemonset

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/rollout"
)

// successor is the pod that Kubernetes will make for a node.
func (s *snapshot) successor(node string) admission.Successor {
	return admission.Successor{Key: s.hash, Render: func() *corev1.Pod {
		template := s.ds.Spec.Template.DeepCopy()
		owner := metav1.NewControllerRef(s.ds, ownKind)
		// Setting this field can require permission to update the DaemonSet's finalizers.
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

// firstNodeWithOldPod returns the first node whose pod is old and not yet terminating, or "".
func firstNodeWithOldPod(members []daemon.Member) string {
	for _, m := range members {
		if len(m.Pods) > 0 && !m.Updated && m.Pods[0].DeletionTimestamp == nil {
			return m.Node.Name
		}
	}
	return ""
}

// checkTemplate returns the API server's refusal of the template, if any. It makes a dry run only while there
// are old pods to protect, and then only if the template is new, the template was refused before, or a node
// is waiting for its pod. The gate makes its own dry run before each ready pod is deleted.
func (s *snapshot) checkTemplate(stored rollout.Stored, members []daemon.Member) dryrun.Refusal {
	old := firstNodeWithOldPod(members)
	if old == "" {
		return dryrun.Refusal{}
	}
	needed := stored.NeedsDryRun(s.revisionName(s.hash)) || s.server.Refusal(s.hash).Cause != "" ||
		slices.ContainsFunc(members, func(m daemon.Member) bool { return len(m.Pods) == 0 })
	if !needed {
		return dryrun.Refusal{}
	}
	return s.server.DryRunPod(s.successor(old)).Refusal
}

// gate returns the check that a node's pod can be replaced with a pod of the template.
func (s *snapshot) gate(site daemon.Snapshot, fleet *daemon.Fleet) *admission.Gate {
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

// checkOTA returns what would leave a node without a pod if its owner upgraded now, if anything would.
// Upgrades in progress are not charged to the quotas. If they were, a full quota would withdraw every offer
// after each upgrade.
func (s *snapshot) checkOTA(a *actions, gate *admission.Gate, members []daemon.Member) rollout.Wait {
	old := firstNodeWithOldPod(members)
	if old == "" {
		return rollout.Wait{}
	}
	obstacle := gate.Admit(old)
	if obstacle == nil {
		return rollout.Wait{}
	}
	a.requeue.Set(obstacle.Retry)
	return rollout.Wait{Cause: obstacle.Cause, Reason: "no upgrade is offered, because " + obstacle.Reason}
}
