package adoption

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/readiness"
)

// tokenVolumePrefix begins the random name of the volume with the service account's token.
const tokenVolumePrefix = "kube-api-access-"

// normalize returns a pod's spec without what says nothing about its template, and with the
// defaults that the API server gives to pods but not to templates. wanted is the spec that the
// pod is compared with.
func normalize(pod *corev1.Pod, wanted *corev1.PodSpec) *corev1.PodSpec {
	spec := pod.Spec.DeepCopy()
	// These change while a pod runs.
	spec.EphemeralContainers, spec.SchedulingGates = nil, nil
	if wanted.NodeName == "" {
		spec.NodeName = ""
	}
	// Admission derives these from priorityClassName and runtimeClassName.
	spec.Priority, spec.PreemptionPolicy, spec.Overhead = nil, nil, nil
	if spec.ServiceAccountName == "" {
		spec.ServiceAccountName = spec.DeprecatedServiceAccount
	}
	spec.DeprecatedServiceAccount = ""
	if spec.ServiceAccountName == "" {
		spec.ServiceAccountName = "default"
	}
	if spec.EnableServiceLinks == nil {
		spec.EnableServiceLinks = new(corev1.DefaultEnableServiceLinks)
	}
	spec.ReadinessGates = slices.DeleteFunc(spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return gate.ConditionType == inplace.Gate || gate.ConditionType == readiness.Gate
	})
	spec.Tolerations = slices.DeleteFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return isDefaultToleration(t) && !slices.ContainsFunc(wanted.Tolerations,
			func(own corev1.Toleration) bool { return own.Key == t.Key })
	})
	dropLimitRangeDefaults(spec, wanted, pod.Annotations[annotationLimitRanger])
	DropKruiseDefaults(spec, wanted)
	dropKruiseSidecars(spec, wanted)
	dropVolumes(spec, wanted, func(name string) bool { return strings.HasPrefix(name, tokenVolumePrefix) })
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			setPodDefaults(&containers[i], spec.HostNetwork)
		}
	}
	return spec
}

// annotationLimitRanger lists what a LimitRange has added to a pod, as in
// "LimitRanger plugin set: cpu, memory request for container app; cpu limit for init container x".
const annotationLimitRanger = "kubernetes.io/limit-ranger"

var limitRangerEntry = regexp.MustCompile(`([^:;]+) (request|limit) for (?:init )?container ([^;]+)`)

// dropLimitRangeDefaults removes the requests and limits that the annotation lists, unless wanted
// now sets them itself. The LimitRange may have changed since the pod was made.
func dropLimitRangeDefaults(spec, wanted *corev1.PodSpec, annotation string) {
	for _, entry := range limitRangerEntry.FindAllStringSubmatch(annotation, -1) {
		c, own := containerNamed(spec, entry[3]), containerNamed(wanted, entry[3])
		if c == nil || own == nil {
			continue
		}
		list, ownList := c.Resources.Requests, own.Resources.Requests
		if entry[2] == "limit" {
			list, ownList = c.Resources.Limits, own.Resources.Limits
		}
		for name := range strings.SplitSeq(strings.TrimSpace(entry[1]), ", ") {
			if _, spelledOut := ownList[corev1.ResourceName(name)]; !spelledOut {
				delete(list, corev1.ResourceName(name))
			}
		}
	}
}

// isDefaultToleration reports whether a toleration is one that admission gives to every pod.
func isDefaultToleration(t corev1.Toleration) bool {
	return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) &&
		t.Effect == corev1.TaintEffectNoExecute && t.TolerationSeconds != nil
}

// setPodDefaults gives a container the defaults that it has in a pod but not in a template.
func setPodDefaults(c *corev1.Container, hostNetwork bool) {
	for name, limit := range c.Resources.Limits {
		if _, requested := c.Resources.Requests[name]; !requested {
			if c.Resources.Requests == nil {
				c.Resources.Requests = corev1.ResourceList{}
			}
			c.Resources.Requests[name] = limit
		}
	}
	for i := range c.Ports {
		if hostNetwork && c.Ports[i].HostPort == 0 {
			c.Ports[i].HostPort = c.Ports[i].ContainerPort
		}
	}
}

// dropVolumes removes the volumes whose names match and that wanted lacks, with their mounts.
func dropVolumes(spec, wanted *corev1.PodSpec, matches func(name string) bool) {
	drops := func(name string) bool {
		return matches(name) &&
			!slices.ContainsFunc(wanted.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return drops(v.Name) })
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = slices.DeleteFunc(containers[i].VolumeMounts,
				func(m corev1.VolumeMount) bool { return drops(m.Name) })
		}
	}
}
