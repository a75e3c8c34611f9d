package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/crds/validation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/userfile"
)

// maxErrors is how many of a manifest's validation errors are listed.
const maxErrors = 10

var settingKind = v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonsetSetting)

// workloadKinds are the kinds that can be simulated.
var workloadKinds = slices.DeleteFunc(slices.Clone(kinds.All), func(k *kinds.Kind) bool { return !k.RollsOut() })

// Manifest is the one workload of a file, and the settings that go with it.
type Manifest struct {
	workload *object
	settings []*object
}

// object is one document of a manifest.
type object struct {
	client.Object
	kind, position string
	// admitted is the document as the rules of its CRD saw it.
	admitted map[string]any
}

// ParseManifest validates the documents as an API server would. It ignores
// kinds that have no part in a rollout, and DaemonSets without Tack's
// annotation. The argument old is the manifest that the new manifest is applied
// over, or nil.
func ParseManifest(ctx context.Context, documents []userfile.Document, old *Manifest) (*Manifest, error) {
	documents, err := unlist(documents)
	if err != nil {
		return nil, err
	}
	m := &Manifest{}
	var names []string
	for _, kind := range workloadKinds {
		names = append(names, kind.Kind)
	}
	first, _ := documents[0].Field("kind")
	none := fmt.Errorf("%s: kind is %.64q, and there is no %s to simulate",
		documents[0].Position(), first, strings.Join(names[:len(names)-1], ", ")+" or "+names[len(names)-1])
	for _, document := range documents {
		apiVersion, _ := document.Field("apiVersion")
		name, _ := document.Field("kind")
		kind := schema.FromAPIVersionAndKind(apiVersion, name)
		known := slices.IndexFunc(workloadKinds, func(k *kinds.Kind) bool { return k.Kind == name })
		isWorkload := known >= 0 && workloadKinds[known].GroupVersionKind == kind
		switch {
		case isWorkload && workloadKinds[known].IsNative() && !optsIn(document):
			none = fmt.Errorf("%s: Tack leaves this %s alone; give it the annotation %s: %s",
				document.Position(), name, v1alpha1.AnnotationUpdateStrategy, v1alpha1.DaemonSetRolling)
		case isWorkload && m.workload != nil:
			return nil, fmt.Errorf("%s: this is a second workload, after the one at %s; simulate one at a time",
				document.Position(), m.workload.position)
		case isWorkload:
			m.workload, err = parseObject(ctx, document, kind, old)
			if err != nil {
				return nil, err
			}
		case kind == settingKind:
			setting, err := parseObject(ctx, document, kind, nil)
			if err != nil {
				return nil, err
			}
			m.settings = append(m.settings, setting)
		case known >= 0:
			none = fmt.Errorf("%s: apiVersion is %.64q, but Tack runs a %s of %s; "+
				"'tack migrate' converts other projects' manifests",
				document.Position(), apiVersion, name, workloadKinds[known].GroupVersion())
		}
	}
	if m.workload == nil {
		return nil, none
	}
	return m, nil
}

// unlist replaces each List, as kubectl prints them, with its items.
func unlist(documents []userfile.Document) (all []userfile.Document, err error) {
	for _, document := range documents {
		var list struct {
			metav1.TypeMeta
			Metadata json.RawMessage   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if kind, _ := document.Field("kind"); kind == "List" {
			if err := document.Decode(&list); err != nil {
				return nil, err
			}
		}
		all = append(all, document)
		for i, item := range list.Items {
			items, err := userfile.Parse(fmt.Sprintf("%s: items[%d]", document.Position(), i), item)
			if err != nil {
				return nil, err
			}
			all = append(all, items...)
		}
	}
	return all, nil
}

func parseObject(
	ctx context.Context, document userfile.Document, kind schema.GroupVersionKind, old *Manifest,
) (*object, error) {
	blank, err := apiserver.Scheme().New(kind)
	if err != nil {
		return nil, err
	}
	o := &object{Object: blank.(client.Object), kind: kind.Kind, position: document.Position()}
	data, err := document.JSONFor(blank)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(json.Unmarshal(data, blank), kjson.Unmarshal(data, &o.admitted)); err != nil {
		return nil, o.errorf("%w", err)
	}
	// What a cluster has added to an exported object means nothing in a new one.
	delete(o.admitted, "status")
	*o.Object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = metav1.ObjectMeta{
		Namespace: cmp.Or(o.GetNamespace(), metav1.NamespaceDefault), Name: o.GetName(), Labels: o.GetLabels(),
		Annotations: o.GetAnnotations(),
	}
	var before map[string]any
	if old != nil {
		if was := old.workload; was.kind != o.kind || client.ObjectKeyFromObject(was) != client.ObjectKeyFromObject(o) {
			return nil, o.errorf("this is %s %s, but the workload to change is %s %s",
				o.kind, client.ObjectKeyFromObject(o), was.kind, client.ObjectKeyFromObject(was))
		}
		before = old.workload.admitted
	}
	return o, o.check(ctx, before)
}

func (o *object) check(ctx context.Context, before map[string]any) error {
	invalid := apivalidation.ValidateObjectMetaAccessor(o, true, apivalidation.NameIsDNSSubdomain,
		field.NewPath("metadata"))
	if kind, _ := kinds.Inspect(o.Object); kind == nil || !kind.IsNative() {
		more, err := validation.Admit(ctx, o.kind, o.admitted, before)
		if err != nil {
			return err
		}
		invalid = append(invalid, more...)
	}
	if size := replicasOf(o.Object); size > MaxSize {
		invalid = append(invalid, field.Invalid(field.NewPath("spec", "replicas"), size,
			fmt.Sprintf("a simulation takes at most %d", MaxSize)))
	}
	slices.SortStableFunc(invalid, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	var errs []error
	for _, fieldErr := range invalid[:min(len(invalid), maxErrors)] {
		errs = append(errs, o.errorf("%s", fieldErr.Error()))
	}
	return errors.Join(errs...)
}

// optsIn reports whether a DaemonSet has Tack's annotation. It also returns
// true if the annotations cannot be read, so that parsing the DaemonSet reports
// the error.
func optsIn(daemonSet userfile.Document) bool {
	var object struct {
		Metadata struct {
			Annotations map[string]any `json:"annotations"`
		} `json:"metadata"`
	}
	data, err := daemonSet.KubectlJSON()
	if err != nil || json.Unmarshal(data, &object) != nil {
		return true
	}
	_, ok := object.Metadata.Annotations[v1alpha1.AnnotationUpdateStrategy]
	return ok
}

func (o *object) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o.position, fmt.Errorf(format, args...))
}

// withNextImage returns the manifest with another tag on the image of its first
// container.
func (m *Manifest) withNextImage() *Manifest {
	next := *m.workload
	next.Object = apiserver.DeepCopy(next.Object)
	if containers := kinds.Of(next.Object).Template.Spec.Containers; len(containers) > 0 {
		image, _, _ := strings.Cut(containers[0].Image, "@")
		if strings.Contains(image[strings.LastIndex(image, "/")+1:], ":") {
			containers[0].Image = image + "-next"
		} else {
			containers[0].Image = image + ":next"
		}
	}
	return &Manifest{workload: &next}
}
