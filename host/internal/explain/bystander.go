package explain

import (
	"context"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// bystander is a client that notes writes and does not send them. Any that it
// does not know of would go as a dry run. The controller's own dry runs are sent,
// as they are questions.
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

// lacksRight matches a refusal by RBAC.
var lacksRight = regexp.MustCompile(`cannot \w+ resource`)

// answer returns what the manager would be told of a dry run. An admission policy's
// refusal is the manager's too, but not one by RBAC.
func (b *bystander) answer(err error) error {
	if apierrors.IsForbidden(err) && lacksRight.MatchString(err.Error()) {
		b.account.caveat("Templates are taken as valid and compared as written, " +
			"as you may not make the dry runs that the manager does.")
		return nil
	}
	return err
}

func (b *bystander) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if len(new(client.CreateOptions).ApplyOptions(options).DryRun) == 0 {
		return b.note("create", object, "")
	}
	return b.answer(b.Client.Create(ctx, object, options...))
}

func (b *bystander) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	if len(new(client.UpdateOptions).ApplyOptions(options).DryRun) == 0 {
		return b.note("update", object, "")
	}
	return b.answer(b.Client.Update(ctx, object, options...))
}

func (b *bystander) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	if len(new(client.PatchOptions).ApplyOptions(options).DryRun) == 0 {
		return b.note("update", object, "")
	}
	return b.answer(b.Client.Patch(ctx, object, patch, options...))
}

func (b *bystander) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if len(new(client.DeleteOptions).ApplyOptions(options).DryRun) == 0 {
		return b.note("delete", object, "")
	}
	return b.answer(b.Client.Delete(ctx, object, options...))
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

func (b *partBystander) Update(
	ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption,
) error {
	if len(new(client.SubResourceUpdateOptions).ApplyOptions(options).DryRun) == 0 {
		return b.whole.note("update", object, b.name)
	}
	return b.whole.answer(b.SubResourceClient.Update(ctx, object, options...))
}

func (b *partBystander) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
) error {
	if len(new(client.SubResourcePatchOptions).ApplyOptions(options).DryRun) == 0 {
		return b.whole.note("update", object, b.name)
	}
	return b.whole.answer(b.SubResourceClient.Patch(ctx, object, patch, options...))
}
