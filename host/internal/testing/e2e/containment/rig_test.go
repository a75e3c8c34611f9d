package containment

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/command/workload"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

const (
	stable = "app:1"
	bad    = "app:2"
)

// small is a workload on the nodes that tests share, and so must not harm.
var small = spec{image: stable, pool: "shared", size: 3}

var rig, stopRig = e2e.Shared(e2e.Options{
	Nodes: poolOf(small), Cluster: testcluster.Options{
		Controllers: []string{"resourcequota-controller", "clusterrole-aggregation-controller"},
	},
})

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores. -parallel overrides this.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}

func poolOf(s spec) []testcluster.Node {
	nodes := make([]testcluster.Node, s.size)
	for i := range nodes {
		nodes[i] = testcluster.Node{Name: fmt.Sprint(s.pool, "-", i), Labels: map[string]string{"pool": s.pool}}
	}
	return nodes
}

// app is a workload of that name, alone in its namespace.
type app struct {
	*e2e.Namespace
	kind kind
	spec spec
	// found is the workload as the commands see it.
	found *workload.Workload
}

// start returns a workload once it is ready.
func start(n *e2e.Namespace, k kind, s spec) *app {
	n.Helper()
	if s.canary {
		n.Install("waves")
	}
	a := &app{Namespace: n, kind: k, spec: s}
	a.Create(k.render(s))
	a.find()
	a.awaitSettled(s.image)
	return a
}

func (a *app) find() {
	a.Helper()
	var err error
	a.found, err = workload.Find(a.Context(), a.API, a.NS, a.kind.name+"/app")
	a.Must(err)
}

// replace does what "kubectl replace" does, with the manifest of a.spec.
func (a *app) replace() {
	a.Helper()
	a.Must(retry.RetryOnConflict(wait.Backoff{Steps: 100, Duration: 10 * time.Millisecond}, func() error {
		live, object := a.found.Object.DeepCopy(), &unstructured.Unstructured{}
		a.Must(yaml.Unmarshal([]byte(a.kind.render(a.spec)), object))
		a.Must(a.API.Get(a.Context(), a.Key("app"), live))
		object.SetNamespace(a.NS)
		object.SetResourceVersion(live.GetResourceVersion())
		return a.API.Update(a.Context(), object, client.FieldValidation(metav1.FieldValidationStrict))
	}))
}

// apply changes a.spec, and merges its manifest into the workload.
func (a *app) apply(change func(*spec)) {
	a.Helper()
	before, err := yaml.YAMLToJSON([]byte(a.kind.render(a.spec)))
	a.Must(err)
	change(&a.spec)
	after, err := yaml.YAMLToJSON([]byte(a.kind.render(a.spec)))
	a.Must(err)
	patch, err := jsonpatch.CreateMergePatch(before, after)
	a.Must(err)
	a.Patch(a.found.Object.DeepCopy(), string(patch))
}

// await returns the first view of the present spec that passes a test.
func (a *app) await(what string, test func(*workload.View) bool) (view *workload.View) {
	a.Helper()
	a.Eventually(func() (err error) {
		view, err = a.found.View(a.Context(), "app")
		if err == nil && (view.State == workload.Unobserved || view.Rollout == nil || !test(view)) {
			return fmt.Errorf("waiting for %s: it is %s (%s: %s), with %+v and pods %v",
				what, view.State, view.Reason, view.Message, view.Rollout, a.Identities())
		}
		return err
	})
	return view
}

// awaitSettled waits until the workload is ready, with every pod on an image.
func (a *app) awaitSettled(image string) {
	a.Helper()
	a.await("every pod to run "+image, func(v *workload.View) bool {
		return v.State == v1alpha1.ConditionReady && len(v.Pods) == a.spec.size && a.serving(image) == a.spec.size
	})
}

// serving counts the ready pods with an image.
func (a *app) serving(image string) (count int) {
	a.Helper()
	for _, pod := range a.Pods() {
		if pod.Spec.Containers[0].Image == image && pods.IsReady(&pod) {
			count++
		}
	}
	return count
}

// reconcile has the manager run twice, so the first run's writes have all been made
// when it returns. It sends requests that change nothing, as no revision fits them.
func (a *app) reconcile() (view *workload.View) {
	a.Helper()
	for range 2 {
		id := rand.Text()
		a.Patch(a.found.Object.DeepCopy(), fmt.Sprintf(
			`{metadata: {annotations: {%s: '{"id":%q,"verb":"retry","revision":"none"}'}}}`,
			v1alpha1.AnnotationRolloutRequest, id))
		view = a.await("an answer", func(v *workload.View) bool { return v.Rollout.LastRequest == id })
	}
	return view
}

// allow fails the test if more than so many pods ever have an image at once, from
// now until finish is called.
func (a *app) allow(most int, image string) (finish func()) {
	a.Helper()
	return a.WatchPods(func(all []*corev1.Pod) error {
		var names []string
		for _, pod := range all {
			if pod.Spec.Containers[0].Image == image && pod.DeletionTimestamp == nil {
				names = append(names, pod.Name)
			}
		}
		if len(names) > most {
			return fmt.Errorf("%s has reached pods %v, want at most %d", image, names, most)
		}
		return nil
	})
}

// ask does what "tack rollout VERB" does.
func (a *app) ask(verb v1alpha1.RolloutVerb) {
	a.Helper()
	_, err := a.found.Request(a.Context(), verb, false, 3*time.Minute)
	a.Must(err)
}
