package faults

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// labelHook is "true" on a pod while its lifecycle hooks block it.
const labelHook = "example.com/hook"

// drawHooks returns lifecycle hooks, and starts the user's
// controller that serves them. Pods get labelHook either from the template or
// from that controller.
func (r *run) drawHooks(template *corev1.PodTemplateSpec) *v1alpha1.Lifecycle {
	hook := &v1alpha1.LifecycleHook{LabelsHandler: map[string]string{labelHook: "true"}, MarkPodNotReady: r.oneIn(2)}
	hooks := &v1alpha1.Lifecycle{PreDelete: hook, InPlaceUpdate: hook}
	if r.oneIn(2) {
		hooks.PreNormal = hook
	} else {
		template.Labels[labelHook] = "true"
	}
	r.Store.Subscribe(r.serveHook)
	return hooks
}

// serveHook is the user's controller. It updates labelHook a while after a
// pod's lifecycle state has changed.
func (r *run) serveHook(change apiserver.Change) {
	wanted := func(pod *corev1.Pod) string {
		unblocked := []lifecycle.State{lifecycle.PreparingDelete, lifecycle.PreparingUpdate, lifecycle.Updating}
		return fmt.Sprint(!slices.Contains(unblocked, stateOf(pod)))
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
