package statefulset

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"tack.dev/tack/host/internal/apierror"
	"tack.dev/tack/host/internal/expect"
	"tack.dev/tack/host/internal/inplace"
	"tack.dev/tack/host/internal/readiness"
)

// fields is a part of a strategic merge patch.
type fields = map[string]any

// writePod changes a pod in up to three requests. Conditions come first, so that
// it is unready before anything restarts, and resources last, so that a resize is
// on record before it is asked for.
//
// The patches name only what changes and need only the same UID. With a resource
// version they would often lose to the node's reports.
func writePod(ctx context.Context, w *expect.Writer, from, to *corev1.Pod) error {
	latest, err := readiness.Write(ctx, w, from, to)
	if err != nil {
		return err
	}
	sameInstance := func(a, b corev1.ContainerStatus) bool { return a.ContainerID == b.ContainerID }
	confirmed := latest != from && slices.EqualFunc(from.Status.ContainerStatuses, latest.Status.ContainerStatuses, sameInstance) &&
		slices.EqualFunc(from.Status.InitContainerStatuses, latest.Status.InitContainerStatuses, sameInstance)
	latest, err = patchPod(ctx, w, from, to, confirmed)
	if err != nil {
		return err
	}
	var resized []fields
	for i, c := range to.Spec.Containers {
		if !equality.Semantic.DeepEqual(from.Spec.Containers[i].Resources, c.Resources) {
			resized = append(resized, fields{"name": c.Name, "resources": c.Resources})
		}
	}
	if len(resized) == 0 {
		return nil
	}
	_, err = send(ctx, w, from, "resize", fields{}, fields{"containers": resized})
	// A server that cannot resize pods does not know the subresource.
	if !apierror.IsRefusal(err) {
		return err
	}
	noted, err := inplace.Refused(latest, err)
	if err == nil {
		_, err = patchPod(ctx, w, latest, noted, true)
	}
	return err
}

// patchPod writes labels, annotations, new finalizers and images.
//
// An update is done when the containers that it recorded are replaced, so they
// must be the present ones. Unless the server has just confirmed that, a new image
// does need the resource version.
func patchPod(ctx context.Context, w *expect.Writer, from, to *corev1.Pod, confirmed bool) (*corev1.Pod, error) {
	metadata := fields{}
	if diff := inplace.DiffMaps(from.Labels, to.Labels); len(diff) > 0 {
		metadata["labels"] = diff
	}
	if diff := inplace.DiffMaps(from.Annotations, to.Annotations); len(diff) > 0 {
		metadata["annotations"] = diff
	}
	if added := slices.DeleteFunc(slices.Clone(to.Finalizers), func(f string) bool { return slices.Contains(from.Finalizers, f) }); len(added) > 0 {
		metadata["finalizers"] = added
	}
	spec := fields{}
	addImages(spec, "initContainers", from.Spec.InitContainers, to.Spec.InitContainers)
	addImages(spec, "containers", from.Spec.Containers, to.Spec.Containers)
	if len(metadata)+len(spec) == 0 {
		return from, nil
	}
	if len(spec) > 0 && !confirmed {
		metadata["resourceVersion"] = from.ResourceVersion
	}
	return send(ctx, w, from, "", metadata, spec)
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

func send(ctx context.Context, w *expect.Writer, pod *corev1.Pod, subresource string, metadata, spec fields) (*corev1.Pod, error) {
	metadata["uid"] = pod.UID
	patch := fields{"metadata": metadata}
	if len(spec) > 0 {
		patch["spec"] = spec
	}
	return w.PatchPod(ctx, pod, subresource, patch)
}
