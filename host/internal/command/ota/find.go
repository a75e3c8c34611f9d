package ota

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/daemonset"
)

// Query selects pods. An empty field matches every pod.
type Query struct {
	Namespace, DaemonSet, Node string
	// Pod is ignored by List. Open needs either Pod, or both DaemonSet and Node.
	Pod string
}

// List describes the pods under OTA, by namespace, DaemonSet and node.
func List(ctx context.Context, api kubernetes.Interface, q Query) ([]Pod, error) {
	sets, err := findDaemonSets(ctx, api, q)
	if err != nil {
		return nil, err
	}
	list := []Pod{}
	for i := range sets {
		own, err := podsOf(ctx, api, &sets[i], q.Node)
		if err != nil {
			return nil, err
		}
		for j := range own {
			list = append(list, describe(&sets[i], &own[j]))
		}
	}
	slices.SortFunc(list, func(a, b Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.DaemonSet, b.DaemonSet),
			cmp.Compare(a.Node, b.Node), cmp.Compare(a.Name, b.Name))
	})
	return list, nil
}

func findDaemonSets(ctx context.Context, api kubernetes.Interface, q Query) ([]appsv1.DaemonSet, error) {
	if q.DaemonSet != "" {
		ds, err := getDaemonSet(ctx, api, q.Namespace, q.DaemonSet)
		if err != nil {
			return nil, err
		}
		return []appsv1.DaemonSet{*ds}, nil
	}
	all, err := api.AppsV1().DaemonSets(q.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all.Items, func(ds appsv1.DaemonSet) bool {
		return ds.DeletionTimestamp != nil || daemonset.CheckOTA(&ds) != nil
	}), nil
}

// getDaemonSet returns a DaemonSet that is under OTA and would replace a deleted pod.
func getDaemonSet(ctx context.Context, api kubernetes.Interface, namespace, name string) (*appsv1.DaemonSet, error) {
	ds, err := api.AppsV1().DaemonSets(namespace).Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return nil, fmt.Errorf("there is no DaemonSet %q in namespace %s", name, namespace)
	case err != nil:
		return nil, err
	case ds.DeletionTimestamp != nil:
		return nil, fmt.Errorf("DaemonSet %s is being deleted", name)
	}
	if err := daemonset.CheckOTA(ds); err != nil {
		return nil, fmt.Errorf("DaemonSet %s is not under OTA: %w", name, err)
	}
	return ds, nil
}

func podsOf(ctx context.Context, api kubernetes.Interface, ds *appsv1.DaemonSet, node string) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(ds.Spec.Selector)
	if err != nil {
		return nil, err
	}
	options := metav1.ListOptions{LabelSelector: selector.String()}
	if node != "" {
		options.FieldSelector = fields.OneTermEqualSelector("spec.nodeName", node).String()
	}
	list, err := api.CoreV1().Pods(ds.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, ds) }), nil
}

// find returns the pod that a request is about, and its DaemonSet. The DaemonSet is read last, so that a
// recent edit is not missed.
func find(ctx context.Context, api kubernetes.Interface, q Query) (*appsv1.DaemonSet, *corev1.Pod, error) {
	pod, err := findPod(ctx, api, q)
	if err != nil {
		return nil, nil, err
	}
	if node := daemon.NodeOf(pod); q.Node != "" && node != q.Node {
		return nil, nil, fmt.Errorf("pod %s is on node %q, not %q", pod.Name, node, q.Node)
	}
	owner := metav1.GetControllerOf(pod)
	if owner == nil || owner.Kind != v1alpha1.KindDaemonSet || owner.APIVersion != appsv1.SchemeGroupVersion.String() {
		return nil, nil, fmt.Errorf("pod %s does not belong to a DaemonSet, so OTA does not apply to it", pod.Name)
	}
	ds, err := getDaemonSet(ctx, api, pod.Namespace, owner.Name)
	if err == nil && ds.UID != owner.UID {
		err = fmt.Errorf("pod %s belongs to an earlier DaemonSet %s, which was deleted", pod.Name, ds.Name)
	}
	return ds, pod, err
}

func findPod(ctx context.Context, api kubernetes.Interface, q Query) (*corev1.Pod, error) {
	if q.Pod != "" {
		pod, err := api.CoreV1().Pods(q.Namespace).Get(ctx, q.Pod, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("there is no pod %q in namespace %s", q.Pod, q.Namespace)
		}
		return pod, err
	}
	ds, err := getDaemonSet(ctx, api, q.Namespace, q.DaemonSet)
	if err != nil {
		return nil, err
	}
	own, err := podsOf(ctx, api, ds, q.Node)
	if err != nil {
		return nil, err
	}
	if len(own) == 0 {
		return nil, fmt.Errorf("DaemonSet %s has no pod on node %q", ds.Name, q.Node)
	}
	// A terminating pod is returned only if it has no successor.
	i := slices.IndexFunc(own, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil })
	return &own[max(i, 0)], nil
}
