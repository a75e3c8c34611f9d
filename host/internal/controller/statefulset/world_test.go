package statefulset

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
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

// world is a cluster in memory: it applies plans, and plays the nodes and the
// garbage collector.
type world struct {
	t       tester
	now     time.Time
	plugins *strategytest.Source
	engine  *strategy.Engine

	set       *v1alpha1.StatefulSet
	pods      map[int]*corev1.Pod
	claims    map[string]*corev1.PersistentVolumeClaim
	revisions map[string]*appsv1.ControllerRevision
	uids      int

	// sick holds the ordinals whose containers are unready.
	sick map[int]bool
	// refusal is the API server's answer to a dry run.
	refusal string
	quotas  []corev1.ResourceQuota
	// lagging drops the status writes that only report progress.
	lagging bool
	// log lists what was done to pods, as in "delete 2".
	log   []string
	alarm time.Time
}

const (
	parallel   = "podManagementPolicy: Parallel\n"
	withClaims = "volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]\n"
	withPlugin = "plugins: [{name: p}]\n"
)

func rolling(fields string) string { return "updateStrategy: {rollingUpdate: {" + fields + "}}\n" }

// newWorld returns a set on image v1 that has no pods yet.
func newWorld(t tester, replicas int, spec string) *world {
	w := &world{
		t: t, now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), plugins: strategytest.NewSource(), sick: map[int]bool{},
		set:  &v1alpha1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "db", UID: "set"}},
		pods: map[int]*corev1.Pod{}, claims: map[string]*corev1.PersistentVolumeClaim{}, revisions: map[string]*appsv1.ControllerRevision{},
	}
	w.plugins.Set("p", &strategytest.Plugin{})
	w.engine = strategy.NewEngine(w.plugins)
	w.edit(fmt.Sprintf(`replicas: %d
selector: {matchLabels: {app: db}}
template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: v1, resources: {requests: {cpu: 1}}}]}}
%s`, replicas, spec))
	return w
}

// settled is newWorld with its pods up.
func settled(t tester, replicas int, spec string) *world {
	w := newWorld(t, replicas, spec)
	w.settle()
	w.log = nil
	return w
}

// edit lays YAML over the spec.
func (w *world) edit(spec string) {
	w.t.Helper()
	if err := yaml.UnmarshalStrict([]byte(spec), &w.set.Spec); err != nil {
		w.t.Fatalf("%v", err)
	}
	w.set.Generation++
}

func (w *world) setImage(image string) {
	w.set.Spec.Template.Spec.Containers[0].Image = image
	w.set.Generation++
}

func (w *world) request(verb v1alpha1.RolloutVerb) {
	w.uids++
	w.set.Annotations = map[string]string{v1alpha1.AnnotationRolloutRequest: fmt.Sprintf(`{"id":"%d","verb":%q}`, w.uids, verb)}
}

// decide makes a plan and stores what comes before its steps. It reports whether
// that took a write.
func (w *world) decide() (*actions, bool) {
	w.t.Helper()
	s := newSnapshot(w.set.DeepCopy(), nil, w.now)
	var all []*corev1.Pod
	for _, ordinal := range sortedKeys(w.pods) {
		all = append(all, w.pods[ordinal].DeepCopy())
	}
	if s.invalid == nil {
		s.claims, s.quotas = maps.Clone(w.claims), w.quotas
		s.pods, s.history = s.sortOut(all, slices.Collect(maps.Values(w.revisions)))
		if err := s.compare(podtemplate.Identical); err != nil {
			w.t.Fatalf("%v", err)
		}
		if s.needsRehearsal() {
			s.refusal.Cause = w.refusal
		}
	}
	a, err := plan(context.Background(), w.engine, s)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	for i, ordinal := range sortedKeys(w.pods) {
		if !equality.Semantic.DeepEqual(all[i], w.pods[ordinal]) {
			w.t.Fatalf("the plan modified cached pod %d", ordinal)
		}
	}

	if a.revision.Wanted != nil {
		w.revisions[a.revision.Name] = a.revision.Wanted
	}
	for _, old := range a.expired {
		delete(w.revisions, old.Name)
	}
	store := !equality.Semantic.DeepEqual(&w.set.Status, a.status) && (!w.lagging || !onlyProgress(&w.set.Status, a.status))
	if store {
		w.set.Status = *a.status
	}
	if a.togglesFinalizer {
		w.set.Finalizers = map[bool][]string{true: {v1alpha1.FinalizerClaimRetention}}[s.needsFinalizer()]
	}
	w.alarm = a.alarm.At()
	return a, store || a.togglesFinalizer || a.revision.Wanted != nil
}

// pass makes and applies one plan, and reports whether it wrote anything.
func (w *world) pass() bool {
	w.t.Helper()
	a, wrote := w.decide()
	steps := slices.Concat(a.creates, a.removals, a.updates)
	for _, s := range steps {
		w.take(s)
	}
	return wrote || len(steps) > 0
}

