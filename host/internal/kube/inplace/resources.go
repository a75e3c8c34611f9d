package inplace

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
)

var resizableNames = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// effective returns resources as the API server defaults them on a pod: a missing request equals the limit.
func effective(r corev1.ResourceRequirements) corev1.ResourceRequirements {
	r.Requests = merged(r.Limits, r.Requests)
	return r
}

// merged is overlay, but it returns under itself, even if that is nil, when there is nothing to add.
func merged(under, over corev1.ResourceList) corev1.ResourceList {
	if len(over) == 0 {
		return under
	}
	return overlay(under, over)
}

// resizable reports whether the only differences are in the amounts of CPU and memory. A resize cannot add or
// remove a request or a limit.
func resizable(from, to corev1.ResourceRequirements) bool {
	sameShape := func(a, b corev1.ResourceList) bool {
		for name, was := range a {
			is, kept := b[name]
			if !kept || was.IsZero() != is.IsZero() || (!slices.Contains(resizableNames, name) && !was.Equal(is)) {
				return false
			}
		}
		return len(a) == len(b)
	}
	return sameShape(from.Requests, to.Requests) && sameShape(from.Limits, to.Limits) &&
		equality.Semantic.DeepEqual(from.Claims, to.Claims)
}

func cpuAndMemory(r corev1.ResourceRequirements) corev1.ResourceRequirements {
	only := func(list corev1.ResourceList) corev1.ResourceList {
		list = maps.Clone(list)
		maps.DeleteFunc(list, func(name corev1.ResourceName, _ resource.Quantity) bool {
			return !slices.Contains(resizableNames, name)
		})
		return list
	}
	return corev1.ResourceRequirements{Requests: only(r.Requests), Limits: only(r.Limits)}
}

// has reports whether r has every value of want.
func has(r, want corev1.ResourceRequirements) bool {
	for _, name := range resizableNames {
		if differs(r, want, name) {
			return false
		}
	}
	return true
}

func differs(r, want corev1.ResourceRequirements, name corev1.ResourceName) bool {
	request, hasRequest := want.Requests[name]
	limit, hasLimit := want.Limits[name]
	return (hasRequest && !sameAmount(name, request, r.Requests[name])) ||
		(hasLimit && !sameAmount(name, limit, r.Limits[name]))
}

// sameAmount compares two quantities as a kubelet does. A kubelet reports memory in whole bytes, and a
// quantity such as 1.2Gi is not a whole number of bytes.
func sameAmount(name corev1.ResourceName, a, b resource.Quantity) bool {
	if name == corev1.ResourceMemory {
		return a.Value() == b.Value()
	}
	return a.Equal(b)
}

// restartsFor reports whether the node restarts the container to resize it.
func restartsFor(c *corev1.Container, want corev1.ResourceRequirements) bool {
	return slices.ContainsFunc(c.ResizePolicy, func(p corev1.ContainerResizePolicy) bool {
		return p.RestartPolicy == corev1.RestartContainer && differs(c.Resources, want, p.ResourceName)
	})
}

// guaranteed reports whether a pod is in the Guaranteed QoS class. That is the only class that a pod can enter
// or leave by a change of amounts.
func guaranteed(spec *corev1.PodSpec) bool {
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		r := effective(c.Resources)
		for _, name := range resizableNames {
			if limit := r.Limits[name]; limit.IsZero() || !limit.Equal(r.Requests[name]) {
				return false
			}
		}
	}
	return true
}
