package podset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/dryrun"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/kube/inplace"
	"tack.dev/tack/host/internal/kube/readiness"
)

// fields is a part of a strategic merge patch.
type fields = map[string]any

// sender sends a patch to a pod or its subresource, and returns the pod as the server then has it.
type sender func(ctx context.Context, pod *corev1.Pod, subresource string, patch fields) (*corev1.Pod, error)

// writePod changes a pod in up to three requests. Conditions come first, so that the pod is unready before any
// container restarts. Resources come last, so that a resize is recorded on the pod before it is requested.
//
// The patches name only what changes, and require only that the UID is the same. If they required the resource
// version, they would often conflict with the kubelet's status updates.
func writePod(ctx context.Context, w *expect.Writer, from, to *corev1.Pod) error {
	latest, err := readiness.Write(ctx, w, from, to)
	if err != nil {
		return err
	}
	sameInstance := func(a, b corev1.ContainerStatus) bool { return a.ContainerID == b.ContainerID }
	confirmed := latest != from &&
		slices.EqualFunc(from.Status.ContainerStatuses, latest.Status.ContainerStatuses, sameInstance) &&
		slices.EqualFunc(from.Status.InitContainerStatuses, latest.Status.InitContainerStatuses, sameInstance)
	if err := patchPod(ctx, w.PatchPod, from, to, confirmed); err != nil {
		return err
	}
	return resizePod(ctx, w.PatchPod, from, to)
}

// dryRunPod has the API server check what writePod would send after the conditions.
func dryRunPod(ctx context.Context, c client.Client, from, to *corev1.Pod) error {
	send := func(ctx context.Context, pod *corev1.Pod, subresource string, patch fields) (*corev1.Pod, error) {
		options := &client.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		return expect.SendPodPatch(ctx, c, pod, subresource, patch, options)
	}
	err := patchPod(ctx, send, from, to, true)
	if expect.IsGone(err) {
		return nil // The real write will fail in the same way, and the next reconcile will see why.
	}
	if err != nil {
		return dryrun.Describe("update", err)
	}
	return dryrun.Describe("resize", resizePod(ctx, send, from, to))
}

// patchPod writes labels, annotations, new finalizers and images.
//
// An in-place update is done once the containers that it recorded have been replaced, so the record must name
// the current containers. If the API server has just shown that it does, confirmed is true. Otherwise a patch
// that changes an image requires the resource version.
func patchPod(ctx context.Context, send sender, from, to *corev1.Pod, confirmed bool) error {
	metadata := fields{}
	if diff := inplace.DiffMaps(from.Labels, to.Labels); len(diff) > 0 {
		metadata["labels"] = diff
	}
	if diff := inplace.DiffMaps(from.Annotations, to.Annotations); len(diff) > 0 {
		metadata["annotations"] = diff
	}
	had := func(finalizer string) bool { return slices.Contains(from.Finalizers, finalizer) }
	if added := slices.DeleteFunc(slices.Clone(to.Finalizers), had); len(added) > 0 {
		metadata["finalizers"] = added
	}
	spec := fields{}
	addImages(spec, "initContainers", from.Spec.InitContainers, to.Spec.InitContainers)
	addImages(spec, "containers", from.Spec.Containers, to.Spec.Containers)
	if len(metadata)+len(spec) == 0 {
		return nil
	}
	metadata["uid"] = from.UID
	patch := fields{"metadata": metadata}
	if len(spec) > 0 {
		patch["spec"] = spec
		if !confirmed {
			metadata["resourceVersion"] = from.ResourceVersion
		}
	}
	_, err := send(ctx, from, "", patch)
	return err
}

// addImages adds the images that differ to one list of a patch's spec.
func addImages(spec fields, list string, from, to []corev1.Container) {
	var changed []fields
	for i, c := range to {
		if from[i].Image != c.Image {
			changed = append(changed, fields{"name": c.Name, "image": c.Image})
			spec[list] = changed
		}
	}
}

// resizePod writes the containers' resources, if they differ.
func resizePod(ctx context.Context, send sender, from, to *corev1.Pod) error {
	containers := resizes(from, to)
	if len(containers) == 0 {
		return nil
	}
	patch := fields{"metadata": fields{"uid": from.UID}, "spec": fields{"containers": containers}}
	switch resized, err := send(ctx, from, "resize", patch); {
	case apierrors.IsNotFound(err):
		return apierrors.NewBadRequest("it serves no pods/resize, which is on by default from Kubernetes 1.33")
	case err != nil:
		return err
	case len(resized.Spec.Containers) == len(from.Spec.Containers) && len(resizes(from, resized)) == 0:
		return apierrors.NewBadRequest("a webhook puts the old resources back")
	}
	return nil
}

// resizes lists, in the form of a patch, the containers whose resources differ between two versions of a pod.
func resizes(from, to *corev1.Pod) (containers []fields) {
	for i, c := range to.Spec.Containers {
		if !equality.Semantic.DeepEqual(from.Spec.Containers[i].Resources, c.Resources) {
			containers = append(containers, fields{"name": c.Name, "resources": c.Resources})
		}
	}
	return containers
}
