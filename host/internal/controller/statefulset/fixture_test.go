package statefulset_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/lifecycle"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

// These are parts of a spec.
const (
	parallel   = "podManagementPolicy: Parallel\n"
	withClaims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]\n"
	withPlugin = "plugins: [{name: p}]\n"
	inPlace    = "podUpdatePolicy: InPlaceIfPossible"
)

func rolling(fields string) string { return "updateStrategy: {rollingUpdate: {" + fields + "}}\n" }

// fixture is a simulated cluster with one StatefulSet, db. Its node refuses to resize a container to
// 100 CPUs, and its volumes grow only when a test says so.
type fixture struct{ *simtest.Cluster }

// newFixture returns a set on image v1 that has no pods yet.
func newFixture(t simtest.T, options simtest.Options, replicas int, spec string) *fixture {
	options.MaxResize, options.Expansion = new(resource.MustParse("99")), 1000*time.Hour
	f := &fixture{simtest.New(t, options)}
	f.AddNode("node", nil)
	f.Plugins.Set("p", &strategytest.Plugin{})
	set := &v1alpha1.StatefulSet{}
	f.Decode(fmt.Sprintf(`replicas: %d
selector: {matchLabels: {app: db}}
template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: v1, resources: {requests: {cpu: 1}}}]}}
%s`, replicas, spec), &set.Spec)
	f.Create(set, "metadata: {name: db}")
	return f
}

// unstarted is newFixture with the default options.
func unstarted(t simtest.T, replicas int, spec string) *fixture {
	return newFixture(t, simtest.Options{}, replicas, spec)
}

// settled returns a set on image v1 whose pods are up.
func settled(t simtest.T, replicas int, spec string) *fixture {
	return unstarted(t, replicas, spec).start()
}

// start brings the pods up, and forgets what that took.
func (f *fixture) start() *fixture {
	f.Settle()
	f.Writes, f.Events = nil, nil
	return f
}

func (f *fixture) set() *v1alpha1.StatefulSet {
	return simtest.Get[*v1alpha1.StatefulSet](f.Cluster, "db")
}

func (f *fixture) status() *v1alpha1.StatefulSetStatus { return &f.set().Status }

func (f *fixture) pod(ordinal int) *corev1.Pod {
	return simtest.Get[*corev1.Pod](f.Cluster, fmt.Sprint("db-", ordinal))
}

func (f *fixture) pods() []*corev1.Pod { return simtest.List[*corev1.Pod](f.Cluster) }

func (f *fixture) claim(name string) *corev1.PersistentVolumeClaim {
	return simtest.Get[*corev1.PersistentVolumeClaim](f.Cluster, name)
}

func (f *fixture) claims() []*corev1.PersistentVolumeClaim {
	return simtest.List[*corev1.PersistentVolumeClaim](f.Cluster)
}

func (f *fixture) revision(name string) *appsv1.ControllerRevision {
	return simtest.Get[*appsv1.ControllerRevision](f.Cluster, name)
}

func (f *fixture) states() (states []lifecycle.State) {
	for _, pod := range f.pods() {
		states = append(states, lifecycle.StateOf(pod))
	}
	return states
}

func (f *fixture) editSpec(change func(*v1alpha1.StatefulSetSpec)) {
	f.T.Helper()
	simtest.Update(f.Cluster, f.set(), func(set *v1alpha1.StatefulSet) { change(&set.Spec) })
}

// edit lays YAML over the spec.
func (f *fixture) edit(text string) {
	f.T.Helper()
	f.editSpec(func(spec *v1alpha1.StatefulSetSpec) { f.Decode(text, spec) })
}

func (f *fixture) setImage(image string) {
	f.edit("template: {spec: {containers: [{image: " + image + "}]}}")
}

// setRequest sets what the container requests, as in "cpu: 2".
func (f *fixture) setRequest(request string) {
	f.edit("template: {spec: {containers: [{resources: {requests: {" + request + "}}}]}}")
}

func (f *fixture) editStatus(change func(*v1alpha1.StatefulSetStatus)) {
	simtest.Overwrite(f.Cluster, f.set(), func(set *v1alpha1.StatefulSet) { change(&set.Status) })
}

// clearStatus makes the set look as if it had just adopted its pods.
func (f *fixture) clearStatus() {
	f.editStatus(func(status *v1alpha1.StatefulSetStatus) { *status = v1alpha1.StatefulSetStatus{} })
}

func (f *fixture) editPod(ordinal int, change func(*corev1.Pod)) {
	simtest.Overwrite(f.Cluster, f.pod(ordinal), change)
}

