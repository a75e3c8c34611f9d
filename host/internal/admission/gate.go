package admission

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/quota"
	"tack.dev/tack/host/internal/strategy"
)

// When to look again at a quota that has no room, and at quotas that could not be read. A
// quota is watched, but what admission adds to a pod is not.
const (
	quotaRetry = time.Minute
	readRetry  = 5 * time.Second
)

// Replacement is a pod and its successor.
type Replacement struct {
	// Old is nil if it is gone. Template is what it was made from, if that is known.
	Old      *corev1.Pod
	Template *corev1.PodSpec
	Next     Successor
	// Optional says that the caller leaves the pod alone if the API server refuses
	// this very successor, so that it need not hold up the others.
	Optional bool
	// InPlace says that Old is resized to be like Next, and no pod is created.
	InPlace bool
}

// Obstacle is why a member's pod must not be replaced now.
type Obstacle = strategy.Obstacle

// ObstacleOf returns nil if there is no refusal.
func ObstacleOf(r dryrun.Refusal) *Obstacle {
	switch {
	case r.Cause == "":
		return nil
	case r.Transient:
		return &Obstacle{Cause: v1alpha1.CauseDryRunFailed, Reason: "Tack could not " + r.Cause, Retry: r.Retry}
	}
	return &Obstacle{Cause: v1alpha1.CauseDryRunRefused, Reason: r.Cause, Retry: r.Retry}
}

// Gate decides, in one reconcile, which of a workload's pods may be taken.
type Gate struct {
	Server *Server
	Now    time.Time
	// Quotas are the namespace's, as the cache has them, and Pods are the workload's.
	Quotas []corev1.ResourceQuota
	Pods   []*corev1.Pod
	// Replacement describes the update of a member. It returns nil for one that
	// makes no pod and resizes none.
	Replacement func(member string) *Replacement
	// Check, if set, comes first, and is for the other writes that a member's update needs.
	Check func(member string) *Obstacle

	// begun are the members that the ledger has yet to be charged for.
	begun []string
	// pending are the replacements that it has yet to be charged for.
	pending []*Replacement
	ledger  *quota.Ledger
}

// Charge accounts for a member that is updated in any case.
func (g *Gate) Charge(member string) { g.begun = append(g.begun, member) }

// ChargeReplacements is Charge for the pods of a member that has many.
func (g *Gate) ChargeReplacements(all ...*Replacement) { g.pending = append(g.pending, all...) }

// Admit is Charge for a member that is updated only if the API server accepts its
// successor, and every quota has room for that once the old pod is gone.
func (g *Gate) Admit(member string) *Obstacle {
	if g.Check != nil {
		if obstacle := g.Check(member); obstacle != nil {
			return obstacle
		}
	}
	return g.AdmitReplacement(g.Replacement(member))
}

// AdmitReplacement is Admit for a replacement, which may be nil, and without Check.
func (g *Gate) AdmitReplacement(r *Replacement) *Obstacle {
	if r == nil {
		return nil
	}
	answer := g.Server.Ask(r.Next)
	switch obstacle := ObstacleOf(answer.Refusal); {
	case r.Optional && answer.Refusal.Invalid() != "":
		return nil
	case obstacle != nil && !r.InPlace:
		return obstacle
	case len(g.Quotas) == 0 && answer.Excess == nil:
		return nil
	}
	if err := g.updateLedger(); err != nil {
		reason := "Tack could not " + err.Error()
		return &Obstacle{Cause: v1alpha1.CauseDryRunFailed, Reason: reason, Retry: g.Now.Add(readRetry)}
	}
	if err := g.ledger.Reserve(g.demands(r)); err != nil {
		return &Obstacle{Cause: v1alpha1.CauseQuota, Reason: err.Error(), Retry: g.Now.Add(quotaRetry)}
	}
	return nil
}

// updateLedger reads the quotas past the cache, which may not show what the last pod took.
func (g *Gate) updateLedger() (err error) {
	if g.ledger == nil {
		quotas := g.Quotas
		if g.Server != nil {
			if quotas, err = g.Server.listQuotas(); err != nil {
				return err
			}
		}
		g.ledger = quota.NewLedger(quotas)
		g.ledger.AtLeast(g.Pods, g.Now)
	}
	for _, member := range g.begun {
		if r := g.Replacement(member); r != nil {
			g.ledger.Charge(g.demands(r))
		}
	}
	for _, r := range g.pending {
		g.ledger.Charge(g.demands(r))
	}
	g.begun, g.pending = nil, nil
	return nil
}

// demands returns what a replacement frees and what it needs.
func (g *Gate) demands(r *Replacement) (from *corev1.PodSpec, to quota.Demand) {
	if r.Old != nil && quota.Counts(r.Old, g.Now) {
		from = &r.Old.Spec
	}
	answer := g.Server.Ask(r.Next)
	if answer.Admitted != nil {
		return from, quota.Demand{Spec: &answer.Admitted.Spec, InPlace: r.InPlace}
	}
	to = quota.Demand{Spec: answer.written, Written: answer.written, Fits: answer.Exists, Excess: answer.Excess}
	to.Known, to.InPlace = g.Server.known(r.Next.Key), r.InPlace
	if r.Old != nil && r.Template != nil {
		to.Spec = quota.Predict(answer.written, r.Template, &r.Old.Spec)
	}
	return from, to
}
