package extendeddaemonset

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/daemon"
	"tack.dev/tack/host/internal/dryrun"
	"tack.dev/tack/host/internal/nodes"
	"tack.dev/tack/host/internal/pods"
	"tack.dev/tack/host/internal/podtemplate"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

// tester is what a testing.T and a rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(string, ...any)
}

// world is a cluster in memory: it applies plans, and plays the scheduler and the
// nodes. A pod whose image starts with "bad" never gets ready.
type world struct {
	t       tester
	now     time.Time
	plugins *strategytest.Source
	engine  *strategy.Engine

	eds         *v1alpha1.ExtendedDaemonSet
	nodes       []*corev1.Node
	pods        []*corev1.Pod
	sets        []*v1alpha1.ExtendedDaemonSetReplicaSet
	settings    []*v1alpha1.ExtendedDaemonsetSetting
	podTemplate *corev1.PodTemplate
	past        past
	watch       daemon.Watch
	serial      int

	server dryRunServer
	// refusal is the outcome of the spec's dry run.
	refusal     dryrun.Refusal
	comparisons comparisons

	// log lists what was done to pods, as in "-n1" and "+n1:v2".
	log    []string
	events []string
	alarm  time.Time
}

const (
	// quickly fills every node in one pass.
	quickly    = "strategy: {rollingUpdate: {slowStartAdditiveIncrease: 100%}}"
	withPlugin = "plugins: [{name: p}]"
	oldSet     = types.UID("old-daemon-set")
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func rolling(fields string) string    { return "strategy: {rollingUpdate: {" + fields + "}}" }
func withCanary(fields string) string { return "strategy: {canary: {" + fields + "}}" }

// newWorld returns a daemon on image v1 that has no pods yet, and nodes from n1 on.
func newWorld(t tester, nodes int, specs ...string) *world {
	w := &world{
		t: t, now: noon, plugins: strategytest.NewSource(),
		eds: &v1alpha1.ExtendedDaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "agent", UID: "eds", Annotations: map[string]string{}}},
	}
	w.plugins.Set("p", &strategytest.Plugin{})
	w.engine = strategy.NewEngine(w.plugins)
	for i := range nodes {
		w.addNode(fmt.Sprint("n", i+1), nil)
	}
	w.edit("template: {spec: {containers: [{name: agent, image: v1}]}}")
	w.edit(specs...)
	return w
}

// settled is newWorld with its pods up.
func settled(t tester, nodes int, specs ...string) *world {
	w := newWorld(t, nodes, append([]string{quickly}, specs...)...)
	w.settle()
	w.log, w.events = nil, nil
	return w
}

// edit lays YAML over the spec.
func (w *world) edit(specs ...string) {
	w.t.Helper()
	w.eds = w.eds.DeepCopy()
	for _, spec := range specs {
		w.must(yaml.UnmarshalStrict([]byte(spec), &w.eds.Spec))
	}
	w.eds.Generation++
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatalf("%v", err)
	}
}

func (w *world) setImage(image string) {
	w.edit()
	w.eds.Spec.Template.Spec.Containers[0].Image = image
}

func (w *world) request(verb v1alpha1.RolloutVerb) {
	w.serial++
	w.eds.Annotations[v1alpha1.AnnotationRolloutRequest] = fmt.Sprintf(`{"id":"%d","verb":%q}`, w.serial, verb)
}

func (w *world) addNode(name string, labels map[string]string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{"name": name}, Annotations: map[string]string{}}}
	maps.Copy(node.Labels, labels)
	w.nodes = append(w.nodes, node)
	w.setReady(name, true)
}

func (w *world) node(name string) *corev1.Node {
	if i := slices.IndexFunc(w.nodes, func(n *corev1.Node) bool { return n.Name == name }); i >= 0 {
		return w.nodes[i]
	}
	return nil
}

func (w *world) removeNode(name string) {
	w.nodes = slices.DeleteFunc(w.nodes, func(n *corev1.Node) bool { return n.Name == name })
}

func (w *world) taint(name string, effect corev1.TaintEffect) {
	w.node(name).Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: effect}}
}

// setReady takes a node down, with its pods, or brings it back.
func (w *world) setReady(name string, ready bool) {
	node := w.node(name)
	node.Spec.Taints, node.Status.Conditions = nil, []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	if !ready {
		node.Status.Conditions = nil
		for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: effect})
		}
		for _, pod := range w.on(name) {
			pod.Status.Conditions = nil
		}
	}
}

func (w *world) addSetting(name, spec string) *v1alpha1.ExtendedDaemonsetSetting {
	w.t.Helper()
	w.serial++
	s := &v1alpha1.ExtendedDaemonsetSetting{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, CreationTimestamp: metav1.Unix(int64(w.serial), 0)}}
	w.must(yaml.UnmarshalStrict([]byte("reference: {name: agent}\n"+spec), &s.Spec))
	w.settings = append(w.settings, s)
	return s
}

func (w *world) on(node string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(w.pods), func(pod *corev1.Pod) bool { return daemon.NodeOf(pod) != node })
}

