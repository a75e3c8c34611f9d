package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds/validation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// root has a folder of recordings for each version of the stored formats.
const root = "../../../../../testdata/stored"

// standstill is how long every recorded rollout waits for, at least.
const standstill = 30 * time.Minute

// recording is one file: a workload in mid-rollout, and what is to become of it.
type recording struct {
	// Story says where the rollout stands.
	Story string    `json:"story"`
	Time  time.Time `json:"time"`
	// Released names the pods that may be disturbed during the standstill.
	Released []string `json:"released,omitempty"`
	// Interlude is a merge patch for the workload, after which it must still stand.
	Interlude json.RawMessage `json:"interlude,omitempty"`
	// Sequel is a merge patch for the workload, if it needs one to finish.
	Sequel json.RawMessage `json:"sequel,omitempty"`
	// Image is what every container runs in the end.
	Image string `json:"image"`
	// Stored begins with the workload. It lacks only managedFields.
	Stored []*unstructured.Unstructured `json:"stored"`
}

// open returns the objects in today's types. It fails if those lose anything.
func (r *recording) open() (objects []client.Object, _ error) {
	for _, o := range r.Stored {
		typed, err := apiserver.Scheme().New(o.GroupVersionKind())
		if err != nil {
			return nil, err
		}
		data, err := json.Marshal(o)
		err = errors.Join(err, decodeWhole(data, typed))
		for key, into := range map[string]any{
			v1alpha1.AnnotationStatus:         &v1alpha1.DaemonSetStatus{},
			v1alpha1.AnnotationRolloutRequest: &v1alpha1.RolloutRequest{},
			v1alpha1.AnnotationPlugins:        &[]v1alpha1.PluginReference{},
		} {
			if text, ok := o.GetAnnotations()[key]; ok {
				err = errors.Join(err, decodeWhole([]byte(text), into))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", o.GetKind(), o.GetName(), err)
		}
		objects = append(objects, typed.(client.Object))
	}
	return objects, nil
}

// decodeWhole fails unless encoding the result gives every value back.
func decodeWhole(data []byte, into any) error {
	if err := json.Unmarshal(data, into); err != nil {
		return err
	}
	again, err := json.Marshal(into)
	var was, is any
	if err := errors.Join(err, json.Unmarshal(data, &was), json.Unmarshal(again, &is)); err != nil {
		return err
	}
	if paths := lost("", was, is); len(paths) > 0 {
		return fmt.Errorf("decoding loses %v", paths)
	}
	return nil
}

// lost returns the paths of the values that were there, and are not.
func lost(path string, was, is any) (paths []string) {
	switch was := was.(type) {
	case nil:
	case map[string]any:
		is, _ := is.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(was)) {
			paths = append(paths, lost(path+"."+key, was[key], is[key])...)
		}
	case []any:
		is, _ := is.([]any)
		if len(is) != len(was) {
			return []string{path}
		}
		for i := range was {
			paths = append(paths, lost(fmt.Sprintf("%s[%d]", path, i), was[i], is[i])...)
		}
	default:
		if !reflect.DeepEqual(meaning(was), meaning(is)) {
			return []string{path}
		}
	}
	return paths
}

// meaning makes 1h the same as 1h0m0s.
func meaning(value any) any {
	text, _ := value.(string)
	if duration, err := time.ParseDuration(text); err == nil {
		return duration
	}
	return value
}

// admit fails unless today's CRDs keep each of Tack's objects whole, and would let
// it be both restored and updated.
func (r *recording) admit(ctx context.Context) error {
	for _, o := range r.Stored {
		if o.GroupVersionKind().Group != v1alpha1.GroupVersion.Group {
			continue
		}
		if err := admit(ctx, o); err != nil {
			return fmt.Errorf("%s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	return nil
}

func admit(ctx context.Context, o *unstructured.Unstructured) error {
	for _, old := range []map[string]any{nil, o.Object} {
		if faults, err := validation.Admit(ctx, o.GetKind(), o.DeepCopy().Object, old); err != nil || len(faults) > 0 {
			return fmt.Errorf("the CRD refuses it: %w", errors.Join(err, faults.ToAggregate()))
		}
	}
	schema := &apiextensions.JSONSchemaProps{}
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(
		validation.Schemas()[o.GetKind()], schema, nil,
	)
	if err != nil {
		return err
	}
	structure, err := structuralschema.NewStructural(schema)
	if err != nil {
		return err
	}
	dropped := pruning.PruneWithOptions(o.DeepCopy().Object, structure, true,
		structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	if len(dropped) > 0 {
		return fmt.Errorf("the CRD drops %v", dropped)
	}
	return nil
}
