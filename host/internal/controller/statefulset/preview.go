package statefulset

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/adoption"
)

// Preview returns the running pods that a set would restart or remove if it adopted them,
// whoever owns them now. The set need not exist, but must have its defaults, as a dry run returns
// it. Preview only reads and makes dry runs. It fails if the spec is invalid.
func Preview(ctx context.Context, c client.Client, set *v1alpha1.StatefulSet) ([]adoption.Restart, error) {
	s := newSnapshot(set.DeepCopy(), nil, time.Now())
	reasons, err := s.Preview(ctx, c, nil)
	if err != nil {
		return nil, err
	}
	p := s.newPlanner()
	p.listMembers()
	var restarts []adoption.Restart
	for _, m := range p.members {
		if !m.HasLivePod() {
			continue
		}
		restart := adoption.Restart{Pod: m.Name, Reason: reasons[podset.RevisionOf(m.Pod)]}
		switch {
		case m.Surplus:
			restart.Reason = "the spec does not include its ordinal, so it would be deleted"
		case restart.Reason != "":
			restart.Held = p.HeldBy(p.withinPartition(m, len(restarts)))
		case m.Claims.Undersized:
			restart.Reason, restart.Held = "its claims would be expanded", p.HeldBy(p.withinPartition(m, len(restarts)))
		default:
			continue
		}
		restarts = append(restarts, restart)
	}
	return restarts, nil
}
