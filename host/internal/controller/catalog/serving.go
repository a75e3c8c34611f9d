package catalog

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/guest"
	"tack.dev/tack/host/internal/plugin/rules"
	"tack.dev/tack/host/internal/plugin/sandbox"
)

// Serving reads the module that a Plugin's status names, for use outside the manager. A module from
// a registry is read from its copy in the cluster, and a bundled module from dir.
func Serving(ctx context.Context, api client.Client, namespace, dir string, plugin *v1alpha1.Plugin) ([]byte, error) {
	source, digest := localSource(plugin.Status.Source, plugin.Status.Copy), plugin.Status.SHA256
	wasm, _, err := sources{live: api, namespace: namespace, dir: dir}.fetch(ctx, source, digest)
	// The errors of fetch give advice on the manager's flags, which would mislead this caller.
	switch {
	case err == nil:
		return wasm, nil
	case source.Bundled != "":
		return nil, fmt.Errorf("%s has no %s.wasm with sha256 %s", dir, source.Bundled, ShortDigest(digest))
	}
	return nil, fmt.Errorf("module %s cannot be read from the ConfigMaps of namespace %s",
		ShortDigest(digest), namespace)
}

// Load compiles a module under a Plugin's limits.
func Load(ctx context.Context, box *sandbox.Sandbox, wasm []byte, limits v1alpha1.PluginLimits) (*guest.Plugin, error) {
	return guest.Load(ctx, box, wasm, guest.Options{Limits: limitsOf(limits), Builtin: rules.Builtin()})
}
