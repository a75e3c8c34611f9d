package uniteddeployment_test

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/expect"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

// fixture is one UnitedDeployment on a simulated cluster. Kubernetes is paused, and the test plays the part of the
// workloads' controllers: a workload has no pods and no status until the test calls run or settle.
type fixture struct {
	*simtest.Cluster
	name string
	// podsCreated gives each pod a new UID.
	podsCreated int
}

const (
	podTemplate     = `{metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: v1}]}}`
	useStatefulSets = `template: {deploymentTemplate: null,
		statefulSetTemplate: {spec: {template: ` + podTemplate + `}}}`
)

// newFixture takes the YAML of a spec. The subsets are Deployments, unless the spec includes useStatefulSets.
func newFixture(t simtest.T, spec string) *fixture { return newNamedFixture(t, "web", spec) }

func newNamedFixture(t simtest.T, name, spec string) *fixture {
	f := &fixture{Cluster: simtest.New(t, simtest.Options{}), name: name}
	f.Paused = kube.Everything
	f.RunKubernetes()
	ud := &v1alpha1.UnitedDeployment{ObjectMeta: metav1.ObjectMeta{Name: name}}
	f.Decode(`{selector: {matchLabels: {app: web}},
		template: {deploymentTemplate: {spec: {template: `+podTemplate+`}}}}`, &ud.Spec)
	f.Create(ud, `{spec: `+spec+`}`)
	return f
}

func (f *fixture) ud() *v1alpha1.UnitedDeployment {
	return simtest.Get[*v1alpha1.UnitedDeployment](f.Cluster, f.name)
}

func (f *fixture) condition(kind string) metav1.Condition {
	return ptr.Deref(meta.FindStatusCondition(f.ud().Status.Conditions, kind), metav1.Condition{})
}

func (f *fixture) revisions() []*appsv1.ControllerRevision {
	return simtest.List[*appsv1.ControllerRevision](f.Cluster)
}

func (f *fixture) stableRevision() *appsv1.ControllerRevision {
	return simtest.Get[*appsv1.ControllerRevision](f.Cluster, f.ud().Status.Rollout.StableRevision)
}

func (f *fixture) change(change func(*v1alpha1.UnitedDeploymentSpec)) {
	f.T.Helper()
	simtest.Update(f.Cluster, f.ud(), func(ud *v1alpha1.UnitedDeployment) { change(&ud.Spec) })
}

// edit lays YAML over the spec.
func (f *fixture) edit(text string) {
	f.T.Helper()
	f.change(func(spec *v1alpha1.UnitedDeploymentSpec) { f.Decode(text, spec) })
}

func (f *fixture) setImage(image string) {
	f.change(func(spec *v1alpha1.UnitedDeploymentSpec) {
		if t := spec.Template; t.DeploymentTemplate != nil {
			t.DeploymentTemplate.Spec.Template.Spec.Containers[0].Image = image
		} else {
			t.StatefulSetTemplate.Spec.Template.Spec.Containers[0].Image = image
		}
	})
}

func (f *fixture) request(verb v1alpha1.RolloutVerb) { f.Request(f.ud(), verb) }

// reconcile runs one reconcile, and returns its changes to objects other than the UnitedDeployment. Afterwards
// f.Events has the events of that reconcile alone.
func (f *fixture) reconcile() []apiserver.Change {
	f.T.Helper()
	f.Writes, f.Events = nil, nil
	f.Reconcile(f.ud())
	return slices.DeleteFunc(slices.Clone(f.Writes), func(c apiserver.Change) bool {
		return c.Object().GetUID() == f.ud().UID
	})
}

// attempts runs one reconcile in which the API server refuses every write to a kind, apart from dry runs. It
// returns the refused writes, each as "verb name".
func (f *fixture) attempts(kind string) (refused []string) {
	f.FailWrites(simulation.Refused, func(w apiserver.Write) bool {
		matches := w.Kind.Kind == kind && !w.DryRun
		if matches {
			refused = append(refused, w.Verb+" "+w.Key.Name)
		}
		return matches
	})
	f.reconcile()
	f.Fault = nil
	return refused
}

// settle runs the workloads and reconciles, until a reconcile changes nothing. room limits how many pods of a
// subset find a node.
func (f *fixture) settle(room map[string]int) {
	f.T.Helper()
	for range 30 {
		for _, w := range f.workloads() {
			ready, limited := room[w.subset]
			if !limited {
				ready = w.size
			}
			f.run(w, ready)
		}
		if !f.Reconcile(f.ud()) {
			return
		}
	}
	f.T.Fatalf("the reconciles never settle: %+v", f.ud().Status)
}

// awaitRequeue checks how long it is until the next reconcile, and moves the clock to that time.
func (f *fixture) awaitRequeue(want time.Duration) {
	f.T.Helper()
	f.Equal("the time until the requeue", f.RequeueTime(f.ud()).Sub(f.Now()), want)
	f.Sleep(want)
}

// workload is a stored Deployment or native StatefulSet. It must not be modified.
type workload struct {
	client.Object
	subset   string
	size     int
	template *corev1.PodTemplateSpec
	// partition is -1 if the workload has no partition.
	partition int
}

func subsetOf(object metav1.Object) string { return object.GetLabels()[v1alpha1.LabelSubsetName] }

func revisionOf(object metav1.Object) string { return object.GetLabels()[v1alpha1.LabelSubsetRevision] }

