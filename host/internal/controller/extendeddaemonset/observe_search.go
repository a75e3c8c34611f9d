package extendeddaemonset

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/expect"
)

// search asks the API server for the pods that lack the label that the caches
// need: those that another controller has left behind, and any of its own that
// has vanished from the cache without being deleted. It may ask for a wait.
func (r *reconciler) search(ctx context.Context, s *snapshot, memory *memory) (time.Duration, error) {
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
	memory.present, memory.searched = present, known
	if known && memory.watchesDatadog {
		watched, changed, err := r.watchDatadog(ctx, s)
		if err != nil {
			return 0, err
		}
		s.datadogPods, memory.searched = watched, !changed
	}
	if memory.searched {
		return 0, nil
	}
	if err := s.listUncachedPods(ctx, r.Live); err != nil {
		return 0, err
	}
	memory.watchesDatadog = len(s.datadogPods) > 0
	if !memory.watchesDatadog {
		r.datadog.Stop(client.ObjectKeyFromObject(s.eds))
	} else if watched, _, err := r.watchDatadog(ctx, s); len(watched) == 0 || err != nil {
		// If they went before the watch began, no event will tell of that.
		return expect.Patience, err
	}
	// One find can lead to another, as a replica set does to its pods.
	memory.searched = len(s.strays) == 0 && s.handovers.Empty()
	return 0, nil
}

// uncachedPods selects the pods of its name that lack the label that the caches need.
func (s *snapshot) uncachedPods() string {
	return fmt.Sprintf("%s=%s,!%s", v1alpha1.LabelExtendedDaemonSet, s.eds.Name, v1alpha1.LabelManaged)
}

func (s *snapshot) listUncachedPods(ctx context.Context, live client.Reader) error {
	selector, err := labels.Parse(s.uncachedPods())
	if err != nil {
		return fmt.Errorf("select pods by the name: %w", err)
	}
	list := &corev1.PodList{}
	err = live.List(ctx, list, client.InNamespace(s.eds.Namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return fmt.Errorf("look for orphaned pods: %w", err)
	}
	s.datadogPods = nil
	for i := range list.Items {
		if pod := &list.Items[i]; runsForDatadog(pod) {
			s.datadogPods = append(s.datadogPods, pod)
		} else if pod.DeletionTimestamp == nil {
			s.sortOut([]*corev1.Pod{pod})
		}
	}
	return nil
}
