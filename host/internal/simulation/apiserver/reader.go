package apiserver

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Reader is a client.Reader over the tables of a store or of a cache.
type Reader struct {
	// Table returns the objects of a view, either as they are stored or in the
	// view's form.
	Table func(View) *Table
	// Indexed means that a field selector refers to an index, as it does in a
	// cache.
	Indexed bool
	// Version, if set, returns the resource version of a list.
	Version func() string
}

// Get implements client.Reader.
func (r Reader) Get(_ context.Context, key client.ObjectKey, into client.Object, opts ...client.GetOption) error {
	view, err := ViewOf(into)
	if err != nil {
		return err
	}
	object := r.Table(view).Get(key)
	if object == nil {
		return apierrors.NewNotFound(view.Resource(), key.Name)
	}
	options := (&client.GetOptions{}).ApplyOptions(opts)
	return view.copyTo(reflect.ValueOf(into).Elem(), object, ptr.Deref(options.UnsafeDisableDeepCopy, false))
}

// List implements client.Reader.
func (r Reader) List(_ context.Context, into client.ObjectList, opts ...client.ListOption) error {
	view, err := ViewOf(into)
	if err != nil {
		return err
	}
	options := (&client.ListOptions{}).ApplyOptions(opts)
	found, err := r.search(r.Table(view), options)
	if err != nil {
		return err
	}
	if r.Version != nil {
		into.SetResourceVersion(r.Version())
	}
	items := reflect.ValueOf(into).Elem().FieldByName("Items")
	items.Set(reflect.MakeSlice(items.Type(), len(found), len(found)))
	for i, object := range found {
		if err := view.copyTo(items.Index(i), object, ptr.Deref(options.UnsafeDisableDeepCopy, false)); err != nil {
			return err
		}
	}
	return nil
}

// Search returns the objects of the table that List would copy. They must not be modified.
func (r Reader) Search(list client.ObjectList, opts ...client.ListOption) ([]client.Object, error) {
	view, err := ViewOf(list)
	if err != nil {
		return nil, err
	}
	return r.search(r.Table(view), (&client.ListOptions{}).ApplyOptions(opts))
}

func (r Reader) search(t *Table, options *client.ListOptions) ([]client.Object, error) {
	candidates, filter := t.all, Filter{Labels: options.LabelSelector, Fields: options.FieldSelector}
	switch {
	case r.Indexed && filter.Fields != nil:
		wanted := filter.Fields.Requirements()
		if len(wanted) != 1 || wanted[0].Operator == selection.NotEquals || t.index(wanted[0].Field) == nil {
			return nil, fmt.Errorf("the cache has no index for %q", filter.Fields)
		}
		candidates, filter.Fields = t.index(wanted[0].Field).buckets[wanted[0].Value], nil
	case filter.Labels != nil:
		candidates = t.mayMatch(filter.Labels)
	}
	if options.Namespace != "" {
		candidates = candidates.in(options.Namespace)
	}
	found := make([]client.Object, 0, len(candidates))
	for _, e := range candidates {
		if filter.Matches(e.object) {
			found = append(found, e.object)
		}
	}
	return found, nil
}

// Filter selects objects as the API server does. A field that is not set
// matches every object.
type Filter struct {
	Namespace string
	Labels    labels.Selector
	// Fields are paths to strings in a typed object, such as spec.nodeName.
	Fields fields.Selector
}

// Matches reports whether the filter selects the object, which may be nil.
func (f Filter) Matches(object client.Object) bool {
	return object != nil && (f.Namespace == "" || f.Namespace == object.GetNamespace()) &&
		(f.Labels == nil || f.Labels.Matches(labels.Set(object.GetLabels()))) &&
		(f.Fields == nil || f.Fields.Matches(objectFields{object}))
}

type objectFields struct{ client.Object }

func (o objectFields) Has(path string) bool { return o.Get(path) != "" }

func (o objectFields) Get(path string) string {
	value := reflect.ValueOf(o.Object)
	for name := range strings.SplitSeq(path, ".") {
		value = reflect.Indirect(value)
		if value.Kind() != reflect.Struct {
			return ""
		}
		field, ok := fieldsOf(value.Type())[name]
		if !ok {
			return ""
		}
		value = value.FieldByIndex(field.Index)
	}
	return value.String()
}
