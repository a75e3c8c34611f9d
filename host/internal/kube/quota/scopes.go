package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
)

// covers reports whether a pod is in all of a quota's scopes. A scope that Tack does not know covers no pod,
// so a quota with such a scope never blocks a rollout.
func covers(q *corev1.ResourceQuota, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(scopesOf(q), func(s scope) bool {
		matches, _ := inScope(s, pod)
		return !matches
	})
}

func scopesAreKnown(q *corev1.ResourceQuota) bool {
	return !slices.ContainsFunc(scopesOf(q), func(s scope) bool {
		_, known := inScope(s, &corev1.Pod{})
		return !known
	})
}

type scope = corev1.ScopedResourceSelectorRequirement

// inScope reports whether a pod is in a scope, and whether Tack knows the scope at all.
func inScope(s scope, pod *corev1.Pod) (matches, known bool) {
	switch s.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil, true
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil, true
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort(pod), true
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort(pod), true
	case corev1.ResourceQuotaScopePriorityClass:
		return hasPriorityClass(s, pod), true
	default:
		return false, false
	}
}

func scopesOf(q *corev1.ResourceQuota) (scopes []scope) {
	if q.Spec.ScopeSelector != nil {
		scopes = slices.Clone(q.Spec.ScopeSelector.MatchExpressions)
	}
	for _, name := range q.Spec.Scopes {
		scopes = append(scopes, scope{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	return scopes
}

func isBestEffort(pod *corev1.Pod) bool {
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{ExcludeOverhead: true})
	return requests.Cpu().IsZero() && requests.Memory().IsZero()
}

func hasPriorityClass(s scope, pod *corev1.Pod) bool {
	listed := slices.Contains(s.Values, pod.Spec.PriorityClassName)
	switch s.Operator {
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return !listed
	}
	return (pod.Spec.PriorityClassName != "") == (s.Operator == corev1.ScopeSelectorOpExists)
}
