package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	arithmetic "k8s.io/apiserver/pkg/quota/v1"
)

// apiServer is the actor that charges a new pod to a quota, and an eviction to a budget.
const apiServer = "kube-apiserver"

var (
	errAdmissionDown = apierrors.NewInternalError(
		errors.New(`failed calling webhook "pods.example.com": connection refused`))
	podResource = corev1.Resource("pods")
)

// Review is a write of a pod, other than of its status, as a webhook sees it.
type Review struct {
	// Old is nil if the pod is new. Pod may be modified.
	Old, Pod    *corev1.Pod
	Subresource string
}

// HasPolicies reports whether AdmitPod can have any effect.
func (s *Store) HasPolicies() bool {
	return s.AdmissionDown || s.Webhook != nil ||
		len(List[*corev1.LimitRange](s))+len(List[*corev1.ResourceQuota](s)) > 0
}

// AdmitPod applies the webhook, the LimitRanges and the quotas to a pod. It
// modifies the pod, which must share no memory with the store. Unless this is a
// dry run, it then charges the quotas.
func (s *Store) AdmitPod(r Review, dryRun bool) error {
	if r.Old == nil && s.AdmissionDown {
		return errAdmissionDown
	}
	var ranges []corev1.LimitRangeItem
	for _, limits := range List[*corev1.LimitRange](s) {
		if limits.Namespace == r.Pod.Namespace {
			ranges = append(ranges, limits.Spec.Limits...)
		}
	}
	if s.Webhook != nil {
		if err := s.Webhook(r); err != nil {
			return err
		}
	}
	if r.Old != nil && r.Subresource != "resize" {
		return nil
	}
	for i := range r.Pod.Spec.Containers {
		if err := applyLimits(r.Pod.Name, &r.Pod.Spec.Containers[i].Resources, ranges, r.Old == nil); err != nil {
			return err
		}
	}
	return s.chargeQuotas(r, dryRun)
}

// applyLimits applies the default limits and the maximum of each LimitRange to
// a container. It supports no other constraint.
func applyLimits(pod string, r *corev1.ResourceRequirements, ranges []corev1.LimitRangeItem, isNew bool) error {
	for _, item := range ranges {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		if isNew && len(item.Default) > 0 {
			limits := maps.Clone(item.Default)
			maps.Copy(limits, r.Limits)
			r.Limits = limits
		}
		if name := firstAbove(r.Requests, r.Limits); name != "" {
			path := field.NewPath("spec", "containers", "resources", "requests")
			return apierrors.NewInvalid(schema.GroupKind{Kind: "Pod"}, pod,
				field.ErrorList{field.Invalid(path, name, "must be less than or equal to its limit")})
		}
		if name := firstAbove(arithmetic.Max(r.Requests, r.Limits), item.Max); name != "" {
			return apierrors.NewForbidden(podResource, pod, fmt.Errorf("%s is above the maximum for a container", name))
		}
	}
	return nil
}

func firstAbove(values, bounds corev1.ResourceList) corev1.ResourceName {
	for _, name := range slices.Sorted(maps.Keys(bounds)) {
		if value, ok := values[name]; ok && value.Cmp(bounds[name]) > 0 {
			return name
		}
	}
	return ""
}

func (s *Store) chargeQuotas(r Review, dryRun bool) error {
	var charged []*corev1.ResourceQuota
	for _, q := range List[*corev1.ResourceQuota](s) {
		growth := arithmetic.SubtractWithNonNegativeResult(Usage(r.Pod), Usage(r.Old))
		growth = arithmetic.RemoveZeros(arithmetic.Mask(growth, arithmetic.ResourceNames(q.Status.Hard)))
		if q.Namespace != r.Pod.Namespace || len(growth) == 0 {
			continue
		}
		next := *q
		next.Status.Used = arithmetic.Add(q.Status.Used, growth)
		grown := arithmetic.Mask(next.Status.Used, arithmetic.ResourceNames(growth))
		if name := firstAbove(grown, q.Status.Hard); name != "" {
			requested, used, hard := growth[name], q.Status.Used[name], q.Status.Hard[name]
			return apierrors.NewForbidden(podResource, r.Pod.Name,
				fmt.Errorf("exceeded quota: %s, requested: %[2]s=%[3]s, used: %[2]s=%[4]s, limited: %[2]s=%[5]s",
					q.Name, name, &requested, &used, &hard))
		}
		charged = append(charged, &next)
	}
	for _, q := range charged {
		if !dryRun {
			s.Put(apiServer, q)
		}
	}
	return nil
}

// Usage returns what a quota charges for a pod: one pod, and the requests of
// its containers.
func Usage(pod *corev1.Pod) corev1.ResourceList {
	if pod == nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return nil
	}
	used := corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(1, resource.DecimalSI)}
	for i := range pod.Spec.Containers {
		for name, quantity := range pod.Spec.Containers[i].Resources.Requests {
			used = arithmetic.Add(used, corev1.ResourceList{corev1.DefaultResourceRequestsPrefix + name: quantity})
		}
	}
	return used
}
