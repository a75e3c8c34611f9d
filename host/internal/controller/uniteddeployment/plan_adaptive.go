package uniteddeployment

import (
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
)

// The defaults of AdaptiveStrategy, in seconds.
const (
	defaultScheduleTimeout = 30
	defaultRecoveryTime    = 300
)

// scheduling is what Adaptive scheduling finds in one subset.
type scheduling struct {
	// blocked says that the subset must not be given more pods.
	blocked bool
	// The remaining fields are for reserve mode. reserved counts the pods that are labelled as reserved,
	// and uncreated counts the pods that a blocked subset has yet to create.
	reserved, uncreated int
	// unscheduled counts the reserved pods that have no node. overdue counts the ready pods that are
	// reserved because their update is late.
	unscheduled, overdue int
}

func adapting(spec *v1alpha1.UnitedDeploymentSpec) bool {
	return spec.Topology.ScheduleStrategy.Type == v1alpha1.ScheduleAdaptive
}

func reserving(spec *v1alpha1.UnitedDeploymentSpec) bool {
	options := spec.Topology.ScheduleStrategy.Adaptive
	return adapting(spec) && options != nil && options.ReserveUnschedulablePods
}

// timers returns how long a pod may go without a node, and how long a subset stays blocked or a ready pod
// stays reserved.
func (p *planner) timers() (timeout, recoveryTime time.Duration) {
	options := ptr.Deref(p.ud.Spec.Topology.ScheduleStrategy.Adaptive, v1alpha1.AdaptiveStrategy{})
	return seconds(ptr.Deref(options.RescheduleCriticalSeconds, defaultScheduleTimeout)),
		seconds(ptr.Deref(options.UnschedulableDuration, defaultRecoveryTime))
}

// checkScheduleTimeout reports whether a pod has gone without a node for too long. If the pod is still within
// its time, checkScheduleTimeout requests a requeue for the deadline.
func (p *planner) checkScheduleTimeout(pod *corev1.Pod) bool {
	timeout, _ := p.timers()
	return pods.IsUnschedulable(pod) && p.requeue.Due(pod.CreationTimestamp.Add(timeout), p.now)
}

// blockedSince returns when the subset became blocked, if the stored status says that it is.
func (m *member) blockedSince() (time.Time, bool) {
	if m.last == nil {
		return time.Time{}, false
	}
	c := meta.FindStatusCondition(m.last.Conditions, v1alpha1.ConditionSchedulable)
	if c == nil || c.Status != metav1.ConditionFalse {
		return time.Time{}, false
	}
	return c.LastTransitionTime.Time, true
}

// placed counts the replicas that the subset was given and that the scheduler has not refused. If it
// counted ready pods instead, each restart of a pod would move a replica to an earlier subset, and an
// update would drain this subset.
func (m *member) placed() int {
	size, _ := m.lastSize()
	placed := max(size, len(m.pods))
	for _, pod := range m.pods {
		if pods.IsUnschedulable(pod) {
			placed--
		}
	}
	return min(placed, size)
}

// checkScheduling works out whether a subset is blocked.
func (p *planner) checkScheduling(m *member) {
	switch {
	case reserving(&p.ud.Spec):
		p.reservePods(m)
	case adapting(&p.ud.Spec):
		_, recoveryTime := p.timers()
		since, was := m.blockedSince()
		m.blocked = was && !p.requeue.Due(since.Add(recoveryTime), p.now)
		for _, pod := range m.pods {
			timedOut := m.status.ready < m.live.size() && p.checkScheduleTimeout(pod)
			m.blocked = m.blocked || timedOut
		}
	}
}

// reservePods labels each of the subset's pods as reserved or not.
func (p *planner) reservePods(m *member) {
	// The pods of an added subset are reserved at first, so that the other subsets shrink only once those
	// pods have stayed ready.
	_, recovering := m.blockedSince()
	recovering = recovering || p.isAdded(m.Name)

	for _, pod := range m.pods {
		reserved := p.isReserved(m, pod, recovering)
		if value := strconv.FormatBool(reserved); pod.Labels[v1alpha1.LabelReservedPod] != value {
			p.labelPod(pod, v1alpha1.LabelReservedPod, value)
		}
		if !reserved {
			continue
		}
		m.reserved++
		if pod.Spec.NodeName == "" {
			m.unscheduled++
		} else if m.isOld(pod) && pods.IsReady(pod) {
			m.overdue++
		}
	}
	if recovering && m.live != nil {
		m.uncreated = max(m.live.size()-len(m.pods), 0)
	}
	m.blocked = recovering || m.reserved > 0
}

