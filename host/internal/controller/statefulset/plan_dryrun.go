package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/admission"
	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
)

// Before a pod is deleted or made unready, the plan makes a dry run of every write that must follow. If the
// API server later refuses one of those writes anyway, the next plan replaces the pod or returns it to
// service.

// updateKey is the key under which the API server's answer to a pod's in-place update is remembered.
func updateKey(pod *corev1.Pod, revision string) string {
	return "update " + string(pod.UID) + " to " + revision
}

// preDeleteKey is the same for the write that starts a pod's preDelete hook.
func preDeleteKey(pod *corev1.Pod) string { return "prepare " + string(pod.UID) }

// dryRunPatch makes a dry run of a change to a pod. Changes with the same non-empty alike share one answer.
func (p *planner) dryRunPatch(key, alike string, from, to *corev1.Pod) dryrun.Refusal {
	if len(resizes(from, to)) > 0 {
		alike = "" // The answer to a resize depends on the pod's node and on earlier resizes.
	}
	refusal := p.server.DryRunWrite(admission.Write{Key: key, Alike: alike,
		DryRun: func(ctx context.Context, c client.Client) error { return dryRunPod(ctx, c, from, to) }})
	p.requeue.Set(refusal.Retry)
	return refusal
}

// examineRefusal handles a pod whose in-place update has begun, and whose remaining writes have failed. It
// repeats them in a dry run. If they fail again, the update starts over or counts as infeasible.
func (p *planner) examineRefusal(m *member) {
	if m.progress.Phase == inplace.Done || m.terminating() {
		return
	}
	key := updateKey(m.pod, m.revision)
	if p.server.Refusal(key).Cause == "" {
		return
	}
	if m.completed != m.pod {
		m.refusal = p.dryRunPatch(key, "", m.pod, m.completed)
	}
	switch {
	case m.refusal.Cause == "":
	case m.progress.Origin() != "":
		m.revision = m.progress.Origin() // No container has changed yet, so the pod needs its update as before.
	default:
		m.progress.Phase, m.progress.Cause = inplace.Infeasible, admission.ObstacleOf(m.refusal).Reason
		m.completed = m.pod
	}
}

// checkUpdate makes a dry run of each write that a member's update needs, except for the creation of the new
// pod, which the gates check. It returns the first obstacle.
func (p *planner) checkUpdate(m *member) *admission.Obstacle {
	if m.revision == p.target {
		return nil
	}
	var refusal dryrun.Refusal
	if diff := p.templateDiff(m); p.updatesInPlace(m, diff) {
		updated := m.progress.Begin(m.pod, diff.change, p.target, 0, p.now)
		refusal = p.dryRunPatch(updateKey(m.pod, p.target), "update "+m.revision+" to "+p.target, m.pod, updated)
	} else if p.canonicalRevision(m.pod) == p.target {
		refusal = m.refusal
	}
	switch {
	case refusal.Transient:
		return admission.ObstacleOf(refusal)
	case refusal.Cause != "" && p.inPlaceOnly:
		p.reportNotInPlace(m, refusal.Cause)
		return admission.ObstacleOf(refusal)
	case p.updatesInPlace(m, p.diffToTarget(m)):
		return nil
	}
	return cmp.Or(p.checkPreDeleteHook(m), p.checkClaims(m))
}

// checkPreDeleteHook makes a dry run of the write that starts a pod's preDelete hook, if the pod needs one.
func (p *planner) checkPreDeleteHook(m *member) *admission.Obstacle {
	if m.state == lifecycle.PreparingDelete || !pods.IsActive(m.pod) {
		return nil
	}
	prepared, proceed, _ := p.hooks.Delete(m.pod, p.now) // podAfterDelete reports the error.
	if proceed {
		return nil
	}
	return admission.ObstacleOf(p.dryRunPatch(preDeleteKey(m.pod), "prepare", m.pod, prepared))
}

// checkClaims makes a dry run of the claims that a member's next pod needs and that do not exist. Deleting the
// old pod frees no storage, so a full quota counts as a refusal here.
func (p *planner) checkClaims(m *member) *admission.Obstacle {
	for _, claim := range p.missingClaims(&member{name: m.name}) {
		refusal := p.server.DryRunWrite(admission.Write{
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

// dryRunUpdate reports whether a selected member passes its dry runs. If not, status says why. The rollout's
// gate has already checked the pods in service that were selected just now. This function checks the others:
// unready pods, and pods that an earlier reconcile selected.
func (p *planner) dryRunUpdate(m *member) bool {
	if m.updateChecked {
		return true
	}
	obstacle := p.checkUpdate(m)
	if obstacle == nil {
		obstacle = p.otherGate.AdmitReplacement(p.replacement(m))
	}
	p.reportObstacle(m, "updated", obstacle)
	return obstacle == nil
}

// dryRunReplacement reports whether a pod that is to be deleted outside the rollout could come back on a
// revision. If not, status says why.
func (p *planner) dryRunReplacement(m *member, revision string) bool {
	obstacle := cmp.Or(p.checkPreDeleteHook(m), p.checkClaims(m))
	if obstacle == nil && p.templateOf(revision) != nil {
		obstacle = p.otherGate.AdmitReplacement(&admission.Replacement{
			Old: m.pod, Template: p.podSpecOf(m.revision), Next: p.successor(m, revision),
		})
	}
	p.reportObstacle(m, "replaced", obstacle)
	return obstacle == nil
}

// reportObstacle shows an obstacle in status, and requeues the set for the next attempt. The obstacle may be
// nil.
func (p *planner) reportObstacle(m *member, verb string, obstacle *admission.Obstacle) {
	if obstacle == nil {
		return
	}
	p.requeue.Set(obstacle.Retry)
	text := fmt.Sprintf("pod %s is not %s because %s", m.name, verb, obstacle.Reason)
	if obstacle.Cause == v1alpha1.CauseDryRunFailed {
		p.dryRunFailure = cmp.Or(p.dryRunFailure, text)
	} else {
		p.problems = append(p.problems, text)
	}
}

// createTimeout is how long the creation of a pod must have been failing before the member falls back to the
// stable revision. A quota needs a moment to notice that the old pod is gone.
const createTimeout = 30 * time.Second

// revisionToCreate returns the revision of a member's new pod. If the API server has begun to refuse the
// revision that is being rolled out, a pod on the stable revision is better than no pod.
func (p *planner) revisionToCreate(m *member) string {
	since := p.failures.Create.Since
	timedOut := !since.IsZero() && p.now.Sub(since) >= createTimeout
	if !timedOut || m.assigned == p.stable || p.templateOf(p.stable) == nil {
		return m.assigned
	}
	next := p.successor(m, m.assigned)
	switch answer := p.server.DryRunPod(next); {
	case answer.Excess != nil:
		p.server.RememberExcess(next.Key, answer.Excess)
	case answer.Refusal.Invalid() == "":
		return m.assigned
	}
	return p.stable
}
