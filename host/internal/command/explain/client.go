package explain

import (
	"context"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// recordingClient adds writes to the report and does not send them. It does send the controller's
// own dry runs, because the controller needs their results. The embedded client is a dry-run
// client, so a kind of write that has no method here cannot change the cluster either.
type recordingClient struct {
	client.Client
	report *Report
}

func (c *recordingClient) record(verb string, object client.Object, subresource string) error {
	kind, err := c.GroupVersionKindFor(object)
	name := object.GetName()
	if name == "" {
		name = object.GetGenerateName() + "*"
	}
	c.report.addWrite(Write{Verb: verb, Kind: kind.Kind, Name: name, Subresource: subresource})
	return err
}

// lacksRight matches a refusal by RBAC.
var lacksRight = regexp.MustCompile(`cannot \w+ resource`)

// dryRunResult returns the result that the manager would get from a dry run. An admission policy
// would refuse the manager too, but an RBAC refusal applies only to this user.
func (c *recordingClient) dryRunResult(err error) error {
	if apierrors.IsForbidden(err) && lacksRight.MatchString(err.Error()) {
		c.report.caveat("Templates are taken as valid and compared as written, " +
			"as you may not make the dry runs that the manager does.")
		return nil
	}
	return err
}

func (c *recordingClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if len(new(client.CreateOptions).ApplyOptions(options).DryRun) == 0 {
		return c.record("create", object, "")
	}
	return c.dryRunResult(c.Client.Create(ctx, object, options...))
}

func (c *recordingClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	if len(new(client.UpdateOptions).ApplyOptions(options).DryRun) == 0 {
		return c.record("update", object, "")
	}
	return c.dryRunResult(c.Client.Update(ctx, object, options...))
}

func (c *recordingClient) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption,
) error {
	if len(new(client.PatchOptions).ApplyOptions(options).DryRun) == 0 {
		return c.record("update", object, "")
	}
	return c.dryRunResult(c.Client.Patch(ctx, object, patch, options...))
}

func (c *recordingClient) Delete(ctx context.Context, object client.Object, options ...client.DeleteOption) error {
	if len(new(client.DeleteOptions).ApplyOptions(options).DryRun) == 0 {
		return c.record("delete", object, "")
	}
	return c.dryRunResult(c.Client.Delete(ctx, object, options...))
}

func (c *recordingClient) Status() client.SubResourceWriter { return c.SubResource("status") }

func (c *recordingClient) SubResource(name string) client.SubResourceClient {
	return &recordingSubResourceClient{SubResourceClient: c.Client.SubResource(name), parent: c, name: name}
}

type recordingSubResourceClient struct {
	client.SubResourceClient
	parent *recordingClient
	name   string
}

func (c *recordingSubResourceClient) Create(
	ctx context.Context, object, subresource client.Object, options ...client.SubResourceCreateOption,
) error {
	switch {
	case len(new(client.SubResourceCreateOptions).ApplyOptions(options).DryRun) > 0:
		return c.parent.dryRunResult(c.SubResourceClient.Create(ctx, object, subresource, options...))
	case c.name == "eviction":
		return c.parent.record("evict", object, "")
	}
	return c.parent.record("create", object, c.name)
}

func (c *recordingSubResourceClient) Update(
	ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption,
) error {
	if len(new(client.SubResourceUpdateOptions).ApplyOptions(options).DryRun) == 0 {
		return c.parent.record("update", object, c.name)
	}
	return c.parent.dryRunResult(c.SubResourceClient.Update(ctx, object, options...))
}

func (c *recordingSubResourceClient) Patch(
	ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption,
) error {
	if len(new(client.SubResourcePatchOptions).ApplyOptions(options).DryRun) == 0 {
		return c.parent.record("update", object, c.name)
	}
	return c.parent.dryRunResult(c.SubResourceClient.Patch(ctx, object, patch, options...))
}
