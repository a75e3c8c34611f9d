package statefulset

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

// policy is what a StatefulSet's spec has beside podset.Policy.
type policy struct {
	// ordinals are the ordinals that the spec asks for, in ascending order.
	ordinals []int
	// orderedReady is true unless podManagementPolicy is Parallel.
	orderedReady bool
	priorities   json.RawMessage
	// scaleMaxUnavailable is the field of scaleStrategy.
	scaleMaxUnavailable int

	expandClaims                                    bool
	deleteClaimsWithSet, deleteClaimsWhenScaledAway bool
}

// readPolicy fills in both policies. It also makes the checks that the CRD's schema cannot make.
func (s *snapshot) readPolicy() (err error) {
	spec := &s.set.Spec
	rolling := ptr.Deref(spec.UpdateStrategy.RollingUpdate, v1alpha1.StatefulSetRollingUpdate{})
	retention := ptr.Deref(spec.PersistentVolumeClaimRetentionPolicy, v1alpha1.ClaimRetentionPolicy{})
	s.Policy = podset.Policy{
		LabelSelector: spec.Selector, Template: &spec.Template,
		ClaimTemplates: podset.Pointers(spec.VolumeClaimTemplates),
		HistoryLimit:   spec.RevisionHistoryLimit, Disruption: spec.DisruptionPolicy,
		Hooks:     lifecycle.Hooks(ptr.Deref(spec.Lifecycle, v1alpha1.Lifecycle{})),
		OnDelete:  spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		Paused:    rolling.Paused,
		Partition: int(ptr.Deref(rolling.Partition, 0)),
		MinReady:  time.Duration(ptr.Deref(rolling.MinReadySeconds, 0)) * time.Second,
	}
	s.SetPodUpdate(rolling.PodUpdatePolicy, rolling.InPlaceUpdateStrategy)
	s.policy = policy{
		orderedReady:               spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		deleteClaimsWithSet:        retention.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		deleteClaimsWhenScaledAway: retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
	}
	if !s.OnDelete {
		s.Plugins = spec.Plugins
		s.expandClaims = spec.VolumeClaimUpdateStrategy.Type == v1alpha1.ClaimUpdateOnPodRollingUpdate
	}
	isEnforcing := func(r v1alpha1.PluginReference) bool { return r.Mode != v1alpha1.PluginModeShadow }
	s.Unordered = rolling.UnorderedUpdate != nil || slices.ContainsFunc(s.Plugins, isEnforcing)
	if err := s.Check(); err != nil {
		return err
	}

	replicas := int(ptr.Deref(spec.Replicas, 1))
	s.ordinals, err = desiredOrdinals(s.set, replicas)
	if err != nil {
		return err
	}
	s.MaxUnavailable, err = resolveBudget(rolling.MaxUnavailable, replicas, 1)
	if err != nil {
		return fmt.Errorf("spec.updateStrategy.rollingUpdate.maxUnavailable: %w", err)
	}
	scaling := ptr.Deref(spec.ScaleStrategy, v1alpha1.StatefulSetScaleStrategy{})
	s.scaleMaxUnavailable, err = resolveBudget(scaling.MaxUnavailable, replicas, math.MaxInt)
	if err != nil {
		return fmt.Errorf("spec.scaleStrategy.maxUnavailable: %w", err)
	}
	if rolling.UnorderedUpdate != nil && rolling.UnorderedUpdate.PriorityStrategy != nil {
		s.priorities, err = json.Marshal(rolling.UnorderedUpdate.PriorityStrategy)
	}
	return err
}

func (p *policy) isDesired(ordinal int) bool {
	_, found := slices.BinarySearch(p.ordinals, ordinal)
	return found
}

func desiredOrdinals(set *v1alpha1.StatefulSet, replicas int) ([]int, error) {
	texts := make([]string, len(set.Spec.ReserveOrdinals))
	for i := range texts {
		texts[i] = set.Spec.ReserveOrdinals[i].String()
	}
	reserved, err := parseSpans(texts)
	if err != nil {
		return nil, fmt.Errorf("spec.reserveOrdinals: %w", err)
	}
	ordinals := reserved.outside(int(ptr.Deref(set.Spec.Ordinals, v1alpha1.StatefulSetOrdinals{}).Start), replicas)
	if replicas > 0 {
		longest := podName(set, ordinals[replicas-1])
		if faults := validation.IsDNS1123Label(longest); len(faults) > 0 {
			return nil, fmt.Errorf("metadata.Name: %q cannot be a pod's hostname: %s",
				longest, strings.Join(faults, "; "))
		}
	}
	return ordinals, nil
}

// resolveBudget turns a maxUnavailable field into a number. A percentage is rounded down, but to no less than
// 1.
func resolveBudget(value *intstr.IntOrString, replicas, otherwise int) (int, error) {
	if value == nil {
		return otherwise, nil
	}
	budget, err := intstr.GetScaledValueFromIntOrPercent(value, replicas, false)
	return max(budget, 1), err
}
