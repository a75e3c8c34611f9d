package podset

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/readiness"
)

// MemberWrites are the writes for one member. They are made in the order of the fields, and each only if
// the earlier ones succeeded. So a pod is never deleted before its claims record what is to become of them.
type MemberWrites struct {
	NewClaims []*corev1.PersistentVolumeClaim
	Claims    []ClaimChange
	// From and To are the pod before and after. If From is nil the pod is created, if To is nil the pod is
	// deleted, and if they are the same pointer the pod is left alone.
	From, To *corev1.Pod
	// LateClaims are created after the pod.
	LateClaims []*corev1.PersistentVolumeClaim
	// dryRunKey, if set, names the dry run that checked the change to the pod. If the real write fails,
	// the failure is remembered under this key.
	dryRunKey string
	// expectsSuccess says that a pod like the new one has just passed a dry run, so no slow start is needed.
	expectsSuccess bool
}

// ClaimChange is a claim before and after a write. If To is nil, the claim is deleted.
type ClaimChange struct{ From, To *corev1.PersistentVolumeClaim }

// discards reports whether a change deletes the claim or leaves it to the garbage collector.
func (c ClaimChange) discards() bool {
	return c.To == nil || (metav1.GetControllerOfNoCopy(c.To) != nil && metav1.GetControllerOfNoCopy(c.From) == nil)
}

// WritesOf returns the writes that a member's action needs.
func (p *Planner) WritesOf(m *Member) MemberWrites {
	w := MemberWrites{From: m.Pod, To: m.Pod}
	switch {
	case m.Action == Create:
		w.NewClaims, w.To = p.MissingClaims(m), p.NewPod(m.Name, m.Assigned, p.TemplateOf(m.Assigned))
	case !m.HasLivePod() || m.Action == Wait:
	case m.Action == Remove:
		w.To = p.podAfterDelete(m)
	case m.Action == Update:
		w.To = p.podAfterUpdate(m)
	default:
		w.To = p.podAfterKeep(m)
		if m.Pod.Status.Phase == corev1.PodPending && !m.Surplus {
			w.NewClaims = p.MissingClaims(m)
		}
	}
	w.To = p.keepToDisruptionBudget(m, w.To)
	if p.staysReadyForHook(m, w.To) {
		p.undrained = append(p.undrained, m.Pod)
	}
	w.dryRunKey = p.dryRunKeyOf(m, w)
	return w
}

// staysReadyForHook reports whether a write starts a hook that should make the pod unready, although the pod has no
// gate for that.
func (p *Planner) staysReadyForHook(m *Member, to *corev1.Pod) bool {
	if to == nil || m.Pod == nil || lifecycle.StateOf(to) == m.State {
		return false
	}
	hook := map[lifecycle.State]*v1alpha1.LifecycleHook{
		lifecycle.PreparingDelete: p.Hooks.PreDelete, lifecycle.PreparingUpdate: p.Hooks.InPlaceUpdate,
	}[lifecycle.StateOf(to)]
	return hook != nil && hook.MarkPodNotReady &&
		!slices.Contains(to.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: readiness.Gate})
}

// Add adds a member's writes to the plan.
func (p *Planner) Add(m *Member, w MemberWrites) {
	switch {
	case w.From == w.To && len(w.Claims)+len(w.NewClaims) == 0:
	case w.From == nil && w.To != nil:
		w.expectsSuccess = len(p.quotas) == 0 && p.Failures.Create.Since.IsZero() &&
			p.Server.AcceptedLately(RevisionOf(w.To))
		p.Creates = append(p.Creates, w)
	case w.To == nil && m.Surplus:
		p.Removals = append(p.Removals, w)
	default:
		p.Updates = append(p.Updates, w)
	}
}

