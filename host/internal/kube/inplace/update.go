package inplace

import (
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
)

// Begin returns the pod at the start of an update to a revision. Any changes that the previous update, p, has
// not finished become part of the new update.
//
// The result must be written in this order: conditions, then metadata and images, then resources.
func (p Progress) Begin(
	pod *corev1.Pod, change Change, revision string, graceSeconds int32, now time.Time,
) *corev1.Pod {
	unfinished := p.deferred.Change
	if p.Phase != Done {
		for name, r := range p.state.Resizes {
			unfinished = Change{Resources: map[string]corev1.ResourceRequirements{name: r.To}}.then(unfinished)
		}
	}
	change = unfinished.then(change)
	from := p.deferred.From
	if p.Phase == Done {
		from = pod.Labels[appsv1.ControllerRevisionHashLabelKey]
	}
	// A pod without the gate cannot be drained, so it has no use for a grace period.
	drains := change.Disrupts(pod) && readiness.Declares(&pod.Spec, Gate)
	if drains {
		pod = readiness.Set(pod,
			corev1.PodCondition{Type: Gate, Status: corev1.ConditionFalse, Reason: "StartInPlaceUpdate"}, now)
	}
	pod = pod.DeepCopy()
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, revision)
	if !drains || graceSeconds == 0 {
		p.apply(pod, change, now)
		return pod
	}
	// Stored times are whole seconds. Rounding up ensures that the grace period is never too short.
	start := metav1.NewTime(now.Add(time.Second - 1).Truncate(time.Second))
	annotate(pod, AnnotationState,
		state{Revision: revision, Time: start, Replaced: p.state.Replaced, Restarts: restartCounts(pod)})
	annotate(pod, AnnotationGrace, deferred{Revision: revision, Change: change, Seconds: graceSeconds, From: from})
	return pod
}

// Continue returns the pod after the next step of its update, if a step is due. The last step opens the gate,
// which a new pod needs too.
func (p Progress) Continue(pod *corev1.Pod, now time.Time) *corev1.Pod {
	if p.Phase == Draining {
		switch gate := pods.Condition(pod, Gate); {
		case now.Before(p.Due):
			return pod
		case gate != nil && gate.Status == corev1.ConditionTrue:
			// The pod was returned to service while the update was stalled, so its grace period starts again.
			return p.Begin(pod, Change{}, p.deferred.Revision, p.deferred.Seconds, now)
		}
	}
	// A pod that must wait for room on its node can serve meanwhile.
	if p.Phase == Done || p.Phase == Infeasible || (p.Phase == Resizing && resizeObstacle(pod) != nil) {
		pod = p.OpenGate(pod, now)
	}
	return p.Finish(pod, now)
}

// Finish returns the pod with all the changes that its update has yet to send.
func (p Progress) Finish(pod *corev1.Pod, now time.Time) *corev1.Pod {
	switch p.Phase {
	case Done, Infeasible:
	case Draining:
		pod = pod.DeepCopy()
		p.apply(pod, p.deferred.Change, now)
	default:
		for i := range pod.Spec.Containers {
			if r, ok := p.state.Resizes[pod.Spec.Containers[i].Name]; ok && r.unsent(&pod.Spec.Containers[i]) {
				pod = pod.DeepCopy()
				setResources(&pod.Spec.Containers[i], r.To)
				p.restartTimeout(pod, now)
			}
		}
	}
	return pod
}

// restartTimeout gives the node the whole of nodeTimeout for a resize that is sent late.
func (p Progress) restartTimeout(pod *corev1.Pod, now time.Time) {
	if now.Sub(p.state.Time.Time) > nodeTimeout/5 {
		p.state.Time = metav1.NewTime(now.Truncate(time.Second))
		annotate(pod, AnnotationState, p.state)
	}
}

// OpenGate returns the pod with its gate open, unless its node is restarting a container.
func (p Progress) OpenGate(pod *corev1.Pod, now time.Time) *corev1.Pod {
	if p.Phase == Stopping || p.Phase == Starting || !readiness.Declares(&pod.Spec, Gate) {
		return pod
	}
	return readiness.Set(pod, corev1.PodCondition{Type: Gate, Status: corev1.ConditionTrue}, now)
}

// IsDraining reports whether the pod has a change that waits for its grace period.
func IsDraining(pod *corev1.Pod) bool { return metav1.HasAnnotation(pod.ObjectMeta, AnnotationGrace) }

// Origin returns the revision that the pod still runs during its grace period, and that Cancel would leave it
// on. It returns "" if the update cannot be cancelled, which is so in every phase but Draining.
func (p Progress) Origin() string { return p.deferred.From }

