package podset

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
func (p *Planner) dryRunPatch(key, alike string, from, to *corev1.Pod) dryrun.Refusal {
	if len(resizes(from, to)) > 0 {
		alike = "" // The answer to a resize depends on the pod's node and on earlier resizes.
	}
	refusal := p.Server.DryRunWrite(admission.Write{Key: key, Alike: alike,
		DryRun: func(ctx context.Context, c client.Client) error { return dryRunPod(ctx, c, from, to) }})
	p.Requeue.Set(refusal.Retry)
	return refusal
}

// examineRefusal handles a pod whose in-place update has begun, and whose remaining writes have failed. It
// repeats them in a dry run. If they fail again, the update starts over or counts as infeasible.
func (p *Planner) examineRefusal(m *Member) {
	if m.Progress.Phase == inplace.Done || m.Terminating() {
		return
	}
	key := updateKey(m.Pod, m.Revision)
	if p.Server.Refusal(key).Cause == "" {
		return
	}
	if m.completed != m.Pod {
		m.refusal = p.dryRunPatch(key, "", m.Pod, m.completed)
	}
	switch {
	case m.refusal.Cause == "":
	case m.Progress.Origin() != "":
		m.Revision = m.Progress.Origin() // No container has changed yet, so the pod needs its update as before.
	default:
		m.Progress.Phase, m.Progress.Cause = inplace.Infeasible, admission.ObstacleOf(m.refusal).Reason
		m.completed = m.Pod
	}
}

// checkUpdate makes a dry run of each write that a member's update needs, except for the creation of the new
// pod, which the gates check. It returns the first obstacle.
func (p *Planner) checkUpdate(m *Member) *admission.Obstacle {
	if m.Revision == p.Target {
		return nil
	}
	var refusal dryrun.Refusal
	if diff := p.templateDiff(m); p.updatesInPlace(m, diff) {
		updated := m.Progress.Begin(m.Pod, diff.change, p.Target, 0, p.Now)
		refusal = p.dryRunPatch(updateKey(m.Pod, p.Target), "update "+m.Revision+" to "+p.Target, m.Pod, updated)
	} else if p.canonicalRevision(m.Pod) == p.Target {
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
	return cmp.Or(p.CheckPreDeleteHook(m), p.checkClaims(m))
}

// CheckPreDeleteHook makes a dry run of the write that starts a pod's preDelete hook, if the pod needs one.
func (p *Planner) CheckPreDeleteHook(m *Member) *admission.Obstacle {
	if m.State == lifecycle.PreparingDelete || !pods.IsActive(m.Pod) {
		return nil
	}
	prepared, proceed, _ := p.Hooks.Delete(m.Pod, p.Now) // podAfterDelete reports the error.
	if proceed {
		return nil
	}
	return admission.ObstacleOf(p.dryRunPatch(preDeleteKey(m.Pod), "prepare", m.Pod, prepared))
}

func (p *Planner) checkClaims(m *Member) *admission.Obstacle {
	if p.CheckClaims == nil {
		return nil
	}
	return p.CheckClaims(m)
}

// DryRunUpdate reports whether a selected member passes its dry runs. If not, status says why. The rollout's
// gate has already checked the pods in service that were selected just now. This function checks the others:
// unready pods, and pods that an earlier reconcile selected.
func (p *Planner) DryRunUpdate(m *Member) bool {
	if m.updateChecked {
		return true
	}
	obstacle := p.checkUpdate(m)
	if obstacle == nil {
		obstacle = p.otherGate.AdmitReplacement(p.replacement(m))
	}
	p.ReportObstacle(m, "updated", obstacle)
	return obstacle == nil
}

// DryRunReplacement reports whether a pod that is to be deleted outside the rollout could come back on a
// revision. If not, status says why.
func (p *Planner) DryRunReplacement(m *Member, revision string) bool {
	obstacle := cmp.Or(p.CheckPreDeleteHook(m), p.checkClaims(m))
	if obstacle == nil && p.TemplateOf(revision) != nil {
		obstacle = p.otherGate.AdmitReplacement(&admission.Replacement{
			Old: m.Pod, Template: p.podSpecOf(m.Revision), Next: p.Successor(m, revision),
		})
	}
	p.ReportObstacle(m, "replaced", obstacle)
	return obstacle == nil
}

// ReportObstacle shows an obstacle in status, and requeues the set for the next attempt. The obstacle may be
// nil.
func (p *Planner) ReportObstacle(m *Member, verb string, obstacle *admission.Obstacle) {
	if obstacle == nil {
		return
	}
	p.Requeue.Set(obstacle.Retry)
	text := fmt.Sprintf("pod %s is not %s because %s", m.Name, verb, obstacle.Reason)
	if obstacle.Cause == v1alpha1.CauseDryRunFailed {
		p.dryRunFailure = cmp.Or(p.dryRunFailure, text)
	} else {
		p.Problems = append(p.Problems, text)
	}
}

// createTimeout is how long the creation of a pod must have been failing before the member falls back to the
// stable revision. A quota needs a moment to notice that the old pod is gone.
const createTimeout = 30 * time.Second

// RevisionToCreate returns the revision of a member's new pod. If the API server has begun to refuse the
// revision that is being rolled out, a pod on the stable revision is better than no pod.
func (p *Planner) RevisionToCreate(m *Member) string {
	since := p.Failures.Create.Since
	timedOut := !since.IsZero() && p.Now.Sub(since) >= createTimeout
	if !timedOut || m.Assigned == p.Stable || p.TemplateOf(p.Stable) == nil {
		return m.Assigned
	}
	next := p.Successor(m, m.Assigned)
	switch answer := p.Server.DryRunPod(next); {
	case answer.Excess != nil:
		p.Server.RememberExcess(next.Key, answer.Excess)
	case answer.Refusal.Invalid() == "":
		return m.Assigned
	}
	return p.Stable
}
