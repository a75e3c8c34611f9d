package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/internal/kube/pods"
)

// pod is what the demo shows and checks of a pod.
type pod struct {
	name, resourceVersion string
	created               int64
	// row is the part of the workload that the pod belongs to, such as a subset.
	row string
	// version is the tag of its first container's image.
	version            string
	ready, terminating bool
}

func podOf(object *corev1.Pod, rowLabel string) pod {
	image := object.Spec.Containers[0].Image
	return pod{
		name:            object.Name,
		resourceVersion: object.ResourceVersion,
		created:         object.CreationTimestamp.Unix(),
		row:             object.Labels[rowLabel],
		version:         image[strings.LastIndex(image, ":")+1:],
		terminating:     object.DeletionTimestamp != nil,
		ready:           pods.IsReady(object),
	}
}

// snapshot is a workload's pods at one moment, by row, version, age and name.
// It is never modified.
type snapshot []pod

func snapshotOf(list *corev1.PodList, rowLabel string) snapshot {
	var s snapshot
	for i := range list.Items {
		s = s.with(podOf(&list.Items[i], rowLabel))
	}
	return s
}

func (s snapshot) with(p pod) snapshot {
	return slices.SortedFunc(slices.Values(append(slices.Clip(s), p)), func(a, b pod) int {
		return cmp.Or(
			cmp.Compare(a.row, b.row),
			cmp.Compare(a.version, b.version),
			cmp.Compare(a.created, b.created),
			cmp.Compare(a.name, b.name),
		)
	})
}

func (s snapshot) without(name string) snapshot {
	return slices.DeleteFunc(slices.Clone(s), func(p pod) bool { return p.name == name })
}

func (s snapshot) rows() map[string][]pod {
	rows := map[string][]pod{}
	for _, p := range s {
		rows[p.row] = append(rows[p.row], p)
	}
	return rows
}

func (s snapshot) sizes() map[string]int {
	sizes := map[string]int{}
	for _, p := range s {
		sizes[p.row]++
	}
	return sizes
}

// settledOn reports whether there are exactly replicas pods, all ready on a version.
func (s snapshot) settledOn(version string, replicas int) bool {
	onOtherVersion := func(p pod) bool { return p.version != version }
	return len(s) == replicas && s.allReady() && !slices.ContainsFunc(s, onOtherVersion)
}

func (s snapshot) allReady() bool {
	return !slices.ContainsFunc(s, func(p pod) bool { return !p.ready || p.terminating })
}

// neverTouched returns the pods that are unchanged throughout the history.
func neverTouched(history []snapshot) snapshot {
	spared := slices.Clone(history[0])
	for _, pods := range history {
		spared = slices.DeleteFunc(spared, func(p pod) bool { return !slices.Contains(pods, p) })
	}
	return spared
}

// rolledInTurn returns the order in which rows began to change, or an error if
// two were ever in flux at once. A row is in flux unless it has as many pods as
// at first, all ready and on one version. Terminating pods do not count.
func rolledInTurn(history []snapshot) ([]string, error) {
	sizes := history[0].sizes()
	var order []string
	for _, pods := range history {
		rows := pods.rows()
		var inFlux []string
		for _, name := range slices.Sorted(maps.Keys(sizes)) {
			row := snapshot(slices.DeleteFunc(rows[name], func(p pod) bool { return p.terminating }))
			if len(row) == 0 || !row.settledOn(row[0].version, sizes[name]) {
				inFlux = append(inFlux, name)
			}
		}
		if len(inFlux) > 1 {
			return nil, fmt.Errorf("%s were changing at the same time", strings.Join(inFlux, " and "))
		}
		if len(inFlux) == 1 && !slices.Contains(order, inFlux[0]) {
			order = append(order, inFlux[0])
		}
	}
	return order, nil
}

// untouched returns an error if any pod was created, written or deleted.
func untouched(history []snapshot) error {
	for _, later := range history[1:] {
		for _, p := range slices.Concat(history[0], later) {
			if !slices.Contains(history[0], p) || !slices.Contains(later, p) {
				return fmt.Errorf("pod %s was touched", p.name)
			}
		}
	}
	return nil
}
