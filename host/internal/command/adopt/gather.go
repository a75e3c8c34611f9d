package adopt

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
)

// maxWitnesses is how many pods a backup remembers.
const maxWitnesses = 50

// gather reads the objects that go with an old workload.
func (c cluster) gather(ctx context.Context, old object, pods []corev1.Pod) (b *backup, err error) {
	b = &backup{Workload: old}
	switch kindOf(old) {
	case deploymentKind:
		b.ReplicaSets, err = c.replicaSetsOf(ctx, old)
	case kruiseSet, kruiseClones:
		b.Revisions, err = c.list(ctx, revisionKind, controlledBy(old))
	case kruiseUnited:
		b.Sets, err = c.setsOf(ctx, old)
		if err == nil && len(b.Sets) > 0 {
			b.Revisions, err = c.list(ctx, revisionKind, controlledBy(b.Sets...))
		}
	case datadogDaemons:
		b.Settings, err = c.settingsOf(ctx, datadogSetting, old.GetName())
		if err == nil {
			b.ReplicaSets, err = c.replicaSetsOf(ctx, old)
		}
	}
	if err != nil {
		return nil, err
	}
	// A Deployment replaces its pods under new UIDs, also while the move is interrupted.
	if kindOf(old) == kruiseUnited {
		deployments, err := c.list(ctx, deploymentKind, controlledBy(old))
		if err != nil {
			return nil, err
		}
		for _, deployment := range deployments {
			b.Witnesses = append(b.Witnesses, deployment.GetUID())
		}
	}
	used := map[string]bool{}
	for _, pod := range pods[:min(len(pods), maxWitnesses)] {
		b.Witnesses = append(b.Witnesses, pod.UID)
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil {
				used[volume.PersistentVolumeClaim.ClaimName] = true
			}
		}
	}
	if len(used) == 0 {
		return b, nil
	}
	claims, err := c.list(ctx, claimKind, func(claim object) bool { return used[claim.GetName()] })
	for _, claim := range claims {
		b.Witnesses = append(b.Witnesses, claim.GetUID())
	}
	return b, err
}

func controlledBy(owners ...object) func(object) bool {
	return func(o object) bool {
		return slices.ContainsFunc(owners, func(owner object) bool { return metav1.IsControlledBy(o, owner) })
	}
}

// settingsOf returns an ExtendedDaemonSet's settings, oldest first, as age decides between two that overlap.
func (c cluster) settingsOf(ctx context.Context, k kind, name string) ([]object, error) {
	settings, err := c.list(ctx, k, func(o object) bool { return stringAt(o, "spec", "reference", "name") == name })
	slices.SortStableFunc(settings, func(a, b object) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	})
	return settings, err
}

// setsOf returns the subsets of a UnitedDeployment that are of OpenKruise's kinds.
func (c cluster) setsOf(ctx context.Context, united object) ([]object, error) {
	if has(united, "spec", "template", "cloneSetTemplate") {
		return c.list(ctx, kruiseClones, controlledBy(united))
	}
	return c.list(ctx, kruiseSet, controlledBy(united))
}

// replicaSetsOf returns the replica sets of a Deployment or an ExtendedDaemonSet, even once that is gone.
func (c cluster) replicaSetsOf(ctx context.Context, old object) ([]object, error) {
	if kindOf(old) == deploymentKind {
		return c.nativeReplicaSetsOf(ctx, old)
	}
	return c.list(ctx, datadogReplicaSet, nil, client.MatchingLabels{v1alpha1.LabelExtendedDaemonSet: old.GetName()})
}

// selectorOf returns the selector of a workload's pods.
func selectorOf(workload object) (labels.Selector, error) {
	if kindOf(workload) == datadogDaemons {
		return labels.SelectorFromSet(labels.Set{v1alpha1.LabelExtendedDaemonSet: workload.GetName()}), nil
	}
	fields, _, _ := unstructured.NestedMap(workload.Object, "spec", "selector")
	wanted := &metav1.LabelSelector{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, wanted); err != nil {
		return nil, fmt.Errorf("the selector of %s: %w", nameOf(workload), err)
	}
	selector, err := metav1.LabelSelectorAsSelector(wanted)
	if err != nil {
		return nil, fmt.Errorf("the selector of %s: %w", nameOf(workload), err)
	}
	return selector, nil
}

func (c cluster) podsOf(ctx context.Context, old object) ([]corev1.Pod, error) {
	selector, err := selectorOf(old)
	if err != nil {
		return nil, err
	}
	list := &corev1.PodList{}
	err = c.List(ctx, list, client.InNamespace(c.namespace), client.MatchingLabelsSelector{Selector: selector})
	if err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	return list.Items, nil
}
