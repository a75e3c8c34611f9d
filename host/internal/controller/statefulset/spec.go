package statefulset

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout"
)

// policy is a spec with its defaults filled in and its percentages resolved.
type policy struct {
	selector labels.Selector
	// ordinals are the ordinals that the spec asks for, in ascending order.
	ordinals []int
	// orderedReady is true unless podManagementPolicy is Parallel.
	orderedReady bool
	onDelete     bool
	paused       bool
	// unordered says that priorities or plugins set the order of updates. The partition then keeps a number of
	// pods on an old revision, but no pod in particular.
	unordered  bool
	priorities json.RawMessage
	plugins    []v1alpha1.PluginReference
	partition  int
	// maxUnavailable is the field of updateStrategy.rollingUpdate, and scaleMaxUnavailable that of
	// scaleStrategy.
	maxUnavailable, scaleMaxUnavailable int
	minReady                            time.Duration

	inPlace, inPlaceOnly bool
	graceSeconds         int32
	restartPatterns      []string
	hooks                lifecycle.Hooks

	claimTemplates                                  []*corev1.PersistentVolumeClaim
	expandClaims                                    bool
	deleteClaimsWithSet, deleteClaimsWhenScaledAway bool
}

// readPolicy returns the policy of a set. It also makes the checks that the CRD's schema cannot make.
func readPolicy(set *v1alpha1.StatefulSet) (policy, error) {
	spec := &set.Spec
	rolling := ptr.Deref(spec.UpdateStrategy.RollingUpdate, v1alpha1.StatefulSetRollingUpdate{})
	retention := ptr.Deref(spec.PersistentVolumeClaimRetentionPolicy, v1alpha1.ClaimRetentionPolicy{})
	tuning := ptr.Deref(rolling.InPlaceUpdateStrategy, v1alpha1.InPlaceUpdateStrategy{})
	inPlaceOnly := rolling.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceOnly
	p := policy{
		orderedReady: spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		onDelete:     spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		paused:       rolling.Paused,
		partition:    int(ptr.Deref(rolling.Partition, 0)),
		minReady:     time.Duration(ptr.Deref(rolling.MinReadySeconds, 0)) * time.Second,
		inPlace:      rolling.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceIfPossible || inPlaceOnly,
		inPlaceOnly:  inPlaceOnly,
		graceSeconds: tuning.GracePeriodSeconds,
		hooks:        lifecycle.Hooks(ptr.Deref(spec.Lifecycle, v1alpha1.Lifecycle{})),

		restartPatterns: ptr.Deref(tuning.RestartOnAnnotations, inplace.DefaultRestartPatterns),

		claimTemplates:             pointers(spec.VolumeClaimTemplates),
		deleteClaimsWithSet:        retention.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		deleteClaimsWhenScaledAway: retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
	}
	if !p.onDelete {
		p.plugins = spec.Plugins
		p.expandClaims = spec.VolumeClaimUpdateStrategy.Type == v1alpha1.ClaimUpdateOnPodRollingUpdate
	}
	isEnforcing := func(r v1alpha1.PluginReference) bool { return r.Mode != v1alpha1.PluginModeShadow }
	p.unordered = rolling.UnorderedUpdate != nil || slices.ContainsFunc(p.plugins, isEnforcing)

	var err error
	p.selector, err = metav1.LabelSelectorAsSelector(spec.Selector)
	if err != nil {
		return p, fmt.Errorf("spec.selector: %w", err)
	}
	if p.selector.Empty() || !p.selector.Matches(labels.Set(spec.Template.Labels)) {
		return p, errors.New("spec.selector must name labels of spec.template")
	}
	replicas := int(ptr.Deref(spec.Replicas, 1))
	p.ordinals, err = desiredOrdinals(set, replicas)
	if err != nil {
		return p, err
	}
	p.maxUnavailable, err = resolveBudget(rolling.MaxUnavailable, replicas, 1)
	if err != nil {
		return p, fmt.Errorf("spec.updateStrategy.rollingUpdate.maxUnavailable: %w", err)
	}
	scaling := ptr.Deref(spec.ScaleStrategy, v1alpha1.StatefulSetScaleStrategy{})
	p.scaleMaxUnavailable, err = resolveBudget(scaling.MaxUnavailable, replicas, math.MaxInt)
	if err != nil {
		return p, fmt.Errorf("spec.scaleStrategy.maxUnavailable: %w", err)
	}
	if rolling.UnorderedUpdate != nil && rolling.UnorderedUpdate.PriorityStrategy != nil {
		p.priorities, err = json.Marshal(rolling.UnorderedUpdate.PriorityStrategy)
		if err != nil {
			return p, err
		}
	}
	return p, p.checkClaimNames()
}

func (p *policy) isDesired(ordinal int) bool {
	_, found := slices.BinarySearch(p.ordinals, ordinal)
	return found
}

// control returns the setting that keeps Tack from replacing pods, if one is on.
func (p *policy) control() rollout.Control {
	switch {
	case p.onDelete:
		return rollout.OnDelete
	case p.paused:
		return rollout.SpecPaused
	}
	return ""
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
			return nil, fmt.Errorf("metadata.name: %q cannot be a pod's hostname: %s",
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

func (p *policy) checkClaimNames() error {
	seen := map[string]bool{}
	for _, template := range p.claimTemplates {
		if seen[template.Name] {
			return fmt.Errorf("spec.volumeClaimTemplates: two are named %q; rename one", template.Name)
		}
		seen[template.Name] = true
	}
	return nil
}
