package disruption

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/expect"
)

// An update in place, or a hook that marks a pod not ready, disrupts a pod without evicting it. So Tack does
// to the budget what an eviction would: in one write, guarded by the resource version, it lowers
// status.disruptionsAllowed and lists the pod in status.disruptedPods. Kubernetes then counts the pod as
// unhealthy until the pod is deleted or the entry expires. Tack releases the entry sooner, once the pod is
// back in service.

// reservationTTL is how long Kubernetes keeps an entry of status.disruptedPods.
const reservationTTL = 2 * time.Minute

// Reserve plans the reservation of an admitted pod that is to leave service without being deleted.
func (b *Budgets) Reserve(pod *corev1.Pod) {
	if pdb := b.admitted[pod.UID]; pdb != nil {
		pdb.reserve = append(pdb.reserve, pod)
	}
}

// planReleases plans the removal of entries that count a pod in service as disrupted. Those are Tack's own
// reservations, and the entries of evicted pods whose successors have the same name: Kubernetes keeps such an
// entry if the successor appears before it has noticed the deletion.
func (b *Budgets) planReleases(inService func(*corev1.Pod) bool) {
	for _, pdb := range b.all {
		if len(pdb.Status.DisruptedPods) == 0 {
			continue
		}
		for _, pod := range b.Pods {
			entry, listed := pdb.Status.DisruptedPods[pod.Name]
			if _, admitted := b.admitted[pod.UID]; !listed || admitted || !isHealthy(pod) || !inService(pod) {
				continue
			}
			ours := b.memory.reserved[pod.Name].Equal(entry.Time)
			inherited := (pdb.consulted || pdb.own) && !entry.After(pod.CreationTimestamp.Time)
			if ours || inherited {
				pdb.release = append(pdb.release, pod)
			}
		}
	}
}

// Prepare makes the reservations and releases. A pod whose reservation has failed must be left alone: see
// Reserved.
func (b *Budgets) Prepare(ctx context.Context, w *expect.Writer, live client.Reader) (err error) {
	for _, pdb := range b.all {
		if len(pdb.reserve)+len(pdb.release) == 0 {
			continue
		}
		if writeErr := b.writeEntries(ctx, w, live, pdb); writeErr != nil {
			pdb.reserveErr = fmt.Errorf("update the status of PodDisruptionBudget %s: %w", pdb.Name, writeErr)
			err = errors.Join(err, pdb.reserveErr)
		}
	}
	return err
}

func (b *Budgets) writeEntries(ctx context.Context, w *expect.Writer, live client.Reader, pdb *budget) error {
	next := pdb.DeepCopy()
	for _, pod := range pdb.release {
		// The entry could be that of an eviction which the cache of pods does not show yet.
		fresh := &corev1.Pod{}
		if err := live.Get(ctx, client.ObjectKeyFromObject(pod), fresh); err != nil {
			return err
		}
		if fresh.UID == pod.UID && isHealthy(fresh) {
			delete(next.Status.DisruptedPods, pod.Name)
		}
	}
	if len(pdb.reserve) == 0 && len(next.Status.DisruptedPods) == len(pdb.Status.DisruptedPods) {
		return nil
	}
	if next.Status.DisruptedPods == nil {
		next.Status.DisruptedPods = map[string]metav1.Time{}
	}
	now := b.now.Truncate(time.Second)
	for _, pod := range pdb.reserve {
		next.Status.DisruptionsAllowed--
		next.Status.DisruptedPods[pod.Name] = metav1.NewTime(now)
		b.memory.reserved[pod.Name] = now
	}
	err := w.PatchStatusUnchanged(ctx, pdb.PodDisruptionBudget, next)
	b.taken = b.taken || err == nil
	return err
}

// Reserved reports whether a pod may be changed: it needed no reservation, or Prepare has made it.
func (b *Budgets) Reserved(pod *corev1.Pod) bool {
	pdb := b.admitted[pod.UID]
	return pdb == nil || pdb.reserveErr == nil
}
