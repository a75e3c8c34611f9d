package strategy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

var strictness = map[abi.Verdict]int{
	abi.VerdictProceed: 0, abi.VerdictHold: 1, abi.VerdictPause: 2, abi.VerdictAbort: 3,
}

// Judge asks every judge, and applies their combined ruling to the rollout. The judges are asked
// even while the rollout is paused or another plugin is failing, so that they can still abort a bad
// revision.
//
// The verdict is proceed if no rollout is being judged or the workload has no replicas.
func (p *Decider) Judge(ctx context.Context, step Step) (rollout.Ruling, error) {
	ruling := rollout.Ruling{Verdict: abi.VerdictProceed}
	clockChanged := p.NoteReplicas(!step.Empty)
	if clockChanged {
		p.forget(abi.HookSelect, abi.HookJudge)
	}
	if err := p.considerPromotion(ctx, step); err != nil {
		return ruling, err
	}
	judged := p.Judged() || p.policiesDecide()
	if judged && step.Empty {
		return ruling, nil
	}
	if judged {
		if err := p.askJudges(ctx, step, &ruling); err != nil {
			return ruling, err
		}
	}
	p.ApplyRuling(ruling, step.CanarySize, p.blocker() == nil)
	if ruling.Verdict == abi.VerdictAbort {
		// The state that select stored describes the rollout, and would mislead the rollback.
		p.forget(abi.HookSelect)
	}
	return ruling, nil
}

func (p *Decider) askJudges(ctx context.Context, step Step, ruling *rollout.Ruling) error {
	items := step.Items
	if len(step.Departed) > 0 {
		items = slices.Concat(items, step.Departed)
	}
	request := &abi.JudgeRequest{Common: p.header(), Total: len(items), Items: candidatesFirst(items)}
	request.Settings, request.Omitted = step.JudgeSettings, len(step.Bystanders)
	if p.Judged() {
		builtIn, err := builtin.Judge(request)
		if err != nil {
			return fmt.Errorf("built-in judge: %w", err)
		}
		p.engine.observeBuiltin(request, &builtIn)
		mergeVerdict(ruling, &builtIn, rollout.Wait{Cause: v1alpha1.CauseCanary, Reason: builtIn.Reason})
		if builtIn.RequeueAfterSeconds > 0 {
			p.requeue.Set(after(p.workload.Now, builtIn.RequeueAfterSeconds))
		}
		p.offerToShadows(nil, "", request, &builtIn)
	}
	for _, a := range p.enforcing {
		if !a.serves(abi.HookJudge, "") || (a.policy == "" && !p.Judged()) {
			continue
		}
		if response, ok := p.ask(ctx, a, "", request).(*abi.JudgeResponse); ok {
			p.offerToShadows(a, "", request, response)
			reason := a.quote(response.Reason, describe(response))
			mergeVerdict(ruling, response, rollout.Wait{Cause: v1alpha1.CauseJudge, Reason: reason})
		}
	}
	return nil
}

// mergeVerdict adds one judge's answer to a ruling. The strictest verdict and the lowest target
// win. In a tie, the earlier judge's reason is kept.
func mergeVerdict(r *rollout.Ruling, response *abi.JudgeResponse, why rollout.Wait) {
	lower := response.Target != nil && (r.Target == nil || *response.Target < *r.Target)
	if lower {
		r.Target = response.Target
	}
	if strictness[response.Verdict] > strictness[r.Verdict] || (lower && r.Verdict == abi.VerdictProceed) {
		r.Verdict, r.Wait = response.Verdict, why
	}
}

// describe returns a reason for a judge that gave none.
func describe(response *abi.JudgeResponse) string {
	if response.Verdict == abi.VerdictProceed && response.Target != nil {
		return fmt.Sprintf("allows %d to be updated", *response.Target)
	}
	return fmt.Sprintf("the verdict is %s", response.Verdict)
}

// considerPromotion decides a pending request to promote the rollout. It asks the strategies
// whether they would let any member start. While a plugin is loading, the request stays pending.
func (p *Decider) considerPromotion(ctx context.Context, step Step) error {
	if !p.PromotionAsked() {
		return nil
	}
	items := slices.Clone(step.everyItem())
	for i := range items {
		item := &items[i]
		// Nodes outside the canary are not candidates now, but would be after a promotion.
		outsideCanary := p.InCanary() && !item.Canary && !item.Created.IsZero() && !item.NodeNotReady
		item.Candidate = item.Candidate || outsideCanary
	}
	left := hasCandidate(items)
	var obstacle string
	if left {
		choice, err := p.trySelect(ctx, Selection{
			Purpose: abi.PurposeUpdate, Items: items, Budget: max(step.Budget, 1), Settings: step.Settings,
		})
		switch blocker := p.blocker(); {
		case err != nil, blocker != nil && blocker.fault.transient:
			return err
		case blocker != nil:
			obstacle = p.blockerWait().Reason
		case len(choice.Items)+len(choice.actions) == 0:
			obstacle = choice.Reason
		}
	}
	p.DecidePromotion(p.facts(step), left, obstacle)
	return nil
}

// trySelect is like Select for an answer that nothing will act on. It discards the state and the
// reasons that the plugins return.
func (p *Decider) trySelect(ctx context.Context, s Selection) (Choice, error) {
	for _, a := range p.enforcing {
		state, reasons := maps.Clone(a.use.State), a.reasons
		defer func() { a.use.State, a.reasons = state, reasons }()
	}
	return p.Select(ctx, s)
}
