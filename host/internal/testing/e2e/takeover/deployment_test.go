package takeover

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/adopt"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
)

const webDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {
  selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`

func setImage(n *e2e.Namespace, workload client.Object, image string) {
	n.Helper()
	n.Patch(workload, fmt.Sprintf("[{op: replace, path: /spec/template/spec/containers/0/image, value: %q}]", image))
}

// awaitPods waits until there are so many pods, of which so many are ready and not terminating.
func awaitPods(n *e2e.Namespace, all, ready int) {
	n.Helper()
	n.Eventually(func() error {
		list := &corev1.PodList{}
		n.Must(n.API.List(n.Context(), list, client.InNamespace(n.NS)))
		if got := len(list.Items); got != all {
			return fmt.Errorf("there are %d pods, want %d", got, all)
		}
		isDown := func(pod corev1.Pod) bool { return !pods.IsReady(&pod) || pod.DeletionTimestamp != nil }
		if got := len(slices.DeleteFunc(list.Items, isDown)); got != ready {
			return fmt.Errorf("%d pods are ready, want %d", got, ready)
		}
		return nil
	})
}

// watchSamePods fails the test if a pod is ever added or deleted, until the result is called.
func watchSamePods(n *e2e.Namespace) (finish func()) {
	before := n.Pods()
	return n.WatchPods(func(now []*corev1.Pod) error {
		isSame := func(a *corev1.Pod, b corev1.Pod) bool { return a.UID == b.UID && a.DeletionTimestamp == nil }
		if !slices.EqualFunc(now, before, isSame) {
			return fmt.Errorf("a pod was added or deleted; there are %d, and were %d", len(now), len(before))
		}
		return nil
	})
}

// watchEndpoints puts the pods behind a Service, and fails the test if one of them ever is no ready endpoint of it,
// until the result is called. That deletes the Service.
func watchEndpoints(n *e2e.Namespace) (finish func()) {
	// An EndpointSlice cannot hold the pods' loopback addresses. Nothing connects to the ones that they get here.
	running := n.Pods()
	for i := range running {
		patch := fmt.Appendf(nil, `{"status": {"podIP": "192.0.2.%d", "podIPs": [{"ip": "192.0.2.%[1]d"}]}}`, i+1)
		n.Must(n.API.Status().Patch(n.Context(), &running[i], client.RawPatch(types.MergePatchType, patch)))
	}
	service := n.Create(`{apiVersion: v1, kind: Service, metadata: {name: web},
		spec: {selector: {app: web}, ports: [{port: 80}]}}`)
	check := func(slice *discoveryv1.EndpointSlice) error {
		isUnready := func(e discoveryv1.Endpoint) bool { return !*e.Conditions.Ready }
		if ready := len(slices.DeleteFunc(slice.Endpoints, isUnready)); ready != len(running) {
			return fmt.Errorf("the Service has %d ready endpoints, want %d", ready, len(running))
		}
		return nil
	}
	api := n.Client.DiscoveryV1().EndpointSlices(n.NS)
	var since string
	n.Eventually(func() error {
		list, err := api.List(n.Context(), metav1.ListOptions{})
		if n.Must(err); len(list.Items) != 1 {
			return fmt.Errorf("there are %d EndpointSlices", len(list.Items))
		}
		since = list.ResourceVersion
		return check(&list.Items[0])
	})
	watcher, err := api.Watch(n.Context(), metav1.ListOptions{ResourceVersion: since})
	n.Must(err)
	n.Cleanup(watcher.Stop)
	return func() {
		n.Helper()
		// The controller copies this label to the slice, which shows that it has caught up.
		n.Patch(service, "{metadata: {labels: {done: 'true'}}}")
		for event := range watcher.ResultChan() {
			slice, isSlice := event.Object.(*discoveryv1.EndpointSlice)
			if !isSlice || event.Type != watch.Modified {
				n.Fatalf("the watch on EndpointSlices got %s %v", event.Type, event.Object)
			}
			if n.Must(check(slice)); slice.Labels["done"] != "" {
				n.Must(n.API.Delete(n.Context(), service))
				return
			}
		}
		n.Fatal("the watch on EndpointSlices has ended")
	}
}

func webCloneSet(n *e2e.Namespace) *v1alpha1.CloneSet {
	n.Helper()
	set := &v1alpha1.CloneSet{}
	n.Must(n.API.Get(n.Context(), n.Key("web"), set))
	set.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(v1alpha1.KindCloneSet))
	return set
}

// goBack releases the pods of CloneSet web, and creates the backup's objects again.
func (m *move) goBack() {
	m.Helper()
	set := webCloneSet(m.Namespace)
	m.Must(m.API.Delete(m.Context(), set, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	m.Eventually(func() error {
		if m.API.Get(m.Context(), m.Key(set.Name), set) == nil {
			return fmt.Errorf("the CloneSet still has finalizers %v", set.Finalizers)
		}
		return nil
	})
	saved, err := os.ReadFile(m.Backup)
	m.Must(err)
	for document := range strings.SplitSeq(string(saved), "---\n") {
		m.Create(document)
	}
	m.Must(os.Remove(m.Backup))
}

func awaitDeployment(n *e2e.Namespace, replicas int32) {
	n.Helper()
	n.Eventually(func() error {
		d := &appsv1.Deployment{}
		n.Must(n.API.Get(n.Context(), n.Key("web"), d))
		if s := d.Status; s.ObservedGeneration != d.Generation || s.Replicas != replicas ||
			s.UpdatedReplicas != replicas || s.AvailableReplicas != replicas {
			return fmt.Errorf("the Deployment has status %+v", s)
		}
		return nil
	})
	awaitPods(n, int(replicas), int(replicas))
}

func TestAdoptMovesADeploymentWithoutLosingAnEndpoint(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	m := newMove(n, n.Create(strings.Replace(webDeployment, "web:1", "web:0", 1)).(*unstructured.Unstructured))
	awaitDeployment(n, 1)
	// The manifest has neither the replicas nor the annotation of kubectl rollout restart.
	n.Patch(m.old, `{spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: then}},
		spec: {containers: [{name: web, image: "web:1"}]}}}}`)
	awaitDeployment(n, 1)
	n.Patch(m.old, "{spec: {replicas: 12}}")
	awaitDeployment(n, 12)
	m.from(webDeployment)

	samePods, sameEndpoints := watchSamePods(n), watchEndpoints(n)
	m.finishOneWriteAtATime()
	m.goBack()
	awaitDeployment(n, 12)
	n.Create(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {maxReplicas: 20, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
	n.Must(m.run(m.API))
	sameEndpoints()
	samePods()

	set, autoscaler, left := webCloneSet(n), &autoscalingv2.HorizontalPodAutoscaler{}, &appsv1.ReplicaSetList{}
	n.Must(n.API.Get(t.Context(), n.Key("web"), autoscaler))
	if ref := autoscaler.Spec.ScaleTargetRef; ref.Kind != set.Kind || ref.APIVersion != set.APIVersion {
		t.Errorf("the autoscaler names %+v", ref)
	}
	if n.Must(n.API.List(t.Context(), left, client.InNamespace(n.NS))); len(left.Items) > 0 {
		t.Errorf("%d ReplicaSets are left", len(left.Items))
	}

	withinLimits := n.WatchPods(func(all []*corev1.Pod) error {
		all = slices.DeleteFunc(all, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
		count := len(all)
		if ready := len(slices.DeleteFunc(all, func(p *corev1.Pod) bool { return !pods.IsReady(p) })); ready < 9 ||
			count > 15 {
			return fmt.Errorf("%d of %d pods are ready, which is beyond the Deployment's 25%%", ready, count)
		}
		return nil
	})
	setImage(n, set, "web:2")
	awaitReady(n, set)
	awaitPods(n, 12, 12)
	withinLimits()
	wantImage(n, "web:2")
}

func wantImage(n *e2e.Namespace, image string) {
	n.Helper()
	for _, pod := range n.Pods() {
		if got := pod.Spec.Containers[0].Image; got != image {
			n.Errorf("pod %s runs %s, want %s", pod.Name, got, image)
		}
	}
}

func TestAdoptTakesADeploymentInMidRolloutOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	n := rig(t).Namespace(t)
	m := newMove(n, n.Create(webDeployment).(*unstructured.Unstructured))
	n.Patch(m.old, "{spec: {replicas: 2, strategy: {type: Recreate, rollingUpdate: null}}}")
	awaitDeployment(n, 2)
	m.wantRefusal(m.killedAfter(0), "is Recreate, which starts no new pod until")

	// The new pod fits no node, so the rollout stays where it is.
	serving := n.Identities()
	n.Patch(m.old, "{spec: {strategy: {type: RollingUpdate}, template: {spec: {nodeSelector: {zone: none}}}}}")
	awaitPods(n, 3, 2)
	m.wantRefusal(m.killedAfter(0), "let a rollout finish")

	m.AllowRestarts = true
	plan, err := adopt.Prepare(t.Context(), m.API, m.Request)
	n.Must(err)
	plan.Steps = plan.Steps[:len(plan.Steps)-1] // It will not become Ready.
	n.Must(plan.Run(t.Context(), func(string) {}))
	set := webCloneSet(n)
	n.Eventually(func() error {
		if s := webCloneSet(n).Status; s.Rollout == nil || s.UpdatedReplicas != 1 {
			return fmt.Errorf("the CloneSet has status %+v", s)
		}
		return nil
	})
	// An abort leads back to the template of the old ReplicaSet, even for a pod that is lost.
	n.Request(set, v1alpha1.VerbAbort)
	awaitPods(n, 2, 2)
	wantSamePods(n, serving)
	n.Must(n.API.Delete(t.Context(), &n.Pods()[0]))
	awaitPods(n, 2, 2)
	wantImage(n, "web:1")
}
