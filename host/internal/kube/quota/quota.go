// Package quota predicts, while a pod is still running, whether the namespace's ResourceQuotas will admit its
// successor. A dry run alone cannot tell, because the quotas count the old pod until it is gone.
package quota

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	arithmetic "k8s.io/apiserver/pkg/quota/v1"
	podresource "k8s.io/component-helpers/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// List returns the quotas of a namespace, by name. They must not be modified.
func List(ctx context.Context, reader client.Reader, namespace string) ([]corev1.ResourceQuota, error) {
	list := &corev1.ResourceQuotaList{}
	if err := reader.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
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
		RuntimeClassName: spec.RuntimeClassName, Overhead: spec.Overhead,
	}
}

// Ledger adds the replacements that are under way to what the quotas have charged.
type Ledger struct {
	quotas []corev1.ResourceQuota
	// used holds, for each quota, the usage once the replacements in progress have finished.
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

// IsCharged reports whether quotas count a pod. They stop counting a pod that has finished, or that still exists
// a whole grace period after its deletion timestamp.
func IsCharged(pod *corev1.Pod, now time.Time) bool {
	if deleted, grace := pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds; deleted != nil && grace != nil &&
		now.After(deleted.Add(time.Duration(*grace)*time.Second)) {
		return false
	}
	return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

// RaiseToUsageOf raises each quota's usage to at least the total of the given pods. A quota's status can be too low:
// Kubernetes recounts from a cache when a pod is deleted, and can miss a pod that has just been created.
func (l *Ledger) RaiseToUsageOf(pods []*corev1.Pod, now time.Time) {
	for i := range l.quotas {
		sum := corev1.ResourceList{}
		for _, pod := range pods {
			if IsCharged(pod, now) {
				sum = arithmetic.Add(sum, usage(&l.quotas[i], &pod.Spec))
			}
		}
		l.used[i] = arithmetic.Max(l.used[i], sum)
	}
}

// Charge adds a replacement that has begun. from is nil if the old pod is gone. If the new pod is smaller,
// the difference is not subtracted, because another pod may be created before the old pod is gone.
func (l *Ledger) Charge(from *corev1.PodSpec, to Demand) {
	for i := range l.quotas {
		growth := arithmetic.SubtractWithNonNegativeResult(to.of(&l.quotas[i]), usage(&l.quotas[i], from))
		l.used[i] = arithmetic.Add(l.used[i], growth)
	}
}

// Reserve charges a replacement if every quota will have room for the new pod once the old pod is gone.
// Otherwise it charges nothing, and returns an error that names the quota.
func (l *Ledger) Reserve(from *corev1.PodSpec, to Demand) error {
	for i := range l.quotas {
		q := &l.quotas[i]
		needed, freed := to.of(q), usage(q, from)
		rest := arithmetic.SubtractWithNonNegativeResult(l.used[i], freed)
		for _, name := range slices.Sorted(maps.Keys(q.Status.Hard)) {
			need, hard, total := needed[name], q.Status.Hard[name], rest[name].DeepCopy()
			if to.InPlace && need.Cmp(freed[name]) <= 0 {
				continue
			}
			total.Add(need)
			if !need.IsZero() && total.Cmp(hard) > 0 {
				return fmt.Errorf("the new pod needs %s of %s, which would exceed the %s of ResourceQuota %s "+
					"even with the old pod gone; raise the quota or change the template", &need, name, &hard, q.Name)
			}
		}
	}
	l.Charge(from, to)
	return nil
}

// usage returns what a quota charges for a pod, under every resource name that a quota may use.
func usage(q *corev1.ResourceQuota, spec *corev1.PodSpec) corev1.ResourceList {
	if spec == nil {
		return nil
	}
	pod := &corev1.Pod{Spec: withDefaultRequests(spec)}
	if !covers(q, pod) {
		return nil
	}
	requests := podresource.PodRequests(pod, podresource.PodResourcesOptions{})
	limits := podresource.PodLimits(pod, podresource.PodResourcesOptions{})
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
			containers[i].Resources.Requests = requestsOf(containers[i].Resources)
		}
	}
	return s
}

func requestsOf(r corev1.ResourceRequirements) corev1.ResourceList {
	requests := corev1.ResourceList{}
	maps.Copy(requests, r.Limits)
	maps.Copy(requests, r.Requests)
	return requests
}
