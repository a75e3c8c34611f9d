package apiserver

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// Write is a request that is about to be made.
type Write struct {
	Actor string
	// Verb is create, update, patch or delete. An eviction is a create of the subresource "eviction" of a pod.
	Verb        string
	Kind        schema.GroupVersionKind
	Key         client.ObjectKey
	Subresource string
	DryRun      bool
}

// String formats the write as in "asts: patch Pod/status db-0".
func (w Write) String() string {
	text := fmt.Sprintf("%s: %s %s %s",
		w.Actor, w.Verb, strings.TrimSuffix(w.Kind.Kind+"/"+w.Subresource, "/"), w.Key.Name)
	if w.DryRun {
		text += " (dry run)"
	}
	return text
}

// Client is a client.Client that is backed by a Store. Its reads are never
// stale.
type Client struct {
	client.Reader
	store     *Store
	actor     string
	intercept func(Write, func() error) error
}

var _ client.Client = (*Client)(nil)

// NewClient returns a client whose changes carry the actor's name. If intercept
// is not nil, every write goes through it. It may call do at once, later or
// never, and its result is what the caller gets.
func NewClient(store *Store, actor string, intercept func(w Write, do func() error) error) *Client {
	if intercept == nil {
		intercept = func(_ Write, do func() error) error { return do() }
	}
	reader := Reader{
		Table:   func(v View) *Table { return store.Table(v.Stored) },
		Version: func() string { return strconv.Itoa(store.version) },
	}
	return &Client{reader, store, actor, intercept}
}

// A handler serves one write and returns the response. It gets the stored object, which is nil
// only for a create.
type handler func(view View, old client.Object) (client.Object, error)

// write makes a request and copies the response into object. On an error, object is unchanged.
func (c *Client) write(ctx context.Context, w Write, object client.Object, do handler) error {
	view, err := ViewOf(object)
	err = errors.Join(err, ctx.Err())
	if err != nil {
		return err
	}
	w.Actor, w.Kind, w.Key = c.actor, view.GroupVersionKind, client.ObjectKeyFromObject(object)
	var answer client.Object
	err = c.intercept(w, func() (err error) {
		old := c.store.Table(view.Stored).Get(w.Key)
		if old == nil && w.Verb != "create" {
			return apierrors.NewNotFound(view.Resource(), w.Key.Name)
		}
		answer, err = do(view, old)
		return err
	})
	if err != nil || answer == nil {
		return err
	}
	if answer, err = c.store.Convert(view, answer); err != nil {
		return err
	}
	return view.copyTo(reflect.ValueOf(object).Elem(), answer, false)
}

// Create implements client.Client.
func (c *Client) Create(ctx context.Context, object client.Object, opts ...client.CreateOption) error {
	dryRun := len((&client.CreateOptions{}).ApplyOptions(opts).DryRun) > 0
	created, err := toStored(object)
	w := Write{Verb: "create", DryRun: dryRun}
	return c.write(ctx, w, object, func(view View, _ client.Object) (client.Object, error) {
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return created, c.store.create(c.actor, view, created, dryRun)
	})
}

// Update implements client.Client.
func (c *Client) Update(ctx context.Context, object client.Object, opts ...client.UpdateOption) error {
	return c.update(ctx, object, "", len((&client.UpdateOptions{}).ApplyOptions(opts).DryRun) > 0)
}

func (c *Client) update(ctx context.Context, object client.Object, subresource string, dryRun bool) error {
	sent, err := toStored(object)
	w := Write{Verb: "update", Subresource: subresource, DryRun: dryRun}
	return c.write(ctx, w, object, func(view View, old client.Object) (client.Object, error) {
		switch {
		case err != nil:
			return nil, apierrors.NewBadRequest(err.Error())
		case sent.GetUID() != "" && sent.GetUID() != old.GetUID():
			return nil, apierrors.NewConflict(view.Resource(), old.GetName(), errors.New("the UID has changed"))
		}
		return c.store.update(c.actor, view, old, sent, subresource, dryRun)
	})
}

// Patch implements client.Client.
func (c *Client) Patch(
	ctx context.Context, object client.Object, patch client.Patch, opts ...client.PatchOption,
) error {
	return c.patch(ctx, object, patch, "", len((&client.PatchOptions{}).ApplyOptions(opts).DryRun) > 0)
}

