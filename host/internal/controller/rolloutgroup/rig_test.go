package rolloutgroup_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

// startUp is how long a pod takes to become ready.
const startUp = 10 * time.Second

// rig is a group named g. Its sets have three pods each.
type rig struct {
	*simtest.Cluster
	group *v1alpha1.RolloutGroup
	// taken lists the pods that Tack has deleted or evicted, in order.
	taken []string
	// mostPods and mostSets are the most pods of one set, and the most sets, that were unavailable at once.
	mostPods, mostSets int
}

func newRig(t *testing.T, spec string, sets ...string) *rig {
	t.Helper()
	r := &rig{group: &v1alpha1.RolloutGroup{}, Cluster: simtest.New(t, simtest.Options{Options: simulation.Options{
		Options: kube.Options{Behavior: func(_ *corev1.Pod, c *corev1.Container) kube.Behavior {
			return kube.Behavior{StartUp: startUp, ShutDown: time.Second, Unready: strings.HasPrefix(c.Image, "bad")}
		}},
	}})}
	r.AddNode("node", nil)
	for _, name := range sets {
		r.addSet(name, "v1")
	}
	r.Advance(time.Minute)
	r.Decode("{metadata: {name: g}, spec: {selector: {matchLabels: {app: db}}}}", r.group)
	r.Create(r.group, "spec: {"+spec+"}")
	r.Advance(time.Minute)
	r.Store.Subscribe(r.note)
	return r
}

// addSet makes a set that is OrderedReady if its name says so.
func (r *rig) addSet(name, image string) {
	policy := appsv1.ParallelPodManagement
	if strings.HasPrefix(name, "ordered") {
		policy = appsv1.OrderedReadyPodManagement
	}
	r.Create(&appsv1.StatefulSet{}, fmt.Sprintf(`
metadata: {name: %s, labels: {app: db}}
spec:
  replicas: 3
  podManagementPolicy: %s
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: db, set: %[1]s}}
  template: {metadata: {labels: {app: db, set: %[1]s}}, spec: {containers: [{name: db, image: %[3]s}]}}`,
		name, policy, image))
}

func (r *rig) note(change apiserver.Change) {
	was, isPod := change.Old.(*corev1.Pod)
	is, _ := change.New.(*corev1.Pod)
	if isPod && change.Actor == "rg" && was.DeletionTimestamp == nil && (is == nil || is.DeletionTimestamp != nil) {
		r.taken = append(r.taken, was.Name)
	}
	down := 0
	for _, set := range simtest.List[*appsv1.StatefulSet](r.Cluster) {
		unavailable := int(*set.Spec.Replicas)
		for _, pod := range simtest.List[*corev1.Pod](r.Cluster) {
			if pod.Labels["set"] == set.Name && pods.IsActive(pod) && pods.IsReady(pod) {
				unavailable--
			}
		}
		r.mostPods, down = max(r.mostPods, unavailable), down+min(max(unavailable, 0), 1)
	}
	r.mostSets = max(r.mostSets, down)
}

func (r *rig) editSet(name string, change func(*appsv1.StatefulSet)) {
	simtest.Update(r.Cluster, simtest.Get[*appsv1.StatefulSet](r.Cluster, name), change)
}

func (r *rig) setImage(image string, sets ...string) {
	for _, name := range sets {
		r.editSet(name, func(set *appsv1.StatefulSet) { set.Spec.Template.Spec.Containers[0].Image = image })
	}
}

func (r *rig) editSpec(spec string) {
	simtest.Update(r.Cluster, r.group, func(g *v1alpha1.RolloutGroup) { r.Decode("spec: {"+spec+"}", g) })
}

func (r *rig) status() *v1alpha1.RolloutGroupStatus {
	return &simtest.Get[*v1alpha1.RolloutGroup](r.Cluster, "g").Status
}

// expect checks the condition that is True, as "Type/Reason", and a part of its message.
func (r *rig) expect(state, message string) {
	r.T.Helper()
	c := status.State(&r.status().WorkloadStatus)
	if c == nil || c.Type+"/"+c.Reason != state || !strings.Contains(c.Message, message) {
		r.T.Fatalf("the state is %+v, want %s with %q", c, state, message)
	}
}

func (r *rig) expectTaken(names string) {
	r.T.Helper()
	r.Equal("the pods taken", strings.Join(r.taken, " "), names)
}
