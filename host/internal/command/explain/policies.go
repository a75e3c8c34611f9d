package explain

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/controller/daemonset"
	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/kube/policy"
)

// Policy is a RolloutPolicy that covers the workload.
type Policy struct {
	Name string `json:"name"`
	// Plugins names its Plugin objects, in the order in which they are asked.
	Plugins []string `json:"plugins"`
}

// policyCache is a cache that takes RolloutPolicies from a list, and namespaces from the API server. Watching
// either takes rights in the whole cluster, which a workload's owner may lack.
type policyCache struct {
	client.Reader
	api      client.Reader
	policies v1alpha1.RolloutPolicyList
}

func (c *policyCache) Get(ctx context.Context, key client.ObjectKey, into client.Object, o ...client.GetOption) error {
	if into.GetObjectKind().GroupVersionKind() == policy.EmptyNamespace().GroupVersionKind() {
		return c.api.Get(ctx, key, into)
	}
	return c.Reader.Get(ctx, key, into, o...)
}

func (c *policyCache) List(ctx context.Context, into client.ObjectList, o ...client.ListOption) error {
	if list, ok := into.(*v1alpha1.RolloutPolicyList); ok {
		c.policies.DeepCopyInto(list)
		return nil
	}
	return c.Reader.List(ctx, into, o...)
}

// withPolicies returns a cache that has the policies too, and notes in the report which of them cover a workload.
// If the user may not read them, those that the workload's status names are left out of the report.
func withPolicies(
	ctx context.Context, cache, api client.Reader, w *workload.Workload, report *Report,
) (client.Reader, error) {
	c := &policyCache{Reader: cache, api: api}
	var plugins []v1alpha1.PluginReference
	err := api.List(ctx, &c.policies)
	if err == nil && (w.Kind() != kinds.DaemonSet || daemonset.IsSteered(w.Object)) {
		plugins, err = policy.Reader{Cache: c, Live: api}.Plugins(ctx, w.Kind().Kind, w.Object)
	}
	switch {
	case apierrors.IsForbidden(err):
		c.policies.Items = nil
		report.leaveOutPolicies(w.Plugins())
	case err != nil && !meta.IsNoMatchError(err):
		return nil, err
	}
	for _, plugin := range plugins {
		report.addPolicyPlugin(plugin.Name)
	}
	return c, nil
}

// leaveOutPolicies notes that the plugins of policies among those in a workload's status are not asked here.
func (a *Report) leaveOutPolicies(inStatus []v1alpha1.PluginUse) {
	for _, use := range inStatus {
		if name, _ := v1alpha1.SplitPluginName(use.Name); name != "" {
			a.addPolicyPlugin(use.Name)
			a.LeftOut = append(a.LeftOut, use.Name)
			a.caveat("RolloutPolicy %s is left out of this report, as you may not read the policies or this "+
				"namespace. The status above quotes what its plugins told the manager.", name)
		}
	}
}

func (a *Report) addPolicyPlugin(inStatus string) {
	name, plugin := v1alpha1.SplitPluginName(inStatus)
	i := slices.IndexFunc(a.Policies, func(p Policy) bool { return p.Name == name })
	if i < 0 {
		i, a.Policies = len(a.Policies), append(a.Policies, Policy{Name: name})
	}
	a.Policies[i].Plugins = append(a.Policies[i].Plugins, plugin)
}
