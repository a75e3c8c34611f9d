package podset

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout"
)

// Policy is the part of a spec that the kinds share, with its defaults filled in and its percentages resolved.
type Policy struct {
	// LabelSelector is the spec's selector. Check converts it to Selector.
	LabelSelector  *metav1.LabelSelector
	Selector       labels.Selector
	Template       *corev1.PodTemplateSpec
	ClaimTemplates []*corev1.PersistentVolumeClaim
	HistoryLimit   *int32
	Disruption     v1alpha1.DisruptionPolicy
	Plugins        []v1alpha1.PluginReference
	Hooks          lifecycle.Hooks

	OnDelete, Paused bool
	// Unordered says that the partition keeps a number of pods on an old revision, but no pod in particular.
	Unordered                 bool
	Partition, MaxUnavailable int
	MinReady                  time.Duration

	inPlace, inPlaceOnly bool
	graceSeconds         int32
	restartPatterns      []string
}

// SetPodUpdate sets whether and how pods are updated in place. The strategy may be nil.
func (p *Policy) SetPodUpdate(policy v1alpha1.PodUpdatePolicy, strategy *v1alpha1.InPlaceUpdateStrategy) {
	tuning := ptr.Deref(strategy, v1alpha1.InPlaceUpdateStrategy{})
	p.inPlaceOnly = policy == v1alpha1.PodUpdateInPlaceOnly
	p.inPlace = policy == v1alpha1.PodUpdateInPlaceIfPossible || p.inPlaceOnly
	p.graceSeconds = tuning.GracePeriodSeconds
	p.restartPatterns = ptr.Deref(tuning.RestartOnAnnotations, inplace.DefaultRestartPatterns)
}

// Check sets Selector, and makes the checks that a CRD's schema cannot make.
func (p *Policy) Check() (err error) {
	p.Selector, err = metav1.LabelSelectorAsSelector(p.LabelSelector)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if p.Selector.Empty() || !p.Selector.Matches(labels.Set(p.Template.Labels)) {
		return errors.New("spec.selector must name labels of spec.template")
	}
	seen := map[string]bool{}
	for _, template := range p.ClaimTemplates {
		if seen[template.Name] {
			return fmt.Errorf("spec.volumeClaimTemplates: two are named %q; rename one", template.Name)
		}
		seen[template.Name] = true
	}
	return nil
}

// Control returns the setting that keeps Tack from replacing pods, if one is on.
func (p *Policy) Control() rollout.Control {
	switch {
	case p.OnDelete:
		return rollout.OnDelete
	case p.Paused:
		return rollout.SpecPaused
	}
	return ""
}
