package faults

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/lifecycle"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// labelHook is true on a pod for as long as its hooks hold it.
const labelHook = "example.com/hook"

// addHooks has a user's controller hold a set's pods, from their start or from when
// it has taken them in.
func (r *run) addHooks(spec *v1alpha1.StatefulSetSpec) {
	hook := &v1alpha1.LifecycleHook{LabelsHandler: map[string]string{labelHook: "true"}, MarkPodNotReady: r.oneIn(2)}
	if spec.Lifecycle = (&v1alpha1.Lifecycle{PreDelete: hook, InPlaceUpdate: hook}); r.oneIn(2) {
		spec.Lifecycle.PreNormal = hook
	} else {
		spec.Template.Labels[labelHook] = "true"
	}
	r.Store.Subscribe(r.serveHook)
}

// serveHook is that controller, which lets a pod go a while after it is asked.
func (r *run) serveHook(change apiserver.Change) {
	wanted := func(pod *corev1.Pod) string {
		state := stateOf(pod)
		return fmt.Sprint(state != lifecycle.PreparingDelete && state != lifecycle.PreparingUpdate && state != lifecycle.Updating)
	}
	pod, ok := change.New.(*corev1.Pod)
	if !ok || isForeign(pod) || pod.Labels[labelHook] == wanted(pod) {
		return
	}
	r.After(r.upTo(5*time.Second), func() {
		if pod, ok := r.Store.Latest(pod).(*corev1.Pod); ok && pod.Labels[labelHook] != wanted(pod) {
			r.label(pod, labelHook, wanted(pod))
		}
	})
}
