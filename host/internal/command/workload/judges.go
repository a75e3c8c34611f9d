package workload

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// Judges finds out whether a plugin judges a workload's rollout. It reads the
// Plugin object once for each module.
type Judges struct {
	api      client.Reader
	byDigest map[string]bool
}

// Judges returns a Judges that reads with the user's permissions.
func (w *Workload) Judges() *Judges { return &Judges{api: w.api, byDigest: map[string]bool{}} }

// CanIntervene reports whether a judge may still limit or abort the view's
// rollout. A Plugin that cannot be read, or has not loaded, is assumed to be a
// judge.
func (j *Judges) CanIntervene(ctx context.Context, v *View) bool {
	r := v.Rollout
	if r == nil || r.Revision == r.StableRevision {
		return false
	}
	return slices.ContainsFunc(v.Plugins, func(use v1alpha1.PluginUse) bool {
		policy, plugin := v1alpha1.SplitPluginName(use.Name)
		isAsked := use.Shadow == nil && !r.Promoted
		if policy != "" {
			isAsked = !slices.Contains(r.EarlierRevisions, r.Revision)
		}
		use.Name = plugin
		return isAsked && j.judges(ctx, use)
	})
}

func (j *Judges) judges(ctx context.Context, use v1alpha1.PluginUse) bool {
	judges, known := j.byDigest[use.SHA256]
	if !known {
		plugin := &v1alpha1.Plugin{}
		err := j.api.Get(ctx, client.ObjectKey{Name: use.Name}, plugin)
		judges = err != nil || use.SHA256 == "" || plugin.Status.SHA256 != use.SHA256 ||
			len(plugin.Status.Hooks) == 0 || slices.Contains(plugin.Status.Hooks, string(abi.HookJudge))
		j.byDigest[use.SHA256] = judges
	}
	return judges
}
