package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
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

var (
	settingKind   = v1alpha1.GroupVersion.WithKind(v1alpha1.KindExtendedDaemonsetSetting)
	pluginKind    = v1alpha1.GroupVersion.WithKind("Plugin")
	policyKind    = v1alpha1.GroupVersion.WithKind(v1alpha1.KindRolloutPolicy)
	namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")
	budgetKind    = policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget")
)

// workloadKinds are the kinds that can be simulated.
var workloadKinds = slices.DeleteFunc(slices.Clone(kinds.All), func(k *kinds.Kind) bool { return !k.RollsOut() })

// Manifest is the one workload of a file, and the objects that go with it.
type Manifest struct {
	workload *object
	// sets are the native StatefulSets that a RolloutGroup selects.
	sets []*object
	// others are the ExtendedDaemonsetSettings, PodDisruptionBudgets, RolloutPolicies and Namespaces.
	others []*object
	// plugins declare the plugins' signals and actions, by name.
	plugins map[string]*v1alpha1.PluginSpec
	// namespace is that of the objects that name none.
	namespace string
}

// object is one document of a manifest.
type object struct {
	client.Object
	kind, position string
	// admitted is the document as the rules of its CRD saw it.
	admitted map[string]any
}

// ParseManifest validates the documents as an API server would. It ignores
// kinds that have no part in a rollout, DaemonSets without Tack's annotation,
// and native StatefulSets outside the RolloutGroup. The argument old is the
// manifest that the new manifest is applied over, or nil.
func ParseManifest(ctx context.Context, documents []userfile.Document, old *Manifest) (*Manifest, error) {
	documents, err := unlist(documents)
	if err != nil {
		return nil, err
	}
	m := &Manifest{plugins: map[string]*v1alpha1.PluginSpec{}, namespace: namespaceOf(documents, old)}
	var sets []userfile.Document
	for _, document := range documents {
		switch kind := kindOf(document); {
		case isWorkload(document) && m.workload != nil:
			err = fmt.Errorf("%s: this is a second workload, after the one at %s; simulate one at a time",
				document.Position(), m.workload.position)
		case isWorkload(document):
			m.workload, err = m.parseObject(ctx, document, kind, old)
		case kind == nativeSetKind:
			sets = append(sets, document)
		case kind == settingKind, kind == pluginKind, kind == policyKind:
			err = m.add(ctx, document, kind)
		case kind == namespaceKind:
			err = m.addNamespace(document)
		case kind.GroupKind() == budgetKind.GroupKind():
			// Charts that are rendered without a cluster may still write v1beta1, which has the same fields.
			err = m.add(ctx, document, budgetKind)
		}
		if err != nil {
			return nil, err
		}
	}
	if m.workload == nil && len(sets) > 0 && old != nil && old.workload.kind == v1alpha1.KindRolloutGroup {
		// A group is often kept apart from the chart of its sets.
		m.workload = old.workload
	}
	if m.workload == nil {
		return nil, errNoWorkload(documents)
	}
	return m, m.selectSets(ctx, sets)
}

func kindOf(document userfile.Document) schema.GroupVersionKind {
	apiVersion, _ := document.Field("apiVersion")
	name, _ := document.Field("kind")
	return schema.FromAPIVersionAndKind(apiVersion, name)
}

// namesake returns the kind of workload that has the same name, whatever its API group, or nil.
func namesake(kind schema.GroupVersionKind) *kinds.Kind {
	if i := slices.IndexFunc(workloadKinds, func(k *kinds.Kind) bool { return k.Kind == kind.Kind }); i >= 0 {
		return workloadKinds[i]
	}
	return nil
}

func isWorkload(document userfile.Document) bool {
	kind := kindOf(document)
	known := namesake(kind)
	return known != nil && known.GroupVersionKind == kind && (!known.IsNative() || optsIn(document))
}

// errNoWorkload says why the last document that resembles a workload is none.
func errNoWorkload(documents []userfile.Document) error {
	for _, document := range slices.Backward(documents) {
		kind := kindOf(document)
		switch known := namesake(kind); {
		case known == nil:
		case kind == nativeSetKind:
			return errNoGroup(document)
		case kind == known.GroupVersionKind:
			return fmt.Errorf("%s: Tack leaves this %s alone; give it the annotation %s: %s",
				document.Position(), kind.Kind, v1alpha1.AnnotationUpdateStrategy, v1alpha1.DaemonSetRolling)
		default:
			apiVersion, _ := document.Field("apiVersion")
			return fmt.Errorf("%s: apiVersion is %.64q, but Tack runs a %s of %s; "+
				"'tack migrate' converts other projects' manifests",
				document.Position(), apiVersion, kind.Kind, known.GroupVersion())
		}
	}
	var names []string
	for _, kind := range workloadKinds {
		names = append(names, kind.Kind)
	}
	return fmt.Errorf("%s: kind is %.64q, and there is no %s to simulate", documents[0].Position(),
		kindOf(documents[0]).Kind, strings.Join(names[:len(names)-1], ", ")+" or "+names[len(names)-1])
}

