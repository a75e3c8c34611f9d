package quota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	podresource "k8s.io/component-helpers/resource"
)

// covers reports whether a pod is in all of a quota's scopes. It is in none that Tack
// does not know, so such a quota holds no rollout up.
func covers(q *corev1.ResourceQuota, pod *corev1.Pod) bool {
	return !slices.ContainsFunc(scopesOf(q), func(s scope) bool {
		matches, known := scopeMatchers[s.ScopeName]
		return !known || !matches(s, pod)
	})
}

func scopesAreKnown(q *corev1.ResourceQuota) bool {
	return !slices.ContainsFunc(scopesOf(q), func(s scope) bool {
		return scopeMatchers[s.ScopeName] == nil
	})
}

type scope = corev1.ScopedResourceSelectorRequirement

var scopeMatchers = map[corev1.ResourceQuotaScope]func(scope, *corev1.Pod) bool{
	corev1.ResourceQuotaScopeTerminating:    func(_ scope, pod *corev1.Pod) bool { return hasDeadline(pod) },
	corev1.ResourceQuotaScopeNotTerminating: func(_ scope, pod *corev1.Pod) bool { return !hasDeadline(pod) },
	corev1.ResourceQuotaScopeBestEffort:     func(_ scope, pod *corev1.Pod) bool { return isBestEffort(pod) },
	corev1.ResourceQuotaScopeNotBestEffort:  func(_ scope, pod *corev1.Pod) bool { return !isBestEffort(pod) },
	corev1.ResourceQuotaScopePriorityClass:  hasPriorityClass,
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

func hasDeadline(pod *corev1.Pod) bool { return pod.Spec.ActiveDeadlineSeconds != nil }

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
