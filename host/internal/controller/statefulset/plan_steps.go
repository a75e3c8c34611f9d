package statefulset

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/lifecycle"
)

// annotationReleased names, on a pod, the revision that it was released to while
// a hook or a growing claim holds its update up.
const annotationReleased = "apps.tack.dev/released-to"

// spellOut turns each member's fate into writes.
func (p *planner) spellOut() {
	changes := p.retainClaims()
	for _, m := range p.members {
		s := step{claims: p.resized(m, changes[m.ordinal], m.storage.oversized), from: m.pod, to: m.pod}
		delete(changes, m.ordinal)
		switch {
		case m.fate == create:
			revision := p.creatable(m)
			s.newClaims, s.to = p.missingClaims(m), p.newPod(m.ordinal, revision, p.templateOf(revision))
		case m.pod == nil || m.terminating() || m.fate == wait:
		case m.fate == remove:
			s.to = p.removed(m)
		case m.fate == update:
			s.claims, s.to = p.resized(m, s.claims, m.storage.undersized), p.updated(m)
		default:
			s.to = p.kept(m)
			if m.pod.Status.Phase == corev1.PodPending && !m.surplus {
				s.newClaims = p.missingClaims(m)
			}
		}
		s.key = p.keyOf(m, s)
		switch {
		case s.from == s.to && len(s.claims)+len(s.newClaims) == 0:
		case s.from == nil && s.to != nil:
			p.creates = append(p.creates, s)
		case s.to == nil && m.surplus:
			p.removals = append(p.removals, s)
		default:
			p.updates = append(p.updates, s)
		}
	}
	for _, ordinal := range sortedKeys(changes) {
		p.updates = append(p.updates, step{claims: changes[ordinal]})
	}
}

// keyOf returns step.key.
func (p *planner) keyOf(m *member, s step) string {
	switch {
	case s.from == nil || s.to == nil || s.from == s.to:
		return ""
	case lifecycle.StateOf(s.to) == lifecycle.PreparingDelete:
		return prepareKey(m.pod)
	case m.fate == update && m.revision != p.target && !m.storage.comesFirst():
		return updateKey(m.pod, p.target)
	case !m.cancelled && m.progress.Finish(m.pod, p.now) != m.pod:
		return updateKey(m.pod, p.runs(m.pod))
	}
	return ""
}

// removed returns nil, or the pod as it waits for the preDelete hook.
func (p *planner) removed(m *member) *corev1.Pod {
	pod, proceed, err := p.hooks.Delete(m.pod, p.now)
	p.note(m, err)
	if proceed {
		return nil
	}
	return pod
}

// updated returns the pod one step further towards the target, or nil if that
// step is to delete it.
func (p *planner) updated(m *member) *corev1.Pod {
	infeasible := m.revision == p.target && m.progress.Phase == inplace.Infeasible
	if m.revision == p.target && !infeasible {
		return p.kept(m) // Only its claims were due.
	}
	if m.storage.comesFirst() {
		return p.delayed(m, p.tended(m))
	}
	route := p.route(m)
	if infeasible || !p.staysInPlace(m, route) {
		if pod := p.removed(m); pod != nil {
			return p.delayed(m, pod)
		}
		return nil
	}
	pod, proceed, err := p.hooks.Update(m.pod, p.now)
	p.note(m, err)
	if !proceed {
		return p.delayed(m, pod)
	}
	if p.skipsGracePeriod(m, route) {
		p.undrained = append(p.undrained, m.pod)
	}
	pod = m.progress.Begin(withAnnotation(pod, annotationReleased, ""), route.change, p.target, p.graceSeconds, p.now)
	if inplace.IsDraining(pod) {
		return p.setAside(m, pod)
	}
	return withAnnotation(pod, annotationSetAside, "")
}

// delayed returns a pod with the record that its update is held up.
func (p *planner) delayed(m *member, pod *corev1.Pod) *corev1.Pod {
	return p.setAside(m, withAnnotation(pod, annotationReleased, p.target))
}

// kept returns the pod as it should be while nothing new is wanted of it.
func (p *planner) kept(m *member) *corev1.Pod {
	pod := withAnnotation(p.tended(m), annotationReleased, "")
	if (m.inService() && m.state == lifecycle.Normal) ||
		(m.revision == p.target && !m.cancelled && !inplace.IsDraining(pod)) {
		return withAnnotation(pod, annotationSetAside, "")
	}
	return pod
}

// tended takes the pod's update and its hooks as far as they can go.
func (p *planner) tended(m *member) *corev1.Pod {
	if m.finished() {
		return m.pod
	}
	pod := withIdentity(m.pod, m.ordinal)
	progress := m.progress
	if m.cancelled {
		pod, progress = progress.Cancel(pod)
	}
	if m.unannounced {
		prepared, proceed, err := p.hooks.Update(pod, p.now)
		if p.note(m, err); !proceed {
			return prepared
		}
		pod = prepared
	}
	if !m.damaged {
		pod = progress.Continue(pod, p.now)
	}
	phase := progress.Phase
	pod, err := p.hooks.Keep(pod, m.damaged || (phase != inplace.Done && phase != inplace.Infeasible), p.now)
	p.note(m, err)
	return pod
}

func (p *planner) note(m *member, err error) {
	if err != nil {
		p.problem(m, err.Error())
	}
}

// withAnnotation returns the pod with an annotation, or without it if the value is empty.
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
