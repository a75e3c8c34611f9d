package kube

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	arithmetic "k8s.io/apiserver/pkg/quota/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/util/requeue"
)

// syncQuota counts what the pods of a quota's namespace use.
func (m *Models) syncQuota(q *corev1.ResourceQuota, _ *requeue.Time) {
	used := arithmetic.Subtract(q.Spec.Hard, q.Spec.Hard)
	for _, pod := range apiserver.List[*corev1.Pod](m.store) {
		if pod.Namespace == q.Namespace {
			used = arithmetic.Add(used, arithmetic.Mask(apiserver.Usage(pod), arithmetic.ResourceNames(q.Spec.Hard)))
		}
	}
	status := corev1.ResourceQuotaStatus{Hard: q.Spec.Hard, Used: used}
	if !equality.Semantic.DeepEqual(status, q.Status) {
		counted := *q
		counted.Status = status
		m.store.Put(ControllerManager, &counted)
	}
}

// recountQuotas queues the quotas, after QuotaDelay, if a pod's usage has
// changed.
func (m *Models) recountQuotas(change apiserver.Change) {
	was, _ := change.Old.(*corev1.Pod)
	is, _ := change.New.(*corev1.Pod)
	for _, q := range apiserver.List[*corev1.ResourceQuota](m.store) {
		if !arithmetic.Equals(apiserver.Usage(was), apiserver.Usage(is)) {
			m.loop.After(m.options.QuotaDelay, func() { m.quotas.Add(client.ObjectKeyFromObject(q)) })
		}
	}
}

// SetWebhook installs a webhook for all writes to pods except status writes, or
// removes it if review is nil. Kubernetes' controllers at once retry what the
// previous webhook refused.
func (m *Models) SetWebhook(review func(apiserver.Review) error) {
	m.store.Webhook = review
	m.queueWorkloads()
}
