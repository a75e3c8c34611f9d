package drains

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

// app is the workload "store", alone in its namespace and on its nodes.
type app struct {
	*e2e.Namespace
	*e2e.User
	spec
	kind *kind
	// ref names the workload on a command line.
	ref   string
	found *workload.Workload
}

// start returns a workload once it is ready.
func start(t *testing.T, k *kind, s spec) *app {
	t.Helper()
	a := create(t, k, s)
	a.awaitStart()
	return a
}

// create makes the nodes and the workload. Unless it is a daemon, all pods of a zone share the zone's node 1.
func create(t *testing.T, k *kind, s spec) *app {
	t.Helper()
	s.zones, s.maxUnavailable = cmp.Or(s.zones, "abc"), max(s.maxUnavailable, 1)
	n := rig(t).Namespace(t)
	a := &app{Namespace: n, User: newUser(n), spec: s, kind: k, ref: k.resource + "/store"}
	if s.plugin != "" {
		a.Install(s.plugin)
	}
	for i := 1; i == 1 || k.daemon && i <= s.perZone; i++ {
		a.addNodes(i)
	}
	if k == group {
		a.installChart()
	}
	a.Create(s.render(k, a.NS))
	var err error
	a.found, err = workload.Find(a.Context(), a.API, a.NS, a.ref)
	a.Must(err)
	return a
}

const chart = "testdata/store"

func (a *app) installChart() {
	a.Helper()
	args := []string{
		"install", "store", chart, "--set-json", "podAnnotations=" + a.podAnnotations(), "--set",
		fmt.Sprintf("updateStrategy.type=OnDelete,replicas=%d,nodeSelector.pool=%s,zones={%s}",
			a.perZone, a.NS, strings.Join(strings.Split(a.zones, ""), ",")),
	}
	if !a.ordered {
		args = append(args, "--set", "podManagementPolicy=Parallel")
	}
	a.Run("helm", args...)
}

// nodes names the node with that number in each zone.
func (a *app) nodes(number int) (names []string) {
	for _, zone := range a.zones {
		names = append(names, fmt.Sprintf("%s-%d%c", a.NS, number, zone))
	}
	return names
}

func zoneOf(node string) string { return node[len(node)-1:] }

func (a *app) addNodes(number int) {
	a.Helper()
	var nodes []testcluster.Node
	for _, name := range a.nodes(number) {
		nodes = append(nodes, testcluster.Node{
			Name: name, Labels: map[string]string{"pool": a.NS, corev1.LabelTopologyZone: zoneOf(name)},
		})
	}
	a.Must(a.AddNodes(a.Context(), nodes...))
}

// setImage starts a rollout, in the way that is usual for the kind.
func (a *app) setImage(image string) {
	a.Helper()
	if a.kind == group {
		a.Run("helm", "upgrade", "store", chart, "--reuse-values", "--set", "image="+image)
		return
	}
	a.edit(fmt.Sprintf(`[{op: replace, path: /spec/template/spec/containers/0/image, value: %q}]`, image))
}

func (a *app) edit(patch string) {
	a.Helper()
	a.Patch(a.found.Object.DeepCopy(), patch)
}

func (a *app) object() *unstructured.Unstructured {
	a.Helper()
	object := a.found.Object.DeepCopy()
	a.Must(a.API.Get(a.Context(), a.Key("store"), object))
	return object
}

// status is only for the kinds of Tack's own.
func (a *app) status() (status v1alpha1.WorkloadStatus) {
	a.Helper()
	fields, _ := a.object().Object["status"].(map[string]any)
	a.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status))
	return status
}

// Eventually checks less often than the namespace's, as so many tests wait at once. It describes the workload
// if the wait fails.
func (a *app) Eventually(check func() error) {
	a.Helper()
	defer func() {
		if a.Failed() {
			a.Logf("pods: %v\nbudgets: %s\nstatus: %v",
				a.Identities(), a.describeBudgets(), a.object().Object["status"])
		}
	}()
	var next time.Time
	var last error
	a.Namespace.Eventually(func() error {
		if time.Now().After(next) {
			last = check()
			next = time.Now().Add(400 * time.Millisecond)
		}
		return last
	})
}

// check returns an error unless the view of the present spec passes a test.
func (a *app) check(what string, test func(*workload.View) bool) error {
	view, err := a.found.View(a.Context(), "app")
	if err == nil && (view.State == workload.Unobserved || view.Rollout == nil || !test(view)) {
		return fmt.Errorf("waiting for %s: it is %s (%s: %s)", what, view.State, view.Reason, view.Message)
	}
	return err
}

func (a *app) await(what string, test func(*workload.View) bool) {
	a.Helper()
	a.Eventually(func() error { return a.check(what, test) })
}

