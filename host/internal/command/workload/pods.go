package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxOwnerDepth is how many controller references are followed from a pod to
// find its workload.
const maxOwnerDepth = 4

// IsPod reports whether the workload is a single pod.
func (w *Workload) IsPod() bool { return w.Object.GetKind() == "Pod" }

// Pods returns the workload's pods as they are now, and how many it should have.
func (w *Workload) Pods(ctx context.Context) (pods []*corev1.Pod, wanted int, err error) {
	if w.IsPod() {
		pod := &corev1.Pod{}
		return []*corev1.Pod{pod}, 1, w.api.Get(ctx, w.Key(), pod)
	}
	if err := w.refresh(ctx, w.api); err != nil {
		return nil, 0, err
	}
	return w.pods(ctx, w.api)
}

func (w *Workload) pods(ctx context.Context, from client.Reader) (pods []*corev1.Pod, wanted int, err error) {
	selector, err := w.selector()
	if err != nil {
		return nil, 0, err
	}
	list := &corev1.PodList{}
	err = from.List(ctx, list, client.InNamespace(w.Object.GetNamespace()),
		client.MatchingLabelsSelector{Selector: selector}, client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, 0, err
	}
	for i := range list.Items {
		// Selectors may overlap, so only ownership counts.
		if owned, err := w.owns(ctx, &list.Items[i], maxOwnerDepth); err != nil {
			return nil, 0, err
		} else if owned {
			pods = append(pods, &list.Items[i])
		}
	}
	if w.group != nil {
		return pods, w.group.replicas(), nil
	}
	for _, field := range [][]string{
		{"spec", "replicas"}, {"status", "desiredNumberScheduled"}, {"status", "desired"},
	} {
		if n, ok, _ := unstructured.NestedInt64(w.Object.Object, field...); ok {
			return pods, int(n), nil
		}
	}
	return pods, len(pods), nil
}

// selector matches the workload's pods.
func (w *Workload) selector() (labels.Selector, error) {
	if w.group != nil {
		return w.group.podSelector()
	}
	if key := w.Kind().NameLabel; key != "" {
		return labels.SelectorFromSet(labels.Set{key: w.Object.GetName()}), nil
	}
	var selector metav1.LabelSelector
	fields, ok, _ := unstructured.NestedMap(w.Object.Object, "spec", "selector")
	if !ok || runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, &selector, true) != nil {
		return nil, fmt.Errorf("%s is not a workload; name a pod, or something that controls pods", w)
	}
	return metav1.LabelSelectorAsSelector(&selector)
}

// owns reports whether the workload controls an object, directly or not. A group counts
// the pods of its sets as its own.
func (w *Workload) owns(ctx context.Context, object client.Object, depth int) (bool, error) {
	if w.group != nil {
		return w.group.setOf(object) != "", nil
	}
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil || depth == 0 {
		return false, nil
	}
	if owned, known := w.owned[ref.UID]; known {
		return owned, nil
	}
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: ref.APIVersion, Kind: ref.Kind}}
	err := w.api.Get(ctx, client.ObjectKey{Namespace: object.GetNamespace(), Name: ref.Name}, owner)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("finding the owner of %s: %w", object.GetName(), err)
	}
	owned := false
	if err == nil && owner.UID == ref.UID {
		owned, err = w.owns(ctx, owner, depth-1)
		if err != nil {
			return false, err
		}
	}
	w.owned[ref.UID] = owned
	return owned, nil
}
