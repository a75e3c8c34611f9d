package dryrun

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/quota"
)

// Outcome is the result of a pod's dry run that was not refused. At most one
// field is set.
type Outcome struct {
	// Admitted is the pod with the changes that admission made.
	Admitted *corev1.Pod
	// Exists means that the pod passed admission and the quotas, but its name
	// is taken.
	Exists bool
	// Excess is the first quota that has no room for the pod in addition to the
	// existing pods.
	Excess *quota.Excess
}

// Pod is like Create, but also returns what the dry run reveals of the pod's
// resource requests. It overwrites pod.
func Pod(ctx context.Context, writer client.Writer, pod *corev1.Pod) (Outcome, error) {
	err := writer.Create(ctx, pod, client.DryRunAll)
	if err == nil {
		return Outcome{Admitted: pod}, nil
	}
	return Outcome{Exists: apierrors.IsAlreadyExists(err), Excess: quota.ExcessIn(err)}, createError("pod", err)
}
