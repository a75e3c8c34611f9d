package fields

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/crds/validation"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/kube"
)

const namespace = "ns"

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// world is a cluster in memory with one object under test.
type world struct {
	*testing.T
	*simulation.Cluster
	suite *suite
	// name is the object's, once it exists.
	name string

	// effects are the changes to other objects, in order, and reports all that the
	// object's status has said.
	effects, reports []string
	seen             map[types.UID]string
}

// conduct has a container do what its image says.
func conduct(_ *corev1.Pod, c *corev1.Container) kube.Behavior {
	return kube.Behavior{
		StartUp: 5 * time.Second, ShutDown: 2 * time.Second,
		Crashes: c.Image == "crash", Unready: c.Image == "unready",
	}
}

func newWorld(t *testing.T, s *suite) *world {
	cluster := simulation.New(simulation.Options{Start: start, Options: kube.Options{Behavior: conduct}})
	w := &world{T: t, Cluster: cluster, suite: s, seen: map[types.UID]string{}}
	for i := range 6 {
		w.AddNode(fmt.Sprint("n", i), map[string]string{"zone": []string{"east", "west"}[i/3]})
	}
	w.Store.Subscribe(w.record)
	// The gate selects nothing until its settings say so.
	gate := func(request *abi.SelectRequest) (response abi.SelectResponse) {
		if strings.Contains(string(request.Settings), "open") {
			response.Names = []string{request.Items[0].Name}
		}
		return response
	}
	w.StartManager(simulation.ManagerOptions{
		Unpaced: true, Services: strategy.Services{NoShadows: true},
		Plugins: simulation.Plugins{
			"gate":   &strategytest.Plugin{Select: gate},
			"idle":   &strategytest.Plugin{},
			"broken": &strategytest.Plugin{Select: gate, Err: errors.New("it is broken")},
		},
	})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// rest lets more time pass than any default timer needs.
func (w *world) rest() {
	w.Helper()
	w.must(w.RunFor(20 * time.Minute))
}

func (w *world) parse(text string) (value any) {
	w.Helper()
	data, err := yaml.YAMLToJSON([]byte(text))
	w.must(err)
	w.must(utiljson.Unmarshal(data, &value))
	return value
}

func (w *world) parseObject(manifest string) *unstructured.Unstructured {
	w.Helper()
	content, _ := w.parse(manifest).(map[string]any)
	object := &unstructured.Unstructured{Object: content}
	object.SetNamespace(namespace)
	return object
}

// create makes an object other than the one under test.
func (w *world) create(manifest string) {
	w.Helper()
	w.must(w.Client.Create(w.Context(), w.parseObject(manifest)))
	w.rest()
}

func (w *world) read() *unstructured.Unstructured {
	w.Helper()
	kind := v1alpha1.GroupVersion.WithKind(w.suite.kind)
	empty, err := w.Client.Scheme().New(kind)
	w.must(err)
	typed, _ := empty.(client.Object)
	w.must(w.Client.Get(w.Context(), client.ObjectKey{Namespace: namespace, Name: w.name}, typed))
	object := w.parseObject(encode(typed))
	object.SetGroupVersionKind(kind)
	return object
}

// edited returns the object with some edits, and as it is, which is nil if it does not
// exist. A path that starts with "/" leads from the spec, and any other from the suite's fields.
func (w *world) edited(edits values) (next *unstructured.Unstructured, old map[string]any) {
	w.Helper()
	if w.name == "" {
		next = w.parseObject(w.suite.manifest)
	} else {
		next = w.read()
		old = runtime.DeepCopyJSON(next.Object)
	}
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		fromSpec, rooted := strings.CutPrefix(path, "/")
		if !rooted {
			fromSpec = w.suite.within + path
		}
		put(next.Object, strings.Split("spec."+fromSpec, "."), w.parse(edits[path]))
	}
	return next, old
}

// admit returns what the schema has against some edits.
func (w *world) admit(edits values) error {
	w.Helper()
	next, old := w.edited(edits)
	faults, err := validation.Admit(w.Context(), w.suite.kind, next.Object, old)
	w.must(err)
	return faults.ToAggregate()
}

// apply creates or edits the object. The simulation checks no schema.
func (w *world) apply(edits values) {
	w.Helper()
	next, old := w.edited(edits)
	if w.name = next.GetName(); old == nil {
		w.must(w.Client.Create(w.Context(), next))
	} else {
		w.must(w.Client.Update(w.Context(), next))
	}
}

// edit is a step of the object's life.
func (w *world) edit(path, value string) {
	w.Helper()
	w.apply(values{path: value})
	w.rest()
}

func (w *world) release(image string) {
	w.Helper()
	w.edit("template.spec.containers.*.image", image)
}

func (w *world) delete() {
	w.Helper()
	w.must(w.Client.Delete(w.Context(), w.read()))
	w.rest()
}

// put sets a value at a path, in which "*" is the first item of a list.
func put(at any, path []string, value any) any {
	switch {
	case len(path) == 0:
		return value
	case path[0] == "*":
		list, _ := at.([]any)
		if len(list) == 0 {
			list = []any{nil}
		}
		list[0] = put(list[0], path[1:], value)
		return list
	}
	object, ok := at.(map[string]any)
	if !ok {
		object = map[string]any{}
	}
	object[path[0]] = put(object[path[0]], path[1:], value)
	return object
}

func encode(value any) string {
	data, _ := json.Marshal(value) // API types always encode.
	return string(data)
}
