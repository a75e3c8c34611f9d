// Package lifecycle lets other controllers hold a pod before it serves, before
// and after an in-place update, and before it is deleted.
//
// A pod's state is a label. It follows from what is wanted of the pod now, so a
// state and its readiness hold are undone when their cause goes away.
package lifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/readiness"
)

// These keep OpenKruise's spelling, as users' controllers watch them.
const (
	// LabelState holds a State.
	LabelState = "lifecycle.apps.kruise.io/state"
	// AnnotationTimestamp is when the state last changed.
	AnnotationTimestamp = "lifecycle.apps.kruise.io/timestamp"
)

// State is where a pod stands with the hooks.
type State string

// The states. A pod without one is Normal.
const (
	PreparingNormal State = "PreparingNormal"
	Normal          State = "Normal"
	PreparingUpdate State = "PreparingUpdate"
	Updating        State = "Updating"
	Updated         State = "Updated"
	PreparingDelete State = "PreparingDelete"
)

var (
	deleteHold = readiness.Hold{UserAgent: "Lifecycle", Key: "preDeleteHook"}
	updateHold = readiness.Hold{UserAgent: "Lifecycle", Key: "preUpdateHook"}
)

// StateOf returns the pod's state.
func StateOf(pod *corev1.Pod) State {
	if state := pod.Labels[LabelState]; state != "" {
		return State(state)
	}
	return Normal
}

// Hooks moves pods from state to state. Its methods return a copy of the pod, or
// the very same pod if there is nothing to change. Their error is that the pod's
// readiness holds cannot be read; the state has changed all the same.
type Hooks v1alpha1.Lifecycle

// Initialize gives a pod that is about to be created its first state.
func (h Hooks) Initialize(pod *corev1.Pod, now time.Time) { setState(pod, h.entry(pod), now) }

// Delete prepares a pod for deletion, and reports whether it may go now.
func (h Hooks) Delete(pod *corev1.Pod, now time.Time) (_ *corev1.Pod, proceed bool, err error) {
	if !holds(h.PreDelete, pod) {
		return pod, true, nil
	}
	pod, err = h.move(pod, PreparingDelete, now)
	return pod, false, err
}

// Update prepares a pod for an in-place update, and reports whether that may
// begin, in the same write.
func (h Hooks) Update(pod *corev1.Pod, now time.Time) (_ *corev1.Pod, proceed bool, err error) {
	hook := h.InPlaceUpdate
	if hook == nil {
		// With nobody to tell, Updating and back would be a write for nothing.
		pod, err = h.Keep(pod, false, now)
		return pod, true, err
	}
	if StateOf(pod) == Updated {
		pod = mark(hook, pod)
	}
	if holds(hook, pod) {
		pod, err = h.move(pod, PreparingUpdate, now)
		return pod, false, err
	}
	pod, err = h.move(pod, Updating, now)
	return pod, true, err
}

// Awaited names the hook that a pod is waiting for, if any.
func (h Hooks) Awaited(pod *corev1.Pod) string {
	switch state := StateOf(pod); {
	case state == PreparingDelete && holds(h.PreDelete, pod):
		return "preDelete"
	case state == PreparingUpdate && holds(h.InPlaceUpdate, pod), state == Updated && !full(h.InPlaceUpdate, pod):
		return "inPlaceUpdate"
	case state == PreparingNormal && !full(h.PreNormal, pod):
		return "preNormal"
	}
	return ""
}

// Keep brings a pod that is wanted as it is back towards Normal. Updating says
// that an in-place update is still under way.
func (h Hooks) Keep(pod *corev1.Pod, updating bool, now time.Time) (*corev1.Pod, error) {
	next := Normal
	switch state := StateOf(pod); {
	case state == PreparingNormal || state == PreparingDelete:
		next = h.entry(pod)
	case state == Normal:
	case updating && state != Updated:
		next = Updating
	case !full(h.InPlaceUpdate, pod):
		next = Updated
	}
	return h.move(pod, next, now)
}

func (h Hooks) entry(pod *corev1.Pod) State {
	if full(h.PreNormal, pod) {
		return Normal
	}
	return PreparingNormal
}

// move sets the state, and the readiness holds that go with it.
func (h Hooks) move(pod *corev1.Pod, state State, now time.Time) (*corev1.Pod, error) {
	if StateOf(pod) != state {
		pod = pod.DeepCopy()
		setState(pod, state, now)
	}
	pod, err := setHold(pod, deleteHold, state == PreparingDelete && marksUnready(h.PreDelete), now)
	if err != nil {
		return pod, err
	}
	return setHold(pod, updateHold, (state == PreparingUpdate || state == Updating) && marksUnready(h.InPlaceUpdate), now)
}

// Release returns the pod without the hooks' readiness holds, and leaves its state alone.
// It leaves holds that cannot be read as they are.
func Release(pod *corev1.Pod, now time.Time) *corev1.Pod {
	pod, _ = readiness.Remove(pod, deleteHold, now)
	pod, _ = readiness.Remove(pod, updateHold, now)
	return pod
}

func setHold(pod *corev1.Pod, hold readiness.Hold, wanted bool, now time.Time) (*corev1.Pod, error) {
	if wanted {
		return readiness.Add(pod, hold, now)
	}
	return readiness.Remove(pod, hold, now)
}

func setState(pod *corev1.Pod, state State, now time.Time) {
	metav1.SetMetaDataLabel(&pod.ObjectMeta, LabelState, string(state))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, AnnotationTimestamp, now.UTC().Format(time.RFC3339))
}

func marksUnready(hook *v1alpha1.LifecycleHook) bool { return hook != nil && hook.MarkPodNotReady }

// holds reports whether the pod has any of the hook's marks.
func holds(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) bool {
	present, _ := count(hook, pod)
	return present > 0
}

// full reports whether the pod has all of the hook's marks.
func full(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) bool {
	present, all := count(hook, pod)
	return present == all
}

func count(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) (present, all int) {
	if hook == nil {
		return 0, 0
	}
	for key, want := range hook.LabelsHandler {
		if value, ok := pod.Labels[key]; ok && value == want {
			present++
		}
	}
	for _, finalizer := range hook.FinalizersHandler {
		if slices.Contains(pod.Finalizers, finalizer) {
			present++
		}
	}
	return present, len(hook.LabelsHandler) + len(hook.FinalizersHandler)
}

// mark returns the pod with all of the hook's marks.
func mark(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) *corev1.Pod {
	pod = pod.DeepCopy()
	for key, value := range hook.LabelsHandler {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value)
	}
	for _, finalizer := range hook.FinalizersHandler {
		if !slices.Contains(pod.Finalizers, finalizer) {
			pod.Finalizers = append(pod.Finalizers, finalizer)
		}
	}
	return pod
}