// isReserved reports whether a pod should be reserved, and requests a requeue for when the answer changes.
func (p *planner) isReserved(m *member, pod *corev1.Pod, recovering bool) bool {
	timeout, recoveryTime := p.timers()
	// An old pod's time runs from when its subset got the new template, so a subset that no strategy has
	// selected yet is never late.
	awaitsUpdate := m.isOld(pod) && !m.runs.note.UpdatedAt.IsZero()
	late := p.checkScheduleTimeout(pod) || (awaitsUpdate && p.requeue.Due(m.runs.note.UpdatedAt.Add(timeout), p.now))
	if late {
		return true
	}
	switch pod.Labels[v1alpha1.LabelReservedPod] {
	case "false":
		return false
	case "true":
		since, ready := pods.ReadySince(pod)
		return !ready || m.isOld(pod) || !p.requeue.Due(since.Add(recoveryTime), p.now)
	}
	return recovering
}

// raiseMaxUnavailable lets a workload with reserved pods continue an update, which would otherwise wait for pods that
// have no node. The workload may also replace overdue pods, but only those that have a ready stand-in.
// spare counts the stand-ins that are left.
func (p *planner) raiseMaxUnavailable(m *member, restarting bool, spare *int) {
	w, ok := m.next.(stateless)
	if !ok || m.live == nil {
		return
	}
	count := 0
	if m.reserved > 0 && (restarting || m.lagging()) {
		covered := min(m.overdue, *spare)
		*spare -= covered
		count = max(m.size-m.status.ready, 0) + covered
	}
	w.raiseMaxUnavailable(count)
}

// mayChangeMaxUnavailable is false if raiseMaxUnavailable has nothing to raise and nothing to undo.
func (m *member) mayChangeMaxUnavailable() bool {
	_, raised := m.live.GetAnnotations()[annotationOwnMaxUnavailable]
	return raised || m.reserved > 0
}

// raisedLimit returns the larger of count and a workload's own maxUnavailable, or nil if the present value can
// stay. While the limit is raised, an annotation keeps the workload's own value.
func raisedLimit(w workload, present intstr.IntOrString, roundUp bool, count int) *intstr.IntOrString {
	own := present
	saved, raised := w.GetAnnotations()[annotationOwnMaxUnavailable]
	if raised {
		own = intstr.Parse(saved)
	}
	switch allowed, err := intstr.GetScaledValueFromIntOrPercent(&own, w.size(), roundUp); {
	case err == nil && count > allowed:
		setAnnotation(w, annotationOwnMaxUnavailable, own.String())
		return new(intstr.FromInt32(int32(count)))
	case raised:
		setAnnotation(w, annotationOwnMaxUnavailable, "")
		return &own
	}
	return nil
}

// schedulable returns a subset's conditions.
func (p *planner) schedulable(m *member) []metav1.Condition {
	if !adapting(&p.ud.Spec) {
		return nil
	}
	blocked := m.blocked
	if reserving(&p.ud.Spec) {
		// A subset that has just recovered stays blocked while it grows, so that its new pods are reserved
		// too.
		blocked = m.reserved+m.uncreated > 0 || (m.blocked && (m.live == nil || m.size > m.live.size()))
	}
	c := metav1.Condition{
		Type: v1alpha1.ConditionSchedulable, Status: status.Bool(!blocked), Reason: v1alpha1.ReasonSucceeded,
	}
	var conditions []metav1.Condition
	if m.last != nil {
		conditions = m.last.DeepCopy().Conditions
	}
	timeout, recoveryTime := p.timers()
	switch was := meta.FindStatusCondition(conditions, c.Type); {
	case blocked && reserving(&p.ud.Spec):
		c.Reason = v1alpha1.ReasonReschedule
		c.Message = fmt.Sprintf("Later subsets stand in until the pods here have been ready for %s.", recoveryTime)
	case blocked:
		c.Reason = v1alpha1.ReasonReschedule
		c.Message = fmt.Sprintf("A pod found no node within %s, so later subsets take its place for %s.",
			timeout, recoveryTime)
	case was != nil && was.Reason != v1alpha1.ReasonSucceeded:
		c.Reason = v1alpha1.ReasonRecover
	}
	status.SetCondition(&conditions, c, p.now)
	if _, was := m.blockedSince(); blocked && !was && !reserving(&p.ud.Spec) {
		p.requeue.Set(p.now.Add(recoveryTime))
	}
	return conditions
}