// pod returns the only pod of a node.
func (w *world) pod(node string) *corev1.Pod {
	w.t.Helper()
	on := w.on(node)
	if len(on) != 1 {
		w.t.Fatalf("node %s has %d pods: %s", node, len(on), w.images())
	}
	return on[0]
}

func (w *world) lose(node string) {
	w.pods = slices.DeleteFunc(w.pods, func(pod *corev1.Pod) bool { return daemon.NodeOf(pod) == node })
}

// restart gives a node's container a restart count, as of now.
func (w *world) restart(node string, count int32) {
	w.pod(node).Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "agent", RestartCount: count,
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", FinishedAt: metav1.NewTime(w.now)}},
	}}
}

// unschedule makes a node's pod one that has been refused since some time.
func (w *world) unschedule(node string, age time.Duration) {
	pod := w.pod(node)
	pod.Spec.NodeName, pod.CreationTimestamp = "", metav1.NewTime(w.now.Add(-age))
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
		{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
	}}
}

func (w *world) identify(object metav1.Object) {
	w.serial++
	if object.GetName() == "" {
		object.SetName(fmt.Sprint(object.GetGenerateName(), w.serial))
	}
	object.SetUID(types.UID(fmt.Sprint("uid-", w.serial)))
	object.SetCreationTimestamp(metav1.NewTime(w.now))
}

func (w *world) snapshot() *snapshot {
	w.t.Helper()
	var settings []*setting
	for _, s := range w.settings {
		settings = append(settings, &setting{ExtendedDaemonsetSetting: s})
	}
	s := newSnapshot(w.eds, nil, newSite(slices.SortedFunc(slices.Values(w.nodes), nodes.ByName), settings), w.now)
	for _, set := range w.sets {
		s.replicaSets, s.taken = append(s.replicaSets, newReplicaSet(set, w.eds.Spec.Selector)), append(s.taken, set.Name)
	}
	s.sortOut(w.pods)
	for _, pod := range w.pods {
		if controllerOf(pod) == oldSet {
			s.pods = append(s.pods, pod)
		}
	}
	s.podTemplate, s.past, s.watch = w.podTemplate, w.past, &w.watch
	w.must(s.compare(podtemplate.Identical))
	s.refusal = w.refusal
	s.datadogPods = slices.DeleteFunc(slices.Clone(w.pods), func(pod *corev1.Pod) bool { return !runsForDatadog(pod) })
	s.backoff.observe(s)
	s.comparePods(context.Background(), &w.server, &w.comparisons)
	return s
}

// dryRunServer counts dry runs, and accepts each object as it is unless it has an error.
type dryRunServer struct {
	client.Writer
	err   error
	calls int
}

func (s *dryRunServer) Create(context.Context, client.Object, ...client.CreateOption) error {
	s.calls++
	return s.err
}

// pass makes a plan and applies it. It reports whether that took a write.
func (w *world) pass() bool {
	w.t.Helper()
	inputs := func() string {
		data, err := json.Marshal([]any{w.eds, w.sets, w.pods[:min(len(w.pods), 12)], w.podTemplate})
		w.must(err)
		return string(data)
	}
	before := inputs()
	a, err := plan(context.Background(), w.engine, w.snapshot())
	w.must(err)
	if inputs() != before {
		w.t.Fatalf("the plan has modified its snapshot")
	}
	w.alarm = a.alarm.At()
	if a.draft != nil {
		set := a.draft.DeepCopy()
		w.identify(set)
		w.sets = append(w.sets, set)
	}
	if a.record != nil {
		w.set(a.record.to.GetName()).Annotations = a.record.to.GetAnnotations()
	}
	stored := a.record != nil || !equality.Semantic.DeepEqual(&w.eds.Status, a.status)
	if stored {
		w.eds.Status = *a.status
		for _, event := range a.events {
			w.events = append(w.events, event.Reason)
		}
	}
	w.past.record(a, w.now)
	w.write(a)
	return stored || a.draft != nil || len(a.adoptions)+a.writes()+len(a.setStatuses) > 0
}

func (w *world) write(a *actions) {
	for _, d := range a.deletes {
		if d.pod.DeletionTimestamp != nil {
			w.t.Fatalf("pod %s is deleted twice", d.pod.Name)
		}
		d.pod.DeletionTimestamp = &metav1.Time{Time: w.now.Add(30 * time.Second)}
		d.pod.DeletionGracePeriodSeconds = new(int64(30))
		delete(w.past.backoff, daemon.NodeOf(d.pod))
		if w.log = append(w.log, "-"+daemon.NodeOf(d.pod)); d.strike {
			w.past.strike(strikeOf(d.pod), w.now)
		}
	}
	for _, o := range a.creates {
		pod := o.render()
		w.identify(pod)
		w.past.created(o.node, w.now)
		w.pods, w.log = append(w.pods, pod), append(w.log, "+"+o.node+":"+imageOf(pod))
	}
	for _, c := range slices.Concat(a.adoptions, a.specs, a.changes) {
		switch to := c.to.(type) {
		case *corev1.PodTemplate:
			w.podTemplate = to
		case *corev1.Pod:
			w.pods[slices.IndexFunc(w.pods, func(pod *corev1.Pod) bool { return pod.UID == to.UID })] = to
		case *v1alpha1.ExtendedDaemonSetReplicaSet:
			w.set(to.Name).Spec = to.Spec
		}
	}
	for _, s := range a.setStatuses {
		w.set(s.set.Name).Status = *s.status
	}
	for _, set := range a.expired {
		if slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return controllerOf(pod) == set.UID }) {
			w.t.Fatalf("replica set %s is deleted with its pods", set.Name)
		}
		w.sets = slices.DeleteFunc(w.sets, func(other *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return other.UID == set.UID })
	}
}

