package admission

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/quota"
	"tack.dev/tack/host/internal/rollout/strategy"
)

// How soon to requeue when a quota is full, and when the quotas could not be
// read. Quotas are watched, but no watch reports a change in what admission
// adds to a pod.
const (
	quotaRetry = time.Minute
	readRetry  = 5 * time.Second
)

// Replacement is an existing pod and the pod that will replace it.
type Replacement struct {
	// Old is nil if the pod is already gone. Template is the spec that Old was
	// created from, if known.
	Old      *corev1.Pod
	Template *corev1.PodSpec
	Next     Successor
	// Optional means that the caller skips this pod if the API server refuses
	// Next, so the refusal need not block other members.
	Optional bool
	// InPlace says that Old is resized to be like Next, and no pod is created.
	InPlace bool
	// Trusting says that a recent dry run of Next that succeeded need not be repeated, unless there are quotas.
	Trusting bool
}

// Obstacle is why a member's pod must not be replaced now.
type Obstacle = strategy.Obstacle

// ObstacleOf converts a refusal to an obstacle. It returns nil for the zero
// Refusal.
func ObstacleOf(r dryrun.Refusal) *Obstacle {
	switch {
	case r.Cause == "":
		return nil
	case r.Transient:
		return &Obstacle{Cause: v1alpha1.CauseDryRunFailed, Reason: "Tack could not " + r.Cause, Retry: r.Retry}
	}
	return &Obstacle{Cause: v1alpha1.CauseDryRunRefused, Reason: r.Cause, Retry: r.Retry}
}

// Gate decides, during one reconcile, which of a workload's pods may be
// replaced or resized.
type Gate struct {
	Server *Server
	Now    time.Time
	// Quotas are the namespace's cached ResourceQuotas. Pods are the workload's
	// pods.
	Quotas []corev1.ResourceQuota
	Pods   []*corev1.Pod
	// Replacement describes the update of a member. It returns nil if the
	// update neither creates nor resizes a pod.
	Replacement func(member string) *Replacement
	// Check, if set, runs first in Admit. It checks the other writes that a
	// member's update needs.
	Check func(member string) *Obstacle
	// Disrupt, if set, runs last in Admit. It spends the PodDisruptionBudget of the member's pod.
	Disrupt func(member string) *Obstacle

	// pending holds the replacements that have not been charged to the ledger. They are computed
	// lazily, because most reconciles never need the ledger.
	pending []func() *Replacement
	ledger  *quota.Ledger
}

// Charge counts a member's update against the quotas, for an update that goes ahead regardless.
func (g *Gate) Charge(member string) {
	g.pending = append(g.pending, func() *Replacement { return g.Replacement(member) })
}

// ChargeReplacements is like Charge, for a member that has several pods.
func (g *Gate) ChargeReplacements(all ...*Replacement) {
	for _, r := range all {
		g.pending = append(g.pending, func() *Replacement { return r })
	}
}

// Admit checks that the API server accepts the member's new pod, and that every
// quota has room for it once the old pod is gone. If so, Admit reserves that
// room and returns nil.
func (g *Gate) Admit(member string) *Obstacle {
	if g.Check != nil {
		if obstacle := g.Check(member); obstacle != nil {
			return obstacle
		}
	}
	obstacle := g.AdmitReplacement(g.Replacement(member))
	if obstacle == nil && g.Disrupt != nil {
		return g.Disrupt(member)
	}
	return obstacle
}

// AdmitReplacement is like Admit, but takes a replacement, which may be nil,
// and skips Check and Disrupt.
func (g *Gate) AdmitReplacement(r *Replacement) *Obstacle {
	if r == nil || (r.Trusting && len(g.Quotas) == 0 && g.Server.AcceptedLately(r.Next.Key)) {
		return nil
	}
	answer := g.Server.DryRunPod(r.Next)
	obstacle := ObstacleOf(answer.Refusal)
	switch {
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

// updateLedger charges the pending replacements. The first call reads the
// quotas from the API server, because the cache may not show the usage of the
// newest pod.
func (g *Gate) updateLedger() (err error) {
	if g.ledger == nil {
		quotas := g.Quotas
		if g.Server != nil {
			quotas, err = g.Server.listQuotas()
			if err != nil {
				return err
			}
		}
		g.ledger = quota.NewLedger(quotas)
		g.ledger.RaiseToUsageOf(g.Pods, g.Now)
	}
	for _, replacement := range g.pending {
		if r := replacement(); r != nil {
			g.ledger.Charge(g.demands(r))
		}
	}
	g.pending = nil
	return nil
}

// demands returns what a replacement frees and what it needs.
func (g *Gate) demands(r *Replacement) (from *corev1.PodSpec, to quota.Demand) {
	if r.Old != nil && quota.IsCharged(r.Old, g.Now) {
		from = &r.Old.Spec
	}
	answer := g.Server.DryRunPod(r.Next)
	if answer.Admitted != nil {
		return from, quota.Demand{Spec: &answer.Admitted.Spec, InPlace: r.InPlace}
	}
	to = quota.Demand{
		Spec: answer.submitted, Submitted: answer.submitted, Fits: answer.Exists, Excess: answer.Excess,
		Known: g.Server.knownExcess(r.Next.Key), InPlace: r.InPlace,
	}
	if r.Old != nil && r.Template != nil {
		to.Spec = quota.Predict(answer.submitted, r.Template, &r.Old.Spec)
	}
	return from, to
}