// Cancel calls off an update that has an Origin. It returns the pod as it was before the update, and the
// progress of that pod. A call to Continue then opens the gate.
func (p Progress) Cancel(pod *corev1.Pod) (*corev1.Pod, Progress) {
	pod = pod.DeepCopy()
	p.state.Revision = p.Origin()
	pod.Labels[appsv1.ControllerRevisionHashLabelKey] = p.Origin()
	delete(pod.Annotations, AnnotationGrace)
	annotate(pod, AnnotationState, p.state)
	return pod, Progress{Since: p.Since, Restarts: p.Restarts, state: p.state}
}

// WillRestart reports whether Continue has yet to send a change that restarts a container. If no gate keeps
// the pod unready, the pod serves until that restart.
func (p Progress) WillRestart(pod *corev1.Pod) bool {
	if p.Phase == Done || p.Phase == Infeasible {
		return false
	}
	return p.Phase == Draining || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		r, resized := p.state.Resizes[c.Name]
		return resized && r.unsent(&c) && restartsFor(&c, r.To)
	})
}

// CannotDrain reports whether the change would disrupt a pod that has no readiness gate to take it out of
// service first. An adopted pod may lack the gate.
func (c Change) CannotDrain(pod *corev1.Pod) bool {
	return c.Disrupts(pod) && !readiness.Declares(&pod.Spec, Gate)
}

// Disrupts reports whether a pod should be drained for the change. Only a resize that restarts no container
// needs no draining.
func (c Change) Disrupts(pod *corev1.Pod) bool {
	return len(c.Images)+len(c.Labels)+len(c.Annotations) > 0 || slices.ContainsFunc(pod.Spec.Containers,
		func(container corev1.Container) bool { return restartsFor(&container, c.Resources[container.Name]) })
}

// Restarts reports whether writing a changed pod restarts one of its containers.
func Restarts(from, to *corev1.Pod) bool {
	sameImage := func(a, b corev1.Container) bool { return a.Image == b.Image }
	keepsRunning := func(a, b corev1.Container) bool { return sameImage(a, b) && !restartsFor(&a, b.Resources) }
	return !slices.EqualFunc(from.Spec.InitContainers, to.Spec.InitContainers, sameImage) ||
		!slices.EqualFunc(from.Spec.Containers, to.Spec.Containers, keepsRunning)
}

// apply modifies the given pod: it makes the change, and records what the kubelet must report for the update
// to be done.
func (p Progress) apply(pod *corev1.Pod, change Change, now time.Time) {
	next := state{
		Revision: pod.Labels[appsv1.ControllerRevisionHashLabelKey], Time: metav1.NewTime(now.Truncate(time.Second)),
		Replaced: map[string]instance{}, Restarts: restartCounts(pod), Resizes: map[string]resize{},
	}
	for _, c := range longRunning(pod) {
		status, restarts := statusOf(pod, c.Name), false
		old := instance{ImageID: status.ImageID, ID: status.ContainerID, Image: c.Image, Waiting: waitingReason(status)}
		if earlier := p.state.Replaced[c.Name]; earlier.Image != "" && earlier.ID == old.ID {
			// The last update has not replaced this container yet.
			old.Image, restarts = earlier.Image, true
		}
		if image, ok := change.Images[c.Name]; ok && image != c.Image {
			c.Image, restarts = image, true
		}
		if restarts {
			next.Replaced[c.Name] = old
		}
		if want, ok := change.Resources[c.Name]; ok {
			restarts = restarts || restartsFor(c, want)
			next.Resizes[c.Name] = resize{From: cpuAndMemory(c.Resources), To: want}
			setResources(c, want)
		}
		if restarts && old.ID != "" {
			next.Restarts[c.Name]++
		}
	}
	pod.Labels, pod.Annotations = patched(pod.Labels, change.Labels), patched(pod.Annotations, change.Annotations)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, next.Revision)
	delete(pod.Annotations, AnnotationGrace)
	annotate(pod, AnnotationState, next)
}

func setResources(c *corev1.Container, want corev1.ResourceRequirements) {
	c.Resources.Requests = merged(c.Resources.Requests, want.Requests)
	c.Resources.Limits = merged(c.Resources.Limits, want.Limits)
}

func restartCounts(pod *corev1.Pod) map[string]int32 {
	counts := map[string]int32{}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.RestartCount > 0 {
			counts[status.Name] = status.RestartCount
		}
	}
	return counts
}

func patched(values map[string]string, diff map[string]*string) map[string]string {
	values = overlay(values, nil)
	for key, value := range diff {
		if value == nil {
			delete(values, key)
		} else {
			values[key] = *value
		}
	}
	return values
}

func annotate(pod *corev1.Pod, key string, value any) {
	data, _ := json.Marshal(value) // These types hold nothing that cannot be encoded.
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, string(data))
}
