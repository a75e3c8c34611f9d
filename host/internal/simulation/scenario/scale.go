package scenario

import (
	"cmp"
	"context"
	"fmt"

	"tack.dev/tack/host/internal/kinds"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// scheduleScales schedules each change of the workload's replicas.
func (p *play) scheduleScales(ctx context.Context) error {
	if len(p.Scales) > 0 && kinds.Of(p.live()).Replicas == nil {
		return fmt.Errorf("--scale: kind %s has no replicas; use --to for a change of size", p.workload.kind)
	}
	p.scalesLeft = len(p.Scales)
	for _, scale := range p.Scales {
		p.script(scale.After, fmt.Sprint("scaled to ", scale.Replicas), func() {
			next := apiserver.DeepCopy(p.live())
			*kinds.Of(next).Replicas = new(scale.Replicas)
			if err := p.cluster.Client.Update(ctx, next); err != nil {
				p.scaleErr = cmp.Or(p.scaleErr, fmt.Errorf("--scale %d: %w", scale.Replicas, err))
			}
			p.total = int(scale.Replicas)
			p.scalesLeft--
		})
	}
	return nil
}
