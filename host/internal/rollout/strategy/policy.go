package strategy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/rollout"
)

// This file has the rules for the plugins of RolloutPolicies. They join the chain after the workload's own
// plugins, and differ from those in three ways:
//
//  1. They are asked only about updates, canaries and restarts, and nothing while a rollout returns to a revision
//     that has been stable. Their failures block nothing else either.
//  2. Their judges are asked after a promotion, and under OnDelete.
//  3. They also have a say wherever a revision could spread without a member being selected: when a member with
//     no pod is to start on it, and when it is to become stable although they never let the last member go.

// policyPurposes are the purposes of select that a policy is asked about.
var policyPurposes = []abi.Purpose{abi.PurposeUpdate, abi.PurposeCanary, abi.PurposeRecreate}

// chain returns the workload's own plugins and then those of its policies, and how many are its own. An entry
// in the spec cannot take the name of a policy's.
func (w *Workload) chain() (all []v1alpha1.PluginReference, own int) {
	if len(w.PolicyPlugins) == 0 {
		return w.Plugins, len(w.Plugins)
	}
	all = slices.DeleteFunc(slices.Clone(w.Plugins), func(listed v1alpha1.PluginReference) bool {
		return slices.ContainsFunc(w.PolicyPlugins, func(p v1alpha1.PluginReference) bool {
			return p.Name == listed.Name
		})
	})
	return append(all, w.PolicyPlugins...), len(all)
}

// objectName returns the name of the Plugin object behind a name in status.
func objectName(name string) string {
	_, plugin := v1alpha1.SplitPluginName(name)
	return plugin
}

// isAsked reports whether Tack would put a question to the plugin, if the plugin served it.
func (a *enforcingPlugin) isAsked(hook abi.Hook, purpose abi.Purpose) bool {
	return a.policy == "" || (!a.excused && (hook == abi.HookJudge || slices.Contains(policyPurposes, purpose)))
}

// mayServe is like serves, but is also true for a plugin that is not loaded, whose hooks are not known.
func (a *enforcingPlugin) mayServe(hook abi.Hook, purpose abi.Purpose) bool {
	return a.serves(hook, purpose) || (a.plugin == nil && a.isAsked(hook, purpose))
}

// excuse leaves a policy's plugin out of a reconcile that returns to a stable revision.
func (a *enforcingPlugin) excuse() {
	a.excused, a.fault, a.reasons = true, nil, []string{"not asked during a rollback"}
}

// UnderPolicy reports whether a policy's plugin can hold members back from the target.
func (p *Decider) UnderPolicy() bool {
	return slices.ContainsFunc(p.enforcing, func(a *enforcingPlugin) bool { return a.policy != "" && a.gatesRollout() })
}

// policiesDecide reports whether there is a new revision that the policies have a say in.
func (p *Decider) policiesDecide() bool { return p.Unproven() && !p.Aborted() && p.UnderPolicy() }

// AskPolicies asks only the policies which of the candidates may be updated, for members that the chain of
// strategies does not choose. It starts no action and keeps no state. The reason explains a veto.
func (p *Decider) AskPolicies(ctx context.Context, items []abi.Item, budget int) (names []string, reason string) {
	request := &abi.SelectRequest{Purpose: abi.PurposeUpdate, Budget: budget, Items: candidatesFirst(items)}
	for i := 0; i < len(items) && request.Items[i].Candidate; i++ {
		names = append(names, request.Items[i].Name)
	}
	for _, a := range p.enforcing {
		if a.policy == "" || len(names) == 0 {
			continue
		}
		// A rollback must not be a way to start something new.
		if a.excused && (a.plugin == nil || a.plugin.Serves(abi.HookSelect, abi.PurposeUpdate)) {
			if p.Aborted() {
				return nil, a.name() + ": it is not asked during an abort; retry the rollout or restore the template"
			}
			return nil, a.name() + ": it is asked once the rollback has completed"
		}
		if a.serves(abi.HookSelect, abi.PurposeUpdate) {
			state := maps.Clone(a.use.State)
			response, ok := p.ask(ctx, a, abi.PurposeUpdate, request).(*abi.SelectResponse)
			a.use.State = state
			if ok {
				names, reason = response.Names, a.quote(response.Reason, "selects nothing for now")
				request.Items = narrow(request.Items, names)
			}
		}
		if a.blocks() {
			return nil, a.name() + ": " + a.fault.cause
		}
	}
	return names, reason
}

// isLeft reports whether a member that can be updated has yet to begin.
func isLeft(item abi.Item) bool { return !item.Updated && !item.Terminating && !item.NodeNotReady }

// isVacant reports whether a member has nothing running, and has not been approved for the target.
func (p *Decider) isVacant(item abi.Item) bool {
	return item.Created.IsZero() && !item.Updated && !item.Terminating && (item.Canary || !p.InCanary())
}

// withCandidates returns a copy of the items in which those that pass a test are the candidates.
func withCandidates(items []abi.Item, isCandidate func(abi.Item) bool) []abi.Item {
	items = slices.Clone(items)
	for i := range items {
		item := &items[i]
		if item.Candidate = isCandidate(*item); item.Candidate {
			item.Updated = false
		}
	}
	return items
}

