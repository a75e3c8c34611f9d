package rolloutgroup

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/podtemplate"
)

// successor is the pod of that name that Kubernetes would make now.
func (set *statefulSet) successor(name string) admission.Successor {
	return admission.Successor{Key: set.Status.UpdateRevision, Render: func() *corev1.Pod {
		template := set.Spec.Template.DeepCopy()
		owner := metav1.NewControllerRef(set, setKind)
		// Setting this field can require permission to update the set's finalizers.
		owner.BlockOwnerDeletion = nil
		pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, Name: name, GenerateName: set.Name + "-",
			Labels: labels.Merge(template.Labels, labels.Set{
				appsv1.ControllerRevisionHashLabelKey: set.Status.UpdateRevision,
				appsv1.StatefulSetPodNameLabel:        name, appsv1.PodIndexLabel: name[len(set.Name)+1:],
			}),
			Annotations: template.Annotations, Finalizers: template.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*owner},
		}}
		pod.Spec.Hostname, pod.Spec.Subdomain = name, set.Spec.ServiceName
		for _, claim := range slices.Backward(set.Spec.VolumeClaimTemplates) {
			podtemplate.MountClaim(&pod.Spec, claim.Name, claim.Name+"-"+name)
		}
		return pod
	}}
}

// checkTemplates returns the API server's refusal of a set's template, if any. It makes a dry run only for a
// set that has old pods to protect, and then only if the revision is new or was refused before. The gate
// makes its own dry runs before ready pods are taken.
func (p *planner) checkTemplates(revision string) dryrun.Refusal {
	for _, set := range p.sets {
		old := slices.IndexFunc(set.pods, func(pod *corev1.Pod) bool {
			return !set.isUpdated(pod) && pods.IsActive(pod) && len(pod.Name) > len(set.Name)
		})
		needed := p.stored.NeedsDryRun(revision) || p.server.Refusal(set.Status.UpdateRevision).Cause != ""
		if old < 0 || !needed {
			continue
		}
		if refusal := p.server.DryRunPod(set.successor(set.pods[old].Name)).Refusal; refusal.Cause != "" {
			return refusal
		}
	}
	return dryrun.Refusal{}
}

// gate returns the check that a member's pod can be replaced. It already counts against the quotas the pods
// that Kubernetes is about to create.
func (p *planner) gate() *admission.Gate {
	gate := &admission.Gate{Server: p.server, Now: p.now, Quotas: p.quotas, Pods: p.pods}
	gate.Replacement = func(name string) *admission.Replacement {
		m := p.byName[name]
		r := &admission.Replacement{Old: m.pod, Next: m.set.successor(name), Trusting: true}
		e := entry(p.content(p.strategies.Stable()), m.set.Name)
		if m.pod != nil && e != nil && e.Template != nil && e.Revision == revisionOf(m.pod) {
			r.Template = &e.Template.Spec
		}
		return r
	}
	for _, m := range p.members {
		if m.item.Terminating || m.pod == nil {
			gate.Charge(m.item.Name)
		}
	}
	return gate
}