func (w *world) set(name string) *v1alpha1.ExtendedDaemonSetReplicaSet {
	w.t.Helper()
	i := slices.IndexFunc(w.sets, func(set *v1alpha1.ExtendedDaemonSetReplicaSet) bool { return set.Name == name })
	if i < 0 {
		w.t.Fatalf("there is no replica set %q", name)
	}
	return w.sets[i]
}

func (w *world) latest() *v1alpha1.ExtendedDaemonSetReplicaSet {
	w.t.Helper()
	return w.set(w.eds.Status.Rollout.Revision)
}

// play lets the nodes that are up stop and start pods, and reports whether any did.
func (w *world) play() (changed bool) {
	byName := make(map[string]*corev1.Node, len(w.nodes))
	for _, node := range w.nodes {
		byName[node.Name] = node
	}
	w.pods = slices.DeleteFunc(w.pods, func(pod *corev1.Pod) bool {
		node := byName[daemon.NodeOf(pod)]
		up := node != nil && len(node.Status.Conditions) > 0
		switch {
		case pod.DeletionTimestamp != nil:
			gone := up || node == nil || pod.Spec.NodeName == ""
			changed = changed || gone
			return gone
		case !up:
		case pod.Status.Phase == "":
			pod.Spec.NodeName, pod.Status.Phase, changed = node.Name, corev1.PodRunning, true
			fallthrough
		case pod.Status.Phase == corev1.PodRunning && len(pod.Status.Conditions) == 0:
			if !strings.HasPrefix(imageOf(pod), "bad") {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.now)}}
				changed = true
			}
		}
		return false
	})
	return changed
}

// plans makes passes until one writes nothing, while the nodes do nothing.
func (w *world) plans() {
	w.t.Helper()
	for i := 0; w.pass(); i++ {
		if i > 1000 {
			w.t.Fatalf("the passes never end: %+v", w.eds.Status)
		}
	}
}

// settle goes on until neither the passes nor the nodes change anything.
func (w *world) settle() {
	w.t.Helper()
	for i := 0; ; i++ {
		if w.plans(); !w.play() {
			return
		}
		if i > 1000 {
			w.t.Fatalf("it never settles: %s", w.images())
		}
	}
}

// wait lets time pass. Only the alarm causes passes meanwhile.
func (w *world) wait(d time.Duration) {
	w.t.Helper()
	end := w.now.Add(d)
	for w.settle(); !w.alarm.IsZero() && !w.alarm.After(end); w.settle() {
		if !w.alarm.After(w.now) {
			w.t.Fatalf("the alarm is set for %s, which has passed", w.alarm)
		}
		w.now = w.alarm
	}
	w.now = end
}

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func serves(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && pods.IsReady(pod) }

// images lists each node's, or "-" for none.
func (w *world) images() string {
	list := make([]string, len(w.nodes))
	for i, node := range w.nodes {
		var on []string
		for _, pod := range w.on(node.Name) {
			on = append(on, imageOf(pod))
		}
		if list[i] = strings.Join(on, "+"); len(on) == 0 {
			list[i] = "-"
		}
	}
	return strings.Join(list, " ")
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("at %s, %s: got %v, want %v\npods: %s\nrollout: %+v", w.now.Format(time.TimeOnly), what, got, want, w.images(), w.eds.Status.Rollout)
	}
}

// expect settles, and checks the images and the state.
func (w *world) expect(images string, state v1alpha1.ExtendedDaemonSetState) {
	w.t.Helper()
	w.settle()
	w.equal("the images", w.images(), images)
	w.equal("the state", w.eds.Status.State, state)
}

// did checks the log, and clears it.
func (w *world) did(want string) {
	w.t.Helper()
	w.equal("the writes", strings.Join(w.log, " "), want)
	w.log = nil
}

// says checks that a condition is True, its reason and a part of its message.
func (w *world) says(kind, reason, part string) {
	w.t.Helper()
	c := meta.FindStatusCondition(w.eds.Status.Conditions, kind)
	if c == nil || c.Status != metav1.ConditionTrue || c.Reason != reason || !strings.Contains(c.Message, part) {
		w.t.Fatalf("want %s with reason %s saying %q, got %+v", kind, reason, part, c)
	}
}
