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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/rollout"
)

// policy is a spec with its defaults filled in and its percentages resolved.
type policy struct {
	selector labels.Selector
	// ordinals are those of the slots, ascending.
	ordinals []int
	// serial is the OrderedReady policy.
	serial   bool
	onDelete bool
	paused   bool
	// unordered says that priorities or plugins set the order of updates, so the
	// partition keeps no pod in particular.
	unordered  bool
	priorities json.RawMessage
	plugins    []v1alpha1.PluginReference
	partition  int
	// updateBudget and scaleBudget are the two maxUnavailable fields.
	updateBudget, scaleBudget int
	minReady                  time.Duration

	inPlace, inPlaceOnly bool
	graceSeconds         int32
	restartPatterns      []string
	hooks                lifecycle.Hooks

	expandClaims                                    bool
	deleteClaimsWithSet, deleteClaimsWhenScaledAway bool
}

// readPolicy also makes the checks that the schema cannot.
func readPolicy(set *v1alpha1.StatefulSet) (policy, error) {
	spec := &set.Spec
	rolling := ptr.Deref(spec.UpdateStrategy.RollingUpdate, v1alpha1.StatefulSetRollingUpdate{})
	retention := ptr.Deref(spec.PersistentVolumeClaimRetentionPolicy, v1alpha1.ClaimRetentionPolicy{})
	tuning := ptr.Deref(rolling.InPlaceUpdateStrategy, v1alpha1.InPlaceUpdateStrategy{})
	p := policy{
		serial:       spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		onDelete:     spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType,
		paused:       rolling.Paused,
		partition:    int(ptr.Deref(rolling.Partition, 0)),
		minReady:     time.Duration(ptr.Deref(rolling.MinReadySeconds, 0)) * time.Second,
		inPlace:      rolling.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceIfPossible || rolling.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceOnly,
		inPlaceOnly:  rolling.PodUpdatePolicy == v1alpha1.PodUpdateInPlaceOnly,
		graceSeconds: tuning.GracePeriodSeconds,
		hooks:        lifecycle.Hooks(ptr.Deref(spec.Lifecycle, v1alpha1.Lifecycle{})),

		restartPatterns: ptr.Deref(tuning.RestartOnAnnotations, inplace.DefaultRestartPatterns),

		deleteClaimsWithSet:        retention.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
		deleteClaimsWhenScaledAway: retention.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType,
	}
	if !p.onDelete {
		p.plugins = spec.Plugins
		p.expandClaims = spec.VolumeClaimUpdateStrategy.Type == v1alpha1.ClaimUpdateOnPodRollingUpdate
	}
	p.unordered = rolling.UnorderedUpdate != nil ||
		slices.ContainsFunc(p.plugins, func(r v1alpha1.PluginReference) bool { return r.Mode != v1alpha1.PluginModeShadow })

	var err error
	if p.selector, err = metav1.LabelSelectorAsSelector(spec.Selector); err != nil {
		return p, fmt.Errorf("spec.selector: %w", err)
	}
	if p.selector.Empty() || !p.selector.Matches(labels.Set(spec.Template.Labels)) {
		return p, errors.New("spec.selector must name labels of spec.template")
	}
	replicas := int(ptr.Deref(spec.Replicas, 1))
	if p.ordinals, err = slotOrdinals(set, replicas); err != nil {
		return p, err
	}
	if p.updateBudget, err = resolveBudget(rolling.MaxUnavailable, replicas, 1); err != nil {
		return p, fmt.Errorf("spec.updateStrategy.rollingUpdate.maxUnavailable: %w", err)
	}
	scaling := ptr.Deref(spec.ScaleStrategy, v1alpha1.StatefulSetScaleStrategy{})
	if p.scaleBudget, err = resolveBudget(scaling.MaxUnavailable, replicas, math.MaxInt); err != nil {
		return p, fmt.Errorf("spec.scaleStrategy.maxUnavailable: %w", err)
	}
	if rolling.UnorderedUpdate != nil && rolling.UnorderedUpdate.PriorityStrategy != nil {
		if p.priorities, err = json.Marshal(rolling.UnorderedUpdate.PriorityStrategy); err != nil {
			return p, err
		}
	}
	return p, checkClaimNames(spec)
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

func slotOrdinals(set *v1alpha1.StatefulSet, replicas int) ([]int, error) {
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
			return nil, fmt.Errorf("metadata.name: %q cannot be a pod's hostname: %s", longest, strings.Join(faults, "; "))
		}
	}
	return ordinals, nil
}

// resolveBudget rounds a percentage down, but never to nothing.
func resolveBudget(value *intstr.IntOrString, replicas, otherwise int) (int, error) {
	if value == nil {
		return otherwise, nil
	}
	budget, err := intstr.GetScaledValueFromIntOrPercent(value, replicas, false)
	return max(budget, 1), err
}

func checkClaimNames(spec *v1alpha1.StatefulSetSpec) error {
	seen := map[string]bool{}
	for i := range spec.VolumeClaimTemplates {
		name := spec.VolumeClaimTemplates[i].Name
		if seen[name] {
			return fmt.Errorf("spec.volumeClaimTemplates: two are named %q; rename one", name)
		}
		seen[name] = true
	}
	return nil
}
