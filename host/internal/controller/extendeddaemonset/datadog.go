package extendeddaemonset

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/follow"
)

// isDatadogs reports whether an object's controller is of one of Datadog's kinds.
func isDatadogs(object metav1.Object) bool {
	owner := metav1.GetControllerOfNoCopy(object)
	return owner != nil && strings.HasPrefix(owner.APIVersion, "datadoghq.com/")
}

// runsForDatadog reports whether a pod belongs to Datadog's controller and its containers may be running.
func runsForDatadog(pod *corev1.Pod) bool {
	return isDatadogs(pod) && pod.Status.Phase != corev1.PodFailed && pod.Status.Phase != corev1.PodSucceeded
}

// watchDatadog returns the pods that Datadog's replica sets own. No cache has those pods, so they need a
// watch of their own. The second result says that a search is due, because all those pods are gone or because
// a pod has been orphaned.
func (r *reconciler) watchDatadog(ctx context.Context, s *snapshot) ([]*corev1.Pod, bool, error) {
	watched, err := r.datadog.List(ctx, client.ObjectKeyFromObject(s.eds), follow.Scope{Labels: s.uncachedPods()})
	orphaned := slices.ContainsFunc(watched, func(pod *corev1.Pod) bool { return isOrphan(pod) && isAlive(pod) })
	owned := slices.DeleteFunc(watched, func(pod *corev1.Pod) bool { return !runsForDatadog(pod) })
	return owned, orphaned || len(owned) == 0, err
}

// datadogMessage says what to do about datadogPods, which must not be empty.
func (s *snapshot) datadogMessage() string {
	owners := make([]string, len(s.datadogPods))
	for i, pod := range s.datadogPods {
		owners[i] = metav1.GetControllerOfNoCopy(pod).Name
	}
	return fmt.Sprintf("Datadog's replica set %[1]s still owns pods of this name, so Tack starts no pod beside them. "+
		"To have them adopted, run: kubectl delete -n %[2]s --cascade=orphan --ignore-not-found "+
		"extendeddaemonsets.datadoghq.com %[3]s; kubectl delete -n %[2]s --cascade=orphan "+
		"extendeddaemonsetreplicasets.datadoghq.com -l %[4]s=%[3]s",
		slices.Min(owners), s.eds.Namespace, s.eds.Name, v1alpha1.LabelExtendedDaemonSet)
}