// settledOn returns an error unless the workload is ready, with every pod on an image.
func (a *app) settledOn(image string) error {
	if all := a.Pods(); len(all) != a.size() || count(pointers(all), servesImage(image)) != a.size() {
		return fmt.Errorf("waiting for every pod to run %s", image)
	}
	return a.check("the end of the rollout", func(v *workload.View) bool { return v.State == v1alpha1.ConditionReady })
}

func (a *app) awaitImage(image string) {
	a.Helper()
	a.Eventually(func() error { return a.settledOn(image) })
}

func (a *app) awaitStart() {
	a.Helper()
	a.Eventually(func() error {
		a.openGates()
		return a.settledOn(firstImage)
	})
}

// openGates lets the pods that exist now become ready. See spec.gated.
func (a *app) openGates() {
	a.Helper()
	if !a.gated {
		return
	}
	for _, pod := range a.Pods() {
		if _, closed := pod.Annotations[testcluster.AnnotationUnready]; closed {
			a.Patch(&pod, fmt.Sprintf("{metadata: {annotations: {%s: null}}}", testcluster.AnnotationUnready))
		}
	}
}

func (a *app) listBudgets() []policyv1.PodDisruptionBudget {
	a.Helper()
	list := &policyv1.PodDisruptionBudgetList{}
	a.Must(a.API.List(a.Context(), list, client.InNamespace(a.NS)))
	return list.Items
}

func (a *app) describeBudgets() string {
	var all []string
	for _, pdb := range a.listBudgets() {
		s := &pdb.Status
		all = append(all, fmt.Sprintf("%s needs %d, has %d, allows %d and counts %v as disrupted",
			pdb.Name, s.DesiredHealthy, s.CurrentHealthy, s.DisruptionsAllowed, s.DisruptedPods))
	}
	return "[" + strings.Join(all, "; ") + "]"
}

// addBudget creates a user's PodDisruptionBudget over all the pods. The limit is a field of its spec.
func (a *app) addBudget(name, limit string) {
	a.Helper()
	a.Create(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, `+
		`spec: {selector: {matchLabels: {app: store}}, %s}}`, name, limit))
}

// awaitBudgets waits until Kubernetes has counted that many healthy pods and allowed disruptions, in all
// budgets together. It leaves out Tack's guarded budgets, as Kubernetes goes on counting a pod in the budget
// that a change of labels has taken it from.
func (a *app) awaitBudgets(healthy, allowed int) {
	a.Helper()
	a.awaitCounts(func(name string) bool { return !isGuarded(name) }, healthy, allowed)
}

func isGuarded(budget string) bool { return strings.Contains(budget, "-guarded-") }

func (a *app) awaitCounts(matches func(budget string) bool, healthy, allowed int) {
	a.Helper()
	a.Eventually(func() error {
		current, gotHealthy, gotAllowed := true, 0, 0
		for _, pdb := range a.listBudgets() {
			if !matches(pdb.Name) {
				continue
			}
			current = current && pdb.Status.ObservedGeneration == pdb.Generation && len(pdb.Status.DisruptedPods) == 0
			gotHealthy += int(pdb.Status.CurrentHealthy)
			gotAllowed += int(pdb.Status.DisruptionsAllowed)
		}
		if !current || gotHealthy != healthy || gotAllowed != allowed {
			return fmt.Errorf("want %d healthy pods of which %d may go", healthy, allowed)
		}
		return nil
	})
}

// limitOutage fails the test if more pods than most, or pods of two zones, are ever down together. Peak has
// the most pods that have been down so far.
func (a *app) limitOutage(most int) (peak *atomic.Int32, finish func()) {
	a.Helper()
	peak = new(atomic.Int32)
	return peak, a.WatchPods(func(all []*corev1.Pod) error {
		var down []string
		for zone := range strings.SplitSeq(a.zones, "") {
			serving := count(all, func(pod *corev1.Pod) bool {
				return isServing(pod) && zoneOf(pod.Spec.NodeName) == zone
			})
			down = append(down, slices.Repeat([]string{zone}, max(a.perZone-serving, 0))...)
		}
		peak.Store(max(peak.Load(), int32(len(down))))
		if len(down) > most || len(down) > 0 && down[0] != down[len(down)-1] {
			return fmt.Errorf("pods are down in zones %v, want at most %d and in one zone", down, most)
		}
		return nil
	})
}

func isServing(pod *corev1.Pod) bool { return pods.IsActive(pod) && pods.IsReady(pod) }

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func servesImage(image string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return isServing(pod) && imageOf(pod) == image }
}

func count[T any](all []T, holds func(T) bool) (n int) {
	for _, item := range all {
		if holds(item) {
			n++
		}
	}
	return n
}

func pointers[T any](items []T) (all []*T) {
	for i := range items {
		all = append(all, &items[i])
	}
	return all
}
