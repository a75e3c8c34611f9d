package extendeddaemonset_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/daemon"
	"tack.dev/tack/host/internal/controller/extendeddaemonset"
	"tack.dev/tack/host/internal/rollout/strategy"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/testing/simtest"
)

// fixture runs the real reconciler on a simulated cluster. The test plays the scheduler and the kubelets, so
// that it can hold a pod in any state.
//
// The fixture's objects are copies. A test edits, adds and removes them, and reconcile stores those edits and
// then refreshes the copies. An object without a UID is stored as a new object.
type fixture struct {
	*simtest.Cluster

	eds         *v1alpha1.ExtendedDaemonSet
	nodes       []*corev1.Node
	pods        []*corev1.Pod
	sets        []*v1alpha1.ExtendedDaemonSetReplicaSet
	settings    []*v1alpha1.ExtendedDaemonsetSetting
	podTemplate *corev1.PodTemplate
	// stored has the stored object of each copy.
	stored map[types.UID]client.Object

	// specErr fails the dry runs that check the spec, and sampleErr the dry runs that pods are compared with.
	// samples counts the second sort.
	specErr, sampleErr error
	samples            int

	// log lists the deletions and creations of pods, as in "-n1" and "+n1:v2". events lists the events' reasons.
	log, events []string
	requests    int
}