// namespaceOf returns the namespace that the documents would be applied to. Charts name it on some objects
// and not on others.
func namespaceOf(documents []userfile.Document, old *Manifest) string {
	var ofWorkload, ofOthers string
	for _, document := range documents {
		if kind := kindOf(document); isWorkload(document) {
			metadata, _ := metadataOf(document)
			ofWorkload = metadata.Namespace
		} else if ofOthers == "" && (kind == nativeSetKind || kind.GroupKind() == budgetKind.GroupKind()) {
			metadata, _ := metadataOf(document)
			ofOthers = metadata.Namespace
		}
	}
	if old != nil {
		return cmp.Or(ofWorkload, old.namespace)
	}
	return cmp.Or(ofWorkload, ofOthers, metav1.NamespaceDefault)
}

// add adds an object that goes with the workload.
func (m *Manifest) add(ctx context.Context, document userfile.Document, kind schema.GroupVersionKind) error {
	o, err := m.parseObject(ctx, document, kind, nil)
	if err != nil {
		return err
	}
	if kind == policyKind {
		o.SetNamespace("")
	}
	if plugin, ok := o.Object.(*v1alpha1.Plugin); ok {
		m.plugins[plugin.Name] = &plugin.Spec
	} else {
		m.others = append(m.others, o)
	}
	return nil
}

// addNamespace adds a Namespace, of which only the labels matter, as RolloutPolicies select by them.
func (m *Manifest) addNamespace(document userfile.Document) error {
	metadata, readable := metadataOf(document)
	if !readable || metadata.Name == "" {
		return fmt.Errorf("%s: a Namespace needs a name, and labels whose values are text", document.Position())
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: metadata.Name, Labels: labels.Merge(metadata.Labels, labels.Set{corev1.LabelMetadataName: metadata.Name}),
	}}
	m.others = append(m.others, &object{Object: namespace, kind: namespaceKind.Kind, position: document.Position()})
	return nil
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

func (m *Manifest) parseObject(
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
		Namespace: cmp.Or(o.GetNamespace(), m.namespace), Name: o.GetName(), Labels: o.GetLabels(),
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
	return o, o.check(ctx, kind.Group == v1alpha1.GroupVersion.Group, before)
}

func (o *object) check(ctx context.Context, hasCRD bool, before map[string]any) error {
	invalid := apivalidation.ValidateObjectMetaAccessor(o, true, apivalidation.NameIsDNSSubdomain,
		field.NewPath("metadata"))
	if hasCRD {
		more, err := validation.Admit(ctx, o.kind, o.admitted, before)
		if err != nil {
			return err
		}
		invalid = append(invalid, more...)
	}
	if size, path := replicasOf(o.Object), field.NewPath("spec", "replicas"); size > MaxSize {
		invalid = append(invalid, field.Invalid(path, size, fmt.Sprintf("a simulation takes at most %d", MaxSize)))
	} else if !hasCRD {
		invalid = append(invalid, apivalidation.ValidateNonnegativeField(int64(size), path)...)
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
// container, or of that of each set of its RolloutGroup.
func (m *Manifest) withNextImage() *Manifest {
	next := &Manifest{workload: m.workload.withNextImage()}
	for _, set := range m.sets {
		next.sets = append(next.sets, set.withNextImage())
	}
	return next
}

func (o *object) withNextImage() *object {
	next := *o
	next.Object = apiserver.DeepCopy(o.Object)
	editTemplate(next.Object, func(template *corev1.PodTemplateSpec) {
		if len(template.Spec.Containers) == 0 {
			return
		}
		first := &template.Spec.Containers[0]
		image, _, _ := strings.Cut(first.Image, "@")
		if strings.Contains(image[strings.LastIndex(image, "/")+1:], ":") {
			first.Image = image + "-next"
		} else {
			first.Image = image + ":next"
		}
	})
	return &next
}
