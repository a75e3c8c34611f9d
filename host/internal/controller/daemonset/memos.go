package daemonset

import (
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/cached"
)

// memos remember what each reconcile of a rollout asks about every pod. The zero value remembers nothing.
type memos struct {
	progress  *daemon.ProgressMemo
	revisions *cached.Memo[corev1.Pod, revisionLabels]
	ota       *cached.Memo[corev1.Pod, []corev1.PodConditionType]
}

func (m memos) renew(size int) memos {
	return memos{m.progress.Renew(size), m.revisions.Renew(size), m.ota.Renew(size)}
}

// revisionLabels are the labels that say which template a pod has.
type revisionLabels struct{ hash, generation string }

func (m memos) revisionLabels(pod *corev1.Pod) revisionLabels {
	return m.revisions.Of(pod, func(pod *corev1.Pod) revisionLabels {
		return revisionLabels{hashOf(pod), pod.Labels[labelTemplateGeneration]}
	})
}
