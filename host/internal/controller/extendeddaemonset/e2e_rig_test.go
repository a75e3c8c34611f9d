package extendeddaemonset_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var (
	options = e2e.Options{
		Manager: manager.Options{Controllers: []string{"eds"}},
		Cluster: testcluster.Options{Controllers: []string{"disruption-controller"}},
	}
	rig, stopRig = e2e.Shared(options)
)

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// agent is one ExtendedDaemonSet in a namespace, and on a pool of nodes, of its own.
type agent struct {
	*e2e.Namespace
	pool string
	// size counts the nodes that have ever joined. Node i is in zone i mod 3.
	size int
	eds  client.Object
}

// newAgent returns one that has its nodes, and is not deployed yet.
func newAgent(t *testing.T, r *e2e.Rig, nodes int) *agent {
	a := &agent{Namespace: r.Namespace(t)}
	a.pool = a.NS
	a.addNodes(nodes)
	return a
}

// deploy returns one that is ready on v1.
func deploy(t *testing.T, nodes int, strategy string) *agent {
	t.Parallel()
	a := newAgent(t, rig(t), nodes)
	a.create(strategy)
	a.awaitReady()
	return a
}

func (a *agent) node(i int) string { return fmt.Sprintf("%s-%03d", a.pool, i) }

func (a *agent) addNodes(count int) {
	a.Helper()
	var nodes []testcluster.Node
	for range count {
		nodes = append(nodes, testcluster.Node{Name: a.node(a.size), Labels: map[string]string{
			"pool": a.pool, "number": fmt.Sprint(a.size), corev1.LabelTopologyZone: fmt.Sprint("zone-", a.size%3),
		}})
		a.size++
	}
	a.Must(a.AddNodes(a.Context(), nodes...))
}

func (a *agent) patchNode(i int, patch string) {
	a.Helper()
	a.Patch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: a.node(i)}}, patch)
}

