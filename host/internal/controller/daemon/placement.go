// Package daemon is what the DaemonSet and ExtendedDaemonSet controllers share: which nodes a daemon belongs
// on, the state of each node in a rollout, and how much of the budget is left. It has no client and no clock.
package daemon

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// Fit says whether a daemon's pod belongs on a node.
type Fit int

// The fits, from worst to best.
const (
	// Excluded nodes must not run the pod.
	Excluded Fit = iota
	// NoSchedule nodes keep their present pod but would not get a new pod, because they have a NoSchedule taint
	// that the template does not tolerate.
	NoSchedule
	// Eligible nodes should run the pod.
	Eligible
)

// Placement decides which nodes the pods of one template belong on. Like
// Kubernetes' own DaemonSet controller, it leaves capacity to the scheduler.
type Placement struct {
	selector    labels.Selector
	affinity    nodeaffinity.RequiredNodeAffinity
	nodeName    string
	tolerations []corev1.Toleration
}

// NewPlacement parses a template's node constraints. The selector, if not nil, narrows the nodes further.
func NewPlacement(spec *corev1.PodSpec, selector *metav1.LabelSelector) (*Placement, error) {
	p := &Placement{
		selector:    labels.Everything(),
		affinity:    nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity),
		nodeName:    spec.NodeName,
		tolerations: Tolerations(spec),
	}
	if selector != nil {
		var err error
		p.selector, err = metav1.LabelSelectorAsSelector(selector)
		if err != nil {
			return nil, fmt.Errorf("selector: %w", err)
		}
	}
	if required := requiredAffinity(spec); required != nil {
		if _, err := nodeaffinity.NewNodeSelector(required); err != nil {
			return nil, fmt.Errorf("required node affinity: %w", err)
		}
	}
	return p, nil
}

// Fit says whether the template's pod belongs on a node.
func (p *Placement) Fit(node *corev1.Node) Fit {
	if (p.nodeName != "" && p.nodeName != node.Name) || !p.selector.Matches(labels.Set(node.Labels)) {
		return Excluded
	}
	// NewPlacement has refused the terms that could cause an error.
	if matches, _ := p.affinity.Match(node); !matches {
		return Excluded
	}
	fit := Eligible
	for i := range node.Spec.Taints {
		taint := &node.Spec.Taints[i]
		switch {
		// The last argument enables the operators Lt and Gt. A cluster that has admitted them also honours
		// them.
		case scheduling.TolerationsTolerateTaint(klog.Logger{}, p.tolerations, taint, true):
		case taint.Effect == corev1.TaintEffectNoExecute:
			return Excluded
		case taint.Effect == corev1.TaintEffectNoSchedule:
			fit = NoSchedule
		}
	}
	return fit
}

// Tolerations returns a template's tolerations plus the ones that Kubernetes gives every daemon's pod, so
// that the pod stays on an unhealthy node and starts on a cordoned node.
func Tolerations(spec *corev1.PodSpec) []corev1.Toleration {
	list := slices.Clone(spec.Tolerations)
	add := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			list = Tolerate(list, key, effect)
		}
	}
	add(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	add(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if spec.HostNetwork {
		add(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	return list
}

// Tolerate returns the list with a toleration for a taint that has no time limit. It may modify the list.
func Tolerate(list []corev1.Toleration, key string, effect corev1.TaintEffect) []corev1.Toleration {
	toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
	list = slices.DeleteFunc(list, func(t corev1.Toleration) bool { return t.MatchToleration(&toleration) })
	return append(list, toleration)
}

func requiredAffinity(spec *corev1.PodSpec) *corev1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}
