// Package lifecycle implements lifecycle hooks, with which other controllers can delay a pod before it serves,
// before and after an in-place update, and before it is deleted.
//
// A hook is a set of labels and finalizers, called its marks here. Tack shows a pod's state in a label, and
// waits until the hook's controller has added or removed the marks. The state follows from what is wanted of
// the pod now, so a state and its readiness hold are undone when their cause goes away.
package lifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/readiness"
)

// These names are OpenKruise's, because users' controllers watch them.
const (
	// LabelState holds a State.
	LabelState = "lifecycle.apps.kruise.io/state"
	// AnnotationTimestamp is when the state last changed.
	AnnotationTimestamp = "lifecycle.apps.kruise.io/timestamp"
)

// State is where a pod stands with its lifecycle hooks.
type State string

// The states. A pod without LabelState is Normal.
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

// Since returns when the pod's state last changed, or zero if the pod does not say.
func Since(pod *corev1.Pod) time.Time {
	since, _ := time.Parse(time.RFC3339, pod.Annotations[AnnotationTimestamp])
	return since
}

// Hooks moves pods from state to state. Its methods return a copy of the pod, or the same pointer if there is
// nothing to change. They return an error if the pod's readiness holds cannot be read, and change the state
// even then.
type Hooks v1alpha1.Lifecycle

// Initialize gives a pod that is about to be created its first state.
func (h Hooks) Initialize(pod *corev1.Pod, now time.Time) { setState(pod, h.initialState(pod), now) }

// Delete prepares a pod for deletion, and reports whether the pod may be deleted now.
func (h Hooks) Delete(pod *corev1.Pod, now time.Time) (_ *corev1.Pod, proceed bool, err error) {
	if !hasAnyMark(h.PreDelete, pod) {
		return pod, true, nil
	}
	pod, err = h.move(pod, PreparingDelete, now)
	return pod, false, err
}

// Update prepares a pod for an in-place update, and reports whether the update may begin in the same write.
func (h Hooks) Update(pod *corev1.Pod, now time.Time) (_ *corev1.Pod, proceed bool, err error) {
	hook := h.InPlaceUpdate
	if hook == nil {
		// Without a hook nobody watches the state, so going to Updating and back would waste a write.
		pod, err = h.Keep(pod, false, now)
		return pod, true, err
	}
	if StateOf(pod) == Updated {
		// The hook's controller has not yet put its marks back after the last update. Without them, this
		// update would not wait for that controller.
		pod = withMarks(hook, pod)
	}
	if hasAnyMark(hook, pod) {
		pod, err = h.move(pod, PreparingUpdate, now)
		return pod, false, err
	}
	pod, err = h.move(pod, Updating, now)
	return pod, true, err
}

// MarksUnready reports whether a hook makes pods unready while they wait for it.
func (h Hooks) MarksUnready() bool { return marksUnready(h.PreDelete) || marksUnready(h.InPlaceUpdate) }

// Awaited names the lifecycle hook that a pod is waiting for, or returns "".
func (h Hooks) Awaited(pod *corev1.Pod) string {
	switch state := StateOf(pod); {
	case state == PreparingDelete && hasAnyMark(h.PreDelete, pod):
		return "preDelete"
	case state == PreparingUpdate && hasAnyMark(h.InPlaceUpdate, pod),
		state == Updated && !hasAllMarks(h.InPlaceUpdate, pod):
		return "inPlaceUpdate"
	case state == PreparingNormal && !hasAllMarks(h.PreNormal, pod):
		return "preNormal"
	}
	return ""
}

// Keep moves a pod that is to be neither updated nor deleted back towards Normal. The caller sets updating
// while an earlier in-place update is still in progress.
func (h Hooks) Keep(pod *corev1.Pod, updating bool, now time.Time) (*corev1.Pod, error) {
	next := Normal
	switch state := StateOf(pod); {
	case state == PreparingNormal || state == PreparingDelete:
		next = h.initialState(pod)
	case state == Normal:
	case updating && state != Updated:
		next = Updating
	case !hasAllMarks(h.InPlaceUpdate, pod):
		next = Updated
	}
	return h.move(pod, next, now)
}

func (h Hooks) initialState(pod *corev1.Pod) State {
	if hasAllMarks(h.PreNormal, pod) {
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
	updating := state == PreparingUpdate || state == Updating
	return setHold(pod, updateHold, updating && marksUnready(h.InPlaceUpdate), now)
}

// RemoveHolds returns the pod without the readiness holds of lifecycle hooks, and leaves its state alone. If
// the holds cannot be read, it returns the pod unchanged.
func RemoveHolds(pod *corev1.Pod, now time.Time) *corev1.Pod {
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

func hasAnyMark(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) bool {
	present, _ := countMarks(hook, pod)
	return present > 0
}

func hasAllMarks(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) bool {
	present, all := countMarks(hook, pod)
	return present == all
}

func countMarks(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) (present, all int) {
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

// withMarks returns a copy of the pod with all of the hook's marks.
func withMarks(hook *v1alpha1.LifecycleHook, pod *corev1.Pod) *corev1.Pod {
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
