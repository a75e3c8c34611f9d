package uniteddeployment

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
)

// baseline returns the revision that adopted workloads and pods are on, or nothing if they all match the
// spec.
func (p *planner) baseline() string {
	var labels []string
	for _, w := range p.workloads {
		if p.subset(subsetOf(w)) != nil && !p.runs[w.GetUID()].spec {
			labels = append(labels, revisionOf(w))
		}
	}
	for _, subset := range p.emptySubsets() {
		if left := p.leftovers[subset]; p.inheritsPods(subset) && !left.spec.all {
			labels = append(labels, slices.DeleteFunc(left.podRevisions(), func(label string) bool {
				return left.spec.some && label == left.spec.podRevision
			})...)
		}
	}
	if len(labels) == 0 {
		return ""
	}
	return cmp.Or(cmp.Or(labels...), unlabelledRevision)
}

// unlabelledRevision stands for the template of adopted workloads that name no revision.
const unlabelledRevision = "adopted"

// start sets the next workload of a member that has no workload, and returns its revision. held says that
// the new set adopts pods that it would restart, so its partition must hold them until the strategies
// select the subset.
func (p *planner) start(m *member, open bool) (to namedRevision, held bool, err error) {
	to = p.startingRevision(m, open)
	var match podMatch
	if left := p.leftovers[m.Name]; left != nil {
		if p.inheritsPods(m.Name) && left.spec.some {
			to = p.lookup(p.revision.Name)
		}
		switch {
		case to.name == p.revision.Name && !p.superseded:
			match = left.spec
		case to.name == p.stable.name:
			match = left.stable
		}
	}
	m.next, err = p.createOver(match, m.Subset, to)
	return to, p.inheritsPods(m.Name) && !match.all, err
}

// labelPods gives the subset's label to pods whose adopted template lacks that label.
func (p *planner) labelPods(m *member) {
	for _, pod := range m.pods {
		// Reserve mode labels pods too, and a pod gets only one write in a reconcile.
		pending := func(c change) bool { return c.from.GetUID() == pod.UID }
		if m.factsOf(pod).subset == "" && (!reserving(&p.ud.Spec) || !slices.ContainsFunc(p.updates, pending)) {
			p.labelPod(pod, v1alpha1.LabelSubsetName, m.Name)
		}
	}
}

func (p *planner) labelPod(pod *corev1.Pod, key, value string) {
	labelled := pod.DeepCopy()
	setLabel(labelled, key, value)
	p.updates = append(p.updates, change{pod, labelled})
}
