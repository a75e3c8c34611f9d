package cloneset_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/controller/podset"
	"tack.dev/tack/host/internal/controller/status"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/rollout/strategy/strategytest"
	"tack.dev/tack/host/internal/simulation"
	"tack.dev/tack/host/internal/simulation/apiserver"
	"tack.dev/tack/host/internal/simulation/kube"
	"tack.dev/tack/host/internal/testing/simtest"
)

// rig is a CloneSet named web, whose pods take 10 s to start and 2 s to stop, on six nodes in three zones.
type rig struct {
	*simtest.Cluster
	set *v1alpha1.CloneSet
	// steps has a letter for each pod that Tack has created (+), deleted (-) or given a new image (~).
	steps string
	// deleted names the pods that Tack has deleted.
	deleted []string
	// fewestReady and mostPods are the extremes since the last call of watch.
	fewestReady, mostPods int
}

func newRig(t *testing.T, spec string) *rig {
	t.Helper()
	r := newCluster(t)
	r.create(spec)
	r.Advance(time.Minute)
	r.watch()
	return r
}

func newCluster(t *testing.T) *rig {
	r := &rig{set: &v1alpha1.CloneSet{}}
	r.Cluster = simtest.New(t, simtest.Options{Options: simulation.Options{Options: kube.Options{
		Behavior: func(_ *corev1.Pod, c *corev1.Container) kube.Behavior {
			return kube.Behavior{StartUp: 10 * time.Second, ShutDown: 2 * time.Second, Unready: c.Image == "bad"}
		},
	}}})
	for i := range 6 {
		r.AddNode(fmt.Sprint("node-", i), map[string]string{corev1.LabelTopologyZone: fmt.Sprint("zone-", i%3)})
	}
	r.Store.Subscribe(func(c apiserver.Change) {
		was, _ := c.Old.(*corev1.Pod)
		is, _ := c.New.(*corev1.Pod)
		switch {
		case was == nil && is == nil:
			return
		case was == nil:
			r.steps += "+"
		case was.DeletionTimestamp == nil && (is == nil || is.DeletionTimestamp != nil):
			r.steps, r.deleted = r.steps+"-", append(r.deleted, was.Name)
		case is != nil && imageOf(was) != imageOf(is):
			r.steps += "~"
		}
		r.fewestReady = min(r.fewestReady, podset.CountFunc(r.pods(), pods.IsReady))
		r.mostPods = max(r.mostPods, len(r.pods()))
	})
	return r
}

func (r *rig) create(spec string) {
	r.Decode(`
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: v1}]}}`, r.set)
	r.Create(r.set, "spec: {"+spec+"}")
}

func (r *rig) watch() {
	r.steps, r.deleted, r.Writes = "", nil, nil
	r.fewestReady, r.mostPods = podset.CountFunc(r.pods(), pods.IsReady), len(r.pods())
}

// pods returns the pods that are neither terminating nor finished.
func (r *rig) pods() []*corev1.Pod {
	return slices.DeleteFunc(simtest.List[*corev1.Pod](r.Cluster), func(pod *corev1.Pod) bool {
		return !pods.IsActive(pod)
	})
}

func (r *rig) podWith(image string) *corev1.Pod {
	all := r.pods()
	return all[slices.IndexFunc(all, func(pod *corev1.Pod) bool { return imageOf(pod) == image })]
}

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func (r *rig) edit(spec string) {
	simtest.Update(r.Cluster, r.set, func(set *v1alpha1.CloneSet) { r.Decode("spec: {"+spec+"}", set) })
}

func (r *rig) editPod(pod *corev1.Pod, manifest string) {
	simtest.Update(r.Cluster, pod, func(pod *corev1.Pod) { r.Decode(manifest, pod) })
}

func (r *rig) release(image string) {
	r.edit("template: {spec: {containers: [{image: " + image + "}]}}")
}

func (r *rig) breakPod(pod *corev1.Pod) {
	r.SetUnready(pod.Name, true)
	r.RunKubernetes()
}

func (r *rig) status() *v1alpha1.CloneSetStatus {
	return &simtest.Get[*v1alpha1.CloneSet](r.Cluster, "web").Status
}

// expect lets ten minutes pass, and checks how many pods have each image, as in "v1:3 v2:1".
func (r *rig) expect(want string) {
	r.T.Helper()
	r.Advance(10 * time.Minute)
	r.expectNow(want)
}

func (r *rig) expectNow(want string) {
	r.T.Helper()
	counts := map[string]int{}
	for _, pod := range r.pods() {
		counts[imageOf(pod)]++
	}
	if got := strings.Trim(strings.TrimPrefix(fmt.Sprint(counts), "map"), "[]"); got != want {
		r.T.Fatalf("the pods are %s, want %s; the state is %+v", got, want, status.State(&r.status().WorkloadStatus))
	}
}

func (r *rig) expectState(state, message string) {
	r.T.Helper()
	c := status.State(&r.status().WorkloadStatus)
	if c.Type+"/"+c.Reason != state || !strings.Contains(c.Message, message) {
		r.T.Fatalf("the state is %+v, want %s with %q", c, state, message)
	}
}

// judge lists a plugin that allows as many pods to be updated as the result points to.
func (r *rig) judge(target int) *int {
	r.Plugins.Set("judge", &strategytest.Plugin{Judge: func(*abi.JudgeRequest) abi.JudgeResponse {
		return abi.JudgeResponse{Verdict: abi.VerdictProceed, Target: new(target), RequeueAfterSeconds: 30}
	}})
	r.edit("plugins: [{name: judge}]")
	return &target
}

func (r *rig) claims() (names []string) {
	for _, claim := range simtest.List[*corev1.PersistentVolumeClaim](r.Cluster) {
		names = append(names, strings.TrimPrefix(claim.Name, "data-"))
	}
	return names
}

func (r *rig) podNames() (names []string) {
	for _, pod := range r.pods() {
		names = append(names, pod.Name)
	}
	return names
}