// create takes the fields of strategy and further ones of metadata, as YAML.
func (a *agent) create(strategy string, metadata ...string) {
	a.Helper()
	a.eds = a.Create(fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: agent, %s}
spec:
  selector: {matchLabels: {pool: %s}}
  strategy: {%s}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: agent, image: "agent:v1"}]}`, strings.Join(metadata, ", "), a.pool, strategy))
}

func (a *agent) setContainer(field, value string) {
	a.Helper()
	a.Patch(a.eds, fmt.Sprintf(`[{op: add, path: /spec/template/spec/containers/0/%s, value: %s}]`, field, value))
}

func (a *agent) setImage(tag string) {
	a.Helper()
	a.setContainer("image", `"agent:`+tag+`"`)
}

func (a *agent) annotate(key, value string) {
	a.Helper()
	a.Patch(a.eds, fmt.Sprintf(`{metadata: {annotations: {%s: %q}}}`, key, value))
}

type status = v1alpha1.ExtendedDaemonSetStatus

// await waits until the status of the latest generation passes a check.
func (a *agent) await(what string, check func(*status) bool) *status {
	a.Helper()
	var eds *v1alpha1.ExtendedDaemonSet
	a.Eventually(func() error {
		eds = &v1alpha1.ExtendedDaemonSet{}
		a.Must(a.API.Get(a.Context(), a.Key("agent"), eds))
		if eds.Status.ObservedGeneration != eds.Generation || !check(&eds.Status) {
			return fmt.Errorf("waiting for %s in generation %d: %+v, rollout %+v", what, eds.Generation, eds.Status,
				eds.Status.Rollout)
		}
		return nil
	})
	return &eds.Status
}

func (a *agent) awaitReady() *status {
	a.Helper()
	return a.await("Ready", func(s *status) bool {
		return meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady)
	})
}

func (a *agent) awaitState(state v1alpha1.ExtendedDaemonSetState) *status {
	a.Helper()
	return a.await(string(state), func(s *status) bool { return s.State == state })
}

func (a *agent) awaitCondition(kind, reason, part string) *status {
	a.Helper()
	return a.await(reason+": "+part, func(s *status) bool {
		return e2e.Condition(s.Conditions, kind, reason, part) == nil
	})
}

func tagOf(pod *corev1.Pod) string { return strings.TrimPrefix(pod.Spec.Containers[0].Image, "agent:") }

func serves(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && pods.IsReady(pod) }

// awaitEach waits until what show says of each node's pods is as wanted. A node
// without one shows as "-", and an unready pod with a "?".
func (a *agent) awaitEach(want string, show func(*corev1.Pod) string) {
	a.Helper()
	a.Eventually(func() error {
		byNode, got := map[string]string{}, make([]string, a.size)
		for _, pod := range a.Pods() {
			byNode[daemon.NodeOf(&pod)] += show(&pod)
			if !serves(&pod) {
				byNode[daemon.NodeOf(&pod)] += "?"
			}
		}
		for i := range got {
			got[i] = byNode[a.node(i)]
			if got[i] == "" {
				got[i] = "-"
			}
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("the nodes have %v, want %s", got, want)
		}
		return nil
	})
}

func (a *agent) awaitPods(want string) {
	a.Helper()
	a.awaitEach(want, tagOf)
}

func (a *agent) pod(node int) *corev1.Pod {
	a.Helper()
	for _, pod := range a.Pods() {
		if daemon.NodeOf(&pod) == a.node(node) {
			return &pod
		}
	}
	a.Fatalf("node %d has no pod", node)
	return nil
}

// changeStatus plays the kubelet where the simulated one cannot.
func (a *agent) changeStatus(node int, change func(*corev1.PodStatus)) {
	a.Helper()
	a.Eventually(func() error {
		pod := a.pod(node)
		change(&pod.Status)
		return a.API.Status().Update(a.Context(), pod)
	})
}

func (a *agent) restart(node int, count int32) {
	a.Helper()
	a.changeStatus(node, func(s *corev1.PodStatus) {
		s.ContainerStatuses[0].RestartCount = count
		s.ContainerStatuses[0].LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			Reason: "OOMKilled", FinishedAt: metav1.Now(),
		}
	})
}

// keepBudget fails the test if more than budget of so many nodes are ever without
// a ready pod, or if a node ever has two.
func (a *agent) keepBudget(nodes, budget int) (finish func()) {
	return a.WatchPods(func(all []*corev1.Pod) error {
		down, taken := nodes, make(map[string]bool, len(all))
		for _, pod := range all {
			if taken[daemon.NodeOf(pod)] {
				return fmt.Errorf("node %s has two pods", daemon.NodeOf(pod))
			}
			taken[daemon.NodeOf(pod)] = true
			if serves(pod) {
				down--
			}
		}
		if down > budget {
			return fmt.Errorf("%d nodes are down, and the budget is %d", down, budget)
		}
		return nil
	})
}

// flush waits for a reconcile that has seen everything done to the object so far.
func (a *agent) flush() *status {
	a.Helper()
	id := a.Request(a.eds, "nothing")
	return a.await("the request", func(s *status) bool { return s.Rollout.LastRequest == id })
}

func (a *agent) replicaSets() []v1alpha1.ExtendedDaemonSetReplicaSet {
	a.Helper()
	list := &v1alpha1.ExtendedDaemonSetReplicaSetList{}
	a.Must(a.API.List(a.Context(), list, client.InNamespace(a.NS)))
	return list.Items
}

// podWrites counts the manager's real writes to pods with that verb.
func (a *agent) podWrites(verb string) (count int) {
	a.Helper()
	for _, write := range a.Writes() {
		if write.Resource == "pods" && write.Verb == verb && !write.DryRun {
			count++
		}
	}
	return count
}

func (a *agent) equal(what string, got, want any) {
	a.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		a.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// endWatch waits for the rollout to complete, and skips the time in which it can still
// lose nodes.
func (a *agent) endWatch() {
	a.Helper()
	a.await("the end", func(s *status) bool { return s.Rollout.Phase == v1alpha1.RolloutComplete })
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":{"rollout":{"watchNodesUntil":null}}}`))
	a.Must(a.API.Status().Patch(a.Context(), a.eds, patch))
}
