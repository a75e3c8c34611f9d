package extendeddaemonset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/dryrun"
)

// podVerdict is a verdict that has yet to be recorded on its pod.
type podVerdict struct {
	pod *corev1.Pod
	verdict
}

// orphans returns the strays that have no controller.
func (s *snapshot) orphans() []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(s.strays), func(pod *corev1.Pod) bool { return controllerOf(pod) != "" })
}

// comparePods reaches a verdict on each orphan, and on each adopted pod whose setting has arrived.
// It reaches none while a dry run fails. failure carries that to the next reconcile.
func (s *snapshot) comparePods(ctx context.Context, writer client.Writer, failure *dryrun.Refusal) {
	if s.match == nil || s.refusal.Cause != "" || !s.handovers.Empty() {
		return
	}
	comparer, undecided := s.newPodComparer(writer), s.orphans()
	for _, pod := range s.pods {
		if s.keepsPendingResources(pod) && !s.awaitsSetting(pod, comparer.variantFor(s.ownerOf(pod), pod)) {
			undecided = append(undecided, pod)
		}
	}
	if len(undecided) == 0 {
		*failure = dryrun.Refusal{}
		return
	}
	*failure = failure.Renew(s.now, func() error {
		verdicts := make([]podVerdict, len(undecided))
		for i, pod := range undecided {
			v, err := comparer.verdictOn(ctx, pod)
			if err != nil {
				return err
			}
			verdicts[i] = podVerdict{pod, v}
		}
		s.verdicts = verdicts
		return nil
	})
	s.comparisonFailure = *failure
}
