package cloneset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

// policy is what a CloneSet's spec has beside podset.Policy.
type policy struct {
	replicas, maxSurge int
	// hasPartition is true even if there are no replicas for the partition to keep.
	hasPartition bool
	// scaleMaxUnavailable is the field of scaleStrategy.
	scaleMaxUnavailable    int
	podsToDelete           sets.Set[string]
	reusesClaims           bool
	excludePreparingDelete bool
	// deadline is zero if there is none.
	deadline time.Duration
	order    order
}

// order is the settings of the built-in strategy.
type order struct {
	*v1alpha1.UpdatePriority
	Scatter      []v1alpha1.ScatterTerm `json:"scatterStrategy,omitempty"`
	Begun        []string               `json:"begun,omitempty"`
	TopologyKeys []string               `json:"topologyKeys,omitempty"`
}

func (o order) encode() json.RawMessage {
	data, _ := json.Marshal(o) // The type holds nothing that cannot be encoded.
	return data
}

var defaultMaxUnavailable = intstr.FromString("20%")

// readPolicy fills in both policies. It also makes the checks that the CRD's schema cannot make.
func (s *snapshot) readPolicy() error {
	spec := &s.set.Spec
	update, scaling := spec.UpdateStrategy.Settings(), &spec.ScaleStrategy
	s.Policy = podset.Policy{
		LabelSelector: spec.Selector, Template: &spec.Template,
		ClaimTemplates: podset.Pointers(spec.VolumeClaimTemplates),
		HistoryLimit:   spec.RevisionHistoryLimit, Disruption: spec.DisruptionPolicy, Plugins: spec.Plugins,
		Hooks:    lifecycle.Hooks(ptr.Deref(spec.Lifecycle, v1alpha1.Lifecycle{})),
		OnDelete: spec.UpdateStrategy.Type == v1alpha1.CloneSetOnDelete, Paused: ptr.Deref(update.Paused, false),
		MinReady: time.Duration(spec.MinReadySeconds) * time.Second, Unordered: true,
	}
	s.SetPodUpdate(update.PodUpdatePolicy, update.InPlaceUpdateStrategy)
	s.policy = policy{
		replicas: int(ptr.Deref(spec.Replicas, 1)), podsToDelete: sets.New(scaling.PodsToDelete...),
		reusesClaims: ptr.Deref(scaling.EnablePVCReuse, !ptr.Deref(scaling.DisablePVCReuse, false)),
		excludePreparingDelete: scaling.ExcludePreparingDelete ||
			s.set.Labels[v1alpha1.LabelExcludePreparingDelete] == "true",
		order: order{UpdatePriority: update.PriorityStrategy, Scatter: update.ScatterStrategy},
	}
	if seconds := ptr.Deref(spec.ProgressDeadlineSeconds, math.MaxInt32); seconds != math.MaxInt32 {
		s.deadline = time.Duration(seconds) * time.Second
	}
	for _, constraint := range spec.Template.Spec.TopologySpreadConstraints {
		s.order.TopologyKeys = append(s.order.TopologyKeys, constraint.TopologyKey)
	}
	if len(s.ClaimTemplates) > 0 && len(s.set.Name) > validation.LabelValueMaxLength {
		return fmt.Errorf("metadata.name: with volumeClaimTemplates it can have at most %d characters",
			validation.LabelValueMaxLength)
	}
	return cmp.Or(s.Check(), s.resolveLimits(&update.CloneSetUpdateSettings))
}

// resolveLimits turns the numbers and percentages of the spec into numbers.
func (s *snapshot) resolveLimits(update *v1alpha1.CloneSetUpdateSettings) (err error) {
	resolve := func(field string, value *intstr.IntOrString, roundUp bool, otherwise int) int {
		if value == nil {
			return otherwise
		}
		count, invalid := intstr.GetScaledValueFromIntOrPercent(value, s.replicas, roundUp)
		if invalid != nil {
			err = fmt.Errorf("%s: %w", field, invalid)
		}
		return max(count, 0)
	}
	s.maxSurge = resolve("maxSurge", update.MaxSurge, true, 0)
	s.MaxUnavailable = resolve("maxUnavailable", cmp.Or(update.MaxUnavailable, &defaultMaxUnavailable),
		s.maxSurge == 0, 0)
	s.scaleMaxUnavailable = max(resolve("scaleStrategy.maxUnavailable", s.set.Spec.ScaleStrategy.MaxUnavailable, true,
		math.MaxInt), 1)
	s.Partition = min(resolve("partition", update.Partition, true, 0), s.replicas)
	s.hasPartition = update.Partition != nil && strings.Trim(update.Partition.String(), "0%") != ""
	// A percentage below 100 is meant to update something.
	if s.Partition == s.replicas && s.replicas > 1 && update.Partition.Type == intstr.String &&
		update.Partition.StrVal != "100%" {
		s.Partition--
	}
	return err
}
