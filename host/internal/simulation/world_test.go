package simulation_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world is a cluster of six nodes that fails its test on any error.
type world struct {
	testing.TB
	*simulation.Cluster
	// log has every change.
	log []string
}

func newWorld(tb testing.TB, options simulation.Options) *world {
	options.Start = start
	w := &world{TB: tb, Cluster: simulation.New(options)}
	for i := range 6 {
		w.AddNode(fmt.Sprint("n", i), map[string]string{"region": []string{"east", "west"}[i%2]})
	}
	w.Store.Subscribe(func(c apiserver.Change) {
		w.log = append(w.log, fmt.Sprintf("%s %s %T %s", w.Now().Sub(start), c.Actor, c.Object(), c.Object().GetName()))
	})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) settle() {
	w.Helper()
	w.must(w.Settle(24 * time.Hour))
}

func (w *world) create(manifest string) client.Object {
	w.Helper()
	object := &unstructured.Unstructured{}
	w.must(yaml.Unmarshal([]byte(manifest), object))
	object.SetNamespace("ns")
	w.must(w.Client.Create(w.Context(), object))
	return object
}

func (w *world) createExample(name string) client.Object {
	w.Helper()
	manifest, err := os.ReadFile("testdata/" + name + ".yaml")
	w.must(err)
	return w.create(string(manifest))
}

func (w *world) patch(object client.Object, patch string) {
	w.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	w.must(err)
	w.must(w.Client.Patch(w.Context(), object, client.RawPatch(types.MergePatchType, data)))
}

// setImage makes a workload's one container run that image.
func (w *world) setImage(workload client.Object, container, image string) {
	w.Helper()
	patch := fmt.Sprintf("{spec: {template: {spec: {containers: [{name: %s, image: %s}]}}}}", container, image)
	if workload.GetObjectKind().GroupVersionKind().Kind == "UnitedDeployment" {
		patch = "{spec: {template: {deploymentTemplate: " + patch + "}}}"
	}
	w.patch(workload, patch)
}

func (w *world) pods() []*corev1.Pod { return apiserver.List[*corev1.Pod](w.Store) }

func (w *world) pod(name string) *corev1.Pod { return apiserver.Get[*corev1.Pod](w.Store, key(name)) }

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: "ns", Name: name} }

// serving counts the ready pods that run the image, or any if it is empty.
func (w *world) serving(image string) (n int) {
	for _, pod := range w.pods() {
		if pods.IsActive(pod) && pods.IsReady(pod) && (image == "" || pod.Status.ContainerStatuses[0].Image == image) {
			n++
		}
	}
	return n
}

func (w *world) want(what string, got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
