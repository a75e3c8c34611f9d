package faults

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// These CPU requests are only ever drawn for a node, and never for a template.
var settingCPUs, annotationCPUs = []string{"400m", "500m"}, []string{"600m", "700m"}

// cpuOverrideOf returns the CPU request that a pod got from its node's
// override, or "".
func cpuOverrideOf(pod *corev1.Pod) string {
	cpu := cpuOf(&pod.Spec.Containers[0].Resources)
	if slices.Contains(settingCPUs, cpu) || slices.Contains(annotationCPUs, cpu) {
		return cpu
	}
	return ""
}

// wantedOf returns the version that a workload asks for on a node with the
// given CPU override.
func wantedOf(workload client.Object, cpu string) string {
	spec := &templateOf(workload).Spec
	return versionWith(spec, cmp.Or(cpu, cpuOf(&spec.Containers[0].Resources)))
}

// cpusFor returns each CPU override that a node has had since the horizon. ""
// means no override.
func (c *checker) cpusFor(node string, horizon time.Time) (cpus []string) {
	if node == "" {
		return []string{""}
	}
	var states []*corev1.Node
	for _, uid := range slices.Backward(c.nodes) {
		if c.versions[uid][0].object.GetName() == node {
			more, _ := since[*corev1.Node](c.versions[uid], horizon)
			states = append(states, more...)
		}
	}
	settings, throughout := since[*v1alpha1.ExtendedDaemonsetSetting](c.settings, horizon)
	for _, state := range states {
		if text, ok := state.Annotations[annotationNodeResources]; ok {
			var resources corev1.ResourceRequirements
			must(json.Unmarshal([]byte(text), &resources))
			cpus = append(cpus, cpuOf(&resources))
			continue
		}
		for _, setting := range settings {
			cpu, zone := "", state.Labels[corev1.LabelTopologyZone]
			if setting.Spec.NodeSelector.MatchLabels[corev1.LabelTopologyZone] == zone {
				cpu = cpuOf(&setting.Spec.Containers[0].Resources)
			}
			cpus = append(cpus, cpu)
		}
		if !throughout {
			cpus = append(cpus, "")
		}
	}
	return cpus
}
