package daemonset

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/util/requeue"
	"tack.dev/tack/host/internal/util/text"
)

const (
	// noProgram is the command of a pre-pull container. An image may contain no program that is safe to run,
	// so the container is meant to fail to start. The kubelet's attempt proves that it has the image.
	noProgram = "/tack-pre-pull-runs-nothing"

	pullDeadline = 10 * time.Minute
	// pullRetryPeriod is how long errors from a registry are tolerated. The kubelet retries after 10 s.
	pullRetryPeriod = 30 * time.Second
	// jobTTL is when Kubernetes removes a finished Job whose result no manager has collected.
	jobTTL = 30 * time.Second
	// maxCauseBytes bounds what a pod's condition quotes from the kubelet.
	maxCauseBytes = 1 << 10
)

// The reasons that a kubelet gives for a container that is not running.
var (
	// reasonsAfterPull occur only once the kubelet has the image. They differ by runtime.
	reasonsAfterPull = []string{
		"StartError", "ContainerCannotRun", "RunContainerError", "CreateContainerError", "CreateContainerConfigError",
	}
	// transientPullErrors may go away on a retry, and permanentPullErrors will not.
	transientPullErrors = []string{"ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "ImageInspectError"}
	permanentPullErrors = []string{"InvalidImageName", "ErrImageNeverPull", "SignatureValidationFailed"}
)

func jobName(pod *corev1.Pod, hash string) string {
	return shorten("image-pre-pull-" + pod.Name + "-" + hash)
}

// shorten makes a name fit in a label value. A hash keeps different names different.
func shorten(name string) string {
	if len(name) <= validation.DNS1123LabelMaxLength {
		return name
	}
	digest := sha256.Sum256([]byte(name))
	suffix := fmt.Sprintf("-%x", digest[:5])
	return strings.TrimRight(name[:validation.DNS1123LabelMaxLength-len(suffix)], "-.") + suffix
}

// newJob returns a Job that pulls the template's images to a pod's node. The Job's pod meets the restricted
// Pod Security Standard, unless the template uses the host's network.
func newJob(ds *appsv1.DaemonSet, pod *corev1.Pod, hash string) *batchv1.Job {
	template := &ds.Spec.Template.Spec
	spec := corev1.PodSpec{
		NodeName:      pod.Spec.NodeName,
		Tolerations:   daemon.Tolerations(template),
		RestartPolicy: corev1.RestartPolicyNever,
		// The daemon may be what gives other pods a network.
		HostNetwork:      template.HostNetwork,
		RuntimeClassName: template.RuntimeClassName,
		ImagePullSecrets: template.ImagePullSecrets,
		// The service account may hold pull secrets too.
		ServiceAccountName:           template.ServiceAccountName,
		AutomountServiceAccountToken: new(false),
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: new(int64(65534)),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
	for i, c := range slices.Concat(template.InitContainers, template.Containers) {
		name := "prepull-" + c.Name
		if i < len(template.InitContainers) {
			name = "prepull-init-" + c.Name
		}
		// A container "init-x" and an init container "x" would share a name.
		for slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == shorten(name) }) {
			name += "-2"
		}
		policy := corev1.PullAlways
		if c.ImagePullPolicy == corev1.PullNever {
			policy = corev1.PullNever // The Job can only check that the node has the image.
		}
		spec.Containers = append(spec.Containers, corev1.Container{
			Name: shorten(name), Image: c.Image, ImagePullPolicy: policy, Command: []string{noProgram},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		})
	}

	labels := map[string]string{v1alpha1.LabelPrePull: string(ds.UID)}
	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: jobName(pod, hash), Labels: labels,
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: new(true)},
			},
		},
		Spec: batchv1.JobSpec{
			// The Job's pod is meant to fail, and the kubelet retries a pull by itself.
			BackoffLimit:            new(int32(0)),
			ActiveDeadlineSeconds:   new(int64(pullDeadline.Seconds())),
			TTLSecondsAfterFinished: new(int32(jobTTL.Seconds())),
			Template:                corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
		},
	}
}

// pullResult reports whether a pre-pull Job has finished and, if it failed, why. It requests a requeue for
// the deadlines that have not passed yet.
func pullResult(
	job metav1.Object, pullPods []*corev1.Pod, now time.Time, requeue *requeue.Time,
) (finished bool, failure string) {
	if slices.ContainsFunc(pullPods, hasPulled) {
		return true, ""
	}
	created := job.GetCreationTimestamp().Time
	overdue := requeue.Due(created.Add(pullDeadline), now)
	for _, pod := range pullPods {
		for _, c := range pod.Status.ContainerStatuses {
			waiting := c.State.Waiting
			if waiting == nil {
				continue
			}
			failed := slices.Contains(permanentPullErrors, waiting.Reason)
			if slices.Contains(transientPullErrors, waiting.Reason) {
				failed = requeue.Due(created.Add(pullRetryPeriod), now)
			}
			if failed {
				return true, text.Clean(c.Image+": "+waiting.Reason+": "+waiting.Message, maxCauseBytes)
			}
		}
		if pod.Status.Phase == corev1.PodFailed && !overdue {
			return true, text.Clean(strings.TrimSpace("pod "+pod.Name+" failed. "+pod.Status.Message), maxCauseBytes)
		}
	}
	if overdue {
		return true, fmt.Sprintf("it did not finish within %s; check that its pod is admitted and that the node is up",
			pullDeadline)
	}
	return false, ""
}

// hasPulled reports whether a pre-pull pod has succeeded, or the kubelet has tried to start all its
// containers.
func hasPulled(pod *corev1.Pod) bool {
	allTried := len(pod.Status.ContainerStatuses) > 0
	for _, c := range pod.Status.ContainerStatuses {
		tried := c.State.Waiting != nil && slices.Contains(reasonsAfterPull, c.State.Waiting.Reason) ||
			c.State.Terminated != nil && slices.Contains(reasonsAfterPull, c.State.Terminated.Reason)
		allTried = allTried && tried
	}
	return allTried || pod.Status.Phase == corev1.PodSucceeded
}
