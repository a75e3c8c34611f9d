package inplace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/stored"
	"tack.dev/tack/host/internal/util/requeue"
)

// These names are OpenKruise's, because other controllers read them.
const (
	// Gate is the readiness gate that is closed during an update.
	Gate corev1.PodConditionType = "InPlaceUpdateReady"
	// AnnotationState describes a pod's latest update.
	AnnotationState = "apps.kruise.io/inplace-update-state"
	// AnnotationGrace holds a change that waits for its grace period to end.
	AnnotationGrace = "apps.kruise.io/inplace-update-grace"
)

// state is the value of AnnotationState. Its first three fields are OpenKruise's.
type state struct {
	Revision string              `json:"revision"`
	Time     metav1.Time         `json:"updateTimestamp"`
	Replaced map[string]instance `json:"lastContainerStatuses,omitempty"`
	// Restarts has the restart count that each container will have once the update has restarted it.
	Restarts map[string]int32  `json:"restartCounts,omitempty"`
	Resizes  map[string]resize `json:"resizes,omitempty"`
}

// instance is a container as it was when its image was changed.
type instance struct {
	ImageID string `json:"imageID,omitempty"`
	// A change of ID is the only reliable evidence of a restart. If the new image is another name for the old
	// one, the kubelet keeps reporting the old name and image ID.
	ID string `json:"containerID,omitempty"`
	// Image is the image that the pod's spec had. OpenKruise does not record it.
	Image   string `json:"image,omitempty"`
	Waiting string `json:"waitingReason,omitempty"`
}

type resize struct {
	From corev1.ResourceRequirements `json:"from"`
	To   corev1.ResourceRequirements `json:"to"`
}

// deferred is the value of AnnotationGrace.
type deferred struct {
	Revision string `json:"revision"`
	Change
	Seconds int32 `json:"graceSeconds"`
	// From is the revision that the pod runs during the grace period. It is empty if an earlier update was
	// unfinished.
	From string `json:"fromRevision,omitempty"`
}

// Phase is where an update stands.
type Phase int

// The phases, from the last to the first. A pod is in the highest phase of any of its containers.
const (
	// Done is also the phase of a pod that was never updated.
	Done Phase = iota
	// Resizing means that the node has yet to report the new CPU and memory.
	Resizing
	// Starting means that an old container is gone and no new one is running.
	Starting
	// Stopping means that the node has yet to replace an old container.
	Stopping
	// Draining means that the grace period is running.
	Draining
	// Infeasible means that the resize, or the restart of a sidecar, will not happen.
	Infeasible
)

// Progress is what a pod shows of its latest update.
type Progress struct {
	Phase Phase
	// Cause says why the update is Infeasible, or why the node has not finished Resizing.
	Cause string
	// Due is when Draining ends.
	Due time.Time
	// Since is when the pod began to run its revision, or zero if the pod was never updated in place.
	Since time.Time
	// Restarts holds each container's restart count at that time.
	Restarts map[string]int32

	state    state
	deferred deferred
	// sidecar names a native sidecar that the kubelet has yet to stop. Stopping the pod's containers may
	// legitimately take as long as stopTime.
	sidecar  string
	stopTime time.Duration
}

// Read returns the progress of the pod's latest update. A damaged record is an error, because the pod may then
// not run the revision that its label names.
func Read(pod *corev1.Pod) (Progress, error) {
	stateText, updated := pod.Annotations[AnnotationState]
	graceText, draining := pod.Annotations[AnnotationGrace]
	if !updated && !draining {
		return Progress{}, nil
	}
	var p Progress
	damaged := func(key string, err error) (Progress, error) {
		return Progress{}, fmt.Errorf("annotation %s of pod %s cannot be read; delete the pod: %w", key, pod.Name, err)
	}
	if err := decode([]byte(stateText), &p.state); err != nil {
		return damaged(AnnotationState, err)
	}
	p.Since, p.Restarts = p.state.Time.UTC(), p.state.Restarts
	switch {
	case draining:
		if err := decode([]byte(graceText), &p.deferred); err != nil {
			return damaged(AnnotationGrace, err)
		}
		p.Phase = Draining
		p.Due = p.Since.Add(time.Duration(p.deferred.Seconds) * time.Second)
	case p.state.Revision != pod.Labels[appsv1.ControllerRevisionHashLabelKey]:
		return Progress{}, nil
	default:
		for _, c := range longRunning(pod) {
			restart := p.restartPhase(pod, c)
			p.Phase = max(p.Phase, restart, p.resizePhase(pod, c))
			if restart == Stopping && isRunningSidecar(pod, c.Name) {
				p.sidecar = c.Name
			}
		}
		// The kubelet may stop the containers one after another before it reports.
		grace := time.Duration(min(pods.GraceSeconds(pod, nil), maxGraceSeconds)) * time.Second
		p.stopTime = time.Duration(len(p.state.Replaced)) * grace
	}
	return p, nil
}

// longRunning returns pointers to the pod's native sidecars and containers.
func longRunning(pod *corev1.Pod) []*corev1.Container {
	var list []*corev1.Container
	for i := range pod.Spec.InitContainers {
		if c := &pod.Spec.InitContainers[i]; pods.IsSidecar(c) {
			list = append(list, c)
		}
	}
	for i := range pod.Spec.Containers {
		list = append(list, &pod.Spec.Containers[i])
	}
	return list
}

