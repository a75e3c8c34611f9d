package chaos

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller"
	"tack.dev/tack/host/internal/controller/registry"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
)

// model is a simulated cluster on which 50 workloads have rolled out once. Its
// virtual clock shows that nothing is due, which no wait on a real one can.
type model struct {
	*testing.T
	*simulation.Cluster
	objects            []*unstructured.Unstructured
	reconcilers        []reconcile.Reconciler
	reconciles, writes int
}

// modelled is in the name of each of those workloads.
const modelled = "-modelled-"

func newModel(t *testing.T) *model {
	m := &model{T: t, Cluster: simulation.New(simulation.Options{Start: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)})}
	for _, node := range nodes() {
		m.AddNode(node.Name, node.Labels)
	}
	m.startManager()
	var all []*workload
	for i := range 10 {
		all = append(all, workloads(fmt.Sprint(modelled, i), 2)...)
		m.create(restartable(fmt.Sprint("pod-", i), "n0"))
	}
	for i, w := range all {
		m.create(w.object)
		if plugins := `[{"name":"first"}]`; i >= len(all)/2 && w.object.GetKind() == v1alpha1.KindDaemonSet {
			m.patch(w, types.MergePatchType,
				fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationPlugins, plugins))
		} else if i >= len(all)/2 {
			m.patch(w, types.MergePatchType, `{"spec":{"plugins":`+plugins+`}}`)
		}
	}
	m.settle()
	for _, w := range all {
		w.version++
		m.patch(w, types.JSONPatchType,
			fmt.Sprintf(`[{"op":"add","path":"%s/spec/containers","value":[{"name":"app","image":%q}]}]`,
				w.template, w.image()))
	}
	// With no agent, these end in failure.
	for i := range 10 {
		m.create(recreateRequest(fmt.Sprint("restart", modelled, i), fmt.Sprint("pod-", i)))
	}
	m.settle()
	for _, w := range all {
		if w.canary > 0 {
			m.patch(w, types.MergePatchType,
				fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`,
					v1alpha1.AnnotationRolloutRequest, `{"id":"1","verb":"promote"}`))
		}
	}
	m.settle()
	for _, w := range all {
		if own := w.among(apiserver.List[*corev1.Pod](m.Store)); len(own) == 0 || count(own, w.isUpdated) != len(own) {
			t.Fatalf("%s has not rolled out", w.name())
		}
	}
	return m
}

func (m *model) startManager() {
	watched := registry.All()
	for i, kind := range watched {
		watched[i].New = func(env controller.Env) (reconcile.Reconciler, error) {
			r, err := kind.New(env)
			m.reconcilers = append(m.reconcilers, r)
			return r, err
		}
	}
	m.StartManager(simulation.ManagerOptions{
		Kinds: watched,
		Plugins: simulation.Plugins{"first": &strategytest.Plugin{
			Select: strategytest.First,
			Judge:  strategytest.Rule(abi.VerdictProceed, nil),
		}},
		Reconciled: func(string, client.ObjectKey, error) { m.reconciles++ },
		Fault: func(apiserver.Write) simulation.Fault {
			m.writes++
			return simulation.Fault{}
		},
	})
}

func (m *model) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

// settle fails unless every timer has run out, with none set in its place.
func (m *model) settle() {
	m.Helper()
	m.must(m.Settle(time.Hour))
}

func (m *model) create(o *unstructured.Unstructured) {
	m.Helper()
	o.SetNamespace("ns")
	m.must(m.Client.Create(m.Context(), o))
	m.objects = append(m.objects, o)
}

func (m *model) patch(w *workload, kind types.PatchType, patch string) {
	m.Helper()
	m.must(m.Client.Patch(m.Context(), w.object, client.RawPatch(kind, []byte(patch))))
}

func TestSettledWorkloadsCostNoPassAndNoWrite(t *testing.T) {
	m := newModel(t)
	m.reconciles, m.writes = 0, 0
	// A kubelet reports in every five minutes.
	for range 24 * 12 {
		for _, node := range apiserver.List[*corev1.Node](m.Store) {
			node = node.DeepCopy()
			node.Status.Conditions[0].LastHeartbeatTime.Time = m.Now()
			m.must(m.Client.Status().Update(t.Context(), node))
		}
		m.must(m.RunFor(5 * time.Minute))
	}
	if at, due := m.Next(); due || m.reconciles > 0 || m.writes > 0 {
		t.Errorf("a quiet day cost %d reconciles and %d writes, and the next timer is set for %v",
			m.reconciles, m.writes, at)
	}
}

func TestNoStateOutlivesItsWorkload(t *testing.T) {
	m := newModel(t)
	if len(mentions(m.reconcilers, modelled)) == 0 {
		t.Fatal("the search finds no trace of workloads that exist")
	}
	for _, o := range m.objects {
		m.must(m.Client.Delete(t.Context(), o))
	}
	m.settle()
	if paths := mentions(m.reconcilers, modelled); len(paths) > 0 {
		t.Errorf("deleted workloads are remembered in\n%s", strings.Join(paths, "\n"))
	}
}

// mentions returns the fields, reachable from root, that hold a string with that
// part. It does not look into the simulated cluster.
func mentions(root any, part string) (paths []string) {
	type place struct {
		address uintptr
		kind    reflect.Type
	}
	seen := map[place]bool{}
	var walk func(v reflect.Value, path string)
	walk = func(v reflect.Value, path string) {
		if !v.IsValid() || strings.HasPrefix(v.Type().PkgPath(), reflect.TypeFor[simulation.Cluster]().PkgPath()) {
			return
		}
		switch v.Kind() { //nolint:exhaustive // The rest hold no string that can be reached.
		case reflect.String:
			if strings.Contains(v.String(), part) && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		case reflect.Pointer:
			if at := (place{v.Pointer(), v.Type()}); !seen[at] {
				seen[at] = true
				walk(v.Elem(), path)
			}
		case reflect.Interface:
			walk(v.Elem(), path)
		case reflect.Struct:
			for i := range v.NumField() {
				walk(v.Field(i), v.Type().String()+"."+v.Type().Field(i).Name+" in "+path)
			}
		case reflect.Slice, reflect.Array:
			for i := range v.Len() {
				walk(v.Index(i), path)
			}
		case reflect.Map:
			for key, value := range v.Seq2() {
				walk(key, path)
				walk(value, path)
			}
		}
	}
	walk(reflect.ValueOf(root), "the controllers")
	return paths
}
