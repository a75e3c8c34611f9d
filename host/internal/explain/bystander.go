package explain

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// bystander is a client that notes writes and does not send them. Any that it
// does not know of would go as a dry run.
type bystander struct {
	client.Client
	account *Account
}

func (b *bystander) note(verb string, object client.Object, subresource string) error {
	kind, err := b.GroupVersionKindFor(object)
	name := object.GetName()
	if name == "" {
		name = object.GetGenerateName() + "*"
	}
	b.account.mu.Lock()
	defer b.account.mu.Unlock()
	b.account.Writes = append(b.account.Writes, Write{Verb: verb, Kind: kind.Kind, Name: name, Subresource: subresource})
	return err
}

// Create lets the controller's own dry runs through, as they are questions.
func (b *bystander) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if len(new(client.CreateOptions).ApplyOptions(options).DryRun) == 0 {
		return b.note("create", object, "")
	}
	err := b.Client.Create(ctx, object, options...)
	// An admission policy's refusal is the manager's too, but not one by RBAC.
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), "cannot create resource") {
		b.account.caveat("Templates are taken as valid and compared as written, as you may not make the dry runs that the manager does.")
		return nil
	}
	return err
}

func (b *bystander) Update(_ context.Context, object client.Object, _ ...client.UpdateOption) error {
	return b.note("update", object, "")
}

func (b *bystander) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return b.note("update", object, "")
}

func (b *bystander) Delete(_ context.Context, object client.Object, _ ...client.DeleteOption) error {
	return b.note("delete", object, "")
}

func (b *bystander) Status() client.SubResourceWriter { return b.SubResource("status") }

func (b *bystander) SubResource(name string) client.SubResourceClient {
	return &partBystander{SubResourceClient: b.Client.SubResource(name), whole: b, name: name}
}

type partBystander struct {
	client.SubResourceClient
	whole *bystander
	name  string
}

func (b *partBystander) Update(_ context.Context, object client.Object, _ ...client.SubResourceUpdateOption) error {
	return b.whole.note("update", object, b.name)
}

func (b *partBystander) Patch(_ context.Context, object client.Object, _ client.Patch, _ ...client.SubResourcePatchOption) error {
	return b.whole.note("update", object, b.name)
}