func (f *fixture) workloads() (all []workload) {
	for _, d := range simtest.List[*appsv1.Deployment](f.Cluster) {
		all = append(all, workload{d, subsetOf(d), int(*d.Spec.Replicas), &d.Spec.Template, -1})
	}
	for _, s := range simtest.List[*appsv1.StatefulSet](f.Cluster) {
		update := ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		partition := int(ptr.Deref(update.Partition, -1))
		all = append(all, workload{s, subsetOf(s), int(*s.Spec.Replicas), &s.Spec.Template, partition})
	}
	return all
}

func (f *fixture) workload(subset string) workload {
	f.T.Helper()
	all := f.workloads()
	i := slices.IndexFunc(all, func(w workload) bool { return w.subset == subset })
	if i < 0 {
		f.T.Fatalf("subset %s has no workload", subset)
	}
	return all[i]
}

func (f *fixture) deployment(subset string) *appsv1.Deployment {
	f.T.Helper()
	return f.workload(subset).Object.(*appsv1.Deployment)
}

// loseWorkload deletes a subset's workload. If the last reconcile wrote that workload, the cache will never show
// the write, so loseWorkload also waits until the reconciler may ask the API server instead.
func (f *fixture) loseWorkload(subset string) {
	f.T.Helper()
	f.Remove(f.workload(subset).Object)
	f.Sleep(expect.Patience)
}

// pods returns a subset's pods, ordered by name.
func (f *fixture) pods(subset string) []*corev1.Pod {
	all := slices.Clone(simtest.List[*corev1.Pod](f.Cluster))
	return slices.DeleteFunc(all, func(pod *corev1.Pod) bool { return subsetOf(pod) != subset })
}

// setPods replaces a subset's pods.
func (f *fixture) setPods(subset string, next []*corev1.Pod) {
	for _, pod := range f.pods(subset) {
		if !slices.ContainsFunc(next, func(kept *corev1.Pod) bool { return kept.UID == pod.UID }) {
			f.Remove(pod)
		}
	}
	for _, pod := range next {
		f.Put(pod)
	}
}

// run does the work of a workload's controller: the workload gets all its pods, on its template. The first pods
// become ready, a pod that is ready already stays so, and the other pods find no node.
func (f *fixture) run(w workload, ready int) {
	ready = min(ready, w.size)
	var next []*corev1.Pod
	for ordinal := range w.size {
		pod := f.newPod(w, ordinal)
		old := simtest.Get[*corev1.Pod](f.Cluster, pod.Name)
		if old != nil && old.OwnerReferences[0].UID == w.GetUID() && revisionOf(old) == revisionOf(pod) {
			pod = old.DeepCopy()
		}
		if ordinal < ready && pod.Spec.NodeName == "" {
			pod.Spec.NodeName = "node"
			pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(f.Now())},
			}}
		}
		next = append(next, pod)
	}
	f.setPods(w.subset, next)

	size, up := int32(w.size), int32(ready)
	reported := apiserver.DeepCopy(w.Object)
	switch r := reported.(type) {
	case *appsv1.Deployment:
		r.Status = appsv1.DeploymentStatus{
			ObservedGeneration: r.Generation,
			Replicas:           size, UpdatedReplicas: size, ReadyReplicas: up, AvailableReplicas: up,
		}
	case *appsv1.StatefulSet:
		r.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: r.Generation,
			Replicas:           size, UpdatedReplicas: size, ReadyReplicas: up, AvailableReplicas: up,
		}
	}
	f.Put(reported)
}

// newPod returns a pod that has found no node.
func (f *fixture) newPod(w workload, ordinal int) *corev1.Pod {
	f.podsCreated++
	owner := metav1.OwnerReference{
		APIVersion: "apps/v1", Kind: "StatefulSet", Name: w.GetName(), UID: w.GetUID(), Controller: new(true),
	}
	if _, ok := w.Object.(*appsv1.Deployment); ok {
		owner.Kind, owner.Name = "ReplicaSet", w.GetName()+"-hash"
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         simtest.Namespace,
			Name:              fmt.Sprintf("%s-%d", w.GetName(), ordinal),
			UID:               types.UID(fmt.Sprint("pod-", f.podsCreated)),
			CreationTimestamp: metav1.NewTime(f.Now()),
			OwnerReferences:   []metav1.OwnerReference{owner},

			Labels: labels.Merge(w.template.Labels, labels.Set{appsv1.DefaultDeploymentUniqueLabelKey: "hash"}),
		},
		Status: corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable},
		}},
	}
}

// perSubset returns one value for each subset's workload, in the order of the spec.
func (f *fixture) perSubset(value func(workload) any) (values []any) {
	f.T.Helper()
	for _, subset := range f.ud().Spec.Topology.Subsets {
		values = append(values, value(f.workload(subset.Name)))
	}
	return values
}

func (f *fixture) expectSizes(want ...int) {
	f.T.Helper()
	f.Equal("the sizes", f.perSubset(func(w workload) any { return w.size }), want)
}

func (f *fixture) expectPartitions(want ...int) {
	f.T.Helper()
	f.Equal("the partitions", f.perSubset(func(w workload) any { return w.partition }), want)
}

func (f *fixture) expectImages(want ...string) {
	f.T.Helper()
	f.Equal(fmt.Sprintf("with the rollout at %+v, the images", f.ud().Status.Rollout),
		f.perSubset(func(w workload) any { return w.template.Spec.Containers[0].Image }), want)
}
