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
	"tack.dev/tack/host/internal/kube/ignored"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/text"
)

// maxErrorBytes bounds the error in a setting's status.
const maxErrorBytes = 1 << 10

// setting is an ExtendedDaemonsetSetting and whether it applies.
type setting struct {
	*v1alpha1.ExtendedDaemonsetSetting
	selector labels.Selector
	// invalid is why the setting applies to no node, or nil.
	invalid error
}

func decodeSetting(u *unstructured.Unstructured) *setting {
	s := &setting{ExtendedDaemonsetSetting: &v1alpha1.ExtendedDaemonsetSetting{}}
	s.invalid = stored.Decode(u, s.ExtendedDaemonsetSetting)
	return s
}

// validateSettings returns the settings that are not being deleted, newest first. It marks a setting as invalid
// if the setting has a mistake, or selects a node that a newer setting selects too.
func validateSettings(settings []*setting, nodes []*corev1.Node) []*setting {
	settings = slices.DeleteFunc(settings, func(s *setting) bool { return s.DeletionTimestamp != nil })
	slices.SortFunc(settings, func(a, b *setting) int { return ownership.OldestFirst(b, a) })
	var wellFormed []*setting
	for _, s := range settings {
		s.invalid = cmp.Or(s.invalid, s.check())
		if s.invalid == nil {
			wellFormed = append(wellFormed, s)
		}
	}
	for _, node := range nodes {
		var newest *setting
		for _, s := range wellFormed {
			switch {
			case !matches(s.selector, node):
			case newest == nil:
				newest = s
			case s.invalid == nil:
				s.invalid = fmt.Errorf("the newer setting %s also selects node %s; make their nodeSelectors disjoint",
					newest.Name, node.Name)
			}
		}
	}
	return settings
}

func matches(selector labels.Selector, node *corev1.Node) bool {
	return selector.Matches(labels.Set(node.Labels))
}

func (s *setting) check() (err error) {
	if s.Spec.Reference.Name == "" {
		return fmt.Errorf("spec.reference.name is missing; name an %s of this namespace", ownKind.Kind)
	}
	s.selector, err = metav1.LabelSelectorAsSelector(&s.Spec.NodeSelector)
	if err != nil {
		return fmt.Errorf("spec.nodeSelector: %w", err)
	}
	for _, container := range s.Spec.Containers {
		if err := checkResources(&container.Resources); err != nil {
			return fmt.Errorf("container %s: %w", container.Name, err)
		}
	}
	return nil
}

// storeSettingStatuses writes in each setting's status whether the setting applies. No plan reads that status, so
// no reconcile waits for the cache to show these writes.
func (r *reconciler) storeSettingStatuses(ctx context.Context, settings []*setting) error {
	return controller.InParallel(ctx, settings, func(s *setting) error {
		var next v1alpha1.ExtendedDaemonsetSettingStatus
		if s.invalid == nil {
			next.Status, next.FieldsIgnored = v1alpha1.SettingValid, ignored.InSetting(&s.Spec).String()
		} else {
			next.Status, next.Error = v1alpha1.SettingError, text.Clean(s.invalid.Error(), maxErrorBytes)
		}
		if s.Status == next {
			return nil
		}
		_, err := r.UntrackedWriter().SetStatus(ctx, s.ExtendedDaemonsetSetting, s.ResourceVersion, next)
		return controller.Describe("write the status of setting", s, err)
	})
}
