package extendeddaemonset

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// search asks the API server for the pods that lack the label that the caches
// need: those that another controller has left behind, and any of its own that
// has vanished from the cache without being deleted.
func (r *reconciler) search(ctx context.Context, s *snapshot, memory *memory) error {
	present, still := make(sets.Set[types.UID], len(s.pods)), 0
	for _, pod := range s.pods {
		if memory.present.Has(pod.UID) {
			still++
		}
		if pod.DeletionTimestamp == nil {
			present.Insert(pod.UID)
		}
	}
	known := memory.searched && still == len(memory.present) && s.eds.Status.ObservedGeneration == s.eds.Generation
	if memory.present, memory.searched = present, known; known {
		return nil
	}
	hidden, err := labels.Parse(fmt.Sprintf("%s=%s,!%s", v1alpha1.LabelExtendedDaemonSet, s.eds.Name, v1alpha1.LabelManaged))
	if err != nil {
		return fmt.Errorf("select pods by the name: %w", err)
	}
	list := &corev1.PodList{}
	if err := r.Live.List(ctx, list, client.InNamespace(s.eds.Namespace), client.MatchingLabelsSelector{Selector: hidden}); err != nil {
		return fmt.Errorf("look for orphaned pods: %w", err)
	}
	for i := range list.Items {
		if pod := &list.Items[i]; pod.DeletionTimestamp == nil {
			s.sortOut([]*corev1.Pod{pod})
		}
	}
	// One find can lead to another, as a replica set does to its pods.
	memory.searched = len(s.strays) == 0 && s.handovers.Empty()
	return nil
}
