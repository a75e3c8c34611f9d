package e2e

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
)

// OneZoneAtATime returns a check for WatchPods: a daemon goes from one image to
// another in one zone at a time, with at most budget nodes down. It looks only at
// the nodes that have a zone in the map.
func OneZoneAtATime(zones map[string]int, from, to string, budget int) func([]*corev1.Pod) error {
	return func(all []*corev1.Pod) error {
		serving := make(map[string]string, len(all))
		for _, pod := range all {
			if pods.IsActive(pod) && pods.IsReady(pod) {
				serving[daemon.NodeOf(pod)] = pod.Spec.Containers[0].Image
			}
		}
		down, started, unfinished := 0, sets.New[int](), sets.New[int]()
		for node, zone := range zones {
			image := serving[node]
			if image == "" {
				down++
			}
			if image != from {
				started.Insert(zone)
			}
			if image != to {
				unfinished.Insert(zone)
			}
		}
		if open := started.Intersection(unfinished); down > budget || len(open) > 1 {
			return fmt.Errorf("%d nodes are down, with zones %v under way", down, sets.List(open))
		}
		return nil
	}
}
