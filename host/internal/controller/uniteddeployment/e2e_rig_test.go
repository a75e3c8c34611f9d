package uniteddeployment_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster: testcluster.Options{Controllers: []string{"resourcequota-controller"}},
	Manager: manager.Options{Controllers: []string{"ud", "asts", "clone"}},
	Nodes: []testcluster.Node{
		{Name: "n1", Labels: map[string]string{"zone": "a"}},
		{Name: "n2", Labels: map[string]string{"zone": "b"}},
		{Name: "n3", Labels: map[string]string{"zone": "c"}},
	},
})

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

const (
	deployments  = "deploymentTemplate"
	statefulSets = "statefulSetTemplate"
	advanced     = "advancedStatefulSetTemplate"
	cloneSets    = "cloneSetTemplate"
)

// spec is the part of a manifest that tests vary, as YAML.
type spec struct {
	name, kind string
	replicas   int
	topology   string
	more       string
}

func (s spec) manifest() string {
	return fmt.Sprintf(`
apiVersion: apps.tack.dev/v1alpha1
kind: UnitedDeployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    %[3]s:
      metadata: {labels: {app: %[1]s}}
      spec:
        template:
          metadata: {labels: {app: %[1]s}}
          spec: {containers: [{name: app, image: "app:v1"}]}
  topology: %[4]s
  %[5]s`, cmp.Or(s.name, "web"), s.replicas, cmp.Or(s.kind, deployments),
		cmp.Or(s.topology, "{subsets: [{name: a}, {name: b}]}"), s.more)
}

// app is one UnitedDeployment in a namespace of its own.
type app struct {
	*e2e.Namespace
	client.Object
	kind string
}

func deploy(t *testing.T, s spec, plugins ...string) *app {
	n := rig(t).Namespace(t)
	n.Install(plugins...)
	return &app{n, n.Create(s.manifest()), cmp.Or(s.kind, deployments)}
}

func forEachKind(t *testing.T, test func(t *testing.T, kind string)) {
	t.Parallel()
	for _, kind := range []string{deployments, statefulSets, advanced} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func (a *app) edit(patch string) {
	a.Helper()
	a.Patch(a.Object, patch)
}

func (a *app) setContainer(field, value string) {
	a.Helper()
	a.edit(fmt.Sprintf(`[{op: add, path: /spec/template/%s/spec/template/spec/containers/0/%s, value: %s}]`,
		a.kind, field, value))
}

func (a *app) setImage(image string) {
	a.Helper()
	a.setContainer("image", fmt.Sprintf("%q", image))
}

// await waits until the status of the latest generation passes a check.
func (a *app) await(check func(*v1alpha1.UnitedDeploymentStatus) error) *v1alpha1.UnitedDeploymentStatus {
	a.Helper()
	var ud *v1alpha1.UnitedDeployment
	a.Eventually(func() error {
		ud = &v1alpha1.UnitedDeployment{}
		a.Must(a.API.Get(a.Context(), a.Key(a.GetName()), ud))
		if ud.Status.ObservedGeneration != ud.Generation {
			return fmt.Errorf("generation %d is not observed: %+v", ud.Generation, ud.Status)
		}
		return check(&ud.Status)
	})
	return &ud.Status
}

func (a *app) awaitCondition(kind, reason, part string) *v1alpha1.UnitedDeploymentStatus {
	a.Helper()
	return a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		return e2e.Condition(s.Conditions, kind, reason, part)
	})
}

// census counts ready pods by "subset image".
type census map[string]int

// awaitPods waits until these are the object's only pods, and all are ready.
func (a *app) awaitPods(want census) {
	a.Helper()
	a.Eventually(func() error {
		got := census{}
		for _, pod := range a.Pods() {
			key := pod.Labels[v1alpha1.LabelSubsetName] + " " + pod.Spec.Containers[0].Image
			if !pods.IsReady(&pod) {
				key += " unready"
			}
			if pod.Labels["app"] == a.GetName() {
				got[key]++
			}
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("the pods are %v, want %v", got, want)
		}
		return nil
	})
}

// settle waits for these pods and for the object to say that it is ready.
func (a *app) settle(want census) *v1alpha1.UnitedDeploymentStatus {
	a.Helper()
	a.awaitPods(want)
	return a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		if total := len(a.podsOf("")); int(s.ReadyReplicas) != total || int(s.Replicas) != total {
			return fmt.Errorf("status counts %d ready of %d, want %d", s.ReadyReplicas, s.Replicas, total)
		}
		return e2e.Condition(s.Conditions, v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "")
	})
}

