package cloneset

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/kube/adoption"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// Preview returns the running pods that a set would restart or remove if it adopted them, whoever owns them now.
// The set need not exist, but must have its defaults, as a dry run returns it. Preview only reads and makes dry
// runs. It fails if the spec is invalid.
func Preview(ctx context.Context, c client.Client, set *v1alpha1.CloneSet) ([]adoption.Restart, error) {
	s := newSnapshot(set.DeepCopy(), nil, time.Now())
	reasons, err := s.Preview(ctx, c, s.adopted)
	if err != nil {
		return nil, err
	}
	live := slices.DeleteFunc(s.Pods, func(pod *corev1.Pod) bool { return !pods.IsActive(pod) })
	slices.SortFunc(live, ownership.OldestFirst)
	var restarts []adoption.Restart
	for i, pod := range live {
		restart := adoption.Restart{Pod: pod.Name, Reason: reasons[podset.RevisionOf(pod)]}
		switch {
		case s.podsToDelete.Has(pod.Name) || metav1.HasLabel(pod.ObjectMeta, v1alpha1.LabelSpecifiedDelete):
			restart.Reason = "it is marked for deletion"
		case i >= s.replicas:
			restart.Reason = fmt.Sprintf("the spec has %d replicas, so this pod or another would be deleted",
				s.replicas)
		case restart.Reason != "":
			restart.Held = s.HeldBy(len(restarts) < s.Partition)
		default:
			continue
		}
		restarts = append(restarts, restart)
	}
	return restarts, nil
}

// Accepts returns a function that reports whether a set would adopt a pod, once that has no other owner.
func Accepts(set *v1alpha1.CloneSet) func(*corev1.Pod) bool {
	s := newSnapshot(set.DeepCopy(), nil, time.Now())
	return func(pod *corev1.Pod) bool { return s.Invalid == nil && s.IsMember(pod) }
}