func (w *world) take(s step) {
	for _, claim := range s.newClaims {
		claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests}
		w.claims[claim.Name] = claim
	}
	for _, c := range s.claims {
		w.claims[c.to.Name] = c.to
	}
	if s.from == s.to {
		return
	}
	pod := s.to
	if pod == nil {
		pod = s.from.DeepCopy()
	}
	ordinal, _ := ordinalOf(pod.Name, "db")
	switch {
	case s.from == nil:
		w.uids++
		pod.UID, pod.Status.Phase = types.UID(fmt.Sprint(w.uids)), corev1.PodPending
		w.log = append(w.log, fmt.Sprint("create ", ordinal))
	case s.to == nil:
		pod.DeletionTimestamp = &metav1.Time{Time: w.now}
		w.log = append(w.log, fmt.Sprint("delete ", ordinal))
	case !equality.Semantic.DeepEqual(s.from.Spec, s.to.Spec):
		w.log = append(w.log, fmt.Sprint("patch ", ordinal))
	}
	w.pods[ordinal] = pod
}

// kubelet brings one pod's status up to date, and reports whether it changed. A
// container of image "bad" never gets ready.
func (w *world) kubelet(ordinal int) bool {
	pod := w.pods[ordinal]
	if pod.DeletionTimestamp != nil {
		delete(w.pods, ordinal)
		return true
	}
	if pod.Status.Phase == corev1.PodFailed {
		return false
	}
	before, c := pod.Status.DeepCopy(), pod.Spec.Containers[0]
	if old := pod.Status.ContainerStatuses; old == nil || old[0].Image != c.Image {
		status := corev1.ContainerStatus{Name: c.Name, Image: c.Image}
		if old != nil {
			status.RestartCount = old[0].RestartCount + 1
		}
		status.ContainerID = fmt.Sprint(pod.UID, "/", status.RestartCount)
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(w.now)}
		pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{status}
	}
	if c.Resources.Requests.Cpu().Value() < 100 || pod.Status.ContainerStatuses[0].Resources == nil {
		pod.Status.ContainerStatuses[0].Resources = c.Resources.DeepCopy()
	} else if !equality.Semantic.DeepEqual(&c.Resources, pod.Status.ContainerStatuses[0].Resources) {
		w.setCondition(pod, corev1.PodResizePending, true).Reason = corev1.PodReasonInfeasible
	}
	ready := c.Image != "bad" && !w.sick[ordinal]
	for _, gate := range pod.Spec.ReadinessGates {
		condition := pods.Condition(pod, gate.ConditionType)
		ready = ready && condition != nil && condition.Status == corev1.ConditionTrue
	}
	w.setCondition(pod, corev1.PodReady, ready)
	return !equality.Semantic.DeepEqual(before, &pod.Status)
}

func (w *world) setCondition(pod *corev1.Pod, kind corev1.PodConditionType, holds bool) *corev1.PodCondition {
	if pods.Condition(pod, kind) == nil {
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind})
	}
	c, value := pods.Condition(pod, kind), map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue, false: corev1.ConditionFalse}[holds]
	if c.Status != value {
		c.Status, c.LastTransitionTime = value, metav1.NewTime(w.now)
	}
	return c
}

// settle runs passes and nodes until neither has anything to do. No time passes.
func (w *world) settle() {
	w.t.Helper()
	for range 200 {
		changed := w.pass()
		for _, ordinal := range sortedKeys(w.pods) {
			changed = w.kubelet(ordinal) || changed
		}
		if !changed {
			return
		}
	}
	w.t.Fatalf("it never settles; the last actions were %v, and the status is %+v", w.log[max(len(w.log)-10, 0):], w.set.Status)
}

func (w *world) sleep(d time.Duration) { w.now = w.now.Add(d) }

// sicken makes a pod unready, and its successors too.
func (w *world) sicken(ordinal int) {
	w.sick[ordinal] = true
	w.kubelet(ordinal)
}

func (w *world) equal(what string, got, want any) {
	w.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.t.Fatalf("%s: got %v, want %v\nthe conditions are %+v", what, got, want, w.set.Status.Conditions)
	}
}

// did checks what was done to pods since the last call.
func (w *world) did(want string) {
	w.t.Helper()
	w.equal("actions", strings.Join(w.log, ", "), want)
	w.log = nil
}

// runs checks the pods, as in "0:v1 1:v2".
func (w *world) runs(want string) {
	w.t.Helper()
	var got []string
	for _, ordinal := range sortedKeys(w.pods) {
		got = append(got, fmt.Sprint(ordinal, ":", w.pods[ordinal].Spec.Containers[0].Image))
	}
	w.equal("pods", strings.Join(got, " "), want)
}

// stands checks which kstatus condition is True, and why.
func (w *world) stands(kind, reason string) {
	w.t.Helper()
	holds := slices.ContainsFunc(w.set.Status.Conditions, func(c metav1.Condition) bool {
		return c.Type == kind && c.Status == metav1.ConditionTrue && c.Reason == reason
	})
	w.equal(kind+" for "+reason, holds, true)
}
