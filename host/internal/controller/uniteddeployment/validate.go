package uniteddeployment

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
)

// validate sets validSpec, or returns why the spec cannot be acted on.
// It repeats the schema's rules where a plan relies on them, as an object may
// have been stored under another schema. What only the API server can judge is
// left to a dry run.
func (s *snapshot) validate() (err error) {
	spec := &s.ud.Spec
	if spec.Selector == nil || len(spec.Selector.MatchLabels)+len(spec.Selector.MatchExpressions) == 0 {
		return errors.New("spec.selector is empty; select the pods by at least one label")
	}
	s.selector, err = metav1.LabelSelectorAsSelector(spec.Selector)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	if err := validateTemplate(spec, s.selector); err != nil {
		return err
	}
	s.subsets = indexByName(spec.Topology.Subsets, func(subset *v1alpha1.Subset) string { return subset.Name })
	s.whenScaled = retainClaims
	if retentionOf(newWorkload(&spec.Template)).WhenScaled == deleteClaims {
		s.whenScaled = deleteClaims
	}
	s.spec, err = specData(s.ud)
	if err != nil {
		return err
	}
	for i := range spec.Topology.Subsets {
		if err := s.validateSubset(&spec.Topology.Subsets[i]); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(partitions(spec))) {
		if s.subset(name) == nil || partitions(spec)[name] < 0 {
			return fmt.Errorf("partition %q must name a subset and be at least 0", name)
		}
	}
	if _, ok := newWorkload(&spec.Template).(stateless); reserving(spec) && !ok {
		return errors.New("reserveUnschedulablePods needs a deploymentTemplate or a cloneSetTemplate")
	}
	s.sizes, err = resolveSizes(spec)
	return err
}

func validateTemplate(spec *v1alpha1.UnitedDeploymentSpec, selector labels.Selector) error {
	if _, err := stored.CloneSetIn(&spec.Template); err != nil {
		return err
	}
	var w workload
	var field string
	for _, kind := range workloadKinds {
		if other := kind.fromTemplate(&spec.Template); other != nil {
			if w != nil {
				return fmt.Errorf("spec.template has both %s and %s; keep one", field, kind.field)
			}
			w, field = other, kind.field
		}
	}
	if w == nil {
		return errors.New("spec.template is empty; give it a workload's template, such as deploymentTemplate")
	}
	if partition, _ := w.partition(); w.size() != 0 || partition != 0 {
		return fmt.Errorf("%s sets replicas or a partition; use spec.replicas and spec.updateStrategy instead", field)
	}
	if !selector.Matches(labels.Merge(spec.Selector.MatchLabels, w.GetLabels())) {
		return fmt.Errorf("the labels in %s.metadata do not match spec.selector (%s)", field, selector)
	}
	inner, err := metav1.LabelSelectorAsSelector(w.selector())
	if w.selector() != nil && (err != nil || !inner.Matches(labels.Set(w.podTemplate().Labels))) {
		return fmt.Errorf(
			"%s.spec.selector does not match the pod template's labels; leave it out, as spec.selector is used", field)
	}
	if !selector.Matches(labels.Set(w.podTemplate().Labels)) {
		return fmt.Errorf("the labels in %s.spec.template.metadata do not match spec.selector (%s)", field, selector)
	}
	return nil
}

func (s *snapshot) validateSubset(subset *v1alpha1.Subset) error {
	if len(validation.IsDNS1123Label(subset.Name)) > 0 || s.subset(subset.Name) != subset {
		return fmt.Errorf("subset name %q must be a DNS label that no other subset has", subset.Name)
	}
	if s.spec.Patches[subset.Name] == nil {
		return nil
	}
	w, err := s.render(namedRevision{data: s.spec}, subset)
	if err == nil && !s.selector.Matches(labels.Set(w.podTemplate().Labels)) {
		return fmt.Errorf("the patch of subset %q changes labels that spec.selector (%s) needs",
			subset.Name, s.selector)
	}
	return err
}

func partitions(spec *v1alpha1.UnitedDeploymentSpec) map[string]int32 {
	if manual := spec.UpdateStrategy.ManualUpdate; manual != nil {
		return manual.Partitions
	}
	return nil
}
