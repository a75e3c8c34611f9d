package uniteddeployment

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/podtemplate"
	"tack.dev/tack/host/internal/strategy"
	"tack.dev/tack/host/internal/strategy/strategytest"
)

// failer is what *testing.T and *rapid.T have in common.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world holds the objects that a plan is made on, and applies plans to them. Its
// workloads do nothing until a test calls run.
type world struct {
	t         failer
	now       time.Time
	plugins   *strategytest.Source
	engine    *strategy.Engine
	ud        *v1alpha1.UnitedDeployment
	revisions []*appsv1.ControllerRevision
	workloads []workload
	pods      []*corev1.Pod
	made      int
}

const podTemplate = `{metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: v1}]}}`

// newWorld takes the YAML of a spec, which has Deployments unless it says otherwise.
func newWorld(t failer, spec string) *world {
	w := &world{t: t, now: time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC), plugins: strategytest.NewSource()}
	w.engine = strategy.NewEngine(w.plugins)
	w.ud = &v1alpha1.UnitedDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web", UID: "ud"}}
	w.edit(`{selector: {matchLabels: {app: web}}, template: {deploymentTemplate: {spec: {template: ` + podTemplate + `}}}}`)
	w.edit(spec)
	return w
}

const useStatefulSets = `template: {deploymentTemplate: null, statefulSetTemplate: {spec: {template: ` + podTemplate + `}}}`

// edit lays YAML over the spec.
func (w *world) edit(spec string) {
	w.t.Helper()
	if err := yaml.UnmarshalStrict([]byte(spec), &w.ud.Spec); err != nil {
		w.t.Fatalf("%v", err)
	}
	w.ud.Generation++
}

func (w *world) setImage(image string) {
	if t := w.ud.Spec.Template; t.DeploymentTemplate != nil {
		t.DeploymentTemplate.Spec.Template.Spec.Containers[0].Image = image
	} else {
		t.StatefulSetTemplate.Spec.Template.Spec.Containers[0].Image = image
	}
	w.ud.Generation++
}

func (w *world) request(verb v1alpha1.RolloutVerb) {
	w.made++
	setAnnotation(w.ud, v1alpha1.AnnotationRolloutRequest, fmt.Sprintf(`{"id":"%d","verb":%q}`, w.made, verb))
}

// plan makes a plan, and checks that doing so left its input alone.
func (w *world) plan() *actions {
	w.t.Helper()
	objects := func() (all []client.Object) {
		for _, object := range (&snapshot{ud: w.ud, pods: w.pods}).view(w.revisions, w.workloads).Objects {
			copied, _ := object.DeepCopyObject().(client.Object)
			all = append(all, copied)
		}
		return all
	}
	before := objects()
	s := &snapshot{now: w.now, ud: w.ud}
	s.invalid = s.validate()
	s.claim(w.revisions, w.workloads)
	if s.invalid == nil {
		if err := s.compare(podtemplate.Identical); err != nil {
			w.t.Fatalf("%v", err)
		}
	}
	if s.podsKnown = s.needsPods(); s.podsKnown {
		s.pods = w.pods
	}
	a, err := plan(context.Background(), w.engine, s)
	if err != nil {
		w.t.Fatalf("%v", err)
	}
	if !equality.Semantic.DeepEqual(before, objects()) {
		w.t.Fatalf("the plan modified its snapshot")
	}
	return a
}

// record applies a plan as far as its status, as if the manager then crashed.
func (w *world) record(a *actions) {
	if wanted := a.revision.Wanted; wanted != nil {
		w.revisions = append(slices.DeleteFunc(w.revisions, func(r *appsv1.ControllerRevision) bool { return r.Name == wanted.Name }), wanted)
	}
	w.ud.Status = *a.status
}

// pass makes a plan and applies it.
func (w *world) pass() *actions {
	w.t.Helper()
	a := w.plan()
	w.record(a)
	for _, next := range a.creates {
		w.add(next.clone())
	}
	for _, old := range slices.Concat(a.deletes, a.orphanings) {
		w.workloads = slices.DeleteFunc(w.workloads, func(x workload) bool { return x.GetUID() == old.GetUID() })
	}
	for _, c := range a.updates {
		if pod, ok := c.to.(*corev1.Pod); ok {
			w.pods[slices.IndexFunc(w.pods, func(p *corev1.Pod) bool { return p.UID == pod.UID })] = pod
			continue
		}
		i := slices.IndexFunc(w.workloads, func(x workload) bool { return x.GetUID() == c.to.GetUID() })
		c.to.SetGeneration(c.from.GetGeneration() + 1)
		switch to := c.to.(type) {
		case *appsv1.Deployment:
			w.workloads[i] = deployment{to}
		case *appsv1.StatefulSet:
			w.workloads[i] = statefulSet{to}
		}
	}
	w.revisions = slices.DeleteFunc(w.revisions, func(r *appsv1.ControllerRevision) bool { return a.expired.Get(r.Name) != nil })
	return a
}

