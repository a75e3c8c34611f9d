package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/command/migrate"
	"tack.dev/tack/host/internal/util/userfile"
)

// annotationAdoptedFrom is on the objects that a move creates. It holds the old workload's UID.
const annotationAdoptedFrom = "apps.tack.dev/adopted-from"

// convert makes Tack's objects from those of the manifest, and from the live ones that it lacks.
// Nothing else in the manifest is converted, as it does not move.
func (p *Plan) convert(ctx context.Context, workload object, settings []object) (err error) {
	var listed []object
	if p.request.ManifestName != "" {
		workload, listed, err = p.request.pick()
		if err != nil {
			return err
		}
	}
	var chosen []object
	for _, setting := range settings {
		chosen = append(chosen, export(cmp.Or(named(listed, setting.GetName()), setting)))
	}
	for _, setting := range listed {
		if named(settings, setting.GetName()) == nil {
			chosen = append(chosen, export(setting))
		}
	}
	workload = workload.DeepCopy()
	unstructured.RemoveNestedField(workload.Object, "metadata", "annotations", migrate.AnnotationDeploymentRevision)
	chosen = append(chosen, export(workload))
	for _, o := range chosen {
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", annotationArgoTracking)
	}
	text, err := encode(chosen)
	if err != nil {
		return err
	}
	name := cmp.Or(p.request.ManifestName, p.request.Source.String())
	result, err := migrate.Options{Deployments: true}.File(ctx, name, text)
	if err != nil {
		return err
	}
	var refusals []error
	for _, note := range result.Notes {
		if note.Blocking {
			refusals = append(refusals, errors.New(note.String()))
		} else {
			p.note("%s", note)
		}
	}
	if len(refusals) > 0 {
		return fmt.Errorf("the new object is invalid; correct this in a manifest, and give that with -f:\n%w",
			errors.Join(refusals...))
	}
	converted, err := decode(name, result.YAML)
	if err != nil {
		return err
	}
	last := len(converted) - 1
	p.Manifest, p.settings, p.workload = result.YAML, converted[:last], converted[last]
	return nil
}

// carryOver gives the new objects what they need from the old ones, and a manifest does not say.
func (p *Plan) carryOver() {
	old := p.backup.Workload
	if replicas, found, _ := unstructured.NestedInt64(old.Object, "spec", "replicas"); found {
		if spec, isMap := p.workload.Object["spec"].(map[string]any); isMap && spec["replicas"] == nil {
			spec["replicas"] = replicas
		}
	}
	carryOverTools(old, p.workload)
	for _, setting := range p.settings {
		carryOverTools(cmp.Or(named(p.backup.Settings, setting.GetName()), old), setting)
	}
	for _, o := range append([]object{p.workload}, p.settings...) {
		o.SetNamespace(p.request.Namespace)
		annotate(o, annotationAdoptedFrom, string(old.GetUID()))
	}
}

// pick finds the workload and its settings in the manifest, in their old form or in Tack's.
func (r Request) pick() (workload object, settings []object, err error) {
	all, err := decode(r.ManifestName, r.Manifest)
	if err != nil {
		return nil, nil, err
	}
	name, seen := r.Source.name, map[string]bool{}
	for _, o := range all {
		is := func(k kind) bool { return kindOf(o) == k || kindOf(o) == k.inTack() }
		switch {
		case cmp.Or(o.GetNamespace(), r.Namespace) != r.Namespace:
			continue
		case is(r.Source.kind) && o.GetName() == name:
			workload = o
		case r.Source.kind == datadogDaemons && is(datadogSetting) && stringAt(o, "spec", "reference", "name") == name:
			settings = append(settings, o)
		default:
			continue
		}
		identity := o.GetKind() + " " + o.GetName()
		if seen[identity] {
			return nil, nil, fmt.Errorf("%s has %s twice; remove one", r.ManifestName, identity)
		}
		seen[identity] = true
	}
	if workload == nil {
		return nil, nil, fmt.Errorf("%s has neither %s nor %s for namespace %s",
			r.ManifestName, r.Source, r.Source.Target(), r.Namespace)
	}
	return workload, settings, nil
}

// export returns a copy without what ties an object to its present life on the server.
func export(o object) object {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "selfLink",
		"deletionGracePeriodSeconds", "managedFields", "ownerReferences", "finalizers",
	} {
		unstructured.RemoveNestedField(o.Object, "metadata", field)
	}
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, annotationAdoptedFrom} {
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", key)
	}
	if annotations, _, err := unstructured.NestedMap(o.Object, "metadata", "annotations"); err == nil {
		if len(annotations) == 0 {
			o.SetAnnotations(nil)
		}
	}
	return o
}

func annotate(o object, key, value string) {
	metadata := metav1.ObjectMeta{Annotations: o.GetAnnotations()}
	metav1.SetMetaDataAnnotation(&metadata, key, value)
	o.SetAnnotations(metadata.Annotations)
}

func named(objects []object, name string) object {
	if i := slices.IndexFunc(objects, func(o object) bool { return o.GetName() == name }); i >= 0 {
		return objects[i]
	}
	return nil
}

// decode returns a file's objects, with those of its lists.
func decode(name string, content []byte) ([]object, error) {
	documents, err := userfile.Parse(name, content)
	if err != nil {
		return nil, err
	}
	var objects []object
	for _, document := range documents {
		data, err := document.KubectlJSON()
		if err != nil {
			return nil, err
		}
		o := &unstructured.Unstructured{}
		if kjson.Unmarshal(data, &o.Object) != nil {
			return nil, fmt.Errorf("%s: this is not a Kubernetes object", document.Position())
		}
		objects = append(objects, o)
		items, _ := o.Object["items"].([]any)
		for _, item := range items {
			fields, _ := item.(map[string]any)
			objects = append(objects, &unstructured.Unstructured{Object: fields})
		}
	}
	return objects, nil
}

func encode(objects []object) ([]byte, error) {
	var stream []byte
	for i, o := range objects {
		document, err := yaml.Marshal(o.Object)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", nameOf(o), err)
		}
		if i > 0 {
			stream = append(stream, "---\n"...)
		}
		stream = append(stream, document...)
	}
	return stream, nil
}
