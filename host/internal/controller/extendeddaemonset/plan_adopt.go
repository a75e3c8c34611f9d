package extendeddaemonset

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/ownership"
)

// adopt takes in the strays and lets the outcasts go. A stray that was made from
// one of the templates is marked so, and is then not replaced.
func (p *planner) adopt() {
	for _, pod := range p.outcasts {
		to := pod.DeepCopy()
		to.OwnerReferences = slices.DeleteFunc(to.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == controllerOf(pod) })
		delete(to.Labels, v1alpha1.LabelManaged)
		p.adoptions = append(p.adoptions, change{pod, to})
	}
	if len(p.strays) == 0 {
		return
	}
	makers := map[string]*replicaSet{}
	for _, set := range append(slices.Clone(p.replicaSets), p.latest) {
		for _, hash := range append(hashes(&set.Spec.Template), set.Spec.TemplateGeneration) {
			if set.usable() {
				makers[hash] = set
			}
		}
	}
	for _, pod := range p.strays {
		to, maker := pod.DeepCopy(), makers[pod.Annotations[v1alpha1.AnnotationTemplateHash]]
		p.adoptions = append(p.adoptions, change{pod, to})
		if owner := p.ownerOf(pod); owner != nil {
			ownership.Own(to, owner, replicaSetKind)
			continue
		}
		if cmp.Or(maker, p.latest).putOn(to); maker == nil {
			continue
		}
		to.Annotations[v1alpha1.AnnotationTemplateHash] = maker.Spec.TemplateGeneration
		if node := p.node(daemon.NodeOf(pod)); node != nil {
			if v := p.variant(maker, node); v.hash != "" && v.shownBy(pod) {
				v.putOn(to)
			}
		}
	}
}
