package strategy

import (
	"context"
	"encoding/json"
	"fmt"

	"tack.dev/tack/abi"
	"tack.dev/tack/builtin"
	"tack.dev/tack/host/api/v1alpha1"
)

// Ruling is the strictest answer of all the judges.
type Ruling struct {
	Verdict abi.Verdict
	// Target is the smallest that any judge gave.
	Target *int
	// Reason is that of the judge who prevailed.
	Reason string
}

var strictness = map[abi.Verdict]int{
	abi.VerdictProceed: 0, abi.VerdictHold: 1, abi.VerdictPause: 2, abi.VerdictAbort: 3,
}

// Judge asks every judge and, if they pause or abort the rollout, records that.
// They are asked also while it is paused or another plugin fails, so that a bad
// revision can still be turned back. Settings are the built-in's.
//
// The verdict is proceed if no rollout is running or a person promoted it.
func (p *Pass) Judge(ctx context.Context, items []abi.Item, settings json.RawMessage) (Ruling, error) {
	ruling := Ruling{Verdict: abi.VerdictProceed}
	if p.rollout.Revision == p.rollout.StableRevision || p.rollout.Promoted || p.Aborted() {
		return ruling, nil
	}
	request := &abi.JudgeRequest{Common: p.header(), Total: len(items), Items: candidatesFirst(items)}
	request.Settings = settings
	standard, err := builtin.Judge(request)
	if err != nil {
		return Ruling{}, fmt.Errorf("built-in judge: %w", err)
	}
	p.engine.observeBuiltin(request, &standard)
	ruling.hear(&standard, standard.Reason)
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
			ruling.hear(response, a.quote(response.Reason, describe(response)))
		}
	}

	switch {
	case ruling.Verdict == abi.VerdictAbort:
		p.abort(ruling.Reason)
	case ruling.Verdict == abi.VerdictPause && p.rollout.Phase != v1alpha1.RolloutPaused:
		p.setPhase(v1alpha1.RolloutPaused, ruling.Reason)
	}
	return ruling, nil
}

// hear takes one more judge's answer into account. Of equals the first prevails.
func (r *Ruling) hear(response *abi.JudgeResponse, reason string) {
	lower := response.Target != nil && (r.Target == nil || *response.Target < *r.Target)
	if lower {
		r.Target = response.Target
	}
	if strictness[response.Verdict] > strictness[r.Verdict] || (lower && r.Verdict == abi.VerdictProceed) {
		r.Verdict, r.Reason = response.Verdict, reason
	}
}

// describe stands in for the reason of a judge that gave none.
func describe(response *abi.JudgeResponse) string {
	if response.Verdict == abi.VerdictProceed && response.Target != nil {
		return fmt.Sprintf("allows %d to be updated", *response.Target)
	}
	return fmt.Sprintf("the verdict is %s", response.Verdict)
}