func (p *Planner) dryRunKeyOf(m *Member, w MemberWrites) string {
	switch {
	case w.From == nil || w.To == nil || w.From == w.To:
		return ""
	case lifecycle.StateOf(w.To) == lifecycle.PreparingDelete:
		return preDeleteKey(m.Pod)
	case m.Action == Update && m.Revision != p.Target && !m.Claims.delaysUpdate():
		return updateKey(m.Pod, p.Target)
	case !m.cancelled && m.completed != m.Pod:
		return updateKey(m.Pod, p.canonicalRevision(m.Pod))
	}
	return ""
}

// podAfterDelete returns nil if the pod may be deleted now, and otherwise the pod as it waits for its
// preDelete hook.
func (p *Planner) podAfterDelete(m *Member) *corev1.Pod {
	pod, proceed, err := p.Hooks.Delete(m.Pod, p.Now)
	p.reportError(m, err)
	if proceed {
		return nil
	}
	return pod
}

// podAfterUpdate returns the pod after the next step towards the target, or nil if that step deletes the pod.
func (p *Planner) podAfterUpdate(m *Member) *corev1.Pod {
	onTarget := m.Revision == p.Target
	if onTarget && m.Progress.Phase != inplace.Infeasible {
		return p.podAfterKeep(m) // Only the pod's claims needed an update.
	}
	if m.Claims.delaysUpdate() {
		return p.markDelayed(m, p.continueWork(m))
	}
	// A pod that is on the target by now has an in-place update that cannot finish, so it is replaced.
	diff := p.diffToTarget(m)
	if onTarget || !p.updatesInPlace(m, diff) {
		pod := p.podAfterDelete(m)
		if pod == nil {
			return nil
		}
		return p.markDelayed(m, pod)
	}
	pod, proceed, err := p.Hooks.Update(m.Pod, p.Now)
	p.reportError(m, err)
	if !proceed {
		return p.markDelayed(m, pod)
	}
	if p.skipsGracePeriod(m, diff) {
		p.undrained = append(p.undrained, m.Pod)
	}
	pod = m.Progress.Begin(WithAnnotation(pod, annotationSelected, ""), diff.change, p.Target, p.graceSeconds, p.Now)
	if inplace.IsDraining(pod) {
		return p.markSetAside(m, pod)
	}
	return WithAnnotation(pod, annotationSetAside, "")
}

// podAfterKeep returns the pod as it should be when no new update or deletion is wanted.
func (p *Planner) podAfterKeep(m *Member) *corev1.Pod {
	pod := WithAnnotation(p.continueWork(m), annotationSelected, "")
	backInService := m.InService() && m.State == lifecycle.Normal
	updateSent := m.Revision == p.Target && !m.cancelled && !inplace.IsDraining(pod)
	if backInService || updateSent {
		return WithAnnotation(pod, annotationSetAside, "")
	}
	return pod
}

// continueWork returns the pod with its in-place update and its lifecycle state taken as far as they can go now.
func (p *Planner) continueWork(m *Member) *corev1.Pod {
	if m.Finished() {
		return m.Pod
	}
	pod, progress := m.Pod, m.Progress
	if p.Identify != nil {
		pod = p.Identify(m)
	}
	if m.cancelled {
		pod, progress = progress.Cancel(pod)
	}
	if m.needsUpdateHook {
		prepared, proceed, err := p.Hooks.Update(pod, p.Now)
		p.reportError(m, err)
		if !proceed {
			return prepared
		}
		pod = prepared
	}
	if !m.damaged {
		pod = progress.Continue(pod, p.Now)
	}
	updating := m.damaged || (progress.Phase != inplace.Done && progress.Phase != inplace.Infeasible)
	pod, err := p.Hooks.Keep(pod, updating, p.Now)
	p.reportError(m, err)
	return pod
}

// WithAnnotation returns the pod with an annotation set, or with the annotation removed if the value is empty.
func WithAnnotation(pod *corev1.Pod, key, value string) *corev1.Pod {
	if pod.Annotations[key] == value {
		return pod
	}
	pod = pod.DeepCopy()
	if value == "" {
		delete(pod.Annotations, key)
	} else {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
	}
	return pod
}
