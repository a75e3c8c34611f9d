package dryrun

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/quota"
)

// Outcome is what a dry run shows of a pod that is not refused. At most one field is set.
type Outcome struct {
	// Admitted is the pod as admission has made it.
	Admitted *corev1.Pod
	// Exists says that it passed admission and the quotas, but its name is taken.
	Exists bool
	// Excess is the first quota that has no room for it beside the pods that exist.
	Excess *quota.Excess
}

// Pod is Create for a pod whose size matters. It overwrites the pod.
func Pod(ctx context.Context, writer client.Writer, pod *corev1.Pod) (Outcome, error) {
	err := writer.Create(ctx, pod, client.DryRunAll)
	if err == nil {
		return Outcome{Admitted: pod}, nil
	}
	return Outcome{Exists: apierrors.IsAlreadyExists(err), Excess: quota.ExcessIn(err)}, objection("pod", err)
}
