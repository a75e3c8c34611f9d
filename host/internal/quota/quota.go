// Package quota finds out, while a pod still serves, whether the ResourceQuotas of its
// namespace will admit its successor. A dry run cannot tell, as the quota is charged
// for the old pod until that is gone.
package quota

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	arithmetic "k8s.io/apiserver/pkg/quota/v1"
	podresource "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// List returns the quotas of a namespace, by name. They must not be modified.
func List(ctx context.Context, cache client.Reader, namespace string) ([]corev1.ResourceQuota, error) {
	list := &corev1.ResourceQuotaList{}
	if err := cache.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list resource quotas: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.ResourceQuota) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items, nil
}

// Strip returns the part of a spec that a ledger reads.
func Strip(spec *corev1.PodSpec) *corev1.PodSpec {
	strip := func(containers []corev1.Container) (kept []corev1.Container) {
		for _, c := range containers {
			kept = append(kept, corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy})
		}
		return kept
	}
	return &corev1.PodSpec{
		InitContainers: strip(spec.InitContainers), Containers: strip(spec.Containers), Resources: spec.Resources,
		ActiveDeadlineSeconds: spec.ActiveDeadlineSeconds, PriorityClassName: spec.PriorityClassName,
	}
}

// WithDefaults returns a pod's template with the values that admission has added to the pod,
// as far as the next template names them and so will not get them too.
func WithDefaults(template, pod, next *corev1.PodSpec) *corev1.PodSpec {
	resourcesIn := func(spec *corev1.PodSpec, name string) (r corev1.ResourceRequirements) {
		if i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
			r = spec.Containers[i].Resources
		}
		return r
	}
	fill := func(own, given, named corev1.ResourceList) corev1.ResourceList {
		filled := arithmetic.Mask(given, arithmetic.ResourceNames(named))
		maps.Copy(filled, own)
		return filled
	}
	spec := Strip(template)
	for i := range spec.Containers {
		c := &spec.Containers[i]
		given, named := resourcesIn(pod, c.Name), resourcesIn(next, c.Name)
		c.Resources.Requests = fill(c.Resources.Requests, given.Requests, arithmetic.Add(named.Requests, named.Limits))
		c.Resources.Limits = fill(c.Resources.Limits, given.Limits, named.Limits)
	}
	return spec
}

// Ledger adds the replacements that are under way to what the quotas have charged.
type Ledger struct {
	quotas []corev1.ResourceQuota
	// used has what each quota will have charged.
	used []corev1.ResourceList
}

// NewLedger starts from the quotas' status.
func NewLedger(quotas []corev1.ResourceQuota) *Ledger {
	l := &Ledger{quotas: quotas}
	for i := range quotas {
		l.used = append(l.used, quotas[i].Status.Used)
	}
	return l
}

// Charge accounts for a replacement that has begun. From is nil if the old pod is gone.
// What it frees is not counted on, as the next pod may come first.
func (l *Ledger) Charge(from, to *corev1.PodSpec) {
	for i := range l.quotas {
		growth := arithmetic.SubtractWithNonNegativeResult(usage(&l.quotas[i], to), usage(&l.quotas[i], from))
		l.used[i] = arithmetic.Add(l.used[i], growth)
	}
}

// Admit is Charge for a replacement that may begin only if every quota has room for
// the new pod once the old one is gone. Otherwise it says which has not.
func (l *Ledger) Admit(from, to *corev1.PodSpec) error {
	for i := range l.quotas {
		q := &l.quotas[i]
		needed, rest := usage(q, to), arithmetic.SubtractWithNonNegativeResult(l.used[i], usage(q, from))
		for _, name := range slices.Sorted(maps.Keys(q.Status.Hard)) {
			need, hard, total := needed[name], q.Status.Hard[name], rest[name].DeepCopy()
			if total.Add(need); !need.IsZero() && total.Cmp(hard) > 0 {
				return fmt.Errorf("the new pod needs %s of %s, which would exceed the %s of ResourceQuota %s "+
					"even with the old pod gone; raise the quota or change the template", &need, name, &hard, q.Name)
			}
		}
	}
	l.Charge(from, to)
	return nil
}

// usage returns what a quota charges for a pod, under every name that it may have for it.
func usage(q *corev1.ResourceQuota, spec *corev1.PodSpec) corev1.ResourceList {
	if spec == nil {
		return nil
	}
	pod := &corev1.Pod{Spec: withDefaultRequests(spec)}
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	limits := podresource.PodLimits(pod, podresource.PodResourcesOptions{})
	if !covers(q, spec, requests) {
		return nil
	}
	one := resource.MustParse("1")
	used := corev1.ResourceList{corev1.ResourcePods: one, "count/pods": one}
	for name, quantity := range requests {
		used[name], used[corev1.DefaultResourceRequestsPrefix+name] = quantity, quantity
	}
	for name, quantity := range limits {
		used["limits."+name] = quantity
	}
	return used
}

// withDefaultRequests returns a spec in which a limit stands in for a missing request,
// as it does in a pod.
func withDefaultRequests(spec *corev1.PodSpec) corev1.PodSpec {
	s := *spec
	s.InitContainers, s.Containers = slices.Clone(s.InitContainers), slices.Clone(s.Containers)
	for _, containers := range [][]corev1.Container{s.InitContainers, s.Containers} {
		for i := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, containers[i].Resources.Limits)
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	return s
}

// covers reports whether a pod is in all of a quota's scopes. It is in none that Tack
// does not know, so such a quota holds no rollout up.
func covers(q *corev1.ResourceQuota, spec *corev1.PodSpec, requests corev1.ResourceList) bool {
	var scopes []corev1.ScopedResourceSelectorRequirement
	if q.Spec.ScopeSelector != nil {
		scopes = slices.Clone(q.Spec.ScopeSelector.MatchExpressions)
	}
	for _, name := range q.Spec.Scopes {
		scopes = append(scopes,
			corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	bestEffort := requests.Cpu().IsZero() && requests.Memory().IsZero()
	in := map[corev1.ResourceQuotaScope]bool{
		corev1.ResourceQuotaScopeTerminating:    spec.ActiveDeadlineSeconds != nil,
		corev1.ResourceQuotaScopeNotTerminating: spec.ActiveDeadlineSeconds == nil,
		corev1.ResourceQuotaScopeBestEffort:     bestEffort,
		corev1.ResourceQuotaScopeNotBestEffort:  !bestEffort,
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool {
		if scope.ScopeName == corev1.ResourceQuotaScopePriorityClass {
			return !hasPriorityClass(scope, spec.PriorityClassName)
		}
		return !in[scope.ScopeName]
	})
}

func hasPriorityClass(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	listed := slices.Contains(scope.Values, class)
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return !listed
	}
	return (class != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
}
