package statefulset

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/lifecycle"
)

// memberWrites are the writes for one ordinal. They are made in the order of the fields, and each only if
// the earlier ones succeeded. So a pod is never deleted before its claims are marked as scaled away.
type memberWrites struct {
	newClaims []*corev1.PersistentVolumeClaim
	claims    []claimChange
	// from and to are the pod before and after. If from is nil the pod is created, if to is nil the pod is
	// deleted, and if they are the same pointer the pod is left alone.
	from, to *corev1.Pod
	// dryRunKey, if set, names the dry run that checked the change to the pod. If the real write fails,
	// the failure is remembered under this key.
	dryRunKey string
}

type claimChange struct{ from, to *corev1.PersistentVolumeClaim }

// planWrites turns each member's action into writes.
func (p *planner) planWrites() {
	changes := p.planRetention()
	for _, m := range p.members {
		w := memberWrites{claims: p.addResizes(m, changes[m.ordinal], m.storage.oversized), from: m.pod, to: m.pod}
		delete(changes, m.ordinal)
		switch {
		case m.action == create:
			revision := p.revisionToCreate(m)
			w.newClaims = p.missingClaims(m)
			w.to = p.newPod(m.ordinal, revision, p.templateOf(revision))
		case !m.hasLivePod() || m.action == wait:
		case m.action == remove:
			w.to = p.podAfterDelete(m)
		case m.action == update:
			w.claims = p.addResizes(m, w.claims, m.storage.undersized)
			w.to = p.podAfterUpdate(m)
		default:
			w.to = p.podAfterKeep(m)
			if m.pod.Status.Phase == corev1.PodPending && !m.surplus {
				w.newClaims = p.missingClaims(m)
			}
		}
		w.to = p.keepToDisruptionBudget(m, w.to)
		w.dryRunKey = p.dryRunKeyOf(m, w)
		switch {
		case w.from == w.to && len(w.claims)+len(w.newClaims) == 0:
		case w.from == nil && w.to != nil:
			p.creates = append(p.creates, w)
		case w.to == nil && m.surplus:
			p.removals = append(p.removals, w)
		default:
			p.updates = append(p.updates, w)
		}
	}
	// The remaining claims belong to ordinals that are not members.
	for _, ordinal := range sortedKeys(changes) {
		p.updates = append(p.updates, memberWrites{claims: changes[ordinal]})
	}
}

func (p *planner) dryRunKeyOf(m *member, w memberWrites) string {
	switch {
	case w.from == nil || w.to == nil || w.from == w.to:
		return ""
	case lifecycle.StateOf(w.to) == lifecycle.PreparingDelete:
		return preDeleteKey(m.pod)
	case m.action == update && m.revision != p.target && !m.storage.delaysUpdate():
		return updateKey(m.pod, p.target)
	case !m.cancelled && m.completed != m.pod:
		return updateKey(m.pod, p.canonicalRevision(m.pod))
	}
	return ""
}

// podAfterDelete returns nil if the pod may be deleted now, and otherwise the pod as it waits for its
// preDelete hook.
func (p *planner) podAfterDelete(m *member) *corev1.Pod {
	pod, proceed, err := p.hooks.Delete(m.pod, p.now)
	p.reportError(m, err)
	if proceed {
		return nil
	}
	return pod
}

// podAfterUpdate returns the pod after the next step towards the target, or nil if that step deletes the pod.
func (p *planner) podAfterUpdate(m *member) *corev1.Pod {
	onTarget := m.revision == p.target
	if onTarget && m.progress.Phase != inplace.Infeasible {
		return p.podAfterKeep(m) // Only the pod's claims needed an update.
	}
	if m.storage.delaysUpdate() {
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
	pod, proceed, err := p.hooks.Update(m.pod, p.now)
	p.reportError(m, err)
	if !proceed {
		return p.markDelayed(m, pod)
	}
	if p.skipsGracePeriod(m, diff) {
		p.undrained = append(p.undrained, m.pod)
	}
	pod = m.progress.Begin(withAnnotation(pod, annotationSelected, ""), diff.change, p.target, p.graceSeconds, p.now)
	if inplace.IsDraining(pod) {
		return p.markSetAside(m, pod)
	}
	return withAnnotation(pod, annotationSetAside, "")
}

// podAfterKeep returns the pod as it should be when no new update or deletion is wanted.
func (p *planner) podAfterKeep(m *member) *corev1.Pod {
	pod := withAnnotation(p.continueWork(m), annotationSelected, "")
	backInService := m.inService() && m.state == lifecycle.Normal
	updateSent := m.revision == p.target && !m.cancelled && !inplace.IsDraining(pod)
	if backInService || updateSent {
		return withAnnotation(pod, annotationSetAside, "")
	}
	return pod
}

// continueWork returns the pod with its in-place update and its lifecycle state taken as far as they can go now.
func (p *planner) continueWork(m *member) *corev1.Pod {
	if m.finished() {
		return m.pod
	}
	pod, progress := withIdentity(m.pod, m.ordinal), m.progress
	if m.cancelled {
		pod, progress = progress.Cancel(pod)
	}
	if m.needsUpdateHook {
		prepared, proceed, err := p.hooks.Update(pod, p.now)
		p.reportError(m, err)
		if !proceed {
			return prepared
		}
		pod = prepared
	}
	if !m.damaged {
		pod = progress.Continue(pod, p.now)
	}
	updating := m.damaged || (progress.Phase != inplace.Done && progress.Phase != inplace.Infeasible)
	pod, err := p.hooks.Keep(pod, updating, p.now)
	p.reportError(m, err)
	return pod
}

// withAnnotation returns the pod with an annotation set, or with the annotation removed if the value is empty.
func withAnnotation(pod *corev1.Pod, key, value string) *corev1.Pod {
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