const (
	// quickly gives every node its pod in one reconcile.
	quickly    = "strategy: {rollingUpdate: {slowStartAdditiveIncrease: 100%}}"
	withPlugin = "plugins: [{name: p}]"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func rolling(fields string) string    { return "strategy: {rollingUpdate: {" + fields + "}}" }
func withCanary(fields string) string { return "strategy: {canary: {" + fields + "}}" }

// newFixture returns a daemon on image v1 that has no pods yet, and nodes from n1 on.
func newFixture(t simtest.T, nodes int, specs ...string) *fixture {
	f := &fixture{
		Cluster: simtest.New(t, simtest.Options{Options: simulation.Options{Start: noon}}),
		eds:     &v1alpha1.ExtendedDaemonSet{},
	}
	f.eds.Name, f.eds.Annotations = "agent", map[string]string{}
	f.Plugins.Set("p", &strategytest.Plugin{})
	f.Store.Webhook = f.admit
	f.BeforeWrite = f.checkWrite
	for i := range nodes {
		f.addNode(fmt.Sprint("n", i+1), nil)
	}
	f.edit("template: {spec: {containers: [{name: agent, image: v1}]}}")
	f.edit(specs...)
	return f
}

// settled is newFixture with its pods running.
func settled(t simtest.T, nodes int, specs ...string) *fixture {
	f := newFixture(t, nodes, append([]string{quickly}, specs...)...)
	f.settle()
	f.log, f.events = nil, nil
	return f
}

// admit is the cluster's webhook for pods.
func (f *fixture) admit(review apiserver.Review) error {
	switch {
	case daemon.NodeOf(review.Pod) != "dry-run":
		return nil
	case strings.HasPrefix(review.Pod.Name, f.eds.Name):
		return f.specErr
	}
	f.samples++
	return f.sampleErr
}

// checkWrite fails the test on a deletion that is never right.
func (f *fixture) checkWrite(write apiserver.Write) {
	switch {
	case write.Verb != "delete":
	case write.Kind.Kind == "Pod":
		if pod := simtest.Get[*corev1.Pod](f.Cluster, write.Key.Name); pod == nil || pod.DeletionTimestamp != nil {
			f.T.Fatalf("pod %s is deleted twice", write.Key.Name)
		}
	case len(f.Store.Dependents(f.set(write.Key.Name).UID)) > 0:
		f.T.Fatalf("replica set %s is deleted with its pods", write.Key.Name)
	}
}

// copies returns all of the fixture's objects.
func (f *fixture) copies() []client.Object {
	all := slices.Concat(objects(f.nodes), objects(f.pods), objects(f.sets), objects(f.settings))
	if f.podTemplate != nil {
		all = append(all, f.podTemplate)
	}
	return append(all, f.eds)
}

func objects[O client.Object](list []O) (all []client.Object) {
	for _, object := range list {
		all = append(all, object)
	}
	return all
}

// storeEdits makes the cluster's objects equal to the copies.
func (f *fixture) storeEdits() {
	copies, names := f.copies(), map[types.UID]string{}
	for _, object := range copies {
		names[object.GetUID()] = object.GetName()
	}
	for uid, object := range f.stored {
		if names[uid] != object.GetName() {
			f.Remove(object)
		}
	}
	f.stored = map[types.UID]client.Object{}
	for _, object := range copies {
		if _, isNode := object.(*corev1.Node); !isNode {
			object.SetNamespace(simtest.Namespace)
		}
		if object.GetUID() == "" {
			added := apiserver.DeepCopy(object)
			f.Store.Add(simulation.User, added)
			assign(object, added)
		} else if !reflect.DeepEqual(object, f.Store.Latest(object)) {
			f.Put(object)
			object.SetResourceVersion(f.Store.Latest(object).GetResourceVersion())
		}
		f.stored[object.GetUID()] = f.Store.Latest(object)
	}
}

// assign overwrites a copy in place, so that a test's pointers to it stay valid.
func assign(object, stored client.Object) {
	reflect.ValueOf(object).Elem().Set(reflect.ValueOf(apiserver.DeepCopy(stored)).Elem())
}

// refreshed returns a copy of each stored object of a type, and reuses the given copies.
func refreshed[O client.Object](f *fixture, copies ...O) (all []O) {
	byUID := map[types.UID]O{}
	for _, object := range copies {
		byUID[object.GetUID()] = object
	}
	for _, stored := range simtest.List[O](f.Cluster) {
		object, known := byUID[stored.GetUID()]
		if !known {
			object = apiserver.DeepCopy(stored).(O)
		} else if object.GetResourceVersion() != stored.GetResourceVersion() {
			assign(object, stored)
		}
		all = append(all, object)
	}
	return all
}

// reconcile stores the test's edits, runs one reconcile and refreshes the copies. It reports whether the
// reconcile changed any object.
func (f *fixture) reconcile() bool {
	f.T.Helper()
	f.storeEdits()
	f.Writes, f.Events = nil, nil
	changed := f.Reconcile(f.eds)
	for _, write := range f.Writes {
		switch pod, isPod := write.Object().(*corev1.Pod); {
		case !isPod:
		case write.Old == nil:
			f.log = append(f.log, "+"+daemon.NodeOf(pod)+":"+imageOf(pod))
		case write.New == nil || pod.DeletionTimestamp != nil:
			f.log = append(f.log, "-"+daemon.NodeOf(pod))
		}
	}
	for _, event := range f.Events {
		f.events = append(f.events, event.Reason)
	}

	f.eds = refreshed(f, f.eds)[0]
	f.pods = refreshed(f, f.pods...)
	f.sets = refreshed(f, f.sets...)
	f.settings = refreshed(f, f.settings...)
	f.podTemplate = simtest.Get[*corev1.PodTemplate](f.Cluster, f.eds.Name).DeepCopy()
	clear(f.stored)
	for _, object := range f.copies() {
		f.stored[object.GetUID()] = f.Store.Latest(object)
	}
	return changed
}

// reconcileUntilIdle reconciles until that changes nothing, while the kubelets do nothing.
func (f *fixture) reconcileUntilIdle() {
	f.T.Helper()
	for i := 0; f.reconcile(); i++ {
		if i > 1000 {
			f.T.Fatalf("the reconciles never end: %+v", f.eds.Status)
		}
	}
}

// settle runs until neither Tack nor the kubelets change anything. No time passes.
func (f *fixture) settle() {
	f.T.Helper()
	for range 1000 {
		f.reconcileUntilIdle()
		if !f.runKubelets() {
			return
		}
	}
	f.T.Fatalf("the cluster never settles: %s", f.images())
}

func (f *fixture) requeueTime() time.Time { return f.RequeueTime(f.eds) }

// wait lets time pass. Only a requeue causes a reconcile meanwhile.
func (f *fixture) wait(d time.Duration) {
	f.T.Helper()
	end := f.Now().Add(d)
	f.settle()
	for next := f.requeueTime(); !next.IsZero() && !next.After(end); next = f.requeueTime() {
		// A requeue for a time that has passed is rounded up to a millisecond.
		if next.Sub(f.Now()) <= time.Millisecond {
			f.T.Fatalf("the requeue is for %s, which has passed", next)
		}
		f.JumpTo(next)
		f.settle()
	}
	f.JumpTo(end)
}

// planner returns a function that plans on the fixture's present objects, without observing or applying.
func (f *fixture) planner(quotas []corev1.ResourceQuota) func() (extendeddaemonset.Result, error) {
	f.storeEdits()
	plan, err := extendeddaemonset.Inputs{
		Now: f.Now(), EDS: f.eds, ReplicaSets: f.sets, Pods: f.pods, Nodes: simtest.List[*corev1.Node](f.Cluster),
		Quotas: quotas, Client: f.Client,
	}.Planner(strategy.NewEngine(f.Plugins, strategy.Services{}))
	f.Must(err)
	return plan
}

func (f *fixture) equal(what string, got, want any) {
	f.T.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.T.Fatalf("at %s, %s: got %v, want %v\npods: %s\nrollout: %+v", f.Now().Format(time.TimeOnly), what, got,
			want, f.images(), f.eds.Status.Rollout)
	}
}

// expect settles, and checks the images and the state.
func (f *fixture) expect(images string, state v1alpha1.ExtendedDaemonSetState) {
	f.T.Helper()
	f.settle()
	f.equal("the images", f.images(), images)
	f.equal("the state", f.eds.Status.State, state)
}

// expectWrites checks the log, and clears it.
func (f *fixture) expectWrites(want string) {
	f.T.Helper()
	f.equal("the writes", strings.Join(f.log, " "), want)
	f.log = nil
}

// expectCondition checks that a condition is True, its reason and a part of its message.
func (f *fixture) expectCondition(kind, reason, part string) {
	f.T.Helper()
	c := meta.FindStatusCondition(f.eds.Status.Conditions, kind)
	if c == nil || c.Status != metav1.ConditionTrue || c.Reason != reason || !strings.Contains(c.Message, part) {
		f.T.Fatalf("want %s with reason %s saying %q, got %+v", kind, reason, part, c)
	}
}