// podsOf returns the pods of one subset, or of all.
func (a *app) podsOf(subset string) []corev1.Pod {
	return slices.DeleteFunc(a.Pods(), func(pod corev1.Pod) bool {
		return pod.Labels["app"] != a.GetName() || (subset != "" && pod.Labels[v1alpha1.LabelSubsetName] != subset)
	})
}

// workloads returns the namespace's workloads of one subset.
func (a *app) workloads(subset string) []client.Object {
	a.Helper()
	options := []client.ListOption{client.InNamespace(a.NS), client.MatchingLabels{v1alpha1.LabelSubsetName: subset}}
	d, s := &appsv1.DeploymentList{}, &appsv1.StatefulSetList{}
	a.Must(a.API.List(a.Context(), d, options...))
	a.Must(a.API.List(a.Context(), s, options...))
	var found []client.Object
	for i := range d.Items {
		found = append(found, &d.Items[i])
	}
	for i := range s.Items {
		found = append(found, &s.Items[i])
	}
	own := &v1alpha1.StatefulSetList{}
	a.Must(a.API.List(a.Context(), own, options...))
	for i := range own.Items {
		found = append(found, &own.Items[i])
	}
	clones := &v1alpha1.CloneSetList{}
	a.Must(a.API.List(a.Context(), clones, options...))
	for i := range clones.Items {
		found = append(found, &clones.Items[i])
	}
	return found
}

// revisions maps the names of the object's revisions to their numbers.
func (a *app) revisions() map[string]int64 {
	a.Helper()
	list := &appsv1.ControllerRevisionList{}
	a.Must(a.API.List(a.Context(), list, client.InNamespace(a.NS), client.HasLabels{v1alpha1.LabelManaged}))
	numbers := map[string]int64{}
	for _, r := range list.Items {
		numbers[r.Name] = r.Revision
	}
	return numbers
}

// flush returns once the manager has made a whole reconcile that began after the
// call. It costs a receipt: one write of the record, and one of status.
func (a *app) flush() {
	a.Helper()
	id := a.Request(a.Object, "flush")
	a.await(func(s *v1alpha1.UnitedDeploymentStatus) error {
		if s.Rollout == nil || s.Rollout.LastRequest != id {
			return fmt.Errorf("request %s is not dealt with: %+v", id, s.Rollout)
		}
		return nil
	})
}

// expectQuiet checks that whole reconciles write nothing but their receipts.
func (a *app) expectQuiet() {
	a.Helper()
	a.flush()
	before := len(a.Writes())
	a.flush()
	a.flush()
	if writes := a.Writes()[before:]; len(writes) != 2*2 {
		a.Errorf("a settled object was written to: %+v", writes)
	}
}

// expectUntouched checks that a change replaces no pod.
func (a *app) expectUntouched(change func()) {
	a.Helper()
	before := a.Identities()
	change()
	a.flush()
	a.flush()
	for _, subset := range []string{"a", "b"} {
		for _, w := range a.workloads(subset) {
			a.awaitObserved(w)
		}
	}
	if after := a.Identities(); !slices.Equal(before, after) {
		a.Errorf("pods changed from %v to %v", before, after)
	}
}

// awaitObserved waits until a workload's controller has acted on its latest spec.
func (a *app) awaitObserved(w client.Object) {
	a.Eventually(func() error {
		a.Must(a.API.Get(a.Context(), a.Key(w.GetName()), w))
		var observed int64
		var behind int32
		switch w := w.(type) {
		case *appsv1.Deployment:
			observed, behind = w.Status.ObservedGeneration, w.Status.Replicas-w.Status.UpdatedReplicas
		case *v1alpha1.StatefulSet:
			observed, behind = w.Status.ObservedGeneration, w.Status.Replicas-w.Status.UpdatedReplicas
		case *v1alpha1.CloneSet:
			observed, behind = w.Status.ObservedGeneration, w.Status.Replicas-w.Status.UpdatedReplicas
		case *appsv1.StatefulSet:
			observed, behind = w.Status.ObservedGeneration, w.Status.Replicas-w.Status.UpdatedReplicas
		}
		if observed != w.GetGeneration() || behind != 0 {
			return fmt.Errorf("%s is on the move", w.GetName())
		}
		return nil
	})
}
