package uniteddeployment

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"tack.dev/tack/host/internal/kube/cached"
	"tack.dev/tack/host/internal/kube/items"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// podFacts is what every reconcile of a rollout asks about every pod.
type podFacts struct {
	items.Progress
	subset, revision string
	controller       types.UID
	// deployment names the Deployment of the pod's ReplicaSet, if it has one. It comes from the ReplicaSet's
	// name, so that Tack need not cache ReplicaSets.
	deployment string
}

type podMemo = cached.Memo[corev1.Pod, *podFacts]

func factsOf(pod *corev1.Pod) *podFacts {
	f := &podFacts{Progress: items.ProgressOf(pod), subset: subsetOf(pod), revision: revisionOf(pod)}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		f.controller = owner.UID
		name, found := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		if found && owner.Kind == "ReplicaSet" {
			f.deployment = name
		}
	}
	return f
}

func (s *snapshot) setPods(all []*corev1.Pod) {
	s.pods, s.podsBySubset = all, make(map[string][]*corev1.Pod, len(s.subsets))
	for _, pod := range all {
		subset := s.reusable.pods.Of(pod, factsOf).subset
		s.podsBySubset[subset] = append(s.podsBySubset[subset], pod)
	}
}

// podsOf returns a workload's active pods, oldest first.
func (s *snapshot) podsOf(w workload) []*corev1.Pod {
	// The pods of an adopted workload may lack the subset's label.
	active := slices.DeleteFunc(slices.Concat(s.podsBySubset[subsetOf(w)], s.podsBySubset[""]),
		func(pod *corev1.Pod) bool { return !pods.IsActive(pod) || !w.owns(s.reusable.pods.Of(pod, factsOf)) })
	slices.SortFunc(active, ownership.OldestFirst)
	return active
}
