package extendeddaemonset

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/ownership"
)

// podTemplateRecheck is how often to read a PodTemplate that Datadog's ExtendedDaemonSet owns. No watch
// reports when that PodTemplate is orphaned.
const podTemplateRecheck = 30 * time.Second

// mayWrite reports whether the workload owns a PodTemplate, or whether an ExtendedDaemonSet has orphaned it.
func (p *planner) mayWrite(template *corev1.PodTemplate) bool {
	_, marked := template.Annotations[v1alpha1.AnnotationTemplateHash]
	return ownership.Claimable(template, p.eds) && (marked || !isOrphan(template))
}

// syncPodTemplate publishes the pod that a new node would get, as Datadog's controller does.
func (p *planner) syncPodTemplate() {
	if p.target == nil {
		return
	}
	want := &corev1.PodTemplate{
		ObjectMeta: p.dependentMeta(p.target.Spec.TemplateGeneration, labels.Set{keyDaemonPod: "true"}),
		Template:   p.target.Spec.Template,
	}
	want.Name = p.eds.Name
	switch have := p.podTemplate; {
	case have == nil:
		p.changes = append(p.changes, change{to: want})
	case isDatadogs(have):
		p.requeue.Set(p.now.Add(podTemplateRecheck))
	case !p.mayWrite(have):
		// The API server fills in the template's defaults, so compare the hash in the annotations instead.
	case isOrphan(have), !maps.Equal(have.Labels, want.Labels), !maps.Equal(have.Annotations, want.Annotations):
		to := have.DeepCopy()
		to.Labels, to.Annotations, to.Template = want.Labels, want.Annotations, want.Template
		ownership.Own(to, p.eds, ownKind)
		p.changes = append(p.changes, change{have, to})
	}
}
