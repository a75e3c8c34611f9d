package extendeddaemonset

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/ignored"
	"tack.dev/tack/host/internal/ownership"
	"tack.dev/tack/host/internal/stored"
	"tack.dev/tack/host/internal/text"
)

// maxErrorBytes bounds the error in a setting's status.
const maxErrorBytes = 1 << 10

// setting is an ExtendedDaemonsetSetting and whether it applies.
type setting struct {
	*v1alpha1.ExtendedDaemonsetSetting
	selector labels.Selector
	// fault keeps it from applying to any node.
	fault error
}

func decodeSetting(u *unstructured.Unstructured) *setting {
	s := &setting{ExtendedDaemonsetSetting: &v1alpha1.ExtendedDaemonsetSetting{}}
	s.fault = stored.Decode(u, s.ExtendedDaemonsetSetting)
	return s
}

// newSite judges the settings of one name. Both lists become the site's, and the
// nodes must be sorted.
func newSite(nodes []*corev1.Node, settings []*setting) site {
	slices.SortFunc(settings, func(a, b *setting) int { return ownership.OldestFirst(b, a) })
	var sound []*setting
	for _, s := range settings {
		if s.fault = cmp.Or(s.fault, s.check()); s.fault == nil {
			sound = append(sound, s)
		}
	}
	for _, node := range nodes {
		var newest *setting
		for _, s := range sound {
			switch {
			case !s.selector.Matches(labels.Set(node.Labels)):
			case newest == nil:
				newest = s
			case s.fault == nil:
				s.fault = fmt.Errorf("the newer setting %s also selects node %s; make their nodeSelectors disjoint", newest.Name, node.Name)
			}
		}
	}
	return site{nodes, settings}
}

func (s *setting) check() (err error) {
	if s.Spec.Reference.Name == "" {
		return fmt.Errorf("spec.reference.name is missing; name an %s of this namespace", ownKind.Kind)
	}
	if s.selector, err = metav1.LabelSelectorAsSelector(&s.Spec.NodeSelector); err != nil {
		return fmt.Errorf("spec.nodeSelector: %w", err)
	}
	for _, container := range s.Spec.Containers {
		if err := checkResources(&container.Resources); err != nil {
			return fmt.Errorf("container %s: %w", container.Name, err)
		}
	}
	return nil
}

func (s *setting) verdict() v1alpha1.ExtendedDaemonsetSettingStatus {
	if s.fault != nil {
		return v1alpha1.ExtendedDaemonsetSettingStatus{Status: v1alpha1.SettingError, Error: text.Clean(s.fault.Error(), maxErrorBytes)}
	}
	return v1alpha1.ExtendedDaemonsetSettingStatus{
		Status: v1alpha1.SettingValid, FieldsIgnored: ignored.InSetting(&s.Spec).String(),
	}
}

// storeVerdicts writes in each setting's status whether it applies. No plan reads
// that, so no pass waits for it.
func (r *reconciler) storeVerdicts(ctx context.Context, settings []*setting) error {
	return controller.InParallel(ctx, settings, func(s *setting) error {
		if s.Status == s.verdict() {
			return nil
		}
		_, err := r.UntrackedWriter().SetStatus(ctx, s.ExtendedDaemonsetSetting, s.ResourceVersion, s.verdict())
		return controller.Describe("write the status of setting", s, err)
	})
}
