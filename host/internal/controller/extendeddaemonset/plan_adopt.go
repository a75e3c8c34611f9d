package extendeddaemonset

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/status"
)

// waitsToTakeOver reports whether the whole plan must wait, and if so says why in status.
//
// Nothing is adopted until the API server has accepted the spec: whoever deleted an invalid
// workload would lose the pods with it. A first rollout also waits for every pod that it is to
// adopt, as those decide its stable revision. A later one only leaves their nodes alone.
func (p *planner) waitsToTakeOver() bool {
	first := p.eds.Status.Rollout == nil
	adopts := (first && len(p.orphans()) > 0) ||
		slices.ContainsFunc(p.snapshot.handovers.Adopt, func(o client.Object) bool { return controllerOf(o) == "" })
	switch {
	case adopts && p.refusal.Invalid() != "":
		p.reportInvalid(errors.New(p.refusal.Cause))
	case first && p.refusal.Invalid() == "" && slices.ContainsFunc(p.datadogPods, pods.IsActive):
		p.edit().Stall(v1alpha1.ReasonOwnedByDatadog, p.datadogMessage())
		p.flag(v1alpha1.ConditionReconcileError, v1alpha1.ReasonOwnedByDatadog, p.datadogMessage())
		p.announce()
	case !adopts || p.adoptionFailure() == "":
		return false
	case first:
		p.edit().Summarize(status.Health{Failure: p.adoptionFailure()})
		p.announce()
	case !status.IsInvalid(&p.status.WorkloadStatus):
		// The generation stays unobserved, as the rollout in status may be of an earlier one.
		editor := status.Edit(&p.status.WorkloadStatus, p.status.ObservedGeneration, p.now)
		editor.Summarize(status.Health{Failure: p.adoptionFailure()})
		p.announce()
	}
	return true
}

// adoptionFailure says why pods cannot be compared with the template just now, if they cannot.
func (p *planner) adoptionFailure() string {
	for _, cause := range []string{p.refusal.Failure(), p.comparisonFailure.Cause} {
		if cause != "" {
			return "nothing is adopted until a dry run succeeds: " + cause
		}
	}
	return ""
}

// adopt takes in the strays, records the verdicts and lets the outcasts go.
func (p *planner) adopt() {
	for _, pod := range p.outcasts {
		to := pod.DeepCopy()
		dropController(to)
		delete(to.Labels, v1alpha1.LabelManaged)
		p.adoptions = append(p.adoptions, change{pod, to})
	}
	for _, pod := range p.strays {
		if owner := p.ownerOf(pod); owner != nil {
			to := pod.DeepCopy()
			ownership.Own(to, owner, replicaSetKind)
			p.adoptions = append(p.adoptions, change{pod, to})
		}
	}
	for _, v := range p.verdicts {
		p.adoptions = append(p.adoptions, change{v.pod, v.adopted(v.pod, p.latest)})
	}
}

func dropController(pod *corev1.Pod) {
	uid := controllerOf(pod)
	pod.OwnerReferences = slices.DeleteFunc(pod.OwnerReferences,
		func(r metav1.OwnerReference) bool { return r.UID == uid })
}

// missingSetting says which setting adopted pods are waiting for, if any are.
func (p *planner) missingSetting() string {
	var names []string
	for _, pod := range p.pods {
		if name := pod.Labels[v1alpha1.LabelSettingName]; name != "" && p.keepsPendingResources(pod) {
			names = append(names, name)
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

// keepsPendingResources reports whether a pod of its own has yet to be compared with its setting.
func (s *snapshot) keepsPendingResources(pod *corev1.Pod) bool {
	if !hasPendingResources(pod) || pod.DeletionTimestamp != nil {
		return false
	}
	owner := s.ownerOf(pod)
	return owner != nil && owner.usable() && owner.made(pod)
}
