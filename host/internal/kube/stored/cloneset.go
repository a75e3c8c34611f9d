package stored

import (
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	sigsjson "sigs.k8s.io/json"

	"tack.dev/tack/host/api/v1alpha1"
)

// CloneSetIn decodes a UnitedDeployment's cloneSetTemplate, which the Go API keeps as raw JSON. It returns nil if
// there is none, or if it cannot be decoded. If its only faults are unknown fields, CloneSetIn returns both the
// rest of the template and an error that names them.
func CloneSetIn(t *v1alpha1.SubsetTemplate) (*v1alpha1.CloneSet, error) {
	if t.CloneSetTemplate == nil {
		return nil, nil
	}
	var template struct {
		Metadata metav1.ObjectMeta     `json:"metadata"`
		Spec     v1alpha1.CloneSetSpec `json:"spec"`
	}
	data, err := t.CloneSetTemplate.MarshalJSON()
	if err == nil {
		err = CheckQuantities(data)
	}
	var unknown []error
	if err == nil {
		unknown, err = sigsjson.UnmarshalStrict(data, &template)
	}
	if err != nil {
		return nil, fmt.Errorf("spec.template.cloneSetTemplate: %w", err)
	}
	if len(unknown) > 0 {
		err = fmt.Errorf("spec.template.cloneSetTemplate: %w; correct or remove it", errors.Join(unknown...))
	}
	return &v1alpha1.CloneSet{ObjectMeta: template.Metadata, Spec: template.Spec}, err
}
