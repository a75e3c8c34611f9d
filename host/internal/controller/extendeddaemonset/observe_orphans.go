package extendeddaemonset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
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

// comparisons is what comparePods leaves for the next reconcile.
type comparisons struct {
	// failure spaces the dry runs while they fail.
	failure dryrun.Refusal
	// ruledOut is the replica set that no pod with an unknown template runs.
	ruledOut types.UID
}

// comparePods reaches a verdict on each orphan, and on each adopted pod whose setting has arrived.
// It also compares the pods that matched no template with each new one, as that may be the fix
// for a mistake in the manifest. It reaches no verdict while a dry run fails.
func (s *snapshot) comparePods(ctx context.Context, writer client.Writer, last *comparisons) {
	if s.match == nil || s.refusal.Cause != "" || !s.handovers.Empty() {
		return
	}
	comparer, undecided := s.newPodComparer(writer), s.orphans()
	for _, pod := range s.pods {
		switch owner := s.ownerOf(pod); {
		case owner == nil || pod.DeletionTimestamp != nil:
		case last.ruledOut != s.match.UID && runsOtherTemplate(pod),
			s.keepsPendingResources(pod) && !s.awaitsSetting(pod, comparer.variantFor(owner, pod)):
			undecided = append(undecided, pod)
		}
	}
	if len(undecided) == 0 {
		last.failure = dryrun.Refusal{}
		return
	}
	last.failure = last.failure.Renew(s.now, func() error {
		var verdicts []podVerdict
		for _, pod := range undecided {
			v, err := comparer.verdictOn(ctx, pod)
			if err != nil {
				return err
			}
			if v.set != nil || controllerOf(pod) == "" {
				verdicts = append(verdicts, podVerdict{pod, v})
			}
		}
		s.verdicts = verdicts
		if len(verdicts) == 0 {
			last.ruledOut = s.match.UID
		}
		return nil
	})
	s.comparisonFailure = last.failure
}
