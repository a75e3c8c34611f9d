package extendeddaemonset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/dryrun"
)

// comparisons is what comparePods leaves for the next reconcile.
type comparisons struct {
	// failure spaces the dry runs while they fail.
	failure dryrun.Refusal
	// ruledOut is the replica set that the pods with an unknown template were last compared with, without a match.
	ruledOut types.UID
}

// comparePods finds out what some pods run, and fills in identified. Those pods are:
//
//   - the orphans;
//   - adopted pods whose setting has arrived;
//   - adopted pods that matched no template, once for each new template, because that template may be the
//     fix for a mistake in the manifest.
//
// If any dry run fails, no pod is identified.
func (s *snapshot) comparePods(ctx context.Context, writer client.Writer, last *comparisons) {
	if s.specSet == nil || s.specRefusal.Cause != "" || !s.ownershipChanges.Empty() {
		return
	}
	unknown := slices.DeleteFunc(slices.Clone(s.podsToAdopt), func(pod *corev1.Pod) bool { return !isOrphan(pod) })
	for _, pod := range s.pods {
		origin := s.memos.originOf(pod)
		switch owner := s.replicaSetWithUID(origin.controller); {
		case owner == nil || !isAlive(pod):
		case last.ruledOut != s.specSet.UID && origin.template == hashOther,
			origin.resources == hashPending && s.keepsPendingResources(pod) && !s.awaitsSetting(pod, owner):
			unknown = append(unknown, pod)
		}
	}
	if len(unknown) == 0 {
		last.failure = dryrun.Refusal{}
		return
	}
	last.failure = last.failure.Renew(s.now, func() error {
		var identified []change
		comparer := s.newPodComparer(writer)
		for _, pod := range unknown {
			id, err := comparer.identify(ctx, pod)
			if err != nil {
				return err
			}
			if id.set != nil || isOrphan(pod) {
				identified = append(identified, change{pod, id.adopted(pod, s.specSet)})
			}
		}
		s.identified = identified
		if len(identified) == 0 {
			last.ruledOut = s.specSet.UID
		}
		return nil
	})
	s.comparisonFailure = last.failure
}