func (f *fixture) editClaim(name string, change func(*corev1.PersistentVolumeClaim)) {
	simtest.Overwrite(f.Cluster, f.claim(name), change)
}

func (f *fixture) label(ordinal int, key, value string) {
	f.editPod(ordinal, func(pod *corev1.Pod) { pod.Labels[key] = value })
}

func (f *fixture) unlabel(ordinal int, key string) {
	f.editPod(ordinal, func(pod *corev1.Pod) { delete(pod.Labels, key) })
}

func (f *fixture) fail(ordinal int) {
	f.editPod(ordinal, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed })
}

// lose makes pods vanish at once.
func (f *fixture) lose(ordinals ...int) {
	for _, ordinal := range ordinals {
		f.Remove(f.pod(ordinal))
	}
}

// setUnready makes the pod of an ordinal and its successors unready, or lets them recover.
func (f *fixture) setUnready(ordinal int, unready bool) {
	f.SetUnready(fmt.Sprint("db-", ordinal), unready)
	f.RunKubernetes()
}

// refuseDryRuns has the API server refuse every dry run of a new pod, until Fault is set to nil.
func (f *fixture) refuseDryRuns() {
	f.FailWrites(simulation.Refused, func(w apiserver.Write) bool {
		return w.DryRun && w.Verb == "create" && w.Kind.Kind == "Pod"
	})
}

// allow has a judge let so many pods be updated.
func (f *fixture) allow(target int) {
	f.Plugins.Set("p", &strategytest.Plugin{Judge: strategytest.Rule(abi.VerdictProceed, &target)})
}

func (f *fixture) reconcile() bool { return f.Reconcile(f.set()) }

// reconcileAndCrash runs a reconcile that stores its decisions. The manager crashes before it acts on them.
func (f *fixture) reconcileAndCrash() {
	usual := f.Fault
	f.Fault = func(w apiserver.Write) (fault simulation.Fault) {
		if !w.DryRun && (w.Kind.Kind == "Pod" || w.Kind.Kind == "PersistentVolumeClaim") {
			fault.Outcome = simulation.CrashesBefore
		} else if usual != nil {
			fault = usual(w)
		}
		return fault
	}
	f.reconcile()
	f.Fault = usual
}

func (f *fixture) requeueTime() time.Time { return f.RequeueTime(f.set()) }

func (f *fixture) equal(what string, got, want any) {
	f.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.T.Fatalf("%s: got %v, want %v\nthe conditions are %+v", what, got, want, f.status().Conditions)
	}
}

// podWrites lists the pods that the controller has created, deleted or given another spec, as in "delete 2".
func (f *fixture) podWrites() (log []string) {
	for _, write := range f.Writes {
		if _, isPod := write.Object().(*corev1.Pod); !isPod {
			continue
		}
		before, _ := write.Old.(*corev1.Pod)
		after, _ := write.New.(*corev1.Pod)
		ordinal := strings.TrimPrefix(write.Object().GetName(), "db-")
		switch {
		case before == nil:
			log = append(log, "create "+ordinal)
		case after == nil || after.DeletionTimestamp != nil:
			log = append(log, "delete "+ordinal)
		case !equality.Semantic.DeepEqual(before.Spec, after.Spec):
			log = append(log, "patch "+ordinal)
		}
	}
	return log
}

// did checks what was done to pods since the last call.
func (f *fixture) did(want string) {
	f.T.Helper()
	f.equal("actions", strings.Join(f.podWrites(), ", "), want)
	f.Writes = nil
}

// runs checks the pods' ordinals and images, as in "0:v1 1:v2".
func (f *fixture) runs(want string) {
	f.T.Helper()
	var got []string
	for _, pod := range f.pods() {
		got = append(got, strings.TrimPrefix(pod.Name, "db-")+":"+pod.Spec.Containers[0].Image)
	}
	f.equal("pods", strings.Join(got, " "), want)
}

// stands checks that a condition is True, and for which reason.
func (f *fixture) stands(kind, reason string) {
	f.T.Helper()
	holds := slices.ContainsFunc(f.status().Conditions, func(c metav1.Condition) bool {
		return c.Type == kind && c.Status == metav1.ConditionTrue && c.Reason == reason
	})
	f.equal(kind+" for "+reason, holds, true)
}

// says checks the message of a condition.
func (f *fixture) says(kind, part string) {
	f.T.Helper()
	if c := meta.FindStatusCondition(f.status().Conditions, kind); c == nil || !strings.Contains(c.Message, part) {
		f.T.Fatalf("condition %s does not say %q: %+v", kind, part, f.status().Conditions)
	}
}
