package scenario

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/simulation/loop"
)

// markPods applies PodLabels and PodAnnotations to the existing pods, and to the pods that replace them.
func (p *play) markPods() {
	if len(p.PodLabels)+len(p.PodAnnotations) == 0 {
		return
	}
	store := p.cluster.Store
	mark := func(key client.ObjectKey) {
		pod := apiserver.Get[*corev1.Pod](store, key)
		if pod == nil {
			return
		}
		moreLabels := labels.Merge(p.PodLabels[pod.Spec.NodeName], p.PodLabels[pod.Name])
		moreAnnotations := labels.Merge(p.PodAnnotations[pod.Spec.NodeName], p.PodAnnotations[pod.Name])
		if len(moreLabels)+len(moreAnnotations) > 0 {
			pod = new(*pod)
			pod.Labels = labels.Merge(pod.Labels, moreLabels)
			pod.Annotations = labels.Merge(pod.Annotations, moreAnnotations)
			store.Put(simulation.User, pod)
		}
	}
	for _, pod := range apiserver.List[*corev1.Pod](store) {
		mark(client.ObjectKeyFromObject(pod))
	}
	store.Subscribe(func(change apiserver.Change) {
		if change.Actor == kube.Scheduler {
			p.cluster.Soon(loop.Event, func() { mark(client.ObjectKeyFromObject(change.New)) })
		}
	})
}

// checkPodNames returns an error if a label, an annotation or a signal is meant for no pod.
func (p *play) checkPodNames() error {
	all := apiserver.List[*corev1.Pod](p.cluster.Store)
	known := map[string]bool{}
	for _, pod := range all {
		known[pod.Name], known[pod.Spec.NodeName] = true, true
	}
	named := map[string][]string{
		"--pod-label":      slices.Sorted(maps.Keys(p.PodLabels)),
		"--pod-annotation": slices.Sorted(maps.Keys(p.PodAnnotations)),
	}
	for _, signal := range p.PodSignals {
		if signal.Pods != "" && signal.Pods != UpdatedPods {
			named["--pod-signal"] = append(named["--pod-signal"], signal.Pods)
		}
	}
	for _, flag := range slices.Sorted(maps.Keys(named)) {
		for _, name := range named[flag] {
			if !known[name] && len(all) > 0 {
				return fmt.Errorf("%s: no pod is called %q or runs on such a node; %s", flag, name, p.exampleNames())
			}
		}
	}
	return nil
}

// exampleNames shows what the pods and nodes are called.
func (p *play) exampleNames() string {
	if all := apiserver.List[*corev1.Pod](p.cluster.Store); len(all) > 0 {
		return fmt.Sprintf("one pod is %s, on %s", all[0].Name, all[0].Spec.NodeName)
	}
	return "one node is " + apiserver.List[*corev1.Node](p.cluster.Store)[0].Name
}
