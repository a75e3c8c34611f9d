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

// Judge asks every judge, and has the rollout hear their ruling. They are asked
// also while it is paused or another plugin fails, so that a bad revision can still
// be turned back.
//
// The verdict is proceed if they have no say, or there is nothing to judge.
func (p *Pass) Judge(ctx context.Context, step Step) (rollout.Ruling, error) {
	ruling := rollout.Ruling{Verdict: abi.VerdictProceed}
	if p.NoteReplicas(!step.Empty) {
		p.forget(abi.HookSelect, abi.HookJudge)
	}
	if err := p.considerPromotion(ctx, step); err != nil {
		return ruling, err
	}
	if p.Judged() && step.Empty {
		return ruling, nil
	}
	if p.Judged() {
		if err := p.askJudges(ctx, step, &ruling); err != nil {
			return ruling, err
		}
	}
	p.Hear(ruling, step.CanarySize, !p.Held())
	if ruling.Verdict == abi.VerdictAbort {
		// What select kept was about the way forward.
		p.forget(abi.HookSelect)
	}
	return ruling, nil
}

func (p *Pass) askJudges(ctx context.Context, step Step, ruling *rollout.Ruling) error {
	items := step.Items
	if len(step.Departed) > 0 {
		items = slices.Concat(items, step.Departed)
	}
	request := &abi.JudgeRequest{Common: p.header(), Total: len(items), Items: candidatesFirst(items)}
	request.Settings = step.JudgeSettings
	standard, err := builtin.Judge(request)
	if err != nil {
		return fmt.Errorf("built-in judge: %w", err)
	}
	p.engine.observeBuiltin(request, &standard)
	hear(ruling, &standard, rollout.Wait{Cause: v1alpha1.CauseCanary, Reason: standard.Reason})
	if standard.RequeueAfterSeconds > 0 {
		p.alarm.Set(after(p.workload.Now, standard.RequeueAfterSeconds))
	}
	p.offerToShadows(nil, "", request, &standard)
	for _, a := range p.advisers {
		if !a.serves(abi.HookJudge, "") {
			continue
		}
		if response, ok := p.ask(ctx, a, "", request).(*abi.JudgeResponse); ok {
			p.offerToShadows(a, "", request, response)
			reason := a.quote(response.Reason, describe(response))
			hear(ruling, response, rollout.Wait{Cause: v1alpha1.CauseJudge, Reason: reason})
		}
	}
	return nil
}

// hear takes one more judge's answer into account. Of equals the first prevails.
func hear(r *rollout.Ruling, response *abi.JudgeResponse, why rollout.Wait) {
	lower := response.Target != nil && (r.Target == nil || *response.Target < *r.Target)
	if lower {
		r.Target = response.Target
	}
	if strictness[response.Verdict] > strictness[r.Verdict] || (lower && r.Verdict == abi.VerdictProceed) {
		r.Verdict, r.Wait = response.Verdict, why
	}
}

// describe stands in for the reason of a judge that gave none.
func describe(response *abi.JudgeResponse) string {
	if response.Verdict == abi.VerdictProceed && response.Target != nil {
		return fmt.Sprintf("allows %d to be updated", *response.Target)
	}
	return fmt.Sprintf("the verdict is %s", response.Verdict)
}

// considerPromotion decides a request to promote, by asking the select chain whether
// it would let any member start. While a plugin is loading, the request waits.
func (p *Pass) considerPromotion(ctx context.Context, step Step) error {
	if !p.PromotionAsked() {
		return nil
	}
	items := slices.Clone(step.Items)
	for i := range items {
		item := &items[i]
		// A canary's step leaves the other nodes out.
		item.Candidate = item.Candidate || (p.InCanary() && !item.Canary && !item.Created.IsZero() && !item.NodeNotReady)
	}
	left, obstacle := hasCandidate(items), ""
	if left {
		choice, err := p.trySelect(ctx, Selection{
			Purpose: abi.PurposeUpdate, Items: items, Budget: max(step.Budget, 1), Settings: step.Settings,
		})
		switch blocker := p.blocker(); {
		case err != nil, blocker != nil && blocker.fault.passing:
			return err
		case blocker != nil:
			obstacle = p.blockerWait().Reason
		case len(choice.Items) == 0:
			obstacle = choice.Reason
		}
	}
	p.DecidePromotion(p.facts(step), left, obstacle)
	return nil
}

// trySelect is Select for a question that nothing acts on, so no plugin keeps state.
func (p *Pass) trySelect(ctx context.Context, s Selection) (Choice, error) {
	for _, a := range p.advisers {
		state, reasons := maps.Clone(a.use.State), a.reasons
		defer func() { a.use.State, a.reasons = state, reasons }()
	}
	return p.Select(ctx, s)
}
