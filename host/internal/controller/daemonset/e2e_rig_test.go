package daemonset_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var onlyDaemonSets = manager.Options{Controllers: []string{"ds"}}

var rig, stopRig = e2e.Shared(e2e.Options{Manager: onlyDaemonSets})

func TestMain(m *testing.M) {
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// fleet is a DaemonSet "agent" on a pool of nodes.
type fleet struct {
	*e2e.Namespace
	pool string
	ds   client.Object
}

// newFleet returns a fleet with nodes of its own, once it runs the image "app:1".
// Annotations are in YAML's flow style, without the braces.
func newFleet(t *testing.T, size int, annotations string) *fleet {
	t.Helper()
	f := &fleet{Namespace: rig(t).Namespace(t)}
	f.pool = f.NS
	f.addNodes(0, size)
	f.start(size, annotations)
	return f
}

func (f *fleet) node(i int) string { return fmt.Sprintf("%s-%03d", f.pool, i) }

// addNodes spreads nodes over three zones.
func (f *fleet) addNodes(from, to int) {
	f.Helper()
	var nodes []testcluster.Node
	for i := from; i < to; i++ {
		nodes = append(nodes, testcluster.Node{
			Name: f.node(i), Labels: map[string]string{
				"pool": f.pool, corev1.LabelTopologyZone: fmt.Sprint("zone-", i%3),
			},
		})
	}
	f.Must(f.AddNodes(f.Context(), nodes...))
}

func (f *fleet) start(size int, annotations string) {
	f.Helper()
	if !strings.Contains(annotations, v1alpha1.AnnotationUpdateStrategy) {
		annotations = v1alpha1.AnnotationUpdateStrategy + ": AdvancedRollingUpdate, " + annotations
	}
	f.ds = f.Create(fmt.Sprintf(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, annotations: {%s}}
spec:
  selector: {matchLabels: {app: agent}}
  updateStrategy: {type: OnDelete}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {pool: %s}
      containers: [{name: app, image: "app:1"}]
`, annotations, f.pool))
	// Its pods stay, which is cheaper, but it costs the other tests no more passes.
	f.Cleanup(func() {
		f.Must(f.API.Delete(context.Background(), f.ds, client.PropagationPolicy("Orphan")))
	})
	f.follow(func(s appsv1.DaemonSetStatus) bool { return int(s.NumberReady) == size })
	f.awaitReady(v1alpha1.ReasonAvailable, "")
}

// follow waits on Kubernetes' own counts, which costs less than listing a large
// fleet. It goes on for as long as they keep changing.
func (f *fleet) follow(done func(appsv1.DaemonSetStatus) bool) {
	f.Helper()
	for last, finished := "", false; !finished; {
		f.Eventually(func() error {
			ds := &appsv1.DaemonSet{}
			f.Must(f.API.Get(f.Context(), f.Key("agent"), ds))
			counts := ds.Status.String()
			if finished = ds.Status.ObservedGeneration == ds.Generation && done(ds.Status); !finished &&
				counts == last {
				return fmt.Errorf("nothing moves: %s, with %s", counts, ds.Annotations[v1alpha1.AnnotationStatus])
			}
			last = counts
			return nil
		})
	}
}

func budget(value string) string {
	return fmt.Sprintf("%s: %q", v1alpha1.AnnotationMaxUnavailable, value)
}

func (f *fleet) annotate(annotations string) {
	f.Helper()
	f.Patch(f.ds, "{metadata: {annotations: {"+annotations+"}}}")
}

func (f *fleet) setImage(image string) {
	f.Helper()
	f.Patch(f.ds, fmt.Sprintf(`[{op: replace, path: /spec/template/spec/containers/0/image, value: %q}]`, image))
}

func (f *fleet) setNodesReady(ready bool, nodes ...int) {
	f.Helper()
	for _, i := range nodes {
		f.Must(f.SetNodeReady(f.Context(), f.node(i), ready))
	}
}

// pod returns the daemon's pod on a node.
func (f *fleet) pod(node int) (pod *corev1.Pod) {
	f.Helper()
	f.Eventually(func() error {
		for _, p := range f.Pods() {
			if daemon.NodeOf(&p) == f.node(node) && p.Labels["app"] == "agent" {
				pod = &p
				return nil
			}
		}
		return fmt.Errorf("node %d has no pod", node)
	})
	return pod
}

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func serves(pod *corev1.Pod) bool { return pods.IsActive(pod) && pods.IsReady(pod) }

// awaitPods waits until that many pods have the image, and are ready if it can be.
func (f *fleet) awaitPods(image string, want int) {
	f.Helper()
	broken := strings.Contains(image, testcluster.NeverReadyImage)
	f.Eventually(func() error {
		got := slices.DeleteFunc(f.Pods(), func(pod corev1.Pod) bool {
			return imageOf(&pod) != image || !broken && !serves(&pod)
		})
		if len(got) != want {
			return fmt.Errorf("%d pods run %s, want %d; the rollout is %+v", len(got), image, want, f.status().Rollout)
		}
		return nil
	})
}

// status is empty unless it describes the present spec.
func (f *fleet) status() (status v1alpha1.DaemonSetStatus) {
	f.Helper()
	ds := &appsv1.DaemonSet{}
	f.Must(f.API.Get(f.Context(), f.Key("agent"), ds))
	f.Must(json.Unmarshal([]byte(cmp.Or(ds.Annotations[v1alpha1.AnnotationStatus], "{}")), &status))
	if status.ObservedGeneration != ds.Generation {
		return v1alpha1.DaemonSetStatus{}
	}
	return status
}

func (f *fleet) awaitReady(reason, part string) {
	f.Helper()
	f.Eventually(func() error { return e2e.Condition(f.status().Conditions, v1alpha1.ConditionReady, reason, part) })
}

// ask makes a request and waits for the pass that deals with it.
func (f *fleet) ask(verb v1alpha1.RolloutVerb) {
	f.Helper()
	id := f.Request(f.ds, verb)
	f.Eventually(func() error {
		if rollout := f.status().Rollout; rollout == nil || rollout.LastRequest != id {
			return fmt.Errorf("request %s is open: %+v", id, rollout)
		}
		return nil
	})
}

// flush returns once a whole pass has run, which it shows by two requests that
// are ignored. It costs two status writes.
func (f *fleet) flush() {
	f.Helper()
	f.ask("nothing")
	f.ask("nothing")
}

func (f *fleet) count(verb, resource string) (n int) {
	f.Helper()
	for _, w := range f.Writes() {
		if w.Verb == verb && w.Resource == resource && w.Code < 300 {
			n++
		}
	}
	return n
}

// expectDeletes checks that the manager deletes that many pods and then stops.
func (f *fleet) expectDeletes(want int) {
	f.Helper()
	f.Eventually(func() error {
		if got := f.count("delete", "pods"); got < want {
			return fmt.Errorf("%d deletes, want %d; the rollout is %+v", got, want, f.status().Rollout)
		}
		return nil
	})
	f.flush()
	if got := f.count("delete", "pods"); got != want {
		f.Fatalf("%d deletes, want %d", got, want)
	}
}

// keepServing fails the test if fewer pods ever serve.
func (f *fleet) keepServing(least int) (finish func()) {
	f.Helper()
	return f.WatchPods(func(all []*corev1.Pod) error {
		if serving := slices.DeleteFunc(all, func(pod *corev1.Pod) bool { return !serves(pod) }); len(serving) < least {
			return fmt.Errorf("only %d pods serve, want %d", len(serving), least)
		}
		return nil
	})
}

// refuse has the API server refuse an operation on one pod, until allow is called.
func (f *fleet) refuse(operation, resource string, pod *corev1.Pod) (allow func()) {
	f.Helper()
	const header = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: %[1]s}\n"
	f.Create(fmt.Sprintf(header+`kind: ValidatingAdmissionPolicy
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [%s], resources: [%s], resourceNames: [%s]}]
  validations: [{expression: "request.namespace != '%[1]s'", message: not this one}]
`, f.NS, operation, resource, pod.Name))
	binding := f.Create(fmt.Sprintf(header+"kind: ValidatingAdmissionPolicyBinding\n"+
		"spec: {policyName: %[1]s, validationActions: [Deny]}", f.NS))
	f.Eventually(func() (err error) {
		if operation == "DELETE" {
			err = f.API.Delete(f.Context(), pod, client.DryRunAll)
		} else {
			err = f.API.Status().Patch(f.Context(), pod, client.MergeFrom(pod), client.DryRunAll)
		}
		if err == nil || !strings.Contains(err.Error(), "not this one") {
			return fmt.Errorf("the policy is not in force: %w", err)
		}
		return nil
	})
	return func() { f.Must(f.API.Delete(f.Context(), binding)) }
}

// admitPodsOnlyFromTheManager lets Tack's dry runs pass, and refuses the pods of Kubernetes.
func (f *fleet) admitPodsOnlyFromTheManager() {
	f.Helper()
	const header = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: %[1]s}\n"
	f.Create(fmt.Sprintf(header+`kind: ValidatingAdmissionPolicy
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations:
  - {expression: "request.namespace != '%[1]s' || request.userInfo.username == '%s'", message: only from Tack}
`, f.NS, f.ManagerUser().Name))
	f.Create(fmt.Sprintf(header+"kind: ValidatingAdmissionPolicyBinding\n"+
		"spec: {policyName: %[1]s, validationActions: [Deny]}", f.NS))
	f.Eventually(func() error {
		probe := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}}}
		probe.Namespace, probe.Name = f.NS, "probe"
		err := f.API.Create(f.Context(), probe, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), "only from Tack") {
			return fmt.Errorf("the policy is not in force: %w", err)
		}
		return nil
	})
}
