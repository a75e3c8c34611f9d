// Package adoption decides whether a running pod was made from a template, by looking at the
// pod itself. Controllers need that for a pod whose revision is gone, or whose hash another
// controller computed.
//
// A pod has more in it than its template: the API server's defaults, and whatever admission
// and its controller added. A dry run of the template shows which parts those are.
package adoption

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/internal/kube/apierror"
	"tack.dev/tack/host/internal/kube/dryrun"
)

// Sample is what the API server makes of a template's pod. One sample serves all the pods that
// differ only in their identity, such as their name, claims and node.
type Sample struct {
	admitted *corev1.Pod
	// withoutAdmission, if set, says why the sample has only the API server's defaults.
	withoutAdmission string
}

// NewSample makes a dry run of a pod as its controller would create it, under a name of its own.
// It is no check of the pod, and fails only if the API server gives no answer or the spec is invalid.
func NewSample(ctx context.Context, writer client.Writer, pod *corev1.Pod) (*Sample, error) {
	probe := pod.DeepCopy()
	probe.Name, probe.GenerateName = sampleName, ""
	outcome, err := dryrun.Pod(ctx, writer, probe.DeepCopy())
	switch {
	case err != nil && !apierror.IsRefusal(err):
		return nil, err
	case outcome.Admitted != nil:
		return &Sample{admitted: outcome.Admitted}, nil
	}
	// A full quota answers without the pod, and so does a policy that dislikes its name. A
	// PodTemplate still shows the defaults.
	why := fmt.Sprint(err)
	if outcome.Excess != nil {
		why = "ResourceQuota " + outcome.Excess.Quota + " has no room for it; allow one more pod for a while"
	}
	template := &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: sampleName + "-"},
		Template:   corev1.PodTemplateSpec{Spec: probe.Spec},
	}
	if err := writer.Create(ctx, template, client.DryRunAll); err != nil {
		return nil, fmt.Errorf("ask the API server for a pod template's defaults: %w", err)
	}
	probe.Spec = template.Template.Spec
	return &Sample{admitted: probe, withoutAdmission: why}, nil
}

// sampleName is fixed, so that a refusal reads the same at each try.
const sampleName = "tack-dry-run"

// Restart is a running pod that a workload would not leave as it is if it adopted it.
type Restart struct {
	Pod string
	// Reason completes the sentence "The pod would restart because ...".
	Reason string
	// Held, if set, says what keeps the pod running for now, such as "the partition".
	Held string
}
