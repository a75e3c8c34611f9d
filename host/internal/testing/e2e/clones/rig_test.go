package clones

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/kube/pods"
	"tack.dev/tack/host/internal/manager"
	"tack.dev/tack/host/internal/testing/e2e"
	"tack.dev/tack/host/internal/testing/testcluster"
)

var shared = map[string]string{"pool": "shared"}

var rig, stopRig = e2e.Shared(e2e.Options{
	Cluster: testcluster.Options{
		ReadyDelay: 200 * time.Millisecond, Controllers: []string{"horizontal-pod-autoscaler-controller"},
	},
	Nodes:   []testcluster.Node{{Name: "a", Labels: shared}, {Name: "b", Labels: shared}, {Name: "c", Labels: shared}},
	Manager: manager.Options{Controllers: []string{"clone"}},
})

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them fit than there are cores. -parallel overrides this.
	if err := flag.Set("test.parallel", "12"); err != nil {
		panic(err)
	}
	code := m.Run()
	stopRig()
	os.Exit(code)
}

// set is a CloneSet, alone in its namespace. Its first image is v1.
type set struct {
	*e2e.Namespace
	name string
	// placement is the part of the pods' spec that picks their nodes.
	placement string
}

// newSet makes a test parallel, and returns a set that has yet to be created.
func newSet(t *testing.T) *set {
	t.Helper()
	t.Parallel()
	return &set{Namespace: rig(t).Namespace(t), name: "web", placement: "nodeSelector: {pool: shared}"}
}

// start creates the set with some more fields in its spec, and returns once it is ready.
func (s *set) start(replicas int, spec string) *set {
	s.Helper()
	s.Create(fmt.Sprintf(`{apiVersion: apps.tack.dev/v1alpha1, kind: CloneSet, metadata: {name: %s}, spec: {
		replicas: %d, selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: v1}], %s}}, %s}}`,
		s.name, replicas, s.placement, spec))
	s.awaitReady(fmt.Sprint("v1:", replicas))
	return s
}

func (s *set) get() *v1alpha1.CloneSet {
	s.Helper()
	object := &v1alpha1.CloneSet{}
	s.Must(s.API.Get(s.Context(), s.Key(s.name), object))
	return object
}

// edit merges some fields into the spec.
func (s *set) edit(spec string) {
	s.Helper()
	s.Patch(s.get(), "{spec: {"+spec+"}}")
}

func (s *set) release(image string) {
	s.Helper()
	s.edit("template: {spec: {containers: [{name: web, image: " + image + "}]}}")
}

// annotate sets an annotation of a pod.
func (s *set) annotate(pod corev1.Pod, key, value string) {
	s.Helper()
	s.Patch(&pod, fmt.Sprintf("{metadata: {annotations: {%s: %q}}}", key, value))
}

// breakPod makes one of the pods unready, and waits until the manager has seen that.
func (s *set) breakPod(pod corev1.Pod) {
	s.Helper()
	want := s.get().Status.ReadyReplicas - 1
	s.annotate(pod, testcluster.AnnotationUnready, "true")
	s.awaitStatus(func(status *v1alpha1.CloneSetStatus) bool { return status.ReadyReplicas == want })
}

// census counts the pods by image, such as "v1:3 v2:1". An image has a ! after it for the pods that are not ready.
func (s *set) census() string {
	s.Helper()
	counts := map[string]int{}
	for _, pod := range s.Pods() {
		if isServing(&pod) {
			counts[imageOf(&pod)]++
		} else {
			counts[imageOf(&pod)+"!"]++
		}
	}
	var parts []string
	for _, image := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(image, ":", counts[image]))
	}
	return strings.Join(parts, " ")
}

// awaitStatus waits until the status of the present spec passes a test.
func (s *set) awaitStatus(test func(*v1alpha1.CloneSetStatus) bool) {
	s.Helper()
	s.Eventually(func() error {
		object := s.get()
		if status := &object.Status; status.ObservedGeneration != object.Generation || status.Rollout == nil ||
			!test(status) {
			return unmet{s, status}
		}
		return nil
	})
}

// unmet is a wait that has not ended. It lists the pods only if the test fails, which spares the API server.
type unmet struct {
	set    *set
	status *v1alpha1.CloneSetStatus
}

func (u unmet) Error() string {
	status, _ := json.Marshal(u.status) // It was decoded from JSON.
	return fmt.Sprintf("the pods are %s, and the status is %s", u.set.census(), status)
}

func (s *set) awaitPods(census string) {
	s.Helper()
	s.awaitStatus(func(*v1alpha1.CloneSetStatus) bool { return s.census() == census })
}

func (s *set) awaitReady(census string) {
	s.Helper()
	s.awaitStatus(func(status *v1alpha1.CloneSetStatus) bool {
		return e2e.Condition(status.Conditions, v1alpha1.ConditionReady, v1alpha1.ReasonAvailable, "") == nil &&
			s.census() == census
	})
}

// awaitRollout waits for the pods, and for a rollout whose reason has the given part.
func (s *set) awaitRollout(census, part string) {
	s.Helper()
	s.awaitStatus(func(status *v1alpha1.CloneSetStatus) bool {
		return strings.Contains(status.Rollout.Reason, part) && s.census() == census
	})
}

func (s *set) equal(what string, got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// history is what has happened to the pods, by every event of a watch.
type history struct {
	// steps has a + for each pod that was created, and a - for each that was deleted.
	steps string
	// deleted names the deleted pods, in alphabetical order.
	deleted               []string
	fewestReady, mostPods int
	// ran counts the pods that have had each image.
	ran map[string]int
}

// watch records a history, until the function that it returns is called.
func (s *set) watch() (finish func() history) {
	s.Helper()
	type run struct {
		pod   types.UID
		image string
	}
	h := history{fewestReady: math.MaxInt, ran: map[string]int{}}
	var last map[types.UID]string
	runs := map[run]bool{}
	see := func(all []*corev1.Pod) error {
		live, ready := map[types.UID]string{}, 0
		for _, pod := range all {
			if pod.DeletionTimestamp != nil {
				continue
			}
			if live[pod.UID] = pod.Name; last != nil && last[pod.UID] == "" {
				h.steps += "+"
			}
			if r := (run{pod.UID, imageOf(pod)}); !runs[r] {
				runs[r] = true
				h.ran[r.image]++
			}
			if isServing(pod) {
				ready++
			}
		}
		for uid, name := range last {
			if live[uid] == "" {
				h.steps, h.deleted = h.steps+"-", append(h.deleted, name)
			}
		}
		last, h.fewestReady, h.mostPods = live, min(h.fewestReady, ready), max(h.mostPods, len(live))
		return nil
	}
	var first []*corev1.Pod
	for _, pod := range s.Pods() {
		first = append(first, &pod)
	}
	s.Must(see(first))
	stop := s.WatchPods(see)
	return func() history {
		s.Helper()
		stop()
		slices.Sort(h.deleted)
		return h
	}
}

func isServing(pod *corev1.Pod) bool { return pods.IsActive(pod) && pods.IsReady(pod) }

func imageOf(pod *corev1.Pod) string { return pod.Spec.Containers[0].Image }

func namesOf(all ...corev1.Pod) (names []string) {
	for i := range all {
		names = append(names, all[i].Name)
	}
	return names
}

func (s *set) remove(object client.Object, options ...client.DeleteOption) {
	s.Helper()
	s.Must(s.API.Delete(s.Context(), object, options...))
}
