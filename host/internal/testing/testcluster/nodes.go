package testcluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
)

// conflictBackoff retries for long enough to outlast the conflicts that a busy controller causes.
var conflictBackoff = wait.Backoff{Steps: 200, Duration: 5 * time.Millisecond, Jitter: 1}

// Node describes a simulated node. It has 1,000 CPUs and 4 TiB of memory.
type Node struct {
	Name string
	// Labels are added to the usual hostname, OS and architecture labels.
	Labels map[string]string
	Taints []corev1.Taint
	// Pods is how many pods fit. Zero means 10,000.
	Pods int
}

// AddNodes registers ready nodes, and returns once their kubelets run.
func (c *Cluster) AddNodes(ctx context.Context, nodes ...Node) error {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return c.startKubelets(ctx, names, func() error {
		creates, ctx := errgroup.WithContext(ctx)
		creates.SetLimit(16)
		for _, node := range nodes {
			creates.Go(func() error {
				if _, err := c.Client.CoreV1().Nodes().Create(ctx, node.object(), metav1.CreateOptions{}); err != nil {
					return fmt.Errorf("add node %q: %w", node.Name, err)
				}
				return nil
			})
		}
		return creates.Wait()
	})
}

// SetNodeReady takes a node down or brings it back. A node that is down has
// condition Ready=False and the not-ready taints, and its pods are unready. Its
// kubelet is stopped, so nothing starts there and deletions hang. Its pods are
// never evicted.
func (c *Cluster) SetNodeReady(ctx context.Context, name string, ready bool) error {
	if err := c.setNodeState(ctx, name, ready, ready); err != nil {
		return fmt.Errorf("set node %q to ready=%t: %w", name, ready, err)
	}
	return nil
}

// SetNodeUnhealthy makes a node report Ready=False with its kubelet alive, as when
// its network plugin is broken. It has the not-ready taints, but its pods still
// start, become ready and stop. SetNodeReady brings it back.
func (c *Cluster) SetNodeUnhealthy(ctx context.Context, name string) error {
	if err := c.setNodeState(ctx, name, false, true); err != nil {
		return fmt.Errorf("make node %q unhealthy: %w", name, err)
	}
	return nil
}

func (c *Cluster) setNodeState(ctx context.Context, name string, ready, kubelet bool) error {
	nodes := c.Client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	running := node.Labels[labelKubelet] != ""
	wasReady := slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
	if running == kubelet && wasReady == ready {
		return nil
	}
	update := func() error {
		return retry.RetryOnConflict(conflictBackoff, func() error {
			node, err := nodes.Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			node.Status.Conditions = append(
				slices.DeleteFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
					return condition.Type == corev1.NodeReady
				}), readyCondition(ready))
			node, err = nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
			if err != nil {
				return err
			}
			markNode(node, ready, kubelet)
			_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
			return err
		})
	}
	switch {
	case running == kubelet:
		return update()
	case kubelet:
		return c.startKubelets(ctx, []string{name}, update)
	}
	if err := update(); err != nil {
		return err
	}
	return c.updatePodsOn(ctx, []string{name}, markPodUnreachable)
}

// startKubelets calls handOver, which must give the nodes labelKubelet, and waits
// until kwok manages them.
func (c *Cluster) startKubelets(ctx context.Context, nodes []string, handOver func() error) error {
	if c.options.APIOnly {
		return handOver()
	}
	before, err := c.audit.kubeletStarts(nodes)
	if err != nil {
		return err
	}
	if err := handOver(); err != nil {
		return err
	}
	if err := c.Await(ctx, "the kubelets", func(context.Context) error {
		after, err := c.audit.kubeletStarts(nodes)
		for i := range after {
			if after[i] == before[i] {
				return fmt.Errorf("kwok does not manage node %q yet", nodes[i])
			}
		}
		return err
	}); err != nil {
		return err
	}
	// kwok's list can overtake its watch, and then it acts on an old copy of a
	// pod, fails, and forgets the pod. One more change makes kwok look at the pod again.
	message := "The kubelet started at " + time.Now().UTC().Format(time.RFC3339Nano) + "."
	return c.updatePodsOn(ctx, nodes, func(status *corev1.PodStatus) { status.Message = message })
}

func (c *Cluster) updatePodsOn(ctx context.Context, nodes []string, change func(*corev1.PodStatus)) error {
	selector := "spec.nodeName!="
	if len(nodes) == 1 {
		selector = "spec.nodeName=" + nodes[0]
	}
	list, err := c.Client.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return err
	}
	wanted := sets.New(nodes...)
	for i := range list.Items {
		listed := &list.Items[i]
		if !wanted.Has(listed.Spec.NodeName) {
			continue
		}
		pods := c.Client.CoreV1().Pods(listed.Namespace)
		err := retry.RetryOnConflict(conflictBackoff, func() error {
			pod, err := pods.Get(ctx, listed.Name, metav1.GetOptions{})
			if err != nil || pod.UID != listed.UID {
				return err
			}
			change(&pod.Status)
			_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			return err
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("update pod %s/%s: %w", listed.Namespace, listed.Name, err)
		}
	}
	return nil
}

func (n Node) object() *corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname:   n.Name,
		corev1.LabelOSStable:   "linux",
		corev1.LabelArchStable: "amd64",
		labelKubelet:           "running",
	}
	maps.Copy(labels, n.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("1000"),
		corev1.ResourceMemory: resource.MustParse("4Ti"),
		corev1.ResourcePods:   *resource.NewQuantity(int64(cmp.Or(n.Pods, 10000)), resource.DecimalSI),
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: n.Taints},
		Status: corev1.NodeStatus{
			Capacity:    capacity,
			Allocatable: capacity,
			Conditions:  []corev1.NodeCondition{readyCondition(true)},
			NodeInfo:    corev1.NodeSystemInfo{KubeletVersion: "simulated"},
		},
	}
}

func readyCondition(ready bool) corev1.NodeCondition {
	now := metav1.Now()
	condition := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady",
		LastHeartbeatTime: now, LastTransitionTime: now,
	}
	if !ready {
		condition.Status, condition.Reason = corev1.ConditionFalse, "KubeletNotReady"
	}
	return condition
}

// markNode starts or stops a node's kubelet, and taints the node as Kubernetes'
// node lifecycle controller would.
func markNode(node *corev1.Node, ready, kubelet bool) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeNotReady
	})
	delete(node.Labels, labelKubelet)
	if kubelet {
		metav1.SetMetaDataLabel(&node.ObjectMeta, labelKubelet, "running")
	}
	if ready {
		return
	}
	for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{
			Key: corev1.TaintNodeNotReady, Effect: effect, TimeAdded: new(metav1.Now()),
		})
	}
}

func markPodUnreachable(status *corev1.PodStatus) {
	status.Message = messageKubeletStopped
	for i := range status.Conditions {
		condition := &status.Conditions[i]
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			condition.Status, condition.LastTransitionTime = corev1.ConditionFalse, metav1.Now()
		}
	}
}
