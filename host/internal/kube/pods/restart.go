package pods

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// LongRunning returns the spec and status of a container or native sidecar.
// Either is nil if the pod has none of that name.
func LongRunning(pod *corev1.Pod, name string) (*corev1.Container, *corev1.ContainerStatus) {
	named := func(c corev1.Container) bool { return c.Name == name }
	var spec *corev1.Container
	var statuses []corev1.ContainerStatus
	if i := slices.IndexFunc(pod.Spec.Containers, named); i >= 0 {
		spec, statuses = &pod.Spec.Containers[i], pod.Status.ContainerStatuses
	} else if i := slices.IndexFunc(pod.Spec.InitContainers, named); i >= 0 && IsSidecar(&pod.Spec.InitContainers[i]) {
		spec, statuses = &pod.Spec.InitContainers[i], pod.Status.InitContainerStatuses
	}
	if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == name }); i >= 0 {
		return spec, &statuses[i]
	}
	return spec, nil
}

// IsSidecar reports whether an init container is a native sidecar.
func IsSidecar(init *corev1.Container) bool {
	return ptr.Deref(init.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

// ErrNotRunning is wrapped by the errors of CheckRestartable that come from the pod's present state rather
// than from its spec.
var ErrNotRunning = errors.New("is not running")

// CheckRestartable returns nil if the kubelet is sure to restart a container that is stopped. Otherwise it
// says why the container must not be stopped.
func CheckRestartable(pod *corev1.Pod, name string) error {
	spec, status := LongRunning(pod, name)
	if spec == nil {
		return fmt.Errorf("pod %s has no container or native sidecar %q; it has %s", pod.Name, name,
			strings.Join(longRunningNames(pod), ", "))
	}
	policy := ptr.Deref(spec.RestartPolicy, corev1.ContainerRestartPolicy(pod.Spec.RestartPolicy))
	if policy != corev1.ContainerRestartPolicyAlways {
		return fmt.Errorf("container %s of pod %s has restartPolicy %s, so it might not come back; "+
			"delete the pod instead", name, pod.Name, policy)
	}
	// The exit code is not known in advance, so any such rule may match.
	if slices.ContainsFunc(spec.RestartPolicyRules, restartsAll) {
		return fmt.Errorf("container %s of pod %s has a RestartAllContainers rule, "+
			"so stopping it might restart the whole pod; delete the pod instead", name, pod.Name)
	}
	// The runtime knows a static pod by another UID, which appears only in an annotation that users can edit.
	if _, static := pod.Annotations[corev1.MirrorPodAnnotationKey]; static {
		return fmt.Errorf("pod %s is a static pod; restart it through its manifest on the node", pod.Name)
	}
	switch {
	case pod.DeletionTimestamp != nil:
		return fmt.Errorf("pod %s %w: it is being deleted", pod.Name, ErrNotRunning)
	case !IsActive(pod):
		return fmt.Errorf("pod %s %w: it has %s", pod.Name, ErrNotRunning, strings.ToLower(string(pod.Status.Phase)))
	case pod.Spec.NodeName == "":
		return fmt.Errorf("pod %s %w: it has no node yet", pod.Name, ErrNotRunning)
	case status == nil || status.ContainerID == "":
		return fmt.Errorf("container %s of pod %s %w: it has not started yet", name, pod.Name, ErrNotRunning)
	}
	if runtime, id, _ := strings.Cut(status.ContainerID, "://"); runtime == "" || id == "" {
		return fmt.Errorf("container %s of pod %s has ID %q, which is not of the form RUNTIME://ID", name, pod.Name,
			status.ContainerID)
	}
	return nil
}

func restartsAll(rule corev1.ContainerRestartRule) bool {
	return rule.Action == corev1.ContainerRestartRuleActionRestartAllContainers
}

func longRunningNames(pod *corev1.Pod) []string {
	var names []string
	for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if spec, _ := LongRunning(pod, c.Name); spec != nil {
			names = append(names, c.Name)
		}
	}
	return names
}

// GraceSeconds returns the override, else the pod's termination grace period,
// else Kubernetes' default.
func GraceSeconds(pod *corev1.Pod, override *int64) int64 {
	return ptr.Deref(override, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds,
		corev1.DefaultTerminationGracePeriodSeconds))
}

// AnnotationRequestedRestarts is the pod annotation that tells requested restarts from crashes. Its value is
// RequestedRestarts as JSON, and must stay readable by later releases.
const AnnotationRequestedRestarts = "apps.tack.dev/requested-restarts"

// RequestedRestarts maps a container's name to the restart counts that the container has reached, or is about
// to reach, because of a request. Recording the same count twice changes nothing.
type RequestedRestarts map[string][]int32

// Requested returns the pod's requested restarts. A damaged record counts as none.
func Requested(pod *corev1.Pod) RequestedRestarts {
	var requested RequestedRestarts
	text, ok := pod.Annotations[AnnotationRequestedRestarts]
	if !ok {
		return nil
	}
	if err := json.Unmarshal([]byte(text), &requested); err != nil {
		return nil
	}
	return requested
}