func (w *world) add(next workload) {
	w.made++
	next.SetUID(types.UID(fmt.Sprint(w.made)))
	next.SetGeneration(1)
	next.SetCreationTimestamp(metav1.NewTime(w.now))
	w.workloads = append(w.workloads, next)
}

func (w *world) workload(subset string) workload {
	w.t.Helper()
	i := slices.IndexFunc(w.workloads, func(x workload) bool { return subsetOf(x) == subset })
	if i < 0 {
		w.t.Fatalf("subset %s has no workload", subset)
	}
	return w.workloads[i]
}

// run does a workload's work: it gets its pods, on its template. The first ones
// are ready, and stay as they were if they were. The rest find no node.
func (w *world) run(x workload, ready int) {
	var kept []*corev1.Pod
	w.pods = slices.DeleteFunc(w.pods, func(pod *corev1.Pod) bool {
		if x.owns(pod) && revisionOf(pod) == revisionOf(x.podTemplate()) {
			kept = append(kept, pod)
		}
		return subsetOf(pod) == subsetOf(x)
	})
	ready = min(ready, x.size())
	for i := range x.size() {
		pod := w.newPod(x, i)
		if i < len(kept) {
			pod = kept[i]
		}
		if i < ready && pod.Spec.NodeName == "" {
			pod.Spec.NodeName = "node"
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(w.now)},
			}}
		}
		w.pods = append(w.pods, pod)
	}
	size, up := int32(x.size()), int32(ready)
	switch x := x.(type) {
	case deployment:
		x.Status = appsv1.DeploymentStatus{ObservedGeneration: x.Generation, Replicas: size, UpdatedReplicas: size, ReadyReplicas: up, AvailableReplicas: up}
	case statefulSet:
		x.Status = appsv1.StatefulSetStatus{ObservedGeneration: x.Generation, Replicas: size, UpdatedReplicas: size, ReadyReplicas: up, AvailableReplicas: up}
	}
}

func (w *world) newPod(x workload, ordinal int) *corev1.Pod {
	w.made++
	owner := metav1.OwnerReference{Kind: x.kind(), Name: x.GetName(), UID: x.GetUID(), Controller: new(true)}
	if owner.Kind == "Deployment" {
		owner = metav1.OwnerReference{Kind: "ReplicaSet", Name: x.GetName() + "-hash", Controller: new(true)}
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("%s-%d", x.GetName(), ordinal), UID: types.UID(fmt.Sprint(w.made)), CreationTimestamp: metav1.NewTime(w.now),
			Labels:          labels.Merge(x.podTemplate().Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: "hash"}),
			OwnerReferences: []metav1.OwnerReference{owner},
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
		}},
	}
}

// settle plans and runs until a plan changes nothing. Room limits how many pods
// of a subset find a node.
func (w *world) settle(room map[string]int) *actions {
	w.t.Helper()
	for range 30 {
		for _, x := range w.workloads {
			ready, limited := room[subsetOf(x)]
			if !limited {
				ready = x.size()
			}
			w.run(x, ready)
		}
		before := w.ud.Status.DeepCopy()
		if a := w.pass(); a.writes() == 0 && equality.Semantic.DeepEqual(before, a.status) {
			return a
		}
	}
	w.t.Fatalf("the plans never settle: %+v", w.ud.Status)
	return nil
}

func (a *actions) writes() int {
	count := len(a.creates) + len(a.deletes) + len(a.orphanings) + len(a.updates) + len(a.obstacles) + len(a.expired)
	if a.revision.Wanted != nil {
		count++
	}
	return count
}

// expectSizes checks the workloads' sizes, in the order of the subsets.
func (w *world) expectSizes(want ...int) {
	w.t.Helper()
	var got []int
	for _, subset := range w.ud.Spec.Topology.Subsets {
		got = append(got, w.workload(subset.Name).size())
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the sizes are %v, want %v", got, want)
	}
}

// expectImages checks the workloads' images, in the order of the subsets.
func (w *world) expectImages(want ...string) {
	w.t.Helper()
	var got []string
	for _, subset := range w.ud.Spec.Topology.Subsets {
		got = append(got, w.workload(subset.Name).podTemplate().Spec.Containers[0].Image)
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the images are %v, want %v; the rollout is %+v", got, want, w.ud.Status.Rollout)
	}
}