// isRunningSidecar reports whether a container is a native sidecar that is running.
func isRunningSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Status.InitContainerStatuses,
		func(s corev1.ContainerStatus) bool { return s.Name == name && s.State.Running != nil })
}

func decode(annotation []byte, into any) error {
	if err := stored.CheckQuantities(annotation); err != nil {
		return err
	}
	return json.Unmarshal(annotation, into)
}

// restartPhase returns how far the change of a container's image has come. It may move Since forward.
func (p *Progress) restartPhase(pod *corev1.Pod, c *corev1.Container) Phase {
	old := p.state.Replaced[c.Name]
	if old.Image == "" {
		return Done
	}
	status := statusOf(pod, c.Name)
	if status.ContainerID != old.ID {
		if status.State.Running == nil {
			return Starting
		}
		// Only the restart that the update caused moves Since. A later restart does not.
		started := status.State.Running.StartedAt.UTC()
		if status.RestartCount <= p.Restarts[c.Name] && started.After(p.Since) {
			p.Since = started
		}
		return Done
	}
	switch {
	case status.State.Running != nil && c.Image == old.Image && isCurrent(pod.Status.ObservedGeneration, pod):
		// The image was changed back before the node acted.
		return Done
	case status.State.Running != nil, old.Waiting != "" && waitingReason(status) == old.Waiting:
		return Stopping
	}
	return Starting
}

// resizePhase returns how far the resize of a container has come. It may set Cause.
func (p *Progress) resizePhase(pod *corev1.Pod, c *corev1.Container) Phase {
	r, resized := p.state.Resizes[c.Name]
	status := statusOf(pod, c.Name)
	switch {
	case !resized:
		return Done
	case r.unsent(c):
		return Resizing
	case !has(c.Resources, r.To), status.Resources != nil && has(*status.Resources, r.To):
		// Either someone else, such as an autoscaler, has changed the resources since, or the resize is done.
		return Done
	}
	if pending := resizePending(pod); pending != nil && pending.Reason == corev1.PodReasonInfeasible {
		p.Cause = "its node cannot resize it: " + pending.Message
		return Infeasible
	}
	if status.State.Running == nil {
		return Starting
	}
	if obstacle := resizeObstacle(pod); obstacle != nil {
		p.Cause = "its node does not resize it: " + obstacle.Message
	} else if status.Resources == nil {
		p.Cause = "its node does not report its resources, and so may not support resizing"
	} else {
		p.Cause = cmp.Or(p.Cause, CauseUnfinished)
	}
	return Resizing
}

// CauseUnfinished is the Cause of a resize for whose delay the node gives no reason.
const CauseUnfinished = "its node has not finished resizing it"

// nodeTimeout is how long a node may delay a step before the step counts as infeasible.
const nodeTimeout = 5 * time.Minute

// maxGraceSeconds keeps the sum of a pod's grace periods from overflowing a Duration.
const maxGraceSeconds = 30 * 24 * 60 * 60

// AsOf returns the progress at a given time: an update that the node has delayed for too long is Infeasible.
// If that deadline is still ahead, AsOf requeues for it.
func (p Progress) AsOf(now time.Time, next *requeue.Time) Progress {
	resizeTimedOut := p.Phase == Resizing && p.Cause != "" && next.Due(p.state.Time.Add(nodeTimeout), now)
	if resizeTimedOut {
		p.Phase = Infeasible
	}
	// An old kubelet ignores a sidecar's new image. Any kubelet does so until the sidecar's startup probe has
	// passed.
	sidecarTimedOut := p.Phase == Stopping && p.sidecar != "" && next.Due(p.state.Time.Add(p.stopTime+nodeTimeout), now)
	if sidecarTimedOut {
		p.Phase, p.Cause = Infeasible, "its node does not restart sidecar "+p.sidecar+" for the new image"
	}
	return p
}

// resizeObstacle returns the node's reason to defer the resize or to fail at it, if any.
func resizeObstacle(pod *corev1.Pod) *corev1.PodCondition {
	if c := pods.Condition(pod, corev1.PodResizeInProgress); c != nil && c.Reason == corev1.PodReasonError {
		return c
	}
	return resizePending(pod)
}

// unsent reports whether the container's spec is still as before the resize.
func (r resize) unsent(c *corev1.Container) bool {
	return has(c.Resources, r.From) && !has(c.Resources, r.To)
}

// resizePending returns the node's reason not to resize the pod now, if any.
func resizePending(pod *corev1.Pod) *corev1.PodCondition {
	if c := pods.Condition(pod, corev1.PodResizePending); c != nil && isCurrent(c.ObservedGeneration, pod) {
		return c
	}
	old := string(pod.Status.Resize) // Kubernetes 1.32 has only this field, and no condition.
	if old == corev1.PodReasonInfeasible || old == corev1.PodReasonDeferred {
		return &corev1.PodCondition{Reason: old, Message: old}
	}
	return nil
}

// isCurrent reports whether the kubelet has seen the pod's latest spec. An old kubelet reports no generation.
func isCurrent(observedGeneration int64, pod *corev1.Pod) bool {
	return observedGeneration == 0 || observedGeneration >= pod.Generation
}

// statusOf returns a container's status, which is empty if the kubelet has not reported the container.
func statusOf(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for status := range pods.Containers(pod) {
		if status.Name == name {
			return status
		}
	}
	return &corev1.ContainerStatus{}
}

func waitingReason(status *corev1.ContainerStatus) string {
	if status.State.Waiting == nil {
		return ""
	}
	return status.State.Waiting.Reason
}
