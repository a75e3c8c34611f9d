package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/admission"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/pods"
)

// Before a pod is deleted or made unready, the plan has the API server check every write that
// must follow. If one of them is refused later all the same, the next plan replaces the pod
// or returns it to service.

// updateKey names the writes that bring a pod to a revision in place.
func updateKey(pod *corev1.Pod, revision string) string {
	return "update " + string(pod.UID) + " to " + revision
}

// prepareKey names the write that tells a pod's preDelete hook to begin.
func prepareKey(pod *corev1.Pod) string { return "prepare " + string(pod.UID) }

// tryPatch makes a dry run of a change to a pod. Alike is admission.Write.Alike.
func (p *planner) tryPatch(key, alike string, from, to *corev1.Pod) dryrun.Refusal {
	if len(resizes(from, to)) > 0 {
		alike = "" // The answer depends on the pod's node, and on the resizes before it.
	}
	refusal := p.server.Try(admission.Write{Key: key, Alike: alike,
		DryRun: func(ctx context.Context, c client.Client) error { return dryRunPod(ctx, c, from, to) }})
	p.alarm.Set(refusal.Retry)
	return refusal
}

// examineRefusal deals with a pod whose update has begun, and whose remaining writes have failed.
func (p *planner) examineRefusal(m *member) {
	if m.progress.Phase == inplace.Done || m.terminating() {
		return
	}
	key := updateKey(m.pod, m.revision)
	if p.server.Refusal(key).Cause == "" {
		return
	}
	if finished := m.progress.Finish(m.pod, p.now); finished != m.pod {
		m.refusal = p.tryPatch(key, "", m.pod, finished)
	}
	switch {
	case m.refusal.Cause == "":
	case m.progress.Origin() != "":
		m.revision = m.progress.Origin() // Nothing has changed yet, so it is due as before.
	default:
		m.progress.Phase, m.progress.Cause = inplace.Infeasible, admission.ObstacleOf(m.refusal).Reason
	}
}

// checkUpdate says what keeps a member from being updated, other than its successor.
func (p *planner) checkUpdate(m *member) *admission.Obstacle {
	if m.revision == p.target {
		return nil
	}
	var refusal dryrun.Refusal
	if way := p.comparedRoute(m); p.staysInPlace(m, way) {
		updated := m.progress.Begin(m.pod, way.change, p.target, 0, p.now)
		refusal = p.tryPatch(updateKey(m.pod, p.target), "update "+m.revision+" to "+p.target, m.pod, updated)
	} else if p.runs(m.pod) == p.target {
		refusal = m.refusal
	}
	switch {
	case refusal.Transient:
		return admission.ObstacleOf(refusal)
	case refusal.Cause != "" && p.inPlaceOnly:
		p.cannotUpdateInPlace(m, refusal.Cause)
		return admission.ObstacleOf(refusal)
	case p.staysInPlace(m, p.route(m)):
		return nil
	}
	return cmp.Or(p.checkHook(m), p.checkClaims(m))
}

// checkHook says what keeps a pod's preDelete hook from hearing that the pod is to go.
func (p *planner) checkHook(m *member) *admission.Obstacle {
	if m.state == lifecycle.PreparingDelete || !pods.IsActive(m.pod) {
		return nil
	}
	prepared, proceed, _ := p.hooks.Delete(m.pod, p.now) // Its error is reported when the step is taken.
	if proceed {
		return nil
	}
	return admission.ObstacleOf(p.tryPatch(prepareKey(m.pod), "prepare", m.pod, prepared))
}

// checkClaims says what keeps a pod's successor from getting the claims that the pod lacks.
// No claim makes room for these, so a full quota is a refusal.
func (p *planner) checkClaims(m *member) *admission.Obstacle {
	for _, claim := range p.missingClaims(&member{name: m.name}) {
		refusal := p.server.Try(admission.Write{
			Key: fmt.Sprintf("create claim %s in generation %d", claim.Name, p.set.Generation),
			DryRun: func(ctx context.Context, c client.Client) error {
				return dryrun.Describe("new claim", client.IgnoreAlreadyExists(c.Create(ctx, claim, client.DryRunAll)))
			},
		})
		if refusal.Cause != "" {
			return admission.ObstacleOf(refusal)
		}
	}
	return nil
}

// mayUpdate is for a member whose update the strategies' gate has not checked, because it is
// not ready or was released earlier.
func (p *planner) mayUpdate(m *member) bool {
	if m.cleared {
		return true
	}
	obstacle := p.checkUpdate(m)
	if obstacle == nil {
		obstacle = p.spareGate().AdmitReplacement(p.replacement(m))
	}
	return p.passes(m, "updated", obstacle)
}

// mayReplace is for a member that is to be deleted beside the rollout, and to return on a revision.
func (p *planner) mayReplace(m *member, revision string) bool {
	obstacle := cmp.Or(p.checkHook(m), p.checkClaims(m))
	if obstacle == nil && p.templateOf(revision) != nil {
		obstacle = p.spareGate().AdmitReplacement(&admission.Replacement{
			Old: m.pod, Template: p.podSpecOf(m.revision), Next: p.successor(m, revision),
		})
	}
	return p.passes(m, "replaced", obstacle)
}

// passes reports whether there is no obstacle, and otherwise has status show it.
func (p *planner) passes(m *member, verb string, obstacle *admission.Obstacle) bool {
	if obstacle == nil {
		return true
	}
	p.alarm.Set(obstacle.Retry)
	text := fmt.Sprintf("pod %s is not %s, as %s", m.name, verb, obstacle.Reason)
	if obstacle.Cause == v1alpha1.CauseDryRunFailed {
		p.unchecked = cmp.Or(p.unchecked, text)
	} else {
		p.problems = append(p.problems, text)
	}
	return false
}

// createPatience is how long the creation of a pod must have failed before its slot falls back
// to the stable revision. A quota needs a moment to notice that the old pod is gone.
const createPatience = 30 * time.Second

// creatable returns the revision of a slot's new pod. If the API server has come to refuse the
// revision that is being rolled out, the stable one is better than no pod.
func (p *planner) creatable(m *member) string {
	since := p.failures.createSince
	if m.assigned == p.stable || p.templateOf(p.stable) == nil || since.IsZero() || p.now.Sub(since) < createPatience {
		return m.assigned
	}
	next := p.successor(m, m.assigned)
	switch answer := p.server.Ask(next); {
	case answer.Excess != nil:
		p.server.Remember(next.Key, answer.Excess)
	case answer.Refusal.Invalid() == "":
		return m.assigned
	}
	return p.stable
}
