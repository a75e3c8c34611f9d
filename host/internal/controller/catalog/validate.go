package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/plugin/podclient"
)

// decode is like stored.Decode. It first checks the spec's quantities, because no schema has
// validated those in a job's template.
func decode(object *unstructured.Unstructured, plugin *v1alpha1.Plugin) error {
	spec, err := stored.SpecJSON(object)
	if err == nil {
		err = stored.CheckQuantities(spec)
	}
	if err == nil {
		return stored.Decode(object, plugin)
	}
	rest := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	delete(rest.Object, "spec")
	return errors.Join(fmt.Errorf("spec: %w", err), stored.Decode(rest, plugin))
}

// decodeAndValidate decodes a Plugin, and returns the first mistake in it that the CRD's rules
// cannot find. The Plugin's metadata and status are filled in either way.
func decodeAndValidate(object *unstructured.Unstructured, plugin *v1alpha1.Plugin) error {
	if err := decode(object, plugin); err != nil {
		return fmt.Errorf("%w; correct that field", err)
	}
	for i, signal := range plugin.Spec.Signals {
		if signal.HTTP == nil {
			continue
		}
		if err := podclient.CheckSignal(signal.HTTP); err != nil {
			return fmt.Errorf("spec.signals[%d].http.%w", i, err)
		}
	}
	// Decoding has dropped a template's unknown fields, so they are looked for in the original.
	var original struct {
		Actions []originalCall `json:"actions"`
	}
	spec, err := stored.SpecJSON(object)
	if err == nil {
		err = kjson.Unmarshal(spec, &original)
	}
	if err != nil {
		return fmt.Errorf("spec: %w", err)
	}
	for i := range plugin.Spec.Actions {
		path := fmt.Sprintf("spec.actions[%d]", i)
		if err := validateAction(path, &plugin.Spec.Actions[i], &original.Actions[i]); err != nil {
			return err
		}
	}
	return nil
}

// originalCall holds the templates of an action and of its undo as they were written.
type originalCall struct {
	Job  map[string]any `json:"job"`
	Undo *originalCall  `json:"undo"`
}

func validateAction(path string, action *v1alpha1.PluginAction, original *originalCall) error {
	if err := validateCall(path, &action.ActionCall, original); err != nil {
		return err
	}
	if action.Undo != nil {
		if err := validateCall(path+".undo", action.Undo, original.Undo); err != nil {
			return err
		}
	}
	encoded, err := json.Marshal(action)
	if err == nil && len(encoded) > v1alpha1.MaxActionBytes {
		return fmt.Errorf("%s takes %d bytes as JSON, and the limit is %d; move scripts into an image or a ConfigMap",
			path, len(encoded), v1alpha1.MaxActionBytes)
	}
	return err
}

func validateCall(path string, call *v1alpha1.ActionCall, original *originalCall) error {
	if call.HTTP != nil {
		if err := podclient.CheckAction(call.HTTP); err != nil {
			return fmt.Errorf("%s.http.%w", path, err)
		}
	}
	if call.Job == nil {
		return nil
	}
	converter := runtime.DefaultUnstructuredConverter
	if err := converter.FromUnstructuredWithValidation(original.Job, &corev1.PodTemplateSpec{}, true); err != nil {
		return fmt.Errorf("%s.job: %w; it must be a pod template, with only metadata and a pod's spec", path, err)
	}
	pod := &call.Job.Spec
	if len(pod.Containers) == 0 {
		return fmt.Errorf("%s.job.spec.containers: add a container, with a name and an image", path)
	}
	for i, container := range pod.Containers {
		if container.Name == "" || container.Image == "" {
			return fmt.Errorf("%s.job.spec.containers[%d]: give it a name and an image", path, i)
		}
	}
	if pod.RestartPolicy == corev1.RestartPolicyAlways {
		return fmt.Errorf("%s.job.spec.restartPolicy: a Job's pod cannot have Always; leave the field out", path)
	}
	return nil
}
