package statefulset_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster: testcluster.Options{Controllers: []string{"resourcequota-controller"}},
	Manager: manager.Options{Controllers: []string{"asts"}},
	Nodes:   []testcluster.Node{{Name: "n1"}, {Name: "n2"}, {Name: "n3"}},
})

func TestMain(m *testing.M) {
	// The tests mostly wait, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// byHandNode has no kubelet.
const byHandNode = "by-hand"

// spec is the part of a manifest that tests vary, as YAML.
type spec struct {
	apiVersion string
	replicas   int
	// rolling holds fields of rollingUpdate, and makes the set Parallel.
	rolling string
	// claims adds a claim template, and puts the pods on a node whatever its state.
	claims bool
	// byHand puts the pods where no kubelet is, so that the test reports for them.
	byHand bool
	more   string
}

func (s spec) manifest() string {
	lines, node := []string{s.more}, `""`
	if s.byHand {
		node = byHandNode + ", terminationGracePeriodSeconds: 0"
	}
	if s.rolling != "" {
		lines = append(lines, "podManagementPolicy: Parallel", "updateStrategy: {rollingUpdate: {"+s.rolling+"}}")
	}
	if s.claims {
		node = "n1"
		lines = append(lines, "volumeClaimTemplates: [{metadata: {name: data}, "+
			"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]")
	}
	return fmt.Sprintf(`
apiVersion: %s
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: %d
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {nodeName: %s, containers: [{name: db, image: "db:v1", resources: {requests: {cpu: 10m}}}]}
  %s`, cmp.Or(s.apiVersion, v1alpha1.GroupVersion.String()), s.replicas, node, strings.Join(lines, "\n  "))
}

// app is one StatefulSet in a namespace of its own.
type app struct {
	*e2e.Namespace
	set client.Object
}

// deploy returns a set that is ready.
func deploy(t *testing.T, s spec, plugins ...string) *app {
	n := rig(t).Namespace(t)
	n.Install(plugins...)
	a := &app{n, n.Create(s.manifest())}
	a.awaitReady()
	return a
}

// start returns a set that has only just been created.
func start(t *testing.T, s spec) *app {
	n := rig(t).Namespace(t)
	return &app{n, n.Create(s.manifest())}
}

func (a *app) setContainer(field, value string) {
	a.Helper()
	a.Patch(a.set, fmt.Sprintf(`[{op: add, path: /spec/template/spec/containers/0/%s, value: %s}]`, field, value))
}

func (a *app) setImage(tag string) {
	a.Helper()
	a.setContainer("image", `"db:`+tag+`"`)
}

// await waits until the status of the latest generation passes a check.
func (a *app) await(check func(*v1alpha1.StatefulSetStatus) error) *v1alpha1.StatefulSet {
	a.Helper()
	var set *v1alpha1.StatefulSet
	a.Eventually(func() error {
		set = &v1alpha1.StatefulSet{}
		a.Must(a.API.Get(a.Context(), a.Key("db"), set))
		if set.Status.ObservedGeneration != set.Generation {
			return fmt.Errorf("generation %d is not observed: %+v", set.Generation, set.Status)
		}
		return check(&set.Status)
	})
	return set
}

func (a *app) awaitReady() *v1alpha1.StatefulSet {
	a.Helper()
	return a.await(func(s *v1alpha1.StatefulSetStatus) error {
		if !meta.IsStatusConditionTrue(s.Conditions, v1alpha1.ConditionReady) {
			return fmt.Errorf("not ready: %+v", s)
		}
		return nil
	})
}

func (a *app) awaitCondition(kind, reason, part string) *v1alpha1.StatefulSet {
	a.Helper()
	return a.await(func(s *v1alpha1.StatefulSetStatus) error { return e2e.Condition(s.Conditions, kind, reason, part) })
}

func tagOf(pod *corev1.Pod) string { return strings.TrimPrefix(pod.Spec.Containers[0].Image, "db:") }

// awaitPods waits for ready pods as in "0:v1 1:v2", and no others.
func (a *app) awaitPods(want string) {
	a.Helper()
	a.Eventually(func() error {
		var got []string
		for _, pod := range a.Pods() {
			got = append(got, strings.TrimPrefix(pod.Name, "db-")+":"+tagOf(&pod))
			if !pods.IsReady(&pod) {
				got = append(got, "(unready)")
			}
		}
		if strings.Join(got, " ") != want {
			return fmt.Errorf("the pods are %v, want %s", got, want)
		}
		return nil
	})
}

func (a *app) pod(ordinal int) *corev1.Pod {
	a.Helper()
	pod := &corev1.Pod{}
	a.Must(a.API.Get(a.Context(), a.Key(fmt.Sprint("db-", ordinal)), pod))
	return pod
}

func (a *app) uids() string {
	var uids []string
	for _, pod := range a.Pods() {
		uids = append(uids, string(pod.UID))
	}
	return strings.Join(uids, " ")
}

// watchRollout fails the test if more than budget of the replicas are ever
// unready. It returns a function that ends the watch and names the pods in the
// order in which they got a tag.
func (a *app) watchRollout(replicas, budget int, tag string) (order func() string) {
	var names []string
	finish := a.WatchPods(func(all []*corev1.Pod) error {
		down := replicas
		for _, pod := range all {
			if pods.IsReady(pod) && pod.DeletionTimestamp == nil {
				down--
			}
			if tagOf(pod) == tag && !slices.Contains(names, pod.Name) {
				names = append(names, pod.Name)
			}
		}
		if down > budget {
			return fmt.Errorf("%d pods are down, and the budget is %d", down, budget)
		}
		return nil
	})
	return func() string {
		finish()
		return strings.Join(names, " ")
	}
}

func (a *app) equal(what string, got, want any) {
	a.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		a.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// scale writes to the scale subresource, as an autoscaler does.
func (a *app) scale(replicas int32) {
	a.Helper()
	set := &v1alpha1.StatefulSet{}
	set.Namespace, set.Name = a.NS, "db"
	scale, patch := &autoscalingv1.Scale{}, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	a.Must(a.API.SubResource("scale").Patch(a.Context(), set, client.RawPatch(types.MergePatchType, patch),
		client.WithSubResourceBody(scale)))
	a.equal("the scale's selector", scale.Status.Selector, "app=db")
}

// flush returns the status once a whole pass that began after the call has ended.
// A pass stores its receipt before it acts, so that takes two.
func (a *app) flush() (s v1alpha1.StatefulSetStatus) {
	a.Helper()
	for range 2 {
		id := a.Request(a.set, "flush")
		s = a.await(func(s *v1alpha1.StatefulSetStatus) error {
			if s.Rollout == nil || s.Rollout.LastRequest != id {
				return fmt.Errorf("request %s is not dealt with: %+v", id, s.Rollout)
			}
			return nil
		}).Status
	}
	return s
}

// sync returns once the manager has seen all that was done to the pods so far. It
// takes a label off one of them, and waits for the manager to put it back.
func (a *app) sync(ordinal int) {
	a.Helper()
	a.Patch(a.pod(ordinal), "{metadata: {labels: {apps.kubernetes.io/pod-index: null}}}")
	a.awaitPod(ordinal, "its label back", func(pod *corev1.Pod) bool {
		return pod.Labels["apps.kubernetes.io/pod-index"] != ""
	})
}

// rests waits for these pods, and checks that the manager leaves it at that.
func (a *app) rests(want string) v1alpha1.StatefulSetStatus {
	a.Helper()
	a.awaitPods(want)
	identities := a.Identities()
	s := a.flush()
	a.equal("pods after a further pass", a.Identities(), identities)
	return s
}

func (a *app) awaitPod(ordinal int, what string, check func(*corev1.Pod) bool) *corev1.Pod {
	a.Helper()
	var pod *corev1.Pod
	a.Eventually(func() error {
		pod = &corev1.Pod{}
		if err := a.API.Get(a.Context(), a.Key(fmt.Sprint("db-", ordinal)), pod); err != nil || check(pod) {
			return err
		}
		return fmt.Errorf("pod %d lacks %s: %+v %+v", ordinal, what, pod.ObjectMeta, pod.Status)
	})
	return pod
}

func (a *app) awaitState(ordinal int, state lifecycle.State, ready bool) *corev1.Pod {
	a.Helper()
	return a.awaitPod(ordinal, fmt.Sprintf("state %s with readiness %t", state, ready), func(pod *corev1.Pod) bool {
		return lifecycle.StateOf(pod) == state && pods.IsReady(pod) == ready
	})
}

// label sets one label of a pod, or removes it if the value is null.
func (a *app) label(ordinal int, pair string) {
	a.Helper()
	a.Patch(a.pod(ordinal), "{metadata: {labels: {"+pair+"}}}")
}

// sicken makes a pod unready until it is replaced or healed.
func (a *app) sicken(ordinal int) {
	a.Helper()
	a.Patch(a.pod(ordinal), "{metadata: {annotations: {"+testcluster.AnnotationUnready+": 'true'}}}")
	a.awaitPod(ordinal, "sickness", func(pod *corev1.Pod) bool { return !pods.IsReady(pod) })
	a.sync(ordinal)
}

func (a *app) heal(ordinal int) {
	a.Helper()
	a.Patch(a.pod(ordinal), "{metadata: {annotations: {"+testcluster.AnnotationUnready+": null}}}")
}

// evict evicts a pod as a drain does, and waits for its successor.
func (a *app) evict(ordinal int) {
	a.Helper()
	old := a.pod(ordinal)
	a.Must(a.API.SubResource("eviction").Create(a.Context(), old, &policyv1.Eviction{}))
	a.awaitPod(ordinal, "a successor", func(pod *corev1.Pod) bool { return pod.UID != old.UID })
}

// remove deletes the set, and waits until it is gone.
func (a *app) remove(dependents metav1.DeletionPropagation) {
	a.Helper()
	a.Must(a.API.Delete(a.Context(), a.set, client.PropagationPolicy(dependents)))
	a.awaitRemoval()
}

func (a *app) awaitRemoval() {
	a.Helper()
	a.Eventually(func() error {
		if err := a.API.Get(a.Context(), a.Key("db"), a.set); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the set is still there: %w", err)
		}
		return nil
	})
}

// deleted names the pods that the manager has deleted, in order.
func (a *app) deleted() string {
	a.Helper()
	var names []string
	for _, w := range a.Writes() {
		if w.Verb == "delete" && w.Resource == "pods" {
			names = append(names, w.Name)
		}
	}
	return strings.Join(names, " ")
}
