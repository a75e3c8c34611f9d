// Package agenttest is a node for tests that cannot be root: a CRI server on a
// socket of its own, and enough of a kubelet to replace stopped containers and
// report them to a real API server.
package agenttest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/kube/readiness"
)

// Unstoppable is the image of a container that the runtime fails to stop.
const Unstoppable = "unstoppable"

const (
	runtimeName  = "testruntime"
	syncInterval = 100 * time.Millisecond
	// clockLag is how slow the node's clock is, which must not matter.
	clockLag = time.Hour
)

// Node runs the pods that are bound to it. Its containers are ready at once.
type Node struct {
	// Name is the node's name, and Socket is the path of its CRI socket.
	Name, Socket string

	tb     testing.TB
	server *grpc.Server

	mu        sync.Mutex
	instances []*instance
	calls     []string
	intercept func(ctx context.Context, call string) error
}

// instance is one run of a container.
type instance struct {
	uid              types.UID
	pod, name, image string
	restarts         int32
	started          metav1.Time
	exited           bool
}

func (i *instance) id() string { return fmt.Sprintf("%s-%s-%d", i.uid, i.name, i.restarts) }

// Start registers a node and serves it until the test ends.
func Start(tb testing.TB, api kubernetes.Interface, name string) *Node {
	tb.Helper()
	dir, err := os.MkdirTemp("", "cri") //nolint:usetesting // A test's own folder may be too long for a socket.
	if err == nil {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		_, err = api.CoreV1().Nodes().Create(tb.Context(), node, metav1.CreateOptions{})
	}
	if err != nil {
		tb.Fatal(err)
	}
	n := &Node{Name: name, Socket: filepath.Join(dir, "cri.sock"), tb: tb}
	n.StartRuntime()
	var kubelet sync.WaitGroup
	kubelet.Go(func() {
		for ctx := tb.Context(); ctx.Err() == nil; time.Sleep(syncInterval) {
			// The next round repeats whatever fails.
			list, err := api.CoreV1().Pods("").List(ctx, metav1.ListOptions{
				FieldSelector: "spec.nodeName=" + name, ResourceVersion: "0",
			})
			for i := 0; err == nil && i < len(list.Items); i++ {
				pod := n.sync(list.Items[i].DeepCopy())
				if !equality.Semantic.DeepEqual(pod.Status, list.Items[i].Status) {
					_, _ = api.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
				}
			}
		}
	})
	tb.Cleanup(func() {
		kubelet.Wait()
		n.StopRuntime()
		if err := os.RemoveAll(dir); err != nil {
			tb.Error(err)
		}
	})
	return n
}

// sync starts whatever is not running, and returns the pod with its new status.
func (n *Node) sync(pod *corev1.Pod) *corev1.Pod {
	n.mu.Lock()
	defer n.mu.Unlock()
	now := time.Now().Add(-clockLag).Truncate(time.Second)
	run := func(containers []corev1.Container) (statuses []corev1.ContainerStatus) {
		for _, c := range containers {
			var current *instance
			var count int32
			for _, i := range n.instances {
				if i.uid == pod.UID && i.name == c.Name {
					current, count = i, count+1
				}
			}
			if current == nil || current.exited {
				current = &instance{
					uid: pod.UID, pod: pod.Name, name: c.Name, image: c.Image, restarts: count,
					started: metav1.NewTime(now),
				}
				n.instances = append(n.instances, current)
			}
			statuses = append(statuses, corev1.ContainerStatus{
				Name: c.Name, Image: c.Image, Ready: true, RestartCount: current.restarts, ContainerID: runtimeName +
					"://" + current.id(),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: current.started}},
			})
		}
		return statuses
	}
	pod.Status.InitContainerStatuses = run(pod.Spec.InitContainers)
	pod.Status.ContainerStatuses = run(pod.Spec.Containers)
	pod.Status.Phase = corev1.PodRunning
	pod.Status.PodIP, pod.Status.PodIPs = "127.0.0.1", []corev1.PodIP{{IP: "127.0.0.1"}}

	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	if gate := pods.Condition(pod, readiness.Gate); gate != nil {
		ready.Status = gate.Status
	} else {
		// Open a new pod's gate, as its controller would.
		pod, _ = readiness.Remove(pod, readiness.Hold{}, now)
	}
	return readiness.Set(pod, ready, now)
}

// Calls returns the commands and stops that the runtime has carried out, as in
// "exec web/app#0 [sync]" and "stop web/app#0". The number is the restart count.
func (n *Node) Calls() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.calls)
}

// Intercept sets a function that runs before each exec and stop. If it returns an error, the call fails.
func (n *Node) Intercept(f func(ctx context.Context, call string) error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.intercept = f
}
