//go:build linux && realnode

package realnode_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// journaling returns a pod whose containers note in one file when they start and
// when they are told to stop, so that the order of events is their own account.
// Each is ready only after its first note, when it serves HTTP on its port.
func journaling(containers ...string) corev1.PodSpec {
	spec := corev1.PodSpec{Volumes: []corev1.Volume{{Name: "journal"}}}
	for i, name := range containers {
		port := int32(8080 + i)
		spec.Containers = append(spec.Containers, corev1.Container{
			Name:  name,
			Image: node.Registry.Reference("app:v1"),
			Command: []string{"sh", "-c", fmt.Sprintf(`trap 'echo stop %[1]s >>/journal/events; exit 0' TERM
				echo start %[1]s >>/journal/events
				httpd -f -vv -p %[2]d 2>>/journal/requests & wait`, name, port)},
			Ports:        []corev1.ContainerPort{{Name: name, ContainerPort: port}},
			VolumeMounts: []corev1.VolumeMount{{Name: "journal", MountPath: "/journal"}},
			ReadinessProbe: &corev1.Probe{
				ProbeHandler:  corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}},
				PeriodSeconds: 1, TimeoutSeconds: 10,
			},
		})
	}
	return spec
}

func (f fixture) createPod(name string, spec corev1.PodSpec) {
	f.Helper()
	f.Must(f.API.Create(f.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: f.NS, Name: name},
		Spec:       spec,
	}))
}

// startPod creates a pod and returns it once it is ready.
func (f fixture) startPod(name string, spec corev1.PodSpec) *corev1.Pod {
	f.Helper()
	f.createPod(name, spec)
	return f.awaitPod(name, ready)
}

// journal returns the lines of "events" or "requests".
func (f fixture) journal(pod *corev1.Pod, file string) []string {
	f.Helper()
	content, err := os.ReadFile(filepath.Join("/var/lib/kubelet/pods", string(pod.UID),
		"volumes/kubernetes.io~empty-dir/journal", file))
	f.Must(err)
	return strings.Split(strings.TrimSpace(string(content)), "\n")
}

// expectEvents fails the test unless just these followed the containers' first starts.
func (f fixture) expectEvents(pod *corev1.Pod, want ...string) {
	f.Helper()
	if got := f.journal(pod, "events")[len(statuses(pod)):]; !slices.Equal(got, want) {
		f.Errorf("the containers of %s noted %q, want %q", pod.Name, got, want)
	}
}
