package chaos

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/ownership"
	"tack.dev/tack/host/internal/kube/pods"
)

// checker holds the workloads to their promises after every change to a pod.
// Nothing but Tack disturbs those pods, so whatever is down is Tack's doing.
type checker struct {
	// mu also guards the workloads' version and promoted.
	mu        sync.Mutex
	workloads []*workload
	pods      map[types.UID]*corev1.Pod
	history   []string
	failure   error
	// tripwire is called when fuse more pods have gone out of service.
	fuse     int
	tripwire func()
}

func (s *site) startChecker(all []*workload) *checker {
	c := &checker{workloads: all}
	var running sync.WaitGroup
	running.Go(func() {
		// A new API server cannot resume the last one's watch. The checker is back
		// long before the controllers, which wait a second or so.
		for ctx := s.Context(); ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			c.follow(ctx, s.Client.CoreV1().Pods(s.NS))
		}
	})
	s.Cleanup(running.Wait)
	return c
}

// follow lists and then watches, until either fails.
func (c *checker) follow(ctx context.Context, api corev1client.PodInterface) {
	list, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	c.reset(pointers(list.Items))
	watcher, err := api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return
		}
		c.see(pod, event.Type == watch.Deleted)
	}
}

func (c *checker) reset(all []*corev1.Pod) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pods = map[types.UID]*corev1.Pod{}
	for _, pod := range all {
		c.pods[pod.UID] = pod
	}
	c.history = append(c.history, "listed")
	c.check(nil)
}

func (c *checker) see(pod *corev1.Pod, gone bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	was := c.pods[pod.UID]
	if c.pods[pod.UID] = pod; gone {
		delete(c.pods, pod.UID)
	}
	deleted := gone || pod.DeletionTimestamp != nil
	c.history = append(c.history, fmt.Sprintf("%s %s on %s: %s, ready %t, deleted %t",
		time.Now().Format("15:04:05.000"), pod.Name, daemon.NodeOf(pod), pod.Spec.Containers[0].Image,
		pods.IsReady(pod), deleted))
	if deleted && was != nil && was.DeletionTimestamp == nil {
		c.check(pod)
	} else {
		c.check(nil)
	}
	if was != nil && isServing(was) && (gone || !isServing(pod)) {
		if c.fuse--; c.fuse == 0 {
			c.tripwire()
		}
	}
}

// check is told of the pod that has just been deleted, if one has.
func (c *checker) check(deleted *corev1.Pod) {
	all := slices.Collect(maps.Values(c.pods))
	for _, w := range c.workloads {
		own := slices.DeleteFunc(w.among(all), func(pod *corev1.Pod) bool { return w.isSurplus(pod, all) })
		err := w.check(own)
		if deleted != nil && len(w.among([]*corev1.Pod{deleted})) > 0 && (w.inPlace || w.isUpdated(deleted)) &&
			!w.isSurplus(deleted, all) {
			err = fmt.Errorf("pod %s was deleted for no reason", deleted.Name)
		}
		if err != nil && c.failure == nil {
			lines := slices.DeleteFunc(slices.Clone(c.history), func(line string) bool {
				return line != "listed" && !strings.Contains(line, " "+w.name()+"-")
			})
			c.failure = fmt.Errorf("%s: %w, after\n%s", w.name(), err,
				strings.Join(lines[max(len(lines)-25, 0):], "\n"))
		}
	}
}

// isSurplus reports whether a native DaemonSet's pod is on a node that has an older one. Kubernetes' controller
// creates such a pod if the API server dies before it confirms the first, and later deletes it.
func (w *workload) isSurplus(pod *corev1.Pod, all []*corev1.Pod) bool {
	return w.object.GetKind() == "DaemonSet" && slices.ContainsFunc(w.among(all), func(other *corev1.Pod) bool {
		sameNode := daemon.NodeOf(other) == daemon.NodeOf(pod)
		return sameNode && pods.IsActive(other) && ownership.OldestFirst(other, pod) < 0
	})
}

// check returns the promise that the workload's pods break, if any.
func (w *workload) check(own []*corev1.Pod) error {
	subsets := map[string][]*corev1.Pod{}
	taken := map[string]string{}
	for _, pod := range own {
		subset := pod.Labels[v1alpha1.LabelSubsetName]
		subsets[subset] = append(subsets[subset], pod)
		member := subset + pod.Name[strings.LastIndex(pod.Name, "-"):]
		if w.daemon {
			member = daemon.NodeOf(pod)
		}
		if other, ok := taken[member]; ok && pods.IsActive(pod) {
			return fmt.Errorf("%s has two pods, %s and %s", member, other, pod.Name)
		} else if pods.IsActive(pod) {
			taken[member] = pod.Name
		}
		for _, status := range pod.Status.ContainerStatuses {
			if int(status.RestartCount) > w.version {
				return fmt.Errorf("pod %s has restarted %d times in %d rollouts",
					pod.Name, status.RestartCount, w.version)
			}
		}
	}
	names := w.subsets
	if names == nil {
		names = []string{""}
	}
	for _, name := range names {
		if down := w.size - count(subsets[name], isServing); down > w.budget {
			return fmt.Errorf("%d pods are down, on a budget of %d", down, w.budget)
		}
		if active := count(subsets[name], pods.IsActive); active > w.size+w.surge {
			return fmt.Errorf("there are %d pods for %d members", active, w.size)
		}
	}
	if updated := count(own, w.isUpdated); w.inCanary() && updated > w.canary {
		return fmt.Errorf("%d pods are updated, in a canary of %d", updated, w.canary)
	}
	return nil
}

func (w *workload) inCanary() bool { return w.canary > 0 && w.version > 0 && !w.promoted }

// locked calls f while the checker stands still.
func (c *checker) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *checker) err() (err error) {
	c.locked(func() { err = c.failure })
	return err
}

func TestTheCheckerNoticesEachBrokenPromise(t *testing.T) {
	pod := func(name, node, image string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{"app": "agent"}},
			Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Image: image}}},
			Status: corev1.PodStatus{
				Phase:      corev1.PodRunning,
				Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			},
		}
	}
	old := func(i int) *corev1.Pod { return pod(fmt.Sprint("agent-", i), fmt.Sprint("n", i), "v0") }
	replace := func(c *checker, i int) *corev1.Pod {
		successor := pod(fmt.Sprint("agent-new", i), fmt.Sprint("n", i), "v1")
		c.see(old(i), true)
		c.see(successor, false)
		return successor
	}
	for want, misdeed := range map[string]func(*checker){
		"3 pods are down":      func(c *checker) { c.see(old(0), true); c.see(old(1), true); c.see(old(2), true) },
		"n0 has two pods":      func(c *checker) { c.see(pod("agent-twin", "n0", "v0"), false) },
		"9 pods for 8 members": func(c *checker) { c.see(old(fleet), false) },
		"in a canary of 1":     func(c *checker) { replace(c, 0); replace(c, 1) },
		"for no reason":        func(c *checker) { c.see(replace(c, 0), true) },
		"restarted 2 times": func(c *checker) {
			restarted := old(0)
			restarted.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 2}}
			c.see(restarted, false)
		},
	} {
		c := &checker{
			workloads: slices.DeleteFunc(workloads("", fleet), func(w *workload) bool { return w.canary == 0 }),
		}
		c.workloads[0].version = 1
		var all []*corev1.Pod
		for i := range fleet {
			all = append(all, old(i))
		}
		c.reset(all)
		if misdeed(c); c.err() == nil || !strings.Contains(c.err().Error(), want) {
			t.Errorf("got %v, want %q", c.err(), want)
		}
	}
}