func (c *Client) patch(
	ctx context.Context, object client.Object, patch client.Patch, subresource string, dryRun bool,
) error {
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	w := Write{Verb: "patch", Subresource: subresource, DryRun: dryRun}
	return c.write(ctx, w, object, func(view View, old client.Object) (client.Object, error) {
		if patch.Type() == types.StrategicMergePatchType && view.Group == v1alpha1.GroupVersion.Group {
			return nil, apierrors.NewBadRequest("custom resources take no strategic merge patch")
		}
		sent, err := Patched(old, patch.Type(), data)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return c.store.update(c.actor, view, old, sent, subresource, dryRun)
	})
}

// Delete implements client.Client.
func (c *Client) Delete(ctx context.Context, object client.Object, opts ...client.DeleteOption) error {
	options := (&client.DeleteOptions{}).ApplyOptions(opts)
	w := Write{Verb: "delete", DryRun: len(options.DryRun) > 0}
	return c.write(ctx, w, object, func(view View, old client.Object) (client.Object, error) {
		return nil, c.store.delete(c.actor, view, old, options)
	})
}

// Status implements client.Client.
func (c *Client) Status() client.SubResourceWriter { return c.SubResource("status") }

// SubResource implements client.Client, for updates, patches and evictions.
func (c *Client) SubResource(name string) client.SubResourceClient { return subresource{c, name} }

// Scheme implements client.Client.
func (*Client) Scheme() *runtime.Scheme { return Scheme() }

// RESTMapper implements client.Client. The mapper is empty, because the
// simulation has no URLs.
func (*Client) RESTMapper() meta.RESTMapper { return meta.NewDefaultRESTMapper(nil) }

// GroupVersionKindFor implements client.Client.
func (*Client) GroupVersionKindFor(object runtime.Object) (schema.GroupVersionKind, error) {
	view, err := ViewOf(object)
	return view.GroupVersionKind, err
}

// IsObjectNamespaced implements client.Client, for the kinds that Tack uses.
func (*Client) IsObjectNamespaced(object runtime.Object) (bool, error) {
	view, err := ViewOf(object)
	return view.Stored != reflect.TypeFor[*corev1.Node]() && view.Stored != reflect.TypeFor[*v1alpha1.Plugin](), err
}

// errUnsupported is the response to the requests that Tack's controllers never
// make.
var errUnsupported = apierrors.NewBadRequest("the simulation does not serve this kind of request")

// Apply is refused.
func (*Client) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return errUnsupported
}

// DeleteAllOf is refused.
func (*Client) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return errUnsupported
}

type subresource struct {
	client *Client
	name   string
}

func (s subresource) Update(ctx context.Context, object client.Object, opts ...client.SubResourceUpdateOption) error {
	return s.client.update(ctx, object, s.name, len((&client.SubResourceUpdateOptions{}).ApplyOptions(opts).DryRun) > 0)
}

func (s subresource) Patch(
	ctx context.Context, object client.Object, patch client.Patch, opts ...client.SubResourcePatchOption,
) error {
	return s.client.patch(ctx, object, patch, s.name,
		len((&client.SubResourcePatchOptions{}).ApplyOptions(opts).DryRun) > 0)
}

func (subresource) Get(context.Context, client.Object, client.Object, ...client.SubResourceGetOption) error {
	return errUnsupported
}

func (s subresource) Create(
	ctx context.Context, object, body client.Object, opts ...client.SubResourceCreateOption,
) error {
	eviction, isEviction := body.(*policyv1.Eviction)
	if _, isPod := object.(*corev1.Pod); !isPod || !isEviction || s.name != "eviction" {
		return errUnsupported
	}
	eviction, key := eviction.DeepCopy(), client.ObjectKeyFromObject(object)
	dryRun := (&client.SubResourceCreateOptions{}).ApplyOptions(opts).DryRun
	w := Write{Verb: "create", Subresource: s.name, DryRun: len(dryRun) > 0}
	return s.client.write(ctx, w, object, func(View, client.Object) (client.Object, error) {
		return nil, s.client.store.evict(s.client.actor, key, eviction, dryRun)
	})
}

func (subresource) Apply(context.Context, runtime.ApplyConfiguration, ...client.SubResourceApplyOption) error {
	return errUnsupported
}
