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
	"tack.dev/tack/host/internal/kube/expect"
)

// search asks the API server for pods that lack the label that the caches need. Those are pods that another
// controller has left behind, and the workload's own pods if someone has removed the label. It skips the
// request if nothing suggests that there are new such pods, and it may return a time to wait.
func (r *reconciler) search(ctx context.Context, s *snapshot, memory *memory) (time.Duration, error) {
	vanished := memory.notePresent(s.pods)
	memory.searched = memory.searched && !vanished && s.eds.Status.ObservedGeneration == s.eds.Generation
	if memory.searched && memory.watchesDatadog {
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
		// If the pods went before the watch began, no event will report that, so requeue.
		return expect.Patience, err
	}
	// Search again after an adoption, because an adopted replica set can bring more pods with it.
	memory.searched = len(s.podsToAdopt) == 0 && s.ownershipChanges.Empty()
	return 0, nil
}

// notePresent makes present hold the pods that are alive, and reports whether it held a pod that is not among the
// pods any more.
func (m *memory) notePresent(pods []*corev1.Pod) (vanished bool) {
	if m.present == nil {
		m.present = make(sets.Set[types.UID], len(pods))
	}
	missing := len(m.present)
	for _, pod := range pods {
		known := m.present.Has(pod.UID)
		if known {
			missing--
		}
		if !isAlive(pod) {
			m.present.Delete(pod.UID)
		} else if !known {
			m.present.Insert(pod.UID)
		}
	}
	if missing == 0 {
		return false
	}
	m.present = nil
	m.notePresent(pods)
	return true
}

// uncachedPods selects the pods that have the workload's name but lack the label that the caches need.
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
	for _, pod := range list.Items {
		if runsForDatadog(&pod) {
			s.datadogPods = append(s.datadogPods, &pod)
		} else if isAlive(&pod) {
			s.claimPods(&pod)
		}
	}
	return nil
}
