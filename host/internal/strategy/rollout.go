package strategy

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
)

// openRollout carries the stored rollout over, or starts one for a new revision.
func (p *Pass) openRollout() {
	w := &p.workload
	switch last := w.Status.Rollout; {
	case last != nil:
		p.rollout = *last.DeepCopy()
		p.rollout.Members = nil
	case w.Baseline != "":
		p.rollout = v1alpha1.Rollout{Revision: w.Baseline, StableRevision: w.Baseline, Phase: v1alpha1.RolloutComplete}
	default:
		p.rollout = v1alpha1.Rollout{Revision: w.Revision, StableRevision: w.Revision, Phase: v1alpha1.RolloutComplete}
	}
	if p.rollout.Revision != w.Revision {
		p.restart()
	}
}

// restart begins the rollout of the spec's revision with a clean slate.
func (p *Pass) restart() {
	p.rollout = v1alpha1.Rollout{
		Revision:       p.workload.Revision,
		StableRevision: p.rollout.StableRevision,
		Started:        p.timestamp(),
		Phase:          v1alpha1.RolloutProgressing,
		LastRequest:    p.rollout.LastRequest,
		Reverting:      p.workload.Revision == p.rollout.StableRevision,
	}
	p.forget(abi.HookSelect, abi.HookJudge)
}

// abort turns the rollout around. What select kept was about the way forward.
func (p *Pass) abort(reason string) {
	p.setPhase(v1alpha1.RolloutAborted, reason)
	p.forget(abi.HookSelect)
}

// forget drops what every plugin has kept and said for the hooks.
func (p *Pass) forget(hooks ...abi.Hook) {
	for _, a := range p.advisers {
		a.forget(hooks...)
	}
	for _, u := range p.shadows {
		u.memory.shadow.forget(hooks)
	}
}

func (p *Pass) setPhase(phase v1alpha1.RolloutPhase, reason string) {
	p.rollout.Phase, p.rollout.Reason = phase, reason
}

// timestamp is now as status will store it, so that storing changes no request.
func (p *Pass) timestamp() *metav1.Time {
	return &metav1.Time{Time: p.workload.Now.Truncate(time.Second)}
}
