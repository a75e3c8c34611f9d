package daemon

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/host/internal/kube/podtemplate"
	"tack.dev/tack/host/internal/util/requeue"
)

// NodeOf returns the node that a pod runs on or is pinned to, or "" if neither.
func NodeOf(pod *corev1.Pod) string {
	if pod.Spec.NodeName != "" {
		return pod.Spec.NodeName
	}
	required := requiredAffinity(&pod.Spec)
	if required == nil {
		return ""
	}
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn &&
				len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// Pin lets the scheduler put a pod on one node only.
func Pin(spec *corev1.PodSpec, node string) {
	terms := podtemplate.RequiredTerms(spec)
	for i := range terms {
		// The pin goes first, where NodeOf looks.
		term := &terms[i]
		term.MatchFields = slices.Insert(term.MatchFields, 0, corev1.NodeSelectorRequirement{
			Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node},
		})
	}
}

// ByNode groups pods by NodeOf. Each node's pods are sorted so that the best pod to keep comes first:
//
//  1. not terminating;
//  2. scheduled;
//  3. oldest;
//  4. by name.
func ByNode(all []*corev1.Pod) map[string][]*corev1.Pod {
	groups := make(map[string][]*corev1.Pod, len(all))
	for i, pod := range all {
		node := NodeOf(pod)
		if group, ok := groups[node]; ok {
			at, _ := slices.BinarySearchFunc(group, pod, compareForKeeping)
			groups[node] = slices.Insert(group, at, pod)
		} else {
			// Nearly every node has one pod, and reusing the input avoids an allocation for it. The capacity
			// of 1 makes a later Insert copy the slice, so the input is never modified.
			groups[node] = all[i : i+1 : i+1]
		}
	}
	return groups
}

func compareForKeeping(a, b *corev1.Pod) int {
	return cmp.Or(
		falseFirst(a.DeletionTimestamp != nil, b.DeletionTimestamp != nil),
		falseFirst(a.Spec.NodeName == "", b.Spec.NodeName == ""),
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(a.Name, b.Name),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// unscheduledLimit is how long a pod may wait for the scheduler before it is stuck.
const unscheduledLimit = 10 * time.Minute

// IsStuck reports whether a pod has been unscheduled for over ten minutes, or still exists a whole grace
// period after it should have gone. If the pod may become stuck later, IsStuck requests a requeue for then.
func IsStuck(pod *corev1.Pod, now time.Time, requeue *requeue.Time) bool {
	var limit time.Time
	switch {
	case pod.DeletionTimestamp != nil:
		limit = pod.DeletionTimestamp.Time
		if grace := pod.DeletionGracePeriodSeconds; grace != nil {
			limit = limit.Add(time.Duration(*grace) * time.Second)
		}
	case pod.Spec.NodeName == "":
		limit = pod.CreationTimestamp.Add(unscheduledLimit)
	default:
		return false
	}
	// Stored times are truncated to the second.
	return requeue.Due(limit.Add(time.Second), now)
}

// Baseline chooses the stable revision for a daemon that Tack first sees in the middle of an update. That is
// the most common revision among the pods that are not on the latest one, or "" if there are no such pods.
// The second result, for rollout.Spec.Left, reports whether all pods have left a revision.
func Baseline(all []*corev1.Pod, revisionOf func(*corev1.Pod) string, latest string) (string, func(string) bool) {
	counts, commonest := map[string]int{}, ""
	for _, pod := range all {
		revision := revisionOf(pod)
		counts[revision]++
		if revision != latest && counts[revision] > counts[commonest] {
			commonest = revision
		}
	}
	return commonest, func(revision string) bool { return len(all) > 0 && counts[revision] == 0 }
}

// CountEmpty counts the members that have no pod.
func CountEmpty(members []Member) (count int) {
	for i := range members {
		if len(members[i].Pods) == 0 {
			count++
		}
	}
	return count
}
