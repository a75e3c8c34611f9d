package extendeddaemonset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// waitsToTakeOver reports whether the whole plan must wait, and if so says why in status.
//
// Nothing is adopted until the API server has accepted the spec, because a user who deleted an invalid workload
// would lose the pods with it. The first rollout also waits for every pod that the workload is to adopt, because
// those pods decide the stable revision. A later rollout only leaves the nodes of such pods alone.
func (p *planner) waitsToTakeOver() bool {
	first := p.eds.Status.Rollout == nil
	adopts := first && slices.ContainsFunc(p.podsToAdopt, func(pod *corev1.Pod) bool { return isOrphan(pod) }) ||
		slices.ContainsFunc(p.snapshot.ownershipChanges.Adopt, func(o client.Object) bool { return isOrphan(o) })
	switch {
	case adopts && p.specRefusal.Invalid() != "":
		p.reportInvalid(errors.New(p.specRefusal.Cause))
	case first && p.specRefusal.Invalid() == "" && slices.ContainsFunc(p.datadogPods, pods.IsActive):
		p.edit().Stall(v1alpha1.ReasonOwnedByDatadog, p.datadogMessage())
		p.reportCondition(v1alpha1.ConditionReconcileError, v1alpha1.ReasonOwnedByDatadog, p.datadogMessage())
		p.recordEvents()
	case first && p.cannotCheckResources():
		message := fmt.Sprintf("Every pod has the resources of a missing ExtendedDaemonsetSetting, such as %s, so "+
			"Tack cannot tell whether the template needs a canary. Apply the settings with apiVersion %s",
			p.podsToAdopt[0].Labels[v1alpha1.LabelSettingName], v1alpha1.GroupVersion)
		p.edit().Stall(v1alpha1.ReasonSettingMissing, message)
		p.recordEvents()
	case !adopts || p.adoptionFailure() == "":
		return false
	case first || !status.IsInvalid(&p.status.WorkloadStatus):
		// If status has a rollout, that may be of an earlier generation, so the generation stays unobserved.
		generation := p.status.ObservedGeneration
		if first {
			generation = p.eds.Generation
		}
		status.Edit(&p.status.WorkloadStatus, generation, p.now).Summarize(status.Health{Failure: p.adoptionFailure()})
		p.recordEvents()
	}
	return true
}

// cannotCheckResources reports whether a change to the template's resources could skip a canary or a judge.
// That is so if a missing setting hides the template's resources in every pod to adopt.
func (p *planner) cannotCheckResources() bool {
	guarded := p.eds.Spec.Strategy.Canary != nil || len(p.eds.Spec.Plugins)+len(p.policyPlugins) > 0
	showsResources := func(pod *corev1.Pod) bool { return !p.namesMissingSetting(pod) }
	return guarded && len(p.podsToAdopt) > 0 && !slices.ContainsFunc(p.podsToAdopt, showsResources)
}

// adoptionFailure says why pods cannot be compared with the template now, or returns "".
func (p *planner) adoptionFailure() string {
	if cause := cmp.Or(p.specRefusal.Failure(), p.comparisonFailure.Cause); cause != "" {
		return "nothing is adopted until a dry run succeeds: " + cause
	}
	return ""
}

// adopt plans the release and the adoption of pods.
func (p *planner) adopt() {
	for _, pod := range p.podsToRelease {
		to := withoutController(pod)
		delete(to.Labels, v1alpha1.LabelManaged)
		p.adoptions = append(p.adoptions, change{pod, to})
	}
	// These pods have only lost Tack's label. The orphans among podsToAdopt are in identified.
	for _, pod := range p.podsToAdopt {
		if owner := p.ownerOf(pod); owner != nil {
			to := pod.DeepCopy()
			ownership.Own(to, owner, replicaSetKind)
			p.adoptions = append(p.adoptions, change{pod, to})
		}
	}
	p.adoptions = append(p.adoptions, p.identified...)
}

// withoutController returns a copy of a pod that has no controller.
func withoutController(pod *corev1.Pod) *corev1.Pod {
	to := pod.DeepCopy()
	to.OwnerReferences = ownership.OtherOwners(pod, &metav1.ObjectMeta{UID: controllerOf(pod)})
	return to
}

// missingSetting says which setting adopted pods are waiting for, if any are.
func (p *planner) missingSetting() string {
	var names []string
	for _, pod := range p.pods {
		if p.keepsPendingResources(pod) && pod.Labels[v1alpha1.LabelSettingName] != "" {
			names = append(names, pod.Labels[v1alpha1.LabelSettingName])
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Adopted pods keep the resources of ExtendedDaemonsetSetting %[1]s, which is missing or "+
		"invalid. Apply it with apiVersion %[2]s. To replace the pods instead, run: "+
		"kubectl label pods -n %[3]s -l %[4]s=%[1]s %[4]s-",
		slices.Min(names), v1alpha1.GroupVersion, p.eds.Namespace, v1alpha1.LabelSettingName)
}

// keepsPendingResources reports whether one of the workload's pods has yet to be compared with its setting.
func (s *snapshot) keepsPendingResources(pod *corev1.Pod) bool {
	if s.memos.originOf(pod).resources != hashPending || !isAlive(pod) {
		return false
	}
	owner := s.ownerOf(pod)
	return owner != nil && owner.usable() && owner.isTemplateOf(pod)
}
