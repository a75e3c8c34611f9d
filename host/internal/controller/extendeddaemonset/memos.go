package extendeddaemonset

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/cached"
	"tack.dev/tack/host/internal/kube/ownership"
)

// memos remember what each reconcile of a rollout asks about every pod. The zero value remembers nothing.
type memos struct {
	progress    *daemon.ProgressMemo
	origins     *cached.Memo[corev1.Pod, origin]
	claims      *cached.Memo[corev1.Pod, claim]
	controllers *cached.Memo[corev1.Pod, types.UID]
	canaries    *cached.Memo[corev1.Pod, bool]
}

func (m memos) renew(size int) memos {
	return memos{
		m.progress.Renew(size), m.origins.Renew(size), m.claims.Renew(size), m.controllers.Renew(size),
		m.canaries.Renew(size),
	}
}

// shares reports whether a cache hands out its own pods. Memos are of no use with a cache that lists copies.
func shares(cache client.Reader) bool {
	_, ok := cache.(cached.Sharer)
	return ok
}

func (m memos) controllerOf(pod *corev1.Pod) types.UID {
	return m.controllers.Of(pod, func(pod *corev1.Pod) types.UID { return controllerOf(pod) })
}

func (m memos) hasCanaryLabel(pod *corev1.Pod) bool { return m.canaries.Of(pod, hasCanaryLabel) }

// origin is a pod's controller, with the results of hashesOf.
type origin struct {
	controller          types.UID
	template, resources string
}

func (m memos) originOf(pod *corev1.Pod) origin {
	return m.origins.Of(pod, func(pod *corev1.Pod) origin {
		template, resources := hashesOf(pod)
		return origin{controllerOf(pod), template, resources}
	})
}

// claim is what decides whose a pod is.
type claim struct {
	controller types.UID
	workload   string
	managed    bool
}

func (m memos) claimOf(pod *corev1.Pod) claim {
	return m.claims.Of(pod, func(pod *corev1.Pod) claim {
		return claim{controllerOf(pod), pod.Labels[v1alpha1.LabelExtendedDaemonSet], ownership.IsManaged(pod)}
	})
}
