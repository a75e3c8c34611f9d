package inplace

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
)

var resizableNames = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

// effective returns resources as a pod has them: a limit stands in for a missing
// request.
func effective(r corev1.ResourceRequirements) corev1.ResourceRequirements {
	r.Requests = merged(r.Limits, r.Requests)
	return r
}

func merged(under, over corev1.ResourceList) corev1.ResourceList {
	if len(over) == 0 {
		return under
	}
	list := corev1.ResourceList{}
	maps.Copy(list, under)
	maps.Copy(list, over)
	return list
}

// resizable reports whether at most existing values of CPU and memory differ.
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
	return (hasRequest && !alike(name, request, r.Requests[name])) || (hasLimit && !alike(name, limit, r.Limits[name]))
}

// alike compares as a node does. It reports memory in whole bytes, which 1.2Gi is not.
func alike(name corev1.ResourceName, a, b resource.Quantity) bool {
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

// guaranteed reports whether the containers put a pod in that QoS class, which is
// the only one that a change of existing values can enter or leave.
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