// consent is the policies' answer about the members that Advance does not select.
type consent struct {
	// hold, if it has a cause, holds the rollout as a judge would.
	hold rollout.Wait
	// permitted returns the members that may start on the target, and the reason for a veto. It is nil if the
	// policies have no say.
	permitted func() (sets.Set[string], string)
}

// askConsent asks the policies what a step needs to know before any member is selected.
func (p *Decider) askConsent(ctx context.Context, step Step, facts rollout.Facts, ruling rollout.Ruling) consent {
	if !p.policiesDecide() {
		return consent{}
	}
	var c consent
	var permitted []string
	var veto string
	c.permitted = func() (sets.Set[string], string) { return sets.New(permitted...), veto }
	anyLeft := slices.ContainsFunc(step.Items, isLeft)
	if anyLeft {
		p.SetPolicyCleared(false)
	}
	ask := func(isCandidate func(abi.Item) bool) []string {
		var names []string
		names, veto = p.AskPolicies(ctx, withCandidates(step.Items, isCandidate), max(step.Budget, 1))
		return names
	}
	holdUnless := func(agreed bool) {
		if !agreed {
			c.hold = rollout.Wait{Cause: v1alpha1.CauseNothingSelected, Reason: veto}
		}
	}

	switch {
	case ruling.Verdict != abi.VerdictProceed, p.Stopped(), step.Empty, p.blocker() != nil:
	case !anyLeft && !p.PolicyCleared() && facts.Done > 0 && facts.Done+facts.Away == facts.Total:
		// The other members may have been scaled away, and would come back on the new revision.
		p.SetPolicyCleared(len(ask(func(item abi.Item) bool { return item.Updated })) > 0)
		holdUnless(p.PolicyCleared())
	case p.Control() != rollout.OnDelete:
		c.permitted = sync.OnceValues(func() (sets.Set[string], string) { return sets.New(ask(p.isVacant)...), veto })
	case anyLeft:
		// While every member has a pod, the answer only lets status say whether deleting one would update it.
		isCandidate := isLeft
		if slices.ContainsFunc(step.Items, p.isVacant) {
			isCandidate = p.isVacant
		}
		permitted = ask(isCandidate)
		holdUnless(len(permitted) > 0)
		if ruling.Target != nil {
			permitted = permitted[:min(len(permitted), max(*ruling.Target-facts.Begun, 0))]
		}
		if len(permitted) == 0 && c.hold.Cause == "" {
			c.hold = ruling.Wait
		}
		p.noteCleared(step, slices.DeleteFunc(slices.Clone(permitted), func(name string) bool {
			return !p.isVacant(*findItem(step.Items, name))
		}))
	}
	return c
}

// applyConsent completes the progress of a step once its members are approved.
func (p *Decider) applyConsent(step Step, facts rollout.Facts, c consent, progress *Progress) {
	progress.consent = c
	p.noteCleared(step, progress.Approved)
	// Stranded pods are not selected, so under a policy they get a new revision only along with other members.
	if p.policiesDecide() && facts.Candidates > 0 && len(progress.Approved) == 0 {
		progress.Rescue = false
	}
}

// noteCleared records that the policies have let the last member go, if the approved members are all that are left.
func (p *Decider) noteCleared(step Step, approved []string) {
	if len(approved) == 0 || !p.policiesDecide() {
		return
	}
	names := sets.New(approved...)
	p.SetPolicyCleared(!slices.ContainsFunc(step.Items, func(item abi.Item) bool {
		return isLeft(item) && !names.Has(item.Name)
	}))
}

// Permits reports whether the policies let a member that has nothing running start on the target. If not, the
// reason may say why.
func (p *Progress) Permits(member string) (permitted bool, reason string) {
	if p.consent.permitted == nil {
		return true, ""
	}
	names, reason := p.consent.permitted()
	return names.Has(member), reason
}

// Unused names the first plugin of a policy that serves none of the questions that a policy is asked about the
// given kinds, or returns "".
func (p *Decider) Unused(kinds []string) string {
	for _, a := range p.enforcing {
		used := slices.ContainsFunc(abi.Purposes(), func(info abi.PurposeInfo) bool {
			judges := info.Purpose == abi.PurposeUpdate && a.serves(abi.HookJudge, "")
			return (judges || a.serves(abi.HookSelect, info.Purpose)) && sets.New(info.Kinds...).HasAny(kinds...)
		})
		if a.plugin != nil && !used {
			return a.name()
		}
	}
	return ""
}

// policyRemedy is the advice for a policy's plugin that fails, which a workload's owner cannot take off the list.
func (a *enforcingPlugin) policyRemedy() string {
	remedy := remedies[a.fault.reason]
	if a.fault.reason == v1alpha1.ReasonPluginNotFound {
		remedy = "Install it with `tack plugin install`."
	}
	return fmt.Sprintf("RolloutPolicy %s requires it, so this is for the cluster's administrator. %s", a.policy, remedy)
}
